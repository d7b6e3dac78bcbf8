"""One exported VAE: four ONNX graphs, each loaded when it is first needed.

The graphs' file names and input names are part of the stored format, and appear only here.
"""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np

from motivic.arrays import Floats, Ints
from motivic.concepts.symbols import SLOTS, last_pitches
from motivic.melody.vae.latents import Posterior
from motivic.melody.vae.state import VaeConditioning, VaeDecoderState
from motivic.runtime.graph import Graph

#: The encoder, the condition encoder, the decoder's LSTM, and its output head.
PARTS = ("encoder", "guide", "recurrence", "head")
#: About how many beats, over all rows, the condition encoder takes at once.
_BATCH_BEATS = 8000


class Network:
    def __init__(self, name: str, shape: Mapping[str, Any], read: Callable[[str], bytes]) -> None:
        self.name, self.shape, self._read = name, shape, read
        self.tokens, self.width, self.latent = (
            int(shape[n]) for n in ("tokens", "width", "latent")
        )
        #: In the paper's model, the beats that share a latent. Otherwise 0.
        self.fragment = int(shape.get("fragment", 0))
        #: The slots in one step of the LSTM.
        self.stride = 1 if self.fragment else SLOTS
        self.head_width = int(shape["width" if self.fragment else "head"])
        self._loaded = cache(lambda part: Graph(self.graph(part), f"{name}-{part}.onnx"))

    def graph(self, part: str) -> bytes:
        return self._read(f"{self.name}-{part}.onnx")

    def encode(self, tokens: Ints, labels: Ints, conditioning: Floats) -> Posterior:
        """The posterior of each row of slots. The paper's model reads a fragment at a time."""
        rows, beats = len(tokens), tokens.shape[1] // SLOTS
        if self.fragment:
            padding = ((0, 0), (0, -beats % self.fragment * SLOTS))
            tokens, labels = np.pad(tokens, padding), np.pad(labels, padding)
        shape = (-1, self.fragment or beats, SLOTS)
        mean, log_variance = self._loaded("encoder")(
            tokens=tokens.reshape(shape),
            last=last_pitches(tokens).reshape(shape),
            labels=labels.reshape(shape),
            cues=conditioning,
        )
        if self.fragment:
            mean, log_variance = (
                moment.reshape(rows, -1, self.latent).repeat(self.fragment, 1)[:, :beats]
                for moment in (mean, log_variance)
            )
        return Posterior(mean, log_variance, self.fragment or 1)

    def start(self, conditioning: VaeConditioning) -> VaeDecoderState:
        return VaeDecoderState(self, conditioning)

    def encode_conditions(
        self, labels: Ints, beats: Floats, latents: Floats, noise_level: Floats, groups: Ints
    ) -> list[Floats]:
        """(rows, steps, width) The LSTM's input; for the paper's model, also its first state."""
        graph = self._loaded("guide")
        batches = min(noise_level.size // _BATCH_BEATS, len(labels), len(groups))
        if self.fragment or batches < 2:
            return graph(labels=labels, cues=beats, latent=latents, blur=noise_level, kinds=groups)
        # Long tunes go a few groups at a time, to spare memory.
        whole = np.empty((*noise_level.shape, self.width), np.float32)
        for rows in np.array_split(groups.argsort(), batches):
            used, own = np.unique(groups[rows], return_inverse=True)
            (whole[rows],) = graph(
                labels=labels[used],
                cues=beats[used],
                latent=latents[rows],
                blur=noise_level[rows],
                kinds=own,
            )
        return [whole]

    def bind_recurrence(
        self,
        contexts: Floats,
        hidden: Floats,
        cell: Floats,
        condition: Floats,
        tokens: Ints,
        recent: Ints,
    ) -> Callable[[], None]:
        """One step of the LSTM, which writes `contexts` and updates `hidden` and `cell`."""
        return self._loaded("recurrence").bound(
            contexts.reshape(len(contexts), 1, -1),
            hidden,
            cell,
            guide=condition[:, None],
            previous=tokens[:, None],
            recent=recent[:, None],
            hidden=hidden,
            cell=cell,
        )

    def bind_head(
        self, logits: Floats, context: Floats, tokens: Ints, recent: Ints, label: Ints
    ) -> Callable[[], None]:
        """One run of the output head, which writes `logits`."""
        head = self._loaded("head")
        return head.bound(logits, plan=context, earlier=tokens, recent=recent, label=label)
