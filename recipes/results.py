"""Runs `motivic evaluate melody` on a split of the shipped corpora: docs/results.md.

python recipes/results.py runs/corpus runs/results --split test
"""

import argparse
from itertools import chain
from pathlib import Path

from corpora import load_split

import motivic
from motivic.corpus.piece import Piece
from motivic.evaluation.melody.heldout import HeldOut
from motivic.papers.extres.evaluate import Sizes, Study

#: The pictures start from the project's own tunes.
SHOWN = [
    motivic.read(Path(__file__).parent.parent / "examples" / name)
    for name in ("lanterns.abc", "harbour.abc")
]
SIZES = Sizes(phrases=1050)


def held_out(corpus: Path, split: str) -> HeldOut:
    training = chain(*load_split(corpus, "train").values())
    return HeldOut(load_split(corpus, split), [Piece.of(tune) for tune in training])


def parser_for(purpose: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=purpose)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--split", choices=["validation", "test"], default="validation")
    return parser


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--baseline", type=Path, action="append", default=[])
    arguments = parser.parse_args()
    study = Study(arguments.model, baselines=arguments.baseline, sizes=SIZES)
    evaluation = study.run(held_out(arguments.corpus, arguments.split), shown=SHOWN, quiet=False)
    evaluation.save(arguments.out)
    print(evaluation)


if __name__ == "__main__":
    main()
