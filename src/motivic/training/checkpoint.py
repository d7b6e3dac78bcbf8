"""Checkpoints: the state of a training run, as one safetensors file, and where it is kept."""

import hashlib
import json
import shutil
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from motivic.training import stored_names


class ValidationMetrics(NamedTuple):
    """The metrics of a run at one step. All but `train_loss` are on validation data."""

    step: int
    seconds: float
    #: The mean training loss since the previous validation, or None at step 0.
    train_loss: float | None
    loss: float
    #: The KL divergence of a VAE, or 0 for other networks.
    kl: float
    #: The share of correct predictions, or 0 if the task doesn't count them.
    accuracy: float

    def as_json(self) -> dict[str, float | None]:
        """The metrics under the keys that `motivic train --json` prints."""
        return stored_names.to_dict(self)


def best_metrics(history: Sequence[ValidationMetrics]) -> ValidationMetrics:
    """The earliest validation with the lowest loss."""
    return min(history, key=lambda metrics: metrics.loss)


@dataclass
class TrainingState:
    """Everything that a run needs to resume."""

    network: nn.Module
    optimizers: Sequence[Optimizer]
    history: list[ValidationMetrics] = field(default_factory=list)
    #: The weights that had the lowest validation loss.
    best_weights: dict[str, Tensor] = field(default_factory=dict)

    def record(self, metrics: ValidationMetrics) -> None:
        """Add a validation of the current weights, and keep a copy of them if they are the best."""
        self.history.append(metrics)
        if best_metrics(self.history) is metrics:
            weights = self.network.state_dict()
            self.best_weights = {name: value.clone() for name, value in weights.items()}

    def to_bytes(self) -> bytes:
        """Tensors are named "group/name". The history is JSON, stored as a tensor of bytes."""
        groups = {"weights": self.network.state_dict(), "best": self.best_weights}
        for number, optimizer in enumerate(self.optimizers):
            for index, state in optimizer.state_dict()["state"].items():
                groups[f"optimizer {number} {index}"] = state
        tensors = {
            f"{group}/{name}": value.cpu().contiguous()
            for group, members in groups.items()
            for name, value in members.items()
        }
        history = torch.tensor(list(json.dumps(self.history).encode()), dtype=torch.uint8)
        return safetensors.torch.save(tensors | {stored_names.HISTORY: history})

    def restore(self, data: bytes) -> None:
        tensors = safetensors.torch.load(data)
        rows = json.loads(bytes(tensors.pop(stored_names.HISTORY).tolist()))
        self.history = [ValidationMetrics(*row) for row in rows]
        groups: dict[str, dict[str, Tensor]] = defaultdict(dict)
        for key, value in tensors.items():
            group, name = key.split("/")
            groups[group][name] = value
        self.network.load_state_dict(groups["weights"])
        self.best_weights = groups["best"]
        for number, optimizer in enumerate(self.optimizers):
            state = {
                int(group.split()[2]): members
                for group, members in groups.items()
                if group.startswith(f"optimizer {number} ")
            }
            optimizer.load_state_dict(optimizer.state_dict() | {"state": state})


def checkpoint_path(folder: Path, name: str, *identity: object) -> Path:
    """A file whose name has a hash of `identity`: the run's settings and data.

    A run with other settings or data gets another file, and so never resumes this one.
    """
    digest = hashlib.sha256()
    for part in identity:
        is_array = isinstance(part, np.ndarray)
        digest.update(
            np.asarray(part).tobytes() if is_array else stored_names.to_text(part).encode()
        )
    return folder / f"{name}-{digest.hexdigest()[:12]}.safetensors"


def remove_checkpoints(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
