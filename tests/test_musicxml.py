"""Reading MusicXML."""

import re
from fractions import Fraction as F

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from musicxml_files import FAULTS, REPEAT, backup, direction, harmony, note, part, score, zipped

from motivic import formats
from motivic.errors import ReadError
from motivic.formats import musicxml
from motivic.formats.musicxml import document
from motivic.music import Meter


def read(*measures, **options):
    return musicxml.parse(score(part(*measures, **options)).encode())


def lines(parsed):
    return [[(n.pitch, n.start, n.duration) for n in each.track.notes] for each in parsed.parts]


PLAIN = score(part(note("C"), note("D")))
CONTAINER = '<container><rootfiles><rootfile full-path="b.xml"/></rootfiles></container>'


def test_title_part_and_instrument():
    parsed = musicxml.parse(PLAIN.encode())
    track = parsed.parts[0].track
    assert (parsed.title, track.name, track.program) == ("Étude", "Flûte 0", 73)


@pytest.mark.parametrize(
    "data",
    [
        PLAIN.encode("utf-16"),
        PLAIN.replace("UTF-8", "ISO-8859-1").encode("latin-1"),
        ("\n\n" + PLAIN).encode(),
        PLAIN.replace("<score-partwise>", '<score-partwise xmlns="urn:example">').encode(),
        zipped({"a.xml": "<a/>", "META-INF/container.xml": CONTAINER, "b.xml": PLAIN}),
        zipped({"META-INF/container.xml": "<broken", "it's.xml": PLAIN}),
    ],
)
def test_files_as_programs_save_them(data):
    assert musicxml.parse(data) == musicxml.parse(PLAIN.encode())


def test_timewise():
    bars = "".join(
        f'<measure><part id="A">{note(high)}</part><part id="B">{note(low)}</part></measure>'
        for high, low in ("EC", "FD")
    )
    parsed = musicxml.parse(f"<score-timewise>{bars}</score-timewise>".encode())
    assert lines(parsed) == [[(64, 0, 4), (65, 4, 4)], [(60, 0, 4), (62, 4, 4)]]


def test_a_transposing_part_sounds_with_its_key_and_chords():
    tenor_sax = "<transpose><chromatic>-2</chromatic><octave-change>-1</octave-change></transpose>"
    parsed = read(
        harmony("minor") + note("C"), attributes=f"<key><fifths>0</fifths></key>{tenor_sax}"
    )
    assert lines(parsed) == [[(46, 0, 4)]]
    assert (parsed.signatures, str(parsed.chords[0])) == ([(0, (-2, None))], "Bbm")


def test_cue_notes_take_time_but_do_not_sound():
    assert lines(read(note("C", 2, "<cue/>") + note("D", 2))) == [[(62, 2, 2)]]


def test_rounded_tuplets_are_exact():
    ratio = "<actual-notes>3</actual-notes><normal-notes>2</normal-notes>"
    triplet = f"<type>eighth</type><time-modification>{ratio}</time-modification>"
    upper = note("C", 85, triplet) * 3 + note("D", 768)
    parsed = read(upper + backup(1023) + note("C3", 1024, voice=2), note("E", 1024), divisions=256)
    assert [start for _, start, _ in lines(parsed)[0]] == [0, F(1, 3), F(2, 3), 1, 4]
    assert lines(parsed)[1] == [(48, 0, 4)]


def test_a_melody_that_changes_voice_and_staff_stays_whole():
    tied = note("D", 4, '<tie type="start"/>', voice=2), note("D", 4, '<tie type="stop"/>', 5, 2)
    assert lines(read(note("C"), *tied)) == [[(60, 0, 4), (62, 4, 8)]]


def test_hands_and_voices_are_parts():
    bass = backup() + note("C3", voice=5, staff=2)
    parsed = read(
        note("E", 4, "<lyric><text>la</text></lyric>") + backup() + note("C", voice=2) + bass,
        note("F", voice=2) + bass,
        note("G", 2) + note("A3", 2, staff=2) + bass,
    )
    assert [(p.track.name, p.has_lyrics) for p in parsed.parts] == [
        ("Flûte 0, staff 1, voice 1", True),
        ("Flûte 0, staff 1, voice 2", False),
        ("Flûte 0, staff 2", False),
    ]
    assert [pitch for pitch, _, _ in lines(parsed)[0]] == [64, 65, 67, 57]


def test_repeats_marked_in_one_part_hold_for_all():
    parsed = musicxml.parse(score(part(note("drum")), part(note("C") + REPEAT)).encode())
    assert [(p.track.is_drum, len(p.track.notes)) for p in parsed.parts] == [(True, 2), (False, 2)]


@pytest.mark.parametrize(
    "marks",
    [
        ("<segno/>", "<words>To Coda</words>", "<words>D.S. al Coda</words>", "<coda/>"),
        ("<segno/>", "<coda/>", "<words>Dal segno</words>", "<coda/>"),
        tuple(f'<sound {name}="x"/>' for name in ("segno", "tocoda", "dalsegno", "coda")),
    ],
)
def test_dal_segno_al_coda(marks):
    segno, leave, jump, coda = map(direction, marks)
    parsed = read(note("C"), segno + note("D") + leave, note("E") + jump, coda + note("F"))
    assert [pitch for pitch, _, _ in lines(parsed)[0]] == [60, 62, 64, 62, 65]


def test_pickups_and_empty_measures():
    parsed = read(note("G", 1), "", note("C", 3) + REPEAT)
    assert [start for _, start, _ in lines(parsed)[0]] == [3, 8, 11, 16]
    assert parsed.meters == [(0, Meter())]


def test_a_resting_part_does_not_stretch_a_bar():
    waltz = score(part(note("G", 1), note("C", 3), note("D", 3)), part(*[note("rest")] * 3))
    waltz = waltz.replace("<beats>4", "<beats>3")
    waltz = waltz.replace("<measure><attributes>", '<measure implicit="yes"><attributes>')
    assert lines(musicxml.parse(waltz.encode())) == [[(67, 2, 1), (60, 3, 3), (62, 6, 3)]]


def test_tempo_and_dynamics():
    mark = "<beat-unit>quarter</beat-unit><beat-unit-dot/><per-minute>c. 60</per-minute>"
    parsed = read(
        direction(f"<metronome>{mark}</metronome>")
        + direction("<dynamics><p/></dynamics>")
        + note("C"),
        '<sound tempo="72.5"/>' + direction("<dynamics><sfz/></dynamics>") + note("D"),
        direction("<dynamics><f/></dynamics>", '<sound dynamics="100"/>') + note("E"),
    )
    assert parsed.tempos == [(0, 90), (4, 72.5)]
    assert [n.velocity for n in parsed.parts[0].track.notes] == [49, 49, 90]


@pytest.mark.parametrize(
    ("kind", "degree", "name"),
    [
        ("dominant", (9, -1, "add"), "C7b9"),
        ("minor-seventh", (5, -1, "alter"), "Cm7b5"),
        ("suspended-fourth", (7, 0, "add"), "C7sus4"),
        ("major", (3, 0, "subtract"), "C5"),
        ("none", (9, 0, "add"), "N.C."),
    ],
)
def test_chord_degrees(kind, degree, name):
    fields = "".join(
        f"<degree-{tag}>{value}</degree-{tag}>"
        for tag, value in zip(("value", "alter", "type"), degree, strict=True)
    )
    (chord,) = read(
        harmony(kind, f"<degree>{fields}</degree><offset>2</offset>") + note("C")
    ).chords
    assert (str(chord), chord.start) == (name, 2)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not MusicXML"),
        (b"hello", "not MusicXML"),
        (b"<html/>", "holds 'html'"),
        (PLAIN.encode()[:300], "cut short"),
        (PLAIN.replace("</step>", "</stop>").encode(), "malformed XML at line 1"),
        (zipped({"a.xml": PLAIN})[:100], "damaged or cut short"),
        (zipped({"a.txt": "words"}), "holds no MusicXML"),
        (b"<a>" * 200, "nested deeper"),
        (b'<!DOCTYPE a [<!ENTITY e SYSTEM "other.xml">]><a>&e;</a>', "declares an entity"),
        (score().encode(), "no parts"),
        (score(part(note("rest"))).encode(), "only rests"),
        (score(part(note("drum"))).encode(), "only percussion"),
        (score(part(note("H"))).encode(), "measure 1: .*'H'"),
        (score(part(note("C", "long"))).encode(), "'long' for its <duration>"),
        (score(part(note("C"), divisions=0)).encode(), "divisions"),
        (score(part(note("C", 10**12))).encode(), "limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_name_the_cause(data, cause):
    with pytest.raises(ReadError, match=cause):
        musicxml.parse(data)


def test_the_unpacked_size_is_limited(monkeypatch):
    monkeypatch.setattr(document, "MAX_UNPACKED_BYTES", 100)
    with pytest.raises(ReadError, match="unpacks to more than"):
        musicxml.parse(zipped({"a.xml": PLAIN}))


RICH = score(
    part(
        harmony("dominant", "<offset>1</offset>") + note("C", 4, '<tie type="start"/>') + REPEAT,
        '<sound tempo="60"/>' + note("C", 2) + backup(2) + note("E", 4, voice=2),
        attributes="<key><fifths>1</fifths></key><transpose><chromatic>2</chromatic></transpose>",
    )
)
VALUES = list(re.finditer(r'(?<=>)[^<]+|(?<==")[^"]+', RICH))
ODD = st.sampled_from(["", "0", "-1", "0.5", "99", "1e9", "9" * 30, "x", "NaN", "3+2"])


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.dictionaries(st.integers(0, len(VALUES) - 1), ODD, max_size=3))
def test_any_values_are_read_or_refused(edits):
    text = RICH
    for index in sorted(edits, reverse=True):
        text = text[: VALUES[index].start()] + edits[index] + text[VALUES[index].end() :]
    try:
        parsed = musicxml.parse(text.encode())
    except ReadError as error:
        assert len(str(error).splitlines()) == 1
    else:
        assert all(start >= 0 and length > 0 for line in lines(parsed) for _, start, length in line)


def pitches(parsed):
    return [each.pitch for each in parsed.parts[0].track.notes]


def melody(name):
    tune = formats.read(FAULTS / f"{name}.musicxml")
    return " ".join(f"{n.pitch}@{float(n.start):g}" for n in tune.notes)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("after-jump", "60@0 60@4 62@8 64@12 60@16 60@20 62@24"),
        ("bar-repeat-sign", "67@0 71@1 74@2 72@3.5 67@4 71@5 74@6 72@7.5 71@8 66@9 67@10"),
        ("slash-noteheads", "72@4 70@5 68@6 65@7 63@8"),
        ("whole-rest-in-6-4", "67@0 69@2 71@4 71@12 69@14 67@16"),
        (
            "overfull-drum-bars",
            "67@0 71@1 74@2 72@3.5 71@4 69@5 67@5.5 69@6 71@8 74@9 76@10 74@10.5 72@11 71@12 "
            "66@13 67@14",
        ),
    ],
)
def test_what_notation_programs_save(name, expected):
    assert melody(name) == expected


def test_a_verse_may_name_its_pass():
    lyrics = formats.read(FAULTS / "lyric-time-only.musicxml").lyrics
    assert [(each.text, each.verse) for each in lyrics] == [("b", 1), ("a", 1)]


def test_a_metronome_mark_may_have_tied_notes():
    assert formats.read(FAULTS / "metronome-tied.musicxml").tempo == 90


def test_a_repeat_inside_another():
    opening = '<barline location="left"><repeat direction="forward"/></barline>'
    bars = opening + note("C"), opening + note("D") + REPEAT, note("E") + REPEAT, note("F")
    assert pitches(read(*bars)) == [60, 62, 62, 64, 60, 62, 62, 64, 65]
    assert pitches(read(*bars[:2], note("E"))) == [60, 62, 62, 64]


def sign(kind, bars=""):
    style = f'<measure-repeat type="{kind}">{bars}</measure-repeat>'
    return f"<attributes><measure-style>{style}</measure-style></attributes>"


def test_bar_repeat_signs_of_two_bars_bring_their_chords():
    bars = harmony("minor") + note("C"), note("D"), sign("start", 2) + note("rest"), note("rest")
    parsed = read(*bars, sign("stop") + note("rest"), note("E"))
    assert lines(parsed) == [[(60, 0, 4), (62, 4, 4), (60, 8, 4), (62, 12, 4), (64, 20, 4)]]
    assert [chord.start for chord in parsed.chords] == [0, 8]


def test_a_bar_repeat_sign_with_no_end_stops_at_new_notes():
    parsed = read(note("C"), sign("start", 1) + note("rest"), note("E"), note("rest"))
    assert pitches(parsed) == [60, 60, 64]


def test_a_diamond_has_no_pitch_only_in_a_chord_chart():
    diamond = note("B", extra="<notehead>diamond</notehead>")
    assert pitches(read(harmony("major") + diamond, note("C"))) == [60]
    assert pitches(read(diamond, note("C"))) == [71, 60]


@pytest.mark.parametrize("place", [0, 1])
def test_the_barlines_are_the_melodys_whichever_part_is_overfull(place):
    sung = "<lyric><text>la</text></lyric>"
    parts = [part(note("C3", 5), note("G2", 6), note("C3"))]
    parts.insert(place, part(note("E", extra=sung), note("D", extra=sung), note("C", extra=sung)))
    tune = formats.parse(score(*parts).encode())
    assert [(n.pitch, n.start) for n in tune.notes] == [(64, 0), (62, 4), (60, 8)]
    assert tune.meters == ((0, Meter()),)


@pytest.mark.parametrize(
    ("numeral", "kind", "name"),
    [
        ("<numeral><numeral-root>5</numeral-root></numeral>", "dominant", "D7"),
        (
            "<numeral><numeral-root>7</numeral-root><numeral-alter>-1</numeral-alter></numeral>",
            "major",
            "F",
        ),
        ("<function>vi</function>", "minor", "Em"),
        ("<function>ii65</function>", "none", "Am7"),
        ("<function>V7/V</function>", "none", "A7"),
        ("<function>bVI</function>", "none", "Eb"),
    ],
)
def test_numerals_are_chords_in_the_key(numeral, kind, name):
    symbol = f"<harmony>{numeral}<kind>{kind}</kind></harmony>"
    parsed = read(symbol + note("G"), attributes="<key><fifths>1</fifths></key>")
    assert [str(chord) for chord in parsed.chords] == [name]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["0", "1", "2", "X1", "3"], [0, 1, 2, 2, 3]),
        (["17", "18", "19", "20", "21"], [17, 18, 19, 20, 21]),
        (["1", "1", "1", "1", "1"], [0, 1, 2, 2, 3]),
        (["1", "2", "3", "1", "2"], [0, 1, 2, 2, 3]),
    ],
)
def test_bar_numbers_are_the_files_own_if_they_rise(labels, expected):
    text = score(part(note("G", 1), note("C"), note("D", 3), note("E", 1), note("F")))
    for label in labels:
        text = text.replace("<measure>", f'<measure number="{label}">', 1)
    assert [each.number for each in musicxml.parse(text.encode()).measures] == expected


def test_credits():
    assert formats.read(FAULTS / "voice-and-piano.musicxml").credits == (
        ("composer", "A. Composer"),
        ("lyricist", "A. Poet"),
        ("rights", "(c) 2026 Me"),
    )
