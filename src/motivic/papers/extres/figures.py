"""What Figures 3 to 5 show: a model's blends and variations, beside the baseline VAE's."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from motivic.arrays import Floats
from motivic.concepts.concept import NOTHING
from motivic.concepts.conditioning import beat_conditioning
from motivic.concepts.pitch_window import PitchWindow
from motivic.concepts.symbols import merge_rests
from motivic.melody.blend import blend
from motivic.melody.reconstruct import reconstructed_notes
from motivic.melody.source import Source
from motivic.melody.vae.extres import encode
from motivic.melody.vae.latents import Latents
from motivic.melody.vae.model import VaePair
from motivic.melody.vae.network import Network
from motivic.melody.vary import vary
from motivic.music import Tune
from motivic.music.note import DEFAULT_VELOCITY
from motivic.papers.extres.fragments import LENGTHS, empty_grid, lengths_for
from motivic.papers.extres.pictures import Column, rolls_picture
from motivic.papers.extres.unmasked import decode_unmasked
from motivic.runtime.folder import Folder

#: The paper's figure of blends for each length, and the steps across each figure.
_FIGURES, _STEPS = {96: 3, 24: 4}, {3: 3, 4: 5}
_VARIATIONS = 6


def figures(
    pair: VaePair,
    model: Folder,
    inputs: Mapping[int, Sequence[Tune]],
    baselines: Sequence[Network],
    seed: int,
) -> Iterator[tuple[str, bytes]]:
    """Each picture's file name and content, given two fragments of each length."""
    name = pair.concept.name
    lengths = [length for length in lengths_for(pair.residual) if len(inputs[length]) == 2]
    for length in lengths:
        a, b = inputs[length]
        fitting = [network for network in baselines if length in lengths_for(network)]
        baseline = _Baseline(fitting[0], length, a, b) if fitting else None
        beats, given = 4 * LENGTHS[length], (a.notes, b.notes)
        # The paper's model has only one length, so it draws Figure 4 at that.
        numbers = {_FIGURES[length], 4} if pair.residual.fragment else {_FIGURES[length]}
        for figure in numbers:
            steps = _STEPS[figure]
            grid = blend(a, b, concept=pair.concept, steps=steps, seed=seed, model=model)
            columns: dict[str, Column] = {
                f"{name} {step / (steps - 1):g}": [row[step].notes for row in grid]
                for step in range(steps)
            }
            if baseline:
                columns["baseline VAE"] = baseline.between(steps)
            title = f"Across, the {name} goes from one fragment's to the other's"
            picture = rolls_picture(f"{title}; down, the residual does", columns, beats, given)
            yield f"figure-{figure}-{name}.png", picture
        if length == lengths[0]:
            columns = _variations(pair, model, a, seed)
            if baseline:
                columns["baseline VAE"] = baseline.around(np.random.default_rng(seed))
            title = "Variations, nearest first by Mahalanobis distance"
            yield f"figure-5-{name}.png", rolls_picture(title, columns, beats, given)


def _variations(pair: VaePair, model: Folder, tune: Tune, seed: int) -> dict[str, Column]:
    """The paper's model varies in the paper's way, and the default one in its own."""
    concept = pair.concept
    options: dict[str, Any] = {"n": _VARIATIONS, "order": "distance", "seed": seed, "model": model}
    options["scale"] = 1 if pair.residual.fragment else None
    return {
        "original, reconstruction": [tune.notes, reconstructed_notes(tune, concept, model)],
        f"new {concept.name}": [v.notes for v in vary(tune, change=concept, **options)],
        "new residual": [v.notes for v in vary(tune, keep=concept, **options)],
    }


class _Baseline:
    """A VAE with one latent space, which can only move in all ways at once."""

    def __init__(self, network: Network, length: int, a: Tune, b: Tune) -> None:
        self.network, self.grid = network, empty_grid(length)
        sources = Source(a), Source(b)
        self.window = PitchWindow(sum(source.low + source.high for source in sources) / 4)
        self.ends = encode(network, sources, NOTHING, self.window, "residual")

    def between(self, steps: int) -> Column:
        return self._decode(np.linspace(self.ends[0].mean, self.ends[1].mean, steps))

    def around(self, random: np.random.Generator) -> Column:
        posterior = self.ends[0]
        drawn = posterior.sample(random.standard_normal((_VARIATIONS, *posterior.mean.shape)))
        return self._decode(drawn[posterior.distance(drawn).argsort()])

    def _decode(self, values: Floats) -> Column:
        labels = np.zeros((1, len(self.grid.symbols)), np.int64)
        tokens = decode_unmasked(
            self.network, Latents.noiseless(values), labels, beat_conditioning(self.grid)
        )
        return self.grid.notes(merge_rests(self.window.symbols(tokens)), DEFAULT_VELOCITY)
