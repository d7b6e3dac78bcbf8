"""Files that are damaged, extreme or saved in odd ways: each is read rightly or clearly refused."""

from fractions import Fraction as F
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from melodies import LANTERNS, abc
from midi_files import line, meter, midi_file, notes_on, shape, solo, tempo
from test_abc import SYMBOLS
from test_musicxml import backup, harmony, note, part, score

from motivic import formats
from motivic.analysis.timing.quantize import quantize
from motivic.errors import ReadError
from motivic.formats.abc import book
from motivic.music import Meter, Note

pytestmark = pytest.mark.filterwarnings("ignore::motivic.errors.MotivicWarning")
QUICK = settings(derandomize=True, deadline=None, max_examples=100, database=None)
PRIMES = (3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53)


@pytest.mark.parametrize(
    ("mailed", "clean"),
    [
        ("E6 c\n2|G8|", "E6 c2|G8|"),
        ("E7 c\n/d/|G8|", "E7 c/d/|G8|"),
        ("E7 [A\nf]|G8|", "E7 [Af]|G8|"),
        ("E6 [Af\n]2|G8|", "E6 [Af]2|G8|"),
        ("^F4 =3DF4|", "^F4 =F4|"),
        ("|:C8|1 D8:|\n2 E8|]", "|:C8|1 D8:|2 E8|]"),
        ("C8|\u2028K:G\u2028F8|", "C8|^F8|"),
    ],
)
def test_abc_that_went_through_mail_reads_the_same(mailed, clean):
    assert abc(mailed).notes == abc(clean).notes


@pytest.mark.parametrize("format", ["abc", "musicxml"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_saved_with_any_line_ends_under_any_name(tmp_path, format, encoding, line_end):
    text = formats.render(LANTERNS, format).decode()
    path = tmp_path / "моя 曲.MID"
    path.write_bytes(text.replace("\n", line_end).encode(encoding))
    tune = formats.read(path)
    assert (tune.notes, tune.chords, tune.title) == (LANTERNS.notes, LANTERNS.chords, "Lanterns")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("My song\n" + score(part(note("C"))), "MusicXML with other text above it"),
        ("X:1\nM:999/1\nK:C\nZ9000|C", "quarter notes: the limit is 120,000"),
        ("X:1\nM:999/1\nK:C\nZ|C8000/3|C|", "999 beats in a bar"),
        ("X:1\nM:4/4\nK:C\n" + "".join(f"C/{n}|" for n in PRIMES), "divisions of a quarter note"),
        (score(part(harmony("major", f"<offset>{10**17}</offset>") + note("C"))), "<offset>"),
        (score(part(harmony("major", "<offset>99999</offset>") + note("C"))), "25,000 bars"),
        (score(part(note("C", 1) + note("G3", 10**9, "<chord/>") + note("D", 3))), "bars"),
    ],
    ids=range(7),
)
def test_refusals_name_the_cause(text, cause):
    with pytest.raises(ReadError, match=cause):
        formats.parse(text.encode())


def test_the_lines_of_an_abc_file_are_limited(monkeypatch):
    monkeypatch.setattr(book, "MAX_LINES", 10)
    with pytest.raises(ReadError, match="limit of 10 lines"):
        abc("C8|\n" * 10)


def test_an_outside_dtd_is_not_loaded(tmp_path):
    (dtd := tmp_path / "own.dtd").write_text('<!ENTITY e "loaded">')
    text = score(part(note("C"))).replace("Flûte 0", "[&e;]")
    text = text[text.index("<score-partwise") :]
    doctype = f'<!DOCTYPE score-partwise SYSTEM "{dtd.as_uri()}">'
    assert formats.parse((doctype + text).encode()).part == "[]"


def test_all_notes_off_does_not_cut_a_new_melody():
    tune = formats.parse(solo(line("60:1 r:1 62:2 64:4"), (F(3, 2), bytes((0xB0, 123, 0)))))
    varied = tune.with_notes(tuple(line("60:2 62:2 64:4")))
    assert shape(formats.parse(formats.render(varied, "mid")).notes) == shape(varied.notes)


def test_a_bank_stays_ahead_of_a_first_note_that_was_played_late():
    late, bank = F(1, 96), bytes((0xB9, 0, 121))
    notes = notes_on(9, line("60:1 64:1 67:1 72:1", late))
    tune = formats.parse(midi_file([(late, bank), *notes]))
    assert (tune.notes[0].start, tune.events) == (0, ((0, bank),))
    assert formats.parse(formats.render(tune, "mid")).notes == tune.notes


def test_notes_closer_than_a_tick_get_times_of_their_own():
    notes = [Note(60, F(index, 4), F(1, 4)) for index in range(3)]
    written, _ = quantize(notes, [(F(0), Meter())], tick=F(1))
    assert all(a.start < b.start for a, b in pairwise(written))


def check_round_trips(data, written_as):
    try:
        tune = formats.parse(data)
    except ReadError as error:
        assert len(str(error).splitlines()) == 1
        return
    assert all(0 <= a.start < a.end <= b.start for a, b in pairwise(tune.notes))
    for format in written_as:
        assert shape(formats.parse(formats.render(tune, format)).notes) == shape(tune.notes)


@QUICK
@given(st.lists(st.sampled_from(SYMBOLS) | st.sampled_from("CEg|"), max_size=25))
def test_any_abc_that_is_read_can_be_written(symbols):
    check_round_trips(("X:1\nK:D\nC" + "".join(symbols)).encode(), ("abc", "musicxml"))


LENGTHS = st.sampled_from([1, 2, 3, 4, 7, 12, 0.5])
ELEMENTS = st.one_of(
    st.builds(note, st.sampled_from(["C", "G5", "rest"]), LENGTHS, voice=st.integers(1, 2)),
    st.builds(note, st.just("E"), LENGTHS, st.sampled_from(["<chord/>", '<tie type="start"/>'])),
    st.builds(backup, LENGTHS),
    st.integers(-9, 9).map(lambda offset: harmony("minor", f"<offset>{offset}</offset>")),
)


@QUICK
@given(st.lists(st.lists(ELEMENTS, max_size=5).map("".join), max_size=4), st.integers(1, 7))
def test_any_musicxml_that_is_read_can_be_written(measures, divisions):
    text = score(part(*measures, divisions=divisions))
    check_round_trips(text.encode(), ("abc", "musicxml", "mid"))


TIMES = st.integers(0, 1500).map(lambda tick: F(tick, 96))
MESSAGES = st.one_of(
    st.builds(tempo, TIMES, st.integers(20, 400)),
    st.builds(meter, TIMES, st.integers(1, 13), st.sampled_from([2, 4, 8, 16])),
    st.tuples(TIMES, st.just(bytes((0xB0, 123, 0)))),
)


@QUICK
@given(
    st.lists(
        st.builds(Note, st.integers(58, 64), TIMES, TIMES, st.just(80)), min_size=1, max_size=8
    ),
    st.lists(MESSAGES, max_size=3),
    st.sampled_from([2, 24, 480]),
)
def test_any_midi_that_is_read_can_be_written(notes, messages, ticks):
    data = midi_file([*messages, *notes_on(0, notes)], ticks=ticks)
    check_round_trips(data, ("abc", "musicxml", "mid"))
