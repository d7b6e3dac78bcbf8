"""The parts of the paper's VAE (ExtRes section 2.4): a step a symbol, and one latent a fragment.

They take the arguments of the parts in `beatwise`, and ignore what the paper doesn't use.
Shapes: B rows, T symbols, W width, E embedding size, Z latent size, V tokens.
"""

import torch
from torch import Tensor, nn

from motivic.training.melody.shape import EMBEDDING, Shape


def _mlp(inputs: int, width: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, outputs))


def _lstm(inputs: int, width: int) -> nn.LSTM:
    """Two layers, whose cells start out remembering for spans of up to a bar.

    With PyTorch's own start, the encoder's last state forgets the notes, and the latent collapses.
    """
    lstm = nn.LSTM(inputs, width, 2, batch_first=True)
    for name, bias in lstm.named_parameters():
        if name.startswith("bias_ih"):
            remember = torch.empty(width).uniform_(1, 24).log()
            bias.data[: 2 * width] = torch.cat([-remember, remember])  # input and forget gates
    return lstm


class Encoder(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.token = nn.Embedding(shape.tokens, EMBEDDING)
        self.label = nn.Embedding(shape.labels, EMBEDDING) if shape.condition_size else None
        self.lstm = _lstm(EMBEDDING + shape.condition_size, shape.width)
        self.moments = _mlp(shape.width, shape.width, 2 * shape.latent)
        # The posterior starts narrow, so that the decoder can hear it at all.
        self.moments.get_parameter("2.bias").data[shape.latent :] = -6

    def forward(
        self, tokens: Tensor, last: Tensor, labels: Tensor, cues: Tensor
    ) -> tuple[Tensor, Tensor]:
        heard = [self.token(tokens), *([self.label(labels)] if self.label else [])]
        states, _ = self.lstm(torch.cat(heard, -1).flatten(1, 2))  # equations 6 and 8
        mean, log_variance = self.moments(states[:, -1:]).chunk(2, -1)  # equations 7 and 9
        return mean, log_variance  # B 1 Z


class Guide(nn.Module):
    """[E(a_t); z] for each symbol, and the first hidden state, MLP(z): equations 11 and 16."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.label = nn.Embedding(shape.labels, EMBEDDING) if shape.condition_size else None
        self.start = _mlp(shape.latent, shape.width, 2 * shape.width)

    def forward(
        self, labels: Tensor, cues: Tensor, latent: Tensor, blur: Tensor, kinds: Tensor
    ) -> tuple[Tensor, Tensor]:
        labels = labels.flatten(1)[kinds]
        each = latent[:, :1].expand(-1, labels.shape[1], -1)
        guide = torch.cat([self.label(labels), each], -1) if self.label else each
        return guide, torch.stack(self.start(latent[:, 0]).chunk(2, -1))  # B T E+Z, and 2 B W


class Recurrence(nn.Module):
    """Equations 11, 12, 16 and 17. A hold stands for the symbol before the first."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.token = nn.Embedding(shape.tokens, EMBEDDING)
        self.lstm = _lstm(EMBEDDING + shape.guide_size, shape.width)

    def forward(
        self, guide: Tensor, previous: Tensor, recent: Tensor, hidden: Tensor, cell: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        heard = torch.cat([self.token(previous[..., 0]), guide], -1)
        states, (hidden, cell) = self.lstm(heard, (hidden, cell))
        return states, hidden, cell  # B T W


class Head(nn.Module):
    """Equations 13 and 18, before the softmax."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.by_token = _mlp(shape.width, shape.width, shape.tokens)

    def forward(self, plan: Tensor, earlier: Tensor, recent: Tensor, label: Tensor) -> Tensor:
        logits: Tensor = self.by_token(plan)
        return logits  # ... V
