"""The reranker's network and its task: correct a chord model's probabilities of the next chord.

It is a stacked model. It learns from songs that the chord model was not trained on, since on the
others that model is too sure of itself.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from motivic.chords.language.model import ChordModel
from motivic.chords.language.reranking import FEATURES, candidates, histories
from motivic.chords.retrieval.songs import Song
from motivic.harmony import chord_ids
from motivic.harmony.chord_ids import NO_CHORD
from motivic.training.loop import ValidationResult
from motivic.training.onnx_export import example_input, to_onnx

_WIDTH, _BATCH_SIZE = 64, 128
#: Users type a song's first changes, so those are sampled this many times as often. They also
#: type a few chords from its middle, so one change in so many comes again with a short history.
_OPENING, _OPENING_WEIGHT, _EXCERPT_EVERY = 8, 3, 3


class Reranker(nn.Module):
    """From (B K F) features to (B K) amounts to add to the candidates' log-probabilities."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(FEATURES, _WIDTH),
            nn.ReLU(),
            nn.Linear(_WIDTH, _WIDTH // 2),
            nn.ReLU(),
        )
        self.score_table = nn.Linear(_WIDTH // 2, 1)

    def forward(self, features: Tensor) -> Tensor:
        scores: Tensor = self.score_table(self.layers(features))
        return scores[..., 0].float()

    def exported(self) -> bytes:
        features = example_input(("rows", "candidates", FEATURES))
        return to_onnx(self, {"features": features}, quantize=False)


class Examples:
    """Every change of some songs, with its candidates."""

    def __init__(self, model: ChordModel, songs: Sequence[Song]) -> None:
        parts, vocabulary, random = [], model.vocabulary, np.random.default_rng(0)
        for song in songs:
            if len(changes := vocabulary.changes(song.ids)) < 2:
                continue
            whole = np.arange(1, len(changes))
            excerpts = random.permutation(whole)[::_EXCERPT_EVERY]
            positions = np.append(whole, excerpts)
            lengths = np.append(whole, random.geometric(2 / _OPENING, len(excerpts)))
            history = histories(changes, positions)
            history[np.arange(history.shape[1]) >= lengths[:, None]] = NO_CHORD
            weights = np.where(positions <= _OPENING, _OPENING_WEIGHT, 1)
            weights[len(whole) :] = 1
            probabilities = model.before_reranking(history)
            entries, features = candidates(history, probabilities, vocabulary)
            targets = vocabulary.entries(chord_ids.transposed(changes[positions], -history[:, 0]))
            targets = targets[:, None]
            own, target = (np.take_along_axis(probabilities, e, 1) for e in (entries, targets))
            parts.append((features.astype(np.float16), own, entries == targets, target, weights))
        *arrays, self.weights = map(np.concatenate, zip(*parts, strict=True))
        self._arrays = [*map(torch.from_numpy, arrays)]

    def nll(self, network: nn.Module, rows: Tensor) -> Tensor:
        """The other chords keep their probabilities, and then all are normalized."""
        features, own, is_target, target = (array[rows] for array in self._arrays)
        scores = network(features.float())
        total = (own * scores.exp()).sum(1) + (1 - own.sum(1)).clamp(0)
        nll: Tensor = total.log() - (target[:, 0] + 1e-30).log() - (scores * is_target).sum(1)
        return nll


class RerankerTask:
    """The loss is in nats a change."""

    def __init__(self, network: nn.Module, train: Examples, validation: Examples) -> None:
        self.network, self.train, self.validation = network, train, validation

    def loss(
        self, network: nn.Module, random: np.random.Generator, step: int, progress: float
    ) -> tuple[Tensor, Tensor]:
        weights = self.train.weights
        rows = random.choice(len(weights), _BATCH_SIZE, p=weights / weights.sum())
        nll = self.train.nll(network, torch.from_numpy(rows)).mean()
        return nll, nll

    def validate(self) -> ValidationResult:
        weights = self.validation.weights
        rows = torch.split(torch.arange(len(weights)), 512)
        nlls = torch.cat([self.validation.nll(self.network, each) for each in rows])
        return ValidationResult(float(np.average(nlls.numpy(), weights=weights)))
