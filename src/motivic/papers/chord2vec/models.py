"""The paper's baselines and models. Each gives -log p(context | centre) for every example.

`centre` is (examples, notes), and `context` is (examples, chords, notes).
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from motivic.papers.chord2vec.lstm import Lstm, State
from motivic.papers.chord2vec.tokens import Tokens, segment_sum


class Random(nn.Module):
    def forward(self, centre: Tensor, context: Tensor) -> Tensor:
        return torch.full_like(centre[:, 0], math.log(2) * context[0].numel())


class Marginal(nn.Module):
    """Each note on its own, as often as in the training chords (section 3.1, α = 1)."""

    def __init__(self, counts: Tensor, chords: int) -> None:
        super().__init__()
        self.logits = torch.logit((counts + 1) / (chords + 1), eps=1e-7)

    def forward(self, centre: Tensor, context: Tensor) -> Tensor:
        return _binary_nll(self.logits.expand_as(context), context)


class Bilinear(nn.Module):
    """Section 2.1. Its biases, which the equations lack, give a silent chord a context too."""

    def __init__(self, notes: int, chords: int, width: int) -> None:
        super().__init__()
        self.note_table = nn.Linear(notes, width, bias=False)  # M
        self.score_table = nn.Linear(width, chords * notes)  # M̃, or W
        nn.init.constant_(self.score_table.bias, -3)

    def embed(self, chords: Tensor) -> Tensor:
        return self.note_table(chords / chords.sum(-1, keepdim=True).clamp(min=1))

    def scores(self, centre: Tensor, context: Tensor) -> Tensor:
        return self.score_table(self.embed(centre))  # equation 3

    def forward(self, centre: Tensor, context: Tensor) -> Tensor:
        notes = context.flatten(1)
        return _binary_nll(self.scores(centre, notes), notes)  # equations 2 and 4, or 5 and 7


class Autoregressive(Bilinear):
    """Section 2.2. The notes below are summed as they are: their count is not yet known."""

    def __init__(self, notes: int, chords: int, width: int) -> None:
        super().__init__(notes, chords, width)
        self.earlier_table = nn.Parameter(torch.zeros(width, chords * notes))  # L

    def scores(self, centre: Tensor, context: Tensor) -> Tensor:
        earlier = (self.score_table.weight @ self.earlier_table).tril(-1)
        return super().scores(centre, context) + context @ earlier.T  # equation 6


class Encoder(nn.Module):
    """An LSTM over a chord's notes, whose last state is the chord's embedding."""

    def __init__(self, notes: int, width: int, layers: int) -> None:
        super().__init__()
        self.notes, self.width = notes, width
        self.lstm = Lstm(notes + 1, width, layers)

    def state(self, chords: Tensor) -> State:
        tokens = Tokens.of(chords)
        (ends,) = (tokens.note == self.notes).nonzero(as_tuple=True)
        states = self.lstm(tokens.previous, tokens.chord)
        return [(h.index_select(0, ends), c.index_select(0, ends)) for h, c in states]

    def forward(self, chords: Tensor) -> Tensor:
        return self.state(chords)[-1][0]


class Seq2Seq(nn.Module):
    """Section 2.3. The decoder starts from the encoder's state, and sees v at each token."""

    def __init__(self, notes: int, width: int, layers: int, dropout: float = 0) -> None:
        super().__init__()
        self.encoder = Encoder(notes, width, layers)
        self.decoder = Lstm(notes + 1, width, layers)
        self.from_centre = nn.Linear(width, width)
        self.from_state = nn.Linear(width, width)
        self.dropout = nn.Dropout(dropout)
        self.score_table = nn.Linear(width, notes + 1)

    def embed(self, chords: Tensor) -> Tensor:
        return self.encoder(chords)

    def forward(self, centre: Tensor, context: Tensor) -> Tensor:
        tokens = Tokens.of(context.flatten(0, 1))
        example = tokens.chord // context.shape[1]
        state = self.encoder.state(centre)
        states = self.decoder(tokens.previous, example, state)[-1][0]
        v = self.from_centre(self.dropout(state[-1][0])).index_select(0, example)
        hidden = functional.gelu(v + self.from_state(states))
        logits = self.score_table(self.dropout(hidden))
        return segment_sum(tokens.nll(logits), example, len(centre))  # equation 9


def _binary_nll(logits: Tensor, notes: Tensor) -> Tensor:
    each = functional.binary_cross_entropy_with_logits(logits.float(), notes, reduction="none")
    return each.flatten(1).sum(1)
