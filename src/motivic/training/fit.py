"""Fits one VAE by its evidence lower bound (ExtRes equations 3 and 4), with KL annealing."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
import torch
from safetensors import SafetensorError

from motivic.concepts.cues import METER
from motivic.errors import ModelError
from motivic.formats.files import make_folder, save
from motivic.training.batches import Batch, Batches
from motivic.training.checkpoint import Check, Run
from motivic.training.network import Vae
from motivic.training.optimizers import optimizers
from motivic.training.team import Team

_VALIDATION_BEATS = 4096
#: The most work that a kill can lose.
_SECONDS_BETWEEN_CHECKS = 120
#: A check takes as long as a few steps, so a short run has fewer.
_STEPS_BETWEEN_CHECKS = 20


@dataclass(frozen=True)
class Settings:
    """One training run. It ends after `steps` or `seconds`, whichever comes first."""

    steps: float = math.inf
    seconds: float = math.inf
    #: In each process.
    beats_per_step: int = 1024
    #: The weights of the KL divergence and of the anchor loss.
    beta: float = 0.15
    anchor: float = 0.25
    #: The share of the run over which the KL weight rises from 0, as a square.
    annealing: float = 0.2
    teacher_forcing: bool = True
    learning_rate: float = 4e-3
    weight_decay: float = 0.1
    checks: int = 20
    seed: int = 0

    def progress(self, step: int, seconds: float) -> float:
        return min(max(step / self.steps, seconds / self.seconds), 1)


def fit(
    vae: Vae,
    train: Batches,
    validation: Batches,
    settings: Settings,
    checkpoint: Path,
    *,
    team: Team | None = None,
    clock: Callable[[], float] = time.perf_counter,
    watch: Callable[[float, Check], None] = lambda progress, latest: None,
) -> list[Check]:
    """Train `vae`, going on from `checkpoint` if it exists, and leave it at its best check."""
    team = team or Team()
    run = Run(vae.to(team.device).train(), optimizers(vae, settings.weight_decay))
    beats = validation.lengths[1 % len(validation.lengths)]
    rows = min(_VALIDATION_BEATS, 8 * len(validation.corpus.symbols)) // beats
    held = validation.draw(np.random.default_rng(0), rows, beats).to(team.device)
    if saved := team.agree(checkpoint.read_bytes() if team.leads and checkpoint.exists() else b""):
        try:
            run.restore(saved)
        except (SafetensorError, LookupError, ValueError, RuntimeError) as error:
            raise ModelError(f"the checkpoint {checkpoint} is damaged: delete it") from error
    else:
        run.record(Check(0, 0, None, *_validate(vae, held, settings)))
        if team.leads:
            make_folder(checkpoint.parent)

    step, seconds = run.checks[-1][:2]
    progress = checked = settings.progress(step, seconds)
    shared, started, losses = team.together(vae), clock() - seconds, []
    while progress < 1:
        step += 1
        random = np.random.default_rng([settings.seed, team.rank, step])
        torch.manual_seed(random.integers(2**63))
        beats = train.lengths[step % len(train.lengths)]
        batch = train.draw(random, max(settings.beats_per_step // beats, 1), beats)
        with team.autocast():
            done = shared(*batch.to(team.device), forcing=settings.teacher_forcing)
        beta = (
            settings.beta
            * (progress / settings.annealing if progress < settings.annealing else 1) ** 2
        )
        (done.surprise + beta * done.divergence + settings.anchor * done.anchor).backward()
        torch.nn.utils.clip_grad_norm_(vae.parameters(), 1.0)
        rate = min(step / 20, 1, 0.02 + (1 - progress) / 0.6)
        for optimizer in run.optimizers:
            optimizer.param_groups[0]["lr"] = settings.learning_rate * rate
            with team.autocast():
                optimizer.step()
            optimizer.zero_grad()
        losses.append((done.surprise + settings.beta * done.divergence).item())

        seconds = team.agree(clock() - started)
        progress = settings.progress(step, seconds)
        due = int(progress * settings.checks) > int(checked * settings.checks)
        due = due and (len(losses) >= _STEPS_BETWEEN_CHECKS or progress == 1)
        if team.leads and (due or seconds > run.checks[-1].seconds + _SECONDS_BETWEEN_CHECKS):
            run.record(Check(step, seconds, fmean(losses), *_validate(vae, held, settings)))
            save(run.to_bytes(), checkpoint, force=True)
            checked, losses = progress, []
        watch(progress, run.checks[-1])
    vae.load_state_dict(team.agree({name: value.cpu() for name, value in run.best.items()}))
    vae.cpu().eval()
    return team.agree(run.checks)


@torch.no_grad()
def _validate(vae: Vae, batch: Batch, settings: Settings) -> tuple[float, float, float]:
    """The loss, the KL divergence and the accuracy, with the same noise every time."""
    vae.eval()
    torch.manual_seed(0)
    done = vae(*batch, forcing=settings.teacher_forcing)
    meter = batch.cues * (torch.arange(batch.cues.shape[-1]) < METER.stop).to(batch.cues.device)
    free = vae(batch.tokens, batch.labels, meter, 0 * batch.blur, draw=False, forcing=False)
    vae.train()
    right = (free.logits.argmax(-1) == batch.tokens).float().mean()
    return (
        float(done.surprise + settings.beta * done.divergence),
        float(done.divergence),
        float(right),
    )
