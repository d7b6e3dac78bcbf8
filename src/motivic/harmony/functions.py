"""What a chord is in a key: diatonic, or one of the usual kinds of chromatic chord."""

from enum import Enum
from functools import lru_cache

from motivic.harmony.spelling import tonic_chord
from motivic.music import Chord, Key
from motivic.music.chord import Tone, Tones
from motivic.music.note import Spelling


class Function(Enum):
    """A chord has the first of these that describes it. Its bass and tensions don't count."""

    #: A diminished triad, or a diminished or half-diminished seventh.
    DIMINISHED = "diminished"
    #: In the key's scale, or the major dominant of a minor key.
    DIATONIC = "diatonic"
    #: The dominant of one of the scale's major or minor triads, such as A7 in C major.
    SECONDARY = "secondary"
    #: From the major or minor key on the same tonic, such as Fm or Ab in C major.
    BORROWED = "borrowed"
    #: A dominant seventh a semitone above a note of the scale, such as Db7 in C major.
    TRITONE = "tritone substitute"
    OTHER = "other"


def function(chord: Chord, key: Key) -> Function:
    """The function of a chord, which may not be N.C..

    >>> [function(Chord.parse(name), Key()).value for name in ("G13", "A7", "Fm", "Db7")]
    ['diatonic', 'secondary', 'borrowed', 'tritone substitute']
    """
    assert chord.root is not None
    return _function(chord.root, chord.tones, key)


def is_dominant_seventh(tones: Tones) -> bool:
    return {Tone(3), Tone(7, -1)} <= tones


@lru_cache(maxsize=4096)
def _function(name: Spelling, tones: Tones, key: Key) -> Function:
    if {Tone(3, -1), Tone(5, -1)} <= tones:
        return Function.DIMINISHED
    root, tonic, scale = name.pitch_class, key.tonic.pitch_class, key.scale
    notes = {root, *(tone.above(name).pitch_class for tone in tones if tone.degree <= 7)}
    is_dominant = (root - tonic) % 12 == 7
    leading_note = {(tonic - 1) % 12} if key.mode == "minor" and is_dominant else set()
    if notes <= scale | leading_note:
        return Function.DIATONIC
    if is_dominant and Tone(3) in tones and Tone(7) not in tones:
        return Function.OTHER  # The key's own dominant, altered.
    if Tone(3) in tones and Tone(7) not in tones and {(root + 5) % 12, root} <= scale:
        return Function.SECONDARY
    is_minor = Tone(3, -1) in tonic_chord(key).tones
    if notes <= Key.parse(f"{key.tonic} {'major' if is_minor else 'minor'}").scale:
        return Function.BORROWED
    if is_dominant_seventh(tones) and (root - 1) % 12 in scale:
        return Function.TRITONE
    return Function.OTHER
