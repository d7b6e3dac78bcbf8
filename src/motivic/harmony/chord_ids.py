"""A chord as the models know it: its bass, and the pitch classes above that.

A sound is one number, `12 * shape + bass`. Bit `i - 1` of the shape is set if a note lies `i`
semitones above the bass. So `C6` and `Am7/C` are one sound, and no root has to be guessed.
"""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from motivic.arrays import Floats, Ints
from motivic.music import Chord
from motivic.music.chord import Tones
from motivic.music.note import Spelling

SHAPES = 2**11
#: N.C., and the padding of a row of sounds.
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


def transposed(sounds: Ints, semitones: Ints | int) -> Ints:
    return np.where(sounds < 0, NO_CHORD, sounds - sounds % 12 + (sounds + semitones) % 12)


def notes(sounds: Ints) -> Ints:
    """Each sound's pitch classes as twelve bits, from C up. Inversions have the same."""
    spread = (sounds // 12 * 2 + 1) << sounds % 12
    return np.where(sounds < 0, 0, (spread | spread >> 12) & 0xFFF)


def with_bass(sounds: Ints, basses: Ints) -> Ints:
    """The same notes over other basses."""
    twice = notes(sounds) * 0x1001
    return 12 * (twice >> basses + 1 & SHAPES - 1) + basses


def features(sounds: Ints) -> Floats:
    """(..., 2, 12): a 1 for each pitch class, and a 1 for the bass."""
    bits = np.stack([notes(sounds), np.where(sounds < 0, 0, 1 << sounds % 12)], -1)
    return (bits[..., None] >> np.arange(12) & 1).astype(np.float32)


def changes(sounds: Ints) -> Ints:
    """The sounds without silences, and with each one that is held only once."""
    heard = sounds[sounds >= 0]
    return heard[np.diff(heard, prepend=NO_CHORD) != 0]
