"""Chords from charts, lead sheets and sounding notes, and back to a file."""

import re
import warnings
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import motivic
from motivic import Chord, Key, Note, Tune, chords
from motivic.chords import reading
from motivic.errors import MotivicError, ReadError, WriteError
from motivic.harmony import chord_ids
from motivic.harmony.naming import name
from motivic.music import Event, Track

LANTERNS = Path(__file__).parent.parent / "examples" / "lanterns.abc"
CHART = "Title = Mill Lane\nKey = Eb\nTimeSig = 3 4\n\nEb | Cm7 | Ab Bb7 | E♭Δ7 |\n"


def timed(text):
    read = reading.parse(text.encode())
    return " ".join(f"{chord}@{float(chord.start):g}" for chord in read)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("C | Am | F G |", "C@0 Am@4 F@8 G@10"),
        ("| C . . G | % | | F / G / |", "C@0 G@3 C@4 G@7 F@12 G@14"),
        ("|: C | G :| F |", "C@0 G@4 C@8 G@12 F@16"),
        ("|: C |1 G :|2 F || Am |", "C@0 G@4 C@8 F@12 Am@16"),
        ("|: C |1 F | G7 :|2 G | Am |\n| Dm |", "C@0 F@4 G7@8 C@12 G@16 Am@20 Dm@24"),
        ("C . . G | F", "C@0 G@3 F@4"),
        ("D* C*\nC % G %\nC----G", "D@0 C@4 C@8 C@12 G@16 G@20 C@24 G@28"),
        ("Intro G D\nVerse (x2): C F (let ring)\nChorus 2\nEm", "G@0 D@4 C@8 F@12 Em@16"),
        ("[Am]\nla\n[C]\nla [*Riff]\n[G]", "Am@0 C@4 G@8"),
        ("Tuning: E A D G B E\nChords used: G C\nG 320003\nEm x-2-2-0-0-0\nD", "D@0"),
        ("A\n| F | G |\n(B)\n| C |\nA\nla la", "F@0 G@4 C@8 A@12"),
        ("B|3p1--1----|\nG|0h2---0-0-|\ne|-0-0-|\nC - - - | G", "C@0 G@4"),
        ("|: C | G :| x3", "C@0 G@4 C@8 G@12 C@16 G@20"),
        ("C G (2x)\nF", "C@0 G@4 C@8 G@12 F@16"),
        ("| 3/4 C | (2/4) G | F | C |", "C@0 G@3 F@5 C@8"),
        (
            "[Verse 1]\nC      Am\nA boat is on the bay\n  F   G7\nAm I to go\nAh Ah",
            "C@0 Am@4 F@8 G7@12",
        ),
        ("{title: Bay}\n{c: slowly}\nA [C]boat is [Am]on the [F]bay", "C@0 Am@4 F@8"),
        ("[A]\nC F\n[B] | G | C |\nChorus: Dm - G7", "C@0 F@4 G@8 C@12 Dm@16 G7@20"),
        ("[A]men, [D]amen", "A@0 D@4"),
        (
            "Artist: Abba\nCapo: 2\nTime: 3:45\n# C is easy\ne|--0--2--|\nD (A7) N.C.",
            "D@0 A7@4 N.C.@8",
        ),
        ("0.0 2.5 A:min7\n2.5 4.1 D:7/3", "Am7@0 D7/F#@5"),
        ("1. | C7(b9, #11) | C-7 F7 |", "C7b9#11@0 Cm7@4 F7@6"),
    ],
)
def test_a_chart_reads_as_a_player_reads_it(text, expected):
    assert timed(text) == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_chart_is_the_same_however_it_was_saved(encoding, ending):
    read = reading.parse(CHART.replace("\n", ending).encode(encoding))
    assert (str(read), read.title, read.end) == ("Eb Cm7 Ab Bb7 Ebmaj7", "Mill Lane", 12)
    assert read.keys == ((0, Key(-3)),)


@pytest.mark.parametrize("key", ["Am", "Ami", "A minor", "A aeolian"])
def test_a_chart_has_its_key_in_any_usual_words(key):
    assert reading.parse(f"Key: {key}\n| Am | E |".encode()).keys == ((0, Key(0, "minor")),)


@pytest.mark.parametrize(
    ("line", "expected"),
    [("| C | CΔ7 |", "C Cmaj7"), ("C C°", "C Cdim"), ("C → G", "C G"), ("C │ G", "C G")],
)
@pytest.mark.parametrize("lines", [1, 200])
def test_a_chart_full_of_signs_is_read_as_utf8(line, expected, lines):
    read = reading.parse(f"{line}\n".encode() * lines)
    assert str(read).split() == expected.split() * lines


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"[Cmja7]la", "'Cmja7' in line 1"),
        (b"L:1/4\nK:C\nC2 E2|G4|", "single line"),
        (b"irealb://Song=Me", "iReal Pro link"),
        (b"K:C\nC D E F | G A B c |", "single line"),
        (b"Dear reader,\nthis is a letter.", "not MIDI, MusicXML, ABC or a chord chart"),
        (b"%PDF-1.4", "a PDF"),
        (b"", "empty"),
        (b"X:1\nK:C\nCDEF GABc|", "single line"),
        (b"C F x9999\n" * 2, "limit"),
        (b"|" + b" C" * 100 + b" |", "limit"),
    ],
)
def test_a_file_without_chords_gets_its_cause(data, cause, tmp_path):
    (tmp_path / "song").write_bytes(data)
    with pytest.raises(ReadError, match=f"song: .*{cause}"):
        chords.read(tmp_path / "song")


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"|:[]()%./-\n 12x{}=#", "C", "Am7", "3/4", "Key", "la"])))
def test_any_text_gives_chords_in_order_or_an_error(pieces):
    try:
        read = reading.parse(("F G7\n" + "".join(pieces)).encode())
    except MotivicError as error:
        assert "\n" not in str(error)
        assert re.match("line [0-9]+: ", str(error))
    else:
        assert str(read).startswith("F G7")
        assert all(chord.start < end for chord, end in zip(read, read.ends, strict=True))


def test_a_lead_sheet_gives_its_symbols():
    tune = motivic.read(LANTERNS)
    assert chords.read(LANTERNS).chords == tune.chords
    assert chords.next(tune) == chords.next(LANTERNS)
    assert str(reading.parse(b'X:1\nM:4/4\nL:1/4\nK:C\n"Dm7"z4|"G7"z4|')) == "Dm7 G7"


def test_every_set_of_notes_has_a_name_that_reads_back():
    for sound in range(0, 12 * chord_ids.SHAPES, 13):
        assert chord_ids.of_symbol(str(name(sound))) == sound


@pytest.mark.parametrize(
    "symbol", "C Am7 C6 C/E Am7/G F/G G7/F Bdim7 Dm7b5 Gsus4 Gsus2 G13 G7alt C6/9 Abmaj7/C".split()
)
def test_a_usual_chord_is_named_as_usual(symbol):
    assert str(name(chord_ids.of_symbol(symbol))) == symbol


def as_midi(tmp_path, *tracks):
    first, *others = ([Note(p, Fraction(s), Fraction(d)) for p, s, d in track] for track in tracks)
    backing = tuple(Track(tuple(sorted(notes, key=lambda n: n.start))) for notes in others)
    Tune(tuple(first), accompaniment=backing).write(tmp_path / "song.mid")
    return tmp_path / "song.mid"


def test_block_chords_are_named_exactly_under_a_melody(tmp_path):
    blocks = [(50, 60, 64, 65, 69), (43, 59, 65), (48, 59, 62, 64, 67), (52, 55, 60)]
    pad = [(pitch, 2 * index, 2) for index, block in enumerate(blocks) for pitch in block]
    melody = [(72 + step % 5, Fraction(step, 2), Fraction(1, 2)) for step in range(16)]
    assert str(chords.read(as_midi(tmp_path, melody, pad))) == "Dm9 G7 Cmaj9 C/E"


@pytest.mark.parametrize(
    ("notes", "expected"),
    [
        (  # shells, with no fifths
            [
                (pitch, 4 * bar, 4)
                for bar, shell in enumerate([(50, 60, 65), (43, 53, 59, 64), (40, 56, 62, 67)])
                for pitch in shell
            ],
            "Dm7 G7add13 E7#9",
        ),
        (  # strums
            [
                (pitch, 4 * bar + Fraction(string, 25), 3)
                for bar, grip in enumerate([(40, 47, 52, 56, 59, 64), (45, 52, 57, 61, 64)] * 2)
                for string, pitch in enumerate(grip)
            ],
            "E A E A",
        ),
        (  # a hand that goes on after the bass
            [(36, 0, 3), (45, 4, 3)]
            + [(p, beat, 1) for beat in range(8) for p in (60, 64, 67 + 2 * (beat > 3))],
            "C Am",
        ),
        (  # oom-pah
            [
                (pitch, 4 * bar + beat, 1)
                for bar, sides in enumerate([((38,), (60, 65, 69)), ((43,), (59, 62, 65))] * 2)
                for beat in range(4)
                for pitch in sides[beat % 2]
            ],
            "Dm7 G7 Dm7 G7",
        ),
    ],
)
def test_chords_as_players_play_them(notes, expected, tmp_path):
    notes = sorted(notes, key=lambda note: note[1])
    with warnings.catch_warnings(action="ignore"):
        assert str(chords.read(as_midi(tmp_path, [], notes))) == expected


def test_the_sustain_pedal_holds_the_notes_of_a_chord(tmp_path):
    bars = [(36, 55, 64), (33, 52, 60), (41, 48, 57), (43, 50, 59)]
    notes = [
        Note(pitch, 4 * bar + Fraction(step), Fraction(1, 2))
        for bar, pitches in enumerate(bars)
        for step, pitch in enumerate(pitches)
    ]
    pedal = [
        Event(4 * bar + time, bytes([0xB0, 64, value]))
        for bar in range(4)
        for time, value in ((Fraction(1, 8), 127), (Fraction(31, 8), 0))
    ]
    Tune(tuple(notes), events=tuple(pedal)).write(tmp_path / "song.mid")
    assert str(chords.read(tmp_path / "song.mid")) == "C Am F G"


def test_drums_on_another_channel_make_no_harmony():
    path = Path(__file__).parent / "faults" / "drums-on-channel-1.mid"
    assert str(chords.read(path)) == "G D C D7 G"


def test_a_melody_in_octaves_has_no_chords(tmp_path):
    line = [(60 + step, Fraction(i, 2), Fraction(1, 2)) for i, step in enumerate([0, 2, 4, 5] * 4)]
    with pytest.raises(ReadError, match="single line"):
        chords.read(as_midi(tmp_path, line, [(p - 12, s, d) for p, s, d in line]))


def test_arpeggios_and_passing_notes_give_their_harmony(tmp_path):
    harmony = [(48, 55, 64, 55), (45, 52, 60, 52), (41, 48, 57, 48), (43, 53, 59, 50)]
    lines = [(72, 74, 76, 79), (81, 79, 76, 72), (77, 76, 77, 81), (79, 77, 76, 74)]
    left = [
        (pitch, 4 * bar + Fraction(step, 2), Fraction(1, 2))
        for bar, pitches in enumerate(harmony)
        for step, pitch in enumerate(pitches * 2)
    ]
    right = [
        (p, 4 * bar + beat, 1) for bar, line in enumerate(lines) for beat, p in enumerate(line)
    ]
    read = chords.read(as_midi(tmp_path, right, left))
    assert [(str(c), c.start) for c in read] == [("C", 0), ("Am", 4), ("F", 8), ("G7", 12)]


PROGRESSION = "Cmaj7 A7b9 Dm9 G13 Em7b5 C/E F6/9 Bb7 Ebm Ab7alt Db F#dim7 G7sus4 C".split()


def test_voicings_hold_each_chords_notes_over_its_bass_and_move_little():
    voiced = chords.voicings(PROGRESSION)
    for chord, pitches in zip(map(Chord.parse, PROGRESSION), voiced, strict=True):
        assert {pitch % 12 for pitch in pitches} == set(chord.pitch_classes)
        assert min(pitches) % 12 == (chord.bass or chord.root).pitch_class
    moves = [min(abs(p - q) for q in old[1:]) for old, new in pairwise(voiced) for p in new[1:]]
    assert np.mean(moves) < 1.2
    assert max(abs(old[-1] - new[-1]) for old, new in pairwise(voiced)) <= 4


def test_a_long_walk_by_fifths_stays_in_range_and_any_cluster_is_voiced():
    walk = [Chord.parse("C7").transposed(5 * step) for step in range(200)]
    assert {pitch for pitches in chords.voicings(walk) for pitch in pitches} <= set(range(36, 80))
    assert len(chords.voicings([range(48, 60), [60], "N.C."])[0]) == 12


@pytest.mark.parametrize("ending", ["mid", "musicxml", "abc"])
def test_a_written_progression_reads_back(ending, tmp_path):
    path, text = tmp_path / f"out.{ending}", "3/4 Bb | Gm7 C7 | N.C. | F/A"
    chords.write(text, path)
    read = chords.read(path)
    assert [(str(c), c.start) for c in read] == [
        ("Bb", 0), ("Gm7", 3), ("C7", 4.5), ("N.C.", 6), ("F/A", 9)
    ]  # fmt: skip
    path.write_bytes(b"mine")
    with pytest.raises(WriteError, match="already exists"):
        chords.write(text, path)


def test_a_midi_file_sounds_the_voicings(tmp_path):
    chords.write(PROGRESSION, tmp_path / "out.mid")
    notes = [
        n for p in motivic.formats.read_score(tmp_path / "out.mid").parts for n in p.track.notes
    ]
    struck = [
        sorted(n.pitch for n in notes if n.start == 4 * bar) for bar in range(len(PROGRESSION))
    ]
    assert struck == [list(pitches) for pitches in chords.voicings(PROGRESSION)]


def test_a_lyric_that_starts_like_a_field_keeps_its_chords(tmp_path):
    (path := tmp_path / "song.cho").write_text("Hey monkey: [C]la [F]la\nTime: [G]flies")
    assert [str(chord) for chord in chords.read(path)] == ["C", "F", "G"]
