"""Measures whether melodies move as real ones do.

The *cost* of some melodies is their negative log-likelihood per note under an interval trigram
model of real tunes. Drones and scales are cheap, so it is read beside the shares of repeated
notes and of leaps (intervals wider than a whole tone).
"""

from collections.abc import Iterable
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from motivic.arrays import Ints
from motivic.music import Note, Tune, value_at

_MAX_INTERVAL = 13  # All intervals wider than an octave count as one.
#: The index that pads the start of a melody. It is also the number of intervals.
_START = 2 * _MAX_INTERVAL + 1
#: The weight of the lower-order estimate, in pseudo-counts.
_SMOOTHING = 5.0


class Naturalness(NamedTuple):
    cost: float
    repeats: float
    leaps: float


def _trigrams(melodies: Iterable[ArrayLike]) -> Ints:
    """(3, intervals) Each interval's index after the two before it."""
    found = []
    for pitches in melodies:
        intervals = np.diff(pitches).clip(-_MAX_INTERVAL, _MAX_INTERVAL) + _MAX_INTERVAL
        padded = np.concatenate([[_START, _START], intervals]).astype(int)
        found.append(np.stack([padded[:-2], padded[1:-1], padded[2:]]))
    return np.hstack(found)


class IntervalTrigrams:
    """An interpolated trigram model of the intervals in real tunes, given as their pitches."""

    def __init__(self, melodies: Iterable[ArrayLike]) -> None:
        counts = np.zeros((_START + 1, _START + 1, _START))
        np.add.at(counts, tuple(_trigrams(melodies)), 1)
        probabilities = np.full(_START, 1 / _START)
        for order in (counts.sum((0, 1)), counts.sum(0), counts):
            probabilities = (order + _SMOOTHING * probabilities) / (
                order.sum(-1, keepdims=True) + _SMOOTHING
            )
        self._nll = -np.log(probabilities)

    def measure(self, tunes: Iterable[Tune]) -> Naturalness:
        trigrams = _trigrams([note.pitch for note in tune.notes] for tune in tunes)
        sizes = abs(trigrams[2] - _MAX_INTERVAL)
        cost = self._nll[tuple(trigrams)].mean()
        return Naturalness(float(cost), float((sizes == 0).mean()), float((sizes > 2).mean()))


def in_key_share(tunes: Iterable[Tune]) -> float:
    """The share of notes in the scale of their tune's key signature."""
    notes = ((note, tune.keys) for tune in tunes for note in tune.notes)
    return fmean(note.pitch % 12 in value_at(keys, note.start).scale for note, keys in notes)


def nudged(tune: Tune, share: float, random: np.random.Generator) -> Tune:
    """The tune with a share of its notes moved at random, by up to a third, within its scale."""

    def moved(note: Note) -> Note:
        near = range(max(note.pitch - 4, 0), min(note.pitch + 5, 128))
        scale = value_at(tune.keys, note.start).scale
        pitches = [pitch for pitch in near if pitch != note.pitch and pitch % 12 in scale]
        return note._replace(pitch=pitches[random.integers(len(pitches))])

    return replace(
        tune, notes=tuple(moved(n) if random.random() < share else n for n in tune.notes)
    )
