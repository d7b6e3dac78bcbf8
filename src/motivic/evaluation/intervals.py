"""95% intervals by the percentile bootstrap.

Phrases of one tune are alike, so it is whole tunes that are drawn again, and not their phrases.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence

import numpy as np

from motivic.arrays import Floats
from motivic.evaluation.results import Estimate

_RESAMPLES = 1000


def bootstrap(
    rows: Iterable[tuple[Hashable, Sequence[float]]], statistic: Callable[..., Floats]
) -> Estimate:
    """A `statistic` of the sums of some columns. Each row is its tune, and a value for each column.

    Without rows it is not a number, and with one tune it has no interval.
    """
    by_tune = defaultdict(list)
    for tune, values in rows:
        by_tune[tune].append(values)
    if not (count := len(by_tune)):
        return Estimate(math.nan)
    sums = np.array([np.sum(values, 0, dtype=float) for values in by_tune.values()])
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _RESAMPLES)
    with np.errstate(divide="ignore", invalid="ignore"):
        value, resampled = float(statistic(*sums.sum(0))), statistic(*(draws @ sums).T)
    if count == 1 or not len(resampled := resampled[np.isfinite(resampled)]):
        return Estimate(value)
    low, high = np.quantile(resampled, (0.025, 0.975)).tolist()
    return Estimate(value, (low, high))


def mean(rows: Iterable[tuple[Hashable, float]]) -> Estimate:
    """The mean of some values, each with its tune."""
    return bootstrap(((tune, (value, 1)) for tune, value in rows), np.divide)
