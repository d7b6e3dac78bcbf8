"""Logit biases: preferences that, unlike constraints, the model may overrule. All are in nats."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from motivic.arrays import Bools, Floats, Ints
from motivic.concepts.concept import StepConcept
from motivic.concepts.pitch_window import TOKENS
from motivic.concepts.symbols import PITCH, SLOTS


class Choices(NamedTuple):
    """What one run of the decoder chooses among."""

    #: The symbol or label that each choice stands for.
    values: Ints
    #: The model's token for each.
    tokens: Ints
    rows: int
    #: (slots,) Where there is a choice to make.
    open: Bools


class LogitBias(ABC):
    """Adds to the logits at each slot, and may depend on the choices so far."""

    def start(self, choices: Choices) -> None:
        """Get ready for a run of the decoder."""
        self.choices = choices

    @abstractmethod
    def logits(self, slot: int) -> Floats:
        """(rows, choices) or (choices,). It is called once for each open slot, in order."""

    def advance(self, slot: int, chosen: Ints) -> None:  # noqa: B027
        """Take note of each row's choice. Slots where every row must hold are skipped."""


class StaticBias(ABC):
    """Depends only on the slot and the symbol, so the mask's backward pass can plan for it."""

    @abstractmethod
    def weigh(self, weights: Floats, symbols: Ints) -> None:
        """Multiply `weights`, which is (slots, groups, symbols), by the bias's exponential."""


class ChordToneBias(StaticBias):
    """Discourages a note on the beat that is not in the beat's chord. `chords` is (beats, 12)."""

    def __init__(self, chords: Bools, nats: float) -> None:
        self.chords, self.nats = chords, nats

    def weigh(self, weights: Floats, symbols: Ints) -> None:
        outside = self.chords[:, (symbols[PITCH:] - PITCH) % 12] < self.chords.any(1, keepdims=True)
        weights[::SLOTS, :, PITCH:] *= np.exp(-self.nats * outside)[:, None]


#: Intervals fall into five classes. These are the widest, in semitones, of the first four.
_WIDEST = np.array([0, 2, 4, 7])
#: Each class's share of the intervals in the training tunes.
_CORPUS_SHARES = np.array([0.18, 0.48, 0.19, 0.11, 0.04])
#: The corpus counts as this many intervals beside the melodies' own.
_PSEUDO_COUNT = 10
_STRENGTH = 0.7
_TOKENS = np.arange(TOKENS)
#: The class of the interval between two tokens, and a sixth class if either has no pitch.
_CLASSES = np.where(
    np.minimum(_TOKENS[:, None], _TOKENS) >= PITCH,
    np.searchsorted(_WIDEST, abs(_TOKENS[:, None] - _TOKENS)),
    len(_CORPUS_SHARES),
)


def interval_nats(melodies: Sequence[Ints], *, leaps: float, repeats: float = 0) -> Floats:
    """For each class of interval, how much more usual it is in some melodies than in the corpus.

    Far from any real latent, a decoder falls back on the average tune. With these, two hymns blend
    by step and two reels by arpeggio. `leaps` and `repeats` are extra nats for those classes.
    """
    sizes = np.concatenate([abs(pitches[1:] - pitches[:-1]) for pitches in melodies])
    counts = np.bincount(_WIDEST.searchsorted(sizes), minlength=len(_CORPUS_SHARES))
    shares = (counts + _PSEUDO_COUNT * _CORPUS_SHARES) / (len(sizes) + _PSEUDO_COUNT)
    nats = _STRENGTH * np.log(shares / _CORPUS_SHARES) + (repeats, 0, leaps, leaps, leaps)
    return np.array([*(nats - shares @ nats), 0], np.float32)


class IntervalPrior(LogitBias):
    """Adds `interval_nats` for the interval from the last note, and `note_nats` for any note."""

    def __init__(self, nats: Floats, note_nats: float = 0) -> None:
        self.nats, self.note_nats = nats, note_nats

    def start(self, choices: Choices) -> None:
        tokens = choices.tokens
        self._is_note = tokens >= PITCH
        # A row for each last choice. The first choice is a hold, which stands for no note yet.
        self._table = self.nats.take(_CLASSES.take(tokens, 0).take(tokens, 1))
        self._table += np.float32(self.note_nats) * self._is_note
        self._last = np.zeros(choices.rows, np.int64)

    def logits(self, slot: int) -> Floats:
        return self._table.take(self._last, 0)

    def advance(self, slot: int, chosen: Ints) -> None:
        np.putmask(self._last, self._is_note.take(chosen), chosen)


class LabelIntervalPrior(LogitBias):
    """The same for labels that name no pitch. Each has the mean nats of its intervals."""

    def __init__(self, concept: StepConcept, nats: Floats, note_nats: float = 0) -> None:
        self.concept, self.nats, self.note_nats = concept, nats, note_nats

    def start(self, choices: Choices) -> None:
        middle = TOKENS // 2
        classes = _CLASSES[middle, PITCH:]
        shares = _CORPUS_SHARES[classes] / np.bincount(classes)[classes]
        emits = (self.concept.table[middle, PITCH:TOKENS] == choices.tokens[:, None]) * shares
        nats = emits @ self.nats[classes] / np.maximum(emits.sum(1), 1e-9)
        nats += self.note_nats * (choices.tokens >= self.concept.first_note_label)
        self._logits = nats.astype(np.float32)

    def logits(self, slot: int) -> Floats:
        return self._logits


def label_interval_prior(concept: StepConcept, nats: Floats, note_nats: float = 0) -> LogitBias:
    """The interval prior that suits a concept's labels."""
    if concept.names_pitches:
        return IntervalPrior(nats, note_nats)
    return LabelIntervalPrior(concept, nats, note_nats)
