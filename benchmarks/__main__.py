"""Times every feature through every interface, and prints the tables of docs/results/speed.md.

    python benchmarks DATA [PART ...]

DATA holds the corpora of docs/model-card.md, a folder each. Needs Linux and the `dev` extra.
"""

import argparse
import compileall
import os
import sys
import tempfile
import warnings
from importlib import import_module
from pathlib import Path

import motivic

PARTS = ("features", "race", "continuation", "chords", "search", "studio")

sys.path.append(str(Path(__file__).absolute().parents[1] / "tests"))  # for `studio_server`
parser = argparse.ArgumentParser(prog="python benchmarks")
parser.add_argument("data", type=Path)
parser.add_argument("parts", nargs="*", default=PARTS, help=f"any of {', '.join(PARTS)}")
asked = parser.parse_args()
warnings.simplefilter("ignore", motivic.MotivicWarning)
compileall.compile_dir(motivic.__path__[0], quiet=1)  # as installing it does
for part in asked.parts:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["MOTIVIC_CACHE"] = str(Path(scratch, "cache"))
        import_module(part).run(asked.data.absolute(), Path(scratch))
