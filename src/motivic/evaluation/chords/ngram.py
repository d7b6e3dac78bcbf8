"""The baseline for `next`: an interpolated Kneser-Ney 4-gram model of chord changes.

Every n-gram is counted relative to its context's last bass. That is the same as counting it in
all twelve keys, but for the discount, which here is taken once and not twelve times.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from copy import copy
from itertools import product

import numpy as np

from motivic.arrays import Floats, Ints
from motivic.chords.language.vocabulary import Vocabulary
from motivic.harmony import chord_ids

ORDER = 4


class FourGram:
    def __init__(self, songs: Sequence[Ints], vocabulary: Vocabulary, *, once: bool) -> None:
        """With `once`, a 4-gram counts once for each song that has it, however often."""
        self.vocabulary, self.discount = vocabulary, 0.9
        counts: Counter[tuple[int, ...]] = Counter()
        for song in songs:
            grams = [*map(tuple, self._grams(song).tolist())]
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
        for *context, entry in self._grams(changes).tolist():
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

    def _grams(self, changes: Ints) -> Ints:
        padded = np.pad(changes, (ORDER - 2, 0), constant_values=chord_ids.NO_CHORD)
        grams = padded[np.arange(max(len(changes) - 1, 0))[:, None] + np.arange(ORDER)]
        return self.vocabulary.entries(chord_ids.transposed(grams, -grams[:, -2:-1]))
