"""Times composing, harmonizing, motifs and distance, and a search beside one matrix product.

python benchmarks/songs.py FOLDER

The index is of FOLDER's tune files, and is built in a new cache. The other tunes are samples.
"""

import os
import sys
import tempfile
import time
import warnings
from pathlib import Path

from speed import COMMAND, milliseconds, peak_megabytes

import motivic


def commands(scratch: Path) -> None:
    print("| Command | Bars | ms | Of `import torch` | Peak MB |\n|---|---|---|---|---|")
    for job, out, bars in [
        ("compose", "piece.mid", 4),
        *((job, "out", bars) for job in ("harmonize", "motifs") for bars in (16, 640)),
    ]:
        peak_megabytes(
            [COMMAND, "sample", "-n", "1", "--bars", str(bars), "-o", str(scratch), "--force"]
        )
        command = [COMMAND, job, str(scratch / "sample-1.mid"), "-o", str(scratch / out), "--force"]
        both = (command, [sys.executable, "-c", "import torch"])
        ours, theirs = milliseconds(*(lambda _, c=c: peak_megabytes(c) for c in both), runs=3)
        figures = f"{ours:.0f} | {ours / theirs:.2f} | {peak_megabytes(command):.0f}"
        print(f"| `{job}` | {bars} | {figures} |")


def calls() -> None:
    pairs = [motivic.sample(n=2, bars=bars, seed=0) for bars in (4, 64, 640)]
    print("\n| Call, ms | 4 bars | 64 bars | 640 bars |\n|---|---|---|---|")
    for name, call in {
        "compose": lambda a, _: motivic.compose(a),
        "harmonize": lambda a, _: motivic.harmonize(a),
        'vary, keep="pitches"': lambda a, _: motivic.vary(a, keep="pitches"),
        "vary, with locks and a range": lambda a, _: motivic.vary(
            a, lock_bars=1, pitch_range="A3-A5"
        ),
        "distance": motivic.distance,
        "motifs": lambda a, _: motivic.motifs(a).svg(),
    }.items():
        each = (lambda _, pair=pair, call=call: call(*pair) for pair in pairs)
        print(f"| `{name}` |", *(f"{t:.1f} |" for t in milliseconds(*each, runs=3)), flush=True)


def search(folder: Path) -> None:
    print("\n| Concept | Fragments | Build, s | Open, s | Query, ms | Encoding | Product | Share |")
    print("|---" * 8 + "|")
    queries = motivic.sample(n=100, seed=0)
    for concept in ("rhythm", "contour", "skeleton"):
        times = [time.perf_counter()]
        for _ in range(2):
            index = motivic.Index(folder, concept=concept)
            times.append(time.perf_counter())
        columns = [index.encode(query)[0] for query in queries]
        whole, encoding, product = milliseconds(
            lambda run, index=index: index.search(queries[run]),
            lambda run, index=index: index.encode(queries[run]),
            lambda run, index=index, columns=columns: columns[run] @ index.vectors,
            runs=len(queries),
        )
        built = (
            f"{index.vectors.shape[1]:,} | {times[1] - times[0]:.1f} | {times[2] - times[1]:.2f}"
        )
        share = whole / (2 * product + encoding)
        share = whole / (2 * product + encoding)
        asked = f"{whole:.2f} | {encoding:.2f} | {product:.2f} | {share:.2f}"
        print(f"| {concept} | {built} | {asked} |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore", motivic.MotivicWarning)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["MOTIVIC_CACHE"] = str(Path(scratch, "cache"))
        commands(Path(scratch))
        calls()
        search(Path(sys.argv[1]))
