"""One exported VAE: four ONNX graphs, each loaded when first needed."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from motivic.arrays import Floats, Ints
from motivic.concepts.symbols import SLOTS, last_pitches
from motivic.runtime.graph import Graph

PARTS = ("encoder", "guide", "recurrence", "head")
#: About how many beats, over all rows, the guide takes at once.
_GUIDED_BEATS = 8000


class Posterior(NamedTuple):
    """q(z | x): normal, with a diagonal covariance. Both are (..., beats, latent size)."""

    mean: Floats
    log_variance: Floats
    #: How many beats in a row share one latent. The first of them stands for all.
    span: int = 1

    def distance(self, latents: Floats) -> Floats:
        """Each row's Mahalanobis distance from the mean: ExtRes equation 5."""
        return np.sqrt(self._total((latents - self.mean) ** 2 / np.exp(self.log_variance)))

    def divergence(self) -> Floats:
        """The KL divergence from the prior, in nats."""
        return self._total(self.mean**2 + np.exp(self.log_variance) - self.log_variance - 1) / 2

    def widened(self, scale: Floats | float, noise: Floats) -> Floats:
        """Samples with the covariance scaled, given standard normal noise."""
        return self.mean + np.sqrt(scale * np.exp(self.log_variance)) * noise

    def _total(self, terms: Floats) -> Floats:
        return terms[..., :: self.span, :].sum((-2, -1))


class Network:
    """Its parts take the arguments of those in `motivic.training.melody.beatwise`, by name."""

    def __init__(self, name: str, shape: Mapping[str, Any], read: Callable[[str], bytes]) -> None:
        self.name, self.shape, self._read = name, shape, read
        self.tokens, self.width, self.latent = (
            int(shape[n]) for n in ("tokens", "width", "latent")
        )
        #: In the paper's model, the beats that share a latent. Otherwise 0.
        self.fragment = int(shape.get("fragment", 0))
        #: The symbols in one step of the recurrence.
        self.stride = 1 if self.fragment else SLOTS
        #: The size of what the recurrence tells the head about each.
        self.plan = int(shape["width" if self.fragment else "head"])

    @cached_property
    def encoder(self) -> Graph:
        return self._load("encoder")

    @cached_property
    def guide(self) -> Graph:
        return self._load("guide")

    @cached_property
    def recurrence(self) -> Graph:
        return self._load("recurrence")

    @cached_property
    def head(self) -> Graph:
        return self._load("head")

    def encode(self, tokens: Ints, labels: Ints, cues: Floats) -> Posterior:
        """The posterior of each row of slots. The paper's model reads a fragment at a time."""
        rows, beats = len(tokens), tokens.shape[1] // SLOTS
        if self.fragment:
            spare = ((0, 0), (0, -beats % self.fragment * SLOTS))
            tokens, labels = np.pad(tokens, spare), np.pad(labels, spare)
        shape = (-1, self.fragment or beats, SLOTS)
        mean, log_variance = self.encoder(
            tokens=tokens.reshape(shape),
            last=last_pitches(tokens).reshape(shape),
            labels=labels.reshape(shape),
            cues=cues,
        )
        if self.fragment:
            mean, log_variance = (
                moment.reshape(rows, -1, self.latent).repeat(self.fragment, 1)[:, :beats]
                for moment in (mean, log_variance)
            )
        return Posterior(mean, log_variance, self.fragment or 1)

    def guides(
        self, labels: Ints, cues: Floats, latent: Floats, blur: Floats, kinds: Ints
    ) -> list[Floats]:
        """What `guide` gives. Long tunes go a few kinds of row at a time, to spare memory."""
        parts = min(blur.size // _GUIDED_BEATS, len(labels), len(kinds))
        if self.fragment or parts < 2:
            return self.guide(labels=labels, cues=cues, latent=latent, blur=blur, kinds=kinds)
        whole = np.empty((*blur.shape, self.width), np.float32)
        for rows in np.array_split(kinds.argsort(), parts):
            used, own = np.unique(kinds[rows], return_inverse=True)
            (whole[rows],) = self.guide(
                labels=labels[used],
                cues=cues[used],
                latent=latent[rows],
                blur=blur[rows],
                kinds=own,
            )
        return [whole]

    def graph(self, part: str) -> bytes:
        return self._read(f"{self.name}-{part}.onnx")

    def _load(self, part: str) -> Graph:
        return Graph(self.graph(part), f"{self.name}-{part}.onnx")
