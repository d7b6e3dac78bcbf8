"""Barlines that are found from the notes, and those of right files, which stay."""

from fractions import Fraction as F
from pathlib import Path

import pytest
from midi_files import SONG, line, meter, midi_file, notes_on, played, shape, solo, tempo

from motivic import formats
from motivic.analysis.timing.meters import between_barlines
from motivic.errors import MotivicWarning
from motivic.music import Meter, Note

pytestmark = pytest.mark.filterwarnings("error::motivic.errors.MotivicWarning")
FAULTS = Path(__file__).parent / "faults"
#: The root and third of a chord for each bar of `SONG`.
CHORDS = [(43, 47), (40, 43), (48, 52), (38, 42), (40, 43), (43, 47), (38, 42), (43, 47)] * 2
WALTZ = line("67:2 71:1 72:3/2 71:1/2 69:1 69:2 66:1 67:3 71:2 74:1 76:1 74:1 72:1 69:3 67:3 " * 2)
JIG = line(
    "67:1/2 71:1/2 74:1/2 71:1 67:1/2 72:1 76:1/2 72:1/2 71:1/2 69:1/2 " * 2 + "67:3/2 r:3/2"
)


def moved(notes, by):
    return [note._replace(start=note.start + by) for note in notes]


def piano(bars):
    """A held bass note and a broken chord for each of some bars, given by their lengths."""
    notes, now = [], F(0)
    for length, (root, third) in zip(bars, CHORDS * 4, strict=False):
        notes.append(Note(root, now, F(length)))
        tones = [root + 7, root + 12, third + 12, root + 12] * 2
        notes += [Note(tones[n - 1], now + F(n, 2), F(1, 2)) for n in range(1, 2 * length)]
        now += length
    return notes


def band(*parts, messages=(), **errors):
    parts = [played(part, seed=n, **errors) if errors else part for n, part in enumerate(parts)]
    return midi_file(list(messages), *(notes_on(n, part) for n, part in enumerate(parts)))


def guessed(data, **options):
    with pytest.warns(MotivicWarning, match="no usable beat grid"):
        return formats.parse(data, part=1, **options)


def starts(notes):
    return [note.start for note in notes]


@pytest.mark.parametrize("late", [0.37, 1.5, 2.81])
@pytest.mark.parametrize("stretch", [1, 1.41])
@pytest.mark.parametrize(("melody", "bar"), [(SONG, 4), (WALTZ, 3)])
def test_the_harmony_gives_the_meter_and_the_barlines(melody, bar, late, stretch):
    data = band(melody, piano([bar] * 16), feel=late, stretch=stretch, jitter=0.015)
    tune = guessed(data)
    assert (tune.meters, starts(tune.notes)) == (((0, Meter(bar, 4)),), starts(melody))
    assert tune.tempo == pytest.approx(120 / stretch, abs=0.5)


def test_a_jig_is_in_six_eight():
    melody = [note for n in range(4) for note in moved(JIG, 15 * n)]
    tune = guessed(solo(played(melody, feel=1.3, stretch=0.81, jitter=0.02)))
    assert (tune.meters, starts(tune.notes)) == (((0, Meter(6, 8)),), starts(melody))


def test_a_half_bar_between_verses_keeps_the_later_barlines_right():
    melody = [*SONG, *moved(SONG, 66)]
    chords = [*piano([4] * 16 + [2]), *moved(piano([4] * 16), 66)]
    data = band(melody, chords, feel=0.37, jitter=0.01, messages=[meter(0, 1, 4)])
    tune = guessed(data)
    assert starts(tune.notes) == starts(melody)
    assert {bar.start for bar in tune.bars} >= {*range(0, 64, 4), *range(70, 130, 4)}
    assert formats.parse(data, part=1, meter="4/4", downbeat=0.185).meters == ((0, Meter(4, 4)),)


def test_a_player_who_slows_down_by_a_quarter_is_followed():
    def slowing(notes):
        return [n._replace(start=1.3 * float(n.start) * (1 + float(n.start) / 512)) for n in notes]

    tune = guessed(band(slowing(SONG), slowing(piano([4] * 16)), jitter=0.01))
    assert starts(tune.notes) == starts(SONG)


def test_a_band_on_the_beats_but_not_in_the_bars_of_its_click_is_barred_again():
    data = band(SONG, piano([4] * 16), feel=1, jitter=0.02, messages=[tempo(0, 90)])
    assert starts(guessed(data).notes) == starts(SONG)


def test_an_off_beat_bass_in_a_real_file_moves_nothing():
    assert starts(formats.read(FAULTS / "offbeat-bass.mid").notes)[:4] == [0, 1, 2, F(7, 2)]


@pytest.mark.parametrize("errors", [{}, {"jitter": 0.02}])
@pytest.mark.parametrize(
    "other",
    [
        line("r:1/2 43:1/2 " * 64),
        line("r:1/4 43:3/4 " * 64),
        line("r:1 43:1 r:1 38:1 " * 16),
        line("r:3/2 " + "43:2 38:2 " * 15),
        moved(piano([4] * 16), F(-1, 2))[1:],
        moved(piano([4] * 16), 1),
    ],
)
def test_another_parts_syncopation_never_moves_the_melody(other, errors):
    assert starts(formats.parse(band(SONG, other, **errors), part=1).notes) == starts(SONG)


def accented(notes, is_accent, loud=105, soft=80):
    return [note._replace(velocity=loud if is_accent(note.start) else soft) for note in notes]


@pytest.mark.parametrize(
    ("pickup", "velocities"), [(F(1, 2), (105, 80)), (1, (105, 80)), (2, (105, 80)), (1, (112, 64))]
)
def test_accents_show_a_pickup_at_time_zero(pickup, velocities):
    notes = [Note(62, F(0), F(pickup)), *moved(SONG, pickup)]
    notes = accented(notes, lambda at: at == 0 or at % 4 == pickup, *velocities)
    tune = formats.parse(solo(notes, meter(0, 4, 4)))
    assert shape(tune.notes) == shape(moved(notes, 4 - pickup))
    assert "the barlines follow the accents" in tune.remarks[0]
    assert shape(formats.parse(solo(notes), downbeat=0).notes) == shape(notes)
    assert shape(formats.parse(solo(moved(notes, 4 - pickup))).notes) == shape(tune.notes)


def test_accents_show_a_pickup_under_chords_that_lie_between_the_files_beats():
    melody = line("62:1/2 " + "67:1 71:1/2 69:1/2 " * 32)
    melody = accented(melody, lambda at: at == 0 or at % 2 == F(1, 2))
    data = band(melody, moved(line("43:2 38:2 " * 16), F(1, 2)), messages=[meter(0, 2, 4)])
    assert starts(formats.parse(data, part=1).notes)[:2] == [F(3, 2), 2]


def test_accents_show_where_a_second_section_starts_early():
    notes = accented([*SONG, *moved(SONG, 65)], lambda at: (at - (at > 64)) % 4 == 0)
    tune = formats.parse(solo(notes))
    assert tune.meters == ((0, Meter(4, 4)), (60, Meter(5, 4)), (65, Meter(4, 4)))


@pytest.mark.parametrize("place", [1, 2, F(7, 2)])
def test_an_accent_on_a_weak_beat_is_no_barline(place):
    melody = line("67:1 71:1 74:1 72:1/2 71:1/2 69:1 66:1 62:1 64:1/2 66:1/2 " * 8)
    melody = accented(melody, lambda at: at == 0 or at % 4 == place, 110, 70)
    for data in (solo(melody), band(melody, piano([4] * 16))):
        assert shape(formats.parse(data, part=1).notes) == shape(melody)


def test_meters_are_counted_from_the_bar_of_the_first_note():
    common, barlines = Meter(4, 4), [F(at) for at in (5, 9, 11, 23)]
    meters = [(0, common), (8, Meter(2, 4)), (10, common)]
    assert between_barlines(barlines, common, F(2)) == (1, meters)
    assert between_barlines(barlines, common, F(10)) == (9, [(0, Meter(2, 4)), (2, common)])


@pytest.mark.parametrize("count", [1, 2, 3, 8])
@pytest.mark.parametrize(
    "options",
    [{}, {"tempo": 77}, {"meter": "7/8"}, {"downbeat": -50.0}, {"tempo": 1000, "downbeat": 9e5}],
)
def test_a_few_notes_with_no_bars_are_read(count, options, recwarn):
    data = solo(played(SONG[:count], feel=0.37, stretch=1.3), meter(0, 1, 4))
    assert len(formats.parse(data, **options).notes) == count
    assert {each.category for each in recwarn} <= {MotivicWarning}
