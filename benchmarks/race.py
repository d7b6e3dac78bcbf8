"""Four bars from Motivic, beside the paper's model on ONNX Runtime and in eager PyTorch."""

from collections.abc import Callable, Iterator
from pathlib import Path

import same_work
from measure import heading, milliseconds, row
from music_vae import MusicVae
from paper_model import PaperModel
from tunes import four_bars

import motivic
from motivic.concepts.named import CONCEPTS
from motivic.melody.source import Source

RUNS = 40


def run(data: Path, scratch: Path) -> None:
    tunes, music_vae = four_bars(data)[:RUNS], MusicVae()
    sources = [source for source in map(Source, four_bars(data)) if source.grid.beats == 16]
    paper = same_work.export_paper_model(scratch / "paper")

    def calls(concept: str) -> Iterator[tuple[str, list[Callable[[int], object]]]]:
        """The same work by our model and the paper's, the whole call by each, and eager rivals."""
        eager = (PaperModel(concept, cells=False), PaperModel(concept, cells=True), music_vae)
        varying = [
            *(lambda i, m=m: same_work.vary(concept, m, sources[i]) for m in (None, paper)),
            *(lambda i, m=m: motivic.vary(tunes[i], keep=concept, model=m) for m in (None, paper)),
            *(lambda _, rival=rival: rival.vary(8) for rival in eager),
        ]
        yield f"8 variations, keep {concept}", varying
        blending = [
            *(
                lambda i, m=m: same_work.blend(concept, m, sources[i], sources[i + 1])
                for m in (None, paper)
            ),
            *(
                lambda i, m=m: motivic.blend(tunes[i], tunes[i - 1], concept=concept, model=m)
                for m in (None, paper)
            ),
            *(lambda _, rival=rival: rival.blend(5) for rival in eager),
        ]
        yield f"5×5 blend of {concept}", blending

    times = {
        name: milliseconds(*each, runs=RUNS)
        for concept in CONCEPTS
        for name, each in calls(concept)
    }
    heading("The same work", "Motivic, ms", "The paper's model, on ONNX Runtime")
    for name, (ours, theirs, *_) in times.items():
        row(name, ours, _beside(theirs, ours))
    rivals = ("The same call, with the paper's model", "Its bare work, on ONNX Runtime")
    heading(
        "The whole call", "Motivic, ms", *rivals, "Eager", "Eager, by cells", "MusicVAE's shape"
    )
    for name, (_, bare, ours, whole, *eager) in times.items():
        row(name, ours, *(_beside(theirs, ours) for theirs in (whole, bare, *eager)))


def _beside(theirs: float, ours: float) -> str:
    return f"{theirs:.0f} ms, {theirs / ours:.1f}×"
