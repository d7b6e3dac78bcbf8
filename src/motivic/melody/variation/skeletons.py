"""Decodes a new skeleton straight onto the source's rhythm, which is its residual."""

from typing import NamedTuple

import numpy as np

from motivic.arrays import Floats, Ints
from motivic.concepts.symbols import HOLD, PITCH
from motivic.melody.vae.network import Network, VaeConditioning, VaeDecoderState


class SkeletonAsMelody(NamedTuple):
    """A skeleton's extraction VAE as a model of notes, in which "no change" repeats the pitch."""

    network: Network
    #: (slots,) Nats for a repeat. The network doesn't know that a note starts at the slot.
    repeats: Floats

    def start(self, conditioning: VaeConditioning) -> "_State":
        return _State(self.network.start(conditioning), self.repeats)


class _State:
    def __init__(self, labels: VaeDecoderState, repeats: Floats) -> None:
        self.vocabulary, self.groups, self.slots = labels.vocabulary, labels.groups, labels.slots
        self._labels, self._repeats = labels, repeats
        self._rows, self._last = np.arange(len(self.groups)), np.zeros(len(self.groups), np.int64)

    def logits(self, slot: int) -> Floats:
        logits = self._labels.logits(slot)
        logits[self._rows, self._last] = logits[:, HOLD] + self._repeats[slot]
        return logits

    def advance(self, slot: int, tokens: Ints) -> None:
        changes = (tokens >= PITCH) & (tokens != self._last)
        self._labels.advance(slot, tokens * changes)
        np.putmask(self._last, changes, tokens)
