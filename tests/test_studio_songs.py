"""Songs with a file and a band, through the HTTP interface."""

from fractions import Fraction
from pathlib import Path

import pytest
from studio_client import band_song, client_of

from motivic import formats

TESTS = Path(__file__).parent
pytestmark = pytest.mark.filterwarnings("ignore::motivic.MotivicWarning")


@pytest.fixture(scope="module")
def post(tmp_path_factory):
    def post(path, body, **query):
        given = {"content" if isinstance(body, bytes) else "json": body}
        reply = client.post(f"/api/{path}", params={"inline": False, **query}, **given)
        assert reply.is_success, reply.text
        return reply.content if path.startswith("export") else reply.json()

    with client_of(tmp_path_factory.mktemp("studio") / "work.json") as client:
        yield post


@pytest.fixture
def song(post):
    return post("read", band_song())["tune"]


def pitches(track):
    return [note.pitch for note in track.notes]


def tracks_of(data):
    return {track.name: track for track in formats.parse(data).accompaniment}


def test_a_tune_names_its_file_and_band_and_exports_as_that_file(post, song):
    assert (song["accompaniment"], song["file"]["data"], song["band_end"]) == ([], None, 32)
    assert post("export/mid", song, backing="tracks") == band_song()
    for card in post("vary", {"tune": post("read", band_song(), inline=True)["tune"]})["tunes"]:
        assert (card["accompaniment"], card["file"], card["band"]) == ([], song["file"], None)


@pytest.mark.parametrize("key", ["D major", "G major", "C minor"])
def test_varying_in_another_key_moves_the_band(post, song, key):
    cards = post("vary", {"tune": song, "key": key, "n": 2, "seed": 1})["tunes"]
    assert cards[0]["band"] == cards[1]["band"] is not None and not cards[0]["accompaniment"]
    exported = formats.parse(post("export/mid", cards[0]))
    assert str(exported.key) == key
    assert exported.accompaniment == formats.parse(band_song()).in_key(key).accompaniment
    assert {pitch % 12 for pitch in pitches(exported)} <= exported.key.scale | {11}


def test_a_stand_in_title_stays_with_the_tune_and_out_of_its_file(post, song):
    song |= {"title": "take 3", "file": song["file"] | {"name": "take 3"}}
    moved = post("transpose", {"tune": song, "key": "D"})
    assert moved["title"] == "take 3" and b"take 3" not in post("export/mid", moved)
    again = post("reread", moved["file"] | {"part": "Low"})["tune"]
    assert (again["title"], again["notes"][0][0]) == ("take 3", 36)


def test_playback_has_drums_and_bass_but_no_copy_of_the_old_melody(post):
    song = post("read", band_song(doubled=True))["tune"]
    for tune in (song, post("transpose", {"tune": song, "key": "D"})):
        counts = {track["name"]: len(track["notes"]) for track in post("tracks", tune)}
        assert counts == {"Keys": 48, "Low": 32, "Kit": 64, "Strings": 0}


def test_every_chord_sounds_to_the_end_of_its_bar(post):
    chords = [{"start": 0, "name": "C"}, {"start": 9, "name": "G7"}]
    for notes in ([], [[72, 0, 1, 80]]):
        _, bass = post("chords/tracks", {"notes": notes, "chords": chords})
        assert bass["notes"][-1][1:3] == [9, 3] and bass["notes"][-1][0] % 12 == 7
    written = post("export/mid", {"notes": notes, "chords": chords}, backing="tracks")
    assert tracks_of(written)["Bass"].notes[-1][1:3] == (9, 3)
    read = post("read", b'X:1\nM:4/4\nL:1\nK:C\n"C"c|"G7"B|')["tune"]
    written = post("export/mid", read | {"notes": read["notes"][:1]}, backing="tracks")
    assert tracks_of(written)["Bass"].notes[-1][1:3] == (4, 4)


@pytest.mark.parametrize(
    ("backing", "names"),
    [
        ("tracks", {"Keys", "Low", "Kit"}),
        ("chords", {"Kit", "Chords", "Bass"}),
        ("both", {"Keys", "Low", "Kit", "Chords", "Bass"}),
        ("none", set()),
    ],
)
def test_an_export_has_the_backing_that_was_chosen(post, song, backing, names):
    song["chords"] = [{"start": 0, "name": "C"}, {"start": 4, "name": "F"}]
    assert {*tracks_of(post("export/mid", song, backing=backing))} == names


def test_a_harmonized_tune_plays_a_chord_that_is_typed_later(post):
    tune = {"notes": [[60 + step, 2 * n, 2, 80] for n, step in enumerate([0, 4, 7, 4])]}
    harmonized = post("harmonize", {"tune": tune, "n": 1})["tunes"][0]
    harmonized["chords"] = [{"start": 0, "name": "Ab"}]
    assert (harmonized["band_end"], post("tracks", harmonized)) == (0, [])
    bass = tracks_of(post("export/mid", harmonized, backing="tracks"))["Bass"]
    assert {pitch % 12 for pitch in pitches(bass)} == {8}


@pytest.mark.parametrize(
    "data",
    [
        band_song(),
        (TESTS / "faults/voice-and-piano.musicxml").read_bytes(),
        (TESTS / "cases/volta.abc").read_bytes(),
    ],
    ids=["mid", "musicxml", "abc"],
)
def test_meter_tempo_and_downbeat_can_be_corrected(post, data):
    tune, format, read = post("read", data)["tune"], formats.detect(data), formats.parse(data)
    times = [note[:3] for note in read.notes]
    tune["tempos"] = [[0, 77]]
    rebarred = post("correct", {"tune": tune, "meter": "3/4"})
    found = formats.parse(post(f"export/{format}", rebarred, backing="tracks"))
    assert (str(found.meter), round(found.tempo), rebarred["measures"]) == ("3/4", 77, [])
    assert [note[:3] for note in found.notes] == times

    earlier = post("correct", {"tune": tune, "shift": -1})
    found, by = formats.parse(post("export/mid", earlier)), read.meter.length - 1
    assert [(p, start - by, length) for p, start, length, _ in found.notes] == times
    assert [t.notes[0].start - by for t in found.accompaniment] == [
        t.notes[0].start for t in read.accompaniment
    ]
    assert post("correct", {"tune": earlier, "shift": 1})["notes"] == tune["notes"]


def test_an_excerpt_has_its_bars_of_the_band(post, song):
    cut = formats.parse(post("export/mid", post("excerpt", {"tune": song, "span": [4, 12]})))
    whole = formats.parse(band_song())
    for part, source in zip((cut, *cut.accompaniment), (whole, *whole.accompaniment), strict=True):
        within = [n._replace(start=n.start - 4) for n in source.notes if 4 <= n.start < 12]
        assert [*part.notes] == within
    tune = {"notes": [[60, 0, 1, 80]], "chords": [{"start": 8, "name": "F"}]}
    after = post("excerpt", {"tune": tune, "span": [4, 12]})
    assert (after["notes"], after["chords"][0]["start"]) == ([], Fraction(4))


def test_motifs_have_their_times(post):
    found = post("motifs", post("read", band_song(56))["tune"])
    first = found["occurrences"][0]
    assert first["span"] == [4 * first["bars"][0] - 4, 4 * first["bars"][1]]
    assert len(found["similarity"]) == 56 and found["similarity"][0][28] > 0.95
