"""What the language model learns: each note's pitch, and where notes and rests start."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from motivic.concepts.symbols import REST
from motivic.melody.language.examples import IGNORED
from motivic.melody.language.features import GAPS
from motivic.training.language.batches import (
    Batch,
    batches,
    causal_example,
    random_example,
)
from motivic.training.language.melodies import Melody
from motivic.training.language.network import Network
from motivic.training.loop import ValidationResult


def nll(network: Network, batch: Batch) -> Tensor:
    """The summed negative log-likelihoods of pitch and of rhythm, and the number of notes."""
    batch = Batch(*(each.to(network.pitch_head.up.weight.device) for each in batch))
    state, rhythm, keys, *_ = network.transformer(batch.notes, batch.rotation, batch.before)
    pitches = network.pitch_head(
        state, batch.next_slots, batch.relations, batch.candidates, keys, batch.traits,
        batch.at_onset,
    )  # fmt: skip
    events = F.pad(network.rhythm_head(rhythm.flatten(0, 1), batch.owners, batch.slots), (1, 0))
    events[:, REST] -= 1e4 * (batch.slots[:, 1] > GAPS)  # No rest starts during a rest.
    return torch.stack(
        [
            F.cross_entropy(pitches.flatten(0, 1), batch.pitches.flatten(), reduction="sum"),
            F.cross_entropy(events, batch.events, reduction="sum"),
            (batch.pitches != IGNORED).sum(),
        ]
    )


class Losses(nn.Module):
    """The network as a function from batches to their summed `nll`."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, some: Sequence[Batch]) -> Tensor:
        return torch.stack([nll(self.network, batch) for batch in some]).sum(0)


class LanguageTask:
    """Each step draws `size` excerpts from `melodies`, in proportion to `weights`."""

    def __init__(
        self,
        losses: Losses,
        melodies: Sequence[Melody],
        weights: Sequence[float],
        validation: Sequence[Melody],
        size: int,
    ) -> None:
        self._losses, self._melodies, self._size = losses, melodies, size
        self._chances = np.divide(weights, sum(weights))
        self._validation = validation

    def loss(
        self, network: nn.Module, random: np.random.Generator, step: int, progress: float
    ) -> tuple[Tensor, Tensor]:
        drawn = random.choice(len(self._melodies), self._size, p=self._chances)
        examples = [random_example(self._melodies[index], random) for index in drawn]
        pitch, rhythm, notes = network(batches(examples))
        loss = (pitch + rhythm) / notes.clamp(min=1)
        return loss, loss

    def validate(self) -> ValidationResult:
        pitch, rhythm, notes = self._losses(batches([*map(causal_example, self._validation)]))
        return ValidationResult(float((pitch + rhythm) / notes))
