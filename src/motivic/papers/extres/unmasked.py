"""Runs a network as the paper does: with no masks, key or chords, only the meter."""

import numpy as np

from motivic.arrays import Floats, Ints
from motivic.melody.decoding.decoder import Sampling, decode
from motivic.melody.vae.latents import Latents
from motivic.melody.vae.network import Network, VaeConditioning


def decode_unmasked(
    network: Network,
    latents: Latents,
    labels: Ints,
    meter: Floats,
    random: np.random.Generator | None = None,
) -> Ints:
    """(rows, slots) The likeliest token at each slot or, given `random`, a sample.

    The rows are shared evenly, in order, among the rows of `labels`. `meter` is the conditioning
    of each beat, and the same for all rows.
    """
    conditioning = _conditioning(network, latents, labels, meter)
    return decode(network, conditioning, constraints=(), sampling=Sampling(random))


def nll(network: Network, latents: Latents, labels: Ints, meter: Floats, tokens: Ints) -> Floats:
    """(rows,) The negative log-likelihood of the tokens: ExtRes equations 14 and 19."""
    state = network.start(_conditioning(network, latents, labels, meter))
    nats = np.zeros(len(tokens))
    for slot, true in enumerate(tokens.T):
        logits = state.logits(slot)
        nats += np.logaddexp.reduce(logits, 1) - logits[np.arange(len(tokens)), true]
        state.advance(slot, true)
    return nats


def _conditioning(
    network: Network, latents: Latents, labels: Ints, meter: Floats
) -> VaeConditioning:
    rows = len(latents.values)
    groups = np.arange(rows) * len(labels) // rows
    beats = np.tile(meter, (len(labels), 1, 1))
    return VaeConditioning(latents, labels, beats, groups, np.arange(network.tokens))
