"""Writing a tune into the MusicXML file that it came from."""

import io
import re
import runpy
import zipfile
from dataclasses import replace
from fractions import Fraction as F
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from musicxml_files import (
    FAULTS,
    REPEAT,
    backup,
    direction,
    harmony,
    note,
    part,
    score,
    zipped,
)

import motivic
from motivic import remarks
from motivic.formats import parse, render
from motivic.formats.musicxml import mxl
from motivic.music import Chord, Key, Meter, Note, Syllable, Track

pytestmark = pytest.mark.filterwarnings("error::motivic.errors.MotivicWarning")

#: Its checks use ElementTree alone.
CHECKS = runpy.run_path(str(Path(__file__).parent.parent / "recipes" / "edited_musicxml.py"))
SONG = (FAULTS / "voice-and-piano.musicxml").read_bytes()


def marked(*marks):
    return f"<notations>{''.join(marks)}</notations>"


def sung(text, verse=1):
    return f'<lyric number="{verse}"><syllabic>single</syllabic><text>{text}</text></lyric>'


def sharp(text):
    return text.replace("<octave>", "<alter>1</alter><octave>")


def lower(text):
    return text.replace("<note>", "<note><chord/>")


def major(fifths):
    return f"<key><fifths>{fifths}</fifths><mode>major</mode></key>"


def opened(*measures):
    return parse(score(part(*measures, attributes=major(0))).encode())


def typed(text):
    """Notes as `pitch@start+length`."""
    found = (re.split("[@+]", each) for each in text.split())
    return tuple(Note(int(pitch), F(start), F(length)) for pitch, start, length in found)


def with_bar(tune, start, text, end=None):
    """The tune with other notes from `start` to `end`."""
    others = [n for n in tune.notes if not start <= n.start < (end or start + 4)]
    return tune.with_notes(tuple(sorted([*others, *typed(text)], key=lambda n: n.start)))


def written(tune):
    """The edited file's tree, after checking that it holds the tune and is well formed."""
    text = render(tune, "musicxml")
    back = parse(text)
    assert [n[:3] for n in back.notes] == [n[:3] for n in tune.notes]
    assert (back.chords, back.keys, back.tempos) == (tune.chords, tune.keys, tune.tempos)
    assert back.lyrics == tune.lyrics
    root = ElementTree.fromstring(text)
    assert CHECKS["new_malformations"](ElementTree.fromstring(tune.source.data), root) == []
    return root


def texts(root, path):
    return [each.text for each in root.findall(path)]


def kinds(root, tag):
    return [each.get("type") for each in root.iter(tag)]


@pytest.mark.parametrize("path", sorted(FAULTS.glob("*.musicxml")), ids=lambda path: path.stem)
def test_an_unchanged_tune_gives_the_same_bytes(path):
    assert render(motivic.read(path), "musicxml") == path.read_bytes()


def test_a_variation_changes_only_its_bar():
    for variation in motivic.vary(parse(SONG), bars="3", amount=1, seed=0):
        written(variation)
        pairs = zip(SONG.splitlines(), render(variation, "musicxml").splitlines(), strict=True)
        (changed,) = [new for old, new in pairs if old != new]
        assert changed.startswith(b'<measure number="3">')


def test_a_new_pitch_changes_nothing_else_in_the_text():
    tune = parse(SONG)
    notes = tuple(n._replace(pitch=77) if n.start in (2, 6) else n for n in tune.notes)
    expected = SONG.replace(b"<step>E</step>", b"<step>F</step>", 1)
    assert render(tune.with_notes(notes), "musicxml") == expected


def test_a_transposing_part_stays_at_written_pitch():
    tune = motivic.read(FAULTS / "clarinet-in-bb.musicxml")
    root = written(with_bar(tune, 4, "76@4+1/2 70@9/2+7/2"))
    assert root.findtext(".//transpose/chromatic") == "-2"
    second = root.find("part/measure[2]")
    assert texts(second, ".//step")[:2] == ["F", "C"]
    assert texts(second, ".//accidental") == ["natural"]
    assert texts(root, ".//divisions") == ["1", "2", "1"]


def test_later_notes_in_the_bar_get_the_accidentals_that_they_now_need():
    shown = sharp(note("F", 1, "<accidental>sharp</accidental>"))
    tune = opened(shown + sharp(note("F", 1)) + note("G", 1) + note("B", 1), note("E", 1) * 4)
    root = written(with_bar(tune, 0, "67@0+1 66@1+1 67@2+1 71@3+1 63@4+1 62@5+1 64@6+1 64@7+1", 8))
    shown = [each.findtext("accidental") for each in root.iter("note")]
    assert shown == [None, "sharp", None, None, "flat", None, "natural", None]


def test_chords_and_directions_keep_their_time_within_a_longer_note():
    loud = direction("<dynamics><f/></dynamics>")
    tune = opened(note("C", 2) + harmony("minor") + loud + note("D", 2), note("E"))
    root = written(with_bar(tune, 0, "62@0+4"))
    assert CHECKS["marks"](root) == CHECKS["marks"](ElementTree.fromstring(tune.source.data))


def test_ties_come_and_go_at_the_barline():
    tied = '<tie type="{0}"/>' + marked('<tied type="{0}"/>')
    tune = opened(note("C", extra=tied.format("start")), note("C", extra=tied.format("stop")))
    assert not kinds(written(tune.with_notes(typed("60@0+4 60@4+4"))), "tied")
    root = written(opened(note("C"), note("D")).with_notes(typed("62@0+8")))
    assert kinds(root, "tied") == kinds(root, "tie") == ["start", "stop"]


def test_a_note_that_is_tied_into_another_voice_changes_whole():
    start, stop = (f'<tie type="{kind}"/>' for kind in ("start", "stop"))
    second = (
        note("rest", 2) + note("E5", 2) + backup() + note("C5", 2, stop, 2) + note("G", 2, "", 2)
    )
    tune = opened(note("C5", extra=start + sung("la")), second)
    assert tune.notes == typed("72@0+6 76@6+2")
    changed = tune.with_notes(typed("74@0+6 76@6+2"))
    assert parse(render(changed, "musicxml")).notes == changed.notes


def test_a_new_note_replaces_the_rest_above_a_second_voice():
    second = note("rest", 3, voice=2) + note("D", 1, sung("la"), voice=2)
    tune = opened(note("C", 2, sung("la")) + note("rest", 2) + backup() + second)
    assert texts(written(with_bar(tune, 0, "64@0+4")), ".//note[voice='1']/duration") == ["4"]


def test_a_tie_that_led_nowhere_does_not_reach_a_new_note():
    tune = opened(note("C", extra='<tie type="start"/>'), note("D"))
    assert not kinds(written(with_bar(tune, 4, "60@4+4")), "tie")


def test_slurs_and_fermatas_pass_to_the_new_notes():
    start, stop = (f'<slur type="{kind}"/>' for kind in ("start", "stop"))
    tune = opened(
        note("C", 2) + note("D", 2, marked(start)), note("E", 4, marked(stop, "<fermata/>"))
    )
    last = written(with_bar(tune, 4, "65@4+1 64@5+3")).findall(".//note")[-1]
    assert [mark.tag for mark in last.find("notations")] == ["slur", "fermata"]
    assert not kinds(written(with_bar(tune, 4, "")), "slur")


def test_grace_notes_follow_their_note():
    grace = "<note><grace/><pitch><step>D</step><octave>4</octave></pitch></note>"
    tune = opened(note("G", 2) + grace + note("C", 2))
    assert texts(written(with_bar(tune, 2, "64@2+2")), ".//step") == ["G", "F", "E"]
    assert texts(written(with_bar(tune, 2, "64@2+1 67@3+1")), ".//step") == ["G", "F", "E", "G"]
    assert texts(written(with_bar(tune, 0, "67@0+3 60@3+1")), ".//step") == ["G", "C"]


@pytest.mark.parametrize("new", ["69@4+4", "59@4+4", "69@4+1 71@5+3"])
def test_the_lower_note_of_a_double_stop_stays(new):
    tune = opened(note("A", extra=sung("la")), note("C") + lower(note("G")), note("A"))
    back = parse(render(with_bar(tune, 4, new), "musicxml"))
    assert back.notes == with_bar(tune, 4, new).notes
    assert [track.notes for track in back.accompaniment] == [typed("60@4+4")]


def test_an_octave_doubling_follows():
    tune = opened(note("C") + lower(note("C5")))
    root = written(with_bar(tune, 0, "74@0+2 76@2+2"))
    assert texts(root, ".//step") == ["D", "D", "E", "E"]


def test_tablature_follows_with_new_frets():
    strings = "".join(
        f'<staff-tuning line="{line}"><tuning-step>{step}</tuning-step>'
        f"<tuning-octave>{octave}</tuning-octave></staff-tuning>"
        for line, (step, octave) in enumerate(("G3", "B3", "E4"), 1)
    )
    setup = '<staves>2</staves><clef number="2"><sign>TAB</sign></clef>'
    setup += f'<staff-details number="2">{strings}</staff-details>'
    frets = marked("<technical><string>2</string><fret>1</fret></technical>")
    bar = note("C") + backup() + note("C", extra=frets, voice=5, staff=2)
    tune = parse(score(part(bar, bar, attributes=setup)).encode(), part=1)
    root = ElementTree.fromstring(
        render(tune.with_notes(typed("62@0+4 57@4+2 65@6+2")), "musicxml")
    )
    assert texts(root, ".//note[staff='2']//step") == ["D", "A", "F"]
    assert (texts(root, ".//string"), texts(root, ".//fret")) == ([*"231"], [*"321"])


def test_both_verses_of_a_repeat_are_set_under_a_new_rhythm():
    first, second = sung("one") + sung("three", 2), sung("two") + sung("four", 2)
    tune = opened(note("C", 2, first) + note("D", 2, second) + REPEAT)
    root = written(tune.with_notes(typed("60@0+1 62@1+1 64@2+2 60@4+1 62@5+1 64@6+2")))
    assert texts(root, ".//text") == ["one", "three", "two", "four"]
    assert len(root.findall(".//extend")) == 2
    written(replace(tune, lyrics=(Syllable(F(0), "<a>"), Syllable(F(6), "b"))))


def test_an_empty_bar_is_filled_and_a_long_rest_is_opened():
    several = "<attributes><measure-style><multiple-rest>2</multiple-rest></measure-style>"
    tune = opened(note("C"), f"{several}</attributes>{note('rest')}", "", note("D"))
    assert not written(with_bar(tune, 8, "64@8+1/3 65@25/3+2/3")).findall(".//multiple-rest")


def test_added_bars_have_rests_in_the_other_parts():
    tune = parse(SONG)
    end = tune.bars[-1].end
    root = written(with_bar(tune, end, f"72@{end}+6 74@{end + 6}+1/2"))
    voice, piano = root.findall("part")
    assert [measure.get("number") for measure in voice][-3:] == ["4", "5", "6"]
    assert len(piano) == 6
    assert len(piano[-1].findall("note/rest")) == 1


@pytest.mark.parametrize("ending", ["", REPEAT])
def test_a_short_last_bar_is_completed(ending):
    tune = opened(note("G", 1), note("C"), note("D", 3) + ending)
    end = tune.notes[-1].end
    root = written(with_bar(tune, end, f"64@{end}+3"))
    assert len(root.find("part")) == 4 + bool(ending)


def test_a_bar_repeat_sign_gives_way_to_notes():
    tune = motivic.read(FAULTS / "bar-repeat-sign.musicxml")
    for start in (0, 4):
        assert not written(with_bar(tune, start, f"69@{start}+4")).findall(".//measure-repeat")
    assert written(with_bar(tune, 8, "69@8+4")).findall(".//measure-repeat")


def test_a_passage_printed_as_slashes_is_interrupted():
    style = '<attributes><measure-style><slash type="{}"/></measure-style></attributes>'
    rest = note("rest")
    tune = opened(style.format("start") + rest, rest, rest, style.format("stop") + note("C"))
    root = written(with_bar(tune, 4, "62@4+4"))
    assert kinds(root, "slash") == ["start", "stop", "start", "stop"]


def test_slashes_give_way_to_notes():
    tune = motivic.read(FAULTS / "slash-noteheads.musicxml")
    assert not written(with_bar(tune, 0, "70@0+4")).findall(".//notehead")


@pytest.mark.parametrize(("data", "start"), [(SONG, 4), (FAULTS / "after-jump.musicxml", 28)])
def test_repeats_are_written_out_if_the_passes_differ(data, start):
    tune = parse(data if isinstance(data, bytes) else data.read_bytes())
    with remarks.collect() as said:
        root = written(changed := with_bar(tune, start, f"71@{start}+4"))
        assert parse(render(changed, "musicxml")).accompaniment == tune.accompaniment
    assert said[0].startswith("the repeats are written out")
    assert not root.findall(".//repeat")
    numbers = [int(measure.get("number")) for measure in root.find("part")]
    assert numbers == [*range(1, len(changed.bars) + 1)]


def test_a_written_out_repeat_restores_its_key_tempo_and_verse():
    change = f'<attributes>{major(2)}</attributes><sound tempo="60"/>'
    opening = '<barline location="left"><repeat direction="forward"/></barline>'
    bars = '<sound tempo="100"/>' + note("C"), opening + note("D", extra=sung("a") + sung("b", 2))
    tune = opened(*bars, change + note("E") + REPEAT)
    with remarks.collect():
        assert texts(written(with_bar(tune, 16, "69@16+4")), ".//text") == ["a", "b"]


def test_only_changed_chord_symbols_are_written():
    framed = harmony("minor", "<frame/>")
    tune = opened(framed + note("C", 2) + harmony("major") + note("D", 2), note("E"))
    chords = tune.chords[0], Chord.parse("F7", 2.5), Chord.parse("G", 4)
    for each in (tune, with_bar(tune, 0, "60@0+4/3 64@4/3+8/3")):
        assert len(written(replace(each, chords=chords)).findall(".//frame")) == 1


def test_harmonizing_adds_symbols_and_no_parts():
    tune = motivic.read(FAULTS / "clarinet-in-bb.musicxml")
    root = written(motivic.harmonize(tune, n=1)[0])
    assert root.findall(".//harmony")
    assert len(root.findall("part")) == 1


def test_title_credits_tempo_key_and_instrument():
    changes = {
        "title": "<New> & Co",
        "credits": (("composer", "B"),),
        "part": "Oboe",
        "program": 68,
    }
    tune = replace(parse(SONG), keys=((0, Key(1)),), tempos=((0, 72.0),), **changes)
    root = written(tune)
    back = parse(render(tune, "musicxml"))
    assert {name: getattr(back, name) for name in changes} == changes
    assert texts(root, ".//fifths") == ["1", "1"]
    assert "natural" in texts(root, ".//accidental")


def test_a_restated_tempo_changes_too():
    tune = opened(*['<sound tempo="100"/>' + note("C")] * 2)
    written(replace(tune, tempos=((0, 80.0),)))


@pytest.mark.parametrize("semitones", [-12, -5, 1, 6])
@pytest.mark.parametrize("name", ["voice-and-piano", "clarinet-in-bb", "slash-noteheads"])
def test_a_transposed_tune_transposes_the_score(name, semitones):
    tune = motivic.read(FAULTS / f"{name}.musicxml").transposed(semitones)
    written(tune)
    assert parse(render(tune, "musicxml")).accompaniment == tune.accompaniment


@pytest.mark.parametrize("key", ["Cm", "Gm", "D dorian", "F#", "Gb"])
def test_another_key_or_mode_is_an_edit_of_all_parts(key):
    below = part(note("E3", 2) + note("A3", 2), note("B2"), note("C3"), attributes=major(0))
    above = note("E5", extra=sung("la") + marked("<fermata/>")), note("D5"), note("C5")
    tune = parse(score(part(*above, attributes=major(0)), below).encode()).in_key(key)
    root = written(tune)
    assert parse(render(tune, "musicxml")).accompaniment == tune.accompaniment
    assert root.findall(".//fermata")
    notes = (*tune.notes, *tune.accompaniment[0].notes)
    assert len(root.findall(".//accidental")) == sum(
        n.pitch % 12 not in tune.key.scale for n in notes
    )


def test_another_meter_is_written_afresh_with_a_remark():
    tune = replace(parse(SONG), meters=((0, Meter(2, 4)),))
    with remarks.collect() as said:
        back = parse(render(tune, "musicxml"))
    (remark,) = said
    assert "because the meter has changed" in remark
    assert (back.notes, back.credits) == (tune.notes, tune.credits)
    assert back.accompaniment == tune.accompaniment


def test_other_encodings_and_timewise_scores_are_edited():
    plain = score(part(note("C")))
    timewise = re.sub('(<part id="P0">)(<measure>)(.*)(</measure>)(</part>)', r"\2\1\3\5\4", plain)
    timewise = timewise.replace("partwise", "timewise")
    for data in (plain.replace("UTF-8", "UTF-16").encode("utf-16"), timewise.encode()):
        root = ElementTree.fromstring(render(with_bar(parse(data), 0, "62@0+4"), "musicxml"))
        assert (root.findtext("work/work-title"), texts(root, ".//step")) == ("Étude", ["D"])


def test_a_compressed_file_keeps_its_other_members():
    tune = with_bar(parse(zipped({"a.xml": score(part(note("C"))), "cover.png": "x"})), 0, "62@0+4")
    data = mxl.render(tune)
    assert parse(data).notes == tune.notes
    archive = zipfile.ZipFile(io.BytesIO(data))
    assert archive.read("cover.png") == b"x"
    assert b'full-path="a.xml"' in archive.read("META-INF/container.xml")


LENGTHS = [[1], [2], [F(1, 2)] * 2, [F(1, 3)] * 3, [F(3, 4), F(1, 4)], [F(3, 2), F(1, 2)]]


@st.composite
def melodies(draw):
    notes, time = [], F(0)
    for lengths in draw(st.lists(st.sampled_from(LENGTHS), min_size=3, max_size=12)):
        for length in lengths:
            if pitch := draw(st.sampled_from([0, 60, 61, 62, 66, 67, 70])) or 64 * (not notes):
                notes.append(Note(pitch, time, F(length)))
            time += length
    return tuple(notes)


@settings(max_examples=80, derandomize=True, deadline=None)
@given(melodies(), melodies(), st.integers(0, 12))
def test_any_melody_takes_the_place_of_any_other(old, new, kept):
    chords = tuple(Chord.parse("G7", time) for time in (0, 1.5, 3))
    lyrics = tuple(Syllable(each.start, "la") for each in old[::2])
    source = motivic.Tune(old, chords, keys=((F(0), Key(1)),), lyrics=lyrics)
    tune = parse(render(source, "musicxml"))
    notes = (*(n for n in old if n.end <= kept), *(n for n in new if n.start >= kept)) or new
    root = written(tune.with_notes(notes))
    before = ElementTree.fromstring(tune.source.data).findall("part/measure")
    same = min([kept, *(n.start for n in {*old} ^ {*notes})]) // 4
    for was, now in [*zip(before[:-1], root.findall("part/measure"), strict=False)][:same]:
        assert CHECKS["flat"](was) == CHECKS["flat"](now)


def test_a_closing_bar_repeat_sign_ends_before_added_bars():
    sign = '<measure-style><measure-repeat type="start">1</measure-repeat></measure-style>'
    repeated = f"<attributes>{sign}</attributes>{note('rest')}"
    parts = (part(note(name), repeated, attributes=major(0)) for name in ("E5", "C3"))
    tune = parse(score(*parts).encode())
    tune = with_bar(tune, 8, "74@8+2 72@10+2")
    written(tune)
    assert parse(render(tune, "musicxml")).accompaniment == tune.accompaniment


def test_divisions_that_change_within_a_bar_give_no_wrong_lengths():
    finer = "<attributes><divisions>8</divisions></attributes>"
    tune = with_bar(opened(note("C", 2) + finer + note("D", 16)), 0, "60@0+1 64@1+1 62@2+2")
    with remarks.collect() as said:
        assert parse(render(tune, "musicxml")).notes == tune.notes
    assert "changes within a bar" in said[0]


def test_the_melody_is_edited_where_another_part_has_its_name():
    # Only the mark of Motivic's own file says that the low, slow part is the melody.
    busy = Track(typed(" ".join(f"{72 + time % 5}@{time}+1" for time in range(8))), "Piano")
    tune = motivic.Tune(typed("43@0+4 45@4+4"), part="Piano", accompaniment=(busy,))
    tune = with_bar(parse(render(tune, "musicxml")), 4, "47@4+4")
    back = parse(render(tune, "musicxml"))
    assert (back.notes, back.accompaniment) == (tune.notes, tune.accompaniment)


def test_a_part_with_some_percussion_gets_its_new_key():
    written(opened(note("drum"), note("C"), note("E")).in_key("D dorian"))
