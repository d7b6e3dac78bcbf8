import pytest

from motivic.harmony.scales import chord_scale
from motivic.music import Chord, Key
from motivic.music.note import Spelling


def classes(names):
    return {Spelling.parse(name).pitch_class for name in names.split()}


@pytest.mark.parametrize(
    ("key", "chord", "options", "expected"),
    [
        ("C", "N.C.", {}, "C D E F G A B"),
        ("Dm", "A7", {}, "D E F G A Bb C#"),
        ("Dm", "A7", {"melodic": True}, "D E F G A B C#"),
        ("C", "B7", {}, "C D# E F# G A B"),
        ("C", "Fm", {}, "C D E F G Ab B"),
        ("C", "Db7", {}, "Db F G Ab B"),
        ("C", "G7alt", {}, "C Db D# E F G Ab A# B"),
        ("F", "A#", {}, "F G A Bb C D E"),
        ("C", "G", {"altered": {6}}, "C D E F# G A B"),
        ("C", "G7", {"altered": {6}}, "C D E F G A B"),
        ("Dm", "Dm", {"added": {1}}, "D E F G A Bb C C#"),
        ("Dm", "F", {"added": {1}}, "D E F G A Bb C"),
        ("Dm", "A", {"added": {0, 1}}, "D E F G A Bb C#"),
    ],
)
def test_a_chord_replaces_the_notes_that_contradict_it(key, chord, options, expected):
    assert chord_scale(Key.parse(key), Chord.parse(chord), **options) == classes(expected)


@pytest.mark.parametrize("fifths", range(-7, 8))
def test_a_dominant_seventh_on_any_root_has_its_tones_and_no_minor_third(fifths):
    for semitones in range(12):
        chord = Chord.parse("C7").transposed(semitones)
        allowed = chord_scale(Key(fifths), chord, added=set(range(12)))
        assert allowed >= set(chord.pitch_classes)
        assert (semitones + 3) % 12 not in allowed
