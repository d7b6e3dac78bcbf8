"""One exported VAE: four ONNX graphs, each loaded when first needed, and its decoder's state.

The graphs' file names and input names are part of the stored format, and appear only here.
"""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from motivic.arrays import Floats, Ints
from motivic.concepts.pitch_window import RECENT
from motivic.concepts.symbols import HOLD, PITCH, SLOTS, last_pitches
from motivic.melody.vae.latents import Latents, Posterior
from motivic.runtime.graph import Graph

#: The encoder, the condition encoder, the decoder's LSTM, and its output head.
PARTS = ("encoder", "guide", "recurrence", "head")
#: About how many beats, over all rows, the condition encoder takes at once.
_BATCH_BEATS = 8000


class VaeConditioning(NamedTuple):
    """All that a VAE's decoder is given. Rows of one group differ only in their latents."""

    latents: Latents
    #: (groups, slots) The concept's labels as tokens, or zeros for an extraction VAE.
    labels: Ints
    #: (groups, beats, CONDITIONING_SIZE) Meter, key and chords.
    beats: Floats
    #: (rows,) The group of each row.
    groups: Ints
    #: The token of each symbol or label that is to be decoded.
    vocabulary: Ints


class Network:
    def __init__(self, name: str, shape: Mapping[str, Any], read: Callable[[str], bytes]) -> None:
        self.name, self.shape, self._read = name, shape, read
        self.tokens, self.width, self.latent = (
            int(shape[n]) for n in ("tokens", "width", "latent")
        )
        #: In the paper's model, the beats that share a latent. Otherwise 0.
        self.fragment = int(shape.get("fragment", 0))
        #: The slots in one step of the LSTM.
        self.stride = 1 if self.fragment and not shape.get("per_beat") else SLOTS
        self.head_width = int(shape["width" if self.stride == 1 else "head"])
        #: For a user's concept, the calibrated noise levels: see `VariationSettings`.
        self.noise_levels = tuple(map(float, shape.get("noise_levels", ())))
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

    def start(self, conditioning: VaeConditioning) -> "VaeDecoderState":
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


class VaeDecoderState:
    """The LSTM steps once a beat, or in the paper's model once a slot. The head runs on request.

    Both graphs read and write the arrays below in place.
    """

    def __init__(self, network: Network, conditioning: VaeConditioning) -> None:
        self._network, self._conditioning = network, conditioning
        self.vocabulary, self.groups = conditioning.vocabulary, conditioning.groups
        self.slots = conditioning.labels.shape[1]
        self._labels_by_slot = conditioning.labels.T.take(self.groups, 1)
        #: The first slot of the LSTM's current step, and the one past its last.
        self._first = self._stop = 0

        rows, stride = len(self.groups), network.stride
        #: The latest pitch tokens, the last one first.
        self._recent, self._shifted = np.zeros((2, rows, RECENT), np.int64)
        #: The tokens so far in this step.
        self._tokens = np.zeros((rows, stride), np.int64)
        self._label = np.zeros(rows, np.int64)
        self._lstm_state = np.zeros((2, 2, rows, network.width), np.float32)  # hidden and cell
        #: What the LSTM gives the head for each slot of this step, and for the current slot.
        self._contexts = np.zeros((rows, stride, network.head_width), np.float32)
        self._context = np.zeros((rows, network.head_width), np.float32)
        self._logits = np.zeros((rows, network.tokens), np.float32)
        self._run_head = network.bind_head(
            self._logits, self._context, self._tokens, self._recent, self._label
        )

    def logits(self, slot: int) -> Floats:
        """(rows, tokens) They are overwritten by the next call."""
        while slot >= self._stop:
            self._step()
        self._context[:] = self._contexts[:, slot - self._first]
        self._label[:] = self._labels_by_slot[slot]
        self._run_head()
        return self._logits

    def advance(self, slot: int, tokens: Ints) -> None:
        if not np.count_nonzero(tokens):  # A step's tokens start as holds.
            return
        while slot >= self._stop:
            self._step()
        shifted = self._shifted
        self._tokens[:, slot - self._first] = shifted[:, 0] = tokens
        shifted[:, 1:] = self._recent[:, :-1]
        np.putmask(self._recent, (tokens >= PITCH).repeat(RECENT), shifted)

    def _step(self) -> None:
        self._first, self._stop = self._stop, self._stop + self._network.stride
        if not self._first % (span := SLOTS * self._network.fragment or self.slots):
            self._restart(slice(self._first // SLOTS, (self._first + span) // SLOTS))
        self._condition[:] = next(self._conditions)
        self._run_lstm()
        self._tokens.fill(HOLD)

    def _restart(self, beats: slice) -> None:
        """Start a tune or, in the paper's model, a fragment."""
        latents, labels, by_beat, groups, _ = self._conditioning
        conditions, *initial = self._network.encode_conditions(
            labels.reshape(len(labels), -1, SLOTS)[:, beats],
            by_beat[:, beats],
            latents.values[:, beats].astype(np.float32),
            latents.noise_level[:, beats].astype(np.float32),
            groups,
        )
        self._conditions, self._condition = iter(conditions.swapaxes(0, 1)), conditions[:, 0].copy()
        hidden, cell = self._lstm_state
        hidden[:], cell[:], self._tokens[:] = initial[0] if initial else 0, 0, HOLD
        self._recent[:] = 0
        self._run_lstm = self._network.bind_recurrence(
            self._contexts, hidden, cell, self._condition, self._tokens, self._recent
        )
