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
