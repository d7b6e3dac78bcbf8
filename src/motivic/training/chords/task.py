"""The chord model's batches and losses: chords of songs, each with a random amount of context."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from motivic.arrays import Floats, Ints
from motivic.chords.language.context import AFTER, BEFORE, build_context, context_windows
from motivic.chords.language.vocabulary import Vocabulary
from motivic.chords.retrieval.songs import Song
from motivic.harmony import chord_ids
from motivic.harmony.chord_ids import SHAPES
from motivic.training.chords.network import NEIGHBOURS, ChordNetwork
from motivic.training.loop import ValidationResult

_BATCH_SIZE = 768
_VALIDATION_SIZE = 4096
#: The shares of examples that get only a few earlier chords, the later chords, and their style.
_SHORT_SHARE, _TWO_SIDED_SHARE, _STYLED_SHARE = 0.7, 0.35, 0.4
#: The share of chords that gain or lose up to three notes, so that unseen ones embed well.
_ALTERED_SHARE = 0.12
#: The share of dominant sevenths that get other tensions, of which the corpora have few.
_TENSION_SHARE = 0.3
_DOMINANT = chord_ids.of_symbol("C7(no5)") // 12
_TENSIONS = chord_ids.of_pitches((1, 2, 3, 6, 7, 8, 9), 0) // 12
#: The share that get a new bass, so that a chord's notes count for more than its inversion.
_INVERTED_SHARE = 0.3


class Batch(NamedTuple):
    #: For the Skip-gram: the features of the distinct chord shapes, and each example's index there.
    features: Tensor
    shapes: Tensor
    #: The entry at each of `NEIGHBOURS`, or -1 if it doesn't count.
    neighbours: Tensor
    #: The root of each example's chord.
    roots: Tensor
    #: For the language model: the entry to predict, and the fields of its `ChordContext`.
    targets: Tensor
    context: tuple[Tensor, ...]


class ChordSampler:
    """Samples the chord changes of songs, listed by style. Each style gets its share of them."""

    def __init__(
        self, styles: Sequence[Sequence[Song]], shares: Sequence[float], vocabulary: Vocabulary
    ) -> None:
        self.vocabulary = vocabulary
        ids, weights, style_indices = [], [], []
        for number, (songs, share) in enumerate(zip(styles, shares, strict=True), 1):
            own = [
                changes for song in songs if len(changes := _distinct_changes(song, vocabulary)) > 1
            ]
            unscaled = np.concatenate([*map(_repetition_weights, own)])
            ids += own
            weights.append(share * unscaled / unscaled.sum())
            style_indices.append(np.full(len(unscaled), number * (len(styles) > 1)))
        self.ids, self.styles = np.concatenate(ids), np.concatenate(style_indices)
        #: Each chord replaced by the vocabulary's nearest.
        self.in_vocabulary = vocabulary.ids[vocabulary.entries(self.ids)]
        self.chords_before = np.concatenate([np.arange(len(song)) for song in ids])
        self.chords_after = np.concatenate([np.arange(len(song))[::-1] for song in ids])
        self.cumulative = np.cumsum(np.concatenate(weights))

    def sample(self, random: np.random.Generator, count: int, device: torch.device) -> Batch:
        positions = np.searchsorted(self.cumulative, random.random(count) * self.cumulative[-1])
        arrays = (*self._contexts(random, positions), *self._skip_grams(random, positions))
        targets, *context, features, shapes, neighbours, roots = (
            torch.from_numpy(array).to(device) for array in arrays
        )
        return Batch(features, shapes, neighbours, roots, targets, tuple(context))

    def _contexts(self, random: np.random.Generator, positions: Ints) -> tuple[Ints, ...]:
        """The language model's targets, and then the fields of their `ChordContext`."""
        count = len(positions)
        max_before, max_after = self.chords_before[positions], self.chords_after[positions]
        two_sided = (random.random(count) < _TWO_SIDED_SHARE) & (max_after > 0) | (max_before == 0)
        after = np.minimum(random.integers(1, AFTER + 1, count), max_after) * two_sided
        few = random.geometric(0.22, count) - two_sided
        before = np.minimum(np.where(random.random(count) < _SHORT_SHARE, few, BEFORE), max_before)
        style = self.styles[positions] * (random.random(count) < _STYLED_SHARE)
        windows = context_windows(self.in_vocabulary, positions, before, after)
        context, bass = build_context(*windows, self.vocabulary, style)
        targets = chord_ids.transposed(self.in_vocabulary[positions], -bass)
        return self.vocabulary.entries(targets), *context

    def _skip_grams(
        self, random: np.random.Generator, positions: Ints
    ) -> tuple[Floats, Ints, Ints, Ints]:
        """The Skip-gram's part of a `Batch`. Each chord is transposed to a bass of C."""
        vocabulary, offsets = self.vocabulary, np.array(NEIGHBOURS)
        shapes, bass = np.divmod(_augment(self.ids[positions], random), 12)
        distinct, indices = np.unique(shapes, return_inverse=True)
        roots = (vocabulary.roots[vocabulary.entries(self.in_vocabulary[positions])] - bass) % 12
        nearby = self.in_vocabulary.take(positions[:, None] + offsets, mode="clip")
        neighbours = vocabulary.entries(chord_ids.transposed(nearby, -bass[:, None]))
        counted = (
            (offsets >= -self.chords_before[positions, None])
            & (offsets <= self.chords_after[positions, None])
            & (vocabulary.roots[neighbours] != roots[:, None])
        )
        return chord_ids.features(12 * distinct), indices, np.where(counted, neighbours, -1), roots


def _augment(ids: Ints, random: np.random.Generator) -> Ints:
    """Give some of the chords other notes or another bass, as a player might."""
    count, shapes = len(ids), ids // 12
    tense = (shapes & _DOMINANT == _DOMINANT) & (random.random(count) < _TENSION_SHARE)
    shapes = np.where(tense, _DOMINANT | random.integers(SHAPES, size=count) & _TENSIONS, shapes)
    flips = np.cumprod(random.random((3, count)) < np.array([[_ALTERED_SHARE], [0.4], [0.4]]), 0)
    shapes ^= np.bitwise_or.reduce(flips << random.integers(11, size=flips.shape))
    ids = 12 * shapes + ids % 12
    any_tone = (chord_ids.features(ids)[:, 0] * random.random((count, 12))).argmax(1)
    return np.where(random.random(count) < _INVERTED_SHARE, chord_ids.with_bass(ids, any_tone), ids)


def _distinct_changes(song: Song, vocabulary: Vocabulary) -> Ints:
    """A song's changes, without those that the vocabulary can't tell from the chord before."""
    changes = song.changes
    return changes[np.diff(vocabulary.entries(changes), prepend=-1) != 0]


def _repetition_weights(changes: Ints) -> Floats:
    """Weights under which a passage counts for less each time that its song repeats it."""
    passages = [changes[max(end - 3, 0) : end + 1].tobytes() for end in range(len(changes))]
    counts = Counter(passages)
    return np.array([counts[passage] ** -0.5 for passage in passages])


class ChordTask:
    """Both losses, in nats a chord. Validation counts only the language model's."""

    def __init__(
        self,
        network: ChordNetwork,
        train: ChordSampler,
        validation: ChordSampler,
        device: torch.device,
    ) -> None:
        self.network, self.train, self.device = network, train, device
        others = network.vocabulary.roots[:, None] != np.arange(12)
        self.other_roots = torch.from_numpy(others).float().to(device)
        count = min(_VALIDATION_SIZE, 8 * len(validation.ids))
        self.validation_batch = validation.sample(np.random.default_rng(0), count, device)

    def loss(
        self, network: nn.Module, random: np.random.Generator, step: int, progress: float
    ) -> tuple[Tensor, Tensor]:
        batch = self.train.sample(random, _BATCH_SIZE, self.device)
        log_probabilities, probabilities = network(batch.features, *batch.context)
        sides = torch.arange(len(NEIGHBOURS), device=self.device)
        each = log_probabilities[batch.shapes[:, None], sides, batch.neighbours]
        # The Skip-gram's softmax is over chords on other roots only. If an embedding had to rule
        # out its own root, chords that often alternate, as C and Am do, would be pushed apart.
        with torch.autocast(self.device.type, enabled=False):
            normalizer = (log_probabilities.exp() @ self.other_roots + 1e-20).log()
        each = each - normalizer[batch.shapes, :, batch.roots]
        nll = _nll(probabilities, batch)
        return nll - (each * (batch.neighbours >= 0)).mean(), nll

    def validate(self) -> ValidationResult:
        probabilities = self.network.context(*self.validation_batch.context)
        accuracy = (probabilities.argmax(1) == self.validation_batch.targets).float().mean()
        return ValidationResult(
            float(_nll(probabilities, self.validation_batch)), accuracy=float(accuracy)
        )


def _nll(probabilities: Tensor, batch: Batch) -> Tensor:
    return -(probabilities.gather(1, batch.targets[:, None]) + 1e-30).log().mean()
