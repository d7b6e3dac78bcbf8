"""The chord model: a Skip-gram embedding (Chord2Vec equation 1), and a language model built on it.

Chords are entries of a `Vocabulary`: each of its shapes (the intervals above the bass) over each
of the twelve basses. Every softmax is over whole chords, so no note is taken to be independent of
another.

Shapes: B rows, K chord shapes, V = 12 K entries, D numbers for each pitch class, W width.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from motivic.chords.language.context import AFTER, BEFORE, MATCH_LENGTH
from motivic.chords.language.vocabulary import Vocabulary
from motivic.harmony import chord_ids
from motivic.training.stored_names import StoredModule

#: The positions of the neighbours that the Skip-gram predicts.
NEIGHBOURS = (-1, 1)
#: How many earlier chords the language model sees one by one, and how many as a weighted mean.
_RECENT, _AVERAGED = 8, 32
_MAX_STYLES = 8
#: The logit of a chord that is ruled out.
_MASKED = -1e4


@dataclass(frozen=True)
class ChordConfig:
    #: An embedding has this many numbers for each pitch class.
    depth: int = 4
    width: int = 384
    layers: int = 2
    dropout: float = 0.2


class Encoder(nn.Module):
    """Embeds a chord by running one MLP on each of its twelve rotations.

    Transposing the chord therefore only rotates its embedding.
    """

    def __init__(self, depth: int, *, normalize: bool = True) -> None:
        super().__init__()
        self.normalize = normalize
        self.note_table = nn.Linear(24, 96)
        self.hidden = nn.Linear(96, 96)
        self.part_table = nn.Linear(96, depth)

    def forward(self, features: Tensor) -> Tensor:
        """From (B 2 12), the chroma of the notes and of the bass, to (B 12D)."""
        rotated = features[:, :, _rotations(1)].transpose(1, 2).flatten(2)  # B 12 24
        hidden = functional.gelu(self.note_table(rotated))
        vectors = self.part_table(functional.gelu(hidden + self.hidden(hidden))).flatten(1).float()
        return functional.normalize(vectors) if self.normalize else vectors


def _rotations(direction: int) -> Tensor:
    """(12 12) Row i holds the indices that rotate the pitch classes by i."""
    return (torch.arange(12) + direction * torch.arange(12)[:, None]) % 12


def _in_all_transpositions(over_c: Tensor) -> Tensor:
    """From the vector of each shape over the bass C, (K 12D), to that of each entry, (V 12D)."""
    return over_c.reshape(over_c.shape[0], 12, -1)[:, _rotations(-1)].flatten(2).flatten(0, 1)


class ChordScorer(nn.Module):
    """An output layer whose weights are computed from each entry's notes.

    No weight belongs to one entry, so a trained scorer works with any vocabulary.
    """

    features: Tensor
    log_prior: Tensor

    def __init__(self, vocabulary: Vocabulary, depth: int) -> None:
        super().__init__()
        self.depth, self.encoder = depth, Encoder(depth + 1, normalize=False)
        features = chord_ids.features(12 * vocabulary.shapes)
        log_prior = np.log([*vocabulary.songs.values()], dtype=np.float32)
        self.register_buffer("features", torch.from_numpy(features), persistent=False)
        self.register_buffer("log_prior", torch.from_numpy(log_prior), persistent=False)

    def forward(self, queries: Tensor) -> Tensor:
        """From (B 12D) to (B V) logits."""
        # The entries' mean cancels in a softmax, so it gets no gradient. Unless it is subtracted,
        # in float32, it drifts until the logits are noise.
        with torch.autocast(queries.device.type, enabled=False):
            weights = self.encoder(self.features).reshape(-1, 12, self.depth + 1)  # K 12 D+1
            weights = weights - weights.mean((0, 1))
            bias = (self.log_prior + weights[..., 0].sum(1))[:, None].expand(-1, 12).flatten()
            return queries.float() @ _in_all_transpositions(weights[..., 1:]).T + bias


class LanguageModel(StoredModule):
    """Predicts a chord from its `ChordContext`, with an MLP and a pointer to earlier chords."""

    def __init__(self, config: ChordConfig, vocabulary: Vocabulary) -> None:
        super().__init__()
        width = config.width
        self.encoder, self.scorer = Encoder(config.depth), ChordScorer(vocabulary, 12)
        self.chords = nn.Linear((_RECENT + AFTER + 2) * 12 * config.depth, width)
        self.run_table = nn.Embedding(MATCH_LENGTH + 1, width)
        self.style_table = nn.Embedding(_MAX_STYLES, width)
        self.layers = nn.ModuleList(nn.Linear(width, width) for _ in range(config.layers))
        self.dropout = nn.Dropout(config.dropout)
        self.to_query = nn.Linear(width, 12 * 12)
        self.gate_table = nn.Linear(width, MATCH_LENGTH + 4)
        self.lag_table = nn.Parameter(-torch.arange(1.0, BEFORE + 1).log())
        for embedding in (self.run_table, self.style_table):
            nn.init.normal_(embedding.weight, std=0.1)

    def forward(
        self,
        before: Tensor,  # B BEFORE
        after: Tensor,  # B AFTER
        match_length: Tensor,  # B BEFORE
        match_count: Tensor,  # B BEFORE
        best_match: Tensor,  # B
        style: Tensor,  # B
    ) -> Tensor:
        """(B V) Probabilities. The arguments are a `ChordContext`'s, where entry V is padding."""
        with torch.no_grad():  # Only the Skip-gram loss trains the embeddings.
            table = _in_all_transpositions(self.encoder(self.scorer.features))
            table = 6 * functional.pad(table, (0, 0, 0, 1))  # V+1 12D
        nearby = torch.cat([before[:, :_RECENT], after, best_match[:, None]], 1)
        decay = 0.9 ** torch.arange(_AVERAGED, device=before.device) / 4
        mean = decay[None] @ functional.embedding(before[:, :_AVERAGED], table)
        embeddings = torch.cat([functional.embedding(nearby, table), mean], 1)
        hidden = self.chords(self.dropout(embeddings.flatten(1)))
        hidden = hidden + self.run_table(match_length.max(1).values) + self.style_table(style)
        for layer in self.layers:
            hidden = hidden + layer(self.dropout(functional.gelu(hidden)))
        hidden = self.dropout(functional.gelu(hidden))  # B W

        # The model predicts changes, so the chords on either side are masked, as is the padding.
        padding = torch.full_like(best_match[:, None], table.shape[0] - 1)
        masked = torch.cat([before[:, :1], after[:, :1], padding], 1)
        logits = functional.pad(self.scorer(self.to_query(hidden)), (0, 1))
        generated = logits.scatter(1, masked, _MASKED).log_softmax(1)  # B V+1

        # The pointer scores each earlier position by how well the chords before it match the
        # present ones, by how far back it is, and by the MLP's log-probability of its chord.
        gates, of_earlier = self.gate_table(hidden).float(), generated.gather(1, before)
        by_mlp, by_count, by_lag = gates[:, -3:-2].sigmoid(), gates[:, -2:-1], gates[:, -1:]
        pointer = gates.gather(1, match_length) + by_count * match_count / 4
        pointer = pointer + (1 + by_lag / 4) * self.lag_table + by_mlp * of_earlier
        pointer = pointer.masked_fill(of_earlier < _MASKED / 10, _MASKED)  # B BEFORE
        mixture = torch.cat([generated, pointer], 1).softmax(1)
        return mixture[:, :-BEFORE].scatter_add(1, before, mixture[:, -BEFORE:])[:, :-1]


class SkipGramHead(nn.Module):
    def __init__(self, config: ChordConfig, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.sides = nn.ModuleList(ChordScorer(vocabulary, config.depth) for _ in NEIGHBOURS)

    def forward(self, embeddings: Tensor) -> Tensor:
        """(B NEIGHBOURS V) log p(neighbour | chord)."""
        return torch.stack([side(4 * embeddings) for side in self.sides], 1).log_softmax(2)


class ChordNetwork(nn.Module):
    """The language model and the Skip-gram head, which share the language model's encoder."""

    def __init__(self, config: ChordConfig, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.config, self.vocabulary = config, vocabulary
        self.context = LanguageModel(config, vocabulary)
        self.neighbours = SkipGramHead(config, vocabulary)

    def forward(self, features: Tensor, *context: Tensor) -> tuple[Tensor, Tensor]:
        """The Skip-gram's output for some chords, and the language model's for some contexts."""
        return self.neighbours(self.context.encoder(features)), self.context(*context)
