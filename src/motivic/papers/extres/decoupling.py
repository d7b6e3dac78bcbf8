"""Figure 2 of the paper: do melodies decoded from one abstract sequence agree on the concept?

For each of I sequences drawn from the extraction VAE, 1 + J melodies are drawn from the residual
VAE, and the first is compared with each of the others (equation 20). All latents come from the
prior, and all tokens are sampled at a temperature of 1. The latents are given at a noise level
of 0, so that they are in full force: at a noise level of 1, a decoder ignores them.
"""

import numpy as np

from motivic.arrays import Floats, Ints
from motivic.concepts.conditioning import beat_conditioning
from motivic.concepts.pitch_window import PAPER_WINDOW, SPAN
from motivic.melody.decoding.constraints import Constraints, PitchRange
from motivic.melody.decoding.decoder import Sampling
from motivic.melody.vae.extres import ExtRes
from motivic.melody.vae.latents import Latents
from motivic.melody.vae.model import VaePair
from motivic.papers.extres.fragments import empty_grid
from motivic.papers.extres.unmasked import decode_unmasked

#: Rows that are decoded together. More would only spill the processor's cache.
_ROWS = 512


def mistakes(
    pair: VaePair,
    length: int,
    sequences: int,
    melodies: int,
    random: np.random.Generator,
    *,
    masks: bool,
) -> Ints:
    """(I, J) The labels, out of `length`, on which each pair differs: T - N in equation 20."""
    most = max(_ROWS // (1 + melodies), 1)
    found = []
    for done in range(0, sequences, most):
        symbols = _draw(pair, length, min(most, sequences - done), 1 + melodies, random, masks)
        labels = pair.concept.extract(symbols).reshape(-1, 1 + melodies, length)
        found.append((labels[:, :1] != labels[:, 1:]).sum(2))
    return np.concatenate(found)


def cumulative(counts: Ints, length: int) -> Floats:
    """The share of pairs with at most 0, 1, 2 and so on to `length` mistakes."""
    return np.bincount(counts.ravel(), minlength=length + 1).cumsum() / counts.size


def _draw(
    pair: VaePair, length: int, sequences: int, each: int, random: np.random.Generator, masks: bool
) -> Ints:
    concept, extraction, residual = pair
    grid, lowest = empty_grid(length), PAPER_WINDOW.lowest
    meter = beat_conditioning(grid)
    first, second = (
        Latents.noiseless(random.standard_normal((rows, grid.beats, network.latent)))
        for network, rows in ((extraction, sequences), (residual, sequences * each))
    )
    if not masks:
        labels = decode_unmasked(
            extraction, first, np.zeros((sequences, length), np.int64), meter, random
        )
        return PAPER_WINDOW.symbols(decode_unmasked(residual, second, labels, meter, random))
    model, sampling = ExtRes(concept, extraction, residual, PAPER_WINDOW), Sampling(random)
    given = meter[None], [Constraints(grid, PitchRange(lowest, lowest + SPAN - 1))]
    labels = model.decode_labels(first, *given, sampling=sampling)
    groups = np.arange(sequences).repeat(each)
    return model.decode_melodies(second, labels, *given, sampling=sampling, groups=groups)
