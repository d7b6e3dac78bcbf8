"""Chords with their neighbours, as the embedding models learn from them (equation 1, m = 1)."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from motivic.papers.chord2vec.piano_rolls import Roll, transposed

#: The paper's transpositions, in semitones.
SHIFTS = range(-6, 6)
#: How many chords are predicted at once: each neighbour alone, or the two joined.
CONTEXTS = {"alone": 1, "joined": 2}


class Pairs(NamedTuple):
    centre: Tensor  # examples x notes
    context: Tensor  # examples x chords x notes

    def to(self, device: torch.device) -> "Pairs":
        return Pairs(self.centre.to(device), self.context.to(device))


class PairSampler:
    """Every example of some pieces. None reaches from one piece into the next."""

    def __init__(self, rolls: Sequence[Roll], context: str) -> None:
        self.chords = np.concatenate(rolls)
        piece = np.repeat(np.arange(len(rolls)), [len(roll) for roll in rolls])
        offsets = [(0, -1, 1)] if context == "joined" else [(0, -1), (0, 1)]
        steps = np.concatenate([np.arange(len(piece))[:, None] + offset for offset in offsets])
        pieces = np.pad(piece, 1, constant_values=-1)[steps + 1]
        #: The step of each example's centre, and then of its context.
        self.steps = steps[(pieces == pieces[:, :1]).all(1)]

    def __len__(self) -> int:
        return len(self.steps)

    def sample(self, random: np.random.Generator, count: int, own_key: float) -> Pairs:
        """Random examples in random keys. The share `own_key` of them are not transposed."""
        chords = self.chords[self.steps[random.integers(len(self), size=count)]]
        shifts = random.choice(SHIFTS, count) * (random.random(count) >= own_key)
        return _pairs(transposed(chords, shifts))

    def distinct(self, size: int) -> Iterator[tuple[Pairs, Tensor]]:
        """Batches of the distinct examples, each with its share of all the examples."""
        packed = np.packbits(self.chords, -1)[self.steps].reshape(len(self), -1)
        keys = packed.view(f"V{packed.shape[1]}").ravel()
        _, firsts, counts = np.unique(keys, return_index=True, return_counts=True)
        for start in range(0, len(firsts), size):
            batch = slice(start, start + size)
            shares = torch.from_numpy(counts[batch] / len(self))
            yield _pairs(self.chords[self.steps[firsts[batch]]]), shares


def _pairs(chords: Roll) -> Pairs:
    tensor = torch.from_numpy(chords).float()
    return Pairs(tensor[:, 0], tensor[:, 1:])
