"""Trains the models of one data set, each when it is first asked for, and measures them."""

import math
import time
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import nn

from motivic.papers.chord2vec import models as paper
from motivic.papers.chord2vec import presets
from motivic.papers.chord2vec.note_decoder import Fast
from motivic.papers.chord2vec.pairs import CONTEXTS, SHIFTS, PairSampler
from motivic.papers.chord2vec.piano_rolls import NOTES, DataSet, Roll, transposed
from motivic.papers.chord2vec.tasks import NeighbourTask, NextStepTask, token_counts
from motivic.papers.chord2vec.temporal import Temporal
from motivic.training import loop
from motivic.training.checkpoint import ValidationMetrics, checkpoint_path
from motivic.training.distributed import Distributed

#: `per-token` is the seq2seq model, trained further on the loss of the authors' code.
TRAINED = ("bilinear", "autoregressive", "seq2seq", "per-token", "fast", "temporal")
MODELS = ("random", "marginal", "untransposed", *TRAINED)


@dataclass
class Study:
    name: str
    data: DataSet
    checkpoints: Path
    context: str = "alone"
    preset: str = "default"
    seconds: float = math.inf
    steps: float = math.inf
    seed: int = 0
    quiet: bool = True
    clock: loop.Clock = time.perf_counter
    #: The validations of each model that has been trained.
    history: dict[str, list[ValidationMetrics]] = field(default_factory=dict)
    _networks: dict[str, nn.Module] = field(default_factory=dict)

    def network(self, model: str) -> nn.Module:
        """One of `MODELS`, at its lowest validation loss."""
        if model not in self._networks:
            self._networks[model] = (
                self._trained(model) if model in TRAINED else self._baseline(model)
            )
        return self._networks[model]

    def measure(self, model: str) -> tuple[float, float]:
        """The mean test NLL per chord, and the mean over chords of the NLL per token."""
        network = self.network(model)
        if isinstance(network, Temporal):
            each = np.concatenate([network.score(roll) for roll in self.data.test])
            return float(each.mean()), float((each / (np.vstack(self.data.test).sum(1) + 1)).mean())
        per_chord = per_token = 0.0
        with torch.no_grad():
            for pairs, shares in self._test.distinct(2048):
                nll = network(*pairs) * shares
                per_chord += float(nll.sum()) / CONTEXTS[self.context]
                per_token += float((nll / token_counts(pairs)).sum())
        return per_chord, per_token

    @cached_property
    def _test(self) -> PairSampler:
        return PairSampler(self.data.test, self.context)

    @cached_property
    def _chords(self) -> Roll:
        return np.vstack(self.data.train)

    def _baseline(self, model: str) -> nn.Module:
        if model == "random":
            return paper.Random()
        shifts = np.array(SHIFTS if model == "marginal" else [0])
        counts = np.tile(self._chords.sum(0, dtype=np.int64), (len(shifts), 1, 1))
        total = transposed(counts, shifts).sum((0, 1))
        return paper.Marginal(torch.from_numpy(total).float(), len(self._chords) * len(shifts))

    def _trained(self, model: str) -> nn.Module:
        examples = len(self._chords) * 2 // CONTEXTS[self.context]
        settings = presets.settings(
            model, self.name, self.preset, examples, self.seconds, self.steps
        )
        settings, distributed = replace(settings, seed=self.seed), Distributed()
        network = self._untrained(model, settings)
        task = (
            NextStepTask(network, self.data, settings, distributed.device)
            if model == "temporal"
            else NeighbourTask(
                network, self.data, settings, distributed.device, self.context, model == "per-token"
            )
        )
        name = f"{self.name}-{self.context}-{model}"
        # A model that starts from seq2seq is trained anew when that is.
        start = self.history["seq2seq"] if model in ("per-token", "temporal") else None
        settled = replace(settings, seconds=0, steps=0)
        path = checkpoint_path(self.checkpoints, name, settled, start, self._chords)
        with loop.progress_bar(f"{self.name} {model}", quiet=self.quiet) as on_progress:
            history = loop.train(
                network,
                task,
                settings,
                path,
                distributed,
                clock=self.clock,
                on_progress=on_progress,
            )
        self.history[model] = history
        return network

    def _untrained(self, model: str, settings: presets.ModelSettings) -> nn.Module:
        start = self.network("seq2seq") if model in ("per-token", "temporal") else None
        torch.manual_seed(self.seed)
        chords = CONTEXTS[self.context]
        if isinstance(start, paper.Seq2Seq):
            if model == "per-token":
                return deepcopy(start)
            encoder = deepcopy(start.encoder)
            return Temporal(
                encoder, settings.width, settings.layers, settings.dropout, settings.feature_dropout
            )
        if model == "seq2seq":
            return paper.Seq2Seq(NOTES, settings.width, settings.layers, settings.dropout)
        if model == "fast":
            return Fast(NOTES, chords, settings.width, settings.layers, settings.dropout)
        linear = paper.Bilinear if model == "bilinear" else paper.Autoregressive
        return linear(NOTES, chords, settings.width)
