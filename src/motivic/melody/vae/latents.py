"""Posteriors, and points in a latent space."""

from typing import Any, NamedTuple, TypeVar

import numpy as np

from motivic.arrays import Floats

#: A NumPy array or a PyTorch tensor.
T = TypeVar("T", bound=Any)


class Posterior(NamedTuple):
    """q(z | x): normal, with a diagonal covariance. Both are (..., beats, latent size)."""

    mean: Floats
    log_variance: Floats
    #: How many beats in a row share one latent. The first of them stands for all.
    span: int = 1

    def distance(self, latents: Floats) -> Floats:
        """Each row's Mahalanobis distance from the mean: ExtRes equation 5."""
        return np.sqrt(self._total((latents - self.mean) ** 2 / np.exp(self.log_variance)))

    def kl(self) -> Floats:
        """The KL divergence from the prior, in nats."""
        return self._total(self.mean**2 + np.exp(self.log_variance) - self.log_variance - 1) / 2

    def sample(self, noise: Floats, covariance_scale: Floats | float = 1) -> Floats:
        """Samples, given standard normal noise."""
        return self.mean + np.sqrt(covariance_scale * np.exp(self.log_variance)) * noise

    def _total(self, terms: Floats) -> Floats:
        return terms[..., :: self.span, :].sum((-2, -1))


class Latents(NamedTuple):
    """Points in one latent space, a row each."""

    #: (rows, beats, latent size)
    values: Floats
    #: (rows, beats) From 0 to 1: see `add_noise`. The decoder takes it as an input.
    noise_level: Floats

    @classmethod
    def noiseless(cls, values: Floats) -> "Latents":
        return cls(values, np.zeros(values.shape[:2]))

    @classmethod
    def prior(cls, random: np.random.Generator, rows: int, beats: int, size: int) -> "Latents":
        return cls(random.standard_normal((rows, beats, size)), np.ones((rows, beats)))

    def at_least(self, noise_level: Floats | float) -> "Latents":
        """The same values, which the decoder is told to trust no more than at this noise level."""
        return Latents(self.values, np.maximum(self.noise_level, noise_level))


def add_noise(mean: T, noise_level: T, noise: T) -> T:
    """Mix a latent with standard normal noise, keeping unit variance.

    A `noise_level` of 0 gives the latent, and 1 a draw from the prior. It has one axis fewer.
    """
    level = noise_level[..., None]
    mixed: T = (1 - level**2) ** 0.5 * mean + level * noise
    return mixed
