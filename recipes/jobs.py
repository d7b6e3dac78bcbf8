"""Trains networks side by side, one thread each, and exports them as model folders.

A run that was interrupted goes on, and one that is done is only loaded. Time is counted as
processor time, so that a budget means the same on a busy machine; on a GPU it is the clock's.
"""

import os
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import torch
from corpora import fingerprints

from motivic.concepts.concept import NOTHING
from motivic.concepts.named import CONCEPTS
from motivic.corpus.beats import Corpus
from motivic.training.checkpoint import ValidationMetrics
from motivic.training.melody.export import export
from motivic.training.melody.fit import fit
from motivic.training.melody.network import Vae
from motivic.training.melody.presets import Preset

CLOCK = time.perf_counter if torch.cuda.is_available() else time.process_time


class Run(NamedTuple):
    preset: Preset
    #: What differs from the preset's `Settings`.
    settings: dict[str, Any]
    #: Seconds more, once that run has ended, with the learning rate raised and lowered again.
    more: float = 0


#: Each network's run, by a name such as `rhythm-residual`.
Plan = dict[str, Run]


def train(
    name: str, run: Run, corpus: Path, checkpoints: Path
) -> tuple[Vae, list[ValidationMetrics]]:
    torch.set_num_threads(1)
    named, space = name.split("-")
    concept = CONCEPTS.get(named, NOTHING)
    parts = (Corpus.load(corpus / f"{part}.npz") for part in ("train", "validation"))
    vae = run.preset.network(concept, space)
    learned, held = (run.preset.batches(part, concept, space) for part in parts)
    settings = replace(run.preset.settings(concept, space), **run.settings)
    for stage in (settings, replace(settings, seconds=settings.seconds + run.more)):
        history = fit(vae, learned, held, stage, checkpoints / f"{name}.safetensors", clock=CLOCK)
    return vae, history


def train_all(
    plans: dict[str, Plan], corpus: Path, out: Path
) -> dict[str, dict[str, list[ValidationMetrics]]]:
    """Write each model to its folder in `out`, and return each of its networks' checks."""
    workers = 1 if torch.cuda.is_available() else os.cpu_count()
    seen, history = fingerprints(corpus), {}
    with ProcessPoolExecutor(workers, get_context("spawn")) as pool:
        jobs = {
            model: {
                name: pool.submit(train, name, run, corpus, out / "checkpoints" / model)
                for name, run in plan.items()
            }
            for model, plan in plans.items()
        }
        for model, networks in jobs.items():
            done = {name: job.result() for name, job in networks.items()}
            export({name: vae for name, (vae, _) in done.items()}, out / model, seen=seen)
            history[model] = {name: found for name, (_, found) in done.items()}
            print("trained", model, flush=True)
    return history
