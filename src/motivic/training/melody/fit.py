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
from motivic.training.melody.batches import Batch, BatchSampler
from motivic.training.melody.network import Vae

_VALIDATION_BEATS = 4096


@dataclass(frozen=True)
class VaeSettings(loop.Schedule):
    #: The batch size of each process.
    beats_per_step: int = 1024
    #: The weight of the KL divergence.
    beta: float = 0.15
    auxiliary_weight: float = 0.25
    #: The share of the run over which the KL weight rises quadratically from 0 to `beta`.
    annealing: float = 0.2
    teacher_forcing: bool = True

    def beta_at(self, progress: float) -> float:
        return self.beta * (progress / self.annealing if progress < self.annealing else 1) ** 2


def fit(
    vae: Vae,
    train: BatchSampler,
    validation: BatchSampler,
    settings: VaeSettings,
    checkpoint: Path,
    *,
    distributed: Distributed | None = None,
    clock: loop.Clock = time.perf_counter,
    on_progress: loop.ProgressCallback = loop.ignore_progress,
) -> list[ValidationMetrics]:
    """Train `vae` with `loop.train`, and return every validation."""
    distributed = distributed or Distributed()
    batch = _validation_batch(validation).to(distributed.device)
    task = _ReconstructionTask(vae, train, batch, settings)
    return loop.train(
        vae, task, settings, checkpoint, distributed, clock=clock, on_progress=on_progress
    )


@torch.no_grad()
def prior_nll(vae: Vae, validation: BatchSampler) -> float:
    """In nats a beat, with a latent that says nothing: how well the decoder knows the style."""
    batch = _validation_batch(validation)
    torch.manual_seed(0)
    return float(vae.eval()(*batch._replace(noise_level=torch.ones_like(batch.noise_level))).nll)


def _validation_batch(validation: BatchSampler) -> Batch:
    beats = min(validation.lengths[:2])
    rows = min(_VALIDATION_BEATS, 8 * len(validation.corpus.symbols)) // beats
    return validation.sample(np.random.default_rng(0), rows, beats)


@dataclass(frozen=True)
class _ReconstructionTask:
    """The reported losses are in nats a beat, with the KL divergence at its full weight."""

    vae: Vae
    train: BatchSampler
    validation_batch: Batch
    settings: VaeSettings

    def loss(
        self, network: nn.Module, random: np.random.Generator, step: int, progress: float
    ) -> tuple[Tensor, Tensor]:
        settings, device = self.settings, self.validation_batch.tokens.device
        beats = self.train.lengths[step % len(self.train.lengths)]
        batch = self.train.sample(random, max(settings.beats_per_step // beats, 1), beats)
        _, nll, kl, auxiliary = network(*batch.to(device), teacher_forcing=settings.teacher_forcing)
        objective = nll + settings.beta_at(progress) * kl + settings.auxiliary_weight * auxiliary
        return objective, nll + settings.beta * kl

    def validate(self) -> loop.ValidationResult:
        """The accuracy is that of greedy decoding from the posterior mean, given only the meter."""
        batch = self.validation_batch
        torch.manual_seed(0)  # Every validation gets the same noise.
        _, nll, kl, _ = self.vae(*batch, teacher_forcing=self.settings.teacher_forcing)
        meter_only = batch.conditioning.clone()
        meter_only[..., METER.stop :] = 0
        plain = batch._replace(conditioning=meter_only, noise_level=0 * batch.noise_level)
        logits = self.vae(*plain, sample_posterior=False, teacher_forcing=False).logits
        accuracy = (logits.argmax(-1) == batch.tokens).float().mean()
        loss = nll + self.settings.beta * kl
        return loop.ValidationResult(float(loss), float(kl), float(accuracy))
