"""Random fragments of a corpus, transposed, as one VAE's training batches."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from motivic.arrays import Floats, Ints
from motivic.concepts.concept import Concept
from motivic.concepts.conditioning import CHORD, ENDING, SCALE, TONIC, in_common_time
from motivic.concepts.pitch_window import PAPER_RANGE, PAPER_WINDOW, SPAN, TOKENS
from motivic.concepts.symbols import HOLD, PITCH, REST, SYMBOLS
from motivic.corpus.beats import Corpus
from motivic.errors import RequestError
from motivic.music import Key

#: A fragment's centre lands within this many semitones of the middle of the view.
_TRANSPOSITION = 9
#: The beats in a fragment: training steps take these in turn.
_LENGTHS = (32, 16, 32, 16, 32, 4)
_SIGNATURES = np.array([np.isin(np.arange(12), list(Key(fifths).scale)) for fifths in range(12)])


class Batch(NamedTuple):
    tokens: Tensor  # B N 6
    labels: Tensor  # B N 6
    cues: Tensor  # B N CONDITIONING_SIZE
    blur: Tensor  # B N

    def to(self, device: torch.device) -> "Batch":
        return Batch(*(part.to(device) for part in self))


class Fragments(NamedTuple):
    """Transposed melodies, as true symbols and as the tokens of some view."""

    symbols: Ints  # B N 6
    tokens: Ints  # B N 6
    cues: Floats  # B N CONDITIONING_SIZE

    def keys(self) -> list[Key]:
        return [Key(fifths) for fifths in (self.cues[:, 0, SCALE] @ _SIGNATURES.T).argmax(1)]


class Batches:
    """Draws fragments of any meter, length and range, with optional cues and blur."""

    def __init__(self, corpus: Corpus, concept: Concept, space: str) -> None:
        self.corpus, self.concept, self.space = corpus, concept, space
        self._odds: dict[int, Floats] = {}
        # Fragments are no longer than most of the music, so that short loops can be learned.
        lengths = corpus.bounds[:, 2] - corpus.bounds[:, 1]
        self.lengths = tuple(min(beats, int(np.quantile(lengths, 0.2))) for beats in _LENGTHS)

    def draw(self, random: np.random.Generator, rows: int, beats: int) -> Batch:
        fragments = self.fragments(random, rows, beats)
        tokens, labels, cues = fragments.tokens, self._labels(fragments), fragments.cues
        # Each optional cue is often withheld, so that the decoder can do without it.
        for columns, kept in ((slice(SCALE.start, TONIC.stop), 0.7), (CHORD, 0.5)):
            cues[..., columns] *= random.random((rows, 1, 1)) < kept
        cues[..., ENDING] *= random.random((rows, 1)) < 0.6
        if self.space == "extraction":
            tokens, labels = labels, 0 * labels
        blur = self._blur(random, rows, beats).astype(np.float32)
        return Batch(*map(torch.from_numpy, (tokens, labels, cues, blur)))

    def fragments(self, random: np.random.Generator, rows: int, beats: int) -> Fragments:
        where = self._starts(random, rows, beats)[:, None] + np.arange(beats)
        symbols = self.corpus.symbols[where].astype(np.int64)
        cues = self.corpus.cues[where].astype(np.float32)
        symbols[symbols[:, 0, 0] == HOLD, 0, 0] = REST
        pitched = symbols >= PITCH
        low = np.where(pitched, symbols, SYMBOLS).min((1, 2), keepdims=True)
        shift, lowest = self._placed(random, low, symbols.max((1, 2), keepdims=True))
        tokens = np.where(pitched, (symbols + shift).clip(PITCH), symbols)
        turned = (np.arange(12) - shift) % 12
        for columns in (SCALE, TONIC, CHORD):
            cues[..., columns] = np.take_along_axis(cues[..., columns], turned, 2)
        symbols = np.where(pitched, (tokens + lowest).clip(PITCH, SYMBOLS - 1), symbols)
        return Fragments(symbols, tokens, cues)

    def _labels(self, fragments: Fragments) -> Ints:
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
        bar, first, end = self.corpus.bounds.T
        if beats not in self._odds:
            self._odds[beats] = np.cumsum(self.corpus.weights * (end - first >= beats), dtype=float)
        middle = _choose(random, self._odds[beats], rows)
        return np.minimum(bar[np.maximum(middle - beats // 2, first[middle])], end[middle] - beats)

    def _placed(self, random: np.random.Generator, low: Ints, high: Ints) -> tuple[Ints, Ints]:
        """What takes each row's symbols to tokens, and the lowest pitch of its view."""
        offset = random.integers(-_TRANSPOSITION, _TRANSPOSITION + 1, low.shape)
        shift = PITCH + SPAN // 2 + offset - (low + high) // 2
        shift = np.minimum(np.maximum(shift, PITCH - low), TOKENS - 1 - high)
        octaves = np.round(random.uniform(-0.75, 0.75, low.shape) - shift / 12)
        return shift, 12 * octaves.astype(np.int64)

    def _blur(self, random: np.random.Generator, rows: int, beats: int) -> Floats:
        """None for 30% of rows, full for 10%, and for some rows changing every two beats."""
        pairs = random.random((rows, (beats + 1) // 2)).repeat(2, 1)[:, :beats]
        level = np.where(random.random((rows, 1)) < 0.15, pairs, random.random((rows, 1)))
        return np.sin(((level - 0.3) / 0.6).clip(0, 1) * np.pi / 2)


class PaperBatches(Batches):
    """The paper's data (section 4.1): bars of 4/4, in every key that keeps them in its range."""

    def __init__(self, corpus: Corpus, concept: Concept, space: str, beats: int) -> None:
        super().__init__(corpus, concept, space)
        self.lengths = (beats,)
        bar, _, end = corpus.bounds.T
        starts = np.flatnonzero((bar == np.arange(len(bar))) & (bar + beats <= end))
        where = starts[:, None] + np.arange(beats)
        symbols = corpus.symbols[where]
        high = symbols.max((1, 2)).astype(np.int64)
        spans = high - np.where(symbols >= PITCH, symbols, SYMBOLS).min((1, 2))
        fits = in_common_time(corpus.cues)[where].all(1) & (high >= PITCH)
        self._fitting = starts[fits & (spans < len(PAPER_RANGE))]
        if not len(self._fitting):
            raise RequestError(
                f"the paper's model needs stretches of {beats} beats in 4/4, "
                "and the training or validation tunes have none"
            )
        self._odds[beats] = np.cumsum(corpus.weights[self._fitting], dtype=float)

    def _starts(self, random: np.random.Generator, rows: int, beats: int) -> Ints:
        return self._fitting[_choose(random, self._odds[beats], rows)]

    def _placed(self, random: np.random.Generator, low: Ints, high: Ints) -> tuple[Ints, Ints]:
        shift = random.integers(PITCH + PAPER_RANGE.start - low, PITCH + PAPER_RANGE.stop - high)
        return shift - PAPER_WINDOW.lowest, np.full_like(low, PAPER_WINDOW.lowest)

    def _blur(self, random: np.random.Generator, rows: int, beats: int) -> Floats:
        return np.zeros((rows, beats))


def _choose(random: np.random.Generator, cumulative: Floats, count: int) -> Ints:
    return np.searchsorted(cumulative, (1 - random.random(count)) * cumulative[-1])
