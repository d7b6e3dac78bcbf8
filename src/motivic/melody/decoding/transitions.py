"""A kept concept as a finite-state machine, and the backward pass over it.

A melody's state is its last pitch, as an index into the symbols in play, and 0 before the first
note. A note leads to its own state. A hold or a rest, together called a wait, keeps the state.
"""

from functools import cached_property, lru_cache

import numpy as np

from motivic.arrays import Bools, Floats, Ints
from motivic.concepts.concept import StepConcept
from motivic.concepts.repeats import Repeats
from motivic.concepts.symbols import PITCH

#: How much rarer an interval is, in real tunes, for each semitone past a whole tone.
_LEAP_NATS = 0.55
#: Keeps a possible future from rounding to an impossible one.
_FLOOR = 1e-200
#: The weight of ending a phrase so that it can't return. It outweighs logits and a motif's tie.
_RETURN_FLOOR = 1e-27


class TransitionTable:
    """Which symbols have which label in each state. `table` numbers the labels from 0."""

    def __init__(self, table: Ints) -> None:
        #: (labels, states, symbols)
        self.emits: Bools = table == np.arange(table.max() + 1)[:, None, None]
        #: (labels, symbols) Whether a symbol has a label in any state.
        self.possible = self.emits.any(1)
        #: (labels,) Whether the state leaves no choice of symbol, as for a repeated note.
        self.deterministic = self.emits.sum(2).max(1) <= 1
        #: Whether the labels depend on the state.
        self.stateful = bool((table != table[0]).any())
        #: (labels, states, 2) `emits` for a hold and for a rest.
        self.waits = self.emits[..., :PITCH].astype(np.float32)
        #: (labels, 2) Whether those two have the label in every state.
        self.always_waits = self.emits[..., :PITCH].all(1)
        #: (labels,) Whether a note with the label can change the pitch.
        self.changes_pitch = (self.emits & ~np.eye(len(table), dtype=bool))[..., PITCH:].any((1, 2))

    @cached_property
    def log_mask(self) -> Floats:
        """(labels * states, symbols) `emits` as 0 or minus infinity."""
        return np.where(self.emits, np.float32(0), -np.inf).reshape(-1, self.emits.shape[2])

    @cached_property
    def by_state(self) -> Floats:
        """(states, labels * symbols) `emits` as 1 or 0."""
        return self.emits.swapaxes(0, 1).reshape(self.emits.shape[1], -1).astype(np.float32)

    @cached_property
    def note_weights(self) -> Floats:
        """(labels, states, symbols) A weight for each note, which falls with its interval."""
        indices = np.arange(self.emits.shape[1])
        past_a_tone = np.maximum(np.abs(indices - indices[:, None]) - 2, 0)
        weights = np.where(indices[:, None] >= PITCH, np.exp(-_LEAP_NATS * past_a_tone), 1) + 1e-4
        return self.emits * weights * (indices >= PITCH)

    @cached_property
    def join_nats(self) -> Floats:
        """(labels, states, symbols) The logarithms of those, or 0 unless both are notes."""
        nats = np.log(np.maximum(self.note_weights, _RETURN_FLOOR)).astype(np.float32)
        nats[:, :PITCH] = nats[:, :, :PITCH] = 0
        return nats


def transitions_among(concept: StepConcept, symbols: Ints) -> tuple[Ints, TransitionTable]:
    """The labels that some symbols can have, and a table over the indices of both."""
    table = concept.table.take(symbols, 0).take(symbols, 1)
    labels = np.bincount(table.ravel()).nonzero()[0]
    return labels, _cached_table(labels.searchsorted(table).tobytes(), len(symbols))


@lru_cache(maxsize=64)
def _cached_table(table: bytes, size: int) -> TransitionTable:
    """Ranges of the same width mostly have the same table."""
    return TransitionTable(np.frombuffer(table, np.intp).reshape(size, size))


def backward_messages(
    table: TransitionTable,
    labels: Ints,
    weights: Floats,
    active: Ints,
    ties: Repeats | None,
    wanted: Ints,
) -> Floats:
    """(wanted slots, groups, states) The log-weight of all the ways to finish from a state.

    This is the backward algorithm of hidden Markov models. `labels` is (slots, groups), and
    `weights` (slots, groups, symbols). The message changes only at the `active` slots, and at the
    end of a phrase that returns.
    """
    # A phrase that returns must be able to lead into whatever follows each of its returns.
    returns: dict[int, list[int]] = {}
    if ties:
        for _, end in ties.runs:
            returns.setdefault(int(ties.slots[end - 1]) + 1, []).append(end)
    slots = np.union1d(active, [*returns]) if returns else active
    labels, weights = labels.take(slots, 0), weights.take(slots, 0)[..., None]
    # Each slot's message starts as the weight of waiting there.
    messages = np.ones((len(slots) + 1, labels.shape[1], *weights.shape[2:]))
    np.matmul(table.waits.take(labels, 0), weights[:, :, :PITCH], out=messages[:-1])
    note_weights, later = table.note_weights, messages[-1]
    if not table.stateful:
        # Otherwise the edges of the range, having fewer ways on, would repel every melody.
        note_weights = note_weights / np.maximum(note_weights.sum(2, keepdims=True), 1)
    steps = zip(slots.tolist(), labels, weights, messages, strict=False)
    for slot, label, weight, message in reversed([*steps]):
        message *= later
        message += note_weights.take(label, 0) @ (weight * later)
        later = _normalize(message)
        if slot in returns:
            after_returns = messages[slots.searchsorted(returns[slot])].min(0)
            message *= np.maximum(after_returns, _RETURN_FLOOR)
            _normalize(message)
    return log_in_place(messages).take(slots.searchsorted(wanted), 0)[..., 0]


def log_in_place(weights: Floats) -> Floats:
    """Weights need 64 bits, but their logarithms are returned in 32."""
    with np.errstate(divide="ignore"):
        return np.log(weights, out=weights).astype(np.float32)


def _normalize(message: Floats) -> Floats:
    message /= np.maximum.reduce(message, 1, keepdims=True)
    message += np.sign(message) * _FLOOR
    return message
