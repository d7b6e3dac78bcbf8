"""Encoding, and decoding under the kept concept: the work that any ExtRes model has to do.

One piece of code runs the shipped model and the paper's, both on ONNX Runtime in 8 bits.
"""

from pathlib import Path

import numpy as np
from paper_model import paper_vaes

from motivic.concepts.conditioning import meter_conditioning
from motivic.concepts.named import CONCEPTS
from motivic.melody.decoding.constraints import Constraints, PitchRange
from motivic.melody.decoding.decoder import Sampling
from motivic.melody.source import Source
from motivic.melody.vae import model as models
from motivic.melody.vae.extres import ExtRes
from motivic.melody.vae.latents import Latents
from motivic.training.melody.export import export

RANDOM = np.random.default_rng(0)


def export_paper_model(folder: Path) -> Path:
    networks = {
        f"{concept}-{space}": vae
        for concept in CONCEPTS
        for space, vae in paper_vaes(concept).items()
    }
    export(networks, folder)
    return folder


def vary(concept: str, folder: Path | None, source: Source, n: int = 8) -> None:
    model = ExtRes.of(models.load(concept, folder), source.tune.key, source.window)
    (posterior,) = model.encode([source], "residual")
    latents = posterior.sample(RANDOM.standard_normal((n, *posterior.mean.shape)))
    labels = source.labels(model.concept)[None]
    model.decode_melodies(Latents.noiseless(latents), labels, *_given(source), (), Sampling(RANDOM))


def blend(concept: str, folder: Path | None, a: Source, b: Source, steps: int = 5) -> None:
    model = ExtRes.of(models.load(concept, folder), a.tune.key, a.window)
    concepts, residuals = (
        np.linspace(*(end.mean for end in model.encode([a, b], space)), steps)
        for space in ("extraction", "residual")
    )
    given = _given(a, b)
    model.decode_labels(Latents.noiseless(concepts), *given, (), Sampling(RANDOM))
    # Random weights write labels with far too many notes, so both models go on with the inputs'.
    labels = np.array([(a, b)[2 * step > steps].labels(model.concept) for step in range(steps)])
    cells = Latents.noiseless(residuals.repeat(steps, 0))
    model.decode_melodies(cells, labels, *given, (), Sampling(RANDOM))


def _given(*sources: Source) -> tuple[np.ndarray, list[Constraints]]:
    """The meter, and no constraint but a range."""
    grid = sources[0].grid
    pitches = PitchRange.around(min(s.low for s in sources), max(s.high for s in sources))
    return meter_conditioning(grid)[None], [Constraints(grid, pitches)]
