"""Reading what MIDI files hold, and writing it again."""

from dataclasses import replace
from fractions import Fraction as F
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from midi_files import SONG, key, line, meta, meter, midi_file, name, notes_on, shape, solo, tempo

from motivic import formats, remarks
from motivic.errors import MotivicWarning, ReadError, WriteError
from motivic.formats import midi
from motivic.formats.midi import smf
from motivic.music import Chord, Event, Key, Meter, Note, Syllable, Track, Tune
from motivic.music.track import pitched

pytestmark = pytest.mark.filterwarnings("error::motivic.errors.MotivicWarning")
QUICK = settings(derandomize=True, deadline=None, max_examples=150, database=None)
SCALE = line("60:1 62:1 64:1 65:1 67:1 69:1 71:1 72:1")


def again(tune):
    return formats.parse(formats.render(tune, "mid"))


def band(*first):
    bass = [Note(43, F(beat) + F(7, 480), F(431, 480), 70) for beat in range(64)]
    hats = [Note(42, F(half, 2), F(1, 8), 50) for half in range(128)]
    setup = [(0, b"\xc2\x49"), (0, b"\xb2\x07\x5a"), (0, b"\xb2\x0a\x20"), (3, b"\xe2\x00\x50")]
    bass_setup = [(0, b"\xc0\x21"), (1, b"\xe0\x00\x50"), (2, b"\xb0\x40\x7f")]
    return midi_file(
        [name("Walk"), tempo(0, 96), tempo(8, 104), (0, b"\xf0\x05\x7e\x7f\x09\x01\xf7"), *first],
        [name("Bass"), *bass_setup, *notes_on(0, bass)],
        [name("Kit"), *notes_on(9, hats)],
        [name("Flute"), *setup, *notes_on(2, SONG)],
    )


def test_tempo_meter_key_instrument_and_title_are_read():
    tune = formats.parse(band(key(0, 1), meter(0, 2, 2)))
    assert (tune.title, tune.part, tune.program) == ("Walk", "Flute", 73)
    assert tune.tempos == ((0, 96.0), (8, 104.0))
    assert (tune.meter, tune.key, tune.key_estimated) == (Meter(2, 2), Key(1), False)


def test_a_new_file_holds_the_melody_first_and_then_the_band():
    tune = replace(formats.parse(band()), source=None)
    drone = tuple(note._replace(pitch=30) for note in tune.notes[::4])
    data = formats.render(replace(tune, notes=drone), "mid")
    melody, bass, kit = (part.track for part in midi.parse(data).parts)
    assert (melody.notes, melody.name, melody.program, melody.channel) == (drone, "Flute", 73, 2)
    assert [event.message for event in melody.events] == [b"\xb2\x07\x5a", b"\xb2\x0a\x20"]
    assert [bass, kit] == [part.track for part in midi.parse(band()).parts[:2]]
    assert bass.events == (Event(1, b"\xe0\x00\x50"), Event(2, b"\xb0\x40\x7f"))
    assert (bass.notes[1].start, bass.program, kit.is_drum) == (F(487, 480), 33, True)
    assert formats.parse(data).notes == drone
    first = [message for _, message in smf.decode(data).tracks[0]]
    assert first.index(b"\xf0\x7e\x7f\x09\x01\xf7") < first.index(b"\xc2\x49")


def test_a_melody_lifted_from_a_piano_part_keeps_the_channel_to_itself():
    chords = [Note(pitch, F(4 * bar), F(4)) for bar in range(16) for pitch in (43, 50, 55)]
    tune = replace(formats.parse(solo(SONG + chords, (0, b"\xb0\x07\x40"))), source=None)
    melody, rest = (part.track for part in midi.parse(formats.render(tune, "mid")).parts)
    assert (melody.channel, rest.channel, rest.notes) == (0, 1, tuple(chords))
    assert rest.events == (Event(0, b"\xb1\x07\x40"),)
    assert melody.events == (Event(0, b"\xb0\x07\x40"),)


def test_many_parts_share_channels_by_instrument_and_avoid_the_drums():
    backing = tuple(Track(tuple(SCALE), program=40 + index % 3) for index in range(20))
    data = formats.render(Tune(tuple(SCALE), accompaniment=backing), "mid")
    pairs = {(part.track.channel, part.track.program) for part in midi.parse(data).parts}
    assert pairs == {(0, 0), (1, 40), (2, 41), (3, 42)}


def test_a_short_first_bar_is_a_padded_pickup_in_every_track():
    tune = formats.parse(band(meter(0, 1, 4), meter(1, 4, 4)))
    assert tune.meters == ((0, Meter(4, 4)),)
    assert [note.start for note in tune.notes] == [note.start + 3 for note in SONG]
    assert tune.tempos == ((0, 96.0), (11, 104.0))
    bass = tune.accompaniment[0]
    assert (bass.notes[0].start, bass.events[0].start) == (3 + F(7, 480), 4)


def test_a_meter_change_inside_a_bar_shortens_that_bar():
    tune = formats.parse(solo(SONG, meter(0, 4, 4), meter(6, 3, 4), meter(12, 3, 4)))
    assert tune.meters == ((0, Meter(4, 4)), (4, Meter(2, 4)), (6, Meter(3, 4)))


@pytest.mark.parametrize(
    ("signatures", "shift", "expected", "estimated"),
    [
        ([], 0, "G major", True),
        ([key(0, 0)], 3, "Bb major", True),
        ([key(0, 4)], 3, "Bb major", True),
        ([key(0, 9)], 0, "G major", True),
        ([key(0, 1, minor=True)], 0, "E minor", False),
        ([key(0, -6)], -1, "Gb major", False),
    ],
)
def test_a_signature_is_believed_unless_it_is_a_default_or_wrong(
    signatures, shift, expected, estimated
):
    tune = formats.parse(solo([n._replace(pitch=n.pitch + shift) for n in SONG], *signatures))
    assert (str(tune.key), tune.key_estimated) == (expected, estimated)


def test_a_signature_marked_major_takes_its_mode_from_the_notes():
    tune = formats.parse(solo(line("62:2 65:1 64:1 62:1 69:1 70:1 69:1 61:1 62:3"), key(0, -1)))
    assert (str(tune.key), tune.key_estimated) == ("D minor", False)


def test_smpte_time_follows_the_tempo():
    notes = [note._replace(start=note.start * F(3, 4), duration=F(3, 4)) for note in SCALE]
    data = midi_file([tempo(0, 80), *notes_on(0, notes)], ticks=1000, division=0xE728)
    assert shape(formats.parse(data).notes) == shape(SCALE)


def test_the_sequences_of_a_type_2_file_follow_one_another():
    data = midi_file(notes_on(0, SCALE), notes_on(0, SCALE), kind=2)
    assert formats.parse(data, part=2).notes[0].start == 8


def test_a_repeated_note_may_start_before_the_last_is_released():
    notes = line("60:1 60:1 60:1 62:1")
    assert shape(formats.parse(midi_file(notes_on(0, notes)[::-1])).notes) == shape(notes)


def test_notes_that_are_never_released_still_end():
    ons = [(note.start, bytes((0x90, note.pitch, 80))) for note in SCALE]
    assert shape(formats.parse(midi_file(ons)).notes) == shape(SCALE)


def test_a_track_may_set_up_another_tracks_channel():
    tune = formats.parse(midi_file([(0, b"\xc4\x28"), (0, b"\xb4\x07\x33")], notes_on(4, SCALE)))
    assert (tune.program, tune.events) == (40, (Event(0, b"\xb4\x07\x33"),))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((text, "utf-8") for text in ("Mélodie 旋律", "♪", "© 1999", "¡Olé!", "B♭ Clarinet")),
        ("Flûte", "latin-1"),
        *((text, "latin-1") for text in ("© 1999", "À toi", "Ó")),
        ("ピアノ", "shift_jis"),
        ("月亮代表我的心", "gbk"),
        ("아리랑", "euc_kr"),
    ],
)
def test_names_are_decoded(text, encoding):
    assert formats.parse(solo(SCALE, name(text.encode(encoding)))).part == text


def test_impossible_metas_are_passed_over():
    bad = [meta(0x51, bytes(3)), meta(0x58, bytes(4)), meta(0x58, b"\4\xff"), meta(0x59, b"")]
    tune = formats.parse(solo(SCALE, *((0, message) for message in bad)))
    assert (tune.tempo, tune.meter, len(tune.notes)) == (120, Meter(4, 4), 8)


def test_too_many_bars_are_refused():
    with pytest.raises(ReadError, match="125,001 bars: the limit is 10,000"):
        formats.parse(solo([*SCALE, Note(60, F(500_000), F(1))]))


def test_everything_about_a_tune_reads_back():
    tune = Tune(
        tuple(line("62:1 r:1 65:15/16 r:1/16 69:1/12 r:11/12 71:1/7 72:1/5 62:9")),
        chords=(Chord.parse("Dm7", F(0)), Chord.parse("Bb/D", F(7, 2))),
        meters=((F(0), Meter(2, 4)), (F(2), Meter(7, 8)), (F(11, 2), Meter(1, 4))),
        keys=((F(0), Key(0, "dorian")), (F(2), Key(-7))),
        tempos=((F(0), 97.5), (F(1, 3), 208.0)),
        title="Étude 旋律",
        program=40,
        part="Violin",
        channel=5,
        credits=(("rights", "© 2027"), ("composer", "Anon")),
        lyrics=(Syllable(F(0), "Mor", True), Syllable(F(2), "gen"), Syllable(F(3), "früh")),
    )
    back = again(tune)
    assert replace(back, accompaniment=()) == tune
    assert (back.credits, back.lyrics) == (tune.credits, tune.lyrics)


def test_a_lead_sheet_has_a_named_melody_and_audible_chords():
    back = again(formats.parse(b'X:1\nL:1/4\nK:C\n"C"CDEF|"G"G4|'))
    assert (back.part, [track.name for track in back.accompaniment]) == (
        "Melody",
        ["Chords", "Bass"],
    )
    assert {n.pitch % 12 for n in pitched(back.accompaniment) if n.start == 4} == {7, 11, 2}


def test_a_scores_grace_notes_are_named_as_left_out():
    with pytest.warns(MotivicWarning, match="left out of the MIDI file: slurs, grace notes"):
        again(formats.parse(b"X:1\nL:1/4\nK:C\n|:C{E}DEF:|"))


def test_later_verses_are_named_as_left_out():
    tune = formats.parse(b"X:1\nL:1/4\nK:C\nCDEF|\nw:one two three four\nw:un deux trois quatre")
    with pytest.warns(
        MotivicWarning, match="left out of the MIDI file: the lyrics after the first verse"
    ):
        assert [each.text for each in again(tune).lyrics] == ["one", "two", "three", "four"]


def test_an_edited_file_of_ours_is_quantized_again():
    tracks = smf.decode(formats.render(Tune(tuple(SONG)), "mid")).tracks
    early = [(tick - 9 * (message[0] == 0x80), message) for tick, message in tracks[0][:-1]]
    assert shape(formats.parse(smf.encode([smf.encode_track(early)], 480)).notes) == shape(SONG)


def test_a_pitch_outside_midi_is_a_write_error():
    with pytest.raises(WriteError, match="pitch 130"):
        formats.render(Tune((Note(130, F(0), F(1)),)), "mid")


@st.composite
def melodies(draw):
    notes, now = [], F(0)
    for _ in range(draw(st.integers(1, 16))):
        parts = draw(st.sampled_from([1, 2, 3, 4, 5, 7, 8, 9, 11, 12, 13, 16, 24, 32]))
        start = F(-(-now * parts // 1) + draw(st.integers(0, 3)), parts)
        length = F(draw(st.integers(1, 9)), parts)
        notes.append(Note(draw(st.integers(0, 127)), start, length, draw(st.integers(1, 127))))
        now = start + length
    return tuple(notes)


@QUICK
@given(melodies())
def test_any_melody_reads_back_note_for_note(notes):
    assert again(Tune(notes, accompaniment=(Track(tuple(SONG), "Melody"),))).notes == notes


def test_a_cut_is_refused_or_remarked_on_and_no_track_is_read_in_part():
    data = (Path(__file__).parent / "cases" / "band.mid").read_bytes()
    whole = [part.track.notes for part in midi.parse(data).parts]
    for size in range(1, len(data)):
        try:
            score = formats.parse_score(data[:size], None)[0]
        except ReadError as error:
            assert "cut short" in str(error)
        else:
            notes = [part.track.notes for part in score.parts]
            assert notes == whole[: len(notes)]
            assert ("end-of-track" if notes == whole else "cut short") in score.remarks[-1]


@QUICK
@given(st.lists(st.tuples(st.integers(0, 9999), st.integers(0, 255)), min_size=1, max_size=4))
@example([(96, 129), (556, 0)])  # It leaves a keyswitch over a short melody.
def test_a_damaged_file_gives_a_sound_tune_or_one_line(damage):
    data = bytearray(solo(SONG[:12], tempo(0, 90), meter(0, 1, 4), meter(1, 3, 4), key(0, 1)))
    for at, value in damage:
        data[at % len(data)] = value
    try:
        with remarks.collect():
            tune = formats.parse(bytes(data))
    except ReadError as error:
        assert "\n" not in str(error)
        return
    assert all(a.start < a.end <= b.start for a, b in pairwise(tune.notes))
    assert again(replace(tune, source=None)).notes == tune.notes
    with remarks.collect():
        assert again(tune) == tune


def test_a_change_of_key_is_heard_without_a_signature():
    higher = [note._replace(pitch=note.pitch + 1, start=note.start + 64) for note in SONG[:35]]
    tune = formats.parse(solo(SONG + higher))
    assert [(start, str(key)) for start, key in tune.keys] == [(0, "G major"), (64, "Ab major")]
