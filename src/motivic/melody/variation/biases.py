"""The logit biases of variations.

Most of them keep the residual recognisable while the concept changes. The residual's latent is
tied to beats, so alone it drops the pitches of a beat that loses notes, and has no say in where a
new skeleton puts its onsets.
"""

import numpy as np

from motivic.arrays import Floats, Ints
from motivic.concepts.symbols import HOLD, PITCH, SLOTS
from motivic.melody.decoding.biases import (
    Choices,
    ChordToneBias,
    CopyPenalty,
    IntervalPrior,
    LogitBias,
    StaticBias,
    interval_nats,
    label_interval_prior,
)
from motivic.melody.decoding.constraints import Constraints
from motivic.melody.vae.extres import ExtRes
from motivic.melody.vae.hyperparameters import VariationSettings
from motivic.melody.variation.request import Request

#: How many notes a new rhythm may run ahead of the source, or behind it.
_DRIFT = 3


def label_biases(
    model: ExtRes, constraints: Constraints, request: Request, settings: VariationSettings
) -> list[LogitBias]:
    """The biases for decoding a new concept sequence."""
    biases: list[LogitBias] = []
    if not request.keeps_pitches:
        strengths = {NoteCountBias: settings.note_count, OnsetBias: settings.onsets}
        biases += _residual_biases(strengths, constraints, request)
    if settings.leaps:
        nats = interval_nats([constraints.grid.pitches], leaps=settings.leaps)
        biases.append(label_interval_prior(model.concept.known, nats))
    return biases


def melody_biases(
    constraints: Constraints, request: Request, settings: VariationSettings
) -> list[LogitBias | StaticBias]:
    """The biases for decoding melodies, given a concept sequence."""
    grid = constraints.grid
    biases: list[LogitBias | StaticBias] = []
    if request.changes_concept:
        strengths = {
            PitchOrderBias: settings.pitch_order,
            PitchSetBias: settings.pitch_set,
            RhythmBias: settings.rhythm,
        }
        biases += _residual_biases(strengths, constraints, request)
    elif settings.copy_penalty:
        # The shorter the notes, the less the network wants to split them.
        density = min(len(grid.onsets) / grid.beats / 2, 1)
        nats = settings.copy_penalty * (1 + 1.4 * density**3)
        biases.append(CopyPenalty(grid.symbols[: grid.onsets[-1] + 1], nats))
    if settings.non_chord_tones and constraints.chords is not None and constraints.chords.any():
        biases.append(ChordToneBias(constraints.chords, settings.non_chord_tones))
    if settings.leaps:
        biases.append(IntervalPrior(interval_nats([grid.pitches], leaps=settings.leaps)))
    return biases


class ResidualBias(LogitBias):
    """Favours something of the melody on the constraints' grid."""

    def __init__(self, constraints: Constraints, nats: float) -> None:
        self.grid, self.locked, self.nats = constraints.grid, constraints.locked, nats


def _residual_biases(
    strengths: dict[type[ResidualBias], float], constraints: Constraints, request: Request
) -> list[LogitBias]:
    """These fade as the residual is asked to change too."""
    fade = (1 - (request.residual_amount or 0)) ** 2
    return [bias(constraints, nats * fade) for bias, nats in strengths.items() if nats]


class _NotePointer(ResidualBias):
    """Follows which of the source's notes each row would play next."""

    def start(self, choices: Choices) -> None:
        super().start(choices)
        is_note = self.grid.symbols >= PITCH
        #: (slots,) How many of the source's notes start before each slot.
        self.before: Ints = np.cumsum(is_note) - is_note
        self.is_note = choices.values >= PITCH
        # Rows fall back in step at each barline, so that the pitches stay over their chords.
        self._drift = _DRIFT * ~self.locked
        self._drift[self.grid.downbeats * SLOTS] = 0
        self._next = np.zeros(choices.rows, np.int64)

    def due(self, slot: int) -> Ints:
        """(rows,) The index of the next note."""
        before, drift = self.before[slot], self._drift[slot]
        return np.minimum(np.maximum(self._next, before - drift), before + drift)

    def advance(self, slot: int, chosen: Ints) -> None:
        self._next = self.due(slot) + self.is_note.take(chosen)


class NoteCountBias(_NotePointer):
    """For a new rhythm: favours a note in a row that has fallen behind, and not in one ahead."""

    def logits(self, slot: int) -> Floats:
        return (self.nats * (self.before[slot] - self.due(slot)))[:, None] * self.is_note


class PitchOrderBias(_NotePointer):
    """For the notes of a new rhythm: favours the source's next pitch."""

    def logits(self, slot: int) -> Floats:
        pitches = self.grid.pitches.take(self.due(slot), mode="clip")
        return self.nats * (self.choices.values == PITCH + pitches[:, None])


class PitchSetBias(ResidualBias):
    """For a new contour: favours the source's pitches, most of all one that is due and unplayed."""

    def start(self, choices: Choices) -> None:
        self._first_slot = np.full(len(choices.values), np.inf)
        own = choices.values.searchsorted(PITCH + self.grid.pitches)
        np.minimum.at(self._first_slot, own, self.grid.onsets)
        self._in_source = np.isfinite(self._first_slot)
        self._unplayed = np.ones((choices.rows, len(choices.values)))

    def logits(self, slot: int) -> Floats:
        return self.nats * (self._in_source + 0.5 * self._unplayed * (self._first_slot <= slot))

    def advance(self, slot: int, chosen: Ints) -> None:
        self._unplayed[np.arange(len(chosen)), chosen] = 0


class OnsetBias(ResidualBias):
    """For a new skeleton: favours no change of pitch where the source starts no note."""

    def logits(self, slot: int) -> Floats:
        holds = self.choices.values == HOLD
        if slot == self.grid.onsets[0]:  # Until a skeleton has a pitch, nothing can sound.
            return 10.0 * self.nats * ~holds
        return self.nats * holds * (self.grid.symbols[slot] < PITCH)


class RhythmBias(ResidualBias):
    """For the notes of a new skeleton: favours the source's holds, rests and onsets."""

    def logits(self, slot: int) -> Floats:
        own = min(self.grid.symbols[slot], PITCH)
        return self.nats * (np.minimum(self.choices.values, PITCH) == own)
