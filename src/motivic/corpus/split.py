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

_SHINGLE = 10  # moves in a run that counts as shared material
_SHARED = 0.25  # the share of the shorter tune's runs that makes two tunes one
_COMMONPLACE = 30  # a run found in more tunes than this says nothing


class Work(Protocol):
    """A tune or a progression."""

    @property
    def name(self) -> str: ...
    @property
    def title(self) -> str: ...
    @property
    def moves(self) -> list[int]:
        """A number from 0 up for each change of pitch or chord, the same in every key."""


_Work = TypeVar("_Work", bound=Work)


def families(pieces: Sequence[Work]) -> list[int]:
    """For each tune, the index of the first that is a version of it, in any key or rhythm.

    Versions share a title or much of their sequence of moves.
    """
    related = UnionFind(len(pieces))
    holders: dict[int, list[int]] = defaultdict(list)
    sizes: list[int] = []
    titled: dict[str, int] = {}
    for index, (piece, title) in enumerate(zip(pieces, _telling_titles(pieces), strict=True)):
        runs = _runs(piece.moves)
        sizes.append(len(runs))
        earlier = (holders[run] for run in runs)
        shared = Counter(other for held in earlier if len(held) <= _COMMONPLACE for other in held)
        for other, count in shared.items():
            if count >= _SHARED * min(len(runs), sizes[other]):
                related.join(index, other)
        if title:
            related.join(index, titled.setdefault(title, index))
        for run in runs:
            holders[run].append(index)
    return related.firsts()


def _telling_titles(pieces: Sequence[Work]) -> list[str]:
    """Each title's letters and digits, unless much of the folder has them, as "Untitled"."""
    titles = ["".join(filter(str.isalnum, p.title.lower().replace("the", ""))) for p in pieces]
    counts = Counter(titles)
    return [title * (counts[title] <= len(pieces) / 4) for title in titles]


def _runs(moves: list[int]) -> set[int]:
    starts = range(max(len(moves) - _SHINGLE, 0) + 1)
    return {hash(tuple(moves[start : start + _SHINGLE])) for start in starts}


def split(pieces: Sequence[_Work]) -> dict[str, list[_Work]]:
    """The tunes of each split. Versions of a tune share the one that their first name draws.

    Names decide, so that reading a tune a little differently doesn't move it to another split.
    In a small folder chance could leave none to validate on, so there the names only set an order.
    """
    firsts = families(pieces)
    lots = {first: _lot(pieces[first].name) for first in firsts}
    if len(lots) < 2:
        raise RequestError("training needs two different tunes or more: one is kept for validation")
    if len(lots) < 100:
        order = sorted(lots, key=lots.__getitem__)
        lots = {first: rank / len(order) for rank, first in enumerate(order)}
        lots[order[-1]] = max(lots[order[-1]], SPLITS["train"])
    bounds = np.cumsum(list(SPLITS.values()))[:-1].round(2)
    splits: dict[str, list[_Work]] = {name: [] for name in SPLITS}
    for piece, first in zip(pieces, firsts, strict=True):
        splits[list(SPLITS)[np.searchsorted(bounds, lots[first], "right")]].append(piece)
    return splits


def _lot(name: str) -> float:
    return int.from_bytes(hashlib.sha256(name.encode(errors="replace")).digest()[:4]) / 2**32
