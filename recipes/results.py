"""Measures the shipped melody models on a split of their corpora: docs/results/variations.md.

    python recipes/results.py runs/corpus runs/results --split test [--part variations]

The part `study` is `motivic evaluate melody`. The others measure `vary` on eight-bar passages.
"""

import argparse
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
from corpora import load_split

import motivic
from motivic.corpus.piece import Piece
from motivic.evaluation.melody import variations
from motivic.evaluation.melody.heldout import HeldOut
from motivic.evaluation.results import Table, as_files, as_text
from motivic.papers.extres.evaluate import Sizes, Study

#: The pictures start from the project's own tunes.
SHOWN = [
    motivic.read(Path(__file__).parent.parent / "examples" / name)
    for name in ("lanterns.abc", "harbour.abc")
]
SIZES = Sizes(phrases=1050)
#: How many eight-bar passages each part takes.
PASSAGES = {"variations": 300, "chords": 40, "amounts": 16, "ablations": 120}
#: For each mode, the settings that are taken away or put back to a plain value, one at a time.
ABLATIONS: dict[str, list[dict[str, float]]] = {
    "keep rhythm": [
        {"ties_motifs": False},
        {"draws": 1},
        {"runs": 0},
        {"temperature": 1},
        {"least_change": 0},
    ],
    "keep skeleton": [{"splits": 0}, {"merges": 0}, {"stutter": 0}],
    "keep pitches": [{"unsuited": 0}, {"label_temperature": 0.9}],
    "change rhythm": [{"note_count": 0}, {"pitch_order": 0}, {"mismatch": 0}],
    "change contour": [{"note_count": 0}, {"pitch_set": 0}, {"mismatch": 0.45}],
    "change skeleton": [{"new_repeats": 0}],
}


def held_out(corpus: Path, split: str) -> HeldOut:
    training = chain(*load_split(corpus, "train").values())
    return HeldOut(load_split(corpus, split), [Piece.of(tune) for tune in training])


def parser_for(purpose: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=purpose)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--split", choices=["validation", "test"], default="validation")
    return parser


def vary_tables(
    corpus: Path, split: str, parts: list[str]
) -> Iterator[tuple[str, dict[str, Table]]]:
    tunes, training = load_split(corpus, split), []
    if {"variations", "ablations"} & {*parts}:
        training = [*chain(*load_split(corpus, "train").values())]
    for part in parts:
        random = np.random.default_rng(0)
        corpora = {"openewld": tunes["openewld"]} if part == "chords" else tunes
        passages = variations.passages(corpora, PASSAGES[part], random)
        if part == "variations":
            yield part, variations.naturalness_tables(passages, training, random)
        elif part == "chords":
            yield part, {"chords of standards": variations.chord_table(passages)}
        elif part == "amounts":
            yield part, variations.amount_tables(passages)
        else:
            yield part, {"ablations": variations.ablation_table(passages, training, ABLATIONS)}


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--part", choices=["study", *PASSAGES], action="append")
    parser.add_argument("--model", type=Path, help="for the study")
    parser.add_argument("--baseline", type=Path, action="append", default=[], help="for the study")
    arguments = parser.parse_args()
    parts = arguments.part or ["study", *PASSAGES]
    if "study" in parts:
        study = Study(arguments.model, baselines=arguments.baseline, sizes=SIZES)
        tunes = held_out(arguments.corpus, arguments.split)
        evaluation = study.run(tunes, shown=SHOWN, quiet=False)
        about = study.about(f"{arguments.corpus}, {arguments.split}", tunes)
        evaluation.tables = about | evaluation.tables
        evaluation.save(arguments.out)
        print(evaluation)
    others = [part for part in parts if part != "study"]
    for part, tables in vary_tables(arguments.corpus, arguments.split, others):
        (folder := arguments.out / part).mkdir(parents=True, exist_ok=True)
        for name, data in as_files(tables).items():
            (folder / name).write_bytes(data)
        print(*as_text(tables), sep="\n", flush=True)


if __name__ == "__main__":
    main()
