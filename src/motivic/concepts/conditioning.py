"""What the networks are told about each beat besides its symbols: meter, key and chord.

Key, chord and ending may be left at zero, which means "not known".
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache, lru_cache
from itertools import starmap
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motivic.arrays import Bools, Floats, Ints
from motivic.concepts.grid import Grid
from motivic.concepts.symbols import SLOTS
from motivic.music import Chord, Key

_PLACES = 6

#: Whether the beat is dotted; then one-hot, the beats before it and after it in its bar.
METER = slice(0, 13)
#: Whether the melody's last note starts in this bar.
ENDING = 13
SCALE = slice(14, 26)
TONIC = slice(26, 38)
KEY = slice(SCALE.start, TONIC.stop)
CHORD = slice(38, 50)
CONDITIONING_SIZE = 50


def beat_conditioning(
    grid: Grid, keys: Sequence[tuple[Fraction, Key]] = (), chords: Sequence[Chord] = ()
) -> Floats:
    """(beats, CONDITIONING_SIZE) The meter, key and chord in force as each beat starts."""
    conditioning = meter_conditioning(grid).copy()
    if keys:
        conditioning[:, KEY] = key_conditioning(grid, keys)
    if chords:
        rows = np.array([_chroma(()), *(_chroma(chord.pitch_classes) for chord in chords)])
        conditioning[:, CHORD] = rows.take(in_force(grid, [chord.start for chord in chords]), 0)
    return conditioning


def key_conditioning(grid: Grid, keys: Sequence[tuple[Fraction, Key]]) -> Floats:
    """(beats, 24) The scale and the tonic."""
    rows = np.array([_key_row(key) for _, key in keys])
    if len(keys) == 1:
        return rows.repeat(grid.beats, 0)
    return rows.take(in_force(grid, [start for start, _ in keys[1:]]), 0)


def key_scales(grid: Grid, keys: Sequence[tuple[Fraction, Key]]) -> Bools:
    """(beats, 12) The pitch classes of each beat's key."""
    return key_conditioning(grid, keys)[:, :12] > 0


@lru_cache(maxsize=4)
def meter_conditioning(grid: Grid) -> Floats:
    """(beats, CONDITIONING_SIZE) The meter alone. The array is shared, so do not change it."""
    beats = zip(grid.place.tolist(), grid.places.tolist(), grid.dotted.tolist(), strict=True)
    return np.array([*starmap(_meter_row, beats)])


@lru_cache(maxsize=1024)
def _meter_row(place: int, places: int, dotted: bool) -> Floats:
    before, after = place, places - 1 - place
    if places > _PLACES:  # A very long bar counts in fours.
        before, after = place % 4, min(after, 3 - place % 4)
    row = np.zeros(CONDITIONING_SIZE, np.float32)
    row[[0, 1 + before, 1 + _PLACES + after]] = dotted, 1, 1
    return row


@cache
def _key_row(key: Key) -> Floats:
    return np.concatenate([_chroma(tuple(key.scale)), _chroma((key.tonic.pitch_class,))])


@lru_cache(maxsize=1024)
def _chroma(pitch_classes: tuple[int, ...]) -> Floats:
    return np.array([each in pitch_classes for each in range(12)], np.float32)


def in_force(grid: Grid, starts: Sequence[Fraction]) -> Ints:
    """(beats,) How many of some times in order have come when each beat starts."""
    return np.array([*map(grid.beat_at, starts)]).searchsorted(np.arange(grid.beats), "right")


def in_common_time(conditioning: NDArray[Any]) -> Bools:
    """Which beats are in a bar of four plain ones."""
    place = conditioning[:, 1 : 1 + _PLACES].argmax(1)
    return (conditioning[:, 0] == 0) & (
        place + conditioning[:, 1 + _PLACES : METER.stop].argmax(1) == 3
    )


def mark_ending(conditioning: Floats, grid: Grid) -> None:
    """Mark the bar of the grid's last note, or its last bar if it has none, as the ending."""
    onsets = grid.onsets
    conditioning[:, ENDING] = grid.bar == grid.bar[onsets[-1] // SLOTS if len(onsets) else -1]
