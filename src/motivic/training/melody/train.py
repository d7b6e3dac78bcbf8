"""From a folder of tunes to a model folder."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from motivic import arguments, remarks
from motivic.concepts.concept import NOTHING, Concept
from motivic.concepts.named import CONCEPTS, NAMED
from motivic.corpus.beats import Corpus
from motivic.corpus.folder import Library, read_folder
from motivic.corpus.piece import Piece
from motivic.corpus.seen import fingerprints
from motivic.corpus.split import split
from motivic.errors import RequestError
from motivic.evaluation.melody.naturalness import IntervalTrigrams
from motivic.evaluation.results import Table
from motivic.io.files import PathLike, expanded, save
from motivic.melody.language.model import load as load_language_model
from motivic.melody.vae.model import Model
from motivic.music import Tune
from motivic.runtime.folder import UNFINISHED, Folder
from motivic.training.checkpoint import ValidationMetrics, best_metrics, remove_checkpoints
from motivic.training.distributed import process_group
from motivic.training.language import fine_tuning
from motivic.training.loop import Schedule
from motivic.training.melody.calibration import calibrate
from motivic.training.melody.comparison import loss_table, sample_table
from motivic.training.melody.export import export
from motivic.training.melody.paper.beta_search import MAX_TRIALS
from motivic.training.melody.paper.presets import PAPER_PRESETS
from motivic.training.melody.plan import TrainedNetwork, TrainingPlan
from motivic.training.melody.presets import Preset, spaces
from motivic.training.preparation import (
    check_output_folder,
    checked_seed,
    parse_budget,
    print_data_summary,
)
from motivic.training.report import PLOT, Report, loss_plot

PRESETS = {"default": Preset(), **PAPER_PRESETS}

#: The default minutes for a concept that the base model has, one that it lacks, and no base model.
_MINUTES = {"known": 1, "new": 5, "scratch": 10}


@dataclass(frozen=True)
class MelodyReport(Report):
    #: For each network, its β, and its validation metrics at the step that was kept.
    networks: dict[str, tuple[float, ValidationMetrics]]
    #: Some measures before and after training, beside those of the validation tunes.
    comparison: Table


def train_melody(
    folder: PathLike | None,
    out: PathLike,
    *,
    concepts: str | Concept | Sequence[str | Concept] = (),
    model: Folder = None,
    scratch: bool = False,
    preset: str = "default",
    minutes: float | None = None,
    steps: int | None = None,
    beta: float | None = None,
    accuracy: float | None = None,
    width: int | None = None,
    seed: int = 0,
    force: bool = False,
    quiet: bool = False,
) -> MelodyReport | None:
    """Train on the tunes under `folder`, or with None on music21's tune books, into `out`.

    After an interruption, the same call resumes from its last checkpoint. Under `torchrun`, only
    the first process reads and writes files, and the others return None.

    Args:
        concepts: Names or `motivic.Concept`s. By default, rhythm, contour and skeleton,
            and when fine-tuning the language model too.
        model: The model to fine-tune, instead of the shipped one.
        scratch: Start from random weights, as the paper's presets always do.
        preset: `"default"`, the paper's `"paper-24"` or `"paper-96"`, or `"beat-24"` or
            `"beat-96"`, which are the paper's with a decoder that steps once a beat.
        minutes: The time to train for, shared among all the networks.
        steps: The steps for each network, instead of a time.
        beta: The weight of the KL divergence, instead of the preset's.
        accuracy: Search for the largest β that reconstructs this share of validation symbols.
        width: The networks' width, from scratch.
        force: Replace a model that is in `out`.
        quiet: Show no progress.
    """
    out = expanded(out)
    chosen_preset, base = _preset_and_base(preset, model, scratch, width)
    wanted = _concepts(arguments.several(concepts), base)
    if beta is not None and accuracy is not None:
        raise RequestError("give only one of beta and accuracy, which searches for a beta")
    beta = beta if beta is None else arguments.share("beta", beta, 10)
    accuracy = accuracy if accuracy is None else arguments.share("accuracy", accuracy)
    seed = checked_seed(seed)
    total_seconds, max_steps = parse_budget(minutes, steps)

    trains_everything = base and chosen_preset == Preset() and not concepts
    language = load_language_model(model) if trains_everything else None
    # The language model gets as much time as one concept.
    share = total_seconds / (len(wanted) + bool(language))

    def seconds(concept: Concept) -> float:
        """The time for each of a concept's runs."""
        if minutes is not None:
            return share / (1 if accuracy is None else MAX_TRIALS)
        if steps is not None:
            return math.inf
        return 60 * _MINUTES["scratch" if not base else "known" if base.knows(concept) else "new"]

    with process_group() as distributed:
        quiet = quiet or not distributed.is_main
        data = distributed.run_on_main(
            lambda: _read_data(folder, out, force, quiet, bool(language))
        )
        if not data:
            return None
        plan = TrainingPlan(
            data.train,
            data.validation,
            chosen_preset,
            base,
            out / UNFINISHED,
            steps=max_steps,
            beta=beta,
            accuracy=accuracy,
            seed=seed,
            distributed=distributed,
            quiet=quiet,
        )
        with_labels = [plan.with_alphabet(concept) for concept in wanted]

        trained: dict[str, TrainedNetwork] = {}
        for concept in with_labels:
            timed = replace(plan, seconds=seconds(concept) / len(spaces(concept)))
            for space in spaces(concept):
                trained[f"{concept.name}-{space}"] = timed.run(concept, space)
                if distributed.is_main:
                    histories = {name: run.history for name, run in trained.items()}
                    plot = loss_plot(histories, "nats a beat")
                    save(plot, plan.checkpoints / PLOT, force=True)
        tuned = None
        if language and data.melodies:
            budgeted = minutes is not None or steps is not None
            schedule = Schedule(max_steps, share if budgeted else 60 * _MINUTES["known"], seed=seed)
            tuned = fine_tuning.fine_tune(
                language, data.melodies, schedule, plan.checkpoints, distributed, quiet=quiet
            )
        if not distributed.is_main:
            return None

    # The model is measured as users will run it, before it takes the place of any in `out`.
    networks, draft = (
        {name: run.network for name, run in trained.items()},
        plan.checkpoints / "model",
    )
    export(networks, draft, concepts=with_labels, seen=data.seen, base=base)
    longest = max(run.history[-1].step for run in trained.values())
    calibrate(draft, with_labels, data.validation_tunes + data.training_tunes, longest)
    comparison = loss_table(trained, tuned.history if tuned else None)
    comparison |= sample_table(base, draft, with_labels[0], data.trigrams, data.validation_tunes)
    if tuned:
        tuned.write(out)
    else:
        fine_tuning.carry_over(model, out)
    finished = Model(draft)
    Model.write(out, finished.shapes, {name: finished.read(name) for name in finished.files})
    save(plot, out / PLOT, force=True)
    remove_checkpoints(plan.checkpoints)
    if inaccurate := [name for name, run in trained.items() if not plan.is_accurate(run)]:
        names = ", ".join(inaccurate)
        remarks.warn(f"no beta kept an accuracy of {accuracy} for {names}: train for longer")
    kept = {name: (run.beta, best_metrics(run.history)) for name, run in trained.items()}
    return MelodyReport(out, data.tunes, data.skipped, kept, comparison)


def _preset_and_base(
    preset: str, model: Folder, scratch: bool, width: int | None
) -> tuple[Preset, Model | None]:
    if preset not in PRESETS:
        raise RequestError(f"{preset!r} is not a preset: choose from {', '.join(PRESETS)}")
    if scratch or preset != "default":
        if model is not None:
            raise RequestError("a model to start from doesn't go with scratch or a paper preset")
        width = PRESETS[preset].width if width is None else arguments.whole("width", width, 8, 2048)
        return replace(PRESETS[preset], width=width + width % 2), None
    if width is not None:
        raise RequestError("a width goes with scratch: fine-tuning keeps the model's own")
    base = Model.open(model)
    network = next(iter(base.networks.values()))
    configs = {preset: preset.config(NOTHING, "residual") for preset in PRESETS.values()}
    kind = network.fragment, network.shape.get("per_beat", False)
    return next(
        p for p, config in configs.items() if (config.fragment, config.per_beat) == kind
    ), base


def _concepts(given: Sequence[str | Concept], base: Model | None) -> list[Concept]:
    """The concepts to train: those given, or else the base model's, or else the standard ones."""
    named: dict[str, Concept] = {**NAMED, NOTHING.name: NOTHING}
    found: dict[str, Concept] = {}
    for wanted in given or (base.usable() if base else []) or CONCEPTS:
        if isinstance(wanted, Concept):
            concept = wanted
            if named.get(concept.name.lower(), concept) is not concept:
                raise RequestError(f"Motivic has a concept called {concept.name}: rename yours")
        elif not isinstance(wanted, str):
            raise RequestError(f"{wanted!r} is not a concept: wrap a function in motivic.Concept")
        elif base and wanted in base.concepts:
            concept = base.pair(wanted).concept
        elif wanted in named:
            concept = named[wanted]
        else:
            raise RequestError(f"{wanted!r} is not a concept: choose from {', '.join(named)}")
        if concept is NOTHING and base:
            raise RequestError("the baseline is trained from scratch, or with a paper preset")
        found[concept.name] = concept
    return list(found.values())


class _Data(NamedTuple):
    train: Corpus
    validation: Corpus
    #: The fingerprints of both.
    seen: list[str]
    tunes: dict[str, int]
    skipped: dict[str, str]
    #: For the language model, if it is trained.
    melodies: fine_tuning.Melodies | None
    #: A few tunes of each split in full, and a model of the training tunes' intervals.
    training_tunes: list[Tune]
    validation_tunes: list[Tune]
    trigrams: IntervalTrigrams


def _read_data(
    folder: PathLike | None, out: Path, force: bool, quiet: bool, language: bool
) -> _Data:
    check_output_folder(out, force=force)
    library = read_folder(folder, quiet=quiet)
    splits = split(library.pieces)
    tunes = {name: len(pieces) for name, pieces in splits.items()}
    if not quiet:
        print_data_summary(splits, library.skipped)
    train, validation = splits["train"], splits["validation"]
    seen = fingerprints((*train, *validation))
    melodies = fine_tuning.Melodies.of(library, train, validation) if language else None
    return _Data(
        Corpus.of(train),
        Corpus.of(validation),
        seen,
        tunes,
        library.skipped,
        melodies,
        _read_again(library, train, min(len(train) // 5 + 1, 20)),
        _read_again(library, validation, 40),
        IntervalTrigrams(piece.pitches for piece in train),
    )


def _read_again(library: Library, pieces: Sequence[Piece], most: int) -> list[Tune]:
    """Up to `most` tunes, spread over the pieces, without their files and other tracks."""
    with remarks.collect():
        tunes = map(library.tune, pieces[:: -(-len(pieces) // most)])
        return [replace(tune, source=None, accompaniment=(), events=()) for tune in tunes]
