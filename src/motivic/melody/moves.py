"""What a concept allows between the symbols in play, in the forms that steering works with.

A melody's state is its last pitch, as an index into those symbols, and 0 before the first note.
"""

from functools import cached_property, lru_cache

import numpy as np

from motivic.arrays import Bools, Floats, Ints
from motivic.concepts.concept import StepConcept
from motivic.concepts.symbols import PITCH

#: How much rarer an interval is, in real tunes, for each semitone past a whole tone.
_LEAP_NATS = 0.55


class Moves:
    """`table` has the label of each (state, symbol), with the labels numbered from 0."""

    def __init__(self, table: Ints) -> None:
        #: (labels, states, symbols)
        self.emits: Bools = table == np.arange(table.max() + 1)[:, None, None]
        #: (labels, symbols) Whether a symbol has a label in any state.
        self.possible = self.emits.any(1)
        #: (labels,) Whether the state leaves no choice, as for a repeated note.
        self.pinned = self.emits.sum(2).max(1) <= 1
        #: Whether the state matters to the labels.
        self.remembers = bool((table != table[0]).any())
        #: (labels, states, 2) For a hold and for a rest.
        self.waits = self.emits[..., :PITCH].astype(np.float32)
        #: (labels, 2) Whether those have the label in every state.
        self.always_waits = self.emits[..., :PITCH].all(1)
        #: (labels,) Whether a note with the label can change the pitch.
        self.changes = (self.emits & ~np.eye(len(table), dtype=bool))[..., PITCH:].any((1, 2))

    @cached_property
    def barred(self) -> Floats:
        """(labels * states, symbols) 0 or minus infinity."""
        return np.where(self.emits, np.float32(0), -np.inf).reshape(-1, self.emits.shape[2])

    @cached_property
    def by_state(self) -> Floats:
        """(states, labels * symbols) 1 or 0."""
        return self.emits.swapaxes(0, 1).reshape(self.emits.shape[1], -1).astype(np.float32)

    @cached_property
    def ease(self) -> Floats:
        """(labels, states, symbols) How readily each note follows. Waits have 0."""
        indices = np.arange(self.emits.shape[1])
        past_a_tone = np.maximum(np.abs(indices - indices[:, None]) - 2, 0)
        ease = np.where(indices[:, None] >= PITCH, np.exp(-_LEAP_NATS * past_a_tone), 1) + 1e-4
        return self.emits * ease * (indices >= PITCH)


def moves_among(concept: StepConcept, symbols: Ints) -> tuple[Ints, Moves]:
    """The labels that some symbols can have, and the moves in terms of their indices."""
    table = concept.table.take(symbols, 0).take(symbols, 1)
    labels = np.bincount(table.ravel()).nonzero()[0]
    return labels, _moves(labels.searchsorted(table).tobytes(), len(symbols))


@lru_cache(maxsize=64)
def _moves(table: bytes, size: int) -> Moves:
    """Ranges of one width mostly have one table."""
    return Moves(np.frombuffer(table, np.intp).reshape(size, size))
