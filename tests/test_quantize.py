"""Sounding times become written ones."""

import warnings
from fractions import Fraction as F
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from midi_files import SONG, line, meter, midi_file, notes_on, played, shape, solo

from motivic import formats
from motivic.errors import MotivicWarning
from motivic.music import Note

pytestmark = pytest.mark.filterwarnings("error::motivic.errors.MotivicWarning")

RUNS = {
    "quintuplets": "60:1/5 62:1/5 64:1/5 65:1/5 67:1/5 69:1 67:2",
    "septuplets": "60:1 " + "62:1/7 64:1/7 " * 3 + "65:1/7 67:2",
    "slow quintuplets": "60:1 62:1 64:1 65:1 " * 4 + "67:4/5 65:4/5 64:4/5 62:4/5 60:4/5 59:4",
    "sextuplets": "60:1/6 62:1/6 64:1/6 65:1/6 67:1/6 69:1/6 71:2/3 69:2/3 67:2/3 60:1",
    "64ths": "60:3/4 62:1/16 64:1/16 65:1/16 67:1/16 69:7/8 71:1/8 72:2",
    "shuffle": "60:2/3 62:1/3 64:2/3 65:1/3 67:2/3 69:1/3 67:2/3 65:1/3 64:2",
    "short notes and rests": "60:1/2 r:1/2 62:1/2 r:1/2 64:1/4 r:3/4 65:3/4 r:1/4 67:1/4",
    "off-beats": "r:1/2 60:1/2 r:1/2 62:1/2 r:1/2 64:1/2 r:1/2 65:1/2",
    "one note": "r:3/2 60:5/2",
}


def heard(notes, *messages, ticks=480):
    return shape(formats.parse(solo(notes, *messages, ticks=ticks)).notes)


def swung(notes, ratio):
    def warp(time):
        return time + (ratio - 0.5) * (time % 1 == 0.5)

    return [n._replace(start=warp(n.start), duration=warp(n.end) - warp(n.start)) for n in notes]


@pytest.mark.parametrize("ticks", [96, 480, 1024])
@pytest.mark.parametrize("kind", RUNS)
def test_exact_times_stay_exact(kind, ticks):
    assert heard(line(RUNS[kind]), ticks=ticks) == shape(line(RUNS[kind]))


@pytest.mark.parametrize(
    "sound",
    [
        lambda length: length * F(95, 100) - F(1, 480),
        lambda length: length * F(4, 5),
        lambda length: length * F(3, 4),
        lambda length: length * F(1, 2),
        lambda length: length * F(6, 5),
        lambda length: length - F(1, 480),
        lambda length: length - F(1, 16),
        lambda length: length + F(1, 10),
    ],
    ids=["95%", "80%", "75%", "50%", "120%", "a tick short", "a fixed gap", "a fixed overlap"],
)
def test_a_habit_of_gaps_or_overlaps_gives_written_lengths(sound):
    assert heard([note._replace(duration=sound(note.duration)) for note in SONG]) == shape(SONG)


def test_an_exported_staccato_is_no_rest():
    notes = line("60:1 62:1 64:1/2 r:1/2 65:1 67:2 69:1 67:1")
    gates = [0.95, 0.5, 0.95, 0.95, 0.95, 0.95, 0.95]
    sounds = zip(notes, gates, strict=True)
    assert heard([n._replace(duration=n.duration * g - 1 / 480) for n, g in sounds]) == shape(notes)


def test_onsets_that_are_all_a_tick_late():
    notes = line(RUNS["quintuplets"])
    late = [n._replace(start=n.start + F(1, 480), duration=n.duration - F(1, 480)) for n in notes]
    assert heard(late) == shape(notes)


@pytest.mark.parametrize("ticks", [96, 480])
@pytest.mark.parametrize("feel", [-0.06, 0, 0.08])
@pytest.mark.parametrize("seed", range(4))
def test_played_timing_is_recovered(seed, feel, ticks):
    assert heard(played(SONG, seed=seed, jitter=0.025, feel=feel), ticks=ticks) == shape(SONG)


def test_a_played_jig():
    jig = line("69:1 71:1/2 72:1/2 71:1/2 69:1/2 74:3/4 72:1/4 71:1/2 69:3/2 " * 4)
    assert heard(played(jig), meter(0, 6, 8)) == shape(jig)


@pytest.mark.parametrize(("ratio", "jitter"), [(0.58, 0), (0.625, 0), (0.62, 0.02), (0.667, 0.02)])
def test_swing_is_written_as_even_eighths(ratio, jitter):
    notes = line("60:1/2 62:1/2 64:1/2 67:1 69:1/2 67:1 " * 4)
    tune = formats.parse(solo(played(swung(notes, ratio), jitter=jitter)))
    assert shape(tune.notes) == shape(notes)
    assert "the swing was written as even eighths" in tune.remarks


def test_swing_stays_in_time_with_a_band():
    notes = line(RUNS["shuffle"])
    data = midi_file(notes_on(0, played(notes, jitter=0.015)), notes_on(9, notes))
    assert shape(formats.parse(data).notes) == shape(notes)


def test_played_dotted_rhythms_are_not_swing():
    notes = line("60:3/4 62:1/4 64:3/4 65:1/4 67:1 64:1 " * 4)
    assert heard(played(notes, jitter=0.02)) == shape(notes)


def test_rolled_chords_give_their_top_note_on_the_beat():
    tops = line("72:2 74:1 76:1 77:2 76:2 " * 2)
    rolls = [
        Note(top.pitch - below, top.start + wait, top.duration * 0.9 - wait)
        for top in tops
        for below, wait in ((12, 0), (8, 0.05), (5, 0.11), (0, 0.16))
    ]
    assert heard(rolls) == shape(tops)


def test_a_first_note_on_time_among_late_ones_stays_at_the_start():
    late = [SONG[0], *(note._replace(start=note.start + F(1, 24)) for note in SONG[1:])]
    assert [note[:2] for note in heard(late)] == [note[:2] for note in SONG]


def test_a_played_note_among_exact_ones_is_tidied():
    notes = list(SONG)
    notes[3] = notes[3]._replace(start=notes[3].start + F(17, 480), duration=F(677, 480))
    assert heard(notes) == shape(SONG)


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(st.lists(st.integers(2, 700), min_size=1, max_size=30))
def test_no_note_of_a_single_voice_is_lost_or_merged(waits):
    notes = [
        Note(60 + index, F(sum(waits[:index]), 480), F(wait - 1, 480))
        for index, wait in enumerate(waits)
    ]
    with warnings.catch_warnings(action="ignore", category=MotivicWarning):
        written = formats.parse(solo(notes)).notes
    assert [note.pitch for note in written] == [note.pitch for note in notes]
    assert all(a.start < a.end <= b.start for a, b in pairwise(written))


@pytest.mark.parametrize("gate", [F(19, 20), F(9, 10)])
@pytest.mark.parametrize("text", ["60:1/2 r:1/2 " * 6 + "67:4", "60:3/2 r:1/2 " * 4 + "67:4"])
def test_a_notation_programs_rests_stay_however_many_there_are(text, gate):
    notes = line(text)
    exported = [note._replace(duration=note.duration * gate) for note in notes]
    assert shape(formats.parse(solo(exported)).notes) == shape(notes)
