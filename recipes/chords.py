"""Trains the shipped chord model, on one thread, by processor time.

python recipes/chords.py runs/corpus src/motivic/chords/language/weights
"""

import argparse
from dataclasses import replace
from pathlib import Path

import torch
from chord_corpora import SHARES, load_songs
from jobs import CLOCK

from motivic.training.chords.export import export
from motivic.training.chords.train import SCHEDULE, fit
from motivic.training.distributed import Distributed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--minutes", type=float, default=8)
    parser.add_argument("--checkpoints", type=Path, default=Path("runs/chords"))
    options = parser.parse_args()
    torch.set_num_threads(1)

    train, validation = (load_songs(options.corpus, name) for name in ("train", "validation"))
    network, history = fit(
        [*train.values()],
        [*validation.values()],
        SHARES,
        replace(SCHEDULE, seconds=60 * options.minutes),
        options.checkpoints,
        Distributed(),
        clock=CLOCK,
    )
    print(*history, sep="\n")
    seen = [s.fingerprint for songs in (*train.values(), *validation.values()) for s in songs]
    export(network, options.out, seen=seen, styles=[*train])


if __name__ == "__main__":
    main()
