"""Dynamic marks, and the MIDI velocities that they stand for."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from motivic.music.note import DEFAULT_VELOCITY

VELOCITIES = {
    "pppp": 10,
    "ppp": 16,
    "pp": 33,
    "p": 49,
    "mp": 64,
    "mf": DEFAULT_VELOCITY,
    "f": 96,
    "ff": 112,
    "fff": 126,
    "ffff": 127,
}
#: A bar must be this much louder or softer than the mark in force to get a new one.
_NOTICEABLE = 12


def dynamic_marks(velocities: Sequence[int], bars: Sequence[int]) -> dict[int, str]:
    """The marks to print, by the index of the note that carries each, given each note's bar.

    Velocities that came from marks get them back. Played ones differ on every note, so they are
    marked by the bar.
    """
    levels: list[tuple[int, float]] = [*enumerate(velocities)]
    margin = 1
    if not {*velocities} <= {*VELOCITIES.values()}:
        edges = [*(bisect_left(bars, bar) for bar in dict.fromkeys(bars)), len(bars)]
        levels = [(first, median(velocities[first:stop])) for first, stop in pairwise(edges)]
        margin = _NOTICEABLE
    marks: dict[int, str] = {}
    current = "mf"
    for index, velocity in levels:
        if index == 0 or abs(velocity - VELOCITIES[current]) >= margin:
            mark = min(VELOCITIES, key=lambda name: abs(VELOCITIES[name] - velocity))
            if mark != current:
                marks[index] = current = mark
    return marks
