"""The score of every chord on every beat of a melody, and the best path through them.

A progression's score adds up, beat by beat, how well the harmonizer finds each chord to suit the
melody and each change to be timed, how well the chord suits the tune's other tracks, and how
likely the chord model finds each chord after the one before. All chords are transposed to C.
"""

from functools import lru_cache, partial

import numpy as np

from motivic.analysis.viterbi import Backpointer, viterbi
from motivic.arrays import Bools, Floats, Ints
from motivic.chords.harmonization.features import CHORD_IDS, CHORDS, TRIADS, HarmonizerInput, triad
from motivic.chords.harmonization.model import Harmonizer
from motivic.chords.language.context import AFTER, BEFORE
from motivic.chords.language.model import ChordModel
from motivic.harmony import chord_ids
from motivic.harmony.chord_ids import NO_CHORD
from motivic.harmony.recognition import piano_roll
from motivic.harmony.spelling import tonic_chord
from motivic.music.track import pitched

#: The weights of three log-probabilities, beside the triad's weight of 1.
_QUALITY_WEIGHT, _TIMING_WEIGHT, _TRANSITION_WEIGHT = 0.5, 1.0, 0.4
#: A change to a chord that has one chance in so many neither gains nor costs.
_USUAL_CHOICES = 10
#: The number of best chords on a beat from which a change is considered.
_BEAM = 8

# These are in nats a beat.
#: Against a chord that holds the melody's note. The likeliest chords do so more than written ones.
_CHORD_TONE_PENALTY = 0.45
#: For the tonic chord under a last note that is the tonic.
_FINAL_TONIC_BONUS = 2.5
#: Against a chord with a note outside the mode of a modal tune.
_OUT_OF_MODE_PENALTY = 4.0
#: Against a chord that holds none of what the other tracks play.
_CLASH_PENALTY = 6.0

SAME_TRIAD = TRIADS[:, None] == TRIADS
#: (chords, 12) A 1 for each chord's pitch classes.
_TONES = chord_ids.features(CHORD_IDS)[:, 0]
_ALL_CHORDS = np.arange(len(CHORDS))


class ChordScores:
    def __init__(self, melody: HarmonizerInput, style: str | None, model: ChordModel) -> None:
        chords, change = Harmonizer.open().predict(melody, style)
        triads = np.log(np.exp(chords) @ SAME_TRIAD + 1e-30)
        #: (beats, chords) Whether the note struck on each beat is a tone of each chord.
        self.chord_tones = melody.features[:, 24:36] @ _TONES.T
        clashes = _clashes(melody)
        #: (beats, 1) Whether other tracks play on each beat.
        self.with_band = clashes.any(1, keepdims=True)
        #: (beats, chords)
        self.emissions = (
            triads
            + _QUALITY_WEIGHT * (chords - triads)
            - _CHORD_TONE_PENALTY * self.chord_tones
            + _key_biases(melody)
            - _CLASH_PENALTY * clashes
        )
        self._changes = (_TIMING_WEIGHT * change[1:]).tolist()
        self._key_shifts = np.diff(melody.tonics).tolist()
        self._transitions = _TRANSITION_WEIGHT * _transition_scores(model)

    def best_path(self, biases: Floats) -> Ints:
        """(beats,) The indices into `CHORDS` that score best, with some biases added."""
        steps = zip(self._changes, self._key_shifts, strict=True)
        return viterbi(self.emissions + biases, (partial(self._step, *step) for step in steps))

    def _step(self, change: float, key_shift: int, totals: Floats) -> tuple[Floats, Backpointer]:
        """From one beat to the next, a chord is held, or is changed at the score `change`."""
        # Where the key changes, a held chord has another index.
        earlier = chord_ids.transposed(_ALL_CHORDS, key_shift) if key_shift else _ALL_CHORDS
        held = totals[earlier] if key_shift else totals
        beam = held.argpartition(-_BEAM)[-_BEAM:].copy()
        beam_totals = held.take(beam)
        through = self._transitions.take(beam, 0)
        through += beam_totals[:, None]
        changed = np.maximum.reduce(through) + change
        backpointer = partial(self._previous, changed > held, beam, beam_totals, earlier)
        return np.maximum(changed, held), backpointer

    def _previous(
        self, changes: Bools, beam: Ints, beam_totals: Floats, earlier: Ints, chord: int
    ) -> int:
        if changes[chord]:
            chord = beam.item((beam_totals + self._transitions[beam, chord]).argmax())
        return earlier.item(chord)


def _key_biases(melody: HarmonizerInput) -> Floats:
    """(beats, chords) Keeps a modal tune in its mode, and ends a tune on its tonic chord."""
    tune, grid = melody.tune, melody.grid
    biases = np.zeros((grid.beats, len(CHORDS)))
    for index, (_, key) in enumerate(tune.keys):
        if melody.is_modal(key) and (beats := melody.key == index).any():
            tones = np.roll(_TONES, melody.tonics[beats][0], 1)
            biases[beats] -= _OUT_OF_MODE_PENALTY * np.delete(tones, [*key.scale], 1).any(1)
    last = min(grid.beat_at(tune.notes[-1].start), grid.beats - 1)
    tonic = tonic_chord(tune.keys[melody.key[last]][1])
    if tune.notes[-1].pitch % 12 == tonic.pitch_classes[0]:
        in_c = tonic.transposed(-int(melody.tonics[last]))
        biases[last:, triad(in_c) == TRIADS] += _FINAL_TONIC_BONUS
    return biases


def _clashes(melody: HarmonizerInput) -> Floats:
    """(beats, chords) The share of what the other tracks play that lies outside each chord."""
    beats = melody.grid.beats
    if not (notes := pitched(melody.tune.accompaniment)):
        return np.zeros((beats, 1))
    edges = np.array([*map(melody.start, range(beats)), melody.tune.bars[-1].end], np.float64)
    classes = piano_roll(notes, edges).reshape(beats, -1, 12).max(1).clip(0, 1)
    classes = np.take_along_axis(classes, (np.arange(12) + melody.tonics[:, None]) % 12, 1)
    # A track that doubles the melody says nothing more about the chord.
    classes = (classes - melody.features[:, :12]).clip(0)
    shares = classes / np.maximum(classes.sum(1, keepdims=True), 2)
    # A chord's tone that nobody plays counts a little too, or the fullest chord would always win.
    unplayed = (classes + melody.features[:, :12] == 0) * shares.sum(1, keepdims=True)
    return shares @ (1 - _TONES.T) + 0.08 * unplayed @ _TONES.T


@lru_cache(maxsize=4)
def _transition_scores(model: ChordModel) -> Floats:
    """(chords, chords) The log-probability of each of `CHORDS` after each other one."""
    known = model.vocabulary.ids[model.vocabulary.entries(CHORD_IDS)]
    before, after = (np.full((len(known), size), NO_CHORD) for size in (BEFORE, AFTER))
    before[:, 0] = known
    probabilities, bass = model.probabilities(before, after)
    entries = model.vocabulary.entries(chord_ids.transposed(known[None], -bass[:, None]))
    probabilities = np.take_along_axis(probabilities, entries, 1) + 1e-6
    scores = np.log(_USUAL_CHOICES * probabilities / probabilities.sum(1, keepdims=True))
    return scores - 1e4 * np.eye(len(known))  # No chord changes to itself.
