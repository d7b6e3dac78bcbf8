"""Logit biases: preferences that, unlike constraints, the model may overrule. All are in nats."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from motivic.arrays import Bools, Floats, Ints
from motivic.concepts.symbols import PITCH, SLOTS


class Choices(NamedTuple):
    """What one run of the decoder chooses among."""

    #: The symbol or label that each choice stands for.
    values: Ints
    #: The model's token for each.
    tokens: Ints
    rows: int
    #: (slots,) Where there is a choice to make.
    open: Bools


class LogitBias(ABC):
    """Adds to the logits at each slot, and may depend on the choices so far."""

    def start(self, choices: Choices) -> None:
        """Get ready for a run of the decoder."""
        self.choices = choices

    @abstractmethod
    def logits(self, slot: int) -> Floats:
        """(rows, choices) or (choices,). It is called once for each open slot, in order."""

    def advance(self, slot: int, chosen: Ints) -> None:  # noqa: B027
        """Take note of each row's choice. Slots where every row must hold are skipped."""


class StaticBias(ABC):
    """Depends only on the slot and the symbol, so the mask's backward pass can plan for it."""

    @abstractmethod
    def weigh(self, weights: Floats, symbols: Ints) -> None:
        """Multiply `weights`, which is (slots, groups, symbols), by the bias's exponential."""


class ChordToneBias(StaticBias):
    """Discourages a note on the beat that is not in the beat's chord. `chords` is (beats, 12)."""

    def __init__(self, chords: Bools, nats: float) -> None:
        self.chords, self.nats = chords, nats

    def weigh(self, weights: Floats, symbols: Ints) -> None:
        outside = self.chords[:, (symbols[PITCH:] - PITCH) % 12] < self.chords.any(1, keepdims=True)
        weights[::SLOTS, :, PITCH:] *= np.exp(-self.nats * outside)[:, None]


class IntervalPrior(LogitBias):
    """Adds nats for a repeated note, for a leap of more than a whole tone, and for any note."""

    def __init__(self, repeats: float, leaps: float, notes: float) -> None:
        self.repeats, self.leaps, self.notes = repeats, leaps, notes

    def start(self, choices: Choices) -> None:
        values = choices.values
        self._is_note, sizes = values >= PITCH, abs(values[:, None] - values)
        # A row for each last choice. The first choice is a hold, which stands for no note yet.
        nats = (self.repeats * (sizes == 0) + self.leaps * (sizes > 2)) * self._is_note[:, None]
        self._table = ((nats + self.notes) * self._is_note).astype(np.float32)
        self._last = np.zeros(choices.rows, np.int64)

    def logits(self, slot: int) -> Floats:
        return self._table.take(self._last, 0)

    def advance(self, slot: int, chosen: Ints) -> None:
        np.putmask(self._last, self._is_note.take(chosen), chosen)
