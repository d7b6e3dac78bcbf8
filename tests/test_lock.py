"""Locks and ranges hold exactly, and `keep="pitches"` gives the same notes in a new rhythm."""

from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import motivic
from motivic import remarks
from motivic.concepts.named import CONCEPTS
from motivic.errors import RequestError
from motivic.evaluation.chords.harmony import chord_tone_share
from motivic.harmony.accompaniment import accompanied

EXAMPLES = Path(__file__).parent.parent / "examples"
LANTERNS, HARBOUR = (motivic.read(EXAMPLES / f"{name}.abc") for name in ("lanterns", "harbour"))
WAYS = [{verb: name} for verb in ("keep", "change") for name in CONCEPTS] + [{"keep": "pitches"}]


def abc(music, header="M:4/4\nL:1/8\nK:C"):
    return motivic.formats.parse(f"X:1\n{header}\n{music}".encode())


def pitches(tune):
    return [note.pitch for note in tune.notes]


def in_bars(tune, *numbers):
    """Both example tunes have a pickup, which is bar 0."""
    spans = [tune.bars[number] for number in numbers]
    return [n for n in tune.notes if any(bar.start <= n.start < bar.end for bar in spans)]


@pytest.mark.parametrize("way", WAYS, ids=str)
@pytest.mark.parametrize("tune", [LANTERNS, HARBOUR], ids=["lanterns", "harbour"])
def test_locked_notes_and_bars_stay_within_a_range(tune, way):
    held = [tune.notes[2], tune.notes[13], *in_bars(tune, 4, 7)]
    options = {"lock_notes": [2, tune.notes[13]], "lock_bars": "4,7", "pitch_range": "D4-E5"}
    found = motivic.vary(tune, amount=1, seed=0, **way, **options)
    assert len(found) == 8
    for each in found:
        assert set(held) <= set(each.notes)
        assert in_bars(each, 4, 7) == in_bars(tune, 4, 7)
        assert set(pitches(each)) <= set(range(62, 77))
        if concept := CONCEPTS.get(way.get("keep")):
            assert concept.of(each) == concept.of(tune)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.sampled_from(WAYS),
    st.sets(st.integers(0, len(HARBOUR.notes) - 1), max_size=6),
    st.integers(55, 66),
    st.integers(3, 24),
)
def test_a_request_is_met_exactly_or_refused(way, locked, low, width):
    try:
        with remarks.collect():
            found = motivic.vary(
                HARBOUR, n=2, seed=0, lock_notes=locked, pitch_range=(low, low + width), **way
            )
    except RequestError as error:
        assert "range" in str(error)
        return
    assert found or len(locked) > 3 or width < 12
    for each in found:
        assert {HARBOUR.notes[index] for index in locked} <= set(each.notes)
        assert low <= min(pitches(each)) <= max(pitches(each)) <= low + width
        if concept := CONCEPTS.get(way.get("keep")):
            assert concept.of(each) == concept.of(HARBOUR)


@pytest.mark.parametrize("options", [{"bars": 1}, {"bars": "2-3"}, {"lock_bars": 2}])
def test_a_note_that_is_tied_to_a_bar_that_stays_must_be_in_range_too(options):
    with pytest.raises(RequestError, match="A5 in bar 1 is tied to a bar that stays"):
        motivic.vary(abc("C2 E2 G2 a2-|a2 G2 E2 D2|D4 C4|"), pitch_range="C4-C5", **options)


def test_notes_are_named_by_bar_or_by_index(run):
    def varied(notes):
        return motivic.vary(HARBOUR, lock_notes=notes, amount=1, seed=0)

    assert varied("1:1, 2:2-3, 8:-1") == varied("1,8-9,-1") == varied([1, 8, 9, -1])
    run(
        "vary", EXAMPLES / "harbour.abc", "--lock-notes", "1:1-3", "--lock-bars", "5-6", "-o", "out"
    )
    for path in Path("out").iterdir():
        assert motivic.read(path).notes[1:4] == HARBOUR.notes[1:4]
        assert in_bars(motivic.read(path), 5, 6) == in_bars(HARBOUR, 5, 6)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"lock_notes": "1:1", "pitch_range": "C4-C5"}, "E5 in bar 1 is locked, but lies outside"),
        ({"lock_bars": 6, "pitch_range": "E4-G5"}, "D4 in bar 6 is locked"),
        ({"keep": "skeleton", "pitch_range": "C4-D5"}, "skeleton can't stay within .* in bar 1"),
        ({"keep": "contour", "pitch_range": "C4-D4"}, "contour can't stay within the range C4-D4"),
        (
            {"keep": "contour", "lock_notes": "3:3", "pitch_range": "E4-G5"},
            "contour and the locked",
        ),
        ({"keep": "pitches", "pitch_range": "C4-C5"}, "E5 in bar 1 is one of the kept pitches"),
        ({"keep": "pitches", "key": "C", "bars": 2}, "a key for only some notes"),
        ({"change": "pitches"}, "can only be kept"),
        ({"lock_notes": -1, "end": "G4"}, "E4 in bar 8, is to stay"),
        ({"end": "C6", "pitch_range": "C4-C5"}, "C6, lies outside the range C4-C5"),
        ({"lock_bars": "0-8"}, "every note is locked"),
        ({"bars": 2, "lock_notes": "2:1-3"}, "every note is locked"),
        ({"lock_notes": "2:4"}, "bar 2 has 3 notes"),
        ({"lock_notes": "first"}, "names no notes"),
        ({"lock_notes": [99]}, "index must be"),
        ({"lock_notes": LANTERNS.notes[:1]}, "not one of the tune's"),
        ({"lock_bars": 9}, "bars 0 to 8"),
    ],
)
def test_an_impossible_request_names_the_conflict(options, cause):
    with pytest.raises(RequestError, match=cause):
        motivic.vary(HARBOUR, **options)


@pytest.mark.parametrize(
    "tune",
    [
        LANTERNS,
        HARBOUR,
        abc("GAB c2d|e3 z2d|c2B AGA|B6|", "M:6/8\nL:1/8\nK:G"),
        abc("!p!C2 (3DEF !f!G2- GA|B/c/d/e/ f2 z2 ed|c2 c2 c4|"),
        abc("CDEF GABc|cBAG FEDC|CDEF GABc|C8|"),
        abc("C2 D2 E3|F2 GA B3|c7|", "M:7/8\nL:1/8\nK:C"),
    ],
)
@pytest.mark.parametrize("amount", [0.1, 1])
def test_kept_pitches_are_the_same_notes_in_new_rhythms(tune, amount):
    found = motivic.vary(tune, keep="pitches", n=4, amount=amount, seed=0)
    for each in found:
        assert [(n.pitch, n.velocity) for n in each.notes] == [
            (n.pitch, n.velocity) for n in tune.notes
        ]
        assert len(each.bars) == len(tune.bars)
    assert len({tuple(note[1:3] for note in each.notes) for each in (tune, *found)}) == 5


@pytest.mark.parametrize("keep", ["rhythm", "contour"])
def test_variations_fit_chords_that_only_sound_in_other_tracks(keep, tmp_path):
    replace(accompanied(HARBOUR), chords=()).write(tmp_path / "band.mid")
    band, alone = motivic.read(tmp_path / "band.mid"), replace(HARBOUR, chords=())

    def share(tune):
        found = motivic.vary(tune, keep=keep, n=40, amount=1, seed=0)
        assert not any(each.chords for each in found)
        return chord_tone_share(replace(each, chords=HARBOUR.chords) for each in found)

    assert share(band) > share(alone) + 0.12
