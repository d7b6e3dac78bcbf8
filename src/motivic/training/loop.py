"""The training loop of every network: a budget, checks on validation data, and checkpoints."""

import hashlib
import math
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np
import torch
from safetensors import SafetensorError
from torch import Tensor, nn
from tqdm import tqdm

from motivic.errors import ModelError
from motivic.io.files import make_folder, save, shown
from motivic.training.checkpoint import Run, ValidationMetrics, best_check
from motivic.training.distributed import Distributed
from motivic.training.optimizers import optimizers

#: The most work that a kill can lose.
_SECONDS_BETWEEN_CHECKS = 120
#: A check takes as long as a few steps, so a short run has fewer.
_STEPS_BETWEEN_CHECKS = 20

Clock: TypeAlias = Callable[[], float]
Watch: TypeAlias = Callable[[float, ValidationMetrics], None]


@dataclass(frozen=True)
class Schedule:
    """One training run. It ends after `steps` or `seconds`, whichever comes first."""

    steps: float = math.inf
    seconds: float = math.inf
    learning_rate: float = 4e-3
    weight_decay: float = 0.1
    #: Plain Adam for every weight, in place of Muon and weight decay.
    adam: bool = False
    checks: int = 20
    seed: int = 0

    def progress(self, step: int, seconds: float) -> float:
        return min(max(step / self.steps, seconds / self.seconds), 1)


class Figures(NamedTuple):
    """The validation figures of a `ValidationMetrics`."""

    loss: float
    divergence: float = 0
    accuracy: float = 0


class Task(Protocol):
    """What a network is to learn."""

    def loss(
        self, network: nn.Module, random: np.random.Generator, step: int, progress: float
    ) -> tuple[Tensor, Tensor]:
        """On a new batch: what to minimize, and the loss to plot beside the validation loss."""

    def validate(self) -> Figures: ...


def train(
    network: nn.Module,
    lesson: Task,
    schedule: Schedule,
    checkpoint: Path,
    team: Distributed,
    *,
    clock: Clock = time.perf_counter,
    watch: Watch = lambda progress, latest: None,
) -> list[ValidationMetrics]:
    """Train, going on from `checkpoint` if it exists, and leave the network at its best check."""

    @torch.no_grad()
    def validate() -> Figures:
        network.eval()
        figures = lesson.validate()
        network.train()
        return figures

    network.to(team.device).train()
    run = Run(network, optimizers(network, schedule.weight_decay, adam=schedule.adam))
    if saved := team.agree(checkpoint.read_bytes() if team.leads and checkpoint.exists() else b""):
        try:
            run.restore(saved)
        except (SafetensorError, LookupError, TypeError, ValueError, RuntimeError) as error:
            raise ModelError(f"the checkpoint {shown(checkpoint)} is damaged: delete it") from error
    else:
        run.record(ValidationMetrics(0, 0, None, *validate()))
        if team.leads:
            make_folder(checkpoint.parent)

    step, seconds = run.checks[-1][:2]
    progress = checked = schedule.progress(step, seconds)
    shared, started, losses = team.together(network), clock() - seconds, []
    while progress < 1:
        step += 1
        random = np.random.default_rng([schedule.seed, team.rank, step])
        torch.manual_seed(random.integers(2**63))
        with team.autocast():
            objective, loss = lesson.loss(shared, random, step, progress)
        objective.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        # The rate rises over 20 steps, holds, and falls over the last 60% of the run.
        rate = min(step / 20, 1, 0.02 + (1 - progress) / 0.6)
        for optimizer in run.optimizers:
            optimizer.param_groups[0]["lr"] = schedule.learning_rate * rate
            with team.autocast():
                optimizer.step()
            optimizer.zero_grad()
        losses.append(loss.item())

        seconds = team.agree(clock() - started)
        progress = schedule.progress(step, seconds)
        due = int(progress * schedule.checks) > int(checked * schedule.checks)
        due = due and (len(losses) >= _STEPS_BETWEEN_CHECKS or progress == 1)
        if team.leads and (due or seconds > run.checks[-1].seconds + _SECONDS_BETWEEN_CHECKS):
            run.record(ValidationMetrics(step, seconds, fmean(losses), *validate()))
            save(run.to_bytes(), checkpoint, force=True)
            checked, losses = progress, []
        watch(progress, run.checks[-1])
    network.load_state_dict(team.agree({name: value.cpu() for name, value in run.best.items()}))
    network.cpu().eval()
    checks = team.agree(run.checks)
    watch(1, best_check(checks))
    return checks


def checkpoint_path(folder: Path, name: str, *identity: object) -> Path:
    """A file that only a run with the same settings and data, given as `identity`, resumes."""
    digest = hashlib.sha256()
    for part in identity:
        digest.update(part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode())
    return folder / f"{name}-{digest.hexdigest()[:12]}.safetensors"


def remove_checkpoints(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def progress_bar(title: str, *, quiet: bool) -> Iterator[Watch]:
    layout = "{desc} {percentage:3.0f}% |{bar:16}| {elapsed}<{remaining}{postfix}"
    with tqdm(desc=title, total=100, bar_format=layout, mininterval=2, disable=quiet) as bar:

        def watch(progress: float, latest: ValidationMetrics) -> None:
            right = f", {latest.accuracy:.1%} right" if latest.accuracy else ""
            bar.set_postfix_str(f"validation loss {latest.loss:.3f}{right}", refresh=False)
            bar.update(int(100 * progress) - bar.n)

        yield watch
