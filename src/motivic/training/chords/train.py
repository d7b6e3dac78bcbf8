"""From a folder of progressions to a chord model folder."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import torch

from motivic.chords.language.model import NETWORK, ChordModel
from motivic.chords.language.vocabulary import Vocabulary
from motivic.chords.retrieval.songs import Song, read_songs
from motivic.corpus.split import split
from motivic.errors import RequestError
from motivic.evaluation.chords.prediction import baseline, prediction
from motivic.evaluation.results import Table
from motivic.io.files import PathLike, expanded, save
from motivic.runtime.folder import UNFINISHED, Folder
from motivic.training import loop
from motivic.training.checkpoint import (
    ValidationMetrics,
    best_metrics,
    checkpoint_path,
    remove_checkpoints,
)
from motivic.training.chords.export import export, load_network
from motivic.training.chords.network import ChordConfig, ChordNetwork
from motivic.training.chords.task import ChordSampler, ChordTask
from motivic.training.distributed import Distributed, process_group
from motivic.training.preparation import (
    check_output_folder,
    checked_seed,
    parse_budget,
    print_data_summary,
)
from motivic.training.report import PLOT, Report, loss_plot

SCHEDULE = loop.Schedule(learning_rate=4e-3, weight_decay=0.3)
#: A network soon overfits a small folder, so fine-tuning has a low learning rate.
_FINE_TUNING = loop.Schedule(learning_rate=5e-4, weight_decay=0.1, validations=40)
_SECONDS = {"fine": 60, "scratch": 300}
_MIN_CHANGES = 4


@dataclass(frozen=True)
class ChordReport(Report):
    #: The validation metrics at the step that was kept.
    kept: ValidationMetrics
    #: The next chord's perplexity on the test songs, beside two n-grams'. Empty without any.
    prediction: Table


class _Data(NamedTuple):
    splits: dict[str, list[Song]]
    skipped: dict[str, str]


def train_chords(
    folder: PathLike,
    out: PathLike,
    *,
    model: Folder = None,
    scratch: bool = False,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int = 0,
    force: bool = False,
    quiet: bool = False,
) -> ChordReport | None:
    """Train on the lead sheets, charts and polyphonic files under `folder`, into `out`.

    It resumes, and runs under `torchrun`, as `train_melody` does, and takes the same options.
    """
    out = expanded(out)
    if scratch and model is not None:
        raise RequestError("a model to start from doesn't go with scratch")
    base = None if scratch else ChordModel.open(model)
    seconds, max_steps = parse_budget(minutes, steps)
    if min(seconds, max_steps) == math.inf:
        seconds = _SECONDS["fine" if base else "scratch"]
    schedule = replace(
        _FINE_TUNING if base else SCHEDULE,
        seconds=seconds,
        steps=max_steps,
        seed=checked_seed(seed),
    )

    with process_group() as distributed:
        quiet = quiet or not distributed.is_main
        if not (data := distributed.run_on_main(lambda: _read_data(folder, out, force, quiet))):
            return None
        train, validation, test = data.splits.values()
        with loop.progress_bar(NETWORK, quiet=quiet) as on_progress:
            network, history = fit(
                [train],
                [validation],
                [1],
                schedule,
                out / UNFINISHED,
                distributed,
                base=base,
                on_progress=on_progress,
            )
        if not distributed.is_main:
            return None

    seen = [song.fingerprint for song in (*train, *validation)]
    export(network, out, seen=[*seen, *(base.seen if base else ())], base=base)
    save(loss_plot({NETWORK: history}, "nats a chord"), out / PLOT, force=True)
    remove_checkpoints(out / UNFINISHED)
    trained = ChordModel.open(out)
    test = [s for s in test if s.fingerprint not in trained.seen]
    table = prediction(trained, baseline(trained, train, validation), test) if test else {}
    tunes = {name: len(songs) for name, songs in data.splits.items()}
    return ChordReport(out, tunes, data.skipped, best_metrics(history), table)


def fit(
    train: Sequence[Sequence[Song]],
    validation: Sequence[Sequence[Song]],
    shares: Sequence[float],
    schedule: loop.Schedule,
    checkpoints: Path,
    distributed: Distributed,
    *,
    base: ChordModel | None = None,
    clock: loop.Clock = time.perf_counter,
    on_progress: loop.ProgressCallback = loop.ignore_progress,
) -> tuple[ChordNetwork, list[ValidationMetrics]]:
    """Train on songs that are listed by style, each style with its share of the batches."""
    every = (song.changes for songs in train for song in songs)
    vocabulary = Vocabulary.of(every, base.vocabulary if base else None)
    torch.manual_seed(schedule.seed)
    network = load_network(base, vocabulary) if base else ChordNetwork(ChordConfig(), vocabulary)
    samplers = [ChordSampler(songs, shares, vocabulary) for songs in (train, validation)]
    # The budget is left out of the checkpoint's name, so a run can resume with another.
    settings = (network.config, replace(schedule, seconds=0, steps=0), base and base.identity)
    path = checkpoint_path(checkpoints, NETWORK, settings, *(each.ids for each in samplers))
    task = ChordTask(network, samplers[0], samplers[1], distributed.device)
    return network, loop.train(
        network, task, schedule, path, distributed, clock=clock, on_progress=on_progress
    )


def _read_data(folder: PathLike, out: Path, force: bool, quiet: bool) -> _Data:
    check_output_folder(out, force=force)
    songs, skipped = read_songs(folder, quiet=quiet)
    basic_vocabulary = Vocabulary.of([])
    short = {s.name for s in songs if len(basic_vocabulary.changes(s.ids)) < _MIN_CHANGES}
    skipped |= dict.fromkeys(sorted(short), f"too short: it needs {_MIN_CHANGES} chords")
    splits = split([song for song in songs if song.name not in short])
    if not quiet:
        print_data_summary(splits, skipped)
    return _Data(splits, skipped)
