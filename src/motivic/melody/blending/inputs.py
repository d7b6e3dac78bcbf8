"""The two tunes of a blend, moved to where they can be blended, and its cells moved back."""

from dataclasses import replace
from typing import NamedTuple

from motivic.concepts.concept import Concept, to_c_major
from motivic.melody.blending.alignment import BlendAlignment, check_meters
from motivic.melody.decoding.constraints import WIDEST_MARGIN, PitchRange
from motivic.melody.source import Source
from motivic.music import Note, Tune


class Position(NamedTuple):
    """A cell's place on each axis, from the first tune (0) to the second (1)."""

    concept: float
    residual: float


class BlendInputs:
    def __init__(self, a: Tune, b: Tune, concept: Concept, *, match_key: bool) -> None:
        first, second = Source(a), Source(b)
        check_meters(a, b)
        if match_key:
            second = Source(b.transposed((7 * (a.key.fifths - b.key.fifths) + 6) % 12 - 6))
        #: The first and the last cell.
        self.tunes = (a, second.tune)
        self._concept = known = concept.known
        # A concept that reads tunes in their keys is blended in the first tune's.
        self._key_shift = to_c_major(second.tune.key) - to_c_major(a.key) if concept.in_key else 0
        movable = known.ignores_octave or known.names_pitches
        self._octaves = _octaves_apart(first, second) if movable else 0
        if shift := self._key_shift - 12 * self._octaves:
            second = Source(replace(second.tune, accompaniment=()).transposed(shift))
        #: The two as they are blended.
        self.sources = (first, second)
        self.pitch_range = PitchRange.around(
            min(first.low, second.low), max(first.high, second.high)
        )

    def nearer(self, position: Position) -> int:
        """Which input a cell is nearer to. A tie goes to the axis that carries the pitches."""
        excess = position.concept + position.residual - 1
        return int(excess > 0 if abs(excess) > 1e-9 else self._pitch_position(position) > 0.5)

    def tune(self, notes: tuple[Note, ...], alignment: BlendAlignment, position: Position) -> Tune:
        """A cell as a tune, with the nearer input's key, chords and instrument."""
        side = self.nearer(position)
        first, second = self.tunes
        tempo = first.tempo + (second.tempo - first.tempo) * sum(position) / 2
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
        shift = 12 * round(self._octaves * self._pitch_position(position)) - side * self._key_shift
        return tune.transposed(shift) if shift else tune

    def _pitch_position(self, position: Position) -> float:
        return position.concept if self._concept.names_pitches else position.residual


def _octaves_apart(first: Source, second: Source) -> int:
    """Tunes in far registers are blended in the first's, and each cell then moved by octaves."""
    gap = (second.low + second.high - first.low - first.high) / 2
    shift = 12 * round(gap / 12) if abs(gap) > 12 else 0
    low, high = min(first.low, second.low - shift), max(first.high, second.high - shift)
    fits = low + min(shift, 0) >= WIDEST_MARGIN and high + max(shift, 0) <= 127 - WIDEST_MARGIN
    return shift // 12 if fits else 0
