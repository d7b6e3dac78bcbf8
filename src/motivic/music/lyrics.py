"""Sung words, and how they follow a melody whose notes have changed."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import groupby, pairwise
from operator import attrgetter
from typing import Any, NamedTuple

from motivic.music.meter import Bar
from motivic.music.note import Note

#: A longer run of notes without words is taken to be instrumental.
_LONGEST_MELISMA = 24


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
    """The syllables on a melody's new notes.

    If the pitches are the same, each note keeps its syllable, in any rhythm. Otherwise each bar's
    syllables go in order to its nearest new notes. Only a bar with no notes loses its words.
    """
    if _starts(old) == _starts(new):
        return tuple(lyrics)
    groups = [(lyrics, old, new)]
    if _pitches(old) != _pitches(new):
        groups = [*zip(*(_by_bar(each, bars) for each in (lyrics, old, new)), strict=True)]
    kept: list[Syllable] = []
    for sung, before, after in groups:
        if not sung or _starts(before) == _starts(after):
            kept += sung
        elif _pitches(before) == _pitches(after):
            moved = dict(zip(_starts(before), _starts(after), strict=True))
            kept += (s._replace(start=moved[s.start]) for s in sung if s.start in moved)
        elif after:
            kept += _refitted(sung, _starts(after))
    return tuple(kept)


def melismas(notes: Sequence[Note], lyrics: Sequence[Syllable]) -> Iterator[tuple[int, range]]:
    """The verse of each syllable that is held over several notes, and the indexes of those notes.

    A syllable is held until its verse's next one or a rest. If only other verses go on, it is not.
    """
    if not lyrics:
        return
    places = {float(note.start): index for index, note in enumerate(notes)}
    verses: dict[int, set[int]] = {}
    for each in lyrics:
        verses.setdefault(places.get(float(each.start), len(notes)), set()).add(each.verse)
    for first, sung in verses.items():
        for verse in sung:
            stop, limit = first + 1, min(first + _LONGEST_MELISMA + 1, len(notes))
            while stop < limit and verse not in verses.get(stop, ()):
                if notes[stop - 1].end < notes[stop].start:
                    break
                stop += 1
            if verse not in verses.get(stop, ()):
                stop = next((i for i in range(first + 1, stop) if i in verses), stop)
            if 1 < stop - first <= _LONGEST_MELISMA:
                yield verse, range(first, stop)


def _refitted(sung: Sequence[Syllable], onsets: Sequence[Fraction]) -> list[Syllable]:
    """A bar's syllables on other onsets. Where those are too few, syllables share a note."""
    columns = [[*group] for _, group in groupby(sung, attrgetter("start"))]
    old, new = [float(column[0].start) for column in columns], [*map(float, onsets)]
    if len(old) <= len(new):
        places = _nearest_in_order(old, new)
    else:
        firsts = [0, *(1 + index for index in _nearest_in_order(new[1:], old[1:]))]
        places = [bisect_right(firsts, index) - 1 for index in range(len(old))]
    found: dict[tuple[int, int], Syllable] = {}
    for place, column in zip(places, columns, strict=True):
        for _, text, hyphen, verse in column:
            before = found.get((place, verse))
            joined = before.text + " " * (not before.hyphen) + text if before else text
            found[place, verse] = Syllable(onsets[place], joined, hyphen, verse)
    return [found[key] for key in sorted(found)]


def _nearest_in_order(few: Sequence[float], many: Sequence[float]) -> list[int]:
    """For each of `few`, the index of the nearest of `many` that leaves enough for the rest."""
    chosen = [-1]
    for taken, time in enumerate(few):
        free = range(chosen[-1] + 1, len(many) - len(few) + taken + 1)
        after = bisect_left(many, time, free[0], free[-1])
        is_earlier = after > free[0] and time - many[after - 1] <= many[after] - time
        chosen.append(after - is_earlier)
    return chosen[1:]


def _starts(notes: Sequence[Note]) -> list[Fraction]:
    return [note.start for note in notes]


def _pitches(notes: Sequence[Note]) -> list[int]:
    return [note.pitch for note in notes]


def _by_bar(timed: Sequence[Any], bars: Sequence[Bar]) -> list[Any]:
    starts = [float(each.start) for each in timed]  # Fractions are slow to compare.
    edges = [0, *(bisect_left(starts, float(bar.start)) for bar in bars[1:]), len(timed)]
    return [timed[first:stop] for first, stop in pairwise(edges)]
