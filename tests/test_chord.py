"""Chord symbols as people type them."""

from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motivic.errors import RequestError
from motivic.music import Chord, Key
from motivic.music.chord import Tone
from motivic.music.note import Spelling


@pytest.mark.parametrize(
    ("typed", "name", "pitch_classes"),
    [
        ("C", "C", (0, 4, 7)),
        ("Bb7", "Bb7", (10, 2, 5, 8)),
        ("B♭Δ7", "Bbmaj7", (10, 2, 5, 9)),
        ("CΔ", "Cmaj7", (0, 4, 7, 11)),
        ("CM7", "Cmaj7", (0, 4, 7, 11)),
        ("F#m7b5", "F#m7b5", (6, 9, 0, 4)),
        ("F#ø", "F#m7b5", (6, 9, 0, 4)),
        ("Cm7-5", "Cm7b5", (0, 3, 6, 10)),
        ("C-7", "Cm7", (0, 3, 7, 10)),
        ("am", "Am", (9, 0, 4)),
        ("C6/9", "C6/9", (0, 4, 7, 9, 2)),
        ("C69/E", "C6/9/E", (0, 4, 7, 9, 2)),
        ("G7alt", "G7alt", (7, 11, 1, 3, 5, 8, 10)),
        ("Dsus", "Dsus4", (2, 7, 9)),
        ("Dsus2", "Dsus2", (2, 4, 9)),
        ("G7sus", "G7sus4", (7, 0, 2, 5)),
        ("C/E", "C/E", (0, 4, 7)),
        ("F/G", "F/G", (5, 9, 0, 7)),
        ("C°7", "Cdim7", (0, 3, 6, 9)),
        ("C+", "Caug", (0, 4, 8)),
        ("C7+", "C7#5", (0, 4, 8, 10)),
        ("CmM7", "Cm(maj7)", (0, 3, 7, 11)),
        ("Cmadd9", "Cmadd9", (0, 3, 7, 2)),
        ("C7(b9, #11)", "C7b9#11", (0, 4, 7, 10, 1, 6)),
        ("C(b5)", "C(b5)", (0, 4, 6)),
        ("Bb5", "Bb5", (10, 5)),
        ("N.C.", "N.C.", ()),
        ("N", "N.C.", ()),
        ("A:min7", "Am7", (9, 0, 4, 7)),
        ("B:hdim7", "Bm7b5", (11, 2, 5, 9)),
        ("D:minmaj7", "Dm(maj7)", (2, 5, 9, 1)),
        ("Eb:maj/3", "Eb/G", (3, 7, 10)),
        ("C:maj6/9", "C6/D", (0, 4, 7, 9, 2)),
        ("G:sus4(b7,9)", "G9sus4", (7, 0, 2, 5, 9)),
        ("C:(1,b3,5)", "Cm", (0, 3, 7)),
        ("C:7(*5)", "C7(no5)", (0, 4, 10)),
    ],
)
def test_symbols(typed, name, pitch_classes):
    chord = Chord.parse(typed)
    assert (str(chord), chord.pitch_classes) == (name, pitch_classes)


@pytest.mark.parametrize("typed", ["H7", "Cfoo", "", "Coda", "Fine", "D.C.", "C/X", "C743"])
def test_an_unknown_symbol_is_named(typed):
    with pytest.raises(RequestError, match=repr(typed)):
        Chord.parse(typed)


def test_transposing_keeps_start_quality_and_inversion():
    chord = Chord.parse("Am7/G", Fraction(3, 2)).transposed(4)
    assert (str(chord), chord.start) == ("C#m7/B", Fraction(3, 2))
    assert Chord.parse("N.C.").transposed(4).pitch_classes == ()


def test_naming_in_a_key():
    assert str(Chord.parse("Ebm/Gb").in_key(Key(5))) == "D#m/F#"
    assert str(Chord.parse("F#").in_key(Key(-5))) == "Gb"


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.integers(-8, 12),
    st.frozensets(st.builds(Tone, st.integers(2, 13), st.integers(-1, 1)), max_size=6),
)
def test_any_chord_is_read_back_from_its_name(fifths, tones):
    chord = Chord(Fraction(0), Spelling(fifths), tones)
    assert Chord.parse(str(chord)) == chord


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text("CGb#majdinsuoΔø+-/():,* 1235679", max_size=10))
def test_any_text_is_a_chord_or_refused(text):
    try:
        chord = Chord.parse("C" + text)
    except RequestError as error:
        assert "is not a chord" in str(error)
    else:
        assert Chord.parse(str(chord)).pitch_classes == chord.pitch_classes
