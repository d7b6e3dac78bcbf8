"""The alphabet of a melody (ExtRes section 2.5): hold, rest, or the start of a pitch."""

import numpy as np

from motivic.arrays import Ints

HOLD = 0
REST = 1
#: MIDI pitch `p` is the symbol `PITCH + p`.
PITCH = 2
SYMBOLS = PITCH + 128
#: Stands for the last pitch before there is one.
NO_PITCH = 0
#: Symbols in a beat.
SLOTS = 6


def beat_slots(beats: Ints) -> Ints:
    """The slots of some beats, in order."""
    return (beats[:, None] * SLOTS + np.arange(SLOTS)).ravel()


def sounding_pitches(symbols: Ints) -> Ints:
    """The latest pitch symbol at or before each place on the last axis, or `NO_PITCH`."""
    # With its place as the higher digits, the latest pitch is the largest number so far.
    placed = symbols + np.arange(0, symbols.shape[-1] << 16, 1 << 16)
    return np.maximum.accumulate(placed * (symbols >= PITCH), axis=-1) & 0xFFFF


def last_pitches(symbols: Ints) -> Ints:
    """The latest pitch symbol before each place on the last axis, or `NO_PITCH`."""
    last = np.zeros(symbols.shape, symbols.dtype)
    last[..., 1:] = sounding_pitches(symbols)[..., :-1]
    return last


def merge_rests(symbols: Ints) -> Ints:
    """Drop rests that start during a rest, in place, so that equal melodies have equal symbols."""
    rows, slots = symbols.nonzero()
    rests = symbols[rows, slots] == REST
    again = rests[1:] & rests[:-1] & (rows[1:] == rows[:-1])
    symbols[rows[1:][again], slots[1:][again]] = HOLD
    return symbols
