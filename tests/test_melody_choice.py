"""Which part is the melody, and which of its notes."""

from fractions import Fraction as F
from itertools import permutations

import pytest
from midi_files import SONG, line, meta, midi_file, name, notes_on, played, shape, solo

from motivic import formats
from motivic.analysis.extract import to_tune
from motivic.errors import ReadError
from motivic.music import Note, Track
from motivic.music.score import Part, Score

BASS = line("43:1 47:1 50:1 47:1 48:1 47:1 45:1 50:1 " * 8)
ARPEGGIO = line("79:1/4 83:1/4 86:1/4 83:1/4 " * 64)
PAD = line("83:4 84:4 83:4 81:4 " * 4)
ALBERTI = line("48:1/2 55:1/2 52:1/2 55:1/2 " * 32)
CHORDS = [Note(pitch, F(beat), F(1)) for beat in range(64) for pitch in (50, 55, 59)]
PULSE = line("79:3/4 79:3/4 79:1/2 " * 32)
FILL = line("r:14 79:1/2 78:1/2 76:1/2 74:1/2 " * 4)
HYMN = [
    line("67:1 67:1 69:1 71:1 72:1 71:1 69:2 71:1 74:1 72:1 62:1 64:1 66:1 67:2"),
    line("62:1 64:1 66:1 67:1 67:1 67:1 66:2 67:1 67:1 64:1 59:1 60:1 62:1 62:2"),
    line("59:1 59:1 62:1 62:1 64:1 62:1 62:2 62:1 59:1 57:1 55:1 55:1 57:1 59:2"),
    line("43:1 52:1 50:1 55:1 48:1 43:1 50:2 55:1 47:1 45:1 47:1 48:1 50:1 43:2"),
]


def ensemble(*parts, names=()):
    labels = [[name(text)] for text in names] or [[]] * len(parts)
    return midi_file(*(labels[i] + notes_on(i, notes) for i, notes in enumerate(parts)))


@pytest.mark.parametrize("place", range(7))
def test_the_tune_is_found_anywhere_in_a_band(place):
    parts = [BASS, ARPEGGIO, PAD, CHORDS, PULSE, FILL]
    parts.insert(place, SONG)
    tune = formats.parse(ensemble(*parts))
    assert shape(tune.notes) == shape(SONG)
    assert f"part {place + 1} of 7" in tune.remarks[0]
    assert (tune.part, len(tune.accompaniment)) == (f"part {place + 1}", 6)


def test_the_soprano_is_found_in_any_order():
    for voices in permutations(HYMN):
        assert shape(formats.parse(ensemble(*voices)).notes) == shape(HYMN[0])


def test_names_and_lyrics_settle_a_close_call():
    assert formats.parse(ensemble(*HYMN[:2], names=["Descant", "Lead Vocal"])).part == "Lead Vocal"
    words = [(note.start, meta(5, b"la")) for note in HYMN[1]]
    data = midi_file(notes_on(0, HYMN[0]), notes_on(1, HYMN[1]) + words)
    assert shape(formats.parse(data).notes) == shape(HYMN[1])


def test_karaoke_words_point_to_the_part_that_has_their_rhythm():
    low = [note._replace(pitch=note.pitch - 12) for note in SONG]
    descant = [note._replace(start=note.start + F(1, 4)) for note in SONG]
    words = [(note.start, meta(1, b"la ")) for note in low]
    assert formats.parse(midi_file(words, notes_on(0, descant), notes_on(1, low))).part == "part 2"


def test_in_notation_the_first_part_with_words_wins():
    flute, first, second = (Track(tuple(notes)) for notes in (SONG, HYMN[2], HYMN[0]))
    tune = to_tune(Score([Part(flute), Part(first, True), Part(second, True)]))
    assert tune.notes == first.notes


@pytest.mark.parametrize("part", [1, "1", "upright bass", "BASS"])
def test_part_overrides_the_choice(part):
    tune = formats.parse(ensemble(BASS, SONG, names=["Upright Bass", "Flute"]), part=part)
    assert (tune.part, shape(tune.notes)) == ("Upright Bass", shape(BASS))


@pytest.mark.parametrize("part", [0, 3, -1, "Oboe", ""])
def test_an_unknown_part_lists_the_choices(part):
    with pytest.raises(ReadError, match=r"choose from 1 \(Bass\), 2 \(Flute\)"):
        formats.parse(ensemble(BASS, SONG, names=["Bass", "Flute"]), part=part)


def test_drums_are_never_the_melody():
    kit = [(0, b"\xb3\x00\x7f"), *notes_on(3, SONG)]
    data = midi_file([name("Melody"), *notes_on(9, SONG)], kit, notes_on(0, BASS))
    assert shape(formats.parse(data).notes) == shape(BASS)
    with pytest.raises(ReadError, match="is drums"):
        formats.parse(data, part=1)
    with pytest.raises(ReadError, match="only drums"):
        formats.parse(midi_file(notes_on(9, SONG)))


@pytest.mark.parametrize("left_hand", [ALBERTI, CHORDS, BASS], ids=["alberti", "chords", "bass"])
@pytest.mark.parametrize("jitter", [0, 0.012])
def test_the_top_line_does_not_fall_into_the_left_hand(left_hand, jitter):
    right_hand = [note._replace(start=note.start + 4) for note in SONG]
    notes = right_hand + left_hand
    tune = formats.parse(solo(played(notes, jitter=jitter) if jitter else notes))
    assert shape(tune.notes) == shape(right_hand)
    assert len(tune.accompaniment[0].notes) == len(left_hand)


def test_a_tune_played_louder_is_found_under_its_accompaniment():
    tune = [note._replace(velocity=100) for note in SONG]
    around = [note._replace(velocity=55) for note in ARPEGGIO + BASS]
    assert shape(formats.parse(solo(tune + around)).notes) == shape(SONG)


def test_a_loud_bass_is_not_the_tune():
    loud = [note._replace(velocity=120) for note in BASS]
    assert shape(formats.parse(solo(SONG + loud)).notes) == shape(SONG)


def test_a_hymn_on_one_track_keeps_a_low_soprano_note():
    tune = formats.parse(solo([note for voice in HYMN for note in voice]))
    assert shape(tune.notes) == shape(HYMN[0])


def test_a_legato_voice_with_wide_leaps_loses_nothing():
    notes = line("84:2 48:1/4 50:1/4 79:1/2 55:1 86:2 84:1/4 36:7/4")
    legato = [note._replace(duration=note.duration * F(23, 20)) for note in notes]
    assert shape(formats.parse(solo(legato)).notes) == shape(notes)
