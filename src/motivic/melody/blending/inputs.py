"""The two tunes of a blend, moved to where they can be blended, and its cells moved back."""

from typing import NamedTuple

import numpy as np

from motivic import arguments
from motivic.concepts.concept import Concept, to_c_major
from motivic.concepts.symbols import NO_PITCH, PITCH
from motivic.melody.blending.alignment import BlendAlignment
from motivic.melody.blending.meters import in_one_meter
from motivic.melody.decoding.constraints import WIDEST_MARGIN, PitchRange
from motivic.melody.source import Source
from motivic.music import Note, Tune


class Position(NamedTuple):
    """A cell's place on each axis, from the first tune (0) to the second (1)."""

    concept: float
    residual: float


class BlendInputs:
    """The second tune is blended in the first's key and register, if the concept allows."""

    def __init__(self, a: Tune, b: Tune, concept: Concept, *, match_key: bool) -> None:
        a, b = arguments.melody(a), arguments.melody(b)
        if match_key:
            b = b.transposed((7 * (a.key.fifths - b.key.fifths) + 6) % 12 - 6)
        #: The first and the last cell.
        self.tunes = (a, b)
        self._concept, self._barrings = concept.known, in_one_meter(a, b)
        first, second = (barring.tune for barring in self._barrings)
        self._key_shift, self._octaves = _shifts(first, second, concept)
        if shift := self._key_shift - 12 * self._octaves:
            second = second.transposed(shift)
        #: The two as they are blended.
        self.sources = Source(first), Source(second)
        self.pitch_range = PitchRange.around(
            min(source.low for source in self.sources), max(source.high for source in self.sources)
        )

    def nearer(self, position: Position) -> int:
        """Which input gives a cell its key and chords.

        A tie goes to the axis that carries the pitches. A concept that names them decides alone.
        """
        excess = position.concept + position.residual - 1
        is_tie = abs(excess) < 1e-9 or self._concept.names_pitches
        return int(self._pitch_position(position) > 0.5 if is_tie else excess > 0)

    def tune(self, notes: tuple[Note, ...], alignment: BlendAlignment, position: Position) -> Tune:
        """A cell as a tune, with the nearer input's key, chords and instrument."""
        side = self.nearer(position)
        first, second = (barring.tune.tempo for barring in self._barrings)
        tempo = first + (second - first) * sum(position) / 2
        tune = Tune(
            notes,
            alignment.chords(side),
            meters=alignment.meters,
            keys=alignment.keys(side),
            tempos=((alignment.meters[0][0], float(round(tempo))),),
            title=" + ".join(tune.title for tune in self.tunes if tune.title),
            written_pickup=self.tunes[alignment.side].has_pickup,
            program=self.tunes[side].program,
        )
        tune = self._barrings[alignment.side].undone(tune)
        shift = 12 * round(self._octaves * self._pitch_position(position)) - side * self._key_shift
        return tune.transposed(shift) if shift else tune

    def _pitch_position(self, position: Position) -> float:
        return position.concept if self._concept.names_pitches else position.residual


def _shifts(first: Tune, second: Tune, concept: Concept) -> tuple[int, int]:
    """The semitones up, and then the octaves down, that bring the second tune to the first."""
    known, semitones = concept.known, 0
    notes = known.table[:, PITCH:]
    ignores_key = (notes[PITCH:-1, :-1] == notes[PITCH + 1 :, 1:]).all()
    ignores_key &= (notes[NO_PITCH] == notes[NO_PITCH, 0]).all()
    moves_with_key = known.names_pitches and (notes[NO_PITCH] >= PITCH).all()
    if concept.in_key:
        semitones = to_c_major(second.key) - to_c_major(first.key)
    elif concept.exact and (ignores_key or moves_with_key):
        semitones = (7 * (first.key.fifths - second.key.fifths) + 6) % 12 - 6
    ours, theirs = (np.array([note.pitch for note in tune.notes]) for tune in (first, second))
    movable = concept.exact and (known.ignores_octave or known.names_pitches)
    octaves = round((theirs.mean() + semitones - ours.mean()) / 12) * movable
    # Any cell may be moved back by either shift, and must stay among the MIDI pitches.
    both = np.concatenate([ours, theirs + semitones - 12 * octaves])
    down, up = (f(12 * octaves, 0) + f(-semitones, 0) for f in (min, max))
    if both.min() + down >= WIDEST_MARGIN and both.max() + up <= 127 - WIDEST_MARGIN:
        return semitones, octaves
    return semitones * concept.in_key, 0
