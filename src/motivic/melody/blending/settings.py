"""The noise levels and logit biases (in nats) of blends, set on validation."""

from typing import NamedTuple

from motivic.melody.vae.hyperparameters import MISMATCH_NOISE_LEVEL
from motivic.melody.vae.model import VaePair


class BlendSettings(NamedTuple):
    #: 1 if the concept's half bars cross one after another, and 0 if together: see `schedule`.
    stagger: float = 1
    #: The noise level halfway between two tunes, in each latent space.
    concept_noise: float = 0.6
    residual_noise: float = 0.8
    temperature: float = 0.7
    #: For a step that goes on in the direction of the last.
    runs: float = 0
    #: For notes, repeated notes and leaps, of which blends have too few or too many.
    notes: float = 0.7
    repeats: float = 0
    leaps: float = 0
    #: The weight of all the biases on intervals, with one toward the inputs' own mix of them.
    intervals: float = 1
    #: The least noise level of a residual that is under the other tune's labels.
    mismatch: float = MISMATCH_NOISE_LEVEL


_SETTINGS = {
    "rhythm": BlendSettings(residual_noise=0.92, temperature=0.85, runs=0.8, repeats=-0.5),
    "contour": BlendSettings(leaps=-0.3),
    "skeleton": BlendSettings(
        stagger=0.75, concept_noise=0.8, notes=1.5, runs=0.5, repeats=-1.2, leaps=-0.5
    ),
}


def blend_settings(pair: VaePair) -> BlendSettings:
    """The paper's model has one latent for a whole fragment, so it can't be staggered."""
    if pair.residual.fragment:
        return BlendSettings(stagger=0)
    return _SETTINGS.get(pair.concept.name, BlendSettings())
