"""Runs a network as the paper does: with no masks, key or chords, only the meter."""

from collections.abc import Callable

import numpy as np

from motivic.arrays import Floats, Ints
from motivic.melody.decode import gumbel
from motivic.melody.vae.network import Network
from motivic.melody.walk import Latents, Walk


def decode(
    network: Network,
    latents: Latents,
    labels: Ints,
    cues: Floats,
    random: np.random.Generator | None = None,
) -> Ints:
    """(rows, slots) The likeliest token at each slot or, given `random`, a sample.

    The rows are shared evenly, in order, among the rows of `labels`. All have the same `cues`.
    """

    def choose(slot: int, logits: Floats) -> Ints:
        if random:
            logits = logits + gumbel(random, logits.shape)
        return logits.argmax(1)

    return _walk(network, latents, labels, cues, choose)


def surprise(
    network: Network, latents: Latents, labels: Ints, cues: Floats, tokens: Ints
) -> Floats:
    """(rows,) The negative log-likelihood of the tokens: ExtRes equations 14 and 19."""
    nats = np.zeros(len(tokens))

    def choose(slot: int, logits: Floats) -> Ints:
        nats[:] += np.logaddexp.reduce(logits, 1) - logits[np.arange(len(tokens)), tokens[:, slot]]
        return tokens[:, slot]

    _walk(network, latents, labels, cues, choose)
    return nats


def _walk(
    network: Network,
    latents: Latents,
    labels: Ints,
    cues: Floats,
    choose: Callable[[int, Floats], Ints],
) -> Ints:
    rows = len(latents.values)
    kinds = np.arange(rows) * len(labels) // rows
    walk = Walk(network, latents, labels, np.tile(cues, (len(labels), 1, 1)), kinds)
    tokens = np.zeros((rows, labels.shape[1]), np.int64)
    for slot in range(labels.shape[1]):
        tokens[:, slot] = choose(slot, walk.logits(slot))
        walk.take(slot, tokens[:, slot])
    return tokens
