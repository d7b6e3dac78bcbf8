"""The studio's saved work: who can read it, what it holds, and what opens it."""

import json
import os
import stat
import sys
from pathlib import Path

import httpx2
import pytest
from studio_client import band_song, client_of
from studio_server import Studio

from motivic import formats
from motivic.studio import source_files
from motivic.studio.project import keeper

TESTS = Path(__file__).parent
LANTERNS, HARBOUR = (TESTS.parent / f"examples/{name}.abc" for name in ("lanterns", "harbour"))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "work.json"


@pytest.fixture
def band(tmp_path):
    (file := tmp_path / "band.mid").write_bytes(band_song())
    return file


def work(client):
    return client.get("/api/project?inline=false").json()["project"]


def put(client, **changes):
    saved = client.get("/api/project?inline=false").json()
    return client.put(f"/api/project?revision={saved['revision']}", json=saved["project"] | changes)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer wrong", "Basic abc"])
def test_the_project_routes_need_the_token(path, header):
    client = client_of(path, HARBOUR)
    before, client.headers["authorization"] = path.read_bytes(), header
    paths = client.get("/openapi.json").json()["paths"]
    for route in (route for route in paths if route.startswith("/api/project")):
        for method in paths[route]:
            refused = client.request(method, f"{route}?revision=0", content=before)
            assert (refused.status_code, [*refused.json()]) == (401, ["error"])
    assert path.read_bytes() == before
    assert client.get("/api/examples").is_success


def test_the_token_is_new_at_each_run_unless_it_is_set(path, monkeypatch):
    monkeypatch.setenv("MOTIVIC_TOKEN", "")
    tokens = {client_of(path).app.state.tokens.token for _ in range(2)}
    assert len(tokens) == 2 and min(map(len, tokens)) >= 32
    monkeypatch.setenv("MOTIVIC_TOKEN", "a&b #1")
    client = client_of(path)
    assert client.headers.pop("authorization") == "Bearer a&b #1"
    assert client.get(f"/api/project{client.app.state.tokens.query()}").is_success


def test_the_token_on_the_browsers_command_line_works_once(path):
    client = client_of(path, follow_redirects=False)
    token, launch = client.headers.pop("authorization")[7:], client.app.state.tokens.launch_query()
    assert token not in launch
    assert client.get(f"/{launch}").headers["location"] == f"/?token={token}"
    assert token not in str(client.get(f"/{launch}").headers)
    assert client.get(f"/api/project{launch}").status_code == 401


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes")
def test_no_other_account_can_read_the_file(tmp_path, path, monkeypatch):
    umask = os.umask(0)
    try:
        assert put(client_of(path), tempo=77).is_success
    finally:
        os.umask(umask)
    assert mode(path) == 0o600

    (home := tmp_path / "home").mkdir(0o755)
    (old := home / "studio.motivic.json").write_bytes(stored(1))
    old.chmod(0o644)
    monkeypatch.setenv("MOTIVIC_HOME", str(home))
    client_of(None)
    assert (mode(home), mode(old), old.read_bytes()) == (0o700, 0o600, stored(1))


def test_work_is_saved_only_over_the_revision_that_it_started_from(path):
    client = client_of(path)
    saved = client.get("/api/project").json()
    url = f"/api/project?revision={saved['revision']}"
    first, again = (client.put(url, json=saved["project"] | {"tempo": 77}) for _ in range(2))
    assert first.is_success and again.json() == first.json()
    assert client.put(url, json=saved["project"] | {"tempo": 88}).status_code == 409
    assert work(client)["tempo"] == 77


def test_work_that_would_not_open_again_is_not_saved(path, band, monkeypatch):
    client, overlapping = client_of(path), {"notes": [[60, 0, 2, 80], [62, 1, 1, 80]]}
    before = path.read_bytes()
    for change in (
        {"source": overlapping},
        {"kept": [{"id": "1", "name": "", "source": overlapping}]},
    ):
        assert "overlap" in put(client, **change).json()["error"]
    monkeypatch.setattr(keeper, "MOST_BYTES", len(before))
    assert put(client, form="A" * 100).status_code == 413
    with pytest.raises(keeper.TooLarge):
        client_of(path, band)
    assert path.read_bytes() == before


def test_a_project_from_a_script_is_put_in_order(path):
    tune = {"notes": [[62, 1, 1, 80], [60, 0, 1, 80]], "meters": [], "chords": [{"name": "C-"}]}
    project = {"format": 1, "source": tune, "kept": [tune]}
    (kept,) = client_of(path).post("/api/project/read", json=project).json()["kept"]
    assert (kept["source"]["notes"][0][0], kept["source"]["meters"]) == (60, [[0, "4/4"]])
    assert {pitch % 12 for pitch in kept["source"]["chords"][0]["pitches"]} == {0, 3, 7}


def test_work_goes_on_if_its_file_is_deleted(path, band):
    client = client_of(path, band)
    saved, before = client.get("/api/project?inline=false").json(), path.read_bytes()
    path.unlink()
    client.put(f"/api/project?revision={saved['revision']}", json=saved["project"])
    assert path.read_bytes() == before


def test_a_file_is_stored_once_and_only_while_a_tune_has_it(path, band):
    client = client_of(path)
    tune = client.post("/api/read", content=band.read_bytes()).json()["tune"]
    kept = [{"id": str(n), "name": str(n), "source": tune} for n in range(5)]
    assert put(client, source=tune, kept=kept).is_success
    assert path.read_text().count(tune["file"]["data"]) == 1
    assert [*json.loads(path.read_bytes())["files"]] == [tune["file"]["id"]]
    assert "Keys" not in path.read_text()
    assert client.post("/api/project/write", json=work(client)).content == path.read_bytes()
    put(client, source={"notes": []}, kept=[])
    assert json.loads(path.read_bytes())["files"] == {}


def test_the_command_prints_the_token_and_files_outlive_a_restart(path, band):
    with Studio(path, band) as studio, httpx2.Client(trust_env=False) as client:
        assert studio.url == f"{studio.base}?token={studio.token}"
        client.base_url, client.headers["authorization"] = studio.base, f"Bearer {studio.token}"
        undone = work(client)["source"]
        moved = client.post("/api/transpose?inline=false", json={"tune": undone, "key": "D"}).json()
        before = client.post("/api/export/mid", json=moved).content
        put(client, source=moved)
        put(client, source={"notes": []})
        studio.stop()
        studio.start(band)
        assert put(client, source=moved).is_success
        assert client.post("/api/export/mid", json=moved).content == before
        assert client.post("/api/export/mid", json=undone).content == band.read_bytes()


def test_a_lost_file_stops_only_its_own_tune(path):
    client, tune = client_of(path), {"notes": [[60, 0, 1, 80]], "file": {"id": "0" * 32}}
    assert put(client, source=tune).is_success
    assert "bring that file in again" in client.post("/api/export/mid", json=tune).json()["error"]


def test_an_open_projects_files_stay_in_memory(path, band, monkeypatch):
    client = client_of(path, band)
    monkeypatch.setattr(source_files, "_MOST_RECENT_BYTES", 0)
    passing = source_files.store.add(b"passing").id
    assert source_files.store.find(passing) is None
    assert client.post("/api/project/write", json=work(client)).content == path.read_bytes()


def test_the_same_command_gives_the_work_as_it_was(path, band):
    client = client_of(path, band, HARBOUR)
    edited = work(client)["source"] | {"title": "Mine", "file": None}
    results = [{"verb": "vary", "span": [0, 4], "base": {}, "cards": [{"notes": [[60, 0, 1, 9]]}]}]
    put(client, source=edited, tempo=77, locked_bars=[[4, 8]], results=results, opened=[])
    before = path.read_bytes()
    client_of(path, band, HARBOUR)
    assert path.read_bytes() == before


def test_another_file_keeps_the_song_whole_and_its_own_file_brings_it_back(path, band):
    put(client_of(path, band), tempo=77, locked_notes=[1])
    project = work(client_of(path, HARBOUR))
    assert (project["source"]["title"], project["locked_notes"]) == ("Harbour Wall", [])
    assert [(each["name"], each["tempo"]) for each in project["kept"]] == [("band", 77)]
    project = work(client_of(path, band))
    assert (project["tempo"], project["locked_notes"]) == (77, [1])
    band.write_bytes(band_song(4))
    project = work(client_of(path, band))
    assert len(project["source"]["notes"]) == 16
    assert [each["name"] for each in project["kept"]] == ["band", "Harbour Wall"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_project_given_as_a_file_opens_and_is_left_alone(tmp_path, path, band, encoding):
    put(client_of(other := tmp_path / "other.json", band, LANTERNS), tempo=77, form="A B")
    other.write_bytes(
        given := json.dumps(json.loads(other.read_bytes()), indent=1).encode(encoding)
    )
    client_of(path, HARBOUR)
    client = client_of(path, other)
    assert (work(client)["tempo"], work(client)["form"]) == (77, "A B")
    assert [each["name"] for each in work(client)["kept"]] == ["Lanterns", "Harbour Wall"]
    put(client, tempo=88)
    assert (work(client_of(path, other))["tempo"], other.read_bytes()) == (88, given)
    assert work(client_of(path, path))["kept"] == work(client)["kept"]


def stored(format):
    return (TESTS / f"stored/project-{format}.motivic.json").read_bytes()


@pytest.mark.parametrize("name", ["1", "1-band", "2"])
def test_an_older_project_opens_whole(path, name):
    path.write_bytes(stored(name))
    old, client = json.loads(stored(name)), client_of(path)
    new = work(client)
    assert put(client).is_success and work(client_of(path)) == new
    songs = {"song": new["source"], **{each["id"]: each["source"] for each in new["kept"]}}
    songs |= {f"example:{each['title']}": each for each in client.get("/api/examples").json()}

    def same(before, after):
        moved = ("file", "accompaniment", "events")
        return all(after[key] == value for key, value in before.items() if key not in moved)

    def exported(tune):
        return client.post("/api/export/mid", json=tune).raise_for_status().content

    for before, after in zip([old["source"], *old["kept"]], songs.values(), strict=False):
        assert same(before, after) and exported(before) == exported(after)
    for setting in ("tempo", "backing", "locked_notes"):
        assert new[setting] == old[setting]
    bars = formats.parse(exported(old["source"])).bars
    assert new["locked_bars"] == [[bars[i].start, bars[i].end] for i in old["locked_bars"]]
    controls = new["controls"]
    assert (controls["way"], controls["amount"], controls["residual"], controls["any_note"]) == (
        *(old["vary"][key] for key in ("way", "amount", "rest")),
        old["vary"]["key"] == "free",
    )
    cards = {results["verb"]: results["cards"] for results in new["results"]}
    on_show = [each["notes"] for each in (*cards.get("vary", ()), *songs.values())]
    assert old["variations"] and all(each["notes"] in on_show for each in old["variations"])
    assert [card["chords"] for card in cards["harmonize"]] == old["harmonies"]
    for key, value in old["blend"].items():
        if key in ("a", "b"):
            assert not value or value["notes"] == songs[new["blend"][key]]["notes"]
        else:
            assert new["blend"][key] == value
    for letter, phrase in old["song"]["phrases"].items():
        assert phrase["notes"] == songs[new["phrases"][letter]]["notes"]
    assert new["form"] == old["song"]["form"]
    assert any(same(old["song"]["piece"], each) for each in songs.values())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"format": 4}', "newer release"),
        ('{"format": 1, "sour', "damaged"),
        ('{"format": 3, "source": {"notes": []}, "files": {"%s": "AA"}}' % ("0" * 32), "damaged"),
        ("[" * 9999, "damaged"),
    ],
)
def test_a_project_that_cannot_be_opened_is_left_alone(run, text, cause):
    Path("work.json").write_text(text)
    error = run("studio", "--project", "work.json", "--port", 0, "--no-browser", status=1)
    assert cause in error and "work.json" in error
    assert Path("work.json").read_text() == text
