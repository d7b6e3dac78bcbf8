"""Everything that a request asks of a melody, as one immutable value."""

from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from motivic.arrays import A, Bools, Ints
from motivic.concepts.concept import StepConcept
from motivic.concepts.grid import Grid
from motivic.concepts.motifs import Motifs
from motivic.concepts.repeats import Repeats
from motivic.concepts.symbols import HOLD, PITCH, REST, SLOTS, sounding_pitches
from motivic.melody.decoding.chord_scales import ChordScales
from motivic.melody.decoding.rules import (
    MIDI_PITCHES,
    Priority,
    Rule,
    Violations,
    forbid_hold,
    forbid_note,
    only_pitches,
    require_hold,
    require_note,
)

_PITCH_CLASSES = MIDI_PITCHES % 12
#: Semitones that a new melody may go past an old one's range, and past a very narrow one.
_MARGIN, WIDEST_MARGIN = 3, 5


class PitchRange(NamedTuple):
    """MIDI pitches, both ends included."""

    low: int
    high: int
    priority: Priority = Priority.RANGE

    @classmethod
    def around(cls, low: int, high: int) -> "PitchRange":
        """A melody's range with some room on either side."""
        margin = WIDEST_MARGIN if high - low < 5 else _MARGIN
        return cls(max(low - margin, 0), min(high + margin, 127))

    @property
    def pitches(self) -> Bools:
        return (self.low <= MIDI_PITCHES) & (self.high >= MIDI_PITCHES)


class Ending(NamedTuple):
    """The pitch of any note that starts at `slot` or later."""

    slot: int
    #: Sets of MIDI pitches, (128,) each. The first that the key and range allow is taken.
    choices: tuple[Bools, ...]
    #: Whether the last note starts exactly at `slot`.
    fixed_onset: bool = False
    #: Whether the pitch is taken even outside the key.
    overrides_key: bool = False


class Locks(NamedTuple):
    """Slots that keep the grid's own symbols, whatever the other constraints say."""

    slots: Bools
    #: Whether the notes around them may change their lengths.
    free_rhythm: bool = True


class KeptConcept(NamedTuple):
    concept: StepConcept
    #: (groups, slots) The labels that the melodies of each group of rows must have.
    labels: Ints


@dataclass(frozen=True, eq=False)
class Constraints:
    """What the melodies on a grid must and should do. The grid may be empty, or hold a melody.

    >>> from motivic.music import Bar, Meter
    >>> bar = Constraints(Grid.of([Bar(0, Meter())]), PitchRange(60, 62), key=np.arange(12) != 1)
    >>> [Priority(each).name for each in bar.violations[0]]  # hold, rest, C4, C#4, D4
    ['REQUIRED', 'NONE', 'NONE', 'KEY', 'NONE']
    """

    grid: Grid
    pitch_range: PitchRange
    #: The pitch classes that notes may have: (12,), (beats, 12) or (slots, 12).
    key: Bools | None = None
    #: (beats, 12) The tones of each beat's chord, if it has one.
    chords: Bools | None = None
    ending: Ending | None = None
    locks: Locks | None = None
    kept: KeptConcept | None = None
    #: (slots,) To keep the grid's notes in a new rhythm: the slots that no note may move past.
    note_boundaries: Bools | None = None
    #: The beats that repeat earlier ones. Tied beats obey each other's rules.
    ties: Repeats | None = None
    #: Anything more, such as where notes may start.
    rules: tuple[Rule, ...] = ()
    #: The bars and half bars that share a rhythm or a shape.
    motifs: Motifs | None = None
    #: The chords that pushed and long notes are tones of, and that no note contradicts.
    harmony: ChordScales | None = None
    #: (slots,) With `note_boundaries`, metrical levels: each note stays stronger or weaker than
    #: the one before it, so that its syllable keeps its stress.
    stress: Ints | None = None

    def keeping(self, concept: StepConcept, labels: Ints) -> "Constraints":
        """The same constraints with a kept concept. Unlike `replace`, this shares the tables."""
        _ = self.violations
        twin = copy(self)
        object.__setattr__(twin, "kept", KeptConcept(concept, labels))
        return twin

    @cached_property
    def symbols(self) -> Ints:
        """The symbols in play: hold, rest, and every pitch of the range or of the grid's melody."""
        pitches = [*self.pitch_range[:2], *self.grid.pitches.tolist()]
        return _frozen(
            np.array([HOLD, REST, *range(PITCH + min(pitches), PITCH + max(pitches) + 1)])
        )

    @cached_property
    def violations(self) -> Violations:
        """(slots, symbols) The priority of the most important rule that each choice breaks."""
        table = np.zeros((len(self.grid.symbols), len(self.symbols)), np.uint8)
        lowest = self.symbols[PITCH] - PITCH
        self._mark_key(table)
        in_range = only_pitches(self.pitch_range.pitches, self.pitch_range.priority)
        for rule in (in_range, *self._chord_rules(), *self.rules):
            if rule.follows_ties:
                rule.mark(table, lowest)
        self._mark_ending(table, lowest)
        if self.ties:
            table = self.ties.shared(table, np.maximum)
        for rule in (forbid_hold(0), require_hold(~self.grid.usable)):
            rule.mark(table, lowest)
        for rule in self.rules:
            if not rule.follows_ties:
                rule.mark(table, lowest)
        self._mark_locks(table)
        self._share_rhythm(table)
        return _frozen(table)

    @cached_property
    def locked(self) -> Bools:
        """(slots,) The locked slots, and those that are tied to one."""
        if self.locks is None:
            return _frozen(np.zeros(len(self.grid.symbols), bool))
        slots = self.locks.slots
        return _frozen(self.ties.shared(slots, np.logical_or) if self.ties else slots.copy())

    def _mark_key(self, table: Violations) -> None:
        if self.key is not None:
            outside = ~self.key.take((self.symbols[PITCH:] - PITCH) % 12, -1)
            parts = table.reshape(len(outside) if outside.ndim > 1 else 1, -1, table.shape[1])
            parts[..., PITCH:] = np.uint8(Priority.KEY) * outside[..., None, :]

    def _share_rhythm(self, table: Violations) -> None:
        """A slot does without a note, or has one, if a slot that shares its rhythm must."""
        if self.motifs is None:
            return
        firsts = self.motifs.rhythm.slots
        for kind in (table[:, :PITCH], table[:, PITCH:]):
            ruled_out = np.bincount(firsts, kind.min(1) == Priority.REQUIRED, len(firsts))[firsts]
            np.maximum(kind, np.uint8(Priority.MOTIFS) * (ruled_out[:, None] > 0), out=kind)

    def _chord_rules(self) -> list[Rule]:
        """Where a phrase returns over other chords, a new note on the beat must suit both."""
        if self.chords is None or not self.ties or not self.ties.runs:
            return []
        first_time = self.chords[self.ties.origin]
        differs = (self.chords != first_time).any(1) & self.chords.any(1)
        slots = np.flatnonzero(differs) * SLOTS
        common = (self.chords & first_time)[differs][:, _PITCH_CLASSES]
        unchanged = sounding_pitches(self.grid.symbols)[slots, None] == PITCH + MIDI_PITCHES
        return [only_pitches(common | unchanged, Priority.CHORDS, slots)]

    def _mark_ending(self, table: Violations, lowest: int) -> None:
        if self.ending is None:
            return
        slot, choices, fixed_onset, overrides_key = self.ending
        in_play = self.symbols[PITCH:] - PITCH
        allowed = in_play[table[slot, PITCH:] < Priority.RANGE]
        pitches = next((each for each in choices if each[allowed].any()), choices[-1])
        priority = Priority.KEY if overrides_key else Priority.ENDING
        only_pitches(pitches, priority, slice(slot, None)).mark(table, lowest)
        if overrides_key:
            table[slot, PITCH:][pitches[in_play]] = Priority.NONE
        if fixed_onset:
            require_note(slot).mark(table, lowest)
            forbid_note(slice(slot + 1, None)).mark(table, lowest)

    def _mark_locks(self, table: Violations) -> None:
        locked = self.locked
        if self.locks is None or not locked.any():
            return
        symbols, resting = self.grid.symbols, self.grid.resting
        if self.locks.free_rhythm:
            # A new note stops where a locked silence starts, and a locked note keeps its end.
            symbols = np.where(locked & ~np.roll(locked, 1) & resting, REST, symbols)
            ends = np.roll(locked & ~resting, 1) & ~locked & (symbols != HOLD)
            table[self.ties.shared(ends, np.logical_or) if self.ties else ends, HOLD] = (
                Priority.REQUIRED
            )
        table[locked] = np.uint8(Priority.REQUIRED) * (self.symbols != symbols[locked, None])


def _frozen(array: A) -> A:
    array.flags.writeable = False
    return array
