"""The notes that a melody may use under a chord in a key."""

from collections.abc import Set
from functools import lru_cache

from motivic.music import Chord, Key
from motivic.music.chord import Tone
from motivic.music.note import Spelling

#: A chord with one of these tones clashes with the note this many semitones above its root.
_OPPOSITES = {Tone(3): 3, Tone(3, -1): 4, Tone(7): 10, Tone(7, -1): 11}


def chord_scale(
    key: Key,
    chord: Chord | None = None,
    *,
    altered: Set[int] = frozenset(),
    added: Set[int] = frozenset(),
    melodic: bool = False,
) -> frozenset[int]:
    """The chord's pitch classes, and those of the key that do not contradict it.

    A note contradicts a chord if it is another form of one of its tones, as C is of C sharp.

    Args:
        altered: Pitch classes outside the key that each replace the scale's note of their letter.
        added: Pitch classes that are allowed beside the scale's, unless they contradict the chord.
        melodic: In a minor key, raise the sixth degree wherever the seventh is raised.

    >>> sorted(chord_scale(Key.parse("Dm"), Chord.parse("A7")))
    [1, 2, 4, 5, 7, 9, 10]
    """
    root, tones = (chord.root, chord.tones) if chord else (None, frozenset[Tone]())
    opposites = {root.pitch_class + _OPPOSITES[t] for t in tones if root and t in _OPPOSITES}
    names = chord.spellings if chord else ()
    allowed = _by_letter(key, names, frozenset(altered), frozenset(added), melodic)
    return allowed - {each % 12 for each in opposites} | {name.pitch_class for name in names}


@lru_cache(maxsize=4096)
def _by_letter(
    key: Key,
    chord: tuple[Spelling, ...],
    altered: frozenset[int],
    added: frozenset[int],
    melodic: bool,
) -> frozenset[int]:
    """The scale and the added notes, less those whose letter the chord has in another form."""
    own = key.scale
    chromatic = [key.spell(pitch) for pitch in sorted(altered - own)]
    # A tone that the scale has under another name, as F major has A sharp, replaces nothing.
    outside = [name for name in chord if name.pitch_class not in own]
    names = [Spelling(key.fifths + step) for step in range(-1, 6)]
    if melodic and key.mode == "minor" and Spelling(key.fifths + 8) in (*chromatic, *outside):
        names.append(Spelling(key.fifths + 6))
    scale = {name.letter: name for name in (*names, *chromatic)}
    replaced, in_chord = {name.letter for name in outside}, {name.letter for name in chord}
    kept = {name.pitch_class for letter, name in scale.items() if letter not in replaced}
    kept -= {name.pitch_class for name in chromatic if name.letter in in_chord}
    blocked = {True: replaced, False: in_chord}
    return frozenset(kept | {p for p in added if key.spell(p).letter not in blocked[p in own]})
