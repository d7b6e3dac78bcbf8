import re
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import httpx2
import pytest
from studio_client import client_of, sent
from studio_server import Studio

import motivic
from motivic import formats

TESTS = Path(__file__).parent
LANTERNS = motivic.read(TESTS.parent / "examples/lanterns.abc")
HARBOUR = motivic.read(TESTS.parent / "examples/harbour.abc")
HOSTILE = '<script>alert(1)</script>"\r\nSet-Cookie: a=b; ../../x'


@pytest.fixture
def client(tmp_path):
    with client_of(tmp_path / "work.json") as client:
        yield client


def test_answers_are_the_python_calls(client):
    def post(path, **asked):
        return client.post(f"/api/{path}", json=asked).raise_for_status().json()

    def same(found, wanted, inline=True):
        assert [sent(tune, inline) for tune in wanted] == found

    a, b = sent(LANTERNS), sent(HARBOUR)
    same(
        post("vary", tune=a, keep="contour", lock_bars=[2], seed=1)["tunes"],
        motivic.vary(LANTERNS, keep="contour", lock_bars=[2], seed=1),
        inline=False,
    )
    same(post("blend", a=a, b=b, seed=1)[2], motivic.blend(LANTERNS, HARBOUR, seed=1)[2])
    same(
        [post("blend/at", a=a, b=b, at=[0.2, 0.7], seed=1)],
        [motivic.blend_at(LANTERNS, HARBOUR, at=(0.2, 0.7), seed=1)],
    )
    same(post("harmonize", tune=a, seed=1)["tunes"], motivic.harmonize(LANTERNS, seed=1))
    same(
        [post("compose", motifs={"A": a}, seed=1)], [motivic.compose(LANTERNS, "A A' B A", seed=1)]
    )
    found = post("chords/suggest", chords=["C", "Am", "Dm", "G7"], index=3)
    assert found["next"][0]["name"] == "C"
    assert {pitch % 12 for pitch in found["next"][0]["pitches"]} == {0, 4, 7}


@pytest.mark.filterwarnings("ignore::motivic.MotivicWarning")
@pytest.mark.parametrize(
    "name",
    ["band.mid", "played-in.mid", "tuplet.mid", "keychg.abc", "chordsym.musicxml", "zip.mxl"],
)
def test_a_file_comes_back_as_python_would_write_it(client, name):
    data = (TESTS / "cases" / name).read_bytes()
    tune = client.post("/api/read", content=data).json()["tune"]
    for format in ("mid", "musicxml", "abc"):
        exported = client.post(f"/api/export/{format}", json=tune)
        assert exported.content == formats.render(formats.parse(data), format)


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "music.example"},
        {"host": "127.0.0.1.music.example:7433"},
        {"origin": "http://music.example"},
        {"origin": "http://127.0.0.1:7434"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
    ],
)
def test_other_sites_are_refused(client, headers):
    refused = client.get("/api/project", headers=headers)
    assert refused.status_code == 403
    assert "Lanterns" not in refused.text
    assert client.get("/api/project", headers={"origin": "http://127.0.0.1:7433"}).is_success


def test_oversized_requests_are_refused(client):
    refused = client.post("/api/read", content=bytes(32 * 2**20 + 1))
    assert (refused.status_code, "32 MB" in refused.json()["error"]) == (413, True)
    assert client.post("/api/read", content=iter([b"X:1\n"])).status_code == 411


def test_no_request_names_a_path(client):
    path = str(TESTS.parent / "examples/lanterns.abc")
    assert client.post("/api/read", content=path).status_code == 400
    assert client.post("/api/vary", json={"tune": path}).status_code == 422
    assert client.post("/api/vary", json={"tune": sent(HARBOUR), "model": "."}).status_code == 422
    assert client.post("/api/chords/suggest", json={"chords": path, "index": 0}).status_code == 422
    assert client.post("/api/chords/suggest", json={"chords": [path], "index": 0}).is_client_error
    assert client.get("/%2e%2e/app.py").status_code == 404


def test_titles_stay_text(client):
    tune = sent(LANTERNS) | {"title": HOSTILE, "sections": [[4, HOSTILE]]}
    picture = client.post("/api/export/svg", json=tune)
    name = unquote(picture.headers["content-disposition"].partition("''")[2])
    assert name == "script alert(1) script Set-Cookie a b x.svg"
    for svg in (picture.text, client.post("/api/motifs", json=tune).json()["svg"]):
        assert not any(node.tag.endswith("script") for node in ElementTree.fromstring(svg).iter())
    refused = client.post("/api/tune", json=tune | {"chords": [{"name": "<b>"}]})
    assert "<b>" in refused.json()["error"]
    assert refused.headers["content-type"] == "application/json"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"notes": [[60, 0, 2, 80], [62, 1, 1, 80]]}, "overlap"),
        ({"notes": [[200, 0, 1, 80]]}, "notes.0.0"),
        ({"notes": []}, "no notes"),
        ({"notes": [[60, 900_000, 1, 80]]}, "bars"),
        ({"meters": [[0, "0/0"]]}, "0/0"),
        ({"meters": [[0, "7/12"]]}, "7/12"),
        ({"keys": [[0, "Q"]]}, "Q"),
        ({"tempos": [[0, 1e-300]]}, "tempos.0.1"),
    ],
)
def test_a_bad_tune_is_refused_in_words(client, change, cause):
    refused = client.post("/api/vary", json={"tune": sent(LANTERNS) | change})
    assert refused.is_client_error
    assert cause in refused.json()["error"]


@pytest.mark.parametrize("format", ["mid", "musicxml", "abc", "wav", "svg"])
def test_notes_alone_are_a_tune(client, format):
    assert client.post(f"/api/export/{format}", json={"notes": [[60, 0, 1, 80]]}).is_success


def test_the_description_covers_every_route(client):
    paths = client.get("/openapi.json").json()["paths"]
    documented = (TESTS.parent / "docs/reference.md").read_text(encoding="utf-8")
    table = documented.partition("| Under `/api` |")[2].partition("\n\n")[0]
    listed = re.findall(r"`(?:GET |POST |PUT )?([^` ]+)`", table)
    assert len(paths) > 10
    assert [path for path in paths if path.removeprefix("/api/") not in listed] == []


def test_a_slow_request_stops_no_other(client, monkeypatch):
    started, freed = threading.Event(), threading.Event()

    def slow(*_, **__):
        started.set()
        assert freed.wait(60)
        return []

    monkeypatch.setattr(motivic, "harmonize", slow)
    asked = {"tune": sent(LANTERNS)}
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(client.post, "/api/harmonize", json=asked)
        assert started.wait(60)
        assert client.post("/api/read", content=b"MThd").status_code == 400
        assert len(client.post("/api/vary", json=asked).json()["tunes"]) == 8
        freed.set()
        assert waiting.result().is_success


def test_requests_at_once_get_their_own_answers_and_remarks(client):
    one_note = {"notes": [[60, 0, 1, 80]]}
    asked = [{"tune": one_note, "seed": 1, "n": 64}, {"tune": sent(LANTERNS), "seed": 1}] * 8

    def vary(each):
        return client.post("/api/vary", json=each).json()

    alone = [*map(vary, asked[:2])]
    assert alone[0]["remarks"] and not alone[1]["remarks"]
    with ThreadPoolExecutor(8) as pool:
        assert [*pool.map(vary, asked)] == alone * 8


def test_the_command_listens_on_loopback_and_names_a_port_in_use(run, tmp_path):
    with Studio(tmp_path / "work.json", TESTS / "cases/band.mid") as studio:
        assert studio.url.startswith("http://127.0.0.1:")
        assert "Motivic studio" in httpx2.get(studio.url, trust_env=False).text
        with socket.create_connection(("127.0.0.1", studio.port)) as stalled:
            stalled.sendall(
                b"POST /api/read HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n"
            )
            assert httpx2.get(f"{studio.base}api/examples", trust_env=False).is_success
        assert "in use" in run("studio", "--port", studio.port, "--no-browser", status=1)


@pytest.mark.parametrize(
    "name", ["bend-and-lyrics.mid", "voice-and-piano.musicxml", "written-bar-numbers.abc"]
)
def test_a_variation_is_exported_as_an_edit_of_its_file(client, name):
    data = (TESTS / "faults" / name).read_bytes()
    format, tune = formats.detect(data), client.post("/api/read", content=data).json()["tune"]
    asked = {"bars": "3", "n": 1, "seed": 1}
    (variation,) = client.post("/api/vary", json={"tune": tune, **asked}).json()["tunes"]
    exported = client.post(f"/api/export/{format}", json=variation)
    expected = formats.render(motivic.vary(formats.parse(data), **asked)[0], format)
    assert exported.content == expected != data
    assert exported.headers["motivic-remarks"] == "[]"


def test_a_damaged_file_inside_a_tune_is_named(client):
    reply = client.post("/api/export/mid", json={**sent(LANTERNS), "file": {"data": "AAAA"}})
    assert (reply.status_code, reply.json()) == (400, {"error": "the tune's file is damaged"})


def test_new_notes_are_the_python_calls(client, tmp_path):
    options = {"n": 2, "seed": 1, "register": 0.5, "ending": "open"}
    for verb, name, given, more in [
        ("extend", "tune", LANTERNS, {"bars": 2}),
        ("fill", "tune", LANTERNS, {"bars": "3-4"}),
        ("topline", "chords", "C | F G7 | C", {"lyrics": "Over the river and home"}),
    ]:
        body = {name: given if name == "chords" else sent(given), **options, **more}
        found = client.post(f"/api/{verb}", json=body).raise_for_status().json()["tunes"]
        assert found == [sent(t, False) for t in getattr(motivic, verb)(given, **options, **more)]
    costs = client.post("/api/surprise", json=sent(HARBOUR)).json()
    assert [each["pitch"] for each in costs] == [each.pitch for each in motivic.surprise(HARBOUR)]

    (chart := tmp_path / "chart.txt").write_text("C | F | G | C")
    assert client.post("/api/topline", json={"chords": str(chart)}).status_code == 400


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [
        ("GET", "/api/nothing", 404),
        ("POST", "/api/nothing", 404),
        ("GET", "/nothing.js", 404),
        ("GET", "/%00", 404),
        ("GET", "/api/vary", 405),
        ("DELETE", "/api/project", 405),
        ("POST", "/index.html", 405),
        ("POST", "/api/export/pdf", 422),
        ("POST", "/api/vary", 422),
    ],
)
def test_every_error_has_the_documented_form(client, method, path, status):
    reply = client.request(method, path)
    assert (reply.status_code, [*reply.json()]) == (status, ["error"])
    assert isinstance(reply.json()["error"], str)


def test_a_fault_of_the_studio_has_that_form_too(tmp_path, monkeypatch):
    monkeypatch.setattr(motivic, "harmonize", lambda *_, **__: 1 / 0)
    client = client_of(tmp_path / "work.json", raise_server_exceptions=False)
    reply = client.post("/api/harmonize", json={"tune": sent(LANTERNS)})
    assert (reply.status_code, [*reply.json()]) == (500, ["error"])
    assert client.get("/", headers={"range": "bytes=x"}).status_code == 200


@pytest.mark.parametrize("text", ["X:1\nT:Wren\nM:4/4\nCDEF GABc", "T:Wren\nL:1/8\nCDEF", "CDEF"])
def test_a_missing_key_line_is_named(client, text):
    assert "K: line" in client.post("/api/read", content=text).json()["error"]
