"""MIDI files as programs really save them: small faults, drums, keyswitches and lyrics."""

from fractions import Fraction as F
from pathlib import Path

import pytest
from midi_files import SONG, line, meta, midi_file, name, notes_on, played, shape, solo

from motivic import formats
from motivic.errors import ReadError
from motivic.formats import midi
from motivic.music import Event, Note, Track
from motivic.music.track import pitched

pytestmark = pytest.mark.filterwarnings("error::motivic.errors.MotivicWarning")
FAULTS = Path(__file__).parent / "faults"
AIR = "67:1 71:1 74:3/2 72:1/2 71:1 69:1/2 67:1/2 69:2 71:1 74:1 76:1/2 74:1/2 72:1 71:1 66:1 67:2 "
BASS = line("43:2 48:1 50:1 " * 16)
KIT = line("36:1 38:1 " * 32) + line("42:1/2 " * 128)


def moved(notes, semitones):
    return [note._replace(pitch=note.pitch + semitones) for note in notes]


@pytest.mark.parametrize(
    ("file", "melody", "remark"),
    [
        ("controller-128.mid", line(AIR), "a value over 127"),
        ("negative-delta.mid", line(AIR), "a negative time"),
        ("no-last-bytes.mid", line(AIR), "no end-of-track"),
        ("five-note-effect.mid", line(AIR * 4), "part 1 of 3"),
        ("quiet-overtones.mid", line(AIR), "3 other notes"),
        ("second-drum-channel.mid", moved(line(AIR), -12), "part 1 of 2"),
        ("channel-per-string.mid", moved(line(AIR), -12), ""),
        (
            "keyswitches.mid",
            line("r:4 67:1 71:1 74:1 r:1 71:1 69:1 67:1 r:1 71:1 74:1 76:1 r:1 71:1 66:1 67:2"),
            "",
        ),
        ("double-stops.abc", line("55:2 60:1 64:1 67:2 64:1 67:1 72:2 74:1 71:1 72:4 " * 2), ""),
    ],
)
def test_the_melody_of_an_odd_file(file, melody, remark):
    tune = formats.read(FAULTS / file)
    assert shape(tune.notes) == shape(melody)
    assert remark in " ".join(tune.remarks)


def resized(data, change):
    """The file with a wrong length in its first track's header."""
    return data[:18] + (int.from_bytes(data[18:22]) + change).to_bytes(4) + data[22:]


WHOLE = midi_file(notes_on(0, BASS), notes_on(1, SONG))


@pytest.mark.parametrize(
    ("data", "remark"),
    [
        (resized(WHOLE, 9), "wrong track length"),
        (resized(WHOLE, -9), "wrong track length"),
        (resized(solo(SONG), 2**30), "wrong track length"),
        (resized(solo(SONG)[:-4], -4), "no end-of-track"),
        *((WHOLE[:-cut], "no end-of-track") for cut in (1, 2, 3)),
        (WHOLE[:11] + b"\3" + WHOLE[12:], "only 2 of its 3 tracks"),
        (WHOLE.replace(b"\x2f\0MTrk", b"\x2f\0\0\0MTrk"), "stray bytes"),
        (solo(SONG, (0, b"\xc0\x80")), "a value over 127"),
        (solo([note._replace(velocity=140) for note in SONG]), "a value over 127"),
    ],
    ids=range(11),
)
def test_a_file_whose_notes_can_be_read_is_read_and_written_whole(data, remark):
    tune = formats.parse(data)
    assert shape(tune.notes) == shape(SONG)
    assert remark in tune.remarks[-1]
    back = formats.parse(formats.render(tune, "mid"))
    assert back == tune and remark not in " ".join(back.remarks)


def test_a_file_with_unreadable_notes_is_refused():
    with pytest.raises(ReadError, match="track 1 of the MIDI file is damaged"):
        formats.parse(solo(SONG, (9, b"\x90\x90\x40")))


def sysex(text):
    data = bytes.fromhex(text)
    return 0, bytes((0xF0, len(data))) + data


GS_RESET = sysex("41 10 42 12 40 00 7f 00 41 f7")


@pytest.mark.parametrize(
    ("messages", "is_drum"),
    [
        ([name("Drums"), *notes_on(1, KIT)], True),
        ([name("Kick 808"), *notes_on(1, line("60:1 " * 64))], True),
        (notes_on(1, KIT), True),
        ([sysex("43 10 4c 08 01 07 02 f7"), *notes_on(1, SONG)], True),
        ([sysex("41 10 42 12 40 12 15 01 18 f7"), *notes_on(1, SONG)], True),
        ([(0, b"\xb1\x00\x7e"), *notes_on(1, SONG)], True),
        ([sysex("41 10 42 12 40 10 15 00 1b f7"), *notes_on(9, SONG)], False),
        ([GS_RESET, (0, b"\xb1\x00\x7f"), *notes_on(1, SONG)], False),
        ([name("Steel Drums"), *notes_on(1, SONG)], False),
        ([name("Little Drummer"), *notes_on(1, SONG)], False),
        (notes_on(1, line("36:1 38:1 42:1 42:1 " * 8)), False),
    ],
    ids=range(11),
)
def test_drums_are_known_on_any_channel(messages, is_drum):
    assert midi.parse(midi_file(messages)).parts[0].track.is_drum == is_drum


def test_drums_on_a_pitched_channel_make_no_harmony():
    tune = formats.read(FAULTS / "drums-on-channel-1.mid")
    assert [track.is_drum for track in tune.accompaniment] == [False, True]
    assert len(formats.read(FAULTS / "gs-bank-127.mid").notes) == 16


@pytest.mark.parametrize("setup", [[], [name("Vocal FX")], [(0, b"\xc1\x7a")]], ids=range(3))
def test_a_few_tuneful_notes_are_not_the_melody(setup):
    lead = SONG + moved(SONG, -4) + moved(SONG, -12)
    effect = [note._replace(velocity=120) for note in line("r:28 79:1 81:1/2 83:3/2 81:1 84:1")]
    data = midi_file(notes_on(0, lead), [*setup, *notes_on(1, effect)], notes_on(2, BASS))
    assert shape(formats.parse(data).notes) == shape(SONG)


def test_keyswitches_are_no_notes_and_are_not_transposed():
    switches = [Note(24 + bar % 3, F(4 * bar), F(4)) for bar in range(16)]
    tune = formats.parse(solo(SONG + switches))
    assert (shape(tune.notes), tune.accompaniment) == (shape(SONG), ())
    assert formats.parse(formats.render(tune.transposed(5), "mid")).events == tune.events


def test_a_low_instrument_has_its_keyswitches_on_top():
    switches = [Note(96 + bar % 2, F(4 * bar), F(1, 4)) for bar in range(16)]
    assert shape(formats.parse(solo(moved(SONG, -24) + switches)).notes) == shape(moved(SONG, -24))


def test_a_soft_melody_over_loud_chords_is_no_ghost():
    chords = [Note(p, F(2 * half), F(2), 110) for half in range(32) for p in (43, 50, 55, 59)]
    soft = [note._replace(velocity=60) for note in SONG]
    assert shape(formats.parse(solo(soft + chords)).notes) == shape(SONG)


def test_a_low_bass_is_no_keyswitch():
    bass = line("31:4 33:4 26:4 31:4 " * 4)
    assert formats.parse(solo(SONG + bass)).accompaniment[0].notes == tuple(bass)
    assert len(formats.parse(solo(line("27:2 50:2"))).notes) == 2


@pytest.mark.parametrize(("interval", "wait"), [(12, 0), (19, F(1, 24)), (24, F(1, 8)), (7, 0)])
def test_ghost_overtones_are_not_melody(interval, wait):
    ghosts = [Note(n.pitch + interval, n.start + wait, n.duration / 3, 25) for n in SONG[::2]]
    assert shape(formats.parse(solo(SONG + ghosts)).notes) == shape(SONG)


def test_one_line_over_channels_or_tracks_is_one_part():
    strands = [notes_on(1 + index, SONG[index::5]) for index in range(5)]
    for tracks in (strands, [[message for strand in strands for message in strand]]):
        tune = formats.parse(midi_file(*tracks, [(0, b"\xc0\x21"), *notes_on(0, BASS)]))
        assert (shape(tune.notes), len(tune.accompaniment)) == (shape(SONG), 1)


def test_two_lines_in_one_track_stay_two_parts():
    data = midi_file(notes_on(0, SONG) + notes_on(1, moved(SONG, -4)), kind=0)
    assert len(midi.parse(data).parts) == 2


def test_a_note_under_a_tied_one_is_not_melody():
    tune = formats.parse(b"X:1\nL:1/4\nK:C\n" + b"GABc|" * 8 + b"G2B2-|[C,B]2G2|")
    assert shape(tune.notes[-2:]) == shape(line("71:4 67:2", 34))


def test_double_stops_cost_a_midi_line_no_onset():
    notes = line("55:2 60:1 64:1 79:2 76:1 67:1 84:2 74:1 55:1 72:4 " * 2)
    stops = [note._replace(pitch=note.pitch - 8) for note in notes if note.duration > 1]
    assert shape(formats.parse(solo(notes + stops)).notes) == shape(notes)


@pytest.mark.parametrize("kind", [1, 5], ids=["text", "lyric"])
@pytest.mark.parametrize("layout", ["type 0", "own track", "another part's track"])
def test_lyrics_point_to_the_melody_in_any_file(kind, layout):
    low = moved(SONG, -12)
    words = [(max(note.start - F(1, 48), 0), meta(kind, b"la ")) for note in low]
    descant = notes_on(0, [note._replace(start=note.start + F(1, 4)) for note in SONG])
    tracks = {
        "type 0": [words + descant + notes_on(1, low)],
        "own track": [words, descant, notes_on(1, low)],
        "another part's track": [words + descant, notes_on(1, low)],
    }[layout]
    tune = formats.parse(midi_file(*tracks, kind=int(len(tracks) > 1)))
    assert shape(tune.notes) == shape(low)
    assert [syllable.start for syllable in tune.lyrics] == [note.start for note in low]


@pytest.mark.parametrize(
    ("kind", "texts"),
    [
        (5, "Twin|kle, |twin|kle, |lit|tle |star\r"),
        (5, "Twin-|kle,|twin-|kle,|lit-|tle|star"),
        (1, "\\Twin|kle,| twin|kle,|/lit|tle| star"),
    ],
)
def test_syllables_make_words_in_each_convention(kind, texts):
    notes = line("60:1 60:1 67:1 67:1 69:1 69:1 67:2")
    words = [
        (n.start, meta(kind, t.encode())) for n, t in zip(notes, texts.split("|"), strict=True)
    ]
    tune = formats.parse(midi_file([(0, meta(1, b"@TA Star")), *words], notes_on(0, notes)))
    sung = "".join(each.text + ("" if each.hyphen else " ") for each in tune.lyrics)
    assert (tune.title, sung) == ("A Star", "Twinkle, twinkle, little star ")


def test_chord_names_in_text_messages_are_no_lyrics():
    names = [(note.start, meta(1, b"Am7")) for note in BASS]
    tune = formats.parse(midi_file(names, notes_on(0, BASS), notes_on(1, SONG)))
    assert (shape(tune.notes), tune.lyrics) == (shape(SONG), ())


def test_the_pedal_holds_notes_until_it_lifts_or_they_are_struck_again():
    pedal = (Event(F(1, 8), b"\xb0\x40\x7f"), Event(F(3), b"\xb0\x40\x00"))
    notes = line("48:1/2 r:1/2 55:1/2 r:1/2 48:1/2 r:1/2 52:1/2")
    held = pitched([Track(tuple(notes), events=pedal)])
    assert [note.duration for note in held] == [2, 2, 1, F(1, 2)]


def test_the_pedal_of_one_hands_track_holds_the_other_hand():
    tune = formats.read(FAULTS / "shared-channel-pedal.mid")
    assert pitched(tune.accompaniment)[0].duration == F(1900, 480)


def test_a_played_melody_under_the_pedal_has_no_rests():
    notes = line("67:1 69:1 71:2 74:2 72:1 71:1 " * 4)
    short = [note._replace(duration=0.3) for note in played(notes, jitter=0.02, feel=0.02)]
    pedal = [(4 * bar + 0.2, b"\xb0\x40\x7f") for bar in range(8)]
    pedal += [(4 * bar + 3.95, b"\xb0\x40\x00") for bar in range(8)]
    assert shape(formats.parse(solo(short, *pedal)).notes) == shape(notes)
