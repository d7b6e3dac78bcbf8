"""What the models learn from: chords and their neighbours, or passages of whole pieces."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from motivic.corpus.piano_rolls import DataSet, Roll
from motivic.papers.chord2vec.pairs import Neighbours, Pairs
from motivic.papers.chord2vec.presets import Plan
from motivic.papers.chord2vec.temporal import Passages
from motivic.training.loop import ValidationResult

_HELD_PAIRS = 4096
_HELD_PASSAGES = 96
_PASSAGE = 64


def token_counts(pairs: Pairs) -> Tensor:
    """The notes and end marks of each example's context."""
    return pairs.context.sum((1, 2)) + pairs.context.shape[1]


class Contexts:
    """Equations 1 and 8, in nats a chord, or with `per_token` as the authors' code has it."""

    def __init__(
        self,
        network: nn.Module,
        data: DataSet,
        plan: Plan,
        device: torch.device,
        context: str,
        per_token: bool,
    ) -> None:
        self.network, self.plan, self.device, self.per_token = network, plan, device, per_token
        self.train, held = Neighbours(data.train, context), Neighbours(data.validation, context)
        count = min(_HELD_PAIRS, 2 * len(held))
        self.held = held.draw(np.random.default_rng(0), count, own_key=1).to(device)

    def loss(
        self, network: nn.Module, random: np.random.Generator, step: int, progress: float
    ) -> tuple[Tensor, Tensor]:
        pairs = self.train.draw(random, self.plan.batch, self.plan.own_key)
        loss = self._mean(network, pairs.to(self.device))
        return loss, loss

    def validate(self) -> ValidationResult:
        return ValidationResult(float(self._mean(self.network, self.held)))

    def _mean(self, network: nn.Module, pairs: Pairs) -> Tensor:
        units = token_counts(pairs) if self.per_token else pairs.context.shape[1]
        return (network(*pairs) / units).mean()


class Pieces:
    """Each step given those before it, in nats a step."""

    def __init__(self, network: nn.Module, data: DataSet, plan: Plan, device: torch.device) -> None:
        self.network, self.train, self.device = network, data.train, device
        self.count = max(plan.batch // _PASSAGE, 1)
        self.held = Passages.of(_spread(data.validation), _PASSAGE).to(device)

    def loss(
        self, network: nn.Module, random: np.random.Generator, step: int, progress: float
    ) -> tuple[Tensor, Tensor]:
        passages = Passages.draw(self.train, random, self.count, _PASSAGE)
        loss = network(*passages.to(self.device)).mean()
        return loss, loss

    def validate(self) -> ValidationResult:
        return ValidationResult(float(self.network(*self.held).mean()))


def _spread(rolls: Sequence[Roll]) -> list[tuple[Roll, int]]:
    spans = [(roll, start) for roll in rolls for start in range(0, len(roll), _PASSAGE)]
    return spans[:: -(-len(spans) // _HELD_PASSAGES)]
