"""Voices a progression for a keyboard, with the least movement from chord to chord."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise, product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from motivic import formats
from motivic.arrays import Floats
from motivic.chords import given
from motivic.chords.given import ChordsLike
from motivic.chords.progression import Progression
from motivic.chords.suggest import key_at
from motivic.io.files import PathLike
from motivic.music import Chord, Note, Track, Tune
from motivic.music.tune import ZERO


class Register(NamedTuple):
    """The ranges of the bass and of the right hand, and the pitches that they keep returning to."""

    bass: range
    bass_centre: int
    hand: range
    hand_centre: int


_ALONE = Register(range(36, 53), 43, range(53, 80), 64)
UNDER_A_MELODY = Register(range(33, 48), 41, range(48, 72), 57)
_REACH = 14
_FINGERS = 5


def voicings(chords: ChordsLike) -> list[tuple[int, ...]]:
    """The MIDI pitches of each chord, from its bass up. N.C. has none.

    >>> [pitches[1:] for pitches in voicings(["C", "F"])]
    [(60, 64, 67), (60, 65, 69)]
    """
    return voiced(given.progression(chords), _ALONE)


def voiced(progression: Sequence[Chord], register: Register) -> list[tuple[int, ...]]:
    heard = [Chord(ZERO, c.root, c.tones, c.bass) for c in progression if c.root]
    basses = _smoothest(
        [_basses((c.bass or c.root).pitch_class, register) for c in heard if c.root]
    )
    hands = _smoothest([_hands(chord, register) for chord in heard])
    both = (bass + hand for bass, hand in zip(basses, hands, strict=True))
    return [next(both) if chord.root else () for chord in progression]


def write(chords: ChordsLike, path: PathLike, *, force: bool = False) -> None:
    """Write a progression, by the path's ending.

    MIDI and WAV play its `voicings`. Notation shows their top line under the chord symbols.
    """
    sounding = formats.format_named(Path(path).suffix) == "mid"
    _as_tune(given.progression(chords), 0 if sounding else -1).write(path, force=force)


def _as_tune(progression: Progression, lead: int) -> Tune:
    """One voice is the melody, and a second track has the others."""
    line, others = [], []
    for chord, end, pitches in zip(
        progression, progression.ends, voicings(progression), strict=True
    ):
        if pitches and end > chord.start:
            notes = [Note(pitch, chord.start, end - chord.start, 72) for pitch in pitches]
            line.append(notes.pop(lead))
            others += notes
    return Tune(
        tuple(line),
        progression.chords,
        progression.meters,
        progression.keys or ((ZERO, key_at(progression, 0)),),
        progression.tempos,
        progression.title,
        part="" if lead else "Bass",
        accompaniment=(Track(tuple(others), "Chords"),),
    )


#: The ways to play something, and what each costs by itself.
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
    totals, routes = np.array([cost for _, cost in steps[0]]), []
    for before, after in pairwise(steps):
        through = totals[:, None] + _moves(before, after)
        routes.append(through.argmin(0))
        totals = through.min(0)
    chosen = [int(totals.argmin())]
    for route in reversed(routes):
        chosen.append(int(route[chosen[-1]]))
    return [step[index][0] for step, index in zip(steps, reversed(chosen), strict=True)]


@lru_cache(maxsize=4096)
def _moves(before: _Choices, after: _Choices) -> Floats:
    """How far each note is from the nearest in the other chord, and the later choice's own cost."""
    old, new = (np.array([pitches for pitches, _ in choices]) for choices in (before, after))
    apart = np.abs(old[:, None, :, None] - new[None, :, None, :])
    moved = (apart.min(2).sum(2) + apart.min(3).sum(2) + apart[:, :, -1, -1]) / 2
    return moved + [cost for _, cost in after]
