"""Do melodies move as real ones do?

The *cost* of some melodies is their negative log-likelihood per note under an interval trigram
model of real tunes. Drones and scales are cheap, so it is read beside the shares of repeated
notes and of leaps (intervals wider than a whole tone).
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from motivic.concepts.symbols import Ints
from motivic.music import Tune

_WIDEST = 13  # all intervals past an octave count as one
_START = 2 * _WIDEST + 1
#: The weight, in counts, of the shorter context's estimate.
_SMOOTHING = 5.0


class Naturalness(NamedTuple):
    cost: float
    repeats: float
    leaps: float


def _trigrams(tunes: Iterable[Tune]) -> Ints:
    """(3, intervals) Each interval's index after the two before it."""
    found = []
    for tune in tunes:
        steps = np.diff([note.pitch for note in tune.notes]).clip(-_WIDEST, _WIDEST) + _WIDEST
        padded = np.concatenate([[_START, _START], steps]).astype(int)
        found.append(np.stack([padded[:-2], padded[1:-1], padded[2:]]))
    return np.hstack(found)


class IntervalTrigrams:
    """An interpolated trigram model of the intervals in real tunes."""

    def __init__(self, tunes: Iterable[Tune]) -> None:
        counts = np.zeros((_START + 1, _START + 1, _START))
        np.add.at(counts, tuple(_trigrams(tunes)), 1)
        odds = np.full(_START, 1 / _START)
        for seen in (counts.sum((0, 1)), counts.sum(0), counts):
            odds = (seen + _SMOOTHING * odds) / (seen.sum(-1, keepdims=True) + _SMOOTHING)
        self._costs = -np.log(odds)

    def measure(self, tunes: Iterable[Tune]) -> Naturalness:
        trigrams = _trigrams(tunes)
        sizes = abs(trigrams[2] - _WIDEST)
        cost = self._costs[tuple(trigrams)].mean()
        return Naturalness(float(cost), float((sizes == 0).mean()), float((sizes > 2).mean()))
