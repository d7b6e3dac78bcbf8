"""A Skip-gram-like model with no independence assumption: the paper's first future work."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from motivic.papers.chord2vec.writer import Writer


class Fast(nn.Module):
    """A chord's embedding is the sum of its notes', and a `Writer` gives its neighbours."""

    def __init__(self, notes: int, chords: int, width: int, layers: int, dropout: float) -> None:
        super().__init__()
        self.note_table = nn.Linear(notes, width, bias=False)
        self.side_table = nn.Parameter(torch.zeros(chords, width))
        self.writer = Writer(notes, chords, width, layers, dropout)

    def embed(self, chords: Tensor) -> Tensor:
        return self.note_table(chords)

    def forward(self, centre: Tensor, context: Tensor) -> Tensor:
        # The guides of a joined context's second chord are the centre and the first.
        earlier = functional.pad(context, (0, 0, 1, -1))
        guides = torch.stack([centre[:, None].expand_as(context), earlier], 2)
        guides = guides[:, :, : context.shape[1]].flatten(0, 1)
        plan = (self.embed(centre)[:, None] + self.side_table).flatten(0, 1)
        return self.writer(plan, guides, context.flatten(0, 1)).view(len(centre), -1).sum(1)
