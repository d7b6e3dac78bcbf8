"""Dynamic marks, and the MIDI velocities that they stand for."""

from bisect import bisect_right
from fractions import Fraction
from itertools import groupby
from statistics import median

from motivic.music import Tune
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


def dynamic_marks(tune: Tune) -> dict[Fraction, str]:
    """The marks to print, by the start of the note that carries each.

    Velocities that came from marks get them back. Played ones differ on every note, so they are
    marked by the bar.
    """
    levels = [(note.start, float(note.velocity)) for note in tune.notes]
    margin = 1
    if any(note.velocity not in VELOCITIES.values() for note in tune.notes):
        barlines = [bar.start for bar in tune.bars]
        bars = [list(bar) for _, bar in groupby(levels, lambda x: bisect_right(barlines, x[0]))]
        levels = [(bar[0][0], median(velocity for _, velocity in bar)) for bar in bars]
        margin = _NOTICEABLE
    marks: dict[Fraction, str] = {}
    current = "mf"
    for index, (start, velocity) in enumerate(levels):
        if index == 0 or abs(velocity - VELOCITIES[current]) >= margin:
            mark = min(VELOCITIES, key=lambda name: abs(VELOCITIES[name] - velocity))
            if mark != current:
                marks[start] = current = mark
    return marks
