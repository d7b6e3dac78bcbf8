"""Keyboard voicings of a progression, with the least movement from chord to chord."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, pairwise, product, repeat, starmap
from typing import NamedTuple

import numpy as np

from motivic.analysis.viterbi import viterbi
from motivic.arrays import Floats
from motivic.music import Chord
from motivic.music.chord import Tones
from motivic.music.note import Spelling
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
    sounding = [(chord.root, chord.tones, chord.bass) for chord in chords if chord.root]
    if not sounding:
        return [()] * len(chords)
    basses = _smoothest(
        [_basses((bass or root).pitch_class, register) for root, _, bass in sounding]
    )
    hands = _smoothest([_hands(*chord, register) for chord in sounding])
    both = (bass + hand for bass, hand in zip(basses, hands, strict=True))
    return [next(both) if chord.root else () for chord in chords]


@dataclass(frozen=True, eq=False)  # Identity makes a quick cache key.
class _Choices:
    """The possible voicings of one chord, and the cost of each."""

    voicings: tuple[tuple[int, ...], ...]
    costs: tuple[float, ...]


@lru_cache
def _basses(pitch_class: int, register: Register) -> _Choices:
    pitches = [pitch for pitch in register.bass if pitch % 12 == pitch_class]
    costs = (0.3 * abs(pitch - register.bass_centre) for pitch in pitches)
    return _Choices(tuple((pitch,) for pitch in pitches), tuple(costs))


@lru_cache(maxsize=1024)
def _hands(root: Spelling, tones: Tones, bass: Spelling | None, register: Register) -> _Choices:
    """Every tone is played, but the bass may stand for its own in a chord of five or more."""
    classes = [*Chord(ZERO, root, tones).pitch_classes]
    if len(classes) >= _FINGERS and (lowest := (bass or root).pitch_class) in classes:
        classes.remove(lowest)
    choices = []
    for pitches in product(*([p for p in register.hand if p % 12 == each] for each in classes)):
        hand = tuple(sorted(pitches))
        gaps = [high - low for low, high in pairwise(hand)]
        if (span := hand[-1] - hand[0]) <= _REACH:
            harsh = gaps.count(1) + 3 * (gaps[-1:] == [1]) + 2 * (span > 11)
            choices.append((hand, harsh + 0.3 * abs(sum(hand) / len(hand) - register.hand_centre)))
    return _Choices(*zip(*choices, strict=True))


def _smoothest(steps: Sequence[_Choices]) -> list[tuple[int, ...]]:
    """One choice for each step, so that their costs and the moves between them add up to least."""
    first = -np.array(steps[0].costs)
    # The later choices' own costs are part of the transitions, which are cached.
    path = viterbi(
        chain([first], repeat(np.zeros(1))), starmap(_transition_scores, pairwise(steps))
    )
    return [step.voicings[index] for step, index in zip(steps, path.tolist(), strict=True)]


@lru_cache(maxsize=4096)
def _transition_scores(before: _Choices, after: _Choices) -> Floats:
    """Less than 0 by how far the voices move, and by the later choice's own cost."""
    old, new = np.array(before.voicings), np.array(after.voicings)
    apart = np.abs(old[:, None, :, None] - new[None, :, None, :])
    moved = (apart.min(2).sum(2) + apart.min(3).sum(2) + apart[:, :, -1, -1]) / 2
    return -(moved + np.array(after.costs))
