"""Files with no usable beat grid, and the options that supply one."""

import random
from fractions import Fraction as F

import pytest
from midi_files import SONG, line, meter, midi_file, notes_on, played, shape, solo, tempo

from motivic import formats
from motivic.errors import MotivicWarning, RequestError
from motivic.music import Meter, Note

pytestmark = pytest.mark.filterwarnings("error::motivic.errors.MotivicWarning")
NO_GRID = "no usable beat grid.*--tempo, --meter and --downbeat"
ABC = b"X:1\nM:4/4\nL:1/4\nQ:1/4=60\nK:C\nCDEF|GABc|"


def without_click(notes, real_tempo, wait=1.3, jitter=0.02):
    """As a sequencer set to 120 records it, from `wait` seconds after its start."""
    return played(notes, jitter=jitter, feel=wait * real_tempo / 60, stretch=120 / real_tempo)


@pytest.mark.parametrize("jitter", [0, 0.02])
@pytest.mark.parametrize("real_tempo", [84, 100, 111])
def test_a_file_played_without_a_click_is_said_to_be_so_and_still_read(real_tempo, jitter):
    with pytest.warns(MotivicWarning, match=NO_GRID) as heard:
        tune = formats.parse(solo(without_click(SONG, real_tempo, jitter=jitter)))
    assert str(heard[0].message) in tune.remarks
    assert shape(tune.notes) == shape(SONG)
    assert tune.tempo == pytest.approx(real_tempo, abs=0.5)


def test_free_timing_has_no_grid():
    rng, notes, now = random.Random(0), [], 0.0
    for note in SONG:
        notes.append(note._replace(start=now, duration=0.3))
        now += rng.uniform(0.35, 1.4)
    with pytest.warns(MotivicWarning, match=NO_GRID):
        assert len(formats.parse(solo(notes)).notes) == len(SONG)


def test_a_file_marked_one_four_has_no_bars():
    data = solo(played(SONG, feel=2.37), tempo(0, 70), meter(0, 1, 4))
    with pytest.warns(MotivicWarning, match=NO_GRID):
        tune = formats.parse(data)
    assert (shape(tune.notes), tune.meter, tune.tempo) == (shape(SONG), Meter(4, 4), 70)


def song_over_a_bass(late):
    bass = line("43:2 48:1 50:1 " * 16)
    chords = [Note(pitch, F(beat), F(1, 4)) for beat in range(64) for pitch in (59, 62)]
    parts = [[n._replace(start=n.start + late) for n in part] for part in (SONG, bass, chords)]
    return midi_file(*(notes_on(channel, part) for channel, part in enumerate(parts)))


def test_a_song_that_lies_beside_the_files_beats_is_moved_onto_them():
    with pytest.warns(MotivicWarning, match=NO_GRID):
        assert shape(formats.parse(song_over_a_bass(F(1, 2))).notes) == shape(SONG)


def test_a_band_that_is_as_late_as_the_melody_stays_with_it():
    tune = formats.parse(song_over_a_bass(F(1, 12)))
    assert (shape(tune.notes), tune.accompaniment[0].notes[1].start) == (shape(SONG), 2)


@pytest.mark.parametrize("seed", range(10))
def test_loose_playing_to_a_click_is_on_the_grid(seed):
    tune = formats.parse(solo(played(SONG, seed=seed, jitter=0.07)))
    right = {note.start for note in tune.notes} & {note.start for note in SONG}
    assert len(right) > 0.8 * len(SONG)


@pytest.mark.parametrize("jitter", [0, 0.02])
@pytest.mark.parametrize("real_tempo", [60, 80, 90, 97, 120, 150])
def test_a_given_grid_holds_the_melody_and_the_band(real_tempo, jitter):
    waltz = line("r:2 " + "67:1 72:3/2 71:1/2 69:1 67:2 64:1/2 65:1/2 67:2 " * 3)
    kicks = [Note(36, F(3 * bar), F(1)) for bar in range(1, 9)]
    data = midi_file(
        notes_on(0, without_click(waltz, real_tempo, jitter=jitter)),
        notes_on(9, without_click(kicks, real_tempo, jitter=0)),
    )
    tune = formats.parse(data, tempo=real_tempo, meter="3/4", downbeat=1.3 + 180 / real_tempo)
    assert (shape(tune.notes), tune.meter, tune.tempo) == (shape(waltz), Meter(3, 4), real_tempo)
    (drums,) = tune.accompaniment
    assert [n.start for n in drums.notes] == pytest.approx([n.start for n in kicks], abs=0.03)


def test_a_given_tempo_follows_a_player_who_slows_down():
    slowing = [
        note._replace(start=float(note.start) * (1 + float(note.start) / 2500)) for note in SONG
    ]
    tune = formats.parse(solo(without_click(slowing, 90)), tempo=90, downbeat=1.3)
    assert shape(tune.notes) == shape(SONG)


def test_a_wrong_tempo_is_warned_of():
    with pytest.warns(MotivicWarning, match="fit no beat at a tempo of 77"):
        formats.parse(solo(without_click(SONG, 100)), tempo=77)


def test_on_its_own_grid_a_file_only_changes_speed():
    tune = formats.parse(solo(SONG, tempo(0, 100), tempo(8, 50)), tempo=72)
    assert (shape(tune.notes), tune.tempos) == (shape(SONG), ((0, 72), (8, 36)))


@pytest.mark.parametrize("data", [ABC, solo(line("60:1 62:1 64:1 65:1 " * 2), tempo(0, 60))])
def test_written_music_is_barred_again(data):
    tune = formats.parse(data, meter="3/4", downbeat=1.02)
    assert (tune.meters, [n.start for n in tune.notes]) == (((0, Meter(3, 4)),), [*range(2, 10)])


@pytest.mark.parametrize(
    "options",
    [
        *({"tempo": tempo} for tempo in (0, float("nan"), "90")),
        *({"downbeat": second} for second in (float("inf"), float("nan"), "1.5")),
        {"meter": "3/5"},
    ],
)
def test_impossible_options_are_refused(options):
    with pytest.raises(RequestError, match=next(iter(options))):
        formats.parse(solo(SONG), **options)
