"""Four bars from Motivic, beside the paper's model and one of MusicVAE's shape in eager PyTorch."""

from pathlib import Path

from measure import heading, milliseconds, row
from music_vae import MusicVae
from paper_model import PaperModel
from tunes import four_bars

import motivic
from motivic.concepts.named import CONCEPTS


def run(data: Path, scratch: Path) -> None:
    tunes, other = four_bars(data), MusicVae()
    rivals = ("The paper's model", "The same, by cells", "MusicVAE's shape")
    heading("Four bars", "Motivic, ms", *rivals)
    for concept in CONCEPTS:
        models = (PaperModel(concept, cells=False), PaperModel(concept, cells=True), other)
        jobs = {
            f"8 variations, keep {concept}": (
                lambda run, c=concept: motivic.vary(tunes[run], keep=c),
                *(lambda _, model=model: model.vary(8) for model in models),
            ),
            f"5×5 blend of {concept}": (
                lambda run, c=concept: motivic.blend(tunes[run], tunes[run - 1], concept=c),
                *(lambda _, model=model: model.blend(5) for model in models),
            ),
        }
        for name, calls in jobs.items():
            ours, *theirs = milliseconds(*calls, runs=len(tunes))
            row(name, ours, *(f"{taken:.0f} ms, {taken / ours:.1f}×" for taken in theirs))
