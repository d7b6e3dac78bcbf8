"""Replaces a share of a tune's own chords, where the replacements cost least.

The written chord gets the best score of its step, and all other chords a bonus. The bonus is
searched for, by bisection, at which the best path leaves the written chords for the wanted share
of the time. So replacements are chosen together, and lead into the chords that stay.
"""

import numpy as np

from motivic.arrays import Bools, Floats, Ints
from motivic.chords.harmonization import form
from motivic.chords.harmonization.colour import is_diatonic
from motivic.chords.harmonization.dissonance import FORBIDDEN
from motivic.chords.harmonization.features import (
    CHORDS,
    QUALITIES,
    SAME_TRIAD,
    TONES,
    TRIADS,
    HarmonizerInput,
)
from motivic.chords.harmonization.scores import ChordScores
from motivic.concepts.repeats import beat_onsets
from motivic.harmony.chord_ids import NO_CHORD

#: The range of the bonus, in nats a beat, and the most times that it is halved.
_BONUS_RANGE, _BISECTIONS = (-2.0, 9.0), 7
#: The search ends when the share that is replaced is this near the wanted one.
_TOLERANCE = 0.03
#: In nats a beat: against a chord with none of the written one's notes, against a change where the
#: tune is at rest (more for a chromatic chord), and against one for the dominant that doesn't lead
#: to the tonic.
_UNLIKE, _AT_REST, _LOST_DOMINANT = 1.5, 1.5, 4.0
#: (chords, chords) The cosine of two chords' pitch classes.
_LIKENESS = TONES @ TONES.T / np.sqrt(np.outer(TONES.sum(1), TONES.sum(1)))
#: (modes, chords) Whether a chord has the leading note, or the fourth with the minor sixth.
_LEADS_HOME = np.array(
    [TONES[:, (t + 11) % 12] + TONES[:, (t + 5) % 12] * TONES[:, (t + 8) % 12] > 0 for t in (0, 9)]
)
_IS_SEVENTH = np.arange(len(CHORDS)) // 12 == [*QUALITIES].index("7")


class Reharmonizer:
    def __init__(self, melody: HarmonizerInput, scores: ChordScores, amount: float) -> None:
        self._scores, self._amount = scores, amount
        #: (steps,) The written chords.
        self.labels = labels = melody.labels[scores.beats]
        self._own = np.arange(len(CHORDS)) == labels[:, None]
        self._weights = scores.lengths * (labels != NO_CHORD)

        # A chord's last step, if it has several, may add a seventh that leads to the next chord.
        leads = (labels == np.roll(labels, 1)) & (labels != np.roll(labels, -1))
        tonic = np.where(melody.minor[scores.beats], 9, 0)
        is_dominant = TRIADS[labels] == (tonic + 7) % 12
        leads &= ~_IS_SEVENTH[labels] & ~is_dominant
        banned = SAME_TRIAD[labels] & ~(_IS_SEVENTH & leads[:, None])
        banned |= _neighbours(melody, scores) & ~SAME_TRIAD[labels]
        last = melody.written[-1]
        closes = last >= 0 and melody.tune.chords[last].root == melody.tune.keys[-1][1].tonic
        if closes and not (closing := melody.written[scores.beats] == last)[labels >= 0].all():
            banned[closing] = True
        banned[labels == NO_CHORD] = False
        self._banned = form.pooled(1.0 * banned, scores.origin) > 0

        # Some chords carry the form: the first and last, the dominant, and those under long notes.
        dominant = is_dominant & (labels != np.roll(labels, -1))
        struck = np.add.reduceat(beat_onsets(melody.grid), scores.beats)
        # A long note on a downbeat is where a phrase comes to rest.
        downbeats = melody.grid.place[scores.beats] == 0
        rests = 1 * (downbeats & (struck <= 1) & (np.roll(struck, -1) == 0))
        rests[[(labels >= 0).argmax(), -1]] = 2
        chromatic = ~is_diatonic(1 * melody.minor[scores.beats])
        costs = _UNLIKE * (1 - _LIKENESS[labels]) + _AT_REST * rests[:, None] * (1 + 3 * chromatic)
        costs += _LOST_DOMINANT * (dominant[:, None] & ~_LEADS_HOME[1 * melody.minor[scores.beats]])
        self._costs = form.pooled(scores.lengths[:, None] * costs, scores.origin)

    def path(self, emissions: Floats) -> Ints:
        """(steps,) A path that leaves the written chords at least once, if it can."""
        best = emissions.max(1, keepdims=True).clip(-FORBIDDEN / 10)
        relative = np.where(self._own, 0, emissions - best - self._costs - FORBIDDEN * self._banned)
        others = self._weights[:, None] * ~self._own
        (low, high), tried = _BONUS_RANGE, []
        for _ in range(_BISECTIONS):
            bonus = (low + high) / 2
            path = self._scores.free_path(relative + bonus * others)
            share = self._weights[~self.kept(path)].sum() / self._weights.sum()
            tried.append((share == 0, abs(share - self._amount), bonus))
            if share > 0 and abs(share - self._amount) < _TOLERANCE:
                break
            low, high = (bonus, high) if share <= self._amount else (low, bonus)
        return self._scores.best_path(relative + min(tried)[-1] * others)

    def kept(self, path: Ints) -> Bools:
        """(steps,) Where a path has the written chord. N.C. always stays."""
        return np.asarray((path == self.labels) | (self.labels == NO_CHORD))


def _neighbours(melody: HarmonizerInput, scores: ChordScores) -> Bools:
    """(steps, chords) The triads of the written chords just before and after each step's own.

    To play one of those would only move a change of chord. That holds up to a bar away.
    """
    labels, beats = melody.labels, scores.beats
    changes = np.flatnonzero(np.diff(labels)) + 1
    edges = np.concatenate([[0], changes, [len(labels)]])
    run, bar = changes.searchsorted(beats, "right"), melody.grid.places[beats]
    padded = np.concatenate([[NO_CHORD], labels[edges[:-1]], [NO_CHORD]])
    before = np.where(beats - edges[run] < bar, padded[run], NO_CHORD)
    after = np.where(edges[run + 1] - beats <= bar, padded[run + 2], NO_CHORD)
    triads = np.vstack([SAME_TRIAD, np.zeros(len(CHORDS), bool)])
    return triads[before] | triads[after]
