"""The ExtRes paper's per-symbol networks (equations 6 to 19) in eager PyTorch, to be timed.

The weights are random, which changes nothing about the time that a call takes.
"""

import torch
from torch import Tensor, nn

SYMBOLS = 32  # hold, rest, and MIDI 55 to 84
LABELS = {"rhythm": 3, "contour": 6, "skeleton": 31}
LATENT = 32
EMBEDDING = 32


def mlp(inputs: int, width: int, outputs: int) -> nn.Module:
    """The paper's MLP, at its smallest: one hidden layer."""
    return nn.Sequential(nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, outputs))


class SequenceVae(nn.Module):
    def __init__(self, tokens: int, labels: int, width: int) -> None:
        super().__init__()
        self.token = nn.Embedding(tokens, EMBEDDING)
        self.label = nn.Embedding(labels, EMBEDDING) if labels else None
        inputs = EMBEDDING * (2 if labels else 1)
        self.encoder = nn.LSTM(inputs, width, 2, batch_first=True)
        self.moments = mlp(width, width, 2 * LATENT)
        self.start = mlp(LATENT, width, 2 * width)
        # Cells are the quicker way to step an LSTM in eager PyTorch.
        self.lower = nn.LSTMCell(inputs + LATENT, width)
        self.upper = nn.LSTMCell(width, width)
        self.logits = mlp(width, width, tokens)

    def embed(self, tokens: Tensor, labels: Tensor | None) -> Tensor:
        if labels is None:
            return self.token(tokens)
        return torch.cat([self.token(tokens), self.label(labels)], -1)

    def encode(self, tokens: Tensor, labels: Tensor | None = None) -> tuple[Tensor, Tensor]:
        states, _ = self.encoder(self.embed(tokens, labels))  # equations 6 and 8
        return self.moments(states[:, -1]).chunk(2, -1)  # equations 7 and 9

    def decode(self, latent: Tensor, length: int, labels: Tensor | None = None) -> Tensor:
        lower, upper = ((h, torch.zeros_like(h)) for h in self.start(latent).chunk(2, -1))
        tokens = [torch.zeros(len(latent), dtype=torch.long)]
        for step in range(length):
            heard = self.embed(tokens[-1], None if labels is None else labels[:, step])
            lower = self.lower(torch.cat([heard, latent], -1), lower)  # equations 12 and 17
            upper = self.upper(lower[0], upper)
            odds = self.logits(upper[0]).softmax(-1)  # equations 13 and 18
            tokens.append(torch.multinomial(odds, 1)[:, 0])
        return torch.stack(tokens[1:], 1)


class PaperModel:
    """Symbols in and symbols out: no time is counted for making or reading notes."""

    def __init__(self, concept: str, width: int, length: int = 96) -> None:
        self.extraction = SequenceVae(LABELS[concept], 0, width).eval()
        self.residual = SequenceVae(SYMBOLS, LABELS[concept], width).eval()
        self.symbols = torch.randint(SYMBOLS, (2, length))
        self.labels = torch.randint(LABELS[concept], (2, length))

    @torch.inference_mode()
    def vary(self, n: int) -> Tensor:
        symbols, labels = self.symbols[:1], self.labels[:1]
        mean, log_variance = self.residual.encode(symbols, labels)
        latent = mean + (0.5 * log_variance).exp() * torch.randn(n, LATENT)
        return self.residual.decode(latent, symbols.shape[1], labels.expand(n, -1))

    @torch.inference_mode()
    def blend(self, steps: int) -> Tensor:
        length, along = self.symbols.shape[1], torch.linspace(0, 1, steps)[:, None]
        concepts = torch.lerp(*self.extraction.encode(self.labels)[0], along)
        rests = torch.lerp(*self.residual.encode(self.symbols, self.labels)[0], along)
        labels = self.extraction.decode(concepts, length).repeat(steps, 1)
        return self.residual.decode(rests.repeat_interleave(steps, 0), length, labels)
