import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from melodies import EXAMPLES, HARBOUR, LANTERNS, abc, concept_of, rhythm
from midi_files import SONG, played, solo

import motivic
from motivic.cli import main

CASES = Path(__file__).parent / "cases"
A, B = EXAMPLES / "lanterns.abc", EXAMPLES / "harbour.abc"


@pytest.mark.parametrize("ending", ["mid", "musicxml", "abc"])
def test_vary_writes_eight_files_in_the_inputs_format(run, ending):
    LANTERNS.write(f"my tune.{ending}")
    seed = re.search(r"seed (\d+)", run("vary", f"my tune.{ending}", "-o", "out/deep"))[1]
    files = sorted(Path("out/deep").iterdir())
    assert [file.name for file in files] == [f"my tune-{n}.{ending}" for n in range(1, 9)]
    expected = motivic.vary(motivic.read(f"my tune.{ending}"), seed=int(seed))
    assert [motivic.read(file).notes for file in files] == [tune.notes for tune in expected]


def test_a_variation_drops_back_into_the_song(run):
    facts = json.loads(run("vary", CASES / "band.mid", "-n", 2, "--seed", 1, "--json"))
    song = motivic.read(CASES / "band.mid")
    assert facts["seed"] == 1
    assert "part 4" in facts["remarks"][0]
    for result in facts["variations"]:
        variation = motivic.read(result["file"])
        assert rhythm(variation) == rhythm(song)
        assert [t.notes for t in variation.accompaniment] == [t.notes for t in song.accompaniment]


def test_options_reach_vary(run):
    options = ["--concept", "contour", "--amount", "0.2,0.7", "--bars", "1-4", "--range", "C4-G5"]
    run("vary", A, *options, "--end", "free", "-n", 1, "--seed", 4, "-o", ".", "--format", "mid")
    (expected,) = motivic.vary(
        LANTERNS,
        concept="contour",
        amount=(0.2, 0.7),
        bars="1-4",
        pitch_range="C4-G5",
        end="free",
        n=1,
        seed=4,
    )
    assert motivic.read("lanterns-1.mid").notes == expected.notes


def test_nothing_is_written_or_replaced_if_a_file_is_in_the_way(run):
    Path("lanterns-5.abc").write_text("mine")
    assert "already exists" in run("vary", A, "-o", ".", status=1)
    assert [(p.name, p.read_text()) for p in Path().iterdir()] == [("lanterns-5.abc", "mine")]
    run("vary", A, "-o", ".", "--force")
    assert rhythm(motivic.read("lanterns-5.abc")) == rhythm(LANTERNS)


def test_each_run_without_a_folder_gets_a_new_one(run):
    run("vary", A)
    run("vary", A)
    assert sorted(map(str, Path().iterdir())) == ["lanterns-variations", "lanterns-variations-2"]


def test_too_few_variations_are_reported(run, capsys):
    abc("D4 C4|").write("two.abc")
    assert main(["vary", "two.abc", "--range", "C4-F4", "-o", "out"]) == 0
    assert "only 3 of the 8" in capsys.readouterr().err
    assert len(list(Path("out").iterdir())) == 3


def test_blend_writes_the_grid_and_its_picture(run):
    facts = json.loads(run("blend", A, B, "--steps", 3, "--concept", "rhythm", "--json"))
    cells = {(cell["row"], cell["column"]): motivic.read(cell["file"]) for cell in facts["cells"]}
    assert len(cells) == 9
    assert (cells[0, 0].notes, cells[2, 2].notes) == (LANTERNS.notes, HARBOUR.notes)
    assert rhythm(cells[0, 2]) == rhythm(HARBOUR)
    assert ElementTree.parse(facts["picture"]).getroot().tag.endswith("svg")


def test_blend_at_one_place(run):
    run("blend", A, B, "--at", "1,0.25", "-o", "out")
    (file,) = Path("out").iterdir()
    assert concept_of("contour", motivic.read(file)) == concept_of("contour", HARBOUR)


def test_sample(run):
    run("sample", "-n", 10, "--bars", 2, "--meter", "3/4", "--key", "Bb", "--format", "abc")
    tune = motivic.read("samples/sample-01.abc")
    assert (len(tune.bars), str(tune.meter), str(tune.key)) == (2, "3/4", "Bb major")


@pytest.mark.parametrize(
    ("command", "out"),
    [
        (["vary", "~/tune.abc", "-n", 1], "variations"),
        (["compose", B], "piece.mid"),
        (["motifs", A], "pictures/motifs.svg"),
        (["chords", "next", "C", "G"], "chords.mid"),
    ],
)
def test_a_tilde_is_the_home_folder(run, monkeypatch, command, out):
    (home := Path("home").absolute()).mkdir()
    monkeypatch.setenv("HOME", str(home))
    shutil.copy(A, home / "tune.abc")
    assert str(home / out) in run(*command, f"--out=~/{out}")
    assert (home / out).exists()
    assert list(Path().iterdir()) == [Path("home")]


def test_the_studio_warns_of_guessed_beats_before_it_starts(run, monkeypatch, capsys):
    Path("free.mid").write_bytes(solo(played(SONG, jitter=0.02, feel=2, stretch=1.2)))
    said = []
    monkeypatch.setattr(
        "motivic.studio.serving.serve", lambda *_, **__: said.append(capsys.readouterr().err)
    )
    run("studio", "free.mid")
    assert said[0].startswith("motivic: warning: free.mid: ")
    assert "no usable beat grid" in said[0]


def test_inspect(run):
    text = run("inspect", A)
    for fact in ("Lanterns", "G major", "4/4", "8, after a pickup", "C D7", "contour   +_____"):
        assert fact in text
    facts = json.loads(run("inspect", CASES / "band.mid", "--part", 1, "--json"))
    assert [note["pitch"] for note in facts["notes"]] == [36, 43] * 4
    assert list(facts["concepts"]) == ["rhythm", "contour", "skeleton"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["vary", "missing.mid"], "no such file"),
        (["vary", "empty.mid"], "empty"),
        (["vary", "one.abc"], "no variation"),
        (["vary", A, "--keep", "groove"], "not a concept"),
        (["vary", A, "--amount", "lots"], "takes a number"),
        (["vary", A, "-n", "x"], "-n"),
        (["vary", A, "--format", "mp3"], "mp3"),
        (["vary", A, "-o", "empty.mid"], "folder"),
        (["vary", A, "--wobble"], "--wobble"),
        (["vary"], "Missing argument"),
        (["blend", A, CASES / "jig-pickup.abc"], "4/4 with 6/8"),
        (["blend", A, B, "--at", "2,0"], "from 0 to 1"),
        (["dance"], "dance"),
    ],
)
def test_an_error_is_one_line_and_writes_nothing(run, capsys, arguments, cause):
    Path("empty.mid").touch()
    abc("C8|").write("one.abc")
    assert main([str(argument) for argument in arguments]) != 0
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert sorted(map(str, Path().iterdir())) == ["empty.mid", "one.abc"]


@pytest.mark.parametrize(
    ("arguments", "unused"),
    [(["--help"], "onnxruntime"), (["--help"], "numpy"), (["vary", "band.mid"], "torch")],
)
def test_the_command_loads_only_what_it_needs(tmp_path, arguments, unused):
    shutil.copy(CASES / "band.mid", tmp_path)
    command = [sys.executable, "-X", "importtime", "-m", "motivic", *arguments]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "motivic.cli" in done.stderr
    assert unused not in done.stderr


def test_a_second_concept_to_keep_is_refused_and_not_dropped(run):
    assert "one concept" in run("vary", A, "--keep", "rhythm", "--keep", "skeleton", status=1)


def test_a_value_with_a_space_gets_a_hint(run):
    assert "quotes" in run("vary", A, "--key", "G", "minor", status=2)


def test_without_pytorch_only_training_fails():
    program = (
        "import sys; sys.modules['torch'] = None\nfrom motivic import *\ntrain_melody('a', 'b')"
    )
    said = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    assert "line 3" in said
    assert "is not installed" in said
