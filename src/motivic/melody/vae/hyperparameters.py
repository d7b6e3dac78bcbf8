"""Noise levels, temperatures and logit biases (in nats) for each concept, set on validation."""

from typing import NamedTuple

from motivic.melody.vae.model import VaePair

#: The temperature of variations and samples.
TEMPERATURE = 0.9
#: A residual fits another concept sequence only loosely, so it is given at least this noise level.
MISMATCH_NOISE_LEVEL = 0.45


class VariationSettings(NamedTuple):
    """docs/results/variations.md shows what happens without each of these."""

    #: The noise level at amounts of 0, 1/4, 1/2, 3/4 and 1, in each latent space.
    concept_noise: tuple[float, ...] = (0.25, 0.55, 0.7, 0.85, 1)
    residual_noise: tuple[float, ...] = (0.3, 0.65, 0.8, 0.9, 1)
    #: The noise level that the residual's decoder is told, at least, while the concept changes.
    mismatch: float = MISMATCH_NOISE_LEVEL
    #: For melodies, and for a new concept sequence.
    temperature: float = 0.8
    label_temperature: float = TEMPERATURE
    #: How many rows are drawn for each variation that is kept.
    draws: int = 5
    #: A result is too like its source if its share of new notes is below this times the amount.
    least_change: float = 0.3
    #: For a step that goes on in the direction of the last one.
    runs: float = 0
    #: With the skeleton kept: for splitting a note, against keeping a repeated one, and against
    #: adding a second note to a run on one pitch.
    splits: float = 0
    merges: float = 0
    stutter: float = 0
    #: In a new skeleton, against repeating a pitch where the source doesn't.
    new_repeats: float = 3
    #: With the pitches kept, against a pushed or long note that its chord lacks.
    unsuited: float = 8
    #: While the concept changes, for each way of keeping the residual: see `variation.biases`.
    note_count: float = 0
    pitch_order: float = 0
    pitch_set: float = 0


_VARIATIONS = {
    "rhythm": VariationSettings(
        concept_noise=(0.25, 0.58, 0.74, 0.88, 1),
        mismatch=0.75,
        label_temperature=0.65,
        runs=0.5,
        note_count=5,
        pitch_order=15,
    ),
    "contour": VariationSettings(
        concept_noise=(0.2, 0.52, 0.7, 0.85, 1),
        residual_noise=(0.2, 0.62, 0.82, 0.95, 1),
        mismatch=0.75,
        label_temperature=0.65,
        note_count=2,
        pitch_set=3,
    ),
    "skeleton": VariationSettings(
        concept_noise=(0.25, 0.6, 0.78, 0.9, 1),
        least_change=0.1,
        runs=0.5,
        splits=1,
        merges=3,
        stutter=15,
    ),
}


def variation_settings(pair: VaePair) -> VariationSettings:
    """The paper's model has the defaults. A user's concept has noise levels from its training."""
    if pair.extraction.noise_levels and pair.residual.noise_levels:
        return VariationSettings(pair.extraction.noise_levels, pair.residual.noise_levels)
    tuned = not pair.residual.fragment and _VARIATIONS.get(pair.concept.name)
    return tuned or VariationSettings()
