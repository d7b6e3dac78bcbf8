"""All that a run needs to go on after it was stopped, as one safetensors file."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import safetensors.torch
import torch
from torch import Tensor, nn
from torch.optim import Optimizer


class ValidationMetrics(NamedTuple):
    """A run's figures at one step."""

    step: int
    seconds: float
    #: The mean since the check before.
    train_loss: float | None
    #: The rest are on validation data.
    loss: float
    #: A VAE's KL divergence.
    divergence: float
    #: The share of answers right, or 0 where none is counted.
    accuracy: float


def best_check(checks: Sequence[ValidationMetrics]) -> ValidationMetrics:
    return min(checks, key=lambda check: check.loss)


@dataclass
class Run:
    network: nn.Module
    optimizers: Sequence[Optimizer]
    checks: list[ValidationMetrics] = field(default_factory=list)
    #: The weights at the check with the lowest validation loss.
    best: dict[str, Tensor] = field(default_factory=dict)

    def record(self, check: ValidationMetrics) -> None:
        self.checks.append(check)
        if best_check(self.checks) is check:
            self.best = {name: value.clone() for name, value in self.network.state_dict().items()}

    def to_bytes(self) -> bytes:
        groups = {"weights": self.network.state_dict(), "best": self.best}
        for number, optimizer in enumerate(self.optimizers):
            for index, state in optimizer.state_dict()["state"].items():
                groups[f"optimizer {number} {index}"] = state
        tensors = {
            f"{group}/{name}": value.cpu().contiguous()
            for group, members in groups.items()
            for name, value in members.items()
        }
        checks = torch.tensor(list(json.dumps(self.checks).encode()), dtype=torch.uint8)
        return safetensors.torch.save(tensors | {"run/checks": checks})

    def restore(self, data: bytes) -> None:
        groups: dict[str, dict[str, Tensor]] = defaultdict(dict)
        for key, value in safetensors.torch.load(data).items():
            group, name = key.split("/")
            groups[group][name] = value
        self.network.load_state_dict(groups["weights"])
        self.best = groups["best"]
        self.checks = [
            ValidationMetrics(*row) for row in json.loads(bytes(groups["run"]["checks"].tolist()))
        ]
        for number, optimizer in enumerate(self.optimizers):
            prefix = f"optimizer {number} "
            state = {int(g.split()[2]): held for g, held in groups.items() if g.startswith(prefix)}
            optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
