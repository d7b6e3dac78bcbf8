"""The lead-sheet symbol for a set of pitches."""

import re
from collections.abc import Set
from dataclasses import replace
from fractions import Fraction
from functools import cache

from motivic.harmony.chord_ids import NO_CHORD
from motivic.music import Chord, Key
from motivic.music.chord import Tone, Tones

#: What a slash adds to the length of a name, when the shortest is chosen.
_SLASH = 2.5


@cache
def name(chord_id: int) -> Chord:
    """The plainest chord with these notes and this bass: C E G A is `C6`, and A C E G is `Am7`."""
    if chord_id == NO_CHORD:
        return Chord(Fraction(0))
    shape, bass = divmod(chord_id, 12)
    above = [0, *(step for step in range(1, 12) if shape >> step - 1 & 1)]
    readings = [
        _reading(root, {(step - root) % 12 for step in above} - left_out)
        for root in above
        for left_out in ([set(), {-root % 12}] if root else [set[int]()])
    ]
    return min(readings, key=_complexity).transposed(bass)


def _reading(root: int, steps: Set[int]) -> Chord:
    """The chord over a C bass that has these semitones above its root."""
    chord = Chord(Fraction(0), Key().tonic, _tones(steps)).transposed(root)
    names = (name for name in chord.spellings if name.pitch_class == 0)
    return replace(chord, bass=next(names, Key().tonic)) if root else chord


def _complexity(chord: Chord) -> float:
    plain = chord.quality.replace("maj", "M").replace("add", "+").replace("mb13", "m+b13")
    if chord.bass is None:
        shell = {3, 7} <= {tone.degree for tone in chord.tones}  # A fifth adds little to it.
        return len(re.sub(r"[()]|no5" if shell else "[()]", "", plain))
    foreign = chord.spellings != replace(chord, bass=None).spellings
    return len(plain) + _SLASH + foreign + 3 * plain.startswith(("5", "6", "m6"))  # Am7/G, not C6/G


def _tones(steps: Set[int]) -> Tones:
    third, seventh = bool(steps & {3, 4}), bool(steps & {10, 11})
    degrees = {
        1: "b9",
        2: "9" if third or 5 in steps else "2",
        3: "#9" if 4 in steps else "b3",
        4: "3",
        5: "11" if third else "4",
        6: "#11" if 7 in steps else "b5",
        7: "5",
        8: "b13" if 7 in steps or steps & {3, 4, 6} == {3, 6} else "#5",
        9: "13" if seventh else "bb7" if steps & {3, 4, 6, 7} == {3, 6} else "6",
        10: "b7",
        11: "7",
    }
    return frozenset(Tone.parse(degrees[step]) for step in steps if step)
