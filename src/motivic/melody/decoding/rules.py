"""Single rules about a melody: what may not start at which slots, and how much that matters."""

from collections.abc import Collection
from enum import IntEnum
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from motivic.arrays import Bools, Ints
from motivic.concepts.symbols import HOLD, PITCH, REST

#: Some of a grid's slots, as any NumPy index.
Slots: TypeAlias = int | slice | list[int] | Ints | Bools
#: (slots, symbols) The `Priority` of the most important rule that each choice would break.
Violations: TypeAlias = NDArray[np.uint8]

MIDI_PITCHES = np.arange(128)
EVERYWHERE = slice(None)


class Priority(IntEnum):
    """Where rules conflict, the lower one gives way. No rule ever gives way to the model."""

    NONE = 0
    #: Bars that share a rhythm or a shape still share it.
    MOTIFS = 1
    #: A phrase that returns is the same each time.
    REPEATS = 2
    ENDING = 3
    CHORDS = 4
    #: A section leads into the sections beside it.
    JOINS = 5
    RANGE = 6
    KEY = 7
    #: Never broken.
    REQUIRED = 8


#: The weight of a choice that breaks a rule, for each `Priority`. They are so far apart that
#: no logit outweighs any of them, and each outweighs the one before.
WEIGHTS = 0.1 ** np.array([0, 20, 35, 50, 65, 72, 80, 95, np.inf])


class Rule(NamedTuple):
    """Rules out some symbols at some slots. The functions below make the usual ones."""

    slots: Slots
    #: Which of hold, rest and the notes it is about.
    symbols: slice
    priority: Priority = Priority.REQUIRED
    #: For a rule about notes, the MIDI pitches that it allows: (128,), or (its slots, 128).
    pitches: Bools | None = None
    #: Whether it also holds at the slots that are tied to its own.
    follows_ties: bool = True

    def untied(self) -> "Rule":
        """The same rule, for its own slots alone."""
        return self._replace(follows_ties=False)

    def mark(self, violations: Violations, lowest: int) -> None:
        """Enter the rule in a table whose first note has the MIDI pitch `lowest`."""
        if self.pitches is None and self.priority is Priority.REQUIRED:
            violations[self.slots, self.symbols] = self.priority
            return
        broken: Violations | np.uint8 = np.uint8(self.priority)
        if self.pitches is not None:
            broken = broken * ~self.pitches[..., lowest : lowest + violations.shape[1] - PITCH]
        where = self.slots, self.symbols
        violations[where] = np.maximum(violations[where], broken)


_NOTES = slice(PITCH, None)


def pitch_set(pitches: Collection[int]) -> Bools:
    """(128,) Whether each MIDI pitch is among some."""
    chosen = np.zeros(128, bool)
    chosen[[pitch for pitch in pitches if 0 <= pitch < 128]] = True
    return chosen


def only_pitches(pitches: Bools, priority: Priority, slots: Slots = EVERYWHERE) -> Rule:
    """Any note that starts at these slots has one of these pitches."""
    return Rule(slots, _NOTES, priority, pitches)


def require_note(slots: Slots) -> Rule:
    return Rule(slots, slice(HOLD, PITCH))


def forbid_note(slots: Slots, priority: Priority = Priority.REQUIRED) -> Rule:
    return Rule(slots, _NOTES, priority)


def forbid_rest(slots: Slots, priority: Priority = Priority.REQUIRED) -> Rule:
    """No rest starts at these slots."""
    return Rule(slots, slice(REST, PITCH), priority)


def require_hold(slots: Slots, priority: Priority = Priority.REQUIRED) -> Rule:
    """Nothing starts at these slots: the note or rest before goes on."""
    return Rule(slots, slice(REST, None), priority)


def forbid_hold(slots: Slots, priority: Priority = Priority.REQUIRED) -> Rule:
    """A note or a rest starts at these slots."""
    return Rule(slots, slice(HOLD, REST), priority)


def require_symbols(slots: Bools, symbols: Ints, priority: Priority) -> list[Rule]:
    """At the marked slots, the melody is the one given by `symbols`."""
    own = symbols[slots, None] == PITCH + MIDI_PITCHES
    return [
        forbid_hold(slots & (symbols != HOLD), priority),
        forbid_rest(slots & (symbols != REST), priority),
        only_pitches(own, priority, slots),
    ]
