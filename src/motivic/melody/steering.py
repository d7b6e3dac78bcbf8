"""Masks that make a decoder keep a concept exactly and honour wishes, with no dead ends.

Melodies are steered as indices into `Wishes.symbols`.
"""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from motivic.arrays import Bools, Floats, Ints
from motivic.concepts.concept import StepConcept
from motivic.concepts.repeats import Repeats
from motivic.concepts.symbols import HOLD, NO_PITCH, PITCH, REST
from motivic.melody.moves import Moves, moves_among
from motivic.melody.wishes import Wishes

#: Keeps a possible future from rounding to an impossible one.
_FLOOR = 1e-200
#: The weight of ending a phrase so that it can't return. It outweighs logits, but no wish.
_RETURN_FLOOR = 1e-12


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
        present, moves = moves_among(concept, self.choices)
        labels = present.searchsorted(labels.T)  # slots x kinds
        weights = np.stack([wish.weights for wish in wishes], 1)
        possible = moves.possible.take(labels, 0) & (weights > 0)  # slots x kinds x symbols
        self.forced = possible.argmax(2).take(kinds, 1).T
        several = possible.sum(2) > 1
        self.open = several.any(1)
        #: (slots,) Whether each row's last pitch makes its choice.
        self.pinned = (moves.pinned[labels] >= several).all(1)
        opens = self.open.nonzero()[0]

        # The future is unchanged over a slot where every row can wait and none can change pitch.
        waits = possible[..., :PITCH]
        can_move = moves.changes[labels] & possible[..., PITCH:].any(2)
        can_wait = (moves.always_waits.take(labels, 0) & waits).any(2)
        if (can_move & several).any():
            busy = (can_move >= can_wait).any(1).nonzero()[0]
            future = _futures(moves, labels, weights, busy, repeats, opens + 1)
        else:  # No choice can lead anywhere worse.
            future = np.zeros((len(opens), *possible.shape[1:]), np.float32)

        # A note leads to its own state, and a wait to the state that the row is in.
        self._by_state = future.reshape(len(opens), future.shape[1] * future.shape[2], 1).copy()
        future[..., :PITCH] = 0
        future += _in_nats(weights.take(opens, 0))
        self._nats, self._kinds = future, kinds
        weighs_waits = (waits.any(2) & several).any(1)[opens].tolist()
        self._steps = dict(zip(opens.tolist(), enumerate(weighs_waits), strict=True))
        # Flat tables, since `take` is the quickest way to index a small array.
        size = len(self.choices)
        self._barred, self._label_rows = moves.barred, labels.take(kinds, 1) * size
        self._kind_starts = kinds * size
        self._state = np.full(len(kinds), NO_PITCH)

    def bias(self, slot: int) -> Floats:
        step, weighs_waits = self._steps[slot]
        nats = self._barred.take(self._label_rows[slot] + self._state, 0)
        nats += self._nats[step].take(self._kinds, 0)
        if weighs_waits:
            nats[:, :PITCH] += self._by_state[step].take(self._kind_starts + self._state, 0)
        return nats

    def advance(self, slot: int, chosen: Ints) -> None:
        np.putmask(self._state, chosen >= PITCH, chosen)


def _futures(
    moves: Moves, labels: Ints, weights: Floats, busy: Ints, repeats: Repeats, wanted: Ints
) -> Floats:
    """(wanted slots, kinds, states) The log-weight of all the ways to finish from there.

    Only the `busy` slots, and the ends of phrases that return, change it.
    """
    # A phrase that returns must be able to lead into whatever follows each of its returns.
    returns: dict[int, list[int]] = {}
    for _, end in repeats.runs:
        returns.setdefault(int(repeats.slots[end - 1]) + 1, []).append(end)
    slots = np.union1d(busy, [*returns]) if returns else busy
    labels, weights = labels.take(slots, 0), weights.take(slots, 0)[..., None]
    # Each slot starts with the weight of waiting there.
    future = np.ones((len(slots) + 1, labels.shape[1], *weights.shape[2:]))
    np.matmul(moves.waits.take(labels, 0), weights[:, :, :PITCH], out=future[:-1])
    ease, ahead = moves.ease, future[-1]
    steps = zip(slots.tolist(), labels, weights, future, strict=False)
    for slot, label, weight, here in reversed([*steps]):
        here *= ahead
        here += ease.take(label, 0) @ (weight * ahead)
        ahead = _scaled(here)
        if slot in returns:
            here *= np.maximum(future[slots.searchsorted(returns[slot])].min(0), _RETURN_FLOOR)
            _scaled(here)
    return _in_nats(future).take(slots.searchsorted(wanted), 0)[..., 0]


def _in_nats(weights: Floats) -> Floats:
    """In place, but for the 32 bits that logarithms can do with and weights can't."""
    with np.errstate(divide="ignore"):
        return np.log(weights, out=weights).astype(np.float32)


def _scaled(future: Floats) -> Floats:
    future /= np.maximum.reduce(future, 1, keepdims=True)
    future += np.sign(future) * _FLOOR
    return future


class LabelSteering:
    """Steers the extraction decoder to label sequences that some wished-for melody has.

    It follows, for each row, the set of states that its labels so far could have led to.
    """

    def __init__(self, concept: StepConcept, wishes: Sequence[Wishes], rows: int) -> None:
        symbols = wishes[0].symbols
        self.choices, self._moves = moves_among(concept, symbols)
        weights = np.stack([wish.weights for wish in wishes], 1)
        wanted = (weights > 0) & (weights == weights.max(2, keepdims=True))
        self.open = wanted[..., REST:].any((1, 2)) | concept.table[symbols, HOLD].any()
        self.forced = np.zeros((rows, len(wanted)), np.int64)

        self._wanted = wanted.astype(np.float32)[..., None]  # slots x wishes x symbols x 1
        self._rows = np.arange(rows)
        self._states = np.zeros((rows, len(symbols)), np.float32)
        self._states[:, NO_PITCH] = 1
        self._reach()

    def bias(self, slot: int) -> Floats:
        return np.log(np.sign(self._reached @ self._wanted[slot]))[..., 0]

    def advance(self, slot: int, chosen: Ints) -> None:
        if self._moves.remembers:
            wanted = self._wanted[slot]
            states = self._reached[self._rows, chosen] * wanted[..., 0]
            states[:, :PITCH] = 0
            states += self._states * (self._moves.waits.take(chosen, 0) @ wanted[:, :PITCH])[..., 0]
            self._states = np.sign(states)
            self._reach()

    def _reach(self) -> None:
        """(rows, labels, symbols) Above 0 where a row's states give the symbol that label."""
        reached = self._states.dot(self._moves.by_state)
        self._reached = reached.reshape(len(reached), len(self.choices), -1)


class FreeSteering:
    """Leaves every choice open, for labels of which nothing is known."""

    def __init__(self, choices: int, rows: int, slots: int) -> None:
        self.choices = np.arange(choices)
        self.forced, self.open = np.zeros((rows, slots), np.int64), np.ones(slots, bool)

    def bias(self, slot: int) -> Floats:
        return np.zeros((len(self.forced), len(self.choices)))

    def advance(self, slot: int, chosen: Ints) -> None:
        pass
