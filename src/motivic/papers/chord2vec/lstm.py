"""An LSTM over many short sequences of tokens, which does little work on padding.

`torch.nn.LSTM` on packed sequences takes three times as long on a CPU: it meets new matrix sizes
in every batch, and compiles a kernel for each.
"""

from typing import TypeAlias

import torch
from torch import Tensor, nn

from motivic.papers.chord2vec.tokens import places

#: The sequences still running at each step are rounded up to a multiple of this.
_BUCKET = 64

#: The hidden and the cell values of each layer.
State: TypeAlias = list[tuple[Tensor, Tensor]]


class Lstm(nn.Module):
    def __init__(self, tokens: int, width: int, layers: int) -> None:
        super().__init__()
        self.width = width
        # A token's embedding times the first layer's input weights is just another table.
        self.token_table = nn.Embedding(tokens, 4 * width)
        self.inputs = nn.ModuleList(nn.Linear(width, 4 * width) for _ in range(layers - 1))
        self.loops = nn.ModuleList(nn.Linear(width, 4 * width) for _ in range(layers))

    def forward(self, tokens: Tensor, owners: Tensor, start: State | None = None) -> State:
        """The state after each token. `owners` numbers each token's sequence, in order."""
        lengths, place = torch.bincount(owners), places(owners)
        order = lengths.argsort(descending=True, stable=True)
        row = order.argsort()[owners]
        padded = tokens.new_zeros(int(lengths.max()), len(lengths)).index_put((place, row), tokens)
        sizes = (-(-torch.bincount(place) // _BUCKET) * _BUCKET).clamp(max=len(lengths))
        state = start and [(h.index_select(0, order), c.index_select(0, order)) for h, c in start]

        given = torch.cat([step[:size] for step, size in zip(padded, sizes, strict=True)])
        steps = []
        for gates in self.token_table(given).split(sizes.tolist()):
            steps.append(state := self._step(gates, state))
        where = (sizes.cumsum(0) - sizes)[place] + row
        layers = (zip(*layer, strict=True) for layer in zip(*steps, strict=True))
        return [
            (torch.cat(h).index_select(0, where), torch.cat(c).index_select(0, where))
            for h, c in layers
        ]

    def _step(self, gates: Tensor, state: State | None) -> State:
        after: State = []
        zeros = gates.new_zeros(len(gates), self.width)
        for layer, loop in enumerate(self.loops):
            hidden, cell = state[layer] if state else (zeros, zeros)
            if layer:
                gates = self.inputs[layer - 1](after[-1][0])
            fed = loop(hidden[: len(gates)])
            keep, take, show, new = (fed + gates.to(fed.dtype)).chunk(4, 1)
            kept = (keep + 1).sigmoid() * cell[: len(gates)].to(fed.dtype)
            cell = kept + take.sigmoid() * new.tanh()
            after.append((show.sigmoid() * cell.tanh(), cell))
        return after
