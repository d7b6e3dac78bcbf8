"""The logit biases of variations.

Those of `ResidualBias` keep the residual recognisable while the concept changes. The residual's
latent is tied to beats, so alone it drops the pitches of a beat that loses notes.
"""

import numpy as np

from motivic.arrays import Floats, Ints
from motivic.concepts.grid import Grid
from motivic.concepts.symbols import HOLD, PITCH, SLOTS, last_pitches
from motivic.melody.decoding.biases import (
    Choices,
    LogitBias,
)
from motivic.melody.decoding.chord_scales import ChordScales
from motivic.melody.decoding.constraints import Constraints
from motivic.melody.decoding.motif_ties import TIE_BONUS
from motivic.melody.decoding.note_count import ExactNoteCount
from motivic.melody.vae.extres import ExtRes
from motivic.melody.vae.hyperparameters import VariationSettings
from motivic.melody.variation.request import Request

#: How many notes a new rhythm may run ahead of the source, or behind it.
_DRIFT = 3
#: Nats for each onset of a suggested dotted rhythm.
_DOTTED = 9.0
#: A bar is full if it has more notes than this for each beat.
_FULL = 1.5


def label_biases(
    model: ExtRes, constraints: Constraints, request: Request, settings: VariationSettings
) -> list[LogitBias]:
    """The biases for decoding a new concept sequence."""
    biases: list[LogitBias] = []
    if (concept := model.concept.known).has_rhythm:
        biases.append(SilenceGuard(constraints.grid, concept.first_note_label))
    counted = constraints.note_boundaries is not None
    if counted and constraints.harmony and request.residual_amount is None:
        biases.append(KeptPitchBias(constraints.grid, constraints.harmony, settings.unsuited))
    grid = constraints.grid
    if constraints.stress is not None and not grid.sixteenths[grid.onsets].any():
        biases.append(DottedRhythmBias(grid))
    if not counted:
        biases += _residual_biases({NoteCountBias: settings.note_count}, constraints, request)
    return biases


def melody_biases(
    model: ExtRes, constraints: Constraints, request: Request, settings: VariationSettings
) -> list[LogitBias]:
    """The biases for decoding melodies, given a concept sequence."""
    grid = constraints.grid
    biases: list[LogitBias] = []
    if request.changes_concept:
        strengths = {
            PitchOrderBias: settings.pitch_order,
            PitchSetBias: settings.pitch_set,
        }
        biases += _residual_biases(strengths, constraints, request)
        if not model.concept.known.has_rhythm:
            biases.append(SilenceGuard(grid, PITCH))
    elif settings.splits or settings.merges or settings.stutter:
        splits = settings.splits * (4 * request.amount - 1)
        biases.append(StutterPenalty(grid, splits, settings.merges, settings.stutter))
    if constraints.note_boundaries is not None and not request.changes_concept:
        biases.append(ExactNoteCount(constraints, constraints.note_boundaries))
    return biases + pitch_biases(settings)


def pitch_biases(settings: VariationSettings) -> list[LogitBias]:
    """The biases for any new pitches."""
    return [RunBias(settings.runs)] if settings.runs else []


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


class RunBias(LogitBias):
    """Favours a step that goes on the way that the last step went.

    Each beat's latent gets its own noise, which makes a line turn back more often than tunes do.
    """

    def __init__(self, nats: float) -> None:
        self.nats = nats

    def start(self, choices: Choices) -> None:
        is_note = choices.values >= PITCH
        intervals = (choices.values - choices.values[:, None]) * is_note * is_note[:, None]
        #: (last choice, choice) 1 for a step up, -1 for a step down, and otherwise 0.
        self._steps = np.sign(intervals) * (abs(intervals) <= 2)
        self._is_note = is_note
        self._last, self._way = np.zeros((2, choices.rows), np.int64)

    def logits(self, slot: int) -> Floats:
        return self.nats * (self._steps.take(self._last, 0) * self._way[:, None] > 0)

    def advance(self, slot: int, chosen: Ints) -> None:
        is_note = self._is_note.take(chosen)
        np.putmask(self._way, is_note, self._steps[self._last, chosen])
        np.putmask(self._last, is_note, chosen)


class StutterPenalty(LogitBias):
    """For a kept skeleton: favours merging or moving repeated notes over adding more of them.

    A run of notes on one pitch gains one note at most, and the last run gains none.
    """

    def __init__(self, grid: Grid, splits: float, merges: float, stutter: float) -> None:
        is_note, repeated = grid.symbols >= PITCH, grid.symbols == last_pitches(grid.symbols)
        self._starts = is_note & ~repeated
        run = self._starts.cumsum()
        #: (slots,) How many notes the source has in each slot's run.
        self._own = np.bincount(run, is_note).astype(np.int64)[run]
        self._own[run == run[-1]] -= 1
        self._merges = -merges * (is_note & repeated)
        #: By how many notes a run would then have gained: fewer than none, none, one, or more.
        self._by_gain = np.array([0, 0, splits, -stutter])

    def start(self, choices: Choices) -> None:
        self._is_note, self._count = choices.values >= PITCH, np.zeros(choices.rows, np.int64)

    def logits(self, slot: int) -> Floats:
        gain = self._by_gain.take(self._count + 2 - self._own[slot], mode="clip")
        return (gain + self._merges[slot])[:, None] * (self._is_note & ~self._starts[slot])

    def advance(self, slot: int, chosen: Ints) -> None:
        self._count = self._count * ~self._starts[slot] + self._is_note.take(chosen)


class KeptPitchBias(LogitBias):
    """For the same pitches in a new rhythm: discourages stress on those outside the chord."""

    def __init__(self, grid: Grid, chords: ChordScales, nats: float) -> None:
        self._classes, self._chords, self._nats = grid.pitches % 12, chords, nats
        outside = chords.tones < chords.tones.any(1, keepdims=True)
        on_beat = (np.arange(len(outside)) % SLOTS == 0)[:, None]
        self._struck = -nats * (chords.clashes + outside * on_beat / 4) * (chords.excused == 0)

    def start(self, choices: Choices) -> None:
        self._played, self._onsets = np.zeros((2, choices.rows), np.int64)
        self._sounding = np.zeros(choices.rows, bool)

    def logits(self, slot: int) -> Floats:
        logits = np.zeros((len(self._played), PITCH + 1))
        suits = self._chords.suit_holding(self._onsets, self._classes[self._played - 1], slot)
        logits[:, HOLD] = -self._nats * (self._sounding & ~suits)
        logits[:, PITCH] = self._struck[slot, self._classes.take(self._played, mode="clip")]
        return logits

    def advance(self, slot: int, chosen: Ints) -> None:
        self._played += chosen == PITCH
        self._onsets[chosen == PITCH] = slot
        np.putmask(self._sounding, chosen != HOLD, chosen == PITCH)


class SilenceGuard(LogitBias):
    """Calls for a note at the source's last onset in each bar, in rows that have none there yet."""

    def __init__(self, grid: Grid, first_note: int) -> None:
        """The symbols or labels from `first_note` on start a note."""
        self._first_note, self._bar = first_note, grid.bar.repeat(SLOTS)
        self._last_chances = {*dict(zip(self._bar[grid.onsets], grid.onsets, strict=True)).values()}

    def start(self, choices: Choices) -> None:
        self._is_note = choices.values >= self._first_note
        #: (rows,) The bar of each row's latest note.
        self._latest = np.full(choices.rows, -1)
        self._nothing = np.zeros(len(choices.values))

    def logits(self, slot: int) -> Floats:
        if slot not in self._last_chances:
            return self._nothing
        return 2 * TIE_BONUS * (self._latest != self._bar[slot])[:, None] * self._is_note

    def advance(self, slot: int, chosen: Ints) -> None:
        self._latest[self._is_note.take(chosen)] = self._bar[slot]


class DottedRhythmBias(LogitBias):
    """Offers dotted pairs for even eighths, on other beats of the bar in each row.

    A bar that is full of syllables has few other rhythms. Left alone, the decoder avoids sixteenths
    for as long as it can, and then has to hurry all the syllables.
    """

    def __init__(self, grid: Grid) -> None:
        self._place, self._onsets = grid.place.repeat(SLOTS), grid.symbols >= PITCH
        is_pair = (self._onsets.reshape(-1, SLOTS) == (1, 0, 0, 1, 0, 0)).all(1)
        notes = np.bincount(grid.bar, self._onsets.reshape(-1, SLOTS).sum(1))[grid.bar]
        is_full = (notes > _FULL * grid.places) & ~grid.dotted
        self._moves = np.outer(is_pair & is_full, (0, 0, 0, 1, 0, 1)).ravel() > 0
        self._nats = _DOTTED * (self._moves | self._onsets & is_full.repeat(SLOTS))

    def start(self, choices: Choices) -> None:
        self._is_note = choices.values >= PITCH
        #: (rows,) A bit for each beat of the bar, which says whether it is dotted.
        self._patterns = np.arange(choices.rows) * 5 % 16

    def logits(self, slot: int) -> Floats:
        dotted = (self._patterns >> self._place[slot] % 4 & 1 > 0) & self._moves[slot]
        wanted = dotted != self._onsets[slot]
        return np.asarray(self._nats[slot] * (wanted[:, None] == self._is_note))
