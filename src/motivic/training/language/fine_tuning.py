"""Fine-tunes the language model on a user's tunes, as a part of `train_melody`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from motivic.corpus.folder import Library
from motivic.corpus.piece import Piece
from motivic.melody.language.copies import Hashes, hashes_of
from motivic.melody.language.model import SUBFOLDER, LanguageModel, has_own, load
from motivic.runtime.folder import MANIFEST, Folder
from motivic.training.checkpoint import ValidationMetrics, checkpoint_path
from motivic.training.distributed import Distributed
from motivic.training.language.export import export, network_of
from motivic.training.language.melodies import Melody
from motivic.training.language.network import Network
from motivic.training.language.task import LanguageTask, Losses
from motivic.training.loop import Schedule, progress_bar, train

NAME = "language"
_LEARNING_RATE = 6e-4
_DROPOUT = 0.1
_EXCERPTS_A_STEP = 8
#: Tunes are read again in full, so a very large folder is sampled.
_MOST_TRAINING, _MOST_VALIDATION = 5000, 40


class Melodies(NamedTuple):
    train: list[Melody]
    validation: list[Melody]
    #: Of the passages in the training tunes.
    hashes: Hashes

    @classmethod
    def of(
        cls, library: Library, training: Sequence[Piece], validation: Sequence[Piece]
    ) -> "Melodies":
        melodies, hashes = [], []
        for tune in map(library.tune, _spread(training, _MOST_TRAINING)):
            melodies.append(Melody.of(tune))
            hashes.append(hashes_of(tune.notes))
        held_out = [Melody.of(library.tune(p)) for p in _spread(validation, _MOST_VALIDATION)]
        return cls(melodies, held_out, np.concatenate(hashes))


@dataclass(frozen=True)
class FineTuned:
    network: Network
    history: list[ValidationMetrics]
    base: LanguageModel
    hashes: Hashes

    def write(self, out: Path) -> None:
        """Write it into a melody model's folder."""
        export(self.network, self.base.copies.with_hashes(self.hashes), out / SUBFOLDER)


def fine_tune(
    base: LanguageModel,
    melodies: Melodies,
    schedule: Schedule,
    checkpoints: Path,
    distributed: Distributed,
    *,
    quiet: bool,
) -> FineTuned:
    """Of `schedule`, the steps, the seconds and the seed are used."""
    losses = Losses(network := network_of(base))
    network.transformer.dropout = _DROPOUT
    weights = [len(each.symbols) ** 0.5 for each in melodies.train]
    task = LanguageTask(losses, melodies.train, weights, melodies.validation, _EXCERPTS_A_STEP)
    schedule = replace(schedule, learning_rate=_LEARNING_RATE, weight_decay=0)
    symbols = (each.symbols for each in (*melodies.train, *melodies.validation))
    checkpoint = checkpoint_path(checkpoints, NAME, base.identity, schedule.seed, *symbols)
    with progress_bar(NAME, quiet=quiet) as on_progress:
        history = train(losses, task, schedule, checkpoint, distributed, on_progress=on_progress)
    return FineTuned(network, history, base, melodies.hashes)


def carry_over(base: Folder, out: Path) -> None:
    """Give `out` the language model of the folder `base`, or none if that has none."""
    if has_own(base):
        model = load(base)
        LanguageModel.write(out / SUBFOLDER, model.shapes, {n: model.read(n) for n in model.files})
    elif has_own(out):
        for name in (*LanguageModel(out / SUBFOLDER).files, MANIFEST):
            (out / SUBFOLDER / name).unlink(missing_ok=True)


def _spread(pieces: Sequence[Piece], most: int) -> Sequence[Piece]:
    return pieces[:: -(-len(pieces) // most)]
