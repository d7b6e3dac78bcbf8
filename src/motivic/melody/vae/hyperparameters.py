"""Noise levels, temperatures and logit biases (in nats) for each concept, set on validation."""

from typing import NamedTuple

from motivic.melody.vae.model import VaePair

#: The temperature of variations and samples.
TEMPERATURE = 0.9
#: A residual fits another concept sequence only loosely, so it is given at least this noise level.
MISMATCH_NOISE_LEVEL = 0.45


class VariationSettings(NamedTuple):
    #: The noise level at amounts of 0, 1/4, 1/2, 3/4 and 1, in each latent space. If there are
    #: none, the amount is instead the share of beats whose latents are replaced by noise.
    concept_noise: tuple[float, ...] = (0.25, 0.55, 0.7, 0.85, 1)
    residual_noise: tuple[float, ...] = (0.3, 0.65, 0.8, 0.9, 1)
    temperature: float = TEMPERATURE
    #: At an amount of 1, a variation with a smaller share of new notes is too like its source.
    least_change: float = 0.3
    mismatch: float = MISMATCH_NOISE_LEVEL
    label_cooling: float = 1
    #: Nats for a step that goes on in the direction of the last interval.
    runs: float = 0
    #: Where notes only split and merge: nats for a new note, and against a repeated one.
    splits: float = 0
    merges: float = 0
    #: Where the pitches are kept: nats against a pushed or long note that its chord lacks.
    unsuited: float = 4
    #: A logit bias on leaps, where changing a note often turns a step into one.
    leaps: float = 0
    #: Nats against a note on the beat that is not in its chord.
    non_chord_tones: float = 0
    #: While the concept changes, nats for each way of keeping the residual: see `variation.biases`.
    note_count: float = 0
    pitch_order: float = 0
    pitch_set: float = 0


class BlendSettings(NamedTuple):
    #: The noise level halfway between two tunes, in each latent space.
    concept_noise: float = 0.6
    residual_noise: float = 0.6
    temperature: float = 0.6
    #: Logit biases on notes, repeated notes and leaps, of which blends have too few or too many.
    notes: float = 0
    repeats: float = 0
    leaps: float = 0
    #: Nats for the inputs' own labels and notes, where a blend would wander between them.
    copy_labels: float = 0
    copy_notes: float = 0


_VARIATIONS = {
    "rhythm": VariationSettings(
        concept_noise=(0.25, 0.58, 0.74, 0.88, 1),
        note_count=5,
        pitch_order=15,
        runs=0.5,
        label_cooling=0.7,
    ),
    "contour": VariationSettings(
        concept_noise=(0.2, 0.52, 0.7, 0.85, 1),
        residual_noise=(0.2, 0.62, 0.84, 0.95, 1),
        leaps=-0.4,
        non_chord_tones=0.6,
        pitch_set=4,
        mismatch=0.75,
        note_count=2,
        label_cooling=0.8,
    ),
    "skeleton": VariationSettings(
        concept_noise=(0.25, 0.6, 0.78, 0.9, 1),
        residual_noise=(),
        splits=1,
        runs=0.5,
        merges=3,
        least_change=0.1,
    ),
}
_BLENDS = {
    "rhythm": BlendSettings(
        residual_noise=0.58, temperature=0.85, notes=0.6, repeats=-0.6, leaps=0.1
    ),
    "contour": BlendSettings(
        residual_noise=0.7,
        temperature=0.5,
        notes=1.7,
        repeats=0.3,
        leaps=-0.35,
        copy_labels=3,
        copy_notes=2,
    ),
    "skeleton": BlendSettings(
        concept_noise=0.68, residual_noise=0.85, temperature=0.68, notes=2, repeats=0.5, leaps=-0.18
    ),
}


def variation_settings(pair: VaePair) -> VariationSettings:
    """The paper's model, and a concept that a user trained, have the defaults."""
    tuned = not pair.residual.fragment and _VARIATIONS.get(pair.concept.name)
    return tuned or VariationSettings()


def blend_settings(pair: VaePair) -> BlendSettings:
    tuned = not pair.residual.fragment and _BLENDS.get(pair.concept.name)
    return tuned or BlendSettings()
