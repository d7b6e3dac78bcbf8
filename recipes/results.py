"""Measures variations, blends and reconstructions of held-out phrases: docs/results.md.

python recipes/results.py runs/corpus --split test
"""

import argparse
import random
import warnings
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from statistics import mean

from corpora import load_split

import motivic
from motivic import Tune
from motivic.concepts import CONCEPTS
from motivic.evaluation.likeness import backward_steps, note_f1
from motivic.evaluation.naturalness import IntervalTrigrams
from motivic.evaluation.phrases import phrases

GROUPS = {
    "Pop": ["pop909-structure"],
    "Art songs": ["openscore-lieder"],
    "Standards": ["openewld", "pdsa-subset"],
    "Hymns": ["openhymnal"],
    "Dance tunes": ["cre", "tune-books"],
}
PER_GROUP = 150
PER_TUNE = 8
FEWEST_NOTES = 8


def choose_phrases(tunes: Iterable[Tune], rng: random.Random) -> list[Tune]:
    distinct = ({p.notes: p for p in phrases(t) if len(p.notes) >= FEWEST_NOTES} for t in tunes)
    found = [phrase for by_notes in distinct for phrase in list(by_notes.values())[:PER_TUNE]]
    return rng.sample(found, min(len(found), PER_GROUP))


def choose_pairs(tunes: Sequence[Tune], rng: random.Random) -> list[tuple[Tune, Tune]]:
    """Each phrase with another in a meter that blends with its own."""
    partners = ([b for b in tunes if b is not a and b.meter.beats == a.meter.beats] for a in tunes)
    return [(a, rng.choice(others)) for a, others in zip(tunes, partners, strict=True) if others]


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for row in (head, ["---"] * len(head), *rows):
        print("|", " | ".join(row), "|", flush=True)
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--split", choices=["validation", "test"], default="validation")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", motivic.MotivicWarning)
    rng = random.Random(0)
    trigrams = IntervalTrigrams(chain(*load_split(arguments.corpus, "train").values()))
    sources = load_split(arguments.corpus, arguments.split)
    groups = {
        name: choose_phrases(chain(*(sources[source] for source in members)), rng)
        for name, members in GROUPS.items()
    }
    every = groups["All"] = list(chain(*groups.values()))
    pairs = {name: choose_pairs(tunes, rng) for name, tunes in groups.items()}
    print({name: len(tunes) for name, tunes in groups.items()}, "\n")

    def compared(made: Iterable[Tune], real: Iterable[Tune]) -> str:
        ours, theirs = trigrams.measure(made), trigrams.measure(real)
        points = (round(100 * (ours[i] - theirs[i])) for i in (1, 2))
        return f"{ours.cost / theirs.cost:.2f} ({', '.join(f'{p:+d}' for p in points)})"

    def varied(tunes: Sequence[Tune], **options: object) -> list[Tune]:
        return [v for seed, t in enumerate(tunes) for v in motivic.vary(t, seed=seed, **options)]

    def blended(name: str, concept: str) -> list[list[list[Tune]]]:
        return [motivic.blend(*pair, concept=concept, seed=i) for i, pair in enumerate(pairs[name])]

    grids = {concept: {name: blended(name, concept) for name in groups} for concept in CONCEPTS}
    table(
        ["Cost (repeats, leaps)", *groups],
        [
            [f"Keep {concept}", *(compared(varied(t, keep=concept), t) for t in groups.values())]
            for concept in CONCEPTS
        ]
        + [
            [f"Centre of a {concept} blend"]
            + [compared((g[2][2] for g in grids[concept][n]), chain(*pairs[n])) for n in groups]
            for concept in CONCEPTS
        ],
    )
    samples = (motivic.sample(n=500, concept=concept, seed=0) for concept in CONCEPTS)
    common = [tune for tune in every if str(tune.meter) == "4/4"]
    table(["", *CONCEPTS], [["Samples", *(compared(made, common) for made in samples)]])

    def changed(**options: object) -> str:
        return f"{mean(v.change.share for v in varied(every[::3], **options)):.0%}"

    amounts = (0.1, 0.25, 0.5, 0.75, 1)
    table(
        ["Notes changed at amount", *map(str, amounts)],
        (
            [f"{way.title()} {concept}", *(changed(amount=a, **{way: concept}) for a in amounts)]
            for way in ("keep", "change")
            for concept in CONCEPTS
        ),
    )

    def blend_facts(concept: str) -> list[str]:
        made = grids[concept]["All"]
        backward = mean(backward_steps([grid[i][i] for i in range(5)]) / 4 for grid in made)

        def new(*cells: tuple[int, int]) -> float:
            found = (
                (g[r][c].notes, (g[0][0].notes, g[4][4].notes)) for g in made for r, c in cells
            )
            return mean(notes not in inputs for notes, inputs in found)

        notes = mean(2 * len(g[2][2].notes) / len(g[0][0].notes + g[4][4].notes) for g in made)
        return [concept, *(f"{s:.1%}" for s in (backward, notes, new((2, 2)), new((0, 4), (4, 0))))]

    head = ["Blend", "Backward steps", "Notes at the centre", "New centres", "New corners"]
    table(head, map(blend_facts, CONCEPTS))

    def held(tunes: Sequence[Tune], concept: str) -> str:
        return f"{mean(note_f1(motivic.reconstruct(t, concept=concept), t) for t in tunes):.3f}"

    columns = groups | {"Whole tunes": list(chain(*sources.values()))}
    table(["Note F1", *columns], ([c, *(held(t, c) for t in columns.values())] for c in CONCEPTS))


if __name__ == "__main__":
    main()
