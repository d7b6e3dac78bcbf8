"""Times Motivic beside the paper's model in eager PyTorch, and the command beside `import torch`.

python benchmarks/speed.py [FOLDER]

The four-bar phrases are cut from the tune files under FOLDER. Without it they are drawn by
`motivic.sample`, as the longer tunes always are. Needs the `train` extra, and Linux or macOS.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from statistics import median

import motivic
from motivic.concepts import CONCEPTS
from motivic.evaluation.phrases import phrases

COMMAND = str(Path(sys.executable).with_name("motivic"))


def milliseconds(*calls: Callable[[int], object], runs: int) -> list[float]:
    """Each call's median time. The calls take turns, ten runs at a time, after one to warm up."""
    times: list[list[float]] = [[] for _ in calls]
    for first in range(0, runs, 10):
        for call, taken in zip(calls, times, strict=True):
            call(first)
            for run in range(first, min(first + 10, runs)):
                start = time.perf_counter()
                call(run)
                taken.append(1000 * (time.perf_counter() - start))
    return [median(taken) for taken in times]


def peak_megabytes(command: list[str]) -> float:
    """Run a command, and return the most memory that it held."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed")
    return usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def commands(folder: Path) -> None:
    # A child's peak memory starts from its parent's, so even the inputs are made by commands.
    print("| Command | Bars | ms | Of `import torch` | Peak MB |\n|---|---|---|---|---|")
    importing = [sys.executable, "-c", "import torch"]
    for job, ending, bars in [
        *(("vary", ending, bars) for ending in ("mid", "musicxml", "abc") for bars in (4, 64, 640)),
        ("blend", "mid", 4),
        ("blend", "mid", 64),
    ]:
        out = ["-o", str(folder), "--force"]
        peak_megabytes(
            [COMMAND, "sample", "-n", "2", "--bars", str(bars), "--format", ending, *out]
        )
        files = [str(folder / f"sample-{n}.{ending}") for n in (1, 2)][: 1 + (job == "blend")]
        command = [COMMAND, job, *files, *out]
        ours, theirs = milliseconds(
            *(lambda _, c=c: peak_megabytes(c) for c in (command, importing)), runs=5
        )
        figures = f"{ours:.0f} | {ours / theirs:.2f} | {peak_megabytes(command):.0f}"
        print(f"| `{job} tune.{ending}` | {bars} | {figures} |", flush=True)


def four_bars(folder: Path, count: int) -> list[motivic.Tune]:
    """One phrase in 4/4 from each of some files, taken at random."""
    rng = random.Random(0)
    paths = sorted(path for path in folder.rglob("*") if path.suffix in (".mid", ".mxl", ".abc"))
    found = []
    for path in rng.sample(paths, len(paths)):
        with suppress(motivic.MotivicError):
            common = [p for p in phrases(motivic.read(path)) if str(p.meter) == "4/4"]
            found += rng.sample(common, min(len(common), 1))
        if len(found) == count:
            break
    return found


def python_calls(tunes: list[motivic.Tune]) -> None:
    from paper_model import PaperModel

    print("\n| Four bars | ms | The paper's model, ms | Times as fast |\n|---|---|---|---|")
    for concept in CONCEPTS:
        paper = PaperModel(concept)
        jobs = {
            f"8 variations, keep {concept}": (
                lambda run, c=concept: motivic.vary(tunes[run], keep=c),
                lambda _, paper=paper: paper.vary(8),
            ),
            f"5×5 blend of {concept}": (
                lambda run, c=concept: motivic.blend(tunes[run], tunes[run - 1], concept=c),
                lambda _, paper=paper: paper.blend(5),
            ),
        }
        for name, calls in jobs.items():
            ours, theirs = milliseconds(*calls, runs=len(tunes))
            print(f"| {name} | {ours:.1f} | {theirs:.1f} | {theirs / ours:.1f} |", flush=True)

    print("\n| Bars | `vary`, ms | `blend`, ms | `sample`, ms | `reconstruct`, ms |")
    print("|---|---|---|---|---|")
    for bars in (4, 64, 640):
        a, b = motivic.sample(n=2, bars=bars)
        times = milliseconds(
            lambda _, a=a: motivic.vary(a),
            lambda _, a=a, b=b: motivic.blend(a, b),
            lambda _, bars=bars: motivic.sample(bars=bars),
            lambda _, a=a: motivic.reconstruct(a),
            runs=5,
        )
        print(f"| {bars} |", *(f"{taken:.1f} |" for taken in times), flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore", motivic.MotivicWarning)
    with tempfile.TemporaryDirectory() as scratch:
        commands(Path(scratch))
    python_calls(four_bars(Path(sys.argv[1]), 100) if sys.argv[1:] else motivic.sample(n=100))
