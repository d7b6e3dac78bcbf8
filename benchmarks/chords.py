"""Times every chord call, and `embed` beside the paper-size seq2seq encoder in eager PyTorch.

python benchmarks/chords.py DATA

DATA holds `piano-rolls` and `jazz-chords`. Needs the `train` extra, and Linux or macOS.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from speed import COMMAND, milliseconds, peak_megabytes

from motivic import chords
from motivic.corpus.piano_rolls import LOWEST, NOTES, read_set


def commands(songs: Path, scratch: Path) -> None:
    print("| `motivic chords` | ms | Of `import torch` | Peak MB |\n|---|---|---|---|")
    query = str(next(songs.rglob("Ornithology.txt")))
    for name, words in {
        "similar G7": ["similar", "G7"],
        "next Dm7 G7": ["next", "Dm7", "G7"],
        "substitute C F G7 C 1": ["substitute", "C", "F", "G7", "C", "1"],
        "show CHART -o x.mid": ["show", query, "-o", str(scratch / "x.mid"), "--force"],
        "map": ["map", "-o", str(scratch / "x.svg"), "--force"],
        "search CHART FOLDER": ["search", query, str(songs)],
    }.items():
        both = ([COMMAND, "chords", *words], [sys.executable, "-c", "import torch"])
        ours, theirs = milliseconds(*(lambda _, c=c: peak_megabytes(c) for c in both), runs=3)
        print(f"| `{name}` | {ours:.0f} | {ours / theirs:.2f} | {peak_megabytes(both[0]):.0f} |")


def embedding(rolls: Path) -> None:
    import torch

    from motivic.training.chord2vec.paper import Encoder

    steps = np.vstack(read_set("musedata", rolls).test)
    steps = np.random.default_rng(0).choice(steps[steps.any(1)], 10_000, replace=False)
    pitches = [(np.flatnonzero(step) + LOWEST).tolist() for step in steps]
    encoder, batches = Encoder(NOTES, 512, 2).eval(), torch.from_numpy(steps).float().split(500)

    @torch.no_grad()
    def paper(_: int) -> None:
        torch.cat([encoder(batch) for batch in batches])

    ours, theirs = milliseconds(lambda _: chords.embed(pitches), paper, runs=3)
    print(f"\n10,000 chords: {ours:.1f} ms, and by the paper's encoder {theirs:.0f} ms")
    print(f"{theirs / ours:.0f} times as fast")


def calls(songs: Path, scratch: Path) -> None:
    paths = sorted(songs.rglob("*.txt"))[::13]
    symbols = [str(chord) for path in paths for chord in chords.read(path) if chord.root]
    sizes = (4, 100, 1000)
    print("\n| Call, ms |", *(f"{size} chords |" for size in sizes), f"\n{'|---' * 4}|")
    for name, call in {
        "embed": chords.embed,
        "next": chords.next,
        "substitute": lambda given: chords.substitute(given, len(given) // 2),
        "score": chords.score,
        "sample": lambda given: chords.sample(length=len(given)),
        "voicings": chords.voicings,
        "write": lambda given: chords.write(given, scratch / "x.mid", force=True),
        "search": lambda given: chords.search(given, songs),
    }.items():
        each = (lambda run, n=n, call=call: call(symbols[run * n :][:n]) for n in sizes)
        print(f"| `{name}` |", *(f"{t:.2f} |" for t in milliseconds(*each, runs=5)), flush=True)
    for name, call in {
        "embed, one chord": lambda run: chords.embed(symbols[run * 9]),
        "similar": lambda run: chords.similar(symbols[run * 9]),
        "read, a chart": lambda run: chords.read(paths[run]),
        "map": lambda _: chords.map().svg(),
    }.items():
        print(f"{name}: {milliseconds(call, runs=50)[0]:.2f} ms")


if __name__ == "__main__":
    data = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder:
        commands(data / "jazz-chords" / "SongDB", Path(folder))
        calls(data / "jazz-chords" / "SongDB", Path(folder))
    embedding(data / "piano-rolls")
