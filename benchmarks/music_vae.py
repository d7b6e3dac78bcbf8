"""A model of the shape of MusicVAE's `cat-mel_2bar_small` in eager PyTorch, to be timed.

The weights are random. Four bars are two of its windows, which are decoded side by side.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import one_hot

CLASSES, STEPS, WINDOWS = 90, 32, 2
ENCODER, DECODER, LATENT = 512, 256, 256


class MusicVae:
    def __init__(self) -> None:
        self.encoder = nn.LSTM(CLASSES, ENCODER, batch_first=True, bidirectional=True)
        self.moments = nn.Linear(2 * ENCODER, 2 * LATENT)
        self.start = nn.Linear(LATENT, 4 * DECODER)
        self.cells = [nn.LSTMCell(size, DECODER) for size in (CLASSES + LATENT, DECODER)]
        self.logits = nn.Linear(DECODER, CLASSES)
        self.tunes = one_hot(torch.randint(CLASSES, (2 * WINDOWS, STEPS)), CLASSES).float()

    @torch.inference_mode()
    def vary(self, n: int) -> Tensor:
        mean, spread = self._encode(self.tunes[:WINDOWS])
        return self._decode(mean + spread.exp() * torch.randn(n, WINDOWS, LATENT))

    @torch.inference_mode()
    def blend(self, steps: int) -> Tensor:
        """It has one latent space, so as many blends as the grid's lie on one line."""
        along = torch.linspace(0, 1, steps * steps)[:, None, None]
        return self._decode(torch.lerp(*self._encode(self.tunes)[0].chunk(2), along))

    def _encode(self, windows: Tensor) -> tuple[Tensor, ...]:
        return self.moments(torch.cat([*self.encoder(windows)[1][0]], -1)).chunk(2, -1)

    def _decode(self, latent: Tensor) -> Tensor:
        latent = latent.flatten(0, 1)
        states = [half.chunk(2, -1) for half in self.start(latent).tanh().chunk(2, -1)]
        tokens = [torch.zeros(len(latent), dtype=torch.long)]
        for _ in range(STEPS):
            heard = torch.cat([one_hot(tokens[-1], CLASSES), latent], -1)
            for layer, cell in enumerate(self.cells):
                heard, _ = states[layer] = cell(heard, states[layer])
            tokens.append(torch.multinomial(self.logits(heard).softmax(-1), 1)[:, 0])
        return torch.stack(tokens[1:], 1)
