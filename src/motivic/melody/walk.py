"""A decoder's way through some rows, slot by slot. The caller chooses each token."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from motivic.concepts.symbols import PITCH, SLOTS, Floats, Ints
from motivic.melody.network import Network
from motivic.melody.view import RECENT


class Latents(NamedTuple):
    """Points in one latent space, a row each."""

    values: Floats  # rows x beats x latent size
    #: (rows, beats) How much of each is noise, from 0 to 1. See `motivic.training.beatwise`.
    blur: Floats

    @classmethod
    def sharp(cls, values: Floats) -> "Latents":
        return cls(values, np.zeros(values.shape[:2]))

    @classmethod
    def prior(
        cls, network: Network, random: np.random.Generator, rows: int, beats: int
    ) -> "Latents":
        return cls(random.standard_normal((rows, beats, network.latent)), np.ones((rows, beats)))


def turn(mean: Floats, blur: Floats, noise: Floats) -> Latents:
    """Turn a posterior mean toward a draw from the prior, by an angle whose sine is `blur`."""
    sine = blur[..., None]
    return Latents(np.sqrt(1 - sine**2) * mean + sine * noise, blur)


class Walk:
    """`labels` and `cues` are for each kind of row, and `kinds` gives each row's."""

    def __init__(
        self, network: Network, latents: Latents, labels: Ints, cues: Floats, kinds: Ints
    ) -> None:
        self._network, self._latents, self._cues, self._kinds = network, latents, cues, kinds
        self._labels, self._by_slot = labels.reshape(len(labels), -1, SLOTS), labels[kinds].T.copy()
        #: (rows, RECENT) The latest pitch tokens, the last one first.
        self.recent = np.zeros((len(kinds), RECENT), np.int64)

    def slots(self, count: int) -> Iterator[int]:
        """The first `count` slots. A slot at which nothing is taken is a hold in every row."""
        network, rows = self._network, len(self._kinds)
        stride, span = network.stride, network.fragment or self._labels.shape[1]
        for first in range(0, count, span * SLOTS):
            beats = slice(first // SLOTS, first // SLOTS + span)
            guide, *start = network.guide(
                labels=self._labels[:, beats],
                cues=self._cues[:, beats],
                latent=self._latents.values[:, beats].astype(np.float32),
                blur=self._latents.blur[:, beats].astype(np.float32),
                kinds=self._kinds,
            )
            cell = np.zeros((2, rows, network.width), np.float32)
            hidden = start[0] if start else cell
            self._earlier = np.zeros((rows, stride), np.int64)
            for step, slot in enumerate(range(first, min(first + span * SLOTS, count), stride)):
                plans, hidden, cell = network.recurrence(
                    guide=guide[:, step : step + 1],
                    previous=self._earlier[:, None],
                    recent=self.recent[:, None],
                    hidden=hidden,
                    cell=cell,
                )
                self._plans = plans.reshape(rows, stride, -1)
                self._earlier = np.zeros((rows, stride), np.int64)
                yield from range(slot, min(slot + stride, count))

    def logits(self, slot: int) -> Floats:
        """(rows, tokens)"""
        return self._network.head(
            plan=self._plans[:, slot % self._network.stride],
            earlier=self._earlier,
            recent=self.recent,
            label=self._by_slot[slot],
        )[0]

    def take(self, slot: int, tokens: Ints) -> None:
        self._earlier[:, slot % self._network.stride] = tokens
        later = np.concatenate([tokens[:, None], self.recent[:, :-1]], 1)
        self.recent = np.where(later[:, :1] >= PITCH, later, self.recent)
