"""The commands that train and measure models."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, Typer

import motivic
from motivic.cli import options as shared
from motivic.cli.output import new_path, report
from motivic.evaluation.results import SUMMARY, as_json, as_text

if TYPE_CHECKING:
    from motivic.training.checkpoint import ValidationMetrics
    from motivic.training.report import Report

train = Typer(name="train", help="Train a model on your own tunes.")
evaluate = Typer(name="evaluate", help="Measure a model as the papers do.")
for group in (train, evaluate):
    group.callback(invoke_without_command=True)(shared.help_if_alone)

_Folder = Annotated[
    Path | None,
    Argument(help="MIDI, MusicXML and ABC files. [default: music21's tune books]", readable=False),
]
_Concepts = Annotated[
    list[str] | None,
    Option("--concept", help="A name, or FILE.py:NAME. May be repeated. [default: the model's]"),
]
_Seed = Annotated[int, Option(help="For all random choices.")]
_Base = Annotated[Path | None, Option(help="The model to fine-tune. [default: the shipped one]")]
_Scratch = Annotated[bool, Option("--scratch", help="Start from random weights.")]
_Steps = Annotated[int | None, Option(help="For each network, instead of a time.")]


@train.command("melody")
def train_melody(
    folder: _Folder = None,
    out: Annotated[
        Path | None, shared.out("The model folder. [default: FOLDER-model, here]")
    ] = None,
    concepts: _Concepts = None,
    model: _Base = None,
    scratch: _Scratch = False,
    preset: Annotated[
        Literal["default", "paper-24", "paper-96", "beat-24", "beat-96"],
        Option(help="The paper's model for 1 or 4 bars, from scratch; beat- steps by beats."),
    ] = "default",
    minutes: Annotated[
        float | None,
        Option(help="In all. [default: 1 a concept, 5 for a new one, 10 from scratch]"),
    ] = None,
    steps: _Steps = None,
    beta: Annotated[float | None, Option(help="The KL weight. [default: the preset's]")] = None,
    accuracy: Annotated[
        float | None, Option(help="Search for the largest beta that keeps this, such as 0.98.")
    ] = None,
    width: Annotated[int | None, Option(help="From scratch, the width. [default: 192]")] = None,
    seed: _Seed = 0,
    force: shared.Force = False,
    json: shared.Json = False,
) -> None:
    """Fine-tune the melody model on a folder, or train a new one. Run it again to resume."""
    done = motivic.train_melody(
        folder,
        out or f"{folder.resolve().name if folder else 'tune-books'}-model",
        concepts=[shared.concept(name) for name in concepts or ()],
        model=model,
        scratch=scratch,
        preset=preset,
        minutes=minutes,
        steps=steps,
        beta=beta,
        accuracy=accuracy,
        width=width,
        seed=seed,
        force=force,
    )
    if done is None:  # Another process reports.
        return
    networks = {name: {"beta": b, **kept.as_json()} for name, (b, kept) in done.networks.items()}
    lines = [
        f"{name}: beta {beta:g}, {_kept(kept, 'symbols')}"
        for name, (beta, kept) in done.networks.items()
    ]
    lines += ["", *as_text({"on validation tunes": done.comparison})]
    _report_training(done, {"networks": networks, "comparison": done.comparison}, lines, json)


@train.command("chords")
def train_chords(
    folder: Annotated[
        Path, Argument(help="Lead sheets, polyphonic MIDI files and text charts.", readable=False)
    ],
    out: Annotated[
        Path | None, shared.out("The model folder. [default: FOLDER-chords, here]")
    ] = None,
    model: _Base = None,
    scratch: _Scratch = False,
    minutes: Annotated[float | None, Option(help="[default: 1, or 5 from scratch]")] = None,
    steps: _Steps = None,
    seed: _Seed = 0,
    force: shared.Force = False,
    json: shared.Json = False,
) -> None:
    """Fine-tune the chord model on a folder, or train a new one. Run it again to resume."""
    done = motivic.train_chords(
        folder,
        out or f"{folder.resolve().name}-chords",
        model=model,
        scratch=scratch,
        minutes=minutes,
        steps=steps,
        seed=seed,
        force=force,
    )
    if done is None:  # Another process reports.
        return
    table = as_text({"next chord, test songs": done.prediction} if done.prediction else {})
    facts = {"kept": done.kept.as_json(), "prediction": done.prediction}
    _report_training(done, facts, [_kept(done.kept, "chords"), *table], json)


def _kept(check: "ValidationMetrics", answers: str) -> str:
    line = f"kept step {check.step}, {check.accuracy:.1%} of validation {answers}"
    return line + "; no step did better than the start" * (not check.step)


def _report_training(
    done: "Report", facts: Mapping[str, object], lines: list[str], json: bool
) -> None:
    files = {"model": str(done.model), "plot": str(done.plot)}
    lines = [*lines, f"loss curves in {done.plot}", f"use it with --model {done.model}"]
    report({**files, "tunes": done.tunes, "skipped": done.skipped, **facts}, lines, as_json=json)


@evaluate.command("chords")
def evaluate_chords(
    folder: Annotated[
        Path | None,
        Argument(help="The piano rolls' four .mat files. [default: download them]", readable=False),
    ] = None,
    out: Annotated[Path, shared.out("The folder to write to.")] = Path("chord-results"),
    sets: Annotated[
        list[str] | None,
        Option("--set", help="jsb, nottingham, musedata, piano-midi or mix. May be repeated."),
    ] = None,
    models: Annotated[
        list[str] | None, Option("--only", help="A row, such as seq2seq. May be repeated.")
    ] = None,
    context: Annotated[
        Literal["alone", "joined"], Option(help="Predict each neighbour alone, or the two joined.")
    ] = "alone",
    preset: Annotated[
        Literal["default", "paper"], Option(help="The paper's has its sizes and 200 epochs.")
    ] = "default",
    minutes: Annotated[
        float | None, Option(help="For each seq2seq and temporal run. [default: 2 to 10]")
    ] = None,
    steps: _Steps = None,
    seed: _Seed = 0,
    force: shared.Force = False,
    json: shared.Json = False,
) -> None:
    """Train the Chord2Vec paper's models and make its Table 1. Run it again to resume.

    All five data sets take about 70 minutes. For a first look, add --set jsb --minutes 0.5.
    """
    done = motivic.evaluate_chords(
        folder,
        out,
        sets=sets or (),
        models=models or (),
        context=context,
        preset=preset,
        minutes=minutes,
        steps=steps,
        seed=seed,
        force=force,
    )
    files = [str(out / name) for name in done.files]
    report({"tables": done.tables, "files": files}, [*str(done).split("\n"), *files], as_json=json)


@evaluate.command("melody")
def evaluate_melody(
    folder: _Folder = None,
    out: shared.Out = None,
    model: shared.Model = None,
    concepts: _Concepts = None,
    baselines: Annotated[
        list[Path] | None,
        Option("--baseline", help="A baseline VAE to set beside it. May be repeated."),
    ] = None,
    quick: Annotated[bool, Option("--quick", help="Use far fewer fragments and samples.")] = False,
    seed: _Seed = 0,
    force: shared.Force = False,
    json: shared.Json = False,
) -> None:
    """Make the ExtRes paper's table and figures, on the tunes that the model has not seen."""
    out = out or new_path("melody-results")
    done = motivic.evaluate_melody(
        folder,
        out,
        model=model,
        concepts=[shared.concept(name) for name in concepts or ()],
        baselines=baselines or (),
        quick=quick,
        seed=seed,
        force=force,
    )
    pictures = [str(out / name) for name in sorted(done.pictures)]
    lines = [f"skipped {name}: {why}" for name, why in done.skipped.items()]
    lines += [*str(done).split("\n"), *pictures, str(out / SUMMARY)]
    facts = {"tables": as_json(done.tables), "pictures": pictures, "skipped": done.skipped}
    report(facts, lines, as_json=json)
