import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from melodies import EXAMPLES, HARBOUR, LANTERNS, concept_of, is_melody, pitches

torch = pytest.importorskip("torch")

import motivic
from motivic.melody.language.model import LanguageModel
from motivic.melody.vae.model import Model
from motivic.runtime.folder import MANIFEST, UNFINISHED
from motivic.training.onnx_export import load_weights

A, B = EXAMPLES / "lanterns.abc", EXAMPLES / "harbour.abc"
TINY = ["--scratch", "--width", "16", "--concept", "rhythm"]
COMMAND = [sys.executable, "-m", "motivic", "train", "melody"]


def test_fine_tuning_learns_a_style_and_keeps_the_other_concepts(run, tmp_path):
    """In this style, every melody keeps to three notes of a minor chord."""
    Path("drones").mkdir()
    random = np.random.default_rng(0)
    for index, tune in enumerate(motivic.sample(n=12, bars=8, seed=0)):
        notes = tuple(n._replace(pitch=int(random.choice([62, 65, 69]))) for n in tune.notes)
        replace(tune, notes=notes).write(f"drones/{index}.abc")
    Path("drones/scan.pdf").write_bytes(b"%PDF")
    done = json.loads(
        run("train", "melody", "drones", "--concept", "rhythm", "--steps", 30, "--json")
    )
    assert (done["model"], list(done["skipped"])) == ("drones-model", ["scan.pdf"])
    assert Path(done["plot"]).read_bytes().startswith(b"\x89PNG")
    style = done["comparison"]["rhythm-residual: prior NLL"]
    assert style["after"] < 0.9 * style["before"]
    cost = done["comparison"]["samples: nats an interval"]
    assert cost["the tunes"] < cost["after"] < cost["before"]
    assert {path.suffix for path in Path("drones-model").iterdir()} == {".onnx", ".json", ".png"}

    def steps(model):
        tunes = motivic.sample(n=40, seed=0, model=model)
        return np.isin(np.hstack([abs(np.diff(pitches(tune))) for tune in tunes]), (1, 2)).mean()

    assert steps("drones-model") < steps(None) - 0.1

    def graphs(name):
        return [(folder / name).read_bytes() for folder in (Path("drones-model"), Model.shipped)]

    copied, original = graphs("contour-residual-guide.onnx")
    assert copied == original
    frozen, original = map(load_weights, graphs("rhythm-residual-encoder.onnx"))
    assert "reader.cues.weight" in frozen
    torch.testing.assert_close(frozen, original, rtol=0, atol=0)
    run("vary", A, "--model", "drones-model", "--seed", 1, "-o", "out")
    expected = motivic.vary(LANTERNS, seed=1, model="drones-model")[0].notes
    assert (
        motivic.read("out/lanterns-1.abc").notes
        == expected
        != motivic.vary(LANTERNS, seed=1)[0].notes
    )


def test_the_language_model_is_fine_tuned_unless_a_concept_is_named(songs, tmp_path):
    options = {"steps": 1, "quiet": True}
    small, tuned, copied = (tmp_path / name for name in ("small", "tuned", "copied"))
    motivic.train_melody(songs, small, scratch=True, width=8, concepts="rhythm", **options)
    assert not (small / "language").exists()
    motivic.train_melody(songs, tuned, model=small, **options)
    passages = (tuned / "language/passages").read_bytes()
    assert passages != (LanguageModel.shipped / "passages").read_bytes()
    motivic.train_melody(songs, copied, model=tuned, concepts="rhythm", **options)
    assert (copied / "language/passages").read_bytes() == passages


@pytest.mark.parametrize("command", [["vary", A], ["blend", A, B], ["sample"], ["inspect", A]])
def test_every_command_takes_a_model(run, command):
    assert "not a model folder" in run(*command, "--model", "nowhere", status=1)
    assert run(*command, "--model", Model.shipped)


@pytest.mark.parametrize("preset", ["paper-24", "beat-96"])
@pytest.mark.filterwarnings("ignore::motivic.MotivicWarning")
def test_the_papers_model_varies_and_blends_tunes_of_any_length(preset, songs, tmp_path):
    options = {"concepts": "contour", "preset": preset, "width": 16, "steps": 2}
    done = motivic.train_melody(songs, tmp_path, **options)
    assert [beta for beta, _ in done.networks.values()] == (
        [0.7, 1.0] if "paper" in preset else [0.05, 0.05]
    )
    for how in ({"amount": 0.5}, {"scale": 1}):
        variations = motivic.vary(LANTERNS, keep="contour", n=2, model=tmp_path, seed=1, **how)
        assert len(variations) == 2
        for variation in variations:
            assert concept_of("contour", variation) == concept_of("contour", LANTERNS)
    grid = motivic.blend(LANTERNS, HARBOUR, steps=3, model=tmp_path, seed=1)
    assert [[bool(is_melody(cell)) for cell in row] for row in grid] == [[True] * 3] * 3


def test_the_search_keeps_the_largest_beta_or_says_that_none_will_do(songs, tmp_path):
    options = {"concepts": "baseline", "scratch": True, "width": 8, "steps": 1}
    easy = motivic.train_melody(songs, tmp_path / "easy", accuracy=0, **options)
    assert easy.networks["baseline-residual"][0] == 1
    with pytest.warns(motivic.MotivicWarning, match="no beta kept"):
        hard = motivic.train_melody(songs, tmp_path / "hard", accuracy=1, **options)
    assert hard.networks["baseline-residual"][0] == 0.01


def test_a_killed_run_resumes(run, songs):
    arguments = [str(songs), *TINY, "--steps", "41", "-o", "model"]
    with subprocess.Popen(
        [*COMMAND, *arguments], stderr=subprocess.DEVNULL, process_group=0
    ) as process:
        while process.poll() is None and not list(Path().glob("model/*/rhythm-residual-*")):
            time.sleep(0.02)
        os.killpg(process.pid, signal.SIGKILL)  # with the processes that read the folder
    assert "run the training again" in run("sample", "--model", "model", status=1)
    (finished,) = Path().glob("model/*/rhythm-extraction-*")
    shutil.copytree("model", "damaged")
    Path("damaged", *finished.parts[1:]).write_bytes(b"cut")
    assert "is damaged: delete it" in run("train", "melody", *arguments[:-1], "damaged", status=1)

    from safetensors.numpy import load_file

    before = json.loads(bytes(load_file(finished)["run/checks"]))
    kept = json.loads(run("train", "melody", *arguments, "--json"))["networks"]["rhythm-extraction"]
    assert kept["seconds"] in [metrics[1] for metrics in before[1:]]  # so it was not trained again
    assert not Path("model", UNFINISHED).exists()
    run("sample", "--model", "model")


def test_two_processes_train_together_on_loopback(run, songs):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
    group = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port), "WORLD_SIZE": "2"}
    group |= {"GLOO_SOCKET_IFNAME": socket.if_indextoname(1), "OMP_NUM_THREADS": "1"}
    options = [*TINY, "--steps", "10", "--json"]
    processes = [
        subprocess.Popen(
            [*COMMAND, folder, *options, "-o", out],
            env=os.environ | group | {"RANK": str(rank)},
            stdout=subprocess.PIPE,
        )
        for rank, (folder, out) in enumerate([(songs, "pair"), ("not-here", "unused")])
    ]
    try:
        first, second = (process.communicate(timeout=200)[0] for process in processes)
    finally:
        for process in processes:
            process.kill()
    assert [process.returncode for process in processes] == [0, 0]
    assert (second, Path("unused").exists()) == (b"", False)
    alone = run("train", "melody", songs, *options, "-o", "alone")
    together, alone = (json.loads(text)["networks"]["rhythm-residual"] for text in (first, alone))
    assert together["step"] == alone["step"] == 10
    # The second process's fragments changed the gradients, but not by much.
    assert 1e-3 < abs(together["loss"] - alone["loss"]) < 0.1 * alone["loss"]


def test_a_folder_with_files_is_replaced_only_with_force_and_loses_no_others(run, songs):
    Path("model/unfinished").mkdir(parents=True)
    Path("model/notes.txt").write_text("mine")
    arguments = ["train", "melody", songs, *TINY, "--steps", 1, "-o", "model"]
    assert "not empty" in run(*arguments, status=1)
    run(*arguments, "--force")
    assert Path("model/notes.txt").read_text() == "mine"
    manifest = Path("model", MANIFEST).read_bytes()
    assert "not empty" in run(*arguments, "--seed", 1, status=1)
    assert Path("model", MANIFEST).read_bytes() == manifest
    run(*["contour" if word == "rhythm" else word for word in arguments], "--force")
    assert not list(Path("model").glob("rhythm*"))


def test_train_alone_shows_its_help(run):
    assert "\n  melody " in run("train")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--minutes 0", "more than 0"),
        ("--minutes nan", "minutes must be"),
        ("--steps 0", "steps must be"),
        ("--beta 0.5 --accuracy 0.9", "only one of"),
        ("--accuracy 98", "from 0 to 1"),
        ("--width 64", "goes with scratch"),
        ("--scratch --model m", "doesn't go with"),
        ("--concept colour", "choose from"),
        ("--concept baseline", "from scratch"),
        ("--concept mine.py", "mine.py:NAME"),
        ("--concept nowhere.py:x", "nowhere.py"),
    ],
)
def test_a_bad_request_writes_nothing(run, songs, options, message):
    assert message in run("train", "melody", songs, *options.split(), status=1)
    assert not list(Path().iterdir())
