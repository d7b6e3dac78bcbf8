"""The baselines for `next`: a Kneser-Ney 4-gram model of chord changes, alone and with a cache.

Every n-gram is counted relative to its context's last bass. That is the same as counting it in
all twelve keys, but for the discount, which here is taken once and not twelve times.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from itertools import product

import numpy as np

from motivic.arrays import Floats, Ints
from motivic.chords.language.vocabulary import Vocabulary
from motivic.harmony import chord_ids

ORDER = 4
#: The longest context of the cache.
CACHE_ORDER = 8


class FourGram:
    def __init__(self, songs: Sequence[Ints], vocabulary: Vocabulary, *, once: bool) -> None:
        """With `once`, a 4-gram counts once for each song that has it, however often."""
        self.vocabulary, self.discount = vocabulary, 0.9
        counts: Counter[tuple[int, ...]] = Counter()
        for song in songs:
            grams = [*map(tuple, self.grams(song).tolist())]
            counts.update(set(grams) if once else grams)
        #: For each context, the shorter ones too: how often each entry follows.
        self.following: dict[tuple[int, ...], dict[int, int]] = defaultdict(dict)
        for _ in range(ORDER):
            for gram, count in counts.items():
                self.following[gram[:-1]][gram[-1]] = count
            counts = Counter(gram[1:] for gram in counts)

    @classmethod
    def tuned(
        cls, train: Sequence[Ints], validation: Sequence[Ints], vocabulary: Vocabulary
    ) -> "FourGram":
        """The way of counting and the discount that do best on the validation songs."""
        choices = []
        counted = [cls(train, vocabulary, once=once) for once in (False, True)]
        for model, discount in product(counted, (0.6, 0.75, 0.9, 1)):
            choices.append(copy(model))
            choices[-1].discount = discount
        sample = validation[:: len(validation) // 100 + 1]
        return min(choices, key=lambda model: sum(model.nll(s)[0].sum() for s in sample))

    def nll(self, changes: Ints) -> tuple[Floats, Ints]:
        """For each change but the first: -log p, and its rank from 1."""
        nlls, ranks = [], []
        for *context, entry in self.grams(changes).tolist():
            probabilities = self.probabilities(tuple(context))
            nlls.append(-np.log(probabilities[entry]))
            ranks.append((probabilities >= probabilities[entry]).sum())
        return np.array(nlls), np.array(ranks, np.int64)

    def probabilities(self, context: tuple[int, ...]) -> Floats:
        probabilities = np.full(len(self.vocabulary), 1 / len(self.vocabulary))
        for start in range(len(context), -1, -1):
            if counts := self.following.get(context[start:]):
                total = sum(counts.values())
                probabilities *= self.discount * len(counts) / total
                probabilities[[*counts]] += (np.array([*counts.values()]) - self.discount) / total
        probabilities[context[-1]] = 0  # It too is told that the chord changes.
        return probabilities / probabilities.sum()

    def grams(self, changes: Ints) -> Ints:
        """A row of entries for each change but the first, which ends with that change."""
        padded = np.pad(changes, (ORDER - 2, 0), constant_values=chord_ids.NO_CHORD)
        grams = padded[np.arange(max(len(changes) - 1, 0))[:, None] + np.arange(ORDER)]
        return self.vocabulary.entries(chord_ids.transposed(grams, -grams[:, -2:-1]))


class CachedFourGram:
    """The 4-gram under a cache of the song so far: PPM of order 8, interpolated.

    Each context that the song has had mixes its own counts with the next shorter context's
    probabilities, which weigh `escape` for each distinct chord that followed it. A count is not
    passed down to shorter contexts once a longer one has seen the chord (update exclusion).
    """

    def __init__(self, four_gram: FourGram, escapes: tuple[float, float, float]) -> None:
        """`escapes` are for the empty context, for one chord, and for longer contexts."""
        self.four_gram = four_gram
        self.escapes = [*escapes, *escapes[-1:] * (CACHE_ORDER - 2)]

    @classmethod
    def tuned(cls, four_gram: FourGram, validation: Sequence[Ints]) -> "CachedFourGram":
        """With the escapes that do best on the validation songs."""
        choices = [*product((2, 4, 8, 16), (1, 2, 3, 5), (1, 1.5, 2, 3))]
        escapes = np.array([cls(four_gram, choice).escapes for choice in choices]).T
        totals = np.zeros(len(choices))
        for changes in validation[:: len(validation) // 100 + 1]:
            for probabilities, target, caches in _cached_counts(four_gram, changes):
                chance = np.full(len(choices), probabilities[target])
                for counts, escape in zip(caches, escapes, strict=False):
                    weight = escape * max(len(counts), 1)
                    chance = (weight * chance + counts[target]) / (weight + counts.total())
                totals += np.log(chance)
        return cls(four_gram, choices[totals.argmax()])

    def nll(self, changes: Ints) -> tuple[Floats, Ints]:
        """For each change but the first: -log p, and its rank from 1."""
        nlls, ranks = [], []
        for probabilities, target, caches in _cached_counts(self.four_gram, changes):
            for counts, escape in zip(caches, self.escapes, strict=False):
                probabilities *= escape * max(len(counts), 1)
                probabilities[[*counts]] += [*counts.values()]
                probabilities /= probabilities.sum()
            nlls.append(-np.log(probabilities[target]))
            ranks.append((probabilities >= probabilities[target]).sum())
        return np.array(nlls), np.array(ranks, np.int64)


def _cached_counts(
    four_gram: FourGram, changes: Ints
) -> Iterator[tuple[Floats, int, list[Counter[int]]]]:
    """For each change: the 4-gram's probabilities, the entry, and the counts after each context.

    Here an entry is over its own bass, and not relative to the last one.
    """
    song = four_gram.vocabulary.entries(changes).tolist()
    seen: dict[tuple[int, ...], Counter[int]] = defaultdict(Counter, {(): Counter(song[:1])})
    for index, (*context, _) in enumerate(four_gram.grams(changes).tolist(), 1):
        relative = four_gram.probabilities(tuple(context)).reshape(-1, 12)
        orders = range(min(index, CACHE_ORDER) + 1)
        caches = [seen[tuple(song[index - order : index])] for order in orders]
        others = Counter({entry: n for entry, n in caches[0].items() if entry != song[index - 1]})
        known = [others, *filter(None, caches[1:])]
        yield np.roll(relative, song[index - 1] % 12, 1).ravel(), song[index], known
        for counts in reversed(caches):
            counts[song[index]] += 1
            if counts[song[index]] > 1:
                break
