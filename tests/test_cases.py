"""Every small file in `cases` reads as `expected.json` says, and survives each output format."""

import json
from pathlib import Path

import pytest

from motivic import formats, remarks

CASES = Path(__file__).parent / "cases"
EXPECTED = json.loads((CASES / "expected.json").read_text(encoding="utf-8"))

pytestmark = pytest.mark.filterwarnings("error::motivic.errors.MotivicWarning")


@pytest.mark.parametrize("name", EXPECTED)
def test_case_reads_as_expected(name):
    tune, expected = formats.read(CASES / name), EXPECTED[name]
    assert [[round(float(n.start), 4), n.pitch] for n in tune.notes] == expected["notes"]
    if "durations" in expected:
        assert [note.duration for note in tune.notes] == expected["durations"]
    if "chords" in expected:
        assert [[c.start, list(c.pitch_classes)] for c in tune.chords] == expected["chords"]


@pytest.mark.parametrize("format", ["mid", "musicxml", "abc"])
@pytest.mark.parametrize("name", EXPECTED)
def test_case_reads_back_note_for_note(name, format):
    tune = formats.read(CASES / name)
    with remarks.collect():  # Notation leaves out the drums, and says so.
        data = formats.render(tune, format)
    again = formats.parse(data)
    assert [note[:3] for note in again.notes] == [note[:3] for note in tune.notes]
    assert (again.meters, again.keys, again.tempos) == (tune.meters, tune.keys, tune.tempos)
    assert [str(chord) for chord in again.chords] == [str(chord) for chord in tune.chords]


@pytest.mark.parametrize(("format", "mark"), [("svg", b"<svg"), ("wav", b"WAVE")])
@pytest.mark.parametrize("name", ["band.mid", "chordsym.musicxml", "jig-pickup.abc"])
def test_case_is_drawn_and_played(name, format, mark):
    with remarks.collect():  # A picture leaves out the drums, and says so.
        assert mark in formats.render(formats.read(CASES / name), format)[:400]


def test_no_case_is_left_out():
    assert len([path for path in CASES.iterdir() if path.suffix != ".json"]) == len(EXPECTED)
