"""Turns constraints into a mask on the logits at each slot, with no dead ends."""

from collections.abc import Iterable, Sequence
from typing import Protocol

import numpy as np

from motivic.arrays import Bools, Floats, Ints
from motivic.concepts.concept import NOTHING, StepConcept
from motivic.concepts.symbols import HOLD, NO_PITCH, PITCH, REST
from motivic.melody.decoding.biases import StaticBias
from motivic.melody.decoding.constraints import Constraints, KeptConcept
from motivic.melody.decoding.motif_ties import Joins, ShapeTies
from motivic.melody.decoding.rules import WEIGHTS, Priority, Violations
from motivic.melody.decoding.transitions import (
    TransitionTable,
    backward_messages,
    log_in_place,
    transitions_among,
)


class Mask(Protocol):
    """Says which choices each row has at each slot, as the rows are decoded."""

    #: The symbol or label that each choice stands for.
    choices: Ints
    #: (slots,) Whether any row has more than one choice.
    open: Bools
    #: (rows, slots) The choice at the other slots.
    forced: Ints
    #: (slots,) Whether the choices made so far will probably leave only one.
    determined: Bools | bool

    def logits(self, slot: int) -> Floats:
        """(rows, choices) Log-weights to add to the model's logits, in a new array."""

    def advance(self, slot: int, chosen: Ints) -> None:
        """Take note of each row's choice. Slots where every row must hold are skipped."""


class MelodyMask:
    """Allows the melodies that meet the constraints, and so have exactly the kept concept.

    `groups` says which constraints and labels are each row's. With a kept concept, a backward pass
    finds how good the future of every state is. That rules out dead ends, such as three more steps
    up at the top of the range, and leads by small intervals into notes that are fixed.
    """

    def __init__(
        self, constraints: Sequence[Constraints], groups: Ints, biases: Iterable[StaticBias]
    ) -> None:
        self.choices = constraints[0].symbols
        kept = [_kept_concept(each) for each in constraints]
        present, table = transitions_among(kept[0].concept, self.choices)
        labels = present.searchsorted(np.concatenate([k.labels for k in kept]).T)  # slots x groups
        weights = WEIGHTS.take(np.concatenate([*map(_violations, constraints)], 1))
        for bias in biases:
            bias.weigh(weights, self.choices)
        self.shape_ties, self._joins = None, None
        if (motifs := constraints[0].motifs) and len(motifs.copies):
            self.shape_ties = ShapeTies(motifs, self.choices, weights)
            if (concept := kept[0].concept).has_rhythm:
                is_note = present[labels] >= concept.first_note_label
                self._joins = Joins(self.shape_ties, table, labels, is_note, weights, groups)
        possible = table.possible.take(labels, 0) & (weights > 0)  # slots x groups x symbols
        self.forced = possible.argmax(2).take(groups, 1).T
        several = possible.sum(2) > 1
        self.open = several.any(1)
        self.determined: Bools | bool = (table.deterministic[labels] | ~several).all(1)
        open_slots = self.open.nonzero()[0]

        active = _active_slots(table, labels, possible, several) if constraints[0].kept else None
        if active is None:
            messages = np.zeros((len(open_slots), *possible.shape[1:]), np.float32)
        else:
            ties = constraints[0].ties
            messages = backward_messages(table, labels, weights, active, ties, open_slots + 1)

        # A note gets the message of its own state. A hold or rest gets that of the row's state.
        size = len(self.choices)
        self._by_state = messages.reshape(len(open_slots), messages.shape[1] * size, 1).copy()
        messages[..., :PITCH] = 0
        messages += log_in_place(weights.take(open_slots, 0))
        self._log_weights, self._groups = messages, groups
        may_wait = (possible[..., :PITCH].any(2) & several).any(1)[open_slots].tolist()
        self._steps = dict(zip(open_slots.tolist(), enumerate(may_wait), strict=True))
        # The tables are flat, since `take` is the quickest way to index a small array.
        self._log_mask = table.log_mask
        self._label_offsets, self._group_offsets = labels.take(groups, 1) * size, groups * size
        self._state = np.full(len(groups), NO_PITCH)

    def logits(self, slot: int) -> Floats:
        step, may_wait = self._steps[slot]
        logits = self._log_mask.take(self._label_offsets[slot] + self._state, 0)
        logits += self._log_weights[step].take(self._groups, 0)
        if may_wait:
            logits[:, :PITCH] += self._by_state[step].take(self._group_offsets + self._state, 0)
        if self._joins:
            logits += self._joins.logits(slot)
        return logits

    def advance(self, slot: int, chosen: Ints) -> None:
        np.putmask(self._state, chosen >= PITCH, chosen)
        if self._joins:
            self._joins.advance(slot, chosen)


def _violations(constraints: Constraints) -> Violations:
    """(slots, groups, symbols) With the rules of the chords, which depend on each group's rhythm.

    Where the labels don't give the rhythm, the grid's own stands in for it.
    """
    concept, labels = _kept_concept(constraints)
    table = constraints.violations[:, None].repeat(len(labels), 1)
    if (harmony := constraints.harmony) is None:
        return table
    rhythms = labels if concept.has_rhythm else constraints.grid.symbols[None]
    unsuited = harmony.violations(rhythms).take((constraints.symbols[PITCH:] - PITCH) % 12, 2)
    if constraints.ties:
        unsuited = constraints.ties.shared(unsuited, np.maximum)
    unsuited[constraints.locked] = Priority.NONE
    if (ending := constraints.ending) and ending.overrides_key:
        unsuited[ending.slot :] = Priority.NONE
    np.maximum(table[..., PITCH:], unsuited, out=table[..., PITCH:])
    return table


def _active_slots(
    table: TransitionTable, labels: Ints, possible: Bools, several: Bools
) -> Ints | None:
    """The slots at which the backward message changes, or None if no choice depends on it.

    It stays the same over a slot where every row can hold or rest, and none can change its pitch.
    """
    can_move = table.changes_pitch[labels] & possible[..., PITCH:].any(2)
    can_wait = (table.always_waits.take(labels, 0) & possible[..., :PITCH]).any(2)
    return (can_move | ~can_wait).any(1).nonzero()[0] if (can_move & several).any() else None


class LabelMask:
    """Allows the label sequences of a concept that some melody within the constraints has.

    For each row, it follows the set of states that the labels so far could have led to.
    """

    determined: Bools | bool = False

    def __init__(self, concept: StepConcept, constraints: Sequence[Constraints], rows: int) -> None:
        symbols = constraints[0].symbols
        self.choices, self._table = transitions_among(concept, symbols)
        violations = np.stack([each.violations for each in constraints], 1)
        best = (violations < Priority.REQUIRED) & (violations == violations.min(2, keepdims=True))
        self.open = best[..., REST:].any((1, 2)) | concept.table[symbols, HOLD].any()
        self.forced = np.zeros((rows, len(best)), np.int64)

        self._allowed = best.astype(np.float32)[..., None]  # slots x groups x symbols x 1
        self._rows = np.arange(rows)
        self._states = np.zeros((rows, len(symbols)), np.float32)
        self._states[:, NO_PITCH] = 1
        self._reachable = self._reach()

    def logits(self, slot: int) -> Floats:
        return np.log(np.sign(self._reachable @ self._allowed[slot]))[..., 0]

    def advance(self, slot: int, chosen: Ints) -> None:
        if self._table.stateful:
            allowed = self._allowed[slot]
            states = self._reachable[self._rows, chosen] * allowed[..., 0]
            states[:, :PITCH] = 0
            waits = self._table.waits.take(chosen, 0) @ allowed[:, :PITCH]
            self._states = np.sign(states + self._states * waits[..., 0])
            self._reachable = self._reach()

    def _reach(self) -> Floats:
        """(rows, labels, symbols) Above 0 where a row's states give the symbol that label."""
        reachable = self._states.dot(self._table.by_state)
        return reachable.reshape(len(reachable), len(self.choices), -1)


class OpenMask:
    """Allows everything."""

    determined: Bools | bool = False

    def __init__(self, choices: int, rows: int, slots: int) -> None:
        self.choices = np.arange(choices)
        self.forced, self.open = np.zeros((rows, slots), np.int64), np.ones(slots, bool)

    def logits(self, slot: int) -> Floats:
        return np.zeros((len(self.forced), len(self.choices)))

    def advance(self, slot: int, chosen: Ints) -> None:
        pass


def first_dead_end(constraints: Constraints) -> int | None:
    """The first slot that no melody within the constraints gets past, if there is one."""
    symbols = constraints.symbols
    concept, (labels,) = _kept_concept(constraints)
    table = concept.table[np.ix_(symbols, symbols)]
    possible = constraints.violations < Priority.REQUIRED
    states = np.arange(len(symbols)) == NO_PITCH
    for slot, (label, allowed) in enumerate(zip(labels.tolist(), possible, strict=True)):
        ways = (table == label) & allowed & states[:, None]
        states = ways.any(0) & (symbols >= PITCH) | ways[:, :PITCH].any(1)
        if not states.any():
            return slot
    return None


def _kept_concept(constraints: Constraints) -> KeptConcept:
    slots = len(constraints.grid.symbols)
    return constraints.kept or KeptConcept(NOTHING, np.zeros((1, slots), np.int64))
