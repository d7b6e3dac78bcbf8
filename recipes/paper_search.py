"""Trains a per-beat preset with the paper's search for β, and its baseline: see `paper.py`.

Each network is first trained at one β. Every other β then continues from those weights, for a
quarter of that time. A run with the same arguments resumes, and a finished one is only loaded.
"""

from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import torch
from corpora import fingerprints, load_split
from joblib import Parallel, delayed
from jobs import CLOCK, WORKERS

from motivic.concepts.concept import NOTHING
from motivic.concepts.named import CONCEPTS
from motivic.concepts.symbols import SLOTS
from motivic.corpus.beats import Corpus
from motivic.melody.vae.extres import Space
from motivic.melody.vae.model import Model
from motivic.papers.extres.evaluate import Sizes
from motivic.papers.extres.fragments import fragments, rows_for
from motivic.papers.extres.reconstruction import reconstruction
from motivic.training.checkpoint import ValidationMetrics, best_metrics, checkpoint_path
from motivic.training.melody.export import export
from motivic.training.melody.fit import VaeSettings, fit
from motivic.training.melody.network import Vae
from motivic.training.melody.paper.beta_search import largest_beta
from motivic.training.melody.presets import Preset

#: The corpus that is nearest to the paper's.
LEAD_SHEETS = "openewld"
BASELINE = "baseline-residual"
#: The accuracies in the paper's Table 1, at T = 24 and 96. The baseline's are those at β = 0.5.
ACCURACIES = {
    "rhythm-residual": {24: 0.967, 96: 0.969},
    "rhythm-extraction": {24: 0.982, 96: 0.976},
    "contour-residual": {24: 0.968, 96: 0.968},
    "contour-extraction": {24: 0.973, 96: 0.938},
    "skeleton-residual": {24: 0.978, 96: 0.975},
    "skeleton-extraction": {24: 0.963, 96: 0.950},
    BASELINE: {24: 0.974, 96: 0.956},
}
_TRIAL_SHARE = 0.25


class Trial(NamedTuple):
    #: The β that the weights were last trained at.
    beta: float
    vae: Vae
    history: list[ValidationMetrics]
    #: As in Table 1, on the validation split's lead sheets.
    accuracy: float


class Search(NamedTuple):
    """One network's runs."""

    first: list[ValidationMetrics]
    trials: list[Trial]
    chosen: Trial


def search(
    name: str, preset: Preset, seconds: float, error_share: float, corpus: Path, checkpoints: Path
) -> Search:
    """Find the largest β that has at most `error_share` of the paper's error."""
    torch.set_num_threads(1)
    concept = CONCEPTS.get(name.partition("-")[0], NOTHING)
    space: Space = "residual" if name.endswith("residual") else "extraction"
    splits = (Corpus.load(corpus / f"{split}.npz") for split in ("train", "validation"))
    training, validation = (preset.sampler(split, concept, space) for split in splits)
    length, random = SLOTS * preset.fragment, np.random.default_rng(0)
    sheets = fragments(
        load_split(corpus, "validation")[LEAD_SHEETS], length, Sizes().fragments, random
    )

    def train(vae: Vae, *stages: VaeSettings) -> list[ValidationMetrics]:
        checkpoint = checkpoint_path(checkpoints, name, vae.config, stages)
        return fit(vae, training, validation, stages[-1], checkpoint, clock=CLOCK)

    start, settings = preset.network(concept, space), preset.settings(concept, space)
    first, trials = train(start, settings := replace(settings, seconds=seconds)), []

    def run(beta: float) -> Trial:
        vae = deepcopy(start)
        further = replace(settings, seconds=seconds * _TRIAL_SHARE, beta=beta, annealing=0, seed=1)
        history = train(vae, settings, further)
        if not best_metrics(history).step:  # The first run's weights were kept, so its β counts.
            beta = settings.beta
        with TemporaryDirectory() as folder:
            export({name: vae}, Path(folder))
            network = Model(Path(folder)).networks[name]
            measured = reconstruction(network, rows_for(network, concept, sheets, space), random)
        print(f"{name}, T={length}: β {beta:g}, accuracy {measured['accuracy']:.4f}", flush=True)
        trials.append(Trial(beta, vae, history, measured["accuracy"]))
        return trials[-1]

    wanted = 1 - error_share * (1 - ACCURACIES[name][length])
    return Search(first, trials, largest_beta(run, lambda trial: trial.accuracy >= wanted))


def train_searched(
    model: str,
    preset: Preset,
    concepts: list[str],
    minutes: float,
    error_share: float,
    corpus: Path,
    out: Path,
) -> dict[str, Search]:
    """Write the model and its baseline to folders in `out`.

    Each network's first run has half of `minutes`, and the baseline's has all, as a pair does.
    """
    seconds = {name: 30 * minutes for name in ACCURACIES if name.partition("-")[0] in concepts}
    seconds[BASELINE] = 60 * minutes
    found = Parallel(WORKERS)(
        delayed(search)(name, preset, budget, error_share, corpus, out / "checkpoints" / model)
        for name, budget in seconds.items()
    )
    searches: dict[str, Search] = dict(zip(seconds, found, strict=True))
    seen = fingerprints(corpus)
    export({BASELINE: searches[BASELINE].chosen.vae}, out / f"{model}-baseline", seen=seen)
    networks = {name: each.chosen.vae for name, each in searches.items() if name != BASELINE}
    export(networks, out / model, seen=seen)
    return searches
