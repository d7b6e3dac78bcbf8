"""`ornament`, `simplify` and `in_key`."""

import json
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from melodies import EXAMPLES, HARBOUR, LANTERNS, abc, between, is_melody, pitches, tunes

import motivic
from motivic import formats, remarks
from motivic.music import Track, value_at

FAULTS = Path(__file__).parent / "faults"
seeded = settings(derandomize=True, deadline=None, max_examples=40)


def onsets(tune):
    return {note[:2] for note in tune.notes}


def chord_at(tune, time):
    return value_at([(chord.start, chord) for chord in tune.chords], time)


@pytest.mark.parametrize("tune", [LANTERNS, HARBOUR])
def test_ornaments_add_a_quarter_more_notes_that_fit(tune):
    found = motivic.ornament(tune, seed=1)
    assert len({each.notes for each in found}) == 8
    for each in found:
        assert onsets(tune) < onsets(each)
        assert 1.25 <= len(each.notes) / len(tune.notes) < 1.6
        for before, note, after in zip(each.notes, each.notes[1:], each.notes[2:], strict=False):
            if note[:2] not in onsets(tune):
                by_step = min(abs(note.pitch - before.pitch), abs(note.pitch - after.pitch)) <= 2
                assert by_step or note.pitch % 12 in chord_at(tune, note.start).pitch_classes
                assert note.pitch % 12 in tune.key.scale
    assert found == motivic.ornament(tune, seed=1) != motivic.ornament(tune, seed=2)


def test_ornaments_repeat_with_the_tune_and_at_1_run_throughout():
    for each in motivic.ornament(LANTERNS, seed=1):
        assert between(each, 4, 10) == between(each, 20, 26)
    for each in motivic.ornament(LANTERNS, amount=1, n=4, seed=1):
        assert {2 * note.duration for note in each.notes[:-1]} == {1}


def test_an_ornament_follows_a_chord_outside_the_key():
    tune = abc('"Dm"D4 F4|"A7"E8|"A7"E4 A,4|"Dm"D8|', key="Dm")
    added = [between(each, 4, 12) for each in motivic.ornament(tune, amount=0.9, seed=1)]
    used = {pitch % 12 for notes in added for pitch, *_ in notes}
    assert 1 in used
    assert 0 not in used


@seeded
@given(tunes(), st.sampled_from([0, 0.5, 1]))
def test_any_tune_keeps_its_notes_under_ornaments(tune, amount):
    with remarks.collect():
        found = motivic.ornament(tune, amount=amount, n=2, seed=1)
    assume(found)
    for each in found:
        assert is_melody(each)
        assert onsets(tune) < onsets(each)
        assert sum(n.duration for n in each.notes) == sum(n.duration for n in tune.notes)


@pytest.mark.parametrize("tune", [LANTERNS, HARBOUR])
def test_simplifying_takes_a_quarter_and_more_as_the_amount_rises(tune):
    steps = [motivic.simplify(tune, amount=amount) for amount in (0, 0.25, 0.5, 1)]
    assert steps[0].notes == tune.notes
    assert all(onsets(fewer) < onsets(more) for more, fewer in pairwise(steps))
    assert len(steps[2].notes) <= 0.75 * len(tune.notes)


@seeded
@given(tunes())
def test_any_tune_keeps_its_downbeats_and_ends_when_simplified(tune):
    with remarks.collect():
        plain = motivic.simplify(tune, amount=1)
    barlines = {bar.start for bar in tune.bars}
    kept = {
        n[:2] for n in tune.notes if n.start in barlines or n in (tune.notes[0], tune.notes[-1])
    }
    assert is_melody(plain)
    assert kept <= onsets(plain) <= onsets(tune)


def test_a_written_repeat_stays_written_and_words_stay():
    reel = abc("|:G|c2ec d2fd|e2gc d2GB|c4 c3:|")
    for tune in (motivic.ornament(reel, seed=1)[0], motivic.simplify(reel)):
        written = formats.render(tune, "abc")
        assert b":|" in written
        assert formats.parse(written).notes == tune.notes != reel.notes
    verse = motivic.read(FAULTS / "verse.abc")
    assert motivic.ornament(verse, seed=1)[0].lyrics == verse.lyrics != ()


def test_a_new_mode_keeps_the_degrees_and_the_dominants_leading_note():
    tune = abc('"C"E2 A2 B2 G2|"Am"c4 "D7"^F4|"G7"G2 A2 B4|"C"c8|')
    minor = tune.in_key("Cm")
    assert pitches(minor) == [63, 68, 70, 67, 72, 66, 67, 69, 71, 72]
    assert [*map(str, minor.chords)] == ["Cm", "Ab", "D7", "G7", "Cm"]
    assert str(minor.key) == "C minor"
    assert minor.in_key("C") == tune


def test_a_new_key_is_a_transposition_spelled_as_asked():
    assert LANTERNS.in_key("Bb") == LANTERNS.transposed(3)
    flat = LANTERNS.in_key("Gb")
    assert (str(flat.key), str(flat.chords[0]), pitches(flat)[0]) == ("Gb major", "Gb", 61)


@pytest.mark.parametrize("name", ["doubled-melody.mid", "voice-and-piano.musicxml"])
@pytest.mark.parametrize("key", ["A", "Gm"])
def test_the_command_transposes_every_track(run, name, key):
    expected = motivic.read(FAULTS / name).in_key(key)
    file = json.loads(run("transpose", FAULTS / name, "--key", key, "--json"))["file"]
    written = motivic.read(file)
    assert pitches(written) == pitches(expected) != pitches(motivic.read(FAULTS / name))
    assert [sorted(pitches(track)) for track in written.accompaniment] == [
        sorted(pitches(track)) for track in expected.accompaniment
    ]


def test_the_commands_write_what_python_gives(run):
    source = EXAMPLES / "lanterns.abc"
    run("ornament", source, "-n", 1, "--seed", 1)
    fancy = motivic.read("lanterns-ornamented/lanterns-1.abc")
    assert fancy.notes == motivic.ornament(LANTERNS, n=1, seed=1)[0].notes
    assert run("simplify", source).strip() == "lanterns-simple.abc"
    assert motivic.read("lanterns-simple.abc").notes == motivic.simplify(LANTERNS).notes


def test_a_chord_that_is_only_guessed_moves_no_note_off_its_degree():
    melody = abc("e8|d8|c8|")
    bass = Track(abc("E,4 A,4|B,,8|C,8|").notes)
    moved = replace(melody, accompaniment=(bass,)).in_key("D dorian")
    assert pitches(moved) == [77, 76, 74]


def test_a_last_note_before_a_repeat_sign_stays_whole():
    tune = abc("|:C2 D2 E2 F2|G2 F2 E2 D2|C8:|")
    assert motivic.ornament(tune, amount=1, n=1, seed=1)[0].notes[-1] == tune.notes[-1]


@pytest.mark.parametrize(
    ("source", "key", "chords"), [("Am", "Db", "Db Gb Ab7"), ("A", "G#m", "G#m C#m D#7")]
)
def test_a_new_modes_chords_are_spelled_in_it(source, key, chords):
    quality = "m" * source.endswith("m")
    moved = abc(f'"A{quality}"A8|"D{quality}"d8|"E7"e8|', key=source).in_key(key)
    assert (moved.key, " ".join(map(str, moved.chords))) == (motivic.Key.parse(key), chords)


def added(tune, fancy):
    return [note for note in fancy.notes if note[:2] not in onsets(tune)]


@pytest.mark.parametrize("amount", [0.5, 1])
def test_an_ornament_comes_home_before_a_rest_and_leaves_a_syncopation_its_beat(amount):
    tune = abc('"C"E2 G2 c2 z2|"G"d B3 G2 z2|"F"A3 c- c4|"C"c8|')
    for each in motivic.ornament(tune, amount=amount, seed=1):
        assert [a.pitch for a, b in pairwise(each.notes) if a.end < b.start] == [72, 67]
        assert not {note.start for note in added(tune, each)} & {5, 10}


def test_a_lone_passing_note_takes_a_whole_beat_where_there_is_one():
    tune = abc('"C"C4 E4|G4 E4|C2 C2 C2 C2|C8|')
    first = motivic.ornament(tune, seed=1)[0]
    assert {note[:3] for note in added(tune, first)} <= {
        (62, 1, 1),
        (65, 3, 1),
        (65, 5, 1),
        (62, 7, 1),
    }


def test_a_guessed_chord_brings_no_new_accidental_into_an_ornament():
    tune = abc("G2 GG B2 BG|d2 c4 zc|c3 G A3 c|c2 cG A4|", key="Eb")
    for each in motivic.ornament(tune, amount=1, seed=1):
        assert {note.pitch % 12 for note in each.notes} <= tune.key.scale


@pytest.mark.parametrize("amount", [0.2, 0.5, 0.8])
def test_simplifying_makes_no_syncopation(amount):
    tune = abc("Cc BA Gd cB|Ae ee dg cB|c8|")
    for note in motivic.simplify(tune, amount=amount).notes:
        assert note.start.denominator == 1 or note.duration == 0.5


def test_simplifying_detached_notes_leaves_no_holes():
    plain = motivic.simplify(abc("C/z/D/z/ E/z/F/z/ G/z/A/z/ B/z/A/z/|G8|"))
    assert max(b.start - a.end for a, b in pairwise(plain.notes)) == 0.25


@pytest.mark.parametrize(
    ("major", "minor"),
    [
        ("B4 B4|c2 B2 A2 G2|c2 B2 d2 c2|", "=B4 B4|c2 B2 A2 G2|c2 =B2 d2 c2|"),
        ("E2 ^D2 E4|A2 _A2 G4|", "E2 D2 E4|=A2 _A2 G4|"),
        ('"A7"A4 G4|"Dsus4"D8|', '"A7"=A4 G4|"Dsus4"D8|'),
    ],
)
def test_minor_keeps_leading_notes_chromatic_steps_and_secondary_dominants(major, minor):
    moved, expected = abc(major).in_key("Cm"), abc(minor, key="Cm")
    assert (moved.notes, moved.chords) == (expected.notes, expected.chords)


def test_a_chord_spelled_against_the_key_gets_no_double_flat():
    assert str(abc('"Bbm"A8|', key="F#").in_key("F#m").chords[0]) == "A"
