"""Rhythms with an exact number of notes: the backward pass, and the mask for the same pitches."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from motivic.arrays import Bools, Floats, Ints
from motivic.concepts.symbols import HOLD, PITCH, REST
from motivic.melody.decoding.biases import Choices, LogitBias
from motivic.melody.decoding.constraints import Constraints
from motivic.melody.decoding.rules import Priority

#: The odds of a note at each slot of a simple beat and of a dotted one, relative to one another.
ODDS = np.array([[1, 0.08, 0.05, 0.5, 0.05, 0.15], [1, 0.05, 0.3, 0.05, 0.5, 0.08]])
#: The weight of a stressed and an unstressed syllable on equally strong places.
_EVEN_STRESS = 0.1
#: The factors on the odds that are tried, to bring the expected number of notes near a count.
_SCALES = np.geomspace(0.01, 100, 25)[:, None]


class NoteCountMask:
    """Allows the rhythms that have as many notes as the grid's melody between any two boundaries.

    A backward pass over the number of notes still due finds how likely each count is to be met.
    """

    determined: Bools | bool = False

    def __init__(self, constraints: Constraints, boundaries: Bools, rows: int) -> None:
        grid, violations = constraints.grid, constraints.violations
        self.choices = np.array([HOLD, REST, PITCH])
        # The pitches stay whatever the key and range, so only rules about the rhythm count.
        kinds = np.column_stack([violations[:, :PITCH], violations[:, PITCH:].min(1)])
        self._possible = ~np.isin(kinds, (Priority.REQUIRED, Priority.MOTIFS))
        self._possible |= (kinds == Priority.MOTIFS) & ~self._possible.any(1, keepdims=True)
        self.open = self._possible.sum(1) > 1
        self._log_possible = np.where(self._possible, 0, -np.inf)
        self.forced = np.broadcast_to(self._possible.argmax(1), (rows, len(kinds)))
        #: (rows,) How many notes each row has played, and the slot of the latest.
        self._played, self._latest = np.zeros(rows, np.int64), np.full(rows, -1)

        is_note, levels = grid.symbols >= PITCH, constraints.stress
        odds = ODDS[1 * grid.dotted].ravel() * self._possible[:, PITCH]
        required = self._possible[:, PITCH] & ~self.open
        self._ahead: list[_Ahead] = []
        total = 0
        for start, stop in pairwise([*np.flatnonzero(boundaries).tolist(), len(is_note)]):
            count, span = int(is_note[start:stop].sum()), slice(start, stop)
            chances = note_probabilities(odds[span], required[span], count)
            weights = None
            if levels is not None:
                weights = _stress_weights(levels[span], levels[grid.onsets], total, count)
            total += count
            messages = count_messages(chances, count, weights)
            self._ahead += [_Ahead(start, total, messages, weights)] * (stop - start)

    def logits(self, slot: int) -> Floats:
        start, due, messages, weights = self._ahead[slot]
        left, after = due - self._played, messages[slot - start]
        if weights is None or not weights.size:
            note, wait = after[left, 0], after[left + 1, 0]
        else:
            state = np.maximum(self._latest - start + 1, 0)
            note = after[left, slot - start + 1] + np.log(weights[slot - start, left - 1, state])
            wait = after[left + 1, state]
        return self._log_possible[slot] + np.array([wait, wait, note]).T

    def advance(self, slot: int, chosen: Ints) -> None:
        self._played = self._played + (chosen == PITCH)
        self._latest[chosen == PITCH] = slot


class _Ahead(NamedTuple):
    """The slots from one boundary to the next."""

    start: int
    #: How many notes are due by their end.
    due: int
    #: The result of `count_messages`, and the weights that it was given.
    messages: Floats
    weights: Floats | None


def _stress_weights(levels: Ints, own: Ints, first: int, count: int) -> Floats:
    """Weights for `count_messages` that keep each note stronger, or weaker, than the one before.

    `levels` are the slots' metrical levels. `own` are those of the melody's notes, of which `count`
    from `first` on lie in these slots. The notes before and after those are taken to stay.
    """

    def weight(was: Ints, now: Ints) -> Floats:
        return np.where(was == 0, 1, np.array([0, _EVEN_STRESS, 1])[np.sign(was * now) + 1])

    around = np.pad(own, 1, "edge")[first : first + count + 2]
    rises = np.diff(around)
    before = np.append(around[0], levels)
    weights = weight(rises[:-1][::-1, None], levels[:, None, None] - before)
    weights[:, :1] *= weight(rises[-1], around[-1] - levels)[:, None, None]
    return weights


class ExactNoteCount(LogitBias):
    """A `NoteCountMask` for a decoder that chooses among a melody's own symbols."""

    def __init__(self, constraints: Constraints, boundaries: Bools) -> None:
        self._given = constraints, boundaries

    def start(self, choices: Choices) -> None:
        self._mask = NoteCountMask(*self._given, choices.rows)
        self._kinds = np.minimum(choices.values, PITCH)

    def logits(self, slot: int) -> Floats:
        return self._mask.logits(slot).take(self._kinds, 1)

    def advance(self, slot: int, chosen: Ints) -> None:
        self._mask.advance(slot, self._kinds.take(chosen))


def note_probabilities(odds: Floats, required: Bools, count: int) -> Floats:
    """The probability of a note at each slot, with about `count` notes expected in all."""
    scaled = _SCALES * odds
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
