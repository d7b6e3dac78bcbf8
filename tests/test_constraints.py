"""The constraints and the decoding loop, under a model that has no preferences."""

from dataclasses import FrozenInstanceError, replace
from types import SimpleNamespace

import numpy as np
import pytest
from melodies import abc

from motivic.concepts.grid import Grid
from motivic.concepts.named import CONCEPTS
from motivic.concepts.repeats import Repeats
from motivic.concepts.symbols import PITCH, SYMBOLS, beat_slots
from motivic.melody.decoding import rules
from motivic.melody.decoding.biases import LogitBias
from motivic.melody.decoding.constraints import Constraints, Ending, KeptConcept, Locks, PitchRange
from motivic.melody.decoding.decoder import Sampling, decode
from motivic.melody.decoding.rules import Priority, pitch_set
from motivic.music import Bar, Key, Meter

EMPTY = Grid.of([Bar(0, Meter()), Bar(4, Meter())])
C_MAJOR = np.isin(np.arange(12), [*Key().scale])
OCTAVE = PitchRange(60, 72)


class Uniform:
    def start(self, slots):
        return SimpleNamespace(
            vocabulary=np.arange(SYMBOLS),
            groups=np.zeros(30, int),
            slots=slots,
            logits=lambda slot: np.zeros((30, SYMBOLS)),
            advance=lambda slot, tokens: None,
        )


def decoded(constraints, *biases):
    sampling = Sampling(np.random.default_rng(0))
    return decode(Uniform(), len(constraints.grid.symbols), [constraints], biases, sampling)


def pitches_in(symbols):
    return {*(symbols[symbols >= PITCH] - PITCH).tolist()}


def test_empty_bars_can_be_constrained():
    ending = Ending(24, (pitch_set([61]), pitch_set([60])), fixed_onset=True)
    ties = Repeats(beat_slots(np.array([0, 1, 0, 1, 4, 5, 6, 7])))
    rows = decoded(Constraints(EMPTY, OCTAVE, key=C_MAJOR, ending=ending, ties=ties))
    assert pitches_in(rows) == {60, 62, 64, 65, 67, 69, 71, 72}
    assert {*rows[:, 24]} == {PITCH + 60}
    assert not pitches_in(rows[:, 25:])
    assert (rows[:, :12] == rows[:, 12:24]).all()


@pytest.mark.parametrize(("priority", "expected"), [(Priority.CHORDS, 62), (Priority.KEY, 61)])
def test_the_lower_priority_gives_way(priority, expected):
    conflict = (
        rules.require_note(0),
        rules.only_pitches(pitch_set([61]), priority),
        rules.only_pitches(pitch_set([62]), Priority.JOINS),
    )
    rows = decoded(Constraints(EMPTY, OCTAVE, rules=conflict))
    assert pitches_in(rows[:, 0]) == {expected}


def test_a_bias_moves_choices_but_never_breaks_a_rule():
    wanted = np.tile([PITCH + 64, PITCH + 61], 24)

    class Wanted(LogitBias):
        def logits(self, slot):
            return 25.0 * (self.choices.values == wanted[slot])

    rows = decoded(Constraints(EMPTY, OCTAVE, key=C_MAJOR), Wanted())
    assert (rows[:, ::2] == PITCH + 64).all()
    assert 61 not in pitches_in(rows)


def test_a_kept_contour_and_a_lock_leave_no_dead_end():
    tune = abc("C2 D2 E2 F2|G8|")
    grid, contour = Grid.of(tune.bars, tune.notes), CONCEPTS["contour"]
    kept = KeptConcept(contour, contour.extract(grid.symbols)[None])
    locks = Locks(np.arange(48) >= 24, free_rhythm=False)
    rows = decoded(Constraints(grid, PitchRange(60, 84), kept=kept, locks=locks))
    assert (contour.extract(rows) == kept.labels).all()
    assert max(pitches_in(rows)) == 67
    assert len(np.unique(rows, axis=0)) > 5


def test_constraints_cannot_be_changed():
    constraints = Constraints(EMPTY, OCTAVE)
    with pytest.raises(FrozenInstanceError):
        constraints.key = C_MAJOR
    with pytest.raises(ValueError, match="read-only"):
        constraints.violations[0] = 0
    assert replace(constraints, key=C_MAJOR).violations.sum() > constraints.violations.sum()
