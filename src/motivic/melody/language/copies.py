"""Finds passages that a melody shares with the training tunes, without holding those tunes.

A passage is 16 successive intervals with their rhythm, in any key and at any speed. A blocked Bloom
filter holds their hashes. It never misses one, and mistakes about 1 new passage in 250.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from motivic.arrays import Bools, Floats, Ints
from motivic.music import Note

INTERVALS = 16
_BITS_A_PASSAGE = 16
_ODD = 0x9E3779B97F4A7C15 - 2**64
#: A hash is a sum of the intervals, and then of the ratios of successive gaps, times these.
_FACTORS = np.full(2 * INTERVALS - 1, _ODD).cumprod()
#: Words with three bits set. A hash picks two of them.
_PATTERNS = np.bitwise_or.reduce(1 << (np.arange(1, 4097)[:, None] * _FACTORS[:3] >> 58 & 63), 1)

#: 64 bits each, which overflow freely.
Hashes: TypeAlias = NDArray[np.int64]


def passage_hashes(pitches: Ints, starts: Floats) -> Hashes:
    """A hash for the passage that starts at each note, as far as whole passages reach."""
    if len(pitches) <= INTERVALS:
        return np.zeros(0, np.int64)
    intervals = np.correlate(np.diff(pitches).astype(np.int64), _FACTORS[:INTERVALS])
    return intervals + np.correlate(_ratios(starts), _FACTORS[INTERVALS:])


def next_hashes(pitches: Floats, starts: Floats, candidates: Ints, start: float) -> Hashes:
    """(rows, candidates) The hash of each row's 16 notes with one more that starts at `start`."""
    known = pitches.astype(np.int64)
    ratios = _ratios(np.concatenate([starts, np.full((len(starts), 1), start)], 1))
    base = (known[:, 1:] - known[:, :-1]) @ _FACTORS[: INTERVALS - 1] + ratios @ _FACTORS[
        INTERVALS:
    ]
    return base[:, None] + (candidates - known[:, -1:]) * _FACTORS[INTERVALS - 1]


def hashes_of(notes: Sequence[Note]) -> Hashes:
    pitches, starts = [note.pitch for note in notes], [float(note.start) for note in notes]
    return passage_hashes(np.array(pitches, np.int64), np.array(starts))


def _ratios(starts: Floats) -> Ints:
    sizes = np.log2(starts[..., 1:] - starts[..., :-1])
    return np.rint(12 * (sizes[..., 1:] - sizes[..., :-1])).astype(np.int64)


@dataclass(frozen=True, eq=False)
class CopyFilter:
    words: Ints

    @classmethod
    def of(cls, melodies: Iterable[Sequence[Note]]) -> "CopyFilter":
        hashes = np.unique(np.concatenate([*map(hashes_of, melodies)]))
        return cls(np.zeros(len(hashes) * _BITS_A_PASSAGE // 64 + 128, np.int64)).with_hashes(
            hashes
        )

    def with_hashes(self, hashes: Hashes) -> "CopyFilter":
        """A filter of the same size that holds these too."""
        words = self.words.copy()
        np.bitwise_or.at(words, *self._places(hashes))
        return CopyFilter(words)

    @classmethod
    def from_bytes(cls, data: bytes) -> "CopyFilter":
        return cls(np.frombuffer(data, "<i8"))

    def to_bytes(self) -> bytes:
        return self.words.astype("<i8").tobytes()

    def holds(self, hashes: Hashes) -> Bools:
        places, bits = self._places(hashes)
        return self.words.take(places) & bits == bits

    def _places(self, hashes: Hashes) -> tuple[Ints, Ints]:
        """The word of each hash, and the bits that it sets there."""
        mixed = (hashes ^ hashes >> 31) * _ODD + _ODD
        bits = _PATTERNS.take(mixed >> 52) | _PATTERNS.take(mixed >> 40 & 4095)
        return (mixed >> 8 & 0xFFFFFFFF) % len(self.words), bits
