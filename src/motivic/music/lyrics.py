"""Sung words, and how they follow a melody whose notes have changed."""

from bisect import bisect_right
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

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
    if [note.start for note in old] == [note.start for note in new]:
        return tuple(lyrics)
    groups = [(old, new)]
    if _pitches(old) != _pitches(new):
        groups = [*zip(_by_bar(old, bars), _by_bar(new, bars), strict=True)]
    moved: dict[Fraction, Fraction] = {}
    for before, after in groups:
        starts = [note.start for note in before], [note.start for note in after]
        if starts[0] == starts[1] or _pitches(before) == _pitches(after):
            moved.update(zip(*starts, strict=True))
    return tuple(each._replace(start=moved[each.start]) for each in lyrics if each.start in moved)


def _pitches(notes: Sequence[Note]) -> list[int]:
    return [note.pitch for note in notes]


def _by_bar(notes: Sequence[Note], bars: Sequence[Bar]) -> list[Sequence[Note]]:
    starts, groups = [bar.start for bar in bars], [list[Note]() for _ in bars]
    for note in notes:
        groups[bisect_right(starts, note.start) - 1].append(note)
    return [*groups]
