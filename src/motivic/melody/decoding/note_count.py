"""Rhythms with an exact number of notes: the backward pass, and the mask for the same pitches."""

from itertools import pairwise

import numpy as np

from motivic.arrays import Bools, Floats, Ints
from motivic.concepts.symbols import HOLD, PITCH, REST, SLOTS
from motivic.melody.decoding.constraints import Constraints
from motivic.melody.decoding.rules import Priority

#: The odds of a note at each slot of a simple beat and of a dotted one, relative to one another.
ODDS = np.array([[1, 0.08, 0.05, 0.5, 0.05, 0.15], [1, 0.05, 0.3, 0.05, 0.5, 0.08]])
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
        odds = ODDS[1 * grid.dotted].ravel() * self._possible[:, PITCH]
        required = self._possible[:, PITCH] & ~self.open
        #: For each slot: the notes due by the next boundary, and `count_messages` there.
        self._ahead: list[tuple[int, Floats]] = []
        total = 0
        for start, stop in pairwise([*np.flatnonzero(boundaries).tolist(), len(is_note)]):
            total += (count := int(is_note[start:stop].sum()))
            chances = note_probabilities(odds[start:stop], required[start:stop], count)
            self._ahead += [(total, after) for after in count_messages(chances, count)[..., 0]]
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


def note_probabilities(odds: Floats, required: Bools, count: int) -> Floats:
    """The probability of a note at each slot, with about `count` notes expected in all."""
    scaled = np.geomspace(0.01, 100, 25)[:, None] * odds
    probabilities = np.where(required, 1, scaled / (1 + scaled))
    return probabilities[np.abs(probabilities.sum(1) - count).argmin()]


def count_messages(probabilities: Floats, most: int, weights: Floats | None = None) -> Floats:
    """(slots, most + 2, states) The log-probability of -1, 0, 1 and more notes after each slot.

    There is one state, unless `weights`, (slots, most, slots + 1), weighs a note by its slot, the
    number of notes that follow it, and the state. That is then the latest note's slot plus 1, or 0.
    """
    slots = len(probabilities)
    after = np.zeros((slots, most + 2, 1 if weights is None else slots + 1))
    after[-1, 1] = 1
    for slot in range(slots - 1, 0, -1):
        notes = after[slot, 1:-1]
        if weights is not None:
            notes = weights[slot] * notes[:, slot + 1, None]
        after[slot - 1] = (1 - probabilities[slot]) * after[slot]
        after[slot - 1, 2:] += probabilities[slot] * notes
    with np.errstate(divide="ignore"):
        return np.log(after)
