"""The training loop that every network uses, with its schedule, validation and checkpoints."""

import math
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
from motivic.training.checkpoint import TrainingState, ValidationMetrics, best_metrics
from motivic.training.distributed import Distributed
from motivic.training.optimizers import make_optimizers

#: Every validation saves a checkpoint, so this is the most work that an interruption can lose.
_MAX_SECONDS_BETWEEN_VALIDATIONS = 120
#: A validation takes as long as a few steps, so a short run has fewer than its schedule asks for.
_MIN_STEPS_BETWEEN_VALIDATIONS = 20
_WARMUP_STEPS = 20
#: The learning rate falls linearly over this last share of a run.
_DECAY_SHARE = 0.6
_MAX_GRADIENT_NORM = 1.0

#: Returns the time in seconds, such as `time.perf_counter` or `time.process_time`.
Clock: TypeAlias = Callable[[], float]
#: Is called after each step, with the progress from 0 to 1 and the latest validation.
ProgressCallback: TypeAlias = Callable[[float, ValidationMetrics], None]


@dataclass(frozen=True)
class Schedule:
    """The settings of one run. It ends after `steps` or `seconds`, whichever comes first."""

    steps: float = math.inf
    seconds: float = math.inf
    #: The peak learning rate.
    learning_rate: float = 4e-3
    weight_decay: float = 0.1
    #: Use plain Adam for every weight, with no Muon and no weight decay.
    adam: bool = False
    #: How many times to validate, evenly spaced over the run.
    validations: int = 20
    seed: int = 0

    def progress(self, step: int, seconds: float) -> float:
        """The share of the budget that is spent."""
        return min(max(step / self.steps, seconds / self.seconds), 1)

    def learning_rate_at(self, step: int, progress: float) -> float:
        """A linear warm-up, then a constant rate, then a linear decay to 2% of it."""
        factor = min(step / _WARMUP_STEPS, 1, 0.02 + (1 - progress) / _DECAY_SHARE)
        return self.learning_rate * factor


class ValidationResult(NamedTuple):
    """What a task measures on its validation data. See `ValidationMetrics`."""

    loss: float
    kl: float = 0
    accuracy: float = 0


class Task(Protocol):
    """The data and the loss that a network is trained on."""

    def loss(
        self, network: nn.Module, random: np.random.Generator, step: int, progress: float
    ) -> tuple[Tensor, Tensor]:
        """Sample a batch. Return the objective, and the loss to plot with the validation loss."""

    def validate(self) -> ValidationResult:
        """Measure the network. The loop has turned dropout and gradients off."""


def ignore_progress(progress: float, latest: ValidationMetrics) -> None:
    """The default `ProgressCallback`."""


def train(
    network: nn.Module,
    task: Task,
    schedule: Schedule,
    checkpoint: Path,
    distributed: Distributed,
    *,
    clock: Clock = time.perf_counter,
    on_progress: ProgressCallback = ignore_progress,
) -> list[ValidationMetrics]:
    """Train `network`, resuming from `checkpoint` if it exists, and return every validation.

    The network is left on the CPU, in evaluation mode, with the weights that validated best.
    """

    @torch.no_grad()
    def validate() -> ValidationResult:
        network.eval()
        result = task.validate()
        network.train()
        return result

    network.to(distributed.device).train()
    optimizers = make_optimizers(network, schedule.weight_decay, adam=schedule.adam)
    state = TrainingState(network, optimizers)
    if not _resume(state, checkpoint, distributed):
        state.record(ValidationMetrics(0, 0, None, *validate()))
        if distributed.is_main:
            make_folder(checkpoint.parent)

    step, seconds = state.history[-1].step, state.history[-1].seconds
    progress = validated_at = schedule.progress(step, seconds)
    wrapped, autocast = distributed.wrap(network), distributed.autocast(network)
    started = clock() - seconds
    losses = []  # since the last validation
    while progress < 1:
        step += 1
        # Each step has its own seed, so a resumed run repeats an uninterrupted one.
        random = np.random.default_rng([schedule.seed, distributed.rank, step])
        torch.manual_seed(random.integers(2**63))
        with autocast:
            objective, loss = task.loss(wrapped, random, step, progress)
        objective.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(network.parameters(), _MAX_GRADIENT_NORM)
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = schedule.learning_rate_at(step, progress)
            with autocast:
                optimizer.step()
            optimizer.zero_grad()
        losses.append(loss.item())

        seconds = distributed.broadcast(clock() - started)
        progress = schedule.progress(step, seconds)
        due = int(progress * schedule.validations) > int(validated_at * schedule.validations)
        due = due and (len(losses) >= _MIN_STEPS_BETWEEN_VALIDATIONS or progress == 1)
        overdue = seconds > state.history[-1].seconds + _MAX_SECONDS_BETWEEN_VALIDATIONS
        if distributed.is_main and (due or overdue):
            state.record(ValidationMetrics(step, seconds, fmean(losses), *validate()))
            save(state.to_bytes(), checkpoint, force=True)
            validated_at, losses = progress, []
        on_progress(progress, state.history[-1])

    best_weights = {name: value.cpu() for name, value in state.best_weights.items()}
    network.load_state_dict(distributed.broadcast(best_weights))
    network.cpu().eval()
    history = distributed.broadcast(state.history)
    on_progress(1, best_metrics(history))
    return history


def _resume(state: TrainingState, checkpoint: Path, distributed: Distributed) -> bool:
    """Restore `state` from the main process's checkpoint. Return whether there was one."""
    found = distributed.is_main and checkpoint.exists()
    if not (saved := distributed.broadcast(checkpoint.read_bytes() if found else b"")):
        return False
    try:
        state.restore(saved)
    except (SafetensorError, LookupError, TypeError, ValueError, RuntimeError) as error:
        raise ModelError(f"the checkpoint {shown(checkpoint)} is damaged: delete it") from error
    return True


@contextmanager
def progress_bar(title: str, *, quiet: bool) -> Iterator[ProgressCallback]:
    """A progress bar on standard error, as the `on_progress` of `train`."""
    layout = "{desc} {percentage:3.0f}% |{bar:16}| {elapsed}<{remaining}{postfix}"
    with tqdm(desc=title, total=100, bar_format=layout, mininterval=2, disable=quiet) as bar:

        def update(progress: float, latest: ValidationMetrics) -> None:
            accuracy = f", {latest.accuracy:.1%} right" if latest.accuracy else ""
            bar.set_postfix_str(f"validation loss {latest.loss:.3f}{accuracy}", refresh=False)
            bar.update(int(100 * progress) - bar.n)

        yield update
