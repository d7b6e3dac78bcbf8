"""Written ABC and MusicXML: they read back exactly, and look as a musician would write them."""

from dataclasses import replace
from fractions import Fraction as F
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motivic import formats, remarks
from motivic.formats import abc, musicxml
from motivic.music import Chord, Key, Meter, Note, Track, Tune
from motivic.music.key import MODES

WRITERS = pytest.mark.parametrize("writer", [abc, musicxml], ids=["abc", "musicxml"])
METERS = st.sampled_from(["4/4", "3/4", "2/2", "6/8", "9/8", "12/8", "5/4", "7/8", "3/8", "5/16"])
CHORDS = st.sampled_from(["C", "F#m7b5", "Bb7/D", "G7alt", "Dsus2", "E7sus4b9", "N.C.", "Ab6/9"])
KEYS = st.builds(Key, st.integers(-7, 7), st.sampled_from(sorted(MODES)))
LENGTHS = st.builds(
    F, st.integers(1, 13), st.sampled_from([1, 2, 2, 3, 4, 4, 5, 6, 7, 12, 24, 480])
)


def changes(times, values):
    pairs = list(zip(sorted({F(0), *times}), values, strict=False))
    return tuple(pair for i, pair in enumerate(pairs) if i == 0 or pair[1] != pairs[i - 1][1])


@st.composite
def tunes(draw):
    notes, time = [], F(0)
    for _ in range(draw(st.integers(1, 12))):
        time += draw(st.just(0) | LENGTHS)
        notes.append(Note(draw(st.integers(58, 64) | st.integers(0, 127)), time, draw(LENGTHS)))
        time = notes[-1].end
    first, second = (Meter.parse(draw(METERS)) for _ in range(2))
    halves = st.lists(
        st.integers(0, int(2 * time - F(1, 10**9))).map(lambda n: F(n, 2)), max_size=2
    )
    return Tune(
        tuple(notes),
        chords=tuple(
            Chord.parse(draw(CHORDS), at) for at in sorted(draw(st.sets(LENGTHS, max_size=3)))
        ),
        meters=changes([first.length] * (first.length < time), [first, second]),
        keys=changes(draw(halves), [draw(KEYS) for _ in range(3)]),
        tempos=changes(draw(halves), [draw(st.integers(60, 400)) / 2 for _ in range(3)]),
        program=draw(st.integers(0, 127)),
    )


def melody(body, header="M:4/4\nK:C"):
    return formats.parse(f"X:1\nL:1/8\n{header}\n{body}".encode())


def music(tune):
    return abc.render(replace(tune, source=None)).decode().splitlines()[-1].removesuffix(" |]")


@WRITERS
@settings(derandomize=True, deadline=None, max_examples=120)
@given(tune=tunes())
def test_any_tune_reads_back(writer, tune):
    back = formats.parse(writer.render(tune))
    assert (back.notes, back.chords, back.program) == (tune.notes, tune.chords, tune.program)
    assert (back.meters, back.keys, back.tempos) == (tune.meters, tune.keys, tune.tempos)


@WRITERS
@pytest.mark.parametrize("title", ['A & <B> &amp; "C"', "100% \\'e", "旋律 för två", "K:G", ""])
def test_titles_read_back(writer, title):
    assert formats.parse(writer.render(replace(melody("C8"), title=title))).title == title


@WRITERS
def test_text_cannot_add_fields_or_elements(writer):
    text = "a\nK:F#\r\x00\u2028</part-name>"
    tune = replace(melody("C8"), title=text, part=text)
    back = formats.parse(writer.render(tune))
    assert (back.title, back.notes, back.keys) == ("a K:F# </part-name>", tune.notes, tune.keys)


@pytest.mark.parametrize(
    ("meter", "typed", "written"),
    [
        ("4/4", "CDEFGABc", "CDEF GABc"),
        ("6/8", "CDEFGA", "CDE FGA"),
        ("7/8", "CDEFGAB", "CD EF GAB"),
        ("4/4", "G|C8", "G | C8"),
        ("4/4", "C3D2E3", "C3 D- D E3"),
        ("4/4", "C2D4E2", "C2 D4 E2"),
        ("4/4", "C5 z3", "C4- C z z2"),
        ("4/4", "C2 z6|z8|D8", "C2 z2 z4 | z8 | D8"),
        ("5/4", "z10|C10", "Z | C8- C2"),
        ("6/8", "C4D2", "C3- C D2"),
        ("9/8", "C9", "C6- C3"),
        ("2/4", "C2/3D2/3E2/3F2", "(3CDE F2"),
        ("2/4", "C4/3D4/3E4/3", "(3C2 D2 E2"),
        ("2/4", "C4/3D8/3", "(3:2:2C2 D4"),
        ("2/4", "C2/5D2/5E6/5F2", "(5:4:3C/D/E3/2 F2"),
        ("3/8", "C1/3D1/3E1/3F2", "(3C/D/E/ F2"),
    ],
)
def test_rhythm_shows_the_beat(meter, typed, written):
    assert music(melody(typed, f"M:{meter}\nK:C")) == written


@pytest.mark.parametrize(
    ("key", "typed", "written"),
    [
        ("F", "^A8", "B8"),
        ("C", "_D4 =D4|^D4 =D4", "^C4 D4 | _E4 D4"),
        ("C", "_E4 =E4|^C4 =C4", "^D4 E4 | _D4 C4"),
        ("Dm", "_D4 =C4", "^C4 =C4"),
        ("G#m", "=G4 ^G4", "^^F4 G4"),
        ("C", '"Fm"^G8', '"Fm"_A8'),
        ("C", "^F4 =f4", "^F4 =f4"),
        ("C", "^F8-|F4 ^F4", "^F8- | F4 ^F4"),
    ],
)
def test_spelling(key, typed, written):
    assert music(melody(typed, f"M:4/4\nK:{key}")) == written


@WRITERS
def test_marked_dynamics_read_back(writer):
    tune = melody("!p!C2D2!ff!E2F2|!mf!G8")
    assert formats.parse(writer.render(tune)).notes == tune.notes


def test_played_dynamics_are_marked_by_the_bar():
    velocities = [50, 44, 58, 47, 55, 41, 52, 60, 100, 90, 95, 104]
    tune = Tune(tuple(Note(60, F(i), F(1), velocity) for i, velocity in enumerate(velocities)))
    assert music(tune) == "!p!C2 C2 C2 C2 | C2 C2 C2 C2 | !f!C2 C2 C2 C2"
    assert formats.parse(musicxml.render(tune)).notes == tune.notes


def test_a_tempo_between_eighths_waits_for_a_note_only_in_abc():
    tune = replace(melody("C4D4"), tempos=((F(0), 120.0), (F(7, 5), 60.0)))
    assert formats.parse(abc.render(tune)).tempos == ((0, 120), (2, 60))
    assert formats.parse(musicxml.render(tune)).tempos == tune.tempos


def test_musicxml_has_pickup_clef_tuplet_and_beams():
    root = ElementTree.fromstring(musicxml.render(melody("(3C,D,E,|F,8")))
    pickup = root.find("part/measure")
    assert (pickup.get("implicit"), pickup.findtext("attributes/clef/sign")) == ("yes", "F")
    assert [beam.text for beam in pickup.iter("beam")] == ["begin", "continue", "end"]
    assert [tuplet.get("type") for tuplet in pickup.iter("tuplet")] == ["start", "stop"]


def test_musicxml_carries_credits_melismas_and_other_parts():
    lower = [Note(p, F(t), F(4)) for t in (0, 4) for p in (48, 55)] + [Note(52, F(1), F(1, 3))]
    band = Track(tuple(sorted(lower, key=lambda note: note.start)), "Cello", 42)
    tune = replace(
        melody("C2D2E4|F8|\nw:a _ _ b", "M:4/4\nK:C"),
        credits=(("composer", "A & B"), ("rights", "CC0")),
        accompaniment=(band, Track((Note(38, F(0), F(1)),), is_drum=True)),
    )
    with remarks.collect() as said:
        text = musicxml.render(tune)
    assert said == ["left out of the MusicXML file: the drums"]
    back = formats.parse(text)
    assert (back.notes, back.credits) == (tune.notes, tune.credits)
    assert sorted(note for track in back.accompaniment for note in track.notes) == sorted(lower)
    assert text.count(b"<extend/>") == 1


def test_played_parts_are_rounded_to_note_values():
    played = tuple(Note(48 + i, F(i) + F(1, 50), F(4, 5)) for i in range(4))
    tune = replace(melody("c8|", "M:4/4\nK:C"), accompaniment=(Track(played),), measures=())
    with remarks.collect() as said:
        (track,) = formats.parse(musicxml.render(tune)).accompaniment
    assert [note[1:3] for note in track.notes[:3]] == [(0, 1), (1, 1), (2, 1)]
    assert said == ["left out of the MusicXML file: the played timing of the other parts"]


@pytest.mark.parametrize(
    ("typed", "lost"),
    [
        ('"N.C."C8|', None),
        ("(C4D4)|", "slurs, grace notes and other marks"),
        ("C8:|", "the repeat signs (the repeats are written out)"),
    ],
)
def test_one_remark_names_what_a_new_score_lacks(typed, lost):
    tune = formats.parse(f"X:1\nT:Hob. 1 (air)\nM:4/4\nL:1/8\nK:C\n{typed}".encode())
    with remarks.collect() as said:
        musicxml.render(tune)
    assert said == [f"left out of the MusicXML file: {lost}"] * bool(lost)
