"""Samples one VAE's training batches: random fragments of a corpus, transposed at random.

Shapes: B rows, N beats, 6 slots a beat, C conditioning size.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from motivic.arrays import Floats, Ints
from motivic.concepts.concept import Concept
from motivic.concepts.conditioning import CHORD, ENDING, SCALE, TONIC
from motivic.concepts.pitch_window import SPAN, TOKENS
from motivic.concepts.symbols import HOLD, PITCH, REST, SYMBOLS
from motivic.corpus.beats import Corpus
from motivic.music import Key

#: A fragment's centre is moved to within this many semitones of the pitch window's.
_MAX_OFFSET = 9
#: The beats in a fragment. Training steps take these in turn.
_LENGTHS = (32, 16, 32, 16, 32, 4)
#: The shares of rows that keep their key, their chords and their ending in the conditioning.
_KEEP_KEY, _KEEP_CHORDS, _KEEP_ENDING = 0.7, 0.5, 0.6
#: (12 key signatures, 12 pitch classes) Which pitch classes are in each scale.
_SCALES = np.array([np.isin(np.arange(12), list(Key(fifths).scale)) for fifths in range(12)])


class Batch(NamedTuple):
    """The arguments of `Vae.forward`."""

    tokens: Tensor  # B N 6
    labels: Tensor  # B N 6
    conditioning: Tensor  # B N C
    noise_level: Tensor  # B N

    def to(self, device: torch.device) -> "Batch":
        return Batch(*(tensor.to(device) for tensor in self))


class Fragments(NamedTuple):
    """Transposed melodies, as symbols of MIDI pitches and as the tokens of a pitch window."""

    symbols: Ints  # B N 6
    tokens: Ints  # B N 6
    conditioning: Floats  # B N C

    def keys(self) -> list[Key]:
        """The key signature that each fragment starts in."""
        return [Key(fifths) for fifths in (self.conditioning[:, 0, SCALE] @ _SCALES.T).argmax(1)]


class BatchSampler:
    """Samples fragments of any meter and range, for the "extraction" or "residual" `space`."""

    def __init__(self, corpus: Corpus, concept: Concept, space: str) -> None:
        self.corpus, self.concept, self.space = corpus, concept, space
        #: For each length of fragment, the cumulative weights of the places to sample it at.
        self._cumulative: dict[int, Floats] = {}
        # Fragments are no longer than most of the music, so that short loops can be learned.
        _, tune_start, tune_end = corpus.bounds.T
        longest = int(np.quantile(tune_end - tune_start, 0.2))
        self.lengths = tuple(min(beats, longest) for beats in _LENGTHS)

    def sample(self, random: np.random.Generator, rows: int, beats: int) -> Batch:
        fragments = self.fragments(random, rows, beats)
        tokens, labels = fragments.tokens, self._labels(fragments)
        if self.space == "extraction":
            tokens, labels = labels, 0 * labels
        # Dropout of the optional conditioning teaches the decoder to do without it.
        conditioning = fragments.conditioning
        conditioning[..., SCALE.start : TONIC.stop] *= random.random((rows, 1, 1)) < _KEEP_KEY
        conditioning[..., CHORD] *= random.random((rows, 1, 1)) < _KEEP_CHORDS
        conditioning[..., ENDING] *= random.random((rows, 1)) < _KEEP_ENDING
        noise_level = self._noise_levels(random, rows, beats).astype(np.float32)
        return Batch(*map(torch.from_numpy, (tokens, labels, conditioning, noise_level)))

    def fragments(self, random: np.random.Generator, rows: int, beats: int) -> Fragments:
        indices = self._starts(random, rows, beats)[:, None] + np.arange(beats)  # B N
        symbols = self.corpus.symbols[indices].astype(np.int64)
        conditioning = self.corpus.conditioning[indices].astype(np.float32)
        symbols[symbols[:, 0, 0] == HOLD, 0, 0] = REST  # A fragment can't start within a note.
        is_pitch = symbols >= PITCH
        low = np.where(is_pitch, symbols, SYMBOLS).min((1, 2), keepdims=True)
        shift, lowest = self._transpositions(random, low, symbols.max((1, 2), keepdims=True))
        tokens = np.where(is_pitch, (symbols + shift).clip(PITCH), symbols)
        rotation = (np.arange(12) - shift) % 12
        for chroma in (SCALE, TONIC, CHORD):
            conditioning[..., chroma] = np.take_along_axis(conditioning[..., chroma], rotation, 2)
        symbols = np.where(is_pitch, (tokens + lowest).clip(PITCH, SYMBOLS - 1), symbols)
        return Fragments(symbols, tokens, conditioning)

    def _labels(self, fragments: Fragments) -> Ints:
        """(B N 6) The concept's labels. Those that name pitches are given as tokens."""
        concept, flat = self.concept, fragments.symbols.reshape(len(fragments.symbols), -1)
        if concept.in_key:
            keys = fragments.keys()
            in_key = {key: concept.for_key(key) for key in set(keys)}
            labels = np.stack([in_key[k].extract(row) for k, row in zip(keys, flat, strict=True)])
        else:
            labels = concept.extract(flat)
        labels = labels.reshape(fragments.tokens.shape)
        return fragments.tokens * (labels != HOLD) if concept.known.names_pitches else labels

    def _starts(self, random: np.random.Generator, rows: int, beats: int) -> Ints:
        """(B) The first beat of each fragment: on a barline, unless that would overrun the tune."""
        bar_start, tune_start, tune_end = self.corpus.bounds.T
        if beats not in self._cumulative:
            weights = self.corpus.weights * (tune_end - tune_start >= beats)
            self._cumulative[beats] = np.cumsum(weights, dtype=float)
        middles = self._weighted_choice(random, rows, beats)
        starts = bar_start[np.maximum(middles - beats // 2, tune_start[middles])]
        return np.minimum(starts, tune_end[middles] - beats)

    def _weighted_choice(self, random: np.random.Generator, rows: int, beats: int) -> Ints:
        cumulative = self._cumulative[beats]
        return np.searchsorted(cumulative, (1 - random.random(rows)) * cumulative[-1])

    def _transpositions(
        self, random: np.random.Generator, low: Ints, high: Ints
    ) -> tuple[Ints, Ints]:
        """For each row, the shift from its symbols to tokens, and its window's lowest pitch."""
        offset = random.integers(-_MAX_OFFSET, _MAX_OFFSET + 1, low.shape)
        shift = PITCH + SPAN // 2 + offset - (low + high) // 2
        shift = np.minimum(np.maximum(shift, PITCH - low), TOKENS - 1 - high)
        octaves = np.round(random.uniform(-0.75, 0.75, low.shape) - shift / 12)
        return shift, 12 * octaves.astype(np.int64)

    def _noise_levels(self, random: np.random.Generator, rows: int, beats: int) -> Floats:
        """(B N) 0 for 30% of beats and 1 for 10%. In 15% of rows it changes every two beats."""
        changing = random.random((rows, (beats + 1) // 2)).repeat(2, 1)[:, :beats]
        uniform = np.where(random.random((rows, 1)) < 0.15, changing, random.random((rows, 1)))
        return np.sin(((uniform - 0.3) / 0.6).clip(0, 1) * np.pi / 2)
