"""Trains melody networks in parallel, one thread each, and exports them as model folders.

An interrupted run resumes, and a finished one is only loaded. On a CPU, time is counted as
processor time, so that a budget means the same on a busy machine.
"""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import torch
from corpora import fingerprints
from joblib import Parallel, delayed

from motivic.concepts.concept import NOTHING
from motivic.concepts.named import CONCEPTS
from motivic.corpus.beats import Corpus
from motivic.training.checkpoint import ValidationMetrics
from motivic.training.melody.export import export
from motivic.training.melody.fit import fit
from motivic.training.melody.network import Vae
from motivic.training.melody.presets import Preset

CLOCK = time.perf_counter if torch.cuda.is_available() else time.process_time
#: Joblib's `n_jobs`: one process for a GPU, or else one for each core.
WORKERS = 1 if torch.cuda.is_available() else -1


class Run(NamedTuple):
    preset: Preset
    #: The fields of `VaeSettings` that differ from the preset's.
    overrides: dict[str, Any]
    #: The length of a second stage, in which the learning rate rises and decays again.
    extra_seconds: float = 0


#: The run of each network of one model, by a name such as `rhythm-residual`.
Runs: TypeAlias = dict[str, Run]


def train(
    name: str, run: Run, corpus: Path, checkpoints: Path
) -> tuple[Vae, list[ValidationMetrics]]:
    torch.set_num_threads(1)
    concept_name, space = name.split("-")
    concept = CONCEPTS.get(concept_name, NOTHING)
    splits = (Corpus.load(corpus / f"{split}.npz") for split in ("train", "validation"))
    vae = run.preset.network(concept, space)
    training, validation = (run.preset.sampler(split, concept, space) for split in splits)
    settings = replace(run.preset.settings(concept, space), **run.overrides)
    checkpoint = checkpoints / f"{name}.safetensors"
    for stage in (settings, replace(settings, seconds=settings.seconds + run.extra_seconds)):
        history = fit(vae, training, validation, stage, checkpoint, clock=CLOCK)
    return vae, history


def train_all(
    models: dict[str, Runs], corpus: Path, out: Path
) -> dict[str, dict[str, list[ValidationMetrics]]]:
    """Write each model to its folder in `out`, and return the validations of its networks."""
    seen, histories = fingerprints(corpus), {}
    results = Parallel(WORKERS, return_as="generator")(
        delayed(train)(name, run, corpus, out / "checkpoints" / model)
        for model, runs in models.items()
        for name, run in runs.items()
    )
    for model, runs in models.items():
        trained = {name: next(results) for name in runs}
        export({name: vae for name, (vae, _) in trained.items()}, out / model, seen=seen)
        histories[model] = {name: history for name, (_, history) in trained.items()}
        print("trained", model, flush=True)
    return histories
