"""How far to blur and how hot to sample, for each concept. All were set on validation tunes."""

from typing import NamedTuple

import numpy as np

from motivic.arrays import Floats
from motivic.melody.remains import Lean, NoteCount, Onsets, PitchOrder, PitchSet, Rhythm
from motivic.melody.vae.model import VaePair

#: The temperature of variations and samples.
TEMPERATURE = 0.9
#: Under a new concept even an unchanged residual is only a guide, so it is given as this blurred.
FOREIGN_BLUR = 0.45
#: The share of beats that vary at an amount of 0, where the amount chooses beats.
FEWEST_BEATS = 0.2


class Tuning(NamedTuple):
    #: The blur at amounts of 0, 1/4, 1/2, 3/4 and 1, in each space. If there are none, the
    #: amount is instead the share of beats, in pairs, that are blurred altogether.
    concept_blurs: tuple[float, ...]
    rest_blurs: tuple[float, ...]
    #: The blur halfway between two tunes, in each space.
    concept_halfway: float
    rest_halfway: float
    blend_temperature: float
    #: Nats for notes, repeated notes and leaps in a blend, which has too few or too many of them.
    notes: float = 0.0
    repeats: float = 0.0
    leaps: float = 0.0
    #: Nats against each of the source's choices, where blur alone would change little.
    restlessness: float = 0.0
    #: Nats for leaps in variations, where changing a note often turns a step into one.
    varied_leaps: float = 0.0
    #: Nats against a note on the beat that is not in its chord, where variations have too many.
    discords: float = 0.0
    #: Nats toward the inputs' own labels and notes in a blend, where it would wander between them.
    concept_pull: float = 0.0
    rest_pull: float = 0.0
    #: What keeps the rest while the concept moves, and its nats: for the labels, and the melody.
    label_lean: tuple[type[Lean], float] | None = None
    melody_lean: tuple[type[Lean], float] | None = None


TUNINGS = {
    "rhythm": Tuning(
        concept_blurs=(0.25, 0.58, 0.74, 0.88, 1),
        rest_blurs=(0.3, 0.65, 0.8, 0.9, 1),
        concept_halfway=0.6,
        rest_halfway=0.58,
        blend_temperature=0.85,
        notes=0.6,
        repeats=-0.6,
        leaps=0.1,
        label_lean=(NoteCount, 5.0),
        melody_lean=(PitchOrder, 15.0),
    ),
    "contour": Tuning(
        concept_blurs=(0.2, 0.45, 0.6, 0.75, 1),
        rest_blurs=(0.2, 0.62, 0.84, 0.95, 1),
        concept_halfway=0.6,
        rest_halfway=0.7,
        blend_temperature=0.5,
        notes=1.7,
        repeats=0.3,
        leaps=-0.35,
        varied_leaps=-0.4,
        discords=0.6,
        concept_pull=3.0,
        rest_pull=2.0,
        melody_lean=(PitchSet, 6.0),
    ),
    "skeleton": Tuning(
        concept_blurs=(0.25, 0.55, 0.7, 0.84, 1),
        rest_blurs=(),
        concept_halfway=0.68,
        rest_halfway=0.85,
        blend_temperature=0.68,
        notes=2.0,
        repeats=0.5,
        leaps=-0.18,
        restlessness=2.1,
        label_lean=(Onsets, 2.0),
        melody_lean=(Rhythm, 3.0),
    ),
}

#: For a concept that a user trained, and for the paper's model.
PLAIN = Tuning(
    concept_blurs=(0.25, 0.55, 0.7, 0.85, 1),
    rest_blurs=(0.3, 0.65, 0.8, 0.9, 1),
    concept_halfway=0.6,
    rest_halfway=0.6,
    blend_temperature=0.6,
)


def tuning_for(pair: VaePair) -> Tuning:
    return PLAIN if pair.residual.fragment else TUNINGS.get(pair.concept.name, PLAIN)


def blur_for(amounts: Floats, blurs: tuple[float, ...]) -> Floats:
    return np.interp(amounts, np.arange(len(blurs)) / (len(blurs) - 1), blurs)
