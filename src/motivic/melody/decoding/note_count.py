"""The mask for the same pitches in a new rhythm, which must have exactly as many notes."""

from itertools import pairwise

import numpy as np

from motivic.arrays import Bools, Floats, Ints
from motivic.concepts.symbols import HOLD, PITCH, REST, SLOTS
from motivic.melody.decoding.constraints import Constraints
from motivic.melody.decoding.rules import Priority

#: The odds of a note at each slot of a simple beat and of a dotted one, relative to one another.
_ODDS = np.array([[1, 0.08, 0.05, 0.5, 0.05, 0.15], [1, 0.05, 0.3, 0.05, 0.5, 0.08]])
#: Nats against moving a note onto a beat whose chord doesn't have it.
_NON_CHORD_TONE = 1.0


class NoteCountMask:
    """Allows the rhythms that have as many notes as the grid's melody between any two boundaries.

    A backward pass over the number of notes still due finds how likely each count is to be met.
    """

    determined: Bools | bool = False

    def __init__(self, constraints: Constraints, boundaries: Bools, rows: int) -> None:
        grid, possible = constraints.grid, constraints.violations < Priority.REQUIRED
        self.choices = np.array([HOLD, REST, PITCH])
        self._possible = np.column_stack([possible[:, :PITCH], possible[:, PITCH:].any(1)])
        self.open = self._possible.sum(1) > 1
        self.forced = np.broadcast_to(self._possible.argmax(1), (rows, len(possible)))
        self._played = np.zeros(rows, np.int64)

        is_note = grid.symbols >= PITCH
        odds = _ODDS[1 * grid.dotted].ravel() * self._possible[:, PITCH]
        required = self._possible[:, PITCH] & ~self.open
        #: For each slot: the notes due by the next boundary, and `_count_messages` there.
        self._ahead: list[tuple[int, Floats]] = []
        total = 0
        for start, stop in pairwise([*np.flatnonzero(boundaries).tolist(), len(is_note)]):
            total += (count := int(is_note[start:stop].sum()))
            chances = _note_probabilities(odds[start:stop], required[start:stop], count)
            self._ahead += [(total, after) for after in _count_messages(chances, count)]
        chords = constraints.chords
        chords = np.zeros((grid.beats, 12), bool) if chords is None else chords
        self._penalties = _NON_CHORD_TONE * (~chords & chords.any(1, keepdims=True))
        self._pitch_classes = grid.pitches % 12

    def logits(self, slot: int) -> Floats:
        due, after = self._ahead[slot]
        left = due - self._played
        note, wait = after[left], after[left + 1]
        if slot % SLOTS == 0:
            next_pitch = self._pitch_classes.take(self._played, mode="clip")
            note = note - self._penalties[slot // SLOTS, next_pitch]
        return np.log(self._possible[slot]) + np.column_stack([wait, wait, note])

    def advance(self, slot: int, chosen: Ints) -> None:
        self._played = self._played + (chosen == PITCH)


def _note_probabilities(odds: Floats, required: Bools, count: int) -> Floats:
    """The probability of a note at each slot, with about `count` notes expected in all."""
    scaled = np.geomspace(0.01, 100, 25)[:, None] * odds
    probabilities = np.where(required, 1, scaled / (1 + scaled))
    return probabilities[np.abs(probabilities.sum(1) - count).argmin()]


def _count_messages(probabilities: Floats, most: int) -> Floats:
    """(slots, most + 2) The log-probability of -1, 0, 1 and more notes after each slot."""
    after = np.zeros((len(probabilities), most + 2))
    after[-1, 1] = 1
    for slot in range(len(probabilities) - 1, 0, -1):
        after[slot - 1] = (1 - probabilities[slot]) * after[slot]
        after[slot - 1, 1:] += probabilities[slot] * after[slot, :-1]
    with np.errstate(divide="ignore"):
        return np.log(after)
