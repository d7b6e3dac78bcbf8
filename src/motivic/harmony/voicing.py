"""Keyboard voicings of a progression, with the least movement from chord to chord."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain, pairwise, product, repeat, starmap
from typing import NamedTuple

import numpy as np

from motivic.analysis.viterbi import viterbi
from motivic.arrays import Floats
from motivic.music import Chord
from motivic.music.tune import ZERO


class Register(NamedTuple):
    """The ranges of the bass and of the right hand, and the pitches that they keep returning to."""

    bass: range
    bass_centre: int
    hand: range
    hand_centre: int


SOLO = Register(range(36, 53), 43, range(53, 80), 64)
UNDER_A_MELODY = Register(range(33, 48), 41, range(48, 72), 57)
#: The widest span of the right hand, in semitones.
_REACH = 14
_FINGERS = 5


def voiced(chords: Sequence[Chord], register: Register) -> list[tuple[int, ...]]:
    """The MIDI pitches of each chord, from its bass up. N.C. has none."""
    sounding = [Chord(ZERO, c.root, c.tones, c.bass) for c in chords if c.root]
    if not sounding:
        return [()] * len(chords)
    basses = _smoothest(
        [_basses((c.bass or c.root).pitch_class, register) for c in sounding if c.root]
    )
    hands = _smoothest([_hands(chord, register) for chord in sounding])
    both = (bass + hand for bass, hand in zip(basses, hands, strict=True))
    return [next(both) if chord.root else () for chord in chords]


#: The possible voicings of one chord, each with its own cost.
_Choices = tuple[tuple[tuple[int, ...], float], ...]


@lru_cache
def _basses(pitch_class: int, register: Register) -> _Choices:
    return tuple(
        ((p,), 0.3 * abs(p - register.bass_centre)) for p in register.bass if p % 12 == pitch_class
    )


@lru_cache(maxsize=1024)
def _hands(chord: Chord, register: Register) -> _Choices:
    """Every tone is played, but the bass may stand for its own in a chord of five or more."""
    assert chord.root
    classes = [*replace(chord, bass=None).pitch_classes]
    if len(classes) >= _FINGERS and (bass := (chord.bass or chord.root).pitch_class) in classes:
        classes.remove(bass)
    choices = []
    for pitches in product(*([p for p in register.hand if p % 12 == each] for each in classes)):
        hand = tuple(sorted(pitches))
        gaps = [high - low for low, high in pairwise(hand)]
        if (span := hand[-1] - hand[0]) <= _REACH:
            harsh = gaps.count(1) + 3 * (gaps[-1:] == [1]) + 2 * (span > 11)
            choices.append((hand, harsh + 0.3 * abs(sum(hand) / len(hand) - register.hand_centre)))
    return tuple(choices)


def _smoothest(steps: Sequence[_Choices]) -> list[tuple[int, ...]]:
    """One choice for each step, so that their costs and the moves between them add up to least."""
    first = np.array([-cost for _, cost in steps[0]])
    # The later choices' own costs are part of the transitions, which are cached.
    path = viterbi(
        chain([first], repeat(np.zeros(1))), starmap(_transition_scores, pairwise(steps))
    )
    return [step[index][0] for step, index in zip(steps, path.tolist(), strict=True)]


@lru_cache(maxsize=4096)
def _transition_scores(before: _Choices, after: _Choices) -> Floats:
    """Less than 0 by how far the voices move, and by the later choice's own cost."""
    old, new = (np.array([pitches for pitches, _ in choices]) for choices in (before, after))
    apart = np.abs(old[:, None, :, None] - new[None, :, None, :])
    moved = (apart.min(2).sum(2) + apart.min(3).sum(2) + apart[:, :, -1, -1]) / 2
    return -(moved + np.array([cost for _, cost in after]))
