"""Measures composing: the figures of docs/results/new-melody.md.

    python recipes/song_results.py runs/corpus --split test

Settings are chosen on validation alone.
"""

import argparse
from itertools import chain, pairwise
from pathlib import Path
from statistics import fmean

import numpy as np
from corpora import load_split
from harmonizer import lead_sheets

import motivic
from motivic import remarks
from motivic.evaluation.melody.likeness import note_f1
from motivic.evaluation.melody.naturalness import IntervalTrigrams
from motivic.evaluation.melody.phrases import choose_phrases
from motivic.evaluation.results import Table, as_text
from motivic.form.joining import SINGABLE
from motivic.music import Tune


def composing(phrases: list[Tune], trigrams: IntervalTrigrams) -> Table:
    pieces = [motivic.compose(tune, "A A' B A", seed=seed) for seed, tune in enumerate(phrases)]
    parts = [[piece.excerpt(4 * n, 4 * n + 4) for n in range(4)] for piece in pieces]
    leaps = [b.notes[0].pitch - a.notes[-1].pitch for each in parts for a, b in pairwise(each)]
    row = {
        "singable joins": fmean(leap in SINGABLE for leap in leaps),
        "end on the tonic": fmean(
            p.notes[-1].pitch % 12 == p.key.tonic.pitch_class for p in pieces
        ),
        "notes of A in A'": fmean(note_f1(each[0], each[1]) for each in parts),
        "in B": fmean(note_f1(each[0], each[2]) for each in parts),
        "in the last A": fmean(note_f1(each[0], each[3]) for each in parts),
        "cost": trigrams.measure(pieces).cost / trigrams.measure(phrases).cost,
    }
    return {f"{len(pieces)} pieces": row}


def choruses(verses: list[Tune]) -> Table:
    """How a new section of eight bars lies against the verse before it."""
    table = {}
    for name, form in (("chorus", "Verse Chorus Verse"), ("no role", "A B A")):
        pieces = [motivic.compose(verse, form, seed=seed) for seed, verse in enumerate(verses)]
        pairs = [
            [[note.pitch for note in part.notes] for part in (verse, piece.excerpt(8, 16))]
            for verse, piece in zip(verses, pieces, strict=True)
        ]
        table[name] = {
            "verses": len(verses),
            "semitones higher": fmean(fmean(new) - fmean(old) for old, new in pairs),
            "peaks higher": fmean(max(new) > max(old) for old, new in pairs),
            "opening returns": fmean(
                note_f1(piece.excerpt(8, 10), piece.excerpt(12, 14)) for piece in pieces
            ),
        }
    return table


@remarks.collect()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--split", choices=["validation", "test"], default="validation")
    options = parser.parse_args()
    corpus, split, random = options.corpus, options.split, np.random.default_rng(0)

    training = chain(*load_split(corpus, "train").values())
    trigrams = IntervalTrigrams([note.pitch for note in tune.notes] for tune in training)
    phrases = choose_phrases(chain(*load_split(corpus, split).values()), 4, 300, random)
    tables = {"compose": composing(phrases, trigrams)}
    tables["chorus"] = choruses(choose_phrases(lead_sheets(corpus, split)["pop"], 8, 50, random))
    print(*as_text(tables), sep="\n")


if __name__ == "__main__":
    main()
