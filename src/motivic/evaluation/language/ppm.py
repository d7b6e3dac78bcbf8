"""A baseline for predicting pitch, after IDyOM (Pearce 2005).

Prediction by partial matching (PPM) with interpolated smoothing and update exclusion. A long-term
model counts a corpus, and a short-term model the tune so far. Each runs on two viewpoints: the
interval, and the interval linked with the scale degree. The four predictions are multiplied, with
more weight for those of low entropy.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from motivic.arrays import Floats, Ints
from motivic.music import Tune, value_at

_WIDEST = 24
_INTERVALS = 2 * _WIDEST + 1
#: The order bounds that tuning chooses among.
CORPUS_ORDERS, TUNE_ORDERS = (1, 2, 3, 5), (1, 3, 6, 12)
#: For the same: the weights of a context's escape, where PPM's method C has 1.
ESCAPES = (1.0, 3.0)


class Settings(NamedTuple):
    """The orders and escapes are indices into their choices."""

    corpus_order: int
    corpus_escape: int
    tune_order: int
    tune_escape: int
    #: The exponent of relative entropy in a prediction's weight, and the sum of the weights.
    bias: float
    sharpness: float


class Counts:
    def __init__(self, orders: Sequence[int]) -> None:
        self._orders = orders
        self._seen: dict[tuple[int, ...], Counter[int]] = defaultdict(Counter)

    def add(self, context: tuple[int, ...], interval: int) -> None:
        for order in range(min(len(context), self._orders[-1]), -1, -1):
            counts = self._seen[context[len(context) - order :]]
            counts[interval] += 1
            if counts[interval] > 1:  # update exclusion
                break

    def predict(self, context: tuple[int, ...]) -> Floats:
        """(order bounds, escapes, intervals)"""
        blended, by_order = np.full((len(ESCAPES), _INTERVALS), 1 / _INTERVALS), []
        for order in range(min(len(context), self._orders[-1]) + 1):
            if counts := self._seen.get(context[len(context) - order :]):
                escape = np.array(ESCAPES)[:, None] * len(counts)
                blended = blended * escape
                blended[:, [*counts]] += [*counts.values()]
                blended /= counts.total() + escape
            by_order.append(blended)
        return np.array([by_order[min(order, len(by_order) - 1)] for order in self._orders])


def _events(tune: Tune) -> Iterator[tuple[list[tuple[int, ...]], int]]:
    """For each note but the first, its context in each viewpoint, and its interval."""
    pitches = np.array([note.pitch for note in tune.notes])
    keys = [value_at(tune.keys, note.start) for note in tune.notes]
    degrees = (pitches - [7 * key.fifths for key in keys]) % 12
    intervals = np.append(0, np.diff(pitches)).clip(-_WIDEST, _WIDEST) + _WIDEST
    viewpoints = intervals.tolist(), (intervals * 12 + degrees).tolist()
    for index in range(1, len(pitches)):
        first = max(index - TUNE_ORDERS[-1], 0)
        plain, linked = (tuple(viewpoint[first:index]) for viewpoint in viewpoints)
        # The shortest linked context is the degree alone, so a step is always taken within the key.
        yield [plain, (*linked, int(degrees[index - 1]))], int(intervals[index])


class Predictions(NamedTuple):
    """The logarithms of every prediction for some notes, under every setting."""

    #: Each is (notes, viewpoints, order bounds, escapes, intervals).
    corpus: Floats
    tune: Floats
    intervals: Ints

    def bits(self, settings: Settings) -> Floats:
        corpus = self.corpus[:, :, settings.corpus_order, settings.corpus_escape]
        logs = np.concatenate(
            [corpus, self.tune[:, :, settings.tune_order, settings.tune_escape]], 1
        )
        weights = (-(np.exp(logs) * logs).sum(2, keepdims=True)) ** -settings.bias
        mixed = (logs * weights).sum(1) * (settings.sharpness / weights.sum(1))
        chosen = mixed[np.arange(len(mixed)), self.intervals]
        return (np.log(np.exp(mixed).sum(1)) - chosen) / np.log(2)

    def tuned(self) -> Settings:
        """The settings with the fewest bits, by coordinate descent."""
        corpus, tune, escapes = (range(len(each)) for each in (CORPUS_ORDERS, TUNE_ORDERS, ESCAPES))
        choices = corpus, escapes, tune, escapes, (0, 0.5, 1, 2, 4), (0.9, 1, 1.1, 1.2, 1.35, 1.5)
        best = Settings(2, 0, 2, 0, 1, 1)
        for _, (name, values) in product(range(2), zip(Settings._fields, choices, strict=True)):
            tried = [best._replace(**{name: value}) for value in values]  # type: ignore[arg-type]
            best = min(tried, key=lambda settings: self.bits(settings).mean())
        return best


class Ppm:
    def __init__(self, corpus: Iterable[Tune]) -> None:
        self._corpus = [Counts(CORPUS_ORDERS), Counts([order + 1 for order in CORPUS_ORDERS])]
        for tune in corpus:
            for contexts, interval in _events(tune):
                for counts, context in zip(self._corpus, contexts, strict=True):
                    counts.add(context, interval)

    def predict(self, tunes: Iterable[Tune]) -> Predictions:
        """For each note of the tunes but their first."""
        long_term, short_term, intervals = [], [], []
        for tune in tunes:
            own = [Counts(TUNE_ORDERS), Counts([order + 1 for order in TUNE_ORDERS])]
            for contexts, interval in _events(tune):
                long_term.append([*map(Counts.predict, self._corpus, contexts)])
                short_term.append([*map(Counts.predict, own, contexts)])
                intervals.append(interval)
                for counts, context in zip(own, contexts, strict=True):
                    counts.add(context, interval)
        corpus, own_logs = (np.log(np.array(e)).astype(np.float32) for e in (long_term, short_term))
        return Predictions(corpus, own_logs, np.array(intervals))
