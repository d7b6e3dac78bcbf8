"""Fits one VAE by its evidence lower bound (ExtRes equations 3 and 4), with KL annealing."""

import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from motivic.concepts.conditioning import METER
from motivic.training import loop
from motivic.training.checkpoint import ValidationMetrics
from motivic.training.distributed import Distributed
from motivic.training.loop import (
    Clock,
    ProgressCallback,
    Schedule,
    ValidationResult,
    ignore_progress,
)
from motivic.training.melody.batches import Batch, Batches
from motivic.training.melody.network import Vae

_VALIDATION_BEATS = 4096


@dataclass(frozen=True)
class Settings(Schedule):
    #: In each process.
    beats_per_step: int = 1024
    #: The weights of the KL divergence and of the anchor loss.
    beta: float = 0.15
    anchor: float = 0.25
    #: The share of the run over which the KL weight rises from 0, as a square.
    annealing: float = 0.2
    teacher_forcing: bool = True


def fit(
    vae: Vae,
    train: Batches,
    validation: Batches,
    settings: Settings,
    checkpoint: Path,
    *,
    distributed: Distributed | None = None,
    clock: Clock = time.perf_counter,
    on_progress: ProgressCallback = ignore_progress,
) -> list[ValidationMetrics]:
    """Train `vae`, going on from `checkpoint` if it exists, and leave it at its best check."""
    distributed = distributed or Distributed()
    beats = validation.lengths[1 % len(validation.lengths)]
    rows = min(_VALIDATION_BEATS, 8 * len(validation.corpus.symbols)) // beats
    held = validation.draw(np.random.default_rng(0), rows, beats).to(distributed.device)
    task = _Reconstruction(vae, train, held, settings)
    return loop.train(
        vae, task, settings, checkpoint, distributed, clock=clock, on_progress=on_progress
    )


@dataclass(frozen=True)
class _Reconstruction:
    """Its losses are nats a beat, with the KL divergence at its full β."""

    vae: Vae
    train: Batches
    held: Batch
    settings: Settings

    def loss(
        self, network: nn.Module, random: np.random.Generator, step: int, progress: float
    ) -> tuple[Tensor, Tensor]:
        settings = self.settings
        beats = self.train.lengths[step % len(self.train.lengths)]
        batch = self.train.draw(random, max(settings.beats_per_step // beats, 1), beats)
        done = network(*batch.to(self.held.cues.device), forcing=settings.teacher_forcing)
        risen = progress / settings.annealing if progress < settings.annealing else 1
        beta = settings.beta * risen**2
        objective = done.surprise + beta * done.divergence + settings.anchor * done.anchor
        return objective, done.surprise + settings.beta * done.divergence

    def validate(self) -> ValidationResult:
        """With the same noise every time. The accuracy is free-running, from the mean."""
        vae, batch = self.vae, self.held
        torch.manual_seed(0)
        done = vae(*batch, forcing=self.settings.teacher_forcing)
        meter = batch.cues * (torch.arange(batch.cues.shape[-1]) < METER.stop).to(batch.cues.device)
        free = vae(batch.tokens, batch.labels, meter, 0 * batch.blur, draw=False, forcing=False)
        right = (free.logits.argmax(-1) == batch.tokens).float().mean()
        loss = done.surprise + self.settings.beta * done.divergence
        return ValidationResult(float(loss), float(done.divergence), float(right))
