"""Chords as sequences: each chord's notes from the lowest up, and then an end mark (ε)."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional


class Tokens(NamedTuple):
    """The tokens of all the chords, end to end. The end mark is the note above the highest."""

    #: Which chord each token is in, and its place there.
    chord: Tensor
    place: Tensor
    note: Tensor
    #: The token before it, which for a chord's first is the end mark.
    last: Tensor

    @classmethod
    def of(cls, chords: Tensor) -> "Tokens":
        ended = functional.pad(chords, (0, 1), value=1)
        chord, note = ended.nonzero(as_tuple=True)
        return cls(chord, places(chord), note, note.roll(1))

    def surprise(self, logits: Tensor) -> Tensor:
        """Each token's negative log-likelihood."""
        return functional.cross_entropy(self.allowed(logits), self.note, reduction="none")

    def allowed(self, logits: Tensor) -> Tensor:
        """Only a higher note or the end can follow, so no probability goes to what is no chord."""
        notes = torch.arange(logits.shape[-1], device=logits.device)
        passed = notes <= torch.where(self.place > 0, self.last, -1)[:, None]
        return logits.float().masked_fill(passed, -torch.inf)


def places(owners: Tensor) -> Tensor:
    """For sorted owners, each item's place among those of its owner."""
    return torch.arange(len(owners), device=owners.device) - torch.searchsorted(owners, owners)


def totals(values: Tensor, owners: Tensor, count: int) -> Tensor:
    return values.new_zeros(count).index_add(0, owners, values)
