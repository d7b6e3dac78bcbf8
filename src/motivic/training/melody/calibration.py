"""Gives a user's concept the noise levels at which `amount` changes as many notes as it should.

The share of notes that `vary` changes is measured at some noise levels, and that curve is inverted.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from motivic import remarks
from motivic.concepts.concept import NOTHING, Concept
from motivic.concepts.named import CONCEPTS
from motivic.evaluation.melody.phrases import choose_phrases
from motivic.melody.vae.model import Model
from motivic.melody.vary import vary
from motivic.music import Tune

_AMOUNTS = (0, 0.25, 0.5, 0.75, 1)
#: About the shares of notes that the shipped concepts change at those amounts.
_SHARES = np.array([0.05, 0.25, 0.47, 0.66, 0.8])
#: The noise levels at which the curve is measured.
_PROBES = (0.1, 0.5, 0.72, 0.88, 1)
_PHRASES, _VARIATIONS = 60, 3
_STEPS_A_PHRASE = 8
#: The option of `vary` that moves only one network's latent.
_OPTIONS = {"extraction": "change", "residual": "keep"}


def calibrate(folder: Path, concepts: Sequence[Concept], tunes: Sequence[Tune], steps: int) -> None:
    """Store noise levels in a model for those of `concepts` that have none set by hand.

    After few `steps` of training it takes fewer phrases, or none, so as not to take the longer.
    """
    most = min(_PHRASES, steps // _STEPS_A_PHRASE)
    model = Model(folder)
    networks = {
        f"{concept.name}-{space}": (concept, option)
        for concept in concepts
        for space, option in _OPTIONS.items()
        if concept.name not in (*CONCEPTS, NOTHING.name)
    }
    if most < 4 or not networks or any(model.networks[name].fragment for name in networks):
        return
    phrases = choose_phrases(tunes, 4, most, np.random.default_rng(0))
    phrases = phrases or [tune.excerpt(0, 8) for tune in tunes[:most]]
    phrases = [phrase for phrase in phrases if phrase.notes]
    _store(model, dict.fromkeys(networks, _PROBES))
    levels = {
        name: noise_levels(_shares(phrases, folder, {option: concept}))
        for name, (concept, option) in networks.items()
    }
    _store(model, levels)


def noise_levels(shares: Sequence[float]) -> list[float]:
    """The level for each of five amounts, given the share of notes that changed at each probe.

    If a concept leaves less room than the shipped ones, the amounts spread over what there is.
    """
    # Interpolation needs a curve that rises everywhere.
    curve = np.maximum.accumulate(shares) + 1e-3 * np.arange(len(shares))
    wanted = _SHARES * min(curve[-1] / _SHARES[-1], 1)
    if wanted[1] <= curve[0]:
        wanted = np.linspace(curve[0], curve[-1], len(_SHARES))
    return [*np.interp(wanted[:-1], curve, _PROBES).round(3).tolist(), 1]


def _shares(phrases: Sequence[Tune], folder: Path, how: dict[str, Any]) -> list[float]:
    """The first probe isn't measured: there `vary` adds noise of its own until notes change."""
    if (least := _share(phrases[:3], folder, _AMOUNTS[1], how)) > 0.95:
        return [least] * len(_AMOUNTS)  # Every variation is wholly new, as a transposition is.
    return [0, *(_share(phrases, folder, amount, how) for amount in _AMOUNTS[1:])]


def _share(phrases: Sequence[Tune], folder: Path, amount: float, how: dict[str, Any]) -> float:
    with remarks.collect():
        shares = [
            variation.change.share
            for seed, phrase in enumerate(phrases)
            for variation in vary(
                phrase, n=_VARIATIONS, amount=amount, seed=seed, model=folder, **how
            )
            if variation.change
        ]
    return fmean(shares or [0])


def _store(model: Model, levels: Mapping[str, Sequence[float]]) -> None:
    shapes = model.shapes | {n: model.shapes[n] | {"noise_levels": v} for n, v in levels.items()}
    Model.write(model.folder, shapes, {name: model.read(name) for name in model.files})
