"""The paper's VAE with a decoder that steps once a beat, and an encoder that may.

The decoder's LSTM takes a beat's six symbols and labels at once, and gives a state for each slot.
The head then chooses the six symbols in order. In place of the steps that the LSTM no longer
takes, it sees the beat's earlier symbols and the last pitch.

Shapes: B rows, N beats, 6 slots a beat, E embedding size, W width, H head width, Z latent size,
V tokens.
"""

import torch
from torch import Tensor, nn

from motivic.concepts.symbols import SLOTS
from motivic.training.melody.config import EMBEDDING_SIZE, VaeConfig
from motivic.training.melody.paper.symbolwise import mlp

#: The size to which each beat's state is reduced before the states are joined.
_SUMMARY_SIZE = 32


class Encoder(nn.Module):
    """The posterior q(z | tokens, labels), from the state at every beat and not only the last."""

    def __init__(self, config: VaeConfig) -> None:
        super().__init__()
        self.token = nn.Embedding(config.tokens, EMBEDDING_SIZE)
        self.label = nn.Embedding(config.labels, EMBEDDING_SIZE)
        self.slots = nn.Linear(SLOTS * EMBEDDING_SIZE, config.width)
        self.lstm = nn.LSTM(config.width, config.width, 2, batch_first=True)
        self.summary = nn.Linear(config.width, _SUMMARY_SIZE)
        self.moments = nn.Linear(config.fragment * _SUMMARY_SIZE, 2 * config.latent)
        # The posterior starts narrow, so that its noise doesn't drown the mean.
        self.moments.bias.data[config.latent :] = -6

    def forward(
        self, tokens: Tensor, last_pitch: Tensor, labels: Tensor, conditioning: Tensor
    ) -> tuple[Tensor, Tensor]:
        beats = self.slots((self.token(tokens) + self.label(labels)).flatten(2))  # B N W
        summaries = self.summary(beats + self.lstm(beats)[0]).flatten(1)
        mean, log_variance = self.moments(summaries[:, None]).chunk(2, -1)
        return mean, log_variance  # B 1 Z


class ConditionEncoder(nn.Module):
    """E(a) and z for each beat, and the first hidden state, MLP(z): equations 11 and 16.

    Each beat has its own weights for z, so the LSTM need not count the beats.
    """

    def __init__(self, config: VaeConfig) -> None:
        super().__init__()
        self.label = nn.Embedding(config.labels, EMBEDDING_SIZE)
        self.slots = nn.Linear(SLOTS * EMBEDDING_SIZE, config.width)
        self.latent = nn.Linear(config.latent, config.fragment * config.width)
        self.start = mlp(config.latent, config.width, 2 * config.width)
        self.width = config.width

    def forward(
        self,
        labels: Tensor,
        conditioning: Tensor,
        latent: Tensor,
        noise_level: Tensor,
        condition_index: Tensor,
    ) -> tuple[Tensor, Tensor]:
        context = self.slots(self.label(labels).flatten(2))[condition_index]  # B N W
        by_beat = self.latent(latent[:, 0]).reshape(latent.shape[0], -1, self.width)
        hidden = torch.stack(self.start(latent[:, 0]).chunk(2, -1))  # 2 B W
        return context + by_beat[:, : labels.shape[1]], hidden


class Recurrence(nn.Module):
    """The decoder's LSTM: equations 11, 12, 16 and 17. Its first input is a beat of holds."""

    def __init__(self, config: VaeConfig) -> None:
        super().__init__()
        self.token = nn.Embedding(config.tokens, EMBEDDING_SIZE)
        self.previous = nn.Linear(SLOTS * EMBEDDING_SIZE, config.width)
        self.lstm = nn.LSTM(config.width, config.width, 2, batch_first=True)
        self.to_slots = nn.Linear(config.width, SLOTS * config.head)

    def forward(
        self, context: Tensor, previous: Tensor, recent: Tensor, hidden: Tensor, cell: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        inputs = context + self.previous(self.token(previous).flatten(2))
        states, (hidden, cell) = self.lstm(inputs, (hidden, cell))
        return self.to_slots(states + context), hidden, cell  # B N 6H


class Head(nn.Module):
    """Equations 13 and 18, before the softmax."""

    offsets: Tensor

    def __init__(self, config: VaeConfig) -> None:
        super().__init__()
        # A row for each token at each slot of the beat, and then for each last pitch.
        self.table = nn.Embedding((SLOTS + 1) * config.tokens, config.head)
        self.label = nn.Embedding(config.labels, config.head)
        nn.init.normal_(self.table.weight, std=0.1)
        nn.init.normal_(self.label.weight, std=0.3)
        self.hidden = nn.Linear(config.head, config.head)
        self.by_token = nn.Linear(config.head, config.tokens)
        self.register_buffer("offsets", config.tokens * torch.arange(SLOTS + 1), persistent=False)

    def forward(self, slot_state: Tensor, earlier: Tensor, recent: Tensor, label: Tensor) -> Tensor:
        """`earlier` (... 6) has the beat's tokens so far, and holds from this slot on."""
        past = self.table(torch.cat([earlier, recent[..., :1]], -1) + self.offsets).sum(-2)
        state = (slot_state + past + self.label(label)).relu()
        logits: Tensor = self.by_token(state + self.hidden(state).relu())
        return logits  # ... V
