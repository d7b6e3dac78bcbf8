"""A model of whole pieces over the seq2seq model's embeddings: the paper's third future work."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from motivic import arguments
from motivic.corpus.piano_rolls import Roll
from motivic.papers.chord2vec import memory
from motivic.papers.chord2vec.models import Encoder
from motivic.papers.chord2vec.pairs import SHIFTS, transposed
from motivic.papers.chord2vec.writer import Writer

#: The steps that are scored at once.
_CHUNK = 128


class Passages(NamedTuple):
    """All are (passages, steps, ...). Steps past a piece's end don't count."""

    chords: Tensor
    counted: Tensor
    guides: Tensor
    facts: Tensor

    @classmethod
    def of(cls, spans: Sequence[tuple[Roll, int]], length: int) -> "Passages":
        """The passages that start at a step of a roll."""
        parts = []
        for roll, start in spans:
            chords = roll[start : start + length].astype(np.float32)
            recalled = memory.recall(roll, start, start + len(chords))
            parts.append([*map(torch.from_numpy, (chords, np.ones(len(chords), bool), *recalled))])
        return cls(*(nn.utils.rnn.pad_sequence([*p], True) for p in zip(*parts, strict=True)))

    @classmethod
    def draw(
        cls, rolls: Sequence[Roll], random: np.random.Generator, count: int, length: int
    ) -> "Passages":
        """Random passages in random keys, with every step as likely as any other."""
        sizes = np.array([len(roll) + length - 1 for roll in rolls])
        spans = []
        for index in random.choice(len(rolls), count, p=sizes / sizes.sum()):
            start = int(random.integers(1 - length, len(rolls[index])))
            roll = transposed(rolls[index][None, : start + length], random.choice(SHIFTS, 1))[0]
            spans.append((roll, max(start, 0)))
        return cls.of(spans, length)

    def to(self, device: torch.device) -> "Passages":
        return Passages(*(part.to(device) for part in self))


class Temporal(nn.Module):
    """An LSTM reads each step's embedding, and a `Writer` gives the next step's notes."""

    def __init__(
        self, encoder: Encoder, width: int, layers: int, dropout: float, forgetting: float
    ) -> None:
        super().__init__()
        self.forgetting = forgetting
        self.encoder = encoder.requires_grad_(False)
        self.dropout = nn.Dropout(dropout)
        self.lstm = nn.LSTM(encoder.width + memory.FACTS, width // 2, batch_first=True)
        self.plan = nn.Linear(width // 2 + memory.FACTS, width)
        self.writer = Writer(encoder.notes, memory.GUIDES, width, layers, dropout)

    def forward(self, *parts: Tensor) -> Tensor:
        """The negative log-likelihood of each counted step of some `Passages`."""
        passages = Passages(*parts)
        if self.training:
            # Older guides and facts go missing at random: they let a piece be learned by heart.
            kept = torch.rand_like(passages.guides[..., :1]) > self.forgetting
            kept[:, :, :2] = True
            facts = nn.functional.dropout(passages.facts, self.forgetting)
            passages = passages._replace(guides=passages.guides * kept, facts=facts)
        return self._surprise(passages, None)[0]

    @torch.no_grad()
    def score(self, roll: Roll) -> np.ndarray:
        """The negative log-likelihood of each step of a piece, given all those before it."""
        state, found = None, [torch.zeros(0)]
        for start in range(0, len(roll), _CHUNK):
            passage = Passages.of([(roll, start)], _CHUNK).to(self.plan.weight.device)
            surprise, state = self._surprise(passage, state)
            found.append(surprise.cpu())
        return torch.cat(found).numpy()

    @torch.no_grad()
    def sample(self, steps: int, *, seed: int | None = None, temperature: float = 1) -> Roll:
        """A new piece. A lower temperature gives likelier notes."""
        heat = max(arguments.share("temperature", temperature, 10), 1e-3)
        roll = np.zeros((arguments.whole("steps", steps, 1, 100_000), self.writer.notes), np.uint8)
        random = torch.Generator().manual_seed(int(arguments.generator(seed).integers(2**63)))
        state = None
        for step in range(steps):
            passage = Passages.of([(roll, step)], 1)
            plan, state = self._plan(passage, state)
            roll[step] = self.writer.write(plan[0], passage.guides[0], random, heat).numpy()
        return roll

    def _surprise(self, passages: Passages, state: object) -> tuple[Tensor, object]:
        plan, state = self._plan(passages, state)
        counted = passages.counted
        return self.writer(plan[counted], passages.guides[counted], passages.chords[counted]), state

    def _plan(self, passages: Passages, state: object) -> tuple[Tensor, object]:
        before = passages.guides[:, :, 0]
        embeddings = self.encoder(before.flatten(0, 1)).unflatten(0, before.shape[:2])
        heard, state = self.lstm(torch.cat([self.dropout(embeddings), passages.facts], 2), state)
        return self.plan(torch.cat([self.dropout(heard), passages.facts], 2)), state
