"""Trains the shipped harmonizer, on one core, by processor time.

python recipes/harmonizer.py runs/corpus src/motivic/chords/harmonization/weights
"""

import argparse
import time
from pathlib import Path

import torch
from corpora import load_split

from motivic.music import Tune
from motivic.training import loop
from motivic.training.checkpoint import checkpoint_path
from motivic.training.chords.harmonizer import HarmonizerNetwork, HarmonizerTask, LeadSheetSampler
from motivic.training.distributed import Distributed


def lead_sheets(corpus: Path, split: str) -> dict[str, list[Tune]]:
    """The tunes of a split that have chord symbols, by style."""
    tunes = load_split(corpus, split)
    styles = {
        "pop": tunes["pop909-structure"],
        "standards": tunes["openewld"] + tunes["pdsa-subset"],
    }
    return {style: [tune for tune in own if tune.chords] for style, own in styles.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--minutes", type=float, default=2)
    parser.add_argument("--weight-decay", type=float, default=1.5)
    parser.add_argument("--checkpoints", type=Path, default=Path("runs/harmonizer"))
    options = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(0)

    network = HarmonizerNetwork()
    samplers = (
        LeadSheetSampler(lead_sheets(options.corpus, split)) for split in ("train", "validation")
    )
    schedule = loop.Schedule(
        seconds=60 * options.minutes,
        learning_rate=6e-3,
        weight_decay=options.weight_decay,
        validations=10,
    )
    path = checkpoint_path(options.checkpoints, "harmonizer", schedule)
    task, distributed = HarmonizerTask(network, *samplers), Distributed(device=torch.device("cpu"))
    print(
        *loop.train(network, task, schedule, path, distributed, clock=time.process_time), sep="\n"
    )
    network.export(options.out)


if __name__ == "__main__":
    main()
