"""Trains the six shipped networks, and writes them to OUT/weights.

python recipes/train.py runs/corpus runs/shipped
"""

import argparse
from pathlib import Path

from jobs import Run, train_all

from motivic.training.melody.presets import Preset


def run(steps: int, dropout: float, width: int = 192) -> Run:
    settings = {"steps": steps, "beats_per_step": 16384, "learning_rate": 6e-3}
    return Run(Preset(width=width, dropout=dropout), settings)


#: The corpus is small for these networks: longer runs with less dropout did worse on validation.
RUNS = {
    "rhythm-extraction": run(1200, dropout=0.2, width=128),
    "rhythm-residual": run(4400, dropout=0.4),
    "contour-extraction": run(3000, dropout=0.45),
    "contour-residual": run(3600, dropout=0.45),
    "skeleton-extraction": run(5000, dropout=0.25),
    "skeleton-residual": run(1200, dropout=0.35, width=128),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    train_all({"weights": RUNS}, arguments.corpus, arguments.out)


if __name__ == "__main__":
    main()
