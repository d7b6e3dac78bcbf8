"""Trains the models of docs/results/chord2vec.md in parallel, one thread each, by processor time.

    python recipes/chord2vec.py DATA/piano-rolls runs/chord2vec
    motivic evaluate chords DATA/piano-rolls -o runs/chord2vec

The second command finds the finished checkpoints, and only measures them. Give both the same
--context, --preset and --minutes.
"""

import argparse
from pathlib import Path

import torch
from joblib import Parallel, delayed
from jobs import CLOCK, WORKERS

from motivic.papers.chord2vec.piano_rolls import SETS, read_set
from motivic.papers.chord2vec.study import TRAINED, Study
from motivic.runtime.folder import UNFINISHED
from motivic.training.checkpoint import best_metrics
from motivic.training.preparation import parse_budget


def train(options: argparse.Namespace, name: str) -> None:
    torch.set_num_threads(1)
    study = Study(
        name,
        read_set(name, options.data),
        options.out / UNFINISHED,
        options.context,
        options.preset,
        *parse_budget(options.minutes, None),
        clock=CLOCK,
    )
    for model in options.models:
        study.network(model)
        print(name, model, best_metrics(study.history[model]), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--models", nargs="+", default=TRAINED)
    parser.add_argument("--context", default="alone")
    parser.add_argument("--preset", default="default")
    parser.add_argument("--minutes", type=float)
    parser.add_argument("--workers", type=int, default=WORKERS)
    options = parser.parse_args()
    Parallel(options.workers)(delayed(train)(options, name) for name in options.sets)


if __name__ == "__main__":
    main()
