"""Finds passages that a melody shares with the training tunes, without holding those tunes.

A passage is 16 successive intervals with their rhythm, in any key and at any speed. A Bloom filter
holds their hashes. It never misses one, and takes about 1 new passage in 1,000 for a known one.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from motivic.arrays import Bools, Floats, Ints
from motivic.music import Note

INTERVALS = 16
_PROBES = np.arange(10, dtype=np.uint64)
_BITS_A_PASSAGE = 15

Hashes: TypeAlias = NDArray[np.uint64]


def passage_hashes(pitches: Ints, starts: Floats) -> Hashes:
    """A hash for the passage that starts at each note, as far as whole passages reach."""
    if len(pitches) <= INTERVALS:
        return np.zeros(0, np.uint64)
    intervals, gaps = np.diff(pitches), np.diff(starts)
    ratios = np.rint(12 * np.diff(np.log2(gaps)) + 0.01).astype(np.int64)
    window = np.arange(len(gaps) - INTERVALS + 1)[:, None] + np.arange(INTERVALS)
    values = np.concatenate([intervals[window], ratios[window[:, :-1]]], 1).astype(np.uint64)
    powers = np.full(values.shape[1], 0x9E3779B97F4A7C15, np.uint64).cumprod()
    hashes = values @ powers + np.uint64(1)
    return (hashes ^ hashes >> np.uint64(31)) * np.uint64(0xBF58476D1CE4E5B9)  # type: ignore[no-any-return]


def hashes_of(notes: Sequence[Note]) -> Hashes:
    pitches, starts = [note.pitch for note in notes], [float(note.start) for note in notes]
    return passage_hashes(np.array(pitches, np.int64), np.array(starts))


@dataclass(frozen=True, eq=False)
class CopyFilter:
    bits: NDArray[np.uint8]

    @classmethod
    def of(cls, melodies: Iterable[Sequence[Note]], base: "CopyFilter | None" = None) -> "CopyFilter":
        """A filter of some melodies' passages, and of those in `base`, whose size it then has."""
        hashes = np.unique(np.concatenate([*map(hashes_of, melodies)]))
        size = len(hashes) * _BITS_A_PASSAGE // 8 + 1024
        made = cls(base.bits.copy() if base else np.zeros(size, np.uint8))
        np.bitwise_or.at(made.bits, *made._places(hashes))
        return made

    @classmethod
    def from_bytes(cls, data: bytes) -> "CopyFilter":
        return cls(np.frombuffer(data, np.uint8))

    def holds(self, hashes: Hashes) -> Bools:
        places, masks = self._places(hashes)
        return np.asarray((self.bits[places] & masks).all(1))

    def _places(self, hashes: Hashes) -> tuple[Ints, NDArray[np.uint8]]:
        """(hashes, probes) The byte of each probe, and its bit."""
        stride = hashes[:, None] >> np.uint64(32) | np.uint64(1)
        probes = (hashes[:, None] + stride * _PROBES) % np.uint64(8 * len(self.bits))
        places, bits = np.divmod(probes.astype(np.int64), 8)
        return places, (1 << bits).astype(np.uint8)
