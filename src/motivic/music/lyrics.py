"""Sung words, and how they follow a melody whose notes have changed."""

from bisect import bisect_left
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

from motivic.music.meter import Bar
from motivic.music.note import Note


class Syllable(NamedTuple):
    """What is sung from the note that starts at `start`."""

    start: Fraction
    text: str
    #: Whether its word goes on in the verse's next syllable.
    hyphen: bool = False
    #: From 1.
    verse: int = 1


def carried(
    lyrics: Sequence[Syllable], old: Sequence[Note], new: Sequence[Note], bars: Sequence[Bar]
) -> tuple[Syllable, ...]:
    """The syllables that still have their notes.

    Those are all of them if the pitches are the same, in any rhythm. Otherwise they are the ones
    in each bar whose notes start where they did, or are the same pitches in a new rhythm.
    """
    if _starts(old) == _starts(new):
        return tuple(lyrics)
    groups = [(lyrics, old, new)]
    if _pitches(old) != _pitches(new):
        groups = [*zip(*(_by_bar(each, bars) for each in (lyrics, old, new)), strict=True)]
    kept: list[Syllable] = []
    for sung, before, after in groups:
        if _starts(before) == _starts(after):
            kept += sung
        elif _pitches(before) == _pitches(after):
            moved = dict(zip(_starts(before), _starts(after), strict=True))
            kept += (s._replace(start=moved[s.start]) for s in sung if s.start in moved)
    return tuple(kept)


def _starts(notes: Sequence[Note]) -> list[Fraction]:
    return [note.start for note in notes]


def _pitches(notes: Sequence[Note]) -> list[int]:
    return [note.pitch for note in notes]


def _by_bar(timed: Sequence[Any], bars: Sequence[Bar]) -> list[Any]:
    starts = [float(each.start) for each in timed]  # Fractions are slow to compare.
    edges = [0, *(bisect_left(starts, float(bar.start)) for bar in bars[1:]), len(timed)]
    return [timed[first:stop] for first, stop in pairwise(edges)]
