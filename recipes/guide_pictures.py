"""Draws the pictures of docs/guide.md, from the results of that page's own commands.

    python recipes/guide_pictures.py docs/pictures

It needs the `dev` extra and Chromium.
"""

import argparse
import re
import shlex
import shutil
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from matplotlib.figure import Figure
from playwright.sync_api import sync_playwright

import motivic
from motivic import Tune, cli, formats, remarks

ROOT = Path(__file__).parent.parent
#: The file that each picture shows.
SHOWN = {
    "chorus": "song.abc",
    "fill": "filled/gap-1.abc",
    "verse": "verse-2/ferry-1.abc",
    "harmonize": "chords/bare-1.abc",
    "lanterns": "examples/lanterns.abc",
    "vary": "varied/lanterns-4.abc",
}
#: The MIDI file of the last picture, and its variation.
BEFORE, AFTER = "band/lanterns-1.mid", "takes/lanterns-1-6.mid"


def draw_tracks(before: Tune, after: Tune, path: Path) -> None:
    """A piano roll of every track, with the new notes marked."""
    figure = Figure((9.45, 2.8), layout="constrained")
    axes, old = figure.subplots(), {*before.notes}
    groups = {
        "other tracks": ("#c8c8c8", [note for t in after.accompaniment for note in t.notes]),
        "melody": ("#33557f", [note for note in after.notes if note in old]),
        "new notes": ("#e8820c", [note for note in after.notes if note not in old]),
    }
    for label, (colour, notes) in groups.items():
        starts, lengths = [float(n.start) for n in notes], [n.duration - 0.08 for n in notes]
        axes.barh([n.pitch for n in notes], lengths, 1.1, starts, color=colour, label=label)
    barlines = {float(bar.start): str(after.bar_number(bar.start)) for bar in after.bars}
    axes.set_xticks([*barlines], [*barlines.values()])
    axes.set(xlabel="bar", yticks=[])
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    out = parser.parse_args().out.absolute()
    guide = (ROOT / "docs/guide.md").read_text(encoding="utf-8")
    with TemporaryDirectory() as folder, chdir(folder), remarks.collect():
        shutil.copytree(ROOT / "examples", "examples")
        for command in re.findall(r"^motivic (.* -o .*)", guide, re.MULTILINE):
            if cli.main(shlex.split(command)):
                raise SystemExit(f"failed: motivic {command}")
        scores = {name: formats.render(motivic.read(path), "svg") for name, path in SHOWN.items()}
        draw_tracks(motivic.read(BEFORE), motivic.read(AFTER), out / "daw.png")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for name, score in scores.items():
            page.set_content(score.decode())
            page.locator("svg").first.screenshot(path=out / f"{name}.png")


if __name__ == "__main__":
    main()
