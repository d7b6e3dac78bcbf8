"""A full disk, an interruption or a request past a limit leaves every file as it was."""

import errno
import os
import shutil
import signal
import subprocess
import sys
import tracemalloc
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest
from melodies import EXAMPLES, HARBOUR, abc

import motivic
from motivic import formats
from motivic.errors import MotivicError, WriteError
from motivic.formats.chart import read as chart
from motivic.io.files import DRAFT, check_empty
from motivic.runtime.folder import MANIFEST, ModelFolder

TUNE = EXAMPLES / "harbour.abc"
#: Each command, and how many files it writes.
COMMANDS = [
    (["vary", TUNE, "-n", 3, "-o", "new/out"], 3),
    (["blend", TUNE, TUNE, "--steps", 2, "-o", "new/out"], 5),
    (["sample", "-n", 2, "-o", "new/out"], 2),
    (["harmonize", TUNE, "-n", 2, "-o", "new/out"], 4),
    (["compose", TUNE, "-o", "new/out"], 1),
    (["motifs", TUNE, "-o", "new/out"], 1),
    (["chords", "show", "C", "F", "-o", "out.mid"], 1),
    (["chords", "map", "-o", "out.svg"], 1),
    (["chords", "export", "out.txt"], 1),
]
FULL = OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def held(folder=Path()):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@contextmanager
def failing(fault, number):
    """The file of this number that is written stops halfway."""
    opened = []

    def open_(path, mode="r", *more, **options):
        file = open(path, mode, *more, **options)  # noqa: PTH123, SIM115
        opened.extend([path] * (mode == "xb"))
        if mode == "xb" and len(opened) == number:
            with file:
                file.write(b"half")
            raise fault
        return file

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("motivic.io.files.open", open_, raising=False)
        yield


@pytest.mark.parametrize(("command", "files"), COMMANDS)
@pytest.mark.parametrize(
    ("fault", "status", "said"), [(FULL, 1, "no space left"), (KeyboardInterrupt(), 130, "")]
)
def test_a_command_writes_all_its_files_or_none(run, command, files, fault, status, said):
    with failing(fault, files):
        assert said in run(*command, status=status)
    assert held() == {}
    run(*command)
    for path in filter(Path.is_file, held()):
        path.write_bytes(b"mine")
    before = held()
    with failing(fault, files):
        run(*command, "--force", status=status)
    assert held() == before


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such signal")
def test_a_request_to_end_cleans_up(tmp_path):
    code = (
        "import signal, motivic.cli; from pathlib import Path\n"
        "Path.hardlink_to = lambda *_: signal.raise_signal(signal.SIGTERM); motivic.cli.main()"
    )
    done = subprocess.run([sys.executable, "-c", code, "sample"], cwd=tmp_path)
    assert (done.returncode, held(tmp_path)) == (128 + signal.SIGTERM, {})


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="it needs a device that is always full")
def test_output_to_a_full_disk_is_one_line():
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "motivic", "--version"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (1, f"motivic: the output: {FULL.strerror}\n")


def test_lack_of_memory_is_one_line(run, monkeypatch):
    monkeypatch.setattr(formats, "read", lambda *_, **__: bytes(sys.maxsize // 2))
    assert "not enough memory" in run("vary", TUNE, status=1)


def test_what_a_kill_left_does_not_make_a_folder_taken(tmp_path):
    (tmp_path / f"{DRAFT}0.part").touch()
    check_empty(tmp_path, force=False)


class Small(ModelFolder):
    kind, shipped = "small", Path("none")


OLD, NEW = {"a.onnx": b"1", "b.onnx": b"2", "c.onnx": b"3"}, {"a.onnx": b"4", "b.onnx": b"5"}


def model_in(folder):
    model = Small(folder)
    return {name: model.read(name) for name in model.files}


def test_a_kill_at_any_moment_leaves_the_old_model_or_the_new(tmp_path, monkeypatch):
    Small.write(folder := tmp_path / "model", {}, OLD)
    moments, real = [], Path.replace

    def watched(path, target):
        moments.append(shutil.copytree(folder, tmp_path / str(len(moments))))
        return real(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", watched)
        Small.write(folder, {}, NEW)
    assert [*map(model_in, moments)] == [OLD, OLD, OLD, NEW, NEW]
    for moment in (*moments, folder):
        Small.write(moment, {}, OLD)
        assert (model_in(moment), {path.name for path in held(moment)}) == (OLD, {*OLD, MANIFEST})


@pytest.mark.parametrize("number", [1, 2, 3])
def test_a_full_disk_leaves_the_old_model(tmp_path, number):
    Small.write(tmp_path / "model", {}, OLD)
    before = held(tmp_path)
    for name in ("model", "new"):
        with failing(FULL, number), pytest.raises(WriteError, match="no space"):
            Small.write(tmp_path / name, {}, NEW)
    assert held(tmp_path) == before


def bars(count, meter="4/4"):
    """A tune with a note in its first bar and in its last."""
    tune = abc("C", meter)
    last = tune.notes[0]._replace(start=Fraction(count - 1) * tune.meter.length)
    return replace(tune, notes=(*tune.notes, last))


@pytest.mark.parametrize(
    ("call", "limit"),
    [
        (lambda: motivic.vary(HARBOUR, n=10**12), "1000"),
        (lambda: motivic.vary(HARBOUR, amount=10**400), "0 to 1"),
        (lambda: motivic.vary(bars(300), n=1000), "1,000,000"),
        (lambda: motivic.blend(HARBOUR, HARBOUR, steps=34), "33"),
        (lambda: motivic.sample(n=1000, bars=10_000), "1,000,000"),
        (lambda: motivic.reconstruct(bars(10**12)), "100,000"),
        (lambda: motivic.distance(HARBOUR, bars(10_000, "99/1")), "100,000"),
        (lambda: motivic.compose(HARBOUR, "A " * 201), "200"),
        (lambda: motivic.compose(bars(51), "A " * 200), "10,000"),
        (lambda: motivic.harmonize(HARBOUR, n=101), "100"),
        (lambda: motivic.harmonize(bars(3100, "99/64"), n=1), "100,000"),
        (lambda: motivic.motifs(bars(2001)), "2,000"),
        (lambda: motivic.chords.next("C", n=10**12), "1000"),
        (lambda: motivic.chords.sample(length=10**12), "10000"),
        (lambda: chart.parse(b"la " * chart.MAX_BYTES), "4 MB"),
    ],
)
def test_past_a_limit_the_refusal_names_it(call, limit):
    with pytest.raises(MotivicError, match=limit):
        call()


def test_a_long_phrase_is_found_at_its_very_bar():
    (phrase,) = motivic.sample(n=1, bars=32, seed=1)
    again = (note._replace(start=note.start + 4 * 39) for note in phrase.notes)
    (motif,) = motivic.motifs(replace(phrase, notes=(*phrase.notes, *again)), bars=32)
    assert [each.bars for each in motif.occurrences] == [(1, 32), (40, 71)]


def test_motifs_holds_few_copies_of_the_similarity():
    notes = (
        n._replace(start=n.start + 40 * turn) for turn in range(150) for n in HARBOUR.notes[:3]
    )
    tune = replace(HARBOUR, notes=tuple(notes), chords=())
    motivic.motifs(HARBOUR)
    tracemalloc.start()
    found = motivic.motifs(tune)
    found.svg()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * found.similarity.nbytes
