"""The parts of the paper's VAE (ExtRes section 2.4): a step a symbol, and one latent a fragment.

They take the arguments of the parts in `beatwise`, and ignore what the paper doesn't use.
Shapes: B rows, T symbols, W width, E embedding size, Z latent size, V tokens.
"""

import torch
from torch import Tensor, nn

from motivic.training.melody.config import EMBEDDING_SIZE, VaeConfig


def mlp(inputs: int, width: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, outputs))


def _lstm(inputs: int, width: int) -> nn.LSTM:
    """Two layers, with gate biases that keep a cell's value for up to 24 steps (one bar).

    With PyTorch's default initialization, the encoder's last state forgets the notes, and the
    posterior collapses.
    """
    lstm = nn.LSTM(inputs, width, 2, batch_first=True)
    for name, bias in lstm.named_parameters():
        if name.startswith("bias_ih"):
            forget_bias = torch.empty(width).uniform_(1, 24).log()
            bias.data[: 2 * width] = torch.cat(
                [-forget_bias, forget_bias]
            )  # input and forget gates
    return lstm


class Encoder(nn.Module):
    """The posterior q(z | tokens, labels), from the LSTM's last state."""

    def __init__(self, config: VaeConfig) -> None:
        super().__init__()
        self.token = nn.Embedding(config.tokens, EMBEDDING_SIZE)
        self.label = (
            nn.Embedding(config.labels, EMBEDDING_SIZE) if config.label_embedding_size else None
        )
        self.lstm = _lstm(EMBEDDING_SIZE + config.label_embedding_size, config.width)
        self.moments = mlp(config.width, config.width, 2 * config.latent)
        # The posterior starts narrow, so that its noise doesn't drown the mean.
        self.moments.get_parameter("2.bias").data[config.latent :] = -6

    def forward(
        self, tokens: Tensor, last_pitch: Tensor, labels: Tensor, conditioning: Tensor
    ) -> tuple[Tensor, Tensor]:
        inputs = [self.token(tokens), *([self.label(labels)] if self.label else [])]
        states, _ = self.lstm(torch.cat(inputs, -1).flatten(1, 2))  # equations 6 and 8
        mean, log_variance = self.moments(states[:, -1:]).chunk(2, -1)  # equations 7 and 9
        return mean, log_variance  # B 1 Z


class ConditionEncoder(nn.Module):
    """[E(a_t); z] for each symbol, and the first hidden state, MLP(z): equations 11 and 16."""

    def __init__(self, config: VaeConfig) -> None:
        super().__init__()
        self.label = (
            nn.Embedding(config.labels, EMBEDDING_SIZE) if config.label_embedding_size else None
        )
        self.start = mlp(config.latent, config.width, 2 * config.width)

    def forward(
        self,
        labels: Tensor,
        conditioning: Tensor,
        latent: Tensor,
        noise_level: Tensor,
        condition_index: Tensor,
    ) -> tuple[Tensor, Tensor]:
        labels = labels.flatten(1)[condition_index]
        repeated = latent[:, :1].expand(-1, labels.shape[1], -1)
        context = torch.cat([self.label(labels), repeated], -1) if self.label else repeated
        return context, torch.stack(self.start(latent[:, 0]).chunk(2, -1))  # B T E+Z, and 2 B W


class Recurrence(nn.Module):
    """The decoder's LSTM: equations 11, 12, 16 and 17. Its first input is a hold."""

    def __init__(self, config: VaeConfig) -> None:
        super().__init__()
        self.token = nn.Embedding(config.tokens, EMBEDDING_SIZE)
        self.lstm = _lstm(EMBEDDING_SIZE + config.context_size, config.width)

    def forward(
        self, context: Tensor, previous: Tensor, recent: Tensor, hidden: Tensor, cell: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        inputs = torch.cat([self.token(previous[..., 0]), context], -1)
        states, (hidden, cell) = self.lstm(inputs, (hidden, cell))
        return states, hidden, cell  # B T W


class Head(nn.Module):
    """Equations 13 and 18, before the softmax."""

    def __init__(self, config: VaeConfig) -> None:
        super().__init__()
        self.by_token = mlp(config.width, config.width, config.tokens)

    def forward(self, slot_state: Tensor, earlier: Tensor, recent: Tensor, label: Tensor) -> Tensor:
        logits: Tensor = self.by_token(slot_state)
        return logits  # ... V
