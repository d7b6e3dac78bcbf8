"""Chords with their neighbours, as the embedding models learn from them (equation 1, m = 1)."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from motivic.arrays import Ints
from motivic.corpus.piano_rolls import Roll

#: The paper's transpositions, in semitones.
SHIFTS = range(-6, 6)
#: How many chords are predicted at once: each neighbour alone, or the two joined.
CONTEXTS = {"alone": 1, "joined": 2}


class Pairs(NamedTuple):
    centre: Tensor  # examples x notes
    context: Tensor  # examples x chords x notes

    def to(self, device: torch.device) -> "Pairs":
        return Pairs(self.centre.to(device), self.context.to(device))


def shifts(random: np.random.Generator, count: int, own_key: float) -> Ints:
    """Any of the twelve transpositions, but for the share `own_key`, which get none."""
    return random.choice(SHIFTS, count) * (random.random(count) >= own_key)


def transposed(chords: Roll, shifts: Ints) -> Roll:
    """Each of (examples, chords, notes) by its own shift. Notes that leave the range are lost."""
    margin, notes = -SHIFTS.start, chords.shape[-1]
    padded = np.pad(chords, ((0, 0), (0, 0), (margin, margin)))
    windows = np.lib.stride_tricks.sliding_window_view(padded, notes, -1)
    return windows[np.arange(len(chords)), :, margin - shifts]


class Neighbours:
    """Every example of some pieces. None reaches from one piece into the next."""

    def __init__(self, rolls: Sequence[Roll], context: str) -> None:
        self.chords = np.concatenate(rolls)
        piece = np.repeat(np.arange(len(rolls)), [len(roll) for roll in rolls])
        ways = [(0, -1, 1)] if context == "joined" else [(0, -1), (0, 1)]
        steps = np.concatenate([np.arange(len(piece))[:, None] + way for way in ways])
        pieces = np.pad(piece, 1, constant_values=-1)[steps + 1]
        #: The step of each example's centre, and then of its context.
        self.steps = steps[(pieces == pieces[:, :1]).all(1)]

    def __len__(self) -> int:
        return len(self.steps)

    def draw(self, random: np.random.Generator, count: int, own_key: float) -> Pairs:
        chords = self.chords[self.steps[random.integers(len(self), size=count)]]
        return _pairs(transposed(chords, shifts(random, count, own_key)))

    def distinct(self, size: int) -> Iterator[tuple[Pairs, Tensor]]:
        """Batches of all the examples, each only once, with its share of the whole."""
        packed = np.packbits(self.chords, -1)[self.steps].reshape(len(self), -1)
        keys = packed.view(f"V{packed.shape[1]}").ravel()
        _, firsts, counts = np.unique(keys, return_index=True, return_counts=True)
        for start in range(0, len(firsts), size):
            batch = slice(start, start + size)
            shares = torch.from_numpy(counts[batch] / len(self))
            yield _pairs(self.chords[self.steps[firsts[batch]]]), shares


def _pairs(chords: Roll) -> Pairs:
    held = torch.from_numpy(chords).float()
    return Pairs(held[:, 0], held[:, 1:])
