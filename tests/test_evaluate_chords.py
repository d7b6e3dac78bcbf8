import hashlib
import json
import math
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from threading import Thread

import numpy as np
import pytest

pytest.importorskip("torch")
from scipy.io import savemat

import motivic
from motivic.errors import ReadError
from motivic.papers.chord2vec import piano_rolls, presets
from motivic.papers.chord2vec.study import MODELS


@pytest.fixture(scope="module")
def rolls(tmp_path_factory):
    """Pieces of major triads that move by a step, a fourth or not at all."""
    folder, random = tmp_path_factory.mktemp("rolls"), np.random.default_rng(0)

    def pieces(count):
        made = np.empty((1, count), object)
        for index in range(count):
            roots = 36 + np.cumsum(random.choice([0, 2, 5], 20 + index)) % 12
            made[0, index] = np.eye(88, dtype=np.uint8)[roots[:, None] + (0, 4, 7)].sum(1)
        return made

    for file in piano_rolls.FILES.values():
        savemat(
            folder / file, {"traindata": pieces(9), "validdata": pieces(2), "testdata": pieces(2)}
        )
    return folder


@pytest.fixture
def small(monkeypatch):
    def settings(*arguments, settings=presets.settings):
        return replace(settings(*arguments), width=32, batch=128, dropout=0, learning_rate=0.03)

    monkeypatch.setattr(presets, "settings", settings)


@pytest.fixture
def server(rolls, monkeypatch, tmp_path):
    """Serves the files on loopback, and lists the requests."""
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=rolls)) as served:
        Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
        sums = {f.name: hashlib.sha256(f.read_bytes()).hexdigest() for f in rolls.iterdir()}
        monkeypatch.setattr(piano_rolls, "SOURCE", f"http://127.0.0.1:{served.server_port}/")
        monkeypatch.setattr(piano_rolls, "CHECKSUMS", sums)
        monkeypatch.setenv("MOTIVIC_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield requests
        served.shutdown()


@pytest.mark.parametrize("context", ["alone", "joined"])
def test_every_model_learns_and_is_reported(rolls, small, tmp_path, context):
    options = {"sets": "jsb", "context": context, "steps": 100, "quiet": True}
    done = motivic.evaluate_chords(rolls, tmp_path, **options)
    nats = {row: cells["jsb"] for row, cells in done.tables["nats per chord"].items()}
    assert nats["random"] == pytest.approx(88 * math.log(2))
    assert nats["marginal"] > nats["bilinear"] > nats["autoregressive"] > nats["fast"]
    assert nats["seq2seq"] < nats["bilinear"]
    assert nats["bilinear, the paper's"] == 9.77
    # Every chord here is three notes and an end mark.
    assert done.tables["nats per token"]["seq2seq"]["jsb"] == pytest.approx(nats["seq2seq"] / 4)
    assert 1 < done.tables["nats per step"]["temporal"]["jsb"] < 3

    assert json.loads((tmp_path / "results.json").read_text()) == done.tables
    assert (tmp_path / "jsb-seq2seq-map.svg").read_text().startswith("<svg")
    assert motivic.formats.read_score(tmp_path / "jsb-sample.mid").parts
    assert list(done.networks["jsb"]) == list(MODELS)
    cool = done.networks["jsb"]["temporal"].sample(20, seed=0, temperature=0.3)
    assert np.mean(cool.sum(1) == 3) > 0.7
    again = motivic.evaluate_chords(rolls, tmp_path, **options, force=True)
    assert again.tables == done.tables


def test_the_command_downloads_each_file_once_and_mix_is_their_union(run, server, rolls):
    output = run("evaluate", "chords", "--only", "marginal", "--only", "untransposed", "--json")
    table = json.loads(output)["tables"]["nats per chord"]
    assert list(table["marginal"]) == ["jsb", "nottingham", "musedata", "piano-midi", "mix"]
    assert table["marginal"]["mix"] > table["untransposed"]["mix"]
    assert sorted(server) == sorted(f"/{file}" for file in piano_rolls.FILES.values())
    assert len(piano_rolls.read_set("mix", rolls).train) == 36
    assert "not empty" in run("evaluate", "chords", rolls, status=1)


def test_a_download_with_the_wrong_checksum_is_refused_and_not_kept(server, tmp_path):
    piano_rolls.CHECKSUMS["JSB_Chorales.mat"] = "0" * 64
    with pytest.raises(ReadError, match="checksum is wrong"):
        piano_rolls.read_set("jsb")
    assert not list((tmp_path / "cache").rglob("*.mat"))


def test_a_damaged_copy_is_fetched_again_and_a_failed_download_says_so(server, monkeypatch):
    piano_rolls.download("Nottingham.mat").write_bytes(b"cut")
    assert len(piano_rolls.read_set("nottingham").test) == 2
    monkeypatch.setattr(piano_rolls, "SOURCE", piano_rolls.SOURCE + "gone/")
    with pytest.raises(ReadError, match="download failed"):
        piano_rolls.read_set("jsb")


def test_bad_data_and_options_are_refused_before_any_work(run, rolls):
    Path("data").mkdir()
    assert "JSB_Chorales.mat: no such file" in run("evaluate", "chords", "data", status=1)
    Path("data/JSB_Chorales.mat").write_bytes((rolls / "JSB_Chorales.mat").read_bytes()[:300])
    assert "is damaged" in run("evaluate", "chords", "data", status=1)
    assert "'bach' is not a data set" in run("evaluate", "chords", rolls, "--set", "bach", status=1)
    assert not Path("chord-results").exists()


def test_the_papers_preset_has_its_sizes():
    linear, recurrent = (
        presets.settings(model, "nottingham", "paper", 128, math.inf, math.inf)
        for model in ("autoregressive", "seq2seq")
    )
    assert (linear.width, linear.batch, linear.adam, linear.steps) == (1024, 128, True, 200 * 12)
    assert (recurrent.width, recurrent.layers, recurrent.own_key) == (512, 2, 0)
