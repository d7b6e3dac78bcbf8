"""A decoder's way through some rows, slot by slot. The caller chooses each token."""

from typing import NamedTuple

import numpy as np

from motivic.arrays import Floats, Ints
from motivic.concepts.pitch_window import RECENT
from motivic.concepts.symbols import HOLD, PITCH, SLOTS
from motivic.melody.vae.network import Network


class Latents(NamedTuple):
    """Points in one latent space, a row each."""

    values: Floats  # rows x beats x latent size
    #: (rows, beats) How much of each is noise, from 0 to 1. See `motivic.training.melody.beatwise`.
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

        rows, stride = len(kinds), network.stride
        self._earlier, self._label = np.zeros((rows, stride), np.int64), np.zeros(rows, np.int64)
        self._states = np.zeros((2, 2, rows, network.width), np.float32)  # hidden and cell
        self._plans = np.zeros((rows, stride, network.plan), np.float32)
        self._plan = np.zeros((rows, network.plan), np.float32)
        self._logits = np.zeros((rows, network.tokens), np.float32)
        self._head = network.head.bound(
            self._logits,
            plan=self._plan,
            earlier=self._earlier,
            recent=self.recent,
            label=self._label,
        )

    def logits(self, slot: int) -> Floats:
        """(rows, tokens) They are overwritten by the next call."""
        while slot >= self._stop:
            self._step()
        self._plan[:], self._label[:] = self._plans[:, slot - self._first], self._by_slot[slot]
        self._head()
        return self._logits

    def take(self, slot: int, tokens: Ints) -> None:
        while slot >= self._stop:
            self._step()
        later = self._later
        self._earlier[:, slot - self._first] = later[:, 0] = tokens
        later[:, 1:] = self.recent[:, :-1]
        np.putmask(self.recent, (tokens >= PITCH).repeat(RECENT), later)

    def _begin(self, beats: slice) -> None:
        """Start a tune or, in the paper's model, a fragment."""
        guide, *start = self._network.guides(
            labels=self._labels[:, beats],
            cues=self._cues[:, beats],
            latent=self._latents.values[:, beats].astype(np.float32),
            blur=self._latents.blur[:, beats].astype(np.float32),
            kinds=self._kinds,
        )
        self._guides, self._guide = iter(guide.swapaxes(0, 1)), guide[:, 0].copy()
        hidden, cell = self._states
        hidden[:], cell[:], self._earlier[:] = start[0] if start else 0, 0, HOLD
        self._recur = self._network.recurrence.bound(
            self._plans.reshape(len(guide), 1, -1),
            hidden,
            cell,
            guide=self._guide[:, None],
            previous=self._earlier[:, None],
            recent=self.recent[:, None],
            hidden=hidden,
            cell=cell,
        )

    def _step(self) -> None:
        self._first, self._stop = self._stop, self._stop + self._network.stride
        if not self._first % (span := SLOTS * (self._network.fragment or self._labels.shape[1])):
            self._begin(slice(self._first // SLOTS, (self._first + span) // SLOTS))
        self._guide[:] = next(self._guides)
        self._recur()
        self._earlier.fill(HOLD)
