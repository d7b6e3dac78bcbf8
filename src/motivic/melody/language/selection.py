"""Chooses among the melodies that were drawn: sound ones, which differ from each other."""

from collections import Counter
from itertools import chain
from typing import NamedTuple

from motivic.arrays import Ints

#: One row in this many is chosen with no regard to the consensus, so that some contrast.
CONTRAST = 4


class Candidate(NamedTuple):
    symbols: Ints
    #: The slot and the symbol of each new note.
    notes: frozenset[tuple[int, int]]
    faults: float
    #: Whether it was drawn to contrast with the given notes: see `CONTRAST`.
    contrasts: bool


def ranked(candidates: list[Candidate], *, by_consensus: bool) -> list[Candidate]:
    """Those with the fewest faults come first, and of those the ones most like all the others.

    That is minimum Bayes risk decoding. It drops stray melodies that ignore the given notes, and
    unlike likelihood it doesn't favour dull ones. With no given notes there is no consensus.
    """
    counts = Counter(chain.from_iterable(each.notes for each in candidates))
    usual = counts.total() / max(len(candidates), 1)

    def consensus(each: Candidate) -> float:
        return sum(counts[note] - 1 for note in each.notes) / max(len(each.notes) + usual, 1)

    if by_consensus:
        others = [each for each in candidates if each.contrasts]
        candidates = [each for each in candidates if not each.contrasts]
        candidates.sort(key=consensus, reverse=True)
        for place, each in enumerate(others, 1):
            candidates.insert(place * CONTRAST - 1, each)
    return sorted(candidates, key=lambda each: each.faults)


def distinct(
    candidates: list[Candidate], n: int, old: frozenset[tuple[int, int]], most: float
) -> list[Candidate]:
    """The first `n` that share at most `most` of their notes with each other, and aren't `old`."""
    chosen: list[Candidate] = []
    for each in candidates:
        size = len(each.notes)
        alike = (2 * len(each.notes & o.notes) > most * (size + len(o.notes)) for o in chosen)
        if len(chosen) < n and each.notes != old and not any(alike):
            chosen.append(each)
    return chosen
