"""A decoder's way through some rows, slot by slot. The caller chooses each token."""

from typing import NamedTuple

import numpy as np

from motivic.concepts.symbols import HOLD, PITCH, SLOTS, Floats, Ints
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
    """Slots are visited in order. One at which nothing is taken is a hold in every row.

    `labels` and `cues` are for each kind of row, and `kinds` gives each row's.
    """

    def __init__(
        self, network: Network, latents: Latents, labels: Ints, cues: Floats, kinds: Ints
    ) -> None:
        self._network, self._latents, self._cues, self._kinds = network, latents, cues, kinds
        self._labels, self._by_slot = (
            labels.reshape(len(labels), -1, SLOTS),
            labels.T.take(kinds, 1),
        )
        #: (rows, RECENT) The latest pitch tokens, the last one first.
        self.recent = np.zeros((len(kinds), RECENT), np.int64)
        self._later = self.recent.copy()
        #: The slot that the current step of the recurrence starts at, and the one past its last.
        self._first = self._stop = 0

    def logits(self, slot: int) -> Floats:
        """(rows, tokens)"""
        while slot >= self._stop:
            self._step()
        return self._network.head(
            plan=self._plans[:, slot - self._first],
            earlier=self._earlier,
            recent=self.recent,
            label=self._by_slot[slot],
        )[0]

    def take(self, slot: int, tokens: Ints) -> None:
        while slot >= self._stop:
            self._step()
        later = self._later
        self._earlier[:, slot - self._first] = later[:, 0] = tokens
        later[:, 1:] = self.recent[:, :-1]
        np.putmask(self.recent, (tokens >= PITCH).repeat(RECENT), later)

    def _begin(self, beats: slice) -> None:
        """Start a tune or, in the paper's model, a fragment."""
        network, rows = self._network, len(self._kinds)
        guide, *start = network.guide(
            labels=self._labels[:, beats],
            cues=self._cues[:, beats],
            latent=self._latents.values[:, beats].astype(np.float32),
            blur=self._latents.blur[:, beats].astype(np.float32),
            kinds=self._kinds,
        )
        self._guides = iter(guide.swapaxes(0, 1)[:, :, None])
        self._cell: Floats = np.zeros((2, rows, network.width), np.float32)
        self._hidden: Floats = start[0] if start else self._cell
        self._earlier = np.zeros((rows, network.stride), np.int64)

    def _step(self) -> None:
        network, rows = self._network, len(self._kinds)
        span = SLOTS * (network.fragment or self._labels.shape[1])
        self._first, self._stop = self._stop, self._stop + network.stride
        if not self._first % span:
            self._begin(slice(self._first // SLOTS, (self._first + span) // SLOTS))
        plans, self._hidden, self._cell = network.recurrence(
            guide=next(self._guides),
            previous=self._earlier[:, None],
            recent=self.recent[:, None],
            hidden=self._hidden,
            cell=self._cell,
        )
        self._plans = plans.reshape(rows, network.stride, -1)
        self._earlier.fill(HOLD)
