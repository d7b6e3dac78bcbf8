"""A chord as the models know it: its bass, and the pitch classes above that.

A chord id is one number, `12 * shape + bass`. Bit `i - 1` of the shape is set if a note lies `i`
semitones above the bass. So `C6` and `Am7/C` have one id, and no root has to be guessed.
"""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from motivic.arrays import Floats, Ints
from motivic.music import Chord
from motivic.music.chord import Tones
from motivic.music.note import Spelling

SHAPES = 2**11
#: N.C., and the padding of a row of ids.
NO_CHORD = -1


def of_pitches(pitches: Iterable[int], bass: int) -> int:
    above = 0
    for pitch in pitches:
        above |= 1 << (pitch - bass) % 12
    return 12 * (above >> 1) + bass % 12


def of_chord(chord: Chord) -> int:
    return NO_CHORD if chord.root is None else _of_names(chord.root, chord.tones, chord.bass)


@lru_cache(maxsize=8192)
def of_symbol(symbol: str) -> int:
    return of_chord(Chord.parse(symbol))


@lru_cache(maxsize=8192)
def _of_names(root: Spelling, tones: Tones, bass: Spelling | None) -> int:
    names = (root, *(tone.above(root) for tone in tones))
    return of_pitches((name.pitch_class for name in names), (bass or root).pitch_class)


def transposed(ids: Ints, semitones: Ints | int) -> Ints:
    return np.where(ids < 0, NO_CHORD, ids - ids % 12 + (ids + semitones) % 12)


def notes(ids: Ints) -> Ints:
    """Each chord's pitch classes as twelve bits, from C up. Inversions have the same."""
    spread = (ids // 12 * 2 + 1) << ids % 12
    return np.where(ids < 0, 0, (spread | spread >> 12) & 0xFFF)


def with_bass(ids: Ints, basses: Ints) -> Ints:
    """The same notes over other basses."""
    twice = notes(ids) * 0x1001
    return 12 * (twice >> basses + 1 & SHAPES - 1) + basses


def features(ids: Ints) -> Floats:
    """(..., 2, 12): a 1 for each pitch class, and a 1 for the bass."""
    bits = np.stack([notes(ids), np.where(ids < 0, 0, 1 << ids % 12)], -1)
    return (bits[..., None] >> np.arange(12) & 1).astype(np.float32)


def changes(ids: Ints) -> Ints:
    """The ids without N.C., and with each one that is held only once."""
    chords = ids[ids >= 0]
    return chords[np.diff(chords, prepend=NO_CHORD) != 0]
