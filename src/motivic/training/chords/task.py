"""What a chord model learns from: places in songs, with more or less of what surrounds them."""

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

_BATCH = 768
_HELD = 4096
#: The shares of places that are seen with a short past, with what follows, and with their style.
_SHORT, _TWO_SIDED, _STYLED = 0.7, 0.35, 0.4
#: The share of chords that gain or lose up to three notes, so that unseen ones embed well.
_ALTERED = 0.12
#: The share of dominant sevenths that get other tensions, of which the corpora have few.
_TENSE = 0.3
_DOMINANT = chord_ids.of_symbol("C7(no5)") // 12
_TENSIONS = chord_ids.of_pitches((1, 2, 3, 6, 7, 8, 9), 0) // 12
#: The share that get a new bass, so that a chord's notes count for more than its inversion.
_INVERTED = 0.3


class Batch(NamedTuple):
    #: The different shapes at the places, and which each place has.
    features: Tensor
    shapes: Tensor
    #: The entry at each of `NEIGHBOURS`, or -1.
    neighbours: Tensor
    #: The root of the chord at the place.
    roots: Tensor
    answers: Tensor
    situation: tuple[Tensor, ...]


class Places:
    """Every change of some songs, by style. Each style is drawn with its share."""

    def __init__(
        self, styles: Sequence[Sequence[Song]], shares: Sequence[float], vocabulary: Vocabulary
    ) -> None:
        self.vocabulary = vocabulary
        heard, weights, numbers = [], [], []
        for number, (songs, share) in enumerate(zip(styles, shares, strict=True), 1):
            own = [changes for song in songs if len(changes := _distinct(song, vocabulary)) > 1]
            novelty = np.concatenate([*map(_novelty, own)])
            heard += own
            weights.append(share * novelty / novelty.sum())
            numbers.append(np.full(len(novelty), number * (len(styles) > 1)))
        self.heard, self.styles = np.concatenate(heard), np.concatenate(numbers)
        self.known = vocabulary.ids[vocabulary.entries(self.heard)]
        self.since = np.concatenate([np.arange(len(song)) for song in heard])
        self.until = np.concatenate([np.arange(len(song))[::-1] for song in heard])
        self.bounds = np.cumsum(np.concatenate(weights))

    def draw(self, random: np.random.Generator, count: int, device: torch.device) -> Batch:
        places = np.searchsorted(self.bounds, random.random(count) * self.bounds[-1])
        since, until, known = self.since[places], self.until[places], self.known[places]
        two_sided = (random.random(count) < _TWO_SIDED) & (until > 0) | (since == 0)
        afters = np.minimum(random.integers(1, AFTER + 1, count), until) * two_sided
        short = random.geometric(0.22, count) - two_sided
        befores = np.minimum(np.where(random.random(count) < _SHORT, short, BEFORE), since)
        style = self.styles[places] * (random.random(count) < _STYLED)
        around = context_windows(self.known, places, befores, afters)
        inputs, bass = build_context(*around, self.vocabulary, style)
        answers = self.vocabulary.entries(chord_ids.transposed(known, -bass))

        centres = _disguised(self.heard[places], random)
        low = centres % 12
        shapes, which = np.unique(centres // 12, return_inverse=True)
        steps = np.array(NEIGHBOURS)
        near = chord_ids.transposed(
            self.known.take(places[:, None] + steps, mode="clip"), -low[:, None]
        )
        inside = (-since[:, None] <= steps) & (steps <= until[:, None])
        neighbours = self.vocabulary.entries(near)
        roots = (self.vocabulary.roots[self.vocabulary.entries(known)] - low) % 12
        inside &= self.vocabulary.roots[neighbours] != roots[:, None]

        skip_gram = (
            chord_ids.features(12 * shapes),
            which,
            np.where(inside, neighbours, -1),
            roots,
        )
        tensors = [torch.from_numpy(array).to(device) for array in (*skip_gram, answers, *inputs)]
        return Batch._make([*tensors[:5], tuple(tensors[5:])])


def _disguised(heard: Ints, random: np.random.Generator) -> Ints:
    """Some of the sounds with other notes or another bass, as a player might have them."""
    count, shapes = len(heard), heard // 12
    tense = (shapes & _DOMINANT == _DOMINANT) & (random.random(count) < _TENSE)
    shapes = np.where(tense, _DOMINANT | random.integers(SHAPES, size=count) & _TENSIONS, shapes)
    tries = np.cumprod(random.random((3, count)) < np.array([[_ALTERED], [0.4], [0.4]]), 0)
    shapes ^= np.bitwise_or.reduce(tries << random.integers(11, size=tries.shape))
    heard = 12 * shapes + heard % 12
    any_tone = (chord_ids.features(heard)[:, 0] * random.random((count, 12))).argmax(1)
    return np.where(random.random(count) < _INVERTED, chord_ids.with_bass(heard, any_tone), heard)


def _distinct(song: Song, vocabulary: Vocabulary) -> Ints:
    """A song's changes, but for those that the vocabulary can't tell from the chord before."""
    changes = song.changes
    return changes[np.diff(vocabulary.entries(changes), prepend=-1) != 0]


def _novelty(changes: Ints) -> Floats:
    """Weights under which a passage counts for less each time that its song repeats it."""
    passages = [changes[max(place - 3, 0) : place + 1].tobytes() for place in range(len(changes))]
    counts = Counter(passages)
    return np.array([counts[passage] ** -0.5 for passage in passages])


class Harmony:
    """Both losses, in nats a chord. Checks count only the one for the chord at a place."""

    def __init__(
        self, network: ChordNetwork, train: Places, validation: Places, device: torch.device
    ) -> None:
        self.network, self.train, self.device = network, train, device
        others = network.vocabulary.roots[:, None] != np.arange(12)
        self.other_roots = torch.from_numpy(others).float().to(device)
        count = min(_HELD, 8 * len(validation.heard))
        self.held = validation.draw(np.random.default_rng(0), count, device)

    def loss(
        self, network: nn.Module, random: np.random.Generator, step: int, progress: float
    ) -> tuple[Tensor, Tensor]:
        batch = self.train.draw(random, _BATCH, self.device)
        log_chances, chances = network(batch.features, *batch.situation)
        sides = torch.arange(len(NEIGHBOURS), device=self.device)
        each = log_chances[batch.shapes[:, None], sides, batch.neighbours]
        # Only neighbours on another root count. Were "never itself" part of what an embedding has
        # to say, chords that often alternate, as C and Am do, would be pushed apart.
        with torch.autocast(self.device.type, enabled=False):
            elsewhere = (log_chances.exp() @ self.other_roots + 1e-20).log()
        each = each - elsewhere[batch.shapes, :, batch.roots]
        surprise = _surprise(chances, batch)
        return surprise - (each * (batch.neighbours >= 0)).mean(), surprise

    def validate(self) -> ValidationResult:
        chances = self.network.context(*self.held.situation)
        right = (chances.argmax(1) == self.held.answers).float().mean()
        return ValidationResult(float(_surprise(chances, self.held)), accuracy=float(right))


def _surprise(chances: Tensor, batch: Batch) -> Tensor:
    return -(chances.gather(1, batch.answers[:, None]) + 1e-30).log().mean()
