"""Masks that make a decoder keep a concept exactly and honour wishes, with no dead ends.

Melodies are steered as indices into `Wishes.symbols`. A melody's state is its last pitch, as such
an index, and 0 before the first note.
"""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from motivic.concepts import StepConcept
from motivic.concepts.symbols import HOLD, NO_PITCH, PITCH, REST, Bools, Floats, Ints
from motivic.melody.repeats import Repeats
from motivic.melody.wishes import Wishes

#: Keeps a possible future from rounding to an impossible one.
_FLOOR = 1e-200
#: The weight of ending a phrase so that it can't return. It outweighs logits, but no wish.
_RETURN_FLOOR = 1e-12
#: How much rarer an interval is, in real tunes, for each semitone past a whole tone.
_LEAP_NATS = 0.55


class Steering(Protocol):
    """Says which choices are open at each slot, to rows that are decoded together."""

    #: The symbol or label that each choice stands for.
    choices: Ints
    #: (rows, slots) The choice at slots where there is only one.
    forced: Ints
    #: (slots,) Whether any row has a choice to make.
    open: Bools

    def bias(self, slot: int) -> Floats:
        """(rows, choices) Log-weights to add to the network's logits."""

    def advance(self, slot: int, chosen: Ints) -> None:
        """Take note of each row's choice. Slots where every row must hold are skipped."""


class MelodySteering:
    """Steers the residual decoder to symbols whose concept is exactly `labels`.

    `labels` and `wishes` have an entry for each kind of row, and `kinds` gives each row's. A
    backward pass finds how good every state's future is. That rules out dead ends, such as three
    more "up"s at the top of the range, and leads by small intervals into notes that are fixed.
    """

    def __init__(
        self,
        concept: StepConcept,
        labels: Ints,
        wishes: Sequence[Wishes],
        kinds: Ints,
        repeats: Repeats,
    ) -> None:
        self.choices = wishes[0].symbols
        table = concept.table[np.ix_(self.choices, self.choices)]
        present = np.unique(table)
        labels = np.searchsorted(present, labels)  # kinds x slots
        emits = table == present[:, None, None]  # labels x states x symbols
        weights = np.stack([wish.weights for wish in wishes])  # kinds x slots x symbols
        possible = emits.any(1)[labels] & (weights > 0)
        self.forced = possible.argmax(2)[kinds]
        self.open = (possible.sum(2) > 1).any(0)

        self._future = _futures(emits, labels, weights, possible, repeats)
        self._weights = np.broadcast_to(weights, possible.shape).swapaxes(0, 1)
        # Flat tables, since `take` is the quickest way to index a small array.
        size = len(self.choices)
        self._emits, self._label_rows = emits.reshape(-1, size), labels[kinds].T * size
        self._kinds, self._kind_starts = kinds, kinds[:, None] * size
        indices = np.arange(size)
        self._after = np.where(indices >= PITCH, indices, indices[:, None])
        self._state = np.full(len(kinds), NO_PITCH)

    def bias(self, slot: int) -> Floats:
        ahead = self._future[slot + 1].take(self._kind_starts + self._after.take(self._state, 0))
        ahead *= self._weights[slot].take(self._kinds, 0)
        ahead *= self._emits.take(self._label_rows[slot] + self._state, 0)
        return np.log(ahead)

    def advance(self, slot: int, chosen: Ints) -> None:
        self._state = np.where(chosen >= PITCH, chosen, self._state)


def _futures(
    emits: Bools, labels: Ints, weights: Floats, possible: Bools, repeats: Repeats
) -> list[Floats]:
    """For each slot, (kinds, states): the weight of all the ways to finish from there."""
    kinds, slots, size = possible.shape
    indices = np.arange(size)
    leap = np.abs(indices - indices[:, None])
    ease = (
        np.where(indices[:, None] >= PITCH, np.exp(-_LEAP_NATS * np.maximum(leap - 2, 0)), 1) + 1e-4
    )
    moves = emits * ease * (indices >= PITCH)
    stays = emits[:, :, :PITCH].astype(float)
    # The future is unchanged over a slot where every row can wait and none can change pitch.
    can_move = (moves * (leap > 0)).any((1, 2))[labels] & possible[..., PITCH:].any(2)
    can_wait = np.min(emits[:, :, :PITCH], 1)[labels] & possible[..., :PITCH]
    idle = (can_wait.any(2) & ~can_move).all(0).tolist()
    # A phrase that returns must be able to lead into whatever follows each of its returns.
    returns: dict[int, list[int]] = {}
    for _, end in repeats.runs:
        returns.setdefault(int(repeats.slots[end - 1]) + 1, []).append(end)

    future: list[Floats] = [np.ones((kinds, size))] * (slots + 1)
    if not (can_move & (possible.sum(2) > 1)).any():
        return future  # No choice bears on the pitches, so none can lead anywhere worse.
    for slot in reversed(range(slots)):
        ahead = future[slot + 1]
        if not idle[slot]:
            label, weight = labels[:, slot], weights[:, slot, :, None]
            moving = moves[label] @ (weight * ahead[..., None])
            ahead = _scaled(moving[..., 0] + (stays[label] @ weight[:, :PITCH])[..., 0] * ahead)
        if slot in returns:
            leads_on = np.min([future[end] for end in returns[slot]], 0)
            ahead = _scaled(ahead * np.maximum(leads_on, _RETURN_FLOOR))
        future[slot] = ahead
    return future


def _scaled(future: Floats) -> Floats:
    future /= future.max(1, keepdims=True)
    return np.maximum(future, _FLOOR, out=future, where=future > 0)


class LabelSteering:
    """Steers the extraction decoder to label sequences that some wished-for melody has.

    It follows, for each row, the set of states that its labels so far could have led to.
    """

    def __init__(self, concept: StepConcept, wishes: Sequence[Wishes], rows: int) -> None:
        symbols = wishes[0].symbols
        table = concept.table[np.ix_(symbols, symbols)]
        self.choices = np.unique(table)
        emits = table[:, None] == self.choices[:, None]  # states x labels x symbols
        weights = np.stack([wish.weights for wish in wishes])
        wanted = (weights > 0) & (weights == weights.max(2, keepdims=True))
        wanted = np.broadcast_to(wanted, (rows, *wanted.shape[1:]))
        self.open = (wanted[..., REST:].sum((0, 2)) > 0) | table[:, HOLD].any()
        self.forced = np.zeros(wanted.shape[:2], np.int64)

        self._wanted, self._rows = wanted[:, :, None], np.arange(rows)
        self._emits = emits.reshape(len(symbols), -1).astype(np.float32)
        self._waits = emits[..., :PITCH].swapaxes(0, 1)
        self._states = np.zeros((rows, len(symbols)), bool)
        self._states[:, NO_PITCH] = True

    def bias(self, slot: int) -> Floats:
        reached = (self._states.astype(np.float32) @ self._emits) > 0
        # rows x labels x symbols
        self._ways = reached.reshape(len(reached), len(self.choices), -1) & self._wanted[:, slot]
        return np.where(self._ways.any(2), 0.0, -np.inf)

    def advance(self, slot: int, chosen: Ints) -> None:
        ways = self._ways[self._rows, chosen]
        waits = (self._waits[chosen] & ways[:, None, :PITCH]).any(2)
        ways[:, :PITCH] = False
        self._states = ways | (self._states & waits)


class FreeSteering:
    """Leaves every choice open, for labels of which nothing is known."""

    def __init__(self, choices: int, rows: int, slots: int) -> None:
        self.choices = np.arange(choices)
        self.forced, self.open = np.zeros((rows, slots), np.int64), np.ones(slots, bool)

    def bias(self, slot: int) -> Floats:
        return np.zeros((len(self.forced), len(self.choices)))

    def advance(self, slot: int, chosen: Ints) -> None:
        pass
