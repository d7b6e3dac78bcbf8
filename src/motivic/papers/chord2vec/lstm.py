"""An LSTM over many short sequences of tokens, which does little work on padding.

`torch.nn.LSTM` on packed sequences takes three times as long on a CPU: it meets new matrix sizes
in every batch, and compiles a kernel for each.
"""

from typing import TypeAlias

import torch
from torch import Tensor, nn

from motivic.papers.chord2vec.tokens import segment_positions
from motivic.training.stored_names import StoredModule

#: The sequences still running at each step are rounded up to a multiple of this.
_BUCKET = 64

#: The hidden and the cell values of each layer.
State: TypeAlias = list[tuple[Tensor, Tensor]]


class Lstm(StoredModule):
    def __init__(self, tokens: int, width: int, layers: int) -> None:
        super().__init__()
        self.width = width
        # A token's embedding times the first layer's input weights is just another table.
        self.token_table = nn.Embedding(tokens, 4 * width)
        self.inputs = nn.ModuleList(nn.Linear(width, 4 * width) for _ in range(layers - 1))
        self.recurrent = nn.ModuleList(nn.Linear(width, 4 * width) for _ in range(layers))

    def forward(self, tokens: Tensor, sequence_ids: Tensor, start: State | None = None) -> State:
        """The state after each token. `sequence_ids` is sorted, and gives each token's sequence."""
        # Sort the sequences longest first, so that those still running are always a prefix.
        lengths, position = torch.bincount(sequence_ids), segment_positions(sequence_ids)
        order = lengths.argsort(descending=True, stable=True)
        row = order.argsort()[sequence_ids]
        padded = tokens.new_zeros(int(lengths.max()), len(lengths)).index_put(
            (position, row), tokens
        )
        sizes = (-(-torch.bincount(position) // _BUCKET) * _BUCKET).clamp(max=len(lengths))
        state = start and [(h.index_select(0, order), c.index_select(0, order)) for h, c in start]

        inputs = torch.cat([step[:size] for step, size in zip(padded, sizes, strict=True)])
        steps = []
        for gates in self.token_table(inputs).split(sizes.tolist()):
            steps.append(state := self._step(gates, state))
        indices = (sizes.cumsum(0) - sizes)[position] + row
        layers = (zip(*layer, strict=True) for layer in zip(*steps, strict=True))
        return [
            (torch.cat(h).index_select(0, indices), torch.cat(c).index_select(0, indices))
            for h, c in layers
        ]

    def _step(self, gates: Tensor, state: State | None) -> State:
        new_state: State = []
        zeros = gates.new_zeros(len(gates), self.width)
        for layer, recurrent in enumerate(self.recurrent):
            hidden, cell = state[layer] if state else (zeros, zeros)
            if layer:
                gates = self.inputs[layer - 1](new_state[-1][0])
            from_hidden = recurrent(hidden[: len(gates)])
            summed = from_hidden + gates.to(from_hidden.dtype)
            forget_gate, input_gate, output_gate, candidate = summed.chunk(4, 1)
            kept = (forget_gate + 1).sigmoid() * cell[: len(gates)].to(from_hidden.dtype)
            cell = kept + input_gate.sigmoid() * candidate.tanh()
            new_state.append((output_gate.sigmoid() * cell.tanh(), cell))
        return new_state
