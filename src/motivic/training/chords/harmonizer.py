"""The harmonizer's network and its task: for each beat of a melody, predict the chord."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from motivic.chords.harmonization.features import CHORDS, FEATURES, TRIADS, HarmonizerInput
from motivic.chords.harmonization.model import GRAPH, STYLES, Harmonizer
from motivic.harmony import chord_ids
from motivic.music import Tune
from motivic.training.loop import ValidationResult
from motivic.training.onnx_export import example_input, to_onnx

_WIDTH = 128
#: A batch has windows of one of these lengths, in beats, so that motifs work as well as songs.
_LENGTHS, _BATCH_BEATS = (64, 16, 32, 64), 2048
#: The shares of windows that get their style, and that are transposed by a fourth or a fifth, as
#: happens when a tune's key is estimated wrongly.
_STYLED_SHARE, _WRONG_KEY_SHARE = 0.3, 0.1


class HarmonizerNetwork(nn.Module):
    """Two bidirectional LSTMs over the beats, with skip connections."""

    def __init__(self) -> None:
        super().__init__()
        self.dropout = nn.Dropout(0.25)
        self.note_table = nn.Linear(FEATURES, _WIDTH)
        self.style_table = nn.Embedding(1 + len(STYLES), _WIDTH)
        self.lstms = nn.ModuleList(
            nn.LSTM(_WIDTH, _WIDTH // 2, batch_first=True, bidirectional=True) for _ in range(2)
        )
        self.hidden = nn.Linear(_WIDTH, 2 * _WIDTH)
        self.score_table = nn.Linear(2 * _WIDTH, len(CHORDS) + 1)
        nn.init.normal_(self.style_table.weight, std=0.1)

    def forward(self, features: Tensor, style: Tensor) -> tuple[Tensor, Tensor]:
        """(rows, beats, chords) Log-probabilities, and (rows, beats) the log-odds of a change."""
        hidden = functional.gelu(self.note_table(features) + self.style_table(style)[:, None])
        for lstm in self.lstms:
            hidden = hidden + lstm(self.dropout(hidden))[0]
        scores = self.score_table(self.dropout(functional.gelu(self.hidden(hidden)))).float()
        return scores[..., 1:].log_softmax(-1), scores[..., 0]

    def export(self, folder: Path) -> None:
        inputs = {"features": example_input(("rows", "beats", FEATURES))}
        graph = to_onnx(
            self, inputs | {"style": example_input(("rows",), torch.long)}, quantize=False
        )
        Harmonizer.write(folder, {"harmonizer": {"width": _WIDTH}}, {GRAPH: graph})


class LeadSheetSampler:
    """Samples windows of tunes with chords. Each style is sampled equally often."""

    def __init__(self, styles: Mapping[str, Sequence[Tune]]) -> None:
        inputs = [
            (name, HarmonizerInput(t)) for name, tunes in styles.items() for t in tunes if t.chords
        ]
        self.features = np.concatenate([each.features for _, each in inputs])
        self.chords = np.concatenate([each.labels for _, each in inputs])
        lengths = [each.grid.beats for _, each in inputs]
        self.styles = np.repeat([1 + STYLES.index(name) for name, _ in inputs], lengths)
        self.ends = np.repeat(np.cumsum(lengths), lengths)
        self.firsts = self.ends - np.repeat(lengths, lengths)
        self.barlines = np.flatnonzero(np.concatenate([each.grid.place == 0 for _, each in inputs]))
        sung = self.features[:, :12].any(1) & (self.chords >= 0)
        self.cumulative = np.cumsum(sung / np.bincount(self.styles, sung)[self.styles])

    def sample(
        self, random: np.random.Generator, beats: int, *, for_validation: bool = False
    ) -> list[Tensor]:
        """Features, styles and chords, of which -1 is padding. Validation has no augmentation."""
        rows = _BATCH_BEATS * (8 if for_validation else 1) // beats
        middles = np.searchsorted(self.cumulative, random.random(rows) * self.cumulative[-1])
        starts = np.minimum(middles - beats // 2, self.ends[middles] - beats + 3)
        starts = np.maximum(starts, self.firsts[middles])
        starts = self.barlines[np.searchsorted(self.barlines, starts, "right") - 1]
        indices = starts[:, None] + np.arange(beats)
        inside = indices < self.ends[middles, None]
        features = self.features.take(indices, 0, mode="clip") * inside[..., None]
        chords = np.where(inside, self.chords.take(indices, mode="clip"), -1)
        for row in np.flatnonzero(random.random(rows) < _WRONG_KEY_SHARE * (not for_validation)):
            shift = random.choice([5, 7])
            rotated = np.roll(features[row, :, :36].reshape(beats, 3, 12), shift, 2)
            features[row, :, :36] = rotated.reshape(beats, 36)
            chords[row] = chord_ids.transposed(chords[row], shift)
        style = self.styles[middles] * (random.random(rows) < _STYLED_SHARE * (not for_validation))
        return [*map(torch.from_numpy, (features, style, chords))]


class HarmonizerTask:
    """The loss is in nats a beat. The accuracy counts a chord with the right root and triad."""

    def __init__(
        self, network: nn.Module, train: LeadSheetSampler, validation: LeadSheetSampler
    ) -> None:
        self.network, self.train = network, train
        self.validation_batch = validation.sample(
            np.random.default_rng(0), _LENGTHS[0], for_validation=True
        )

    def loss(
        self, network: nn.Module, random: np.random.Generator, step: int, progress: float
    ) -> tuple[Tensor, Tensor]:
        features, style, chords = self.train.sample(random, _LENGTHS[step % len(_LENGTHS)])
        log_probabilities, change = network(features, style)
        nll = functional.nll_loss(log_probabilities.transpose(1, 2), chords, ignore_index=-1)
        known = (chords[:, 1:] >= 0) & (chords[:, :-1] >= 0)
        changed = (chords[:, 1:] != chords[:, :-1]).float()
        change_loss = functional.binary_cross_entropy_with_logits(
            change[:, 1:][known], changed[known]
        )
        return nll + change_loss, nll

    def validate(self) -> ValidationResult:
        features, style, chords = self.validation_batch
        log_probabilities, chords = (
            self.network(features, style)[0][chords >= 0],
            chords[chords >= 0],
        )
        accuracy = np.mean(TRIADS[log_probabilities.argmax(1)] == TRIADS[chords])
        return ValidationResult(
            float(functional.nll_loss(log_probabilities, chords)), accuracy=float(accuracy)
        )
