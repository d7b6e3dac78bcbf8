"""The paper's VAE with a decoder that steps once a beat.

The decoder's LSTM takes a beat's six symbols and labels at once, and gives a state for each slot.
The head then chooses the six symbols in order. In place of the steps that the LSTM no longer
takes, it sees the beat's earlier symbols and the last pitch.

Shapes: B rows, N beats, 6 slots a beat, T symbols, E embedding size, W width, H head width,
Z latent size, V tokens.
"""

import torch
from torch import Tensor, nn

from motivic.concepts.pitch_window import SPAN, TOKENS
from motivic.concepts.symbols import PITCH, SLOTS
from motivic.training.melody.config import EMBEDDING_SIZE, VaeConfig
from motivic.training.melody.paper.symbolwise import mlp

#: How far the logit of a second-layer gate moves in one step of the encoder.
_GATE_SLOPE = 0.7
#: A bias that holds a gate open.
_OPEN = 20.0


def _start_smooth(weight: Tensor, scale: float) -> None:
    """Give near pitches similar rows, so that the network need not learn their order."""
    if len(weight) == TOKENS:
        pitch = torch.arange(SPAN) / SPAN
        angle = 2 * torch.pi * pitch
        features = torch.stack([6 * (pitch - 0.5), angle.sin(), angle.cos()], 1)
        smooth = features @ torch.randn(3, weight.shape[1]) / 3**0.5
        weight.data[PITCH:] = 0.1 * weight.data[PITCH:] + scale * smooth


class Encoder(nn.Module):
    """The paper's encoder, equations 6 to 9, with some weights of its LSTM frozen.

    From random weights, an LSTM is very slow to learn to carry 96 symbols to its end. So one
    unit of the first layer is set to count the steps. Each unit of the second layer follows its
    input until the count reaches that unit's own step, and then holds its value. What the units
    store is learned.
    """

    def __init__(self, config: VaeConfig) -> None:
        super().__init__()
        width, steps = config.width, SLOTS * config.fragment
        self.token = nn.Embedding(config.tokens, EMBEDDING_SIZE)
        _start_smooth(self.token.weight, 1.3)
        self.label = (
            nn.Embedding(config.labels, EMBEDDING_SIZE) if config.label_embedding_size else None
        )
        inputs = EMBEDDING_SIZE + config.label_embedding_size
        self.lstm = nn.LSTM(inputs, width, 2, batch_first=True)
        self.hidden = nn.Linear(width, width)
        self.moments = nn.Linear(width, 2 * config.latent)
        self.hidden.bias.data += 0.5  # Nearly every unit starts active.
        # The posterior starts narrow, so that its noise doesn't drown the mean.
        self.moments.bias.data[config.latent :] = -6

        # A weight has four blocks of rows: input gate, forget gate, cell input and output gate.
        frozen = {name: torch.zeros_like(each) for name, each in self.lstm.named_parameters()}
        rate = 0.5 / steps  # The counter's output is tanh(rate * step).
        frozen["bias_ih_l0"][::width] = torch.tensor([_OPEN, _OPEN, rate, _OPEN])
        slope = torch.tensor([-1, 1]).repeat_interleave(width) * _GATE_SLOPE / rate
        closes_at = torch.tanh(rate * torch.linspace(2.5, steps + 2, width))
        frozen["weight_ih_l1"][: 2 * width, 0] = slope
        frozen["bias_ih_l1"][: 2 * width] = -slope * closes_at.repeat(2)
        rows = torch.arange(4 * width)
        for name, values in frozen.items():
            is_frozen = rows % width == 0 if name.endswith("l0") else rows < 2 * width
            self.register_buffer(f"frozen_{name}", values)
            mask = is_frozen[:, None] if values.ndim == 2 else is_frozen
            self.register_buffer(f"mask_{name}", mask, persistent=False)

    def lstm_weights(self) -> dict[str, Tensor]:
        """Those of a plain two-layer LSTM: frozen where the masks say, and else learned."""
        return {
            name: self.get_buffer(f"frozen_{name}").where(self.get_buffer(f"mask_{name}"), learned)
            for name, learned in self.lstm.named_parameters()
        }

    def forward(
        self, tokens: Tensor, last_pitch: Tensor, labels: Tensor, conditioning: Tensor
    ) -> tuple[Tensor, Tensor]:
        embedded = [self.token(tokens), *([self.label(labels)] if self.label else [])]
        inputs = torch.cat(embedded, -1).flatten(1, 2)  # B T E
        zeros = inputs.new_zeros(2, inputs.shape[0], self.lstm.hidden_size)
        states, *_ = torch.lstm(  # equations 6 and 8
            inputs,
            (zeros, zeros),
            [*self.lstm_weights().values()],
            has_biases=True,
            num_layers=2,
            dropout=0.0,
            train=self.training,
            bidirectional=False,
            batch_first=True,
        )
        moments = self.moments(self.hidden(states[:, -1:]).relu())  # equations 7 and 9
        mean, log_variance = moments.chunk(2, -1)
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
        _start_smooth(self.token.weight, 1.3)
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
        _start_smooth(self.by_token.weight, 0.1)
        self.register_buffer("offsets", config.tokens * torch.arange(SLOTS + 1), persistent=False)

    def forward(self, slot_state: Tensor, earlier: Tensor, recent: Tensor, label: Tensor) -> Tensor:
        """`earlier` (... 6) has the beat's tokens so far, and holds from this slot on."""
        past = self.table(torch.cat([earlier, recent[..., :1]], -1) + self.offsets).sum(-2)
        state = (slot_state + past + self.label(label)).relu()
        logits: Tensor = self.by_token(state + self.hidden(state).relu())
        return logits  # ... V
