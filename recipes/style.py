"""Fine-tunes on a style that is new to the model, and measures it: docs/results/variations.md.

    python recipes/style.py runs/style

The style is the top voice of Palestrina's masses, from music21's corpus: one movement of each
mass, with half of the masses for the user's folder and half held out.
"""

import argparse
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from music21 import converter, corpus

import motivic
from motivic import Key, Meter, Note, Tune
from motivic.corpus.folder import read_folder
from motivic.evaluation.melody.naturalness import IntervalTrigrams
from motivic.evaluation.melody.phrases import choose_phrases
from motivic.evaluation.results import Table, as_text
from motivic.melody.source import Source
from motivic.melody.vae.extres import SPACES
from motivic.melody.vae.model import load
from motivic.music.tune import ZERO
from motivic.papers.extres.fragments import rows_for
from motivic.papers.extres.reconstruction import reconstruction

TUNES, SAMPLES = 40, 500


def top_voice(path: Path) -> Tune:
    """In 4/4, with each of the 4/2 bars cut in two."""
    score: Any = converter.parse(path, forceSource=True, storePickle=False)
    part = score.parts[0].stripTies().flatten()
    notes = (Note(n.pitch.midi, Fraction(n.offset), Fraction(n.quarterLength)) for n in part.notes)
    key = Key(part.keySignature.sharps if part.keySignature else 0)
    return Tune(tuple(notes), meters=((ZERO, Meter()),), keys=((ZERO, key),))


def write_folders(out: Path) -> None:
    masses: dict[str, Path] = {}
    for path in sorted(corpus.getComposer("palestrina")):
        lines = path.read_text("latin-1").splitlines()
        meters = {line.split()[0] for line in lines if line.startswith("*M") and "/" in line}
        if meters == {"*M4/2"} and len(lines) > 250:
            masses.setdefault(next(line for line in lines if line.startswith("!!!OPR")), path)
    for index, path in enumerate(list(masses.values())[: 2 * TUNES]):
        folder = out / ("mine", "held-out")[index % 2]
        folder.mkdir(parents=True, exist_ok=True)
        top_voice(path).write(folder / f"{path.stem}.musicxml", force=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    out = parser.parse_args().out
    if not (out / "model").exists():
        write_folders(out)
        motivic.train_melody(out / "mine", out / "model")

    library, random = read_folder(out / "held-out"), np.random.default_rng(0)
    tunes = [library.tune(piece) for piece in library.pieces]
    phrases = choose_phrases(tunes, 4, 1000, random)
    trigrams = IntervalTrigrams(piece.pitches for piece in read_folder(out / "mine").pieces)
    real = trigrams.measure(phrases).cost

    def metrics(tunes: list[Tune]) -> dict[str, float]:
        cost, repeats, leaps = trigrams.measure(tunes)
        notes = float(np.mean([len(tune.notes) / len(tune.bars) for tune in tunes]))
        return {"cost": cost / real, "repeats": repeats, "leaps": leaps, "notes a bar": notes}

    style = {"held-out tunes": metrics(tunes), f"{len(phrases)} of their phrases": metrics(phrases)}
    likelihood: Table = {}
    for name, model in (("shipped", None), ("fine-tuned", out / "model")):
        varied = [v for p in phrases for v in motivic.vary(p, amount=0.8, seed=0, model=model)]
        style[f"variations, {name}"] = metrics(varied)
        style[f"samples, {name}"] = metrics(
            motivic.sample(n=SAMPLES, concept="rhythm", seed=0, model=model)
        )
        likelihood[name] = {}
        for concept in ("rhythm", "contour", "skeleton"):
            chosen, *networks = load(concept, model)
            rows = (
                rows_for(network, chosen, [*map(Source, phrases)], space)
                for space, network in zip(SPACES, networks, strict=True)
            )
            halves = map(reconstruction, networks, rows, (random, random))
            likelihood[name][concept] = sum(half["prior nll"] for half in halves)
    print(*as_text({"style": style, "prior nll": likelihood}), sep="\n")


if __name__ == "__main__":
    main()
