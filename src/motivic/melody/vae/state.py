"""A VAE's decoder as it steps through a batch of rows."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from motivic.arrays import Floats, Ints
from motivic.concepts.pitch_window import RECENT
from motivic.concepts.symbols import HOLD, PITCH, SLOTS
from motivic.melody.vae.latents import Latents

if TYPE_CHECKING:
    from motivic.melody.vae.network import Network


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


class VaeDecoderState:
    """The LSTM steps once a beat, or in the paper's model once a slot. The head runs on request.

    Both graphs read and write the arrays below in place.
    """

    def __init__(self, network: "Network", conditioning: VaeConditioning) -> None:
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
        self._run_lstm = self._network.bind_recurrence(
            self._contexts, hidden, cell, self._condition, self._tokens, self._recent
        )
