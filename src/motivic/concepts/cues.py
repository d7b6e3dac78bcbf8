"""What the networks are told about each beat besides its symbols: meter, key and chord.

Key, chord and ending may be left at zero, which means "not known".
"""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from motivic.concepts.grid import Grid
from motivic.concepts.symbols import PITCH, SLOTS, Floats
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
    cues = np.zeros((grid.beats, CUES), np.float32)
    beats = np.arange(grid.beats)
    # A very long bar counts in fours.
    long = grid.places > _PLACES
    before = np.where(long, grid.place % 4, grid.place)
    after = np.minimum(grid.places - 1 - grid.place, np.where(long, 3 - before, _PLACES))
    cues[:, 0] = grid.dotted
    cues[beats, 1 + before] = 1
    cues[beats, 1 + _PLACES + after] = 1

    scales = [(start, key.scale) for start, key in keys]
    tonics = [(start, [key.tonic.pitch_class]) for start, key in keys]
    tones = [(chord.start, chord.pitch_classes) for chord in chords]
    for columns, changes in ((SCALE, scales), (TONIC, tonics), (CHORD, tones)):
        starts = [grid.beat_at(start) for start, _ in changes]
        ends = [*starts[1:], grid.beats]
        for (_, pitch_classes), first, end in zip(changes, starts, ends, strict=False):
            cues[first:end, columns][:, list(pitch_classes)] = 1
    return cues


def mark_ending(cues: Floats, grid: Grid) -> None:
    """Mark the bar of the grid's last note, or its last bar if it has none, as the ending."""
    onsets = np.flatnonzero(grid.symbols >= PITCH)
    cues[:, ENDING] = grid.bar == grid.bar[onsets[-1] // SLOTS if len(onsets) else -1]
