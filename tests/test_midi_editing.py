"""Writing a tune that came from a MIDI file edits that file. mido is the second reader."""

import io
import random
from collections import Counter
from dataclasses import replace
from fractions import Fraction as F
from itertools import chain, pairwise
from pathlib import Path

import mido
import pytest
from midi_files import (
    SONG,
    key,
    line,
    meta,
    meter,
    midi_file,
    name,
    notes_on,
    played,
    shape,
    solo,
    tempo,
)

import motivic
from motivic import formats, remarks
from motivic.errors import MotivicWarning
from motivic.music import Chord, Meter, Note, Syllable, Track

pytestmark = pytest.mark.filterwarnings("error::motivic.errors.MotivicWarning")
HERE = Path(__file__).parent
BASS = line("43:2 48:1 50:1 " * 16)


def events(data):
    """Every message as (track, tick, its bytes)."""
    found = []
    for number, track in enumerate(mido.MidiFile(file=io.BytesIO(data)).tracks):
        tick = 0
        for message in track:
            tick += message.time
            found.append((number, tick, bytes(message.bytes())))
    return found


def is_note(event):
    return event[2][0] < 0xA0


def notes(data, track):
    """A track's notes as (on, off, pitch, velocity). No key is struck while it is down."""
    held, found = {}, []
    for number, tick, (status, *values) in filter(is_note, events(data)):
        if number == track and status >= 0x90 and values[1]:
            assert (status & 15, values[0]) not in held
            held[status & 15, values[0]] = tick, values[1]
        elif number == track:
            on, velocity = held.pop((status & 15, values[0]))
            found.append((on, tick, values[0], velocity))
    assert not held
    return sorted(found)


def difference(before, after):
    old, new = Counter(events(before)), Counter(events(after))
    return sorted((old - new).elements()), sorted((new - old).elements())


def written(tune, **changes):
    return formats.render(replace(tune, **changes), "mid")


def with_bar(tune, bar, text):
    """The tune with other notes in one 4/4 bar, counted from 0."""
    kept = [note for note in tune.notes if note.start // 4 != bar]
    return tune.with_notes(tuple(sorted(kept + line(text, 4 * bar), key=lambda n: n.start)))


def fault(file):
    data = (HERE / "faults" / file).read_bytes()
    return data, formats.parse(data)


def song(melody=SONG, *extra, **options):
    conductor = [name("Walk"), tempo(0, 96), tempo(8, 104), key(0, 1), (0, meta(2, b"(c) Anon"))]
    flute = [name("Flute"), (0, b"\xc1\x49"), (3, b"\xe1\x00\x48"), *notes_on(1, melody)]
    return midi_file(conductor, [name("Bass"), *notes_on(0, BASS)], flute, *extra, **options)


@pytest.mark.parametrize("path", sorted((HERE / "cases").glob("*.mid")), ids=lambda path: path.name)
def test_an_unchanged_tune_gives_back_its_file(path):
    data = path.read_bytes()
    with remarks.collect():
        try:
            tune = formats.parse(data)
        except motivic.ReadError:
            return
    assert formats.render(tune, "mid") in data


@pytest.mark.parametrize(
    ("file", "bar"),
    [
        ("bend-and-lyrics.mid", 4),
        ("copyright-and-loop.mid", 2),
        ("shared-channel-pedal.mid", 3),
        ("keyswitches.mid", 3),
        ("channel-per-string.mid", 2),
        ("swing-with-hihat.mid", 8),
    ],
)
@pytest.mark.parametrize("how", [{"keep": "rhythm"}, {"change": "rhythm"}], ids=str)
def test_a_variation_changes_only_the_notes_of_its_bar(file, bar, how):
    data, tune = fault(file)
    with remarks.collect():
        variations = motivic.vary(tune, bars=str(bar), n=3, seed=1, **how)
    for varied in variations:
        out = formats.render(varied, "mid")
        gone, come = difference(data, out)
        assert gone or come
        assert all(1920 * (bar - 1) <= tick <= 1920 * bar for _, tick, _ in gone + come)
        assert all(is_note(event) or event[2][:2] == b"\xff\x05" for event in gone + come)
        assert out.count(b"la ") == data.count(b"la ")
        assert shape(formats.parse(out).notes) == shape(varied.notes)


def test_a_new_pitch_takes_the_played_timing_and_velocity():
    take = [n._replace(velocity=50 + i % 40) for i, n in enumerate(played(SONG, gate=0.7))]
    tune = formats.parse(data := song(take))
    out = written(tune, notes=tuple(Note(n.pitch + 2, n.start, n.duration) for n in tune.notes))
    assert notes(out, 2) == [(on, off, pitch + 2, v) for on, off, pitch, v in notes(data, 2)]


def test_new_onsets_swing_as_the_melody_does():
    _, tune = fault("swing-with-hihat.mid")
    out = formats.render(with_bar(tune, 7, "72:1/2 74:1 76:1/4 77:1/4 79:3/2 72:1/2"), "mid")
    bar = [(on - 13440, off - 13440) for on, off, *_ in notes(out, 0) if on >= 13440]
    assert [on for on, _ in bar] == [0, 288, 768, 864, 960, 1728]
    assert all(0 < after[0] - before[1] <= 10 for before, after in pairwise(bar))


def test_new_off_beats_swing_with_the_band_if_the_melody_has_none():
    ride = [Note(51, beat + part, F(1, 8)) for beat in range(32) for part in (F(0), F(2, 3))]
    data = midi_file(notes_on(0, line("72:1 74:1 76:1 79:1 " * 8)), notes_on(9, ride))
    out = formats.render(with_bar(formats.parse(data), 1, "72:1/2 74:1/2 76:3"), "mid")
    assert [on for on, *_ in notes(out, 0)[4:7]] == [1920, 2240, 2400]


def test_new_notes_are_as_late_and_as_short_as_their_neighbours():
    take = [n._replace(start=n.start + F(1, 24), duration=n.duration * F(4, 5)) for n in SONG]
    out = formats.render(with_bar(formats.parse(song(take)), 7, "67:1 69:1 71:1 67:1"), "mid")
    bar = [note[:2] for note in notes(out, 2) if 13440 <= note[0] < 15360]
    assert bar == [(on, on + 384) for on in range(13460, 15360, 480)]


def test_accents_stay_on_their_beats_unless_other_velocities_are_asked_for():
    accent = {0: 105, 2: 95}
    tune = formats.parse(solo([n._replace(velocity=accent.get(n.start % 4, 80)) for n in SONG]))
    loud = [n._replace(velocity=105) for n in with_bar(tune, 7, "69:1/2 71:3/2 67:2").notes]
    assert all(
        v == accent.get(on / 480 % 4, 80) for on, *_, v in notes(written(tune, notes=loud), 0)
    )
    for given in (loud, tune.notes):
        soft = [note._replace(velocity=33) for note in given]
        assert {note[3] for note in notes(written(tune, notes=soft), 0)} == {33}


def test_a_late_players_new_last_note_does_not_lengthen_a_loop():
    late = [note._replace(start=note.start + F(1, 24)) for note in SONG]
    data = solo([*late[:-1], late[-1]._replace(duration=F(95, 24))])
    out = formats.render(with_bar(formats.parse(data), 15, "69:2 67:2"), "mid")
    assert events(out)[-1] == events(data)[-1] == (0, 64 * 480, b"\xff\x2f\0")


def test_notes_in_an_empty_bar_and_past_the_end():
    data = song([note for note in SONG if note.start // 4 != 2])
    tune = with_bar(with_bar(formats.parse(data), 2, "64:2 67:2"), 17, "r:1 79:3")
    gone, come = difference(data, out := formats.render(tune, "mid"))
    assert gone == [(2, 30720, b"\xff\x2f\0")]
    assert [tick for _, tick, _ in come] == [3840, 4800, 4800, 5760, 33120, 34560, 34560]
    assert formats.parse(out).notes == tune.notes


@pytest.mark.parametrize(("octave", "lag"), [(0, 0), (-12, 0), (12, F(1, 48)), (0, F(3, 4))])
def test_a_doubling_track_follows_the_melody(octave, lag):
    double = [Note(n.pitch + octave, n.start + lag, n.duration, 50) for n in SONG]
    tune = formats.parse(song(SONG, notes_on(2, double)), part="Flute")
    out = formats.render(with_bar(tune, 4, "79:1/2 78:1 r:1/2 76:1/4 74:7/4"), "mid")
    wait = lag * 480
    assert notes(out, 3) == [(a + wait, b + wait, p + octave, 50) for a, b, p, _ in notes(out, 2)]


@pytest.mark.parametrize("file", ["doubled-melody.mid", "five-note-effect.mid"])
def test_nothing_still_plays_the_old_melody(file):
    _, tune = fault(file)
    out = formats.render(motivic.vary(tune, n=1, amount=1, seed=1)[0], "mid")
    back = formats.parse(out)
    assert back.notes != tune.notes
    double = back.accompaniment[0].notes
    assert [(n.pitch % 12, n.start) for n in double] == [
        (n.pitch % 12, n.start) for n in back.notes
    ]


def test_a_doubling_follows_only_where_it_doubles_and_chords_stay():
    strings = line("55:4 57:4 " * 4) + [n._replace(pitch=n.pitch - 12) for n in SONG[36:]]
    chords = [Note(pitch, F(beat), F(1)) for beat in range(64) for pitch in (55, 59, 62, 67)]
    tune = formats.parse(data := song(SONG, notes_on(2, strings), notes_on(3, chords)))
    out = written(tune, notes=tuple(n._replace(pitch=n.pitch + 1) for n in tune.notes))
    assert [n[2] for n in notes(out, 3)] == [n.pitch + (n.start >= 32) for n in strings]
    assert notes(out, 4) == notes(data, 4)


def test_a_doubling_voice_of_a_score_follows_in_a_new_midi_file():
    score = b"X:1\nL:1/4\nK:C\nV:1\ncdef|gfed|c4|\nV:2\nCDEF|GFED|C4|"
    out = formats.render(with_bar(formats.parse(score), 1, "81:3 79:1"), "mid")
    assert notes(out, 1) == [(a, b, pitch - 12, v) for a, b, pitch, v in notes(out, 0)]


def test_a_ghost_overtone_follows_its_note():
    _, tune = fault("quiet-overtones.mid")
    out = written(tune, notes=tuple(n._replace(pitch=n.pitch - 1) for n in tune.notes))
    assert (980, 1100, 85, 30) in notes(out, 1)


def test_a_legato_note_is_released_before_its_key_is_struck_again():
    tune = formats.parse(song([n._replace(duration=n.duration + F(1, 16)) for n in SONG[:4]]))
    first, second, *others = tune.notes
    for pair in ((first._replace(pitch=69), second), (first, second._replace(pitch=67))):
        assert len(notes(written(tune, notes=(*pair, *others)), 2)) == 4


def test_a_wide_bend_goes_with_its_note_and_key_pressure_follows_the_pitch():
    bends = [(F(1, 4), b"\xe0\x7f\x7f"), (F(3, 4), b"\xe0\x00\x40"), (F(9, 2), b"\xa0\x47\x30")]
    tune = formats.parse(solo(SONG, *bends))
    assert b"\xe0\x7f\x7f" not in formats.render(with_bar(tune, 0, "r:1/2 67:7/2"), "mid")
    assert b"\xa0\x48\x30" in formats.render(with_bar(tune, 1, "71:1/2 72:7/2"), "mid")


@pytest.mark.parametrize("options", [{}, {"tempo": 84, "meter": "4/4", "downbeat": 1.3}])
def test_a_take_with_no_click_keeps_its_timing(options):
    data = solo(played(SONG, jitter=0, feel=1.3 * 84 / 60, stretch=120 / 84))
    with remarks.collect():
        tune = formats.parse(data, **options)
    late = tune.notes[0].start
    extra = (Note(62, tune.notes[-1].start + 4, F(1)), Note(67, tune.notes[-1].start + 5, F(3)))
    gone, come = difference(data, written(tune, notes=tune.notes + extra))
    assert shape(n._replace(start=n.start - late) for n in tune.notes) == shape(SONG)
    assert [event[2] for event in gone] == [b"\xff\x2f\0"]
    seconds = [tick / 960 for _, tick, message in come if message[0] == 0x90]
    assert seconds == pytest.approx([1.3 + 64 * 60 / 84, 1.3 + 65 * 60 / 84], abs=0.02)


def test_a_padded_pickup_keeps_its_short_bar():
    data = song(SONG, [meter(0, 1, 4), meter(1, 4, 4)])
    tune = formats.parse(data)
    gone, come = difference(data, out := formats.render(with_bar(tune, 2, "72:4"), "mid"))
    assert all(map(is_note, gone + come))
    assert (2400, 4320, 72, 80) in notes(out, 2)


def test_a_note_before_the_file_starts_makes_a_new_file_and_says_so():
    tune = with_bar(formats.parse(song(SONG, [meter(0, 1, 4), meter(1, 4, 4)])), 0, "r:2 62:2")
    with pytest.warns(MotivicWarning, match="before the file's start, so .* is written anew"):
        assert formats.parse(formats.render(tune, "mid")).notes == tune.notes


@pytest.mark.parametrize(
    "options", [{"ticks": 12}, {"ticks": 500, "division": 0xE728}, {"kind": 2}], ids=str
)
def test_coarse_smpte_and_type_2_files_are_edited(options):
    data = midi_file(notes_on(0, BASS), [name("Melody"), *notes_on(1, SONG)], **options)
    tune = formats.parse(data)
    tune = with_bar(tune, int(tune.notes[0].start // 4) + 7, "67:1/8 69:1/8 71:3/4 72:1 67:2")
    back = formats.parse(formats.render(tune, "mid"))
    assert (back.notes, back.accompaniment) == (tune.notes, tune.accompaniment)


def test_the_melody_stays_the_melody():
    tune = formats.parse(data := song(), part="Bass")
    back = formats.parse(formats.render(tune := with_bar(tune, 0, "43:4"), "mid"))
    assert back.notes == tune.notes
    one_track = midi_file(notes_on(0, BASS) + notes_on(1, SONG), kind=0)
    tune = with_bar(formats.parse(one_track, part=1), 0, "43:4")
    assert formats.parse(formats.render(tune, "mid")).notes == tune.notes
    assert b"Motivic" not in formats.render(with_bar(formats.parse(data), 0, "67:4"), "mid")


def test_a_file_of_ours_stays_exact():
    tune = formats.parse(formats.render(motivic.Tune(tuple(SONG)), "mid"))
    tune = with_bar(tune, 1, "60:1/7 62:1/7 r:5/7 64:15/16 r:1/16 65:1/5")
    assert formats.parse(formats.render(tune, "mid")).notes == tune.notes


def test_transposing_changes_pitches_and_the_key_alone():
    data = song(played(SONG), notes_on(9, line("36:1 38:1 " * 32)))
    tune = formats.parse(data).transposed(3)
    out = formats.render(tune, "mid")
    for track, step in ((1, 3), (2, 3), (3, 0)):
        assert notes(out, track) == [(a, b, p + step, v) for a, b, p, v in notes(data, track)]
    assert formats.parse(out) == tune


def test_harmonizing_adds_tracks_and_harmonizing_again_replaces_them():
    data = midi_file([name("Air"), *notes_on(0, played(SONG))], kind=0)
    (first,) = motivic.harmonize(formats.parse(data), n=1, seed=1)
    out = formats.render(first, "mid")
    back = formats.parse(out)
    assert difference(data, out)[0] == []
    assert (back.title, back.notes, back.chords) == ("Air", first.notes, first.chords)
    assert [track.channel for track in back.accompaniment] == [1, 2]
    (second,) = motivic.harmonize(back, n=1, seed=2)
    out = formats.render(second, "mid")
    assert len(mido.MidiFile(file=io.BytesIO(out)).tracks) == 3
    assert formats.parse(out).chords == second.chords


def test_a_removed_track_goes_and_an_added_one_has_a_free_channel():
    tune = formats.parse(song())
    out = written(tune, accompaniment=(Track(tuple(BASS[:3]), "Cello", 42),))
    names = [track.name for track in mido.MidiFile(file=io.BytesIO(out)).tracks]
    (cello,) = formats.parse(out).accompaniment
    assert (names, cello.program, cello.channel) == (["Walk", "Flute", "Cello"], 42, 0)


@pytest.mark.parametrize(
    "change",
    [
        {"title": "Über"},
        {"part": "Oboe"},
        {"program": 68},
        {"tempos": ((F(0), 60.0), (F(4), 70.0))},
        {"meters": ((F(0), Meter(2, 4)),)},
        {"chords": (Chord.parse("G", F(0)), Chord.parse("Am7", F(6)))},
        {"credits": (("composer", "Anon"),)},
        {"lyrics": (Syllable(F(0), "Hel", True), Syllable(F(1), "lo"))},
    ],
    ids=lambda change: next(iter(change)),
)
def test_other_changes_are_edits_too(change):
    data = song(played(SONG))
    tune = replace(formats.parse(data), **change)
    out = formats.render(tune, "mid")
    back = formats.parse(out)
    assert (back, back.credits, back.lyrics) == (tune, tune.credits, tune.lyrics)
    assert not any(map(is_note, chain(*difference(data, out))))


def test_a_new_title_is_in_the_encoding_of_the_files_other_texts():
    data = midi_file([name("Air")], [name("Flûte".encode("latin-1")), *notes_on(0, SONG)])
    back = formats.parse(written(formats.parse(data), title="Mélodie"))
    assert (back.title, back.part) == ("Mélodie", "Flûte")


def test_a_tempo_given_for_a_file_with_a_grid_is_its_new_speed():
    out = formats.render(formats.parse(song(), tempo=120), "mid")
    assert formats.parse(out).tempos == ((0, 120), (8, 130))


def test_syllables_move_with_their_notes():
    words = [(note.start, meta(5, b"w%d " % index)) for index, note in enumerate(SONG)]
    tune = with_bar(formats.parse(solo(SONG, *words)), 0, "67:1/2 69:1/2 71:1 74:1 72:1")
    back = formats.parse(formats.render(tune, "mid"))
    assert [(each.start, each.text) for each in back.lyrics[:3]] == [
        (0, "w0"),
        (F(1, 2), "w1"),
        (1, "w2"),
    ]
    assert len(back.lyrics) == len(SONG)


def random_bar(rng):
    lengths = []
    for _ in range(4):
        lengths += rng.choice([["1"], ["1/2"] * 2, ["1/3"] * 3, ["3/4", "1/4"], ["1/4"] * 4])
    pitches = [rng.choice(["r", *[67, 69, 71, 72, 74] * 2]) for _ in lengths]
    return " ".join(map("{}:{}".format, pitches, lengths))


@pytest.mark.parametrize("seed", range(40))
def test_any_new_bar_leaves_the_rest_of_the_file_alone(seed):
    rng = random.Random(seed)
    jitter, ticks = rng.choice([0, 0, 0.02]), rng.choice([96, 384, 480, 1024])
    melody = played(SONG, seed=seed, jitter=jitter, gate=0.75) if jitter else SONG
    pedal = [(beat, bytes((0xB0, 64, 127 * (beat % 2)))) for beat in range(64)]
    data = song(melody, pedal, ticks=ticks)
    bar = rng.randrange(1, 15)
    tune = with_bar(formats.parse(data), bar, random_bar(rng))
    out = formats.render(tune, "mid")
    for track, tick, message in chain(*difference(data, out)):
        assert track == 2 and (message[0] < 0xA0 or b"Motivic melody" in message)
        assert message[0] == 0xFF or 4 * bar - 0.1 <= tick / ticks <= 4 * bar + 4.3
    new = notes(out, 2)
    assert [note[2] for note in new] == [note.pitch for note in tune.notes]
    assert [on / ticks for on, *_ in new] == pytest.approx([n.start for n in tune.notes], abs=0.1)
    if not jitter:
        assert shape(formats.parse(out).notes) == shape(tune.notes)


#: How files type a word's first syllable and its last.
WORD_STYLES = [("{}", "{} "), (" {}", "{}"), ("/{}", "{}"), ("{}-", "{}")]


def karaoke(style):
    """A song of two-syllable words, and the texts of its messages."""
    typed = [style[index % 2].format(f"s{index}") for index in range(len(SONG) // 2 * 2)]
    typed[2] = typed[2].replace("/", " ")
    typed[6::4] = [text.replace("/", " ") for text in typed[6::4]]
    words = [(n.start, meta(1, text.encode())) for n, text in zip(SONG, typed, strict=False)]
    return formats.parse(solo(SONG, meter(0, 4, 4), *words)), typed


@pytest.mark.parametrize("style", WORD_STYLES)
def test_syllables_that_come_to_share_a_note_keep_their_spaces_and_line_breaks(style):
    tune, typed = karaoke(style)
    tune = tune.with_notes(tuple(n for i, n in enumerate(tune.notes) if i % 3 != 1))
    data = formats.render(tune, "mid")
    assert formats.parse(data).lyrics == tune.lyrics
    assert [m[3:].decode() for _, _, m in events(data) if m[:2] == b"\xff\x01"] == typed


@pytest.mark.parametrize("style", WORD_STYLES)
def test_new_words_are_divided_as_the_files_own_are(style):
    tune, rng = karaoke(style)[0], random.Random(0)
    for _ in range(5):
        words = [*tune.lyrics]
        for index in rng.sample(range(len(words) - 1), 8):
            words[index] = Syllable(words[index].start, "new", rng.random() < 0.5)
        data = formats.render(replace(tune, lyrics=tuple(words)), "mid")
        assert formats.parse(data).lyrics == tuple(words)


def test_words_can_be_removed_while_the_notes_change():
    tune = replace(karaoke(WORD_STYLES[0])[0].transposed(2), lyrics=())
    assert b"s1" not in formats.render(tune, "mid")


def test_a_key_that_is_struck_twice_at_once_changes_as_one_note():
    tune = formats.parse(solo([*SONG, SONG[3], SONG[4]]))
    new = (*tune.notes[:3], tune.notes[3]._replace(pitch=62), *tune.notes[5:])
    assert shape(formats.parse(formats.render(tune.with_notes(new), "mid")).notes) == shape(new)


def test_a_shortened_note_keeps_its_onset_under_a_legato_overlap():
    tune = motivic.read(HERE / "cases/legato-overlap.mid")
    new = tuple(n._replace(duration=F(1, 4)) if n.start == F(9, 2) else n for n in tune.notes)
    files = tune.source.data, formats.render(tune.with_notes(new), "mid")
    before, after = ([e for e in events(data) if e[2][0] == 0x90 and e[2][2]] for data in files)
    assert after == before
