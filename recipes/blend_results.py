"""Measures `blend` on eight-bar passages: the figures of docs/results/variations.md.

    python recipes/blend_results.py runs/corpus --split test

Settings are chosen on validation alone.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, pairwise
from operator import ne
from pathlib import Path
from statistics import fmean
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from corpora import load_split

import motivic
from motivic.concepts.named import CONCEPTS
from motivic.evaluation.language.baselines import TrigramWalk
from motivic.evaluation.melody import variations
from motivic.evaluation.melody.likeness import note_f1
from motivic.evaluation.melody.naturalness import IntervalTrigrams
from motivic.evaluation.melody.phrases import choose_phrases, shuffled
from motivic.evaluation.melody.variations import Passage
from motivic.evaluation.results import Table, as_text
from motivic.melody.blending import interpolation
from motivic.melody.blending.settings import blend_settings
from motivic.melody.vae import model as models
from motivic.music import Tune

ABLATED = ("stagger", "notes", "repeats", "leaps", "runs")


class Pair(NamedTuple):
    a: Tune
    b: Tune
    #: Numbers the two whole tunes that they are from.
    group: int


def pairs_of(corpora: Iterable[Sequence[Tune]], random: np.random.Generator) -> list[Pair]:
    """Passages of two tunes of one corpus and meter, in both orders.

    A tune has only one partner, so the forest is never tested on a tune that it has seen.
    """
    alike: dict[object, list[list[Tune]]] = defaultdict(list)
    for number, tunes in enumerate(corpora):
        for tune in shuffled(tunes, random):
            if found := choose_phrases([tune], 8, 2, random):
                beats = found[0].meter.beats
                alike[number, beats].append([each for each in found if each.meter.beats == beats])
    partners = [two for own in alike.values() for two in zip(own[::2], own[1::2], strict=False)]
    return [
        pair
        for group in random.permutation(len(partners)).tolist()
        for a, b in zip(*partners[group], strict=False)
        for pair in (Pair(a, b, group), Pair(b, a, group))
    ]


def beside(a: Tune, b: Tune) -> Tune:
    """`b` in the key signature and the octave of `a`."""
    shift = 7 * (a.key.fifths - b.key.fifths) % 12
    gap = fmean(note.pitch for note in b.notes) + shift - fmean(note.pitch for note in a.notes)
    return b.transposed(shift - 12 * round(gap / 12))


def spliced(a: Tune, b: Tune) -> Tune:
    """Two bars of each in turn."""
    length = 2 * a.meter.length
    notes = (
        note._replace(duration=min(note.duration, length - note.start % length))
        for turn, tune in enumerate((a, beside(a, b)))
        for note in tune.notes
        if note.start // length % 2 == turn
    )
    return replace(a, notes=tuple(sorted(notes, key=lambda note: note.start)))


def bars_of(tune: Tune) -> list[set[object]]:
    bars: list[set[object]] = [set() for _ in range(8)]
    for note in tune.notes:
        bars[note.start // tune.meter.length].add(note[:2])
    return bars


def centres(
    pairs: Sequence[Pair], made: Sequence[Tune], trigrams: IntervalTrigrams
) -> tuple[dict[str, float], dict[str, float]]:
    """How natural some centres are, and what they keep of the first tune's form and chords."""
    results = [(Passage(pair.a, pair.group), tune) for pair, tune in zip(pairs, made, strict=True)]
    inputs = [
        (pair.a, beside(pair.a, pair.b), tune) for pair, tune in zip(pairs, made, strict=True)
    ]
    natural = variations.naturalness(results, trigrams) | {
        "notes": sum(len(tune.notes) for tune in made) / sum(len(pair.a.notes) for pair in pairs),
        "new bars": fmean(
            bar not in others
            for each in inputs
            for *others, bar in zip(*map(bars_of, each), strict=True)
        ),
        "of a": fmean(note_f1(a, tune, lengths=False) for a, _, tune in inputs),
        "of b": fmean(note_f1(b, tune, lengths=False) for _, b, tune in inputs),
    }
    return natural, variations.kept(results) | variations.harmony(made)


def steps(pairs: Sequence[Pair], concept: str) -> Table:
    """Each step in a 5×5 grid, over the distance across it. Both tunes are in one key."""

    def labels(first: Tune, second: Tune) -> float:
        return sum(map(ne, CONCEPTS[concept].of(first), CONCEPTS[concept].of(second)))

    def notes(first: Tune, second: Tune) -> float:
        return 1 - note_f1(first, second)

    sizes, ways = defaultdict(list), defaultdict[str, float](float)
    for seed, (a, b, _) in enumerate(pairs):
        grid = motivic.blend(a, beside(a, b), concept=concept, seed=seed)
        for name, cells, apart in (
            ("columns", grid[2], labels),
            ("rows", [row[2] for row in grid], notes),
            ("diagonal", [grid[step][step] for step in range(5)], notes),
        ):
            sizes[name].append([apart(*two) for two in pairwise(cells)])
            ways[name] += apart(cells[0], cells[-1])
    return {
        f"{concept}, {name}": {
            **{f"step {n}": share for n, share in enumerate(np.sum(own, 0) / ways[name], 1)},
            "no change": float(np.mean(np.equal(own, 0))),
        }
        for name, own in sizes.items()
    }


def blended(pairs: Sequence[Pair], concept: str) -> list[Tune]:
    return [
        motivic.blend_at(a, b, (0.5, 0.5), concept=concept, seed=seed)
        for seed, (a, b, _) in enumerate(pairs)
    ]


def ablations(pairs: Sequence[Pair], trigrams: IntervalTrigrams) -> Table:
    """The centres without each setting in turn."""
    table = {}
    for concept in CONCEPTS:
        own = blend_settings(models.load(concept))
        for name in ("nothing", *(name for name in ABLATED if getattr(own, name))):
            without = own if name == "nothing" else own._replace(**{name: 0})
            with patch.object(interpolation, "blend_settings", return_value=without):
                made = blended(pairs, concept)
            table[f"{concept}, without {name}"] = centres(pairs, made, trigrams)[0]
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--split", choices=["validation", "test"], default="validation")
    parser.add_argument("--size", type=int, default=400, help="The most pairs.")
    parser.add_argument("--ablate", action="store_true", help="Leave out each setting in turn.")
    options = parser.parse_args()
    random, training = (
        np.random.default_rng(0),
        [*chain(*load_split(options.corpus, "train").values())],
    )
    trigrams = IntervalTrigrams([note.pitch for note in tune.notes] for tune in training)
    walk, corpora = TrigramWalk(training), load_split(options.corpus, options.split).values()
    pairs = pairs_of(corpora, random)[: options.size]
    mixed = pairs_of([[*chain(*corpora)]], random)[: options.size]

    if options.ablate:
        print(*as_text({"ablations": ablations(pairs, trigrams)}), sep="\n")
        return

    rows = {name: (pairs, blended(pairs, name)) for name in CONCEPTS}
    rows["contour, any two corpora"] = mixed, blended(mixed, "contour")
    rows["two bars of each in turn"] = pairs, [spliced(a, b) for a, b, _ in pairs]
    rows["trigram walk"] = pairs, [walk.redrawn(pair.a, 2, random) for pair in pairs]
    measured = {name: centres(*each, trigrams) for name, each in rows.items()}
    real = {"real passages": variations.harmony([pair.a for pair in pairs])}
    tables = {
        f"{len(pairs)} centres": {name: each[0] for name, each in measured.items()},
        "form and chords": {name: each[1] for name, each in measured.items()} | real,
        "steps": {row: cells for c in CONCEPTS for row, cells in steps(pairs[::8], c).items()},
    }
    print(*as_text(tables), sep="\n")


if __name__ == "__main__":
    main()
