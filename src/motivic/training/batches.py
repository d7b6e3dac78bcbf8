"""Random fragments of a corpus, transposed, as one VAE's training batches."""

from typing import NamedTuple

import torch
from torch import Tensor

from motivic.concepts import Concept
from motivic.concepts.cues import CHORD, ENDING, SCALE, TONIC
from motivic.concepts.symbols import HOLD, PITCH, REST, SYMBOLS
from motivic.melody.view import SPAN, TOKENS
from motivic.training.corpus import Corpus
from motivic.training.network import recent_pitches

#: A fragment's centre lands within this many semitones of the middle of the view.
_TRANSPOSITION = 9


class Batch(NamedTuple):
    tokens: Tensor  # B N 6
    labels: Tensor  # B N 6
    cues: Tensor  # B N CUES


class Batches:
    """Draws batches on the device that trains on them."""

    def __init__(self, corpus: Corpus, concept: Concept, space: str, device: str) -> None:
        self.space = space
        self.device = device
        self.symbols = torch.tensor(corpus.symbols, device=device).long()
        self.cues = torch.tensor(corpus.cues, device=device)
        self.bounds = torch.tensor(corpus.bounds, device=device).long()
        self.weights = torch.tensor(corpus.weights, device=device).double()
        self.table = torch.tensor(concept.table[:TOKENS, :TOKENS], device=device)
        self._odds: dict[int, Tensor] = {}

    def draw(self, rows: int, beats: int) -> Batch:
        where = self._starts(rows, beats)[:, None] + torch.arange(beats, device=self.device)
        symbols, cues = self._transposed(self.symbols[where], self.cues[where].float())
        symbols[:, 0, 0] = torch.where(symbols[:, 0, 0] == HOLD, REST, symbols[:, 0, 0])
        # Each optional cue is often withheld, so that the decoder can do without it.
        for columns, kept in ((slice(SCALE.start, TONIC.stop), 0.7), (CHORD, 0.5)):
            cues[..., columns] *= self._uniform(rows, 1, 1) < kept
        cues[..., ENDING] *= self._uniform(rows, 1) < 0.6

        labels = self.table[recent_pitches(symbols)[..., 0], symbols]
        if self.space == "extraction":
            return Batch(labels, torch.zeros_like(labels), cues)
        return Batch(symbols, labels, cues)

    def blur(self, rows: int, beats: int) -> Tensor:
        """(B N) None for 30% of rows, full for 10%, and for some rows changing every two beats."""
        pairs = self._uniform(rows, (beats + 1) // 2).repeat_interleave(2, 1)[:, :beats]
        level = torch.where(self._uniform(rows, 1) < 0.15, pairs, self._uniform(rows, 1))
        return (((level - 0.3) / 0.6).clamp(0, 1) * torch.pi / 2).sin()

    def _uniform(self, *size: int) -> Tensor:
        return torch.rand(size, device=self.device)

    def _starts(self, rows: int, beats: int) -> Tensor:
        bar, first, end = self.bounds.unbind(1)
        if beats not in self._odds:
            self._odds[beats] = (self.weights * (end - first >= beats)).cumsum(0)
        odds = self._odds[beats]
        middle = torch.searchsorted(odds, (1 - self._uniform(rows).double()) * odds[-1])
        start = bar[torch.maximum(middle - beats // 2, first[middle])]
        return torch.minimum(start, end[middle] - beats)

    def _transposed(self, symbols: Tensor, cues: Tensor) -> tuple[Tensor, Tensor]:
        pitched = symbols >= PITCH
        low = torch.where(pitched, symbols, SYMBOLS).amin((1, 2), keepdim=True)
        high = symbols.amax((1, 2), keepdim=True)
        offset = torch.randint_like(low, -_TRANSPOSITION, _TRANSPOSITION + 1)
        shift = PITCH + SPAN // 2 + offset - (low + high) // 2
        shift = torch.minimum(torch.maximum(shift, PITCH - low), TOKENS - 1 - high)
        symbols = torch.where(pitched, (symbols + shift).clamp(min=PITCH), symbols)
        turned = (torch.arange(12, device=self.device) - shift) % 12
        for columns in (SCALE, TONIC, CHORD):
            cues[..., columns] = cues[..., columns].gather(2, turned.expand(-1, cues.shape[1], -1))
        return symbols, cues
