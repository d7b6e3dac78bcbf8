"""Trains the reranker of a chord model, on the model's validation songs, and adds it to the model.

python recipes/chord_reranker.py runs/corpus src/motivic/chords/language/weights
"""

import argparse
from itertools import chain
from pathlib import Path

import torch
from chord_corpora import load_songs

from motivic.chords.language.model import RERANKER_FILE, ChordModel
from motivic.training import loop
from motivic.training.checkpoint import checkpoint_path
from motivic.training.chords.reranker import Examples, Reranker, RerankerTask
from motivic.training.distributed import Distributed

#: One song in so many is kept out, to choose the step at which to stop.
_KEPT_OUT = 8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("--steps", type=int, default=1500)
    parser.add_argument("--checkpoints", type=Path, default=Path("runs/chords"))
    options = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(0)

    model, network = ChordModel.open(options.model), Reranker()
    songs = [*chain(*load_songs(options.corpus, "validation").values())]
    train = Examples(model, [song for index, song in enumerate(songs) if index % _KEPT_OUT])
    task = RerankerTask(network, train, Examples(model, songs[::_KEPT_OUT]))
    schedule = loop.Schedule(steps=options.steps, learning_rate=4e-3, adam=True, validations=6)
    path = checkpoint_path(options.checkpoints, "reranker", (schedule, model.identity))
    distributed = Distributed(device=torch.device("cpu"))
    print(*loop.train(network, task, schedule, path, distributed), sep="\n")
    files = {name: model.read(name) for name in model.files}
    ChordModel.write(options.model, model.shapes, files | {RERANKER_FILE: network.exported()})


if __name__ == "__main__":
    main()
