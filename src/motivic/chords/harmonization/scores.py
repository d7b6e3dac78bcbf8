"""The score of every chord at every step of a melody, and the best path through them.

A *step* is a beat on which the chord may change, with the beats up to the next one. A
progression's score adds up how well the harmonizer finds each chord to suit the melody and each
change to be timed, how well the chord suits the tune's other tracks, and how likely the chord
model finds each chord after the one before. All chords are transposed to C.
"""

from functools import lru_cache, partial

import numpy as np

from motivic.analysis.viterbi import Backpointer, viterbi
from motivic.arrays import Bools, Floats, Ints
from motivic.chords.harmonization import form
from motivic.chords.harmonization.colour import colour_biases, resolution_scores
from motivic.chords.harmonization.dissonance import FORBIDDEN, dissonance
from motivic.chords.harmonization.features import (
    CHORD_IDS,
    CHORDS,
    SAME_TRIAD,
    TONES,
    TRIADS,
    HarmonizerInput,
    triad,
)
from motivic.chords.harmonization.model import Harmonizer
from motivic.chords.harmonization.transitions import log_transitions
from motivic.chords.language.model import ChordModel
from motivic.harmony import chord_ids
from motivic.harmony.functions import is_dominant_seventh
from motivic.harmony.recognition import piano_roll
from motivic.harmony.spelling import tonic_chord
from motivic.music.track import pitched

#: The weights of three log-probabilities, beside the triad's weight of 1.
_QUALITY_WEIGHT, _TIMING_WEIGHT, _TRANSITION_WEIGHT = 0.4, 0.7, 0.3
#: The network doesn't see a tune's own chords, so only the transitions fit new ones to them.
_REHARMONIZING_TRANSITION_WEIGHT = 1.0
#: At the largest `amount`, a dominant seventh lends this share of its probability to its tritone
#: substitute, in standards.
_TRITONE_SHARE = 0.15
#: A change to a chord that has one chance in so many neither gains nor costs.
_USUAL_CHOICES = 10
#: A chord may change on a weak beat if the log-odds of a change there are above this.
_LIKELY_CHANGE = -0.7
#: The number of best chords at a step from which a change is considered.
_BEAM = 12

#: In nats, against a change within a bar to a chord that lacks the note which is held across it.
_LATE_ENTRY = 2.0
#: Against holding a chord over the barline, if it came in during the bar.
_SYNCOPATION = 1.5

# These are in nats a beat.
#: For the tonic chord under a last note that is the tonic, where a band may play another.
_FINAL_TONIC_BONUS = 2.5
#: Against a chord with a note outside the mode of a modal tune.
_OUT_OF_MODE_PENALTY = 4.0
#: Against a chord that holds none of what the other tracks play.
_CLASH_PENALTY = 6.0

_ALL_CHORDS = np.arange(len(CHORDS))
_A_TRITONE_AWAY = chord_ids.transposed(_ALL_CHORDS, 6)
_DOMINANT_SEVENTHS = np.array([is_dominant_seventh(chord.tones) for chord in CHORDS])


class ChordScores:
    def __init__(
        self, melody: HarmonizerInput, style: str | None, amount: float | None, model: ChordModel
    ) -> None:
        """With an `amount`, the chords are to be set among the tune's own."""
        chords, change = Harmonizer.open().predict(melody, style)
        if amount and style == "standards":
            shared = np.log(_TRITONE_SHARE * amount) + chords[:, _A_TRITONE_AWAY]
            chords = np.where(_DOMINANT_SEVENTHS, np.logaddexp(chords, shared), chords)
        triads = np.log(np.exp(chords) @ SAME_TRIAD + 1e-30)
        clashes, (dissonances, prominent) = _clashes(melody), dissonance(melody)
        #: (beats,) Whether other tracks play on each beat.
        self.with_band = clashes.max(1) > 0
        ending = _ending(melody, self.with_band)
        emissions = (
            triads
            + _QUALITY_WEIGHT * (chords - triads)
            + colour_biases(1 * melody.minor, style)
            + _mode_biases(melody)
            + ending
            # Reharmonizing rewards any new chord, so it takes more to keep a poor one out.
            - dissonances * (1 if amount is None else 2)
            - _CLASH_PENALTY * clashes
        )

        # A phrase keeps its chords only if the band, or the tune's own chords, stay the same.
        setting = TRIADS[clashes.argmin(1)]
        may_change = melody.strong | _starts(melody.tonics) | _starts(ending.min(1) < 0)
        if amount is None:
            may_change |= (change > _LIKELY_CHANGE) | prominent | self.with_band
        else:
            setting = setting + len(CHORDS) * melody.labels
            may_change |= _starts(melody.written)
        origin = form.returning_beats(melody, setting)
        may_change = _closed(may_change, origin)
        # Where all chords are ruled out for a step, each of its beats is a step.
        step = may_change.cumsum() - 1
        best = np.add.reduceat(form.pooled(emissions, origin), np.flatnonzero(may_change)).max(1)
        may_change = _closed(may_change | (best < -FORBIDDEN / 10)[step], origin)

        #: (steps,) The first beat of each step, and (beats,) the step of each beat.
        self.beats, self.steps = np.flatnonzero(may_change), may_change.cumsum() - 1
        #: (steps,) How many beats each has, and the step that it repeats.
        self.lengths, self.origin = np.bincount(self.steps), self.steps[origin[self.beats]]
        #: (steps, chords) A phrase that returns has the mean scores of all its statements.
        self.emissions = form.pooled(np.add.reduceat(emissions, self.beats), self.origin)
        change = form.pooled(change, origin)
        if amount is not None:
            change = np.where(_starts(melody.labels), np.maximum(change, 2), change)
        later = self.beats[1:]
        # A chord that comes in under a note that is already sounding should hold that note.
        tied_over = (melody.features[:, 12:24] - melody.features[:, 24:36])[later]
        tied_over *= melody.grid.place[later, None] > 0
        entries = _TIMING_WEIGHT * change[later, None] - _LATE_ENTRY * tied_over @ (1 - TONES.T)
        tables = [_transition_scores(model, style, amount, minor=minor) for minor in (False, True)]
        self._moves = [
            partial(_move, tables[minor], *each)
            for minor, *each in zip(
                melody.minor[later].tolist(),
                (melody.grid.place[later] == 0).tolist(),
                entries,
                np.diff(melody.tonics[self.beats]).tolist(),
                strict=True,
            )
        ]

    def free_path(self, emissions: Floats) -> Ints:
        """(steps,) The indices into `CHORDS` that score best."""
        mid_bar = np.zeros(len(CHORDS), bool)
        return viterbi(emissions, (partial(move, mid_bar) for move in self._moves))

    def best_path(self, emissions: Floats) -> Ints:
        """The same, but a phrase that returns has its chords again."""
        return form.tied_path(self.free_path, emissions, self.origin)


def _starts(values: Ints | Bools) -> Bools:
    """Where each run of equal values starts."""
    return np.append(True, values[1:] != values[:-1])


def _closed(may_change: Bools, origin: Ints) -> Bools:
    """Adds the edges of returning phrases, and gives each statement the steps of all the others."""
    edges = _starts(origin - np.arange(len(origin)))
    found = may_change | edges
    found[origin[np.flatnonzero(edges[1:])] + 1] = True
    return (np.bincount(origin, found) > 0)[origin]


def _move(
    transitions: Floats,
    downbeat: bool,
    change: Floats,
    key_shift: int,
    mid_bar: Bools,
    totals: Floats,
) -> tuple[Floats, Backpointer]:
    """From one step to the next, a chord is held, or each other comes in at its score in `change`.

    `mid_bar` is kept up to date: whether each chord's best path took it up within the present bar.
    """
    # Where the key changes, a held chord has another index.
    earlier = chord_ids.transposed(_ALL_CHORDS, key_shift) if key_shift else _ALL_CHORDS
    held = totals[earlier] if key_shift else totals
    beam = held.argpartition(-_BEAM)[-_BEAM:].copy()
    beam_totals = held.take(beam)
    through = transitions.take(beam, 0)
    through += beam_totals[:, None]
    changed = np.maximum.reduce(through) + change
    if downbeat:
        held = held - _SYNCOPATION * mid_bar[earlier]
    changes = changed > held
    mid_bar[:] = False if downbeat else mid_bar | changes

    def previous(chord: int) -> int:
        if changes[chord]:
            chord = beam.item((beam_totals + transitions[beam, chord]).argmax())
        return earlier.item(chord)

    return np.maximum(changed, held), previous


def _mode_biases(melody: HarmonizerInput) -> Floats:
    """(beats, chords) Keeps a modal tune in its mode."""
    biases = np.zeros((melody.grid.beats, len(CHORDS)))
    for index, (_, key) in enumerate(melody.tune.keys):
        if melody.is_modal(key) and (beats := melody.key == index).any():
            tones = np.roll(TONES, melody.tonics[beats][0], 1)
            biases[beats] -= _OUT_OF_MODE_PENALTY * np.delete(tones, [*key.scale], 1).any(1)
    return biases


def _ending(melody: HarmonizerInput, with_band: Bools) -> Floats:
    """(beats, chords) Puts the tonic chord under a last note that is the tonic."""
    grid, note = melody.grid, melody.tune.notes[-1]
    biases = np.zeros((grid.beats, len(CHORDS)))
    last = min(grid.beat_at(note.start), grid.beat_at(note.end) - 1)
    tonic = tonic_chord(melody.tune.keys[melody.key[last]][1])
    if note.pitch % 12 == tonic.pitch_classes[0]:
        in_c = chord_ids.transposed(np.array(triad(tonic)), -melody.tonics[last:, None])
        others = (in_c != TRIADS) | _DOMINANT_SEVENTHS
        biases[last:] -= others * (_FINAL_TONIC_BONUS if with_band[last] else 10 * FORBIDDEN)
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
    return shares @ (1 - TONES.T) + 0.08 * unplayed @ TONES.T


@lru_cache(maxsize=16)
def _transition_scores(
    model: ChordModel, style: str | None, amount: float | None, *, minor: bool
) -> Floats:
    """(chords, chords) The score of each of `CHORDS` after each other one."""
    chances = np.exp(log_transitions(model, style, CHORD_IDS[:, None], CHORD_IDS))
    weight = _TRANSITION_WEIGHT if amount is None else _REHARMONIZING_TRANSITION_WEIGHT
    scores = weight * np.log(_USUAL_CHOICES * chances / chances.sum(1, keepdims=True))
    scores += resolution_scores(style, amount or 0, minor=minor)
    return scores - 1e9 * np.eye(len(CHORDS))  # No chord changes to itself.
