"""The chord model: a Skip-gram embedding (Chord2Vec equation 1), and a network built on it.

Chords are entries of a `Vocabulary`, and every softmax is over whole chords, so no note is taken
to be independent of another.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from motivic.chords.language.context import AFTER, BEFORE, MATCH_LENGTH
from motivic.chords.language.vocabulary import Vocabulary
from motivic.harmony import chord_ids

#: Where the neighbours lie that an embedding has to predict.
NEIGHBOURS = (-1, 1)
#: The chords before a place that are seen one by one, and those that are seen as a mean.
_NEAR, _MEAN = 8, 32
_MOST_STYLES = 8


@dataclass(frozen=True)
class Shape:
    #: An embedding has this many numbers for each pitch class.
    depth: int = 4
    width: int = 384
    layers: int = 2
    dropout: float = 0.2


class Encoder(nn.Module):
    """One small network looks at a chord from each pitch class in turn."""

    def __init__(self, depth: int, *, unit: bool = True) -> None:
        super().__init__()
        self.unit = unit
        self.note_table = nn.Linear(24, 96)
        self.hidden = nn.Linear(96, 96)
        self.part_table = nn.Linear(96, depth)

    def forward(self, features: Tensor) -> Tensor:
        """From (chords, 2, 12) to (chords, 12 x depth)."""
        views = features[:, :, _turns(1)].transpose(1, 2).flatten(2)
        hidden = functional.gelu(self.note_table(views))
        parts = self.part_table(functional.gelu(hidden + self.hidden(hidden))).flatten(1).float()
        return functional.normalize(parts) if self.unit else parts


def _turns(direction: int) -> Tensor:
    return (torch.arange(12) + direction * torch.arange(12)[:, None]) % 12


def _over_every_bass(over_c: Tensor) -> Tensor:
    """From a vector for each shape to one for each entry."""
    return over_c.reshape(over_c.shape[0], 12, -1)[:, _turns(-1)].flatten(2).flatten(0, 1)


class Answers(nn.Module):
    """Scores every entry against a vector. It has no weights that belong to one vocabulary."""

    features: Tensor
    prior: Tensor

    def __init__(self, vocabulary: Vocabulary, depth: int) -> None:
        super().__init__()
        self.depth, self.encoder = depth, Encoder(depth + 1, unit=False)
        features = chord_ids.features(12 * vocabulary.shapes)
        prior = np.log([*vocabulary.songs.values()], dtype=np.float32)
        self.register_buffer("features", torch.from_numpy(features), persistent=False)
        self.register_buffer("prior", torch.from_numpy(prior), persistent=False)

    def forward(self, vectors: Tensor) -> Tensor:
        # What all entries share cancels in a softmax. Left in, or rounded to bfloat16, it drifts
        # until the scores are noise.
        with torch.autocast(vectors.device.type, enabled=False):
            parts = self.encoder(self.features).reshape(-1, 12, self.depth + 1)
            parts = parts - parts.mean((0, 1))
            bias = (self.prior + parts[..., 0].sum(1))[:, None].expand(-1, 12).flatten()
            return vectors.float() @ _over_every_bass(parts[..., 1:]).T + bias


class Context(nn.Module):
    """Each entry's probability in a `ChordContext`: from harmony, or as an earlier chord again."""

    def __init__(self, shape: Shape, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.encoder, self.answers = Encoder(shape.depth), Answers(vocabulary, 12)
        self.chords = nn.Linear((_NEAR + AFTER + 2) * 12 * shape.depth, shape.width)
        self.run_table = nn.Embedding(MATCH_LENGTH + 1, shape.width)
        self.style_table = nn.Embedding(_MOST_STYLES, shape.width)
        self.layers = nn.ModuleList(
            nn.Linear(shape.width, shape.width) for _ in range(shape.layers)
        )
        self.dropout = nn.Dropout(shape.dropout)
        self.wish = nn.Linear(shape.width, 12 * 12)
        self.gate_table = nn.Linear(shape.width, MATCH_LENGTH + 4)
        self.lag_table = nn.Parameter(-torch.arange(1.0, BEFORE + 1).log())
        for table in (self.run_table, self.style_table):
            nn.init.normal_(table.weight, std=0.1)

    def forward(
        self,
        before: Tensor,
        after: Tensor,
        run: Tensor,
        shared: Tensor,
        echo: Tensor,
        style: Tensor,
    ) -> Tensor:
        with torch.no_grad():  # The embeddings are the Skip-gram's alone.
            table = _over_every_bass(self.encoder(self.answers.features))
            table = 6 * functional.pad(table, (0, 0, 0, 1))
        near = functional.embedding(torch.cat([before[:, :_NEAR], after, echo[:, None]], 1), table)
        fading = 0.9 ** torch.arange(_MEAN, device=before.device) / 4
        mean = fading[None] @ functional.embedding(before[:, :_MEAN], table)
        hidden = self.chords(self.dropout(torch.cat([near, mean], 1).flatten(1)))
        hidden = hidden + self.run_table(run.max(1).values) + self.style_table(style)
        for layer in self.layers:
            hidden = hidden + layer(self.dropout(functional.gelu(hidden)))
        hidden = self.dropout(functional.gelu(hidden))

        # A change goes to a chord, and not to one of its two neighbours.
        nothing = torch.full_like(echo[:, None], table.shape[0] - 1)
        barred = torch.cat([before[:, :1], after[:, :1], nothing], 1)
        logits = functional.pad(self.answers(self.wish(hidden)), (0, 1)).scatter(1, barred, -1e4)
        fresh = logits.log_softmax(1)

        gates, earlier = self.gate_table(hidden).float(), fresh.gather(1, before)
        trust, by_share, by_lag = gates[:, -3:-2].sigmoid(), gates[:, -2:-1], gates[:, -1:]
        again = gates.gather(1, run) + by_share * shared / 4 + (1 + by_lag / 4) * self.lag_table
        again = (again + trust * earlier).masked_fill(earlier < -1e3, -1e4)
        both = torch.cat([fresh, again], 1).softmax(1)
        return both[:, :-BEFORE].scatter_add(1, before, both[:, -BEFORE:])[:, :-1]


class Neighbours(nn.Module):
    """The Skip-gram's output: log p(neighbour | chord), at each place in `NEIGHBOURS`."""

    def __init__(self, shape: Shape, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.sides = nn.ModuleList(Answers(vocabulary, shape.depth) for _ in NEIGHBOURS)

    def forward(self, embeddings: Tensor) -> Tensor:
        return torch.stack([side(4 * embeddings) for side in self.sides], 1).log_softmax(2)


class ChordNetwork(nn.Module):
    def __init__(self, shape: Shape, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.shape, self.vocabulary = shape, vocabulary
        self.context, self.neighbours = Context(shape, vocabulary), Neighbours(shape, vocabulary)

    def forward(self, features: Tensor, *situation: Tensor) -> tuple[Tensor, Tensor]:
        """The neighbours of some chords, and the chords for some situations."""
        return self.neighbours(self.context.encoder(features)), self.context(*situation)
