"""A model of whole pieces over the seq2seq model's embeddings: the paper's third future work."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from motivic import arguments
from motivic.papers.chord2vec.history import FEATURES, REFERENCES, history_of
from motivic.papers.chord2vec.models import Encoder
from motivic.papers.chord2vec.note_decoder import NoteDecoder
from motivic.papers.chord2vec.pairs import SHIFTS
from motivic.papers.chord2vec.piano_rolls import Roll, transposed
from motivic.training.stored_names import StoredModule

#: The steps that are scored at once.
_CHUNK = 128


class Passages(NamedTuple):
    """A batch. All are (passages, steps, ...), and `mask` is false past a piece's end."""

    chords: Tensor
    mask: Tensor
    references: Tensor
    features: Tensor

    @classmethod
    def of(cls, spans: Sequence[tuple[Roll, int]], length: int) -> "Passages":
        """The passages that start at a step of a roll."""
        parts = []
        for roll, start in spans:
            chords = roll[start : start + length].astype(np.float32)
            history = history_of(roll, start, start + len(chords))
            parts.append([*map(torch.from_numpy, (chords, np.ones(len(chords), bool), *history))])
        return cls(*(nn.utils.rnn.pad_sequence([*p], True) for p in zip(*parts, strict=True)))

    @classmethod
    def sample(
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


class Temporal(StoredModule):
    """An LSTM reads each step's embedding, and a `NoteDecoder` gives the next step's notes."""

    def __init__(
        self, encoder: Encoder, width: int, layers: int, dropout: float, feature_dropout: float
    ) -> None:
        super().__init__()
        self.feature_dropout = feature_dropout
        self.encoder = encoder.requires_grad_(False)
        self.dropout = nn.Dropout(dropout)
        self.lstm = nn.LSTM(encoder.width + FEATURES, width // 2, batch_first=True)
        self.to_condition = nn.Linear(width // 2 + FEATURES, width)
        self.note_decoder = NoteDecoder(encoder.notes, REFERENCES, width, layers, dropout)

    def forward(self, *parts: Tensor) -> Tensor:
        """The negative log-likelihood of each unmasked step of some `Passages`."""
        passages = Passages(*parts)
        if self.training:
            # Without dropout, the older references and the features let the model memorize pieces.
            kept = torch.rand_like(passages.references[..., :1]) > self.feature_dropout
            kept[:, :, :2] = True
            features = nn.functional.dropout(passages.features, self.feature_dropout)
            passages = passages._replace(references=passages.references * kept, features=features)
        return self._nll(passages, None)[0]

    @torch.no_grad()
    def score(self, roll: Roll) -> np.ndarray:
        """The negative log-likelihood of each step of a piece, given all those before it."""
        state, chunks = None, [torch.zeros(0)]
        for start in range(0, len(roll), _CHUNK):
            passage = Passages.of([(roll, start)], _CHUNK).to(self.to_condition.weight.device)
            nll, state = self._nll(passage, state)
            chunks.append(nll.cpu())
        return torch.cat(chunks).numpy()

    @torch.no_grad()
    def sample(self, steps: int, *, seed: int | None = None, temperature: float = 1) -> Roll:
        """A new piece. A lower temperature gives likelier notes."""
        temperature = max(arguments.share("temperature", temperature, 10), 1e-3)
        roll = np.zeros(
            (arguments.whole("steps", steps, 1, 100_000), self.note_decoder.notes), np.uint8
        )
        random = torch.Generator().manual_seed(int(arguments.generator(seed).integers(2**63)))
        state = None
        for step in range(steps):
            passage = Passages.of([(roll, step)], 1)
            condition, state = self._condition(passage, state)
            roll[step] = self.note_decoder.sample(
                condition[0], passage.references[0], random, temperature
            ).numpy()
        return roll

    def _nll(self, passages: Passages, state: object) -> tuple[Tensor, object]:
        condition, state = self._condition(passages, state)
        mask = passages.mask
        return self.note_decoder(
            condition[mask], passages.references[mask], passages.chords[mask]
        ), state

    def _condition(self, passages: Passages, state: object) -> tuple[Tensor, object]:
        previous = passages.references[:, :, 0]
        embeddings = self.encoder(previous.flatten(0, 1)).unflatten(0, previous.shape[:2])
        states, state = self.lstm(
            torch.cat([self.dropout(embeddings), passages.features], 2), state
        )
        return self.to_condition(torch.cat([self.dropout(states), passages.features], 2)), state
