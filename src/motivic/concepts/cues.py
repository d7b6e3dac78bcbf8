"""What the networks are told about each beat besides its symbols: meter, key and chord.

Key, chord and ending may be left at zero, which means "not known".
"""

from collections.abc import Collection, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motivic.concepts.grid import Grid
from motivic.concepts.symbols import PITCH, SLOTS, Bools, Floats, Ints
from motivic.music import Chord, Key

_PLACES = 6

#: Whether the beat is dotted; then one-hot, the beats before it and after it in its bar.
METER = slice(0, 13)
#: Whether the melody's last note starts in this bar.
ENDING = 13
SCALE = slice(14, 26)
TONIC = slice(26, 38)
CHORD = slice(38, 50)
CUES = 50


def beat_cues(
    grid: Grid, keys: Sequence[tuple[Fraction, Key]] = (), chords: Sequence[Chord] = ()
) -> Floats:
    """(beats, CUES) The cues of every beat, with the key and chord in force as it starts."""
    cues = _meter_cues(grid).copy()
    if keys:
        which = in_force(grid, [start for start, _ in keys])
        cues[:, SCALE] = _chromas([key.scale for _, key in keys])[which]
        cues[:, TONIC] = _chromas([(key.tonic.pitch_class,) for _, key in keys])[which]
    if chords:
        which = in_force(grid, [chord.start for chord in chords])
        cues[:, CHORD] = _chromas([chord.pitch_classes for chord in chords])[which]
    return cues


@lru_cache(maxsize=4)
def _meter_cues(grid: Grid) -> Floats:
    cues = np.zeros((grid.beats, CUES), np.float32)
    beats = np.arange(grid.beats)
    # A very long bar counts in fours.
    long = grid.places > _PLACES
    before = np.where(long, grid.place % 4, grid.place)
    after = np.minimum(grid.places - 1 - grid.place, np.where(long, 3 - before, _PLACES))
    cues[:, 0] = grid.dotted
    cues[beats, 1 + before] = 1
    cues[beats, 1 + _PLACES + after] = 1
    return cues


def in_force(grid: Grid, starts: Sequence[Fraction]) -> Ints:
    """(beats,) How many of some times in order have come when each beat starts."""
    return np.searchsorted(
        [grid.beat_at(start) for start in starts], np.arange(grid.beats), "right"
    )


def _chromas(sets: list[Collection[int]]) -> Floats:
    """A row of zeros, and then a row of twelve for each set of pitch classes."""
    rows = np.zeros((len(sets) + 1, 12), np.float32)
    for row, pitch_classes in zip(rows[1:], sets, strict=True):
        row[list(pitch_classes)] = 1
    return rows


def in_common_time(cues: NDArray[Any]) -> Bools:
    """Which beats are in a bar of four plain ones."""
    place = cues[:, 1 : 1 + _PLACES].argmax(1)
    return (cues[:, 0] == 0) & (place + cues[:, 1 + _PLACES : METER.stop].argmax(1) == 3)


def mark_ending(cues: Floats, grid: Grid) -> None:
    """Mark the bar of the grid's last note, or its last bar if it has none, as the ending."""
    onsets = np.flatnonzero(grid.symbols >= PITCH)
    cues[:, ENDING] = grid.bar == grid.bar[onsets[-1] // SLOTS if len(onsets) else -1]
