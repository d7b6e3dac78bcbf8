"""Leans that keep the rest of a tune recognisable while its concept moves.

The residual latent is tied to beats, so alone it drops the pitches of a beat that loses notes,
and has no say in where a new skeleton puts its onsets. Each lean wraps a decoder's steering, and
adds nats to what keeps the order of pitches, the set of pitches, or the rhythm.
"""

import numpy as np

from motivic.arrays import Floats, Ints
from motivic.concepts.symbols import HOLD, PITCH, SLOTS
from motivic.melody.brief import Brief
from motivic.melody.steering import Steering

#: How many notes a new rhythm may run ahead of the source, or behind it.
_DRIFT = 3


class Lean:
    """Steering with some nats added."""

    def __init__(self, steering: Steering, brief: Brief, nats: float) -> None:
        self.choices, self.forced, self.open = steering.choices, steering.forced, steering.open
        self._steering, self._source, self._nats = steering, brief.source, nats
        self._prepare(brief, len(self.forced))

    def bias(self, slot: int) -> Floats:
        return self._steering.bias(slot) + self._nats * self._favour(slot)

    def advance(self, slot: int, chosen: Ints) -> None:
        self._steering.advance(slot, chosen)

    def _prepare(self, brief: Brief, rows: int) -> None:
        pass

    def _favour(self, slot: int) -> Floats:
        raise NotImplementedError


class _InOrder(Lean):
    """Follows which of the source's notes each row would play next."""

    def _prepare(self, brief: Brief, rows: int) -> None:
        struck = self._source.symbols >= PITCH
        self._before: Ints = np.cumsum(struck) - struck
        # Rows fall back in step at each barline, so that the pitches stay over their chords.
        downbeats = np.flatnonzero(np.diff(self._source.grid.bar, prepend=-1)) * SLOTS
        self._leeway = _DRIFT * ~brief.locked
        self._leeway[downbeats] = 0
        self._next = np.zeros(rows, np.int64)

    def _due(self, slot: int) -> Ints:
        before, leeway = self._before[slot], self._leeway[slot]
        return self._next.clip(before - leeway, before + leeway)

    def advance(self, slot: int, chosen: Ints) -> None:
        super().advance(slot, chosen)
        self._next = self._due(slot) + (self.choices[chosen] >= PITCH)


class NoteCount(_InOrder):
    """For a new rhythm: a note is welcome in a row that has fallen behind, and not in one ahead."""

    def _favour(self, slot: int) -> Floats:
        return 1.0 * np.outer(self._before[slot] - self._due(slot), self.choices >= PITCH)


class PitchOrder(_InOrder):
    def _favour(self, slot: int) -> Floats:
        due = self._source.pitches.take(self._due(slot), mode="clip")
        return 1.0 * (self.choices == PITCH + due[:, None])


class PitchSet(Lean):
    """The source's pitches, and most of all one that is due and has not been heard."""

    def _prepare(self, brief: Brief, rows: int) -> None:
        onsets = self._source.onsets
        self._first = np.full(len(self.choices), np.inf)
        np.minimum.at(
            self._first, np.searchsorted(self.choices, self._source.symbols[onsets]), onsets
        )
        self._own = np.isfinite(self._first)
        self._unheard = np.ones((rows, len(self.choices)))

    def _favour(self, slot: int) -> Floats:
        return self._own + 0.5 * self._unheard * (self._first <= slot)

    def advance(self, slot: int, chosen: Ints) -> None:
        super().advance(slot, chosen)
        self._unheard[np.arange(len(chosen)), chosen] = 0


class Onsets(Lean):
    """For a new skeleton: no change of pitch where the source starts no note."""

    def _favour(self, slot: int) -> Floats:
        if slot == self._source.onsets[0]:  # Until a skeleton has a pitch, nothing can sound.
            return 10.0 * (self.choices != HOLD)
        return 1.0 * (self.choices == HOLD) * (self._source.symbols[slot] < PITCH)


class Rhythm(Lean):
    def _favour(self, slot: int) -> Floats:
        return 1.0 * (np.minimum(self.choices, PITCH) == min(self._source.symbols[slot], PITCH))
