"""The routes that give the page its cards and read its typed chords."""

import pytest
from studio_client import client_of

TUNE = {"notes": [[60, 0, 2, 80], [64, 2, 2, 80], [67, 4, 2, 80], [64, 6, 2, 80]]}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    return client_of(tmp_path_factory.mktemp("studio") / "work.json")


def test_fill_writes_bars_well_after_the_melody(client):
    asked = {"tune": TUNE, "verb": "fill", "bars": [5], "end": 20}
    for card in client.post("/api/results", json=asked).json()["cards"]:
        assert card["notes"][:4] == TUNE["notes"]
        assert {start // 4 for _, start, _, _ in card["notes"][4:]} == {4}


@pytest.mark.parametrize(
    ("text", "meter", "chords"),
    [
        ("C-7", None, [(0, "Cm7")]),
        ("C | F G7", "3/4", [(0, "C"), (3, "F"), (5, "G7")]),
        ("Am | E7 | |", "4/4", [(0, "Am"), (4, "E7"), (8, "E7")]),
    ],
)
def test_typed_chords_fall_on_the_beats_of_their_bars(client, text, meter, chords):
    found = client.post("/api/chords/typed", json={"text": text, "meter": meter}).json()["chords"]
    assert [(chord["start"], chord["name"]) for chord in found] == chords


@pytest.mark.parametrize("meter", [None, "4/4"])
def test_what_is_no_chord_is_named(client, meter):
    reply = client.post("/api/chords/typed", json={"text": "Q7", "meter": meter})
    assert (reply.status_code, "Q7" in reply.json()["error"]) == (400, True)
