"""Every chord call and command, and `embed` beside the paper-size encoder in eager PyTorch."""

from pathlib import Path

import numpy as np
import torch
from measure import COMMAND, heading, milliseconds, process, row, traced_megabytes

from motivic import chords
from motivic.papers.chord2vec.models import Encoder
from motivic.papers.chord2vec.piano_rolls import LOWEST, NOTES, read_set


def run(data: Path, scratch: Path) -> None:
    songs = data / "jazz-chords" / "SongDB"
    calls(songs, scratch)
    commands(songs, scratch)
    embedding(data / "piano-rolls")


def calls(songs: Path, scratch: Path) -> None:
    paths = sorted(songs.rglob("*.txt"))[::13]
    symbols = [str(chord) for path in paths for chord in chords.read(path) if chord.root]
    heading("`motivic.chords`, ms", "4 chords", "64", "640", "Growth", "MB at 640", "Growth")
    for name, call in {
        "embed": chords.embed,
        "similar": lambda given: chords.similar(given[-1]),
        "next": chords.next,
        "substitute": lambda given: chords.substitute(given, len(given) // 2),
        "score": chords.score,
        "sample": lambda given: chords.sample(length=len(given)),
        "voicings": chords.voicings,
        "write": lambda given: chords.write(given, scratch / "x.mid", force=True),
        "search, once the charts are read": lambda given: chords.search(given, songs),
    }.items():
        sized = [lambda run, n=n, c=call: c(symbols[(run + 1) * n :][:n]) for n in (4, 64, 640)]
        times = milliseconds(*sized, runs=7)
        less, more = (traced_megabytes(lambda each=each: each(0)) for each in sized[1:])
        row(name, *times, times[2] / times[1], more, more / less)


def commands(songs: Path, scratch: Path) -> None:
    heading("`motivic chords`", "ms", "Peak MB")
    query = next(songs.rglob("Ornithology.txt"))
    for name, words in {
        "similar G7": ["similar", "G7"],
        "substitute C F G7 C 1": ["substitute", "C", "F", "G7", "C", "1"],
        "show CHART -o x.mid": ["show", query, "-o", scratch / "x.mid", "--force"],
        "map": ["map", "-o", scratch / "x.svg", "--force"],
        "search CHART FOLDER": ["search", query, songs],
    }.items():
        row(name, *process([COMMAND, "chords", *words]))


def embedding(rolls: Path) -> None:
    steps = np.vstack(read_set("musedata", rolls).test)
    steps = np.random.default_rng(0).choice(steps[steps.any(1)], 10_000, replace=False)
    pitches = [(np.flatnonzero(step) + LOWEST).tolist() for step in steps]
    encoder, batches = Encoder(NOTES, 512, 2).eval(), torch.from_numpy(steps).float().split(500)

    @torch.no_grad()
    def paper(_: int) -> None:
        torch.cat([encoder(batch) for batch in batches])

    ours, theirs = milliseconds(lambda _: chords.embed(pitches), paper, runs=3)
    heading("Embedding", "Motivic, ms", "The paper's encoder")
    row("10,000 chords", ours, f"{theirs:,.0f} ms, {theirs / ours:.0f}×")
