"""Splits tunes for training, validation and testing, with the versions of a tune kept together."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Protocol, TypeVar

import numpy as np

from motivic.analysis.union_find import UnionFind
from motivic.errors import RequestError

#: The paper's proportions (ExtRes section 4.1).
SPLITS = {"train": 0.85, "validation": 0.10, "test": 0.05}

#: Tunes are compared by their n-grams of this many intervals.
NGRAM_LENGTH = 10
#: Two tunes are versions of one if they have this share of the shorter one's n-grams in common.
MIN_OVERLAP = 0.25
#: An n-gram that is in more tunes than this is ignored.
_MAX_OCCURRENCES = 30


class Work(Protocol):
    """A tune or a progression."""

    @property
    def name(self) -> str: ...
    @property
    def title(self) -> str: ...
    @property
    def moves(self) -> list[int]:
        """Each melodic interval or chord change, as a non-negative number that suits any key."""


_Work = TypeVar("_Work", bound=Work)


def families(pieces: Sequence[Work]) -> list[int]:
    """For each tune, the index of the first that is a version of it, in any key or rhythm.

    Versions share a title or many of their n-grams.
    """
    related = UnionFind(len(pieces))
    tunes_with: dict[int, list[int]] = defaultdict(list)
    sizes: list[int] = []
    first_with_title: dict[str, int] = {}
    for index, (piece, title) in enumerate(zip(pieces, _distinctive_titles(pieces), strict=True)):
        ngrams = _ngram_hashes(piece.moves)
        sizes.append(len(ngrams))
        earlier = (tunes_with[ngram] for ngram in ngrams)
        shared = Counter(
            other for indices in earlier if len(indices) <= _MAX_OCCURRENCES for other in indices
        )
        for other, count in shared.items():
            if count >= MIN_OVERLAP * min(len(ngrams), sizes[other]):
                related.join(index, other)
        if title:
            related.join(index, first_with_title.setdefault(title, index))
        for ngram in ngrams:
            tunes_with[ngram].append(index)
    return related.firsts()


def _distinctive_titles(pieces: Sequence[Work]) -> list[str]:
    """Normalized titles. One that over a quarter of the tunes have, like "Untitled", is empty."""
    titles = ["".join(filter(str.isalnum, p.title.lower().replace("the", ""))) for p in pieces]
    counts = Counter(titles)
    return [title * (counts[title] <= len(pieces) / 4) for title in titles]


def _ngram_hashes(moves: list[int]) -> set[int]:
    starts = range(max(len(moves) - NGRAM_LENGTH, 0) + 1)
    return {hash(tuple(moves[start : start + NGRAM_LENGTH])) for start in starts}


def split(pieces: Sequence[_Work]) -> dict[str, list[_Work]]:
    """Split the tunes. All versions of a tune go where a hash of the first one's name says.

    Names decide, so that reading a tune a little differently doesn't move it to another split.
    In a small folder that could leave none to validate on, so there the hashes only set an order.
    """
    firsts = families(pieces)
    draws = {first: _hash_to_unit_interval(pieces[first].name) for first in firsts}
    if len(draws) < 2:
        raise RequestError("training needs two different tunes or more: one is kept for validation")
    if len(draws) < 100:
        order = sorted(draws, key=draws.__getitem__)
        draws = {first: rank / len(order) for rank, first in enumerate(order)}
        draws[order[-1]] = max(draws[order[-1]], SPLITS["train"])
    bounds = np.cumsum(list(SPLITS.values()))[:-1].round(2)
    splits: dict[str, list[_Work]] = {name: [] for name in SPLITS}
    for piece, first in zip(pieces, firsts, strict=True):
        splits[list(SPLITS)[np.searchsorted(bounds, draws[first], "right")]].append(piece)
    return splits


def _hash_to_unit_interval(name: str) -> float:
    return int.from_bytes(hashlib.sha256(name.encode(errors="replace")).digest()[:4]) / 2**32
