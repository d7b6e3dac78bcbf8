"""Trains the six shipped networks side by side, resuming any that were interrupted.

python recipes/train.py runs/corpus runs/shipped
"""

import argparse
import json
import os
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

import torch

from motivic.concepts import CONCEPTS
from motivic.training.corpus import Corpus
from motivic.training.fit import Settings, fit

#: The corpus is small for these networks: longer runs with less dropout did worse on validation.
RUNS = {
    "rhythm-extraction": Settings(steps=1200, dropout=0.2, width=128),
    "rhythm-residual": Settings(steps=4400, dropout=0.4),
    "contour-extraction": Settings(steps=3000, dropout=0.45),
    "contour-residual": Settings(steps=3600, dropout=0.45),
    "skeleton-extraction": Settings(steps=5000, dropout=0.25),
    "skeleton-residual": Settings(steps=1200, dropout=0.35, width=128),
}


def train(run: str, settings: Settings, corpus: Path, out: Path) -> None:
    torch.set_num_threads(1)
    concept, space = run.split("-")
    parts = (Corpus.load(corpus / f"{name}.npz") for name in ("train", "validation"))
    fit(CONCEPTS[concept], space, *parts, settings, out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--only", nargs="+", choices=RUNS, default=list(RUNS))
    parser.add_argument("--set", type=json.loads, default={}, help='such as {"steps": 500}')
    arguments = parser.parse_args()
    workers = min(len(arguments.only), os.cpu_count())
    with ProcessPoolExecutor(workers, get_context("spawn")) as pool:
        jobs = [
            pool.submit(
                train, run, replace(RUNS[run], **arguments.set), arguments.corpus, arguments.out
            )
            for run in arguments.only
        ]
        for job in jobs:
            job.result()


if __name__ == "__main__":
    main()
