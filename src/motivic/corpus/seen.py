"""Tells whether a model has seen a tune, or another transcription of it, without holding the tune.

A model lists two fingerprints of each tune. One is a hash of all its intervals. The other is a
bottom-k MinHash sketch of its n-grams of intervals, from which the share of n-grams that it has in
common with any other tune can be estimated.
"""

from base64 import b64decode, b64encode
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from motivic.corpus.piece import Piece
from motivic.corpus.split import MIN_OVERLAP, NGRAM_LENGTH

_SKETCH_SIZE = 24
#: Fewer n-grams in common than this could be chance, whatever share they are.
_MIN_SHARED = 4
#: Begins a sketch, which is then in base 64.
_SKETCH = "~"
_FACTORS = np.full(NGRAM_LENGTH, 0x9E3779B97F4A7C15, np.uint64).cumprod()


def fingerprints(pieces: Iterable[Piece]) -> list[str]:
    """What a model lists of the tunes that it has seen."""
    found: list[str] = []
    for piece in pieces:
        sketch = b64encode(_hashes(piece)[:_SKETCH_SIZE].tobytes()).decode()
        found += piece.fingerprint, _SKETCH + sketch
    return found


class Seen:
    """Models of version 0.1.0 have no sketches, and so know only the very same intervals."""

    def __init__(self, fingerprints: Iterable[str]) -> None:
        self._fingerprints = frozenset(fingerprints)
        texts = (each[1:] for each in self._fingerprints if each.startswith(_SKETCH))
        self._sketches = [np.frombuffer(b64decode(text), "<u4") for text in texts]
        self._holders: dict[int, list[int]] = defaultdict(list)
        for index, sketch in enumerate(self._sketches):
            for value in sketch.tolist():
                self._holders[value].append(index)

    def __contains__(self, piece: Piece) -> bool:
        if piece.fingerprint in self._fingerprints:
            return True
        hashes = _hashes(piece)
        shared = Counter(i for value in hashes.tolist() for i in self._holders.get(value, ()))
        for index, count in shared.items():
            # Up to its largest hash, a sketch has all of its tune's n-grams.
            sketch = self._sketches[index]
            own = int(np.searchsorted(hashes, sketch[-1], "right"))
            if count >= max(MIN_OVERLAP * min(len(sketch), own), _MIN_SHARED):
                return True
        return False


def _hashes(piece: Piece) -> NDArray[np.uint32]:
    """The distinct hashes of a tune's n-grams, smallest first."""
    moves = np.array(piece.moves, np.uint64)
    if len(moves) < NGRAM_LENGTH:
        return np.zeros(0, "<u4")
    sums = sliding_window_view(moves, NGRAM_LENGTH) @ _FACTORS
    return np.unique((sums ^ sums >> 31) * _FACTORS[0] >> 32).astype("<u4")
