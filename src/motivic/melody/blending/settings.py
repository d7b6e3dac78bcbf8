"""The noise levels and logit biases (in nats) of blends, set on validation."""

from typing import NamedTuple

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
    #: For repeated notes and leaps, and for a skeleton's changes of pitch.
    repeats: float = 0
    leaps: float = 0
    notes: float = 0


_SETTINGS = {
    "rhythm": BlendSettings(residual_noise=0.92, temperature=0.85, runs=0.8, repeats=-0.6),
    "skeleton": BlendSettings(stagger=0.7, concept_noise=0.8, repeats=-3.5, leaps=-0.4, notes=2.5),
}


def blend_settings(pair: VaePair) -> BlendSettings:
    """The paper's model has one latent for a whole fragment, so it can't be staggered."""
    if pair.residual.fragment:
        return BlendSettings(stagger=0)
    return _SETTINGS.get(pair.concept.name, BlendSettings())
