"""Runs the docs' Python examples and `motivic` commands, on files with the names that they use.

Training is cut to a step. `evaluate chords` needs its data set, and has tests of its own.
"""

import doctest
import re
import shlex
import shutil
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import pytest
from typer.main import get_command

import motivic
from motivic.cli import app, main

ROOT = Path(__file__).parent.parent
PAGES = {
    page.relative_to(ROOT).as_posix(): page.read_text(encoding="utf-8")
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"))
}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page], re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "sh")).splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("motivic ")]


@pytest.fixture(scope="module")
def stock(songs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs")
    shutil.copytree(ROOT / "examples", folder / "examples")
    shutil.copytree(songs, folder / "my-tunes")
    for name in ("other-tunes", "my-charts"):
        (folder / name).mkdir()
    for index, tune in enumerate(motivic.sample(n=24, bars=8, seed=1)):
        tune.write(folder / f"other-tunes/{index}.abc")
        chart = " | ".join(map(str, motivic.chords.sample(length=24, seed=index)))
        (folder / f"my-charts/{index}.txt").write_text(chart)
    first, second = (
        motivic.read(ROOT / f"examples/{name}.abc") for name in ("lanterns", "harbour")
    )
    for name in "tune.mid a.mid motif.mid melody.mid take.mid verse.abc song.xml sheet.xml".split():
        first.write(folder / name)
    for name in ("song", "sheet"):
        (folder / f"{name}.xml").rename(folder / f"{name}.mxl")
    for name in ("b.mid", "b.abc", "chorus.abc", "riff.mid", "hook.mid"):
        second.write(folder / name)
    backed = motivic.harmonize(first, n=1, seed=1)[0]
    replace(backed, part="Flute").write(folder / "song.mid")
    return folder


@pytest.fixture
def here(stock, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(stock, tmp_path / "here"))


@pytest.mark.parametrize(
    "code",
    [pytest.param(code, id=page) for page in sorted(PAGES) for code in blocks(page, "python")],
)
def test_a_python_example_runs_without_warnings(code, here, recwarn):
    if code.startswith(">>>"):
        example = doctest.DocTestParser().get_doctest(code, {}, "example", None, 0)
        assert not doctest.DocTestRunner().run(example).failed
        return
    if "train_" in code:
        pytest.importorskip("torch")
    exec(re.sub(r"minutes=\d+", "steps=1", code), {"__name__": "__main__"})
    assert not [each for each in recwarn if each.category is motivic.MotivicWarning]


@pytest.mark.parametrize("page", sorted(filter(commands, PAGES)))
def test_a_pages_commands_run_in_order(page, here, monkeypatch, capsys):
    monkeypatch.setattr("uvicorn.Server.run", lambda *_: None)
    for words in commands(page):
        if words[:2] == ["evaluate", "chords"]:
            continue
        if words[0] == "train":
            if not find_spec("torch"):
                pytest.skip("the rest needs PyTorch")
            words = [*re.sub(r" --minutes \S+", "", " ".join(words)).split(), "--steps", "1"]
            words += ["--width", "16"] * ("--preset" in words)
        words += {"evaluate": ["--quick"], "studio": ["--no-browser", "--port", "0"]}.get(
            words[0], []
        )
        assert main(words) == 0, (words, capsys.readouterr().err)


def test_the_reference_names_every_command_and_call():
    def leaves(command, name):
        below = getattr(command, "commands", {})
        return [each for n, c in below.items() for each in leaves(c, f"{name} {n}".strip())] or [
            name
        ]

    names = [*leaves(get_command(app), ""), *motivic.__all__]
    names += [f"chords.{name}" for name in motivic.chords.__all__ if name.islower()]
    assert [name for name in names if f"`{name}" not in PAGES["docs/reference.md"]] == []


def test_every_link_leads_somewhere():
    for page, text in PAGES.items():
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = ((ROOT / page).parent / path if path else ROOT / page).resolve()
            assert target.exists(), (page, path)
            linked = PAGES.get(target.relative_to(ROOT.resolve()).as_posix(), "")
            headings = re.findall(r"^#+ (.*)", linked, re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
            assert anchor in ("", *anchors), (page, path, anchor)
