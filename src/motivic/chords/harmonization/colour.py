"""Preferences for chromatic chords, and for the ways in which they resolve.

The likeliest chord on a beat is nearly always diatonic, even in a style where a third of all
chords are not. A bonus for each function brings the others back, where the network finds them
likeliest. All chords are transposed to C major or A minor.
"""

from functools import cache

import numpy as np

from motivic.arrays import Bools, Floats, Ints
from motivic.chords.harmonization.features import CHORDS, DIMINISHED
from motivic.harmony.functions import Function, function
from motivic.music import Chord, Key
from motivic.music.chord import Tone

_ROOTS = np.array([chord.pitch_classes[0] for chord in CHORDS])
_KEYS = (Key(0, "major"), Key(0, "minor"))
#: In nats a beat, for diminished, secondary, borrowed and tritone substitute chords. These match
#: the shares in the written chords of validation songs.
_BONUSES = {None: (0, 0, 0, 0), "pop": (0, 0.5, 0.5, 0), "standards": (3.1, 0.7, 2.1, 1.7)}
#: In nats, at the largest `amount` of reharmonizing: for each that resolves in the usual way.
_ADVENTURE = {None: (1, 3, 2.5, 0), "pop": (0, 3, 2.5, 0), "standards": (0, 2.5, 1, 2.5)}
_COLOURED = (Function.DIMINISHED, Function.SECONDARY, Function.BORROWED, Function.TRITONE)
#: In nats a beat, against a chord that has none of the usual functions in the key.
_REMOTE = 0.7
#: In nats, against a chromatic chord that doesn't resolve, and against a less usual resolution.
_UNRESOLVED, _UNUSUAL = 6.0, 2.0
#: The same two kinds of resolution for borrowed chords, by the root's semitones above the tonic.
_AFTER_BORROWED = {
    0: ((), (2, 5)),
    3: ((2, 5, 11), ()),
    5: ((7, 2, 11), (5,)),
    8: ((2, 11), (4,)),
    10: ((2, 7), (5, 9, 11)),
}


def colour_biases(minor: Ints, style: str | None) -> Floats:
    """(beats, chords) The bonus for each chord, given whether each beat's key is minor."""
    return (_has_function(*_COLOURED, Function.OTHER) @ (*_BONUSES[style], -_REMOTE))[minor]


def is_diatonic(minor: Ints) -> Bools:
    """(beats, chords) Given whether each beat's key is minor."""
    return _has_function(Function.DIATONIC)[minor, :, 0] > 0


def resolution_scores(style: str | None, amount: float, *, minor: bool) -> Floats:
    """(chords, chords) The score for going from each chord to each other."""
    penalties = _resolution_penalties(minor=minor)
    bonuses = amount * _has_function(*_COLOURED)[int(minor)] @ _ADVENTURE[style]
    # Altering the tonic or the dominant at every turn would leave the tune in another key.
    bonuses[np.isin((_ROOTS - _KEYS[minor].tonic.pitch_class) % 12, (0, 7))] = 0
    return np.where(penalties > 0, -penalties, bonuses[:, None])


@cache
def _has_function(*kinds: Function) -> Floats:
    """(modes, chords, kinds) A 1 for each chord's function."""
    found = [[function(chord, key) for chord in CHORDS] for key in _KEYS]
    return np.array([[[f is kind for kind in kinds] for f in row] for row in found], np.float64)


@cache
def _resolution_penalties(*, minor: bool) -> Floats:
    key = _KEYS[minor]
    penalties = np.zeros((len(CHORDS), len(CHORDS)))
    for row, chord, root in zip(penalties, CHORDS, _ROOTS, strict=True):
        if resolutions := _resolutions(chord, key):
            usual, unusual = (np.isin((_ROOTS - root) % 12, each) for each in resolutions)
            row[:] = np.select([usual, unusual], [0, _UNUSUAL], _UNRESOLVED)
    penalties[np.ix_(DIMINISHED, DIMINISHED)] = _UNRESOLVED
    return penalties


def _resolutions(chord: Chord, key: Key) -> tuple[tuple[int, ...], tuple[int, ...]] | None:
    """The semitones by which a chord's root usually rises, and sometimes. None if it is free."""
    degree = (chord.pitch_classes[0] - key.tonic.pitch_class) % 12
    match function(chord, key):
        case Function.DIMINISHED if Tone(7, -2) in chord.tones:
            return (1, 11, 6), (0,)  # It leads up or down, or into a chord over the next bass.
        case Function.DIMINISHED:
            return (5, 1), (11,)
        case Function.SECONDARY if degree == 2:
            return (5,), (0, 3)  # II7 also turns to ii7, or to IV.
        case Function.SECONDARY:
            return (5,), (0, 1)
        case Function.TRITONE:
            return (11,), {5: (7, 5), 8: (4,)}.get(degree, ())  # IV7 and bVI7 also go to the tonic.
        case Function.BORROWED if key.mode == "major":
            return _AFTER_BORROWED.get(degree, ((5,), ()))
    return None
