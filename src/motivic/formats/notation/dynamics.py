"""Dynamic marks, and the MIDI velocities that they stand for."""

from bisect import bisect_right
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


def dynamic_marks(tune: Tune) -> dict[int, str]:
    """The marks to print, by the index of the note that carries each.

    Velocities that came from marks get them back. Played ones differ on every note, so they are
    marked by the bar.
    """
    levels = [(index, float(note.velocity)) for index, note in enumerate(tune.notes)]
    margin = 1
    if not {note.velocity for note in tune.notes} <= set(VELOCITIES.values()):
        barlines = [float(bar.start) for bar in tune.bars]
        numbers = [bisect_right(barlines, float(note.start)) for note in tune.notes]
        bars = [list(bar) for _, bar in groupby(levels, lambda level: numbers[level[0]])]
        levels = [(bar[0][0], median(velocity for _, velocity in bar)) for bar in bars]
        margin = _NOTICEABLE
    marks: dict[int, str] = {}
    current = "mf"
    for index, velocity in levels:
        if index == 0 or abs(velocity - VELOCITIES[current]) >= margin:
            mark = min(VELOCITIES, key=lambda name: abs(VELOCITIES[name] - velocity))
            if mark != current:
                marks[index] = current = mark
    return marks
