"""The training tasks: predict a chord's neighbours, or each step of a piece from those before."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from motivic.papers.chord2vec.pairs import Pairs, PairSampler
from motivic.papers.chord2vec.piano_rolls import DataSet, Roll
from motivic.papers.chord2vec.presets import ModelSettings
from motivic.papers.chord2vec.temporal import Passages
from motivic.training.loop import ValidationResult

_VALIDATION_PAIRS = 4096
_VALIDATION_PASSAGES = 96
_PASSAGE_STEPS = 64


def token_counts(pairs: Pairs) -> Tensor:
    """The notes and end tokens of each example's context."""
    return pairs.context.sum((1, 2)) + pairs.context.shape[1]


class NeighbourTask:
    """Equations 1 and 8, in nats a chord. `per_token` makes it a token, as in the authors' code."""

    def __init__(
        self,
        network: nn.Module,
        data: DataSet,
        settings: ModelSettings,
        device: torch.device,
        context: str,
        per_token: bool,
    ) -> None:
        self.network, self.settings, self.device, self.per_token = (
            network,
            settings,
            device,
            per_token,
        )
        self.train, validation = (
            PairSampler(data.train, context),
            PairSampler(data.validation, context),
        )
        count = min(_VALIDATION_PAIRS, 2 * len(validation))
        self.validation = validation.sample(np.random.default_rng(0), count, own_key=1).to(device)

    def loss(
        self, network: nn.Module, random: np.random.Generator, step: int, progress: float
    ) -> tuple[Tensor, Tensor]:
        pairs = self.train.sample(random, self.settings.batch, self.settings.own_key)
        loss = self._mean_nll(network, pairs.to(self.device))
        return loss, loss

    def validate(self) -> ValidationResult:
        return ValidationResult(float(self._mean_nll(self.network, self.validation)))

    def _mean_nll(self, network: nn.Module, pairs: Pairs) -> Tensor:
        units = token_counts(pairs) if self.per_token else pairs.context.shape[1]
        return (network(*pairs) / units).mean()


class NextStepTask:
    """Each step given those before it, in nats a step."""

    def __init__(
        self, network: nn.Module, data: DataSet, settings: ModelSettings, device: torch.device
    ) -> None:
        self.network, self.train, self.device = network, data.train, device
        self.count = max(settings.batch // _PASSAGE_STEPS, 1)
        self.validation = Passages.of(_evenly_spaced_passages(data.validation), _PASSAGE_STEPS).to(
            device
        )

    def loss(
        self, network: nn.Module, random: np.random.Generator, step: int, progress: float
    ) -> tuple[Tensor, Tensor]:
        passages = Passages.sample(self.train, random, self.count, _PASSAGE_STEPS)
        loss = network(*passages.to(self.device)).mean()
        return loss, loss

    def validate(self) -> ValidationResult:
        return ValidationResult(float(self.network(*self.validation).mean()))


def _evenly_spaced_passages(rolls: Sequence[Roll]) -> list[tuple[Roll, int]]:
    spans = [(roll, start) for roll in rolls for start in range(0, len(roll), _PASSAGE_STEPS)]
    return spans[:: -(-len(spans) // _VALIDATION_PASSAGES)]
