"""Chords as token sequences: each chord's notes from the lowest up, and then an end token (ε)."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional


class Tokens(NamedTuple):
    """The tokens of many chords, concatenated. The end token is one above the highest note."""

    #: The index of each token's chord, and the token's position in that chord.
    chord: Tensor
    position: Tensor
    note: Tensor
    #: The token before it. For a chord's first token, that is the end token.
    previous: Tensor

    @classmethod
    def of(cls, chords: Tensor) -> "Tokens":
        """From (chords, notes) of 0s and 1s."""
        chord, note = functional.pad(chords, (0, 1), value=1).nonzero(as_tuple=True)
        return cls(chord, segment_positions(chord), note, note.roll(1))

    def nll(self, logits: Tensor) -> Tensor:
        """Each token's negative log-likelihood, given (tokens, notes + 1) logits."""
        return functional.cross_entropy(self.mask_logits(logits), self.note, reduction="none")

    def mask_logits(self, logits: Tensor) -> Tensor:
        """Allow only a higher note or the end token, so that every sequence is a chord."""
        notes = torch.arange(logits.shape[-1], device=logits.device)
        too_low = notes <= torch.where(self.position > 0, self.previous, -1)[:, None]
        return logits.float().masked_fill(too_low, -torch.inf)


def segment_positions(segment_ids: Tensor) -> Tensor:
    """Each item's position within its segment, given the items' segments in sorted order."""
    indices = torch.arange(len(segment_ids), device=segment_ids.device)
    return indices - torch.searchsorted(segment_ids, segment_ids)


def segment_sum(values: Tensor, segment_ids: Tensor, segments: int) -> Tensor:
    return values.new_zeros(segments).index_add(0, segment_ids, values)
