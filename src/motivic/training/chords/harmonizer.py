"""The network that says, for each beat of a melody, which chord is there and if it is new."""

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
#: A batch has windows of one of these lengths, in beats, so that a motif is read as well as a song.
_LENGTHS, _BATCH_BEATS = (64, 16, 32, 64), 2048
#: The shares of windows that are told their style, and that are heard in
#: a neighbouring key, as a tune's is sometimes estimated to be.
_STYLED, _MISKEYED = 0.3, 0.1


class HarmonizerNetwork(nn.Module):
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


class LeadSheets:
    """The beats of some tunes with chords, by style. Each style is drawn equally often."""

    def __init__(self, styles: Mapping[str, Sequence[Tune]]) -> None:
        views = [
            (name, HarmonizerInput(t)) for name, tunes in styles.items() for t in tunes if t.chords
        ]
        self.features = np.concatenate([view.features for _, view in views])
        self.chords = np.concatenate([view.labels for _, view in views])
        lengths = [view.grid.beats for _, view in views]
        self.styles = np.repeat([1 + STYLES.index(name) for name, _ in views], lengths)
        self.ends = np.repeat(np.cumsum(lengths), lengths)
        self.firsts = self.ends - np.repeat(lengths, lengths)
        self.barlines = np.flatnonzero(np.concatenate([v.grid.place == 0 for _, v in views]))
        sung = self.features[:, :12].any(1) & (self.chords >= 0)
        self.bounds = np.cumsum(sung / np.bincount(self.styles, sung)[self.styles])

    def draw(self, random: np.random.Generator, beats: int, *, plain: bool = False) -> list[Tensor]:
        rows = _BATCH_BEATS * (8 if plain else 1) // beats
        middles = np.searchsorted(self.bounds, random.random(rows) * self.bounds[-1])
        starts = np.minimum(middles - beats // 2, self.ends[middles] - beats + 3)
        starts = np.maximum(starts, self.firsts[middles])
        starts = self.barlines[np.searchsorted(self.barlines, starts, "right") - 1]
        places = starts[:, None] + np.arange(beats)
        inside = places < self.ends[middles, None]
        features = self.features.take(places, 0, mode="clip") * inside[..., None]
        chords = np.where(inside, self.chords.take(places, mode="clip"), -1)
        for row in np.flatnonzero(random.random(rows) < _MISKEYED * (not plain)):
            shift = random.choice([5, 7])
            turned = np.roll(features[row, :, :36].reshape(beats, 3, 12), shift, 2)
            features[row, :, :36] = turned.reshape(beats, 36)
            chords[row] = chord_ids.transposed(chords[row], shift)
        style = self.styles[middles] * (random.random(rows) < _STYLED * (not plain))
        return [*map(torch.from_numpy, (features, style, chords))]


class Accompanying:
    """In nats a beat. The accuracy is that of root and triad."""

    def __init__(self, network: nn.Module, train: LeadSheets, validation: LeadSheets) -> None:
        self.network, self.train = network, train
        self.held = validation.draw(np.random.default_rng(0), _LENGTHS[0], plain=True)

    def loss(
        self, network: nn.Module, random: np.random.Generator, step: int, progress: float
    ) -> tuple[Tensor, Tensor]:
        features, style, chords = self.train.draw(random, _LENGTHS[step % len(_LENGTHS)])
        log_chances, change = network(features, style)
        surprise = functional.nll_loss(log_chances.transpose(1, 2), chords, ignore_index=-1)
        known = (chords[:, 1:] >= 0) & (chords[:, :-1] >= 0)
        new = (chords[:, 1:] != chords[:, :-1]).float()
        timing = functional.binary_cross_entropy_with_logits(change[:, 1:][known], new[known])
        return surprise + timing, surprise

    def validate(self) -> ValidationResult:
        features, style, chords = self.held
        log_chances, chords = self.network(features, style)[0][chords >= 0], chords[chords >= 0]
        right = np.mean(TRIADS[log_chances.argmax(1)] == TRIADS[chords])
        return ValidationResult(
            float(functional.nll_loss(log_chances, chords)), accuracy=float(right)
        )
