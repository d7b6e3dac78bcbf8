"""The paper preset for four bars, varying and blending in eager PyTorch, to be timed.

Each VAE is as wide as the shipped one that it stands against.
The weights are random, which changes nothing about the time that a call takes.
"""

from dataclasses import replace

import torch
from torch import Tensor

from motivic.melody.vae import model
from motivic.training.melody.network import Vae
from motivic.training.melody.train import PRESETS

PRESET = PRESETS["paper-96"]
SLOTS = (PRESET.fragment, 6)


def paper_vaes(concept: str) -> dict[str, Vae]:
    shipped = model.load(concept)
    return {
        space: replace(PRESET, width=network.width).network(shipped.concept, space).eval()
        for space, network in (("extraction", shipped.extraction), ("residual", shipped.residual))
    }


def by_modules(vae: Vae, context: Tensor, start: Tensor) -> list[Tensor]:
    """Samples a token at a time through the preset's own modules."""
    tokens, states = [torch.zeros(len(context), dtype=torch.long)], (start, torch.zeros_like(start))
    for step in context.split(1, 1):
        output, *states = vae.recurrence(step, tokens[-1][:, None, None], None, *states)
        tokens.append(torch.multinomial(vae.head.by_token(output[:, 0]).softmax(-1), 1)[:, 0])
    return tokens


def by_cells(vae: Vae, context: Tensor, start: Tensor) -> list[Tensor]:
    """The same through `torch.lstm_cell`, the quickest way to step an LSTM in eager PyTorch."""
    states = [(hidden, torch.zeros_like(hidden)) for hidden in start]
    tokens, layers = [torch.zeros(len(context), dtype=torch.long)], vae.recurrence.lstm.all_weights
    for step in context.unbind(1):
        output = torch.cat([vae.recurrence.token(tokens[-1]), step], -1)
        for layer, weights in enumerate(layers):
            output, _ = states[layer] = torch.lstm_cell(output, states[layer], *weights)
        tokens.append(torch.multinomial(vae.head.by_token(output).softmax(-1), 1)[:, 0])
    return tokens


class PaperModel:
    """Symbols in and symbols out: no time is counted for making or reading notes."""

    def __init__(self, concept: str, *, cells: bool) -> None:
        self.sample = by_cells if cells else by_modules
        self.extraction, self.residual = paper_vaes(concept).values()
        self.symbols = torch.randint(self.residual.config.tokens, (2, *SLOTS))
        self.labels = torch.randint(self.residual.config.labels, (2, *SLOTS))

    @torch.inference_mode()
    def vary(self, n: int) -> Tensor:
        mean, log_variance = self.residual.encoder(self.symbols[:1], None, self.labels[:1], None)
        latent = mean + (0.5 * log_variance).exp() * torch.randn(n, 1, PRESET.latent)
        return self._decode(self.residual, latent, self.labels[:1])

    @torch.inference_mode()
    def blend(self, steps: int) -> Tensor:
        along = torch.linspace(0, 1, steps)[:, None, None]
        concepts = torch.lerp(*self.extraction.encoder(self.labels, None, None, None)[0], along)
        residuals = torch.lerp(
            *self.residual.encoder(self.symbols, None, self.labels, None)[0], along
        )
        labels = self._decode(self.extraction, concepts, self.labels[:1])
        return self._decode(self.residual, residuals.repeat_interleave(steps, 0), labels)

    def _decode(self, vae: Vae, latent: Tensor, labels: Tensor) -> Tensor:
        condition_index = torch.arange(len(latent)) % len(labels)
        tokens = self.sample(
            vae, *vae.condition_encoder(labels, None, latent, None, condition_index)
        )
        return torch.stack(tokens[1:], 1).view(-1, *SLOTS)
