"""Which bars and notes of a tune may change."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from motivic.arguments import Bars, measures_named, whole
from motivic.arrays import Bools
from motivic.concepts.grid import Grid
from motivic.concepts.symbols import HOLD, SLOTS
from motivic.errors import RequestError
from motivic.melody.source import Source
from motivic.melody.variation.request import Notes
from motivic.music import Note, Tune, value_at
from motivic.music.tune import ZERO

_PLACE = re.compile(r" *(?:([0-9]{1,9}) *: *)?(-?[0-9]{1,9}) *(?:[-–] *([0-9]{1,9}) *)?")


class Scope(NamedTuple):
    #: (slots,) The bars that were asked for, locked or not.
    requested: Bools
    #: (slots,) Those of them that are not locked.
    free: Bools
    #: (beats,) The beats that have a free slot.
    varied: Bools
    #: (notes,) The notes that the user locked, by themselves or by their bars.
    locked_notes: Bools
    #: (notes,) The notes that stay whole: those, and any that is tied to a bar that stays.
    fixed_notes: Bools

    @classmethod
    def of(
        cls, source: Source, bars: Bars | None, lock_bars: Bars | None, lock_notes: Notes | None
    ) -> "Scope":
        onsets, requested = source.onsets, np.ones(len(source.symbols), bool)
        if bars is not None:
            requested = slots_of_bars(bars, source.tune, source.grid)
            if not requested[onsets].any():
                raise RequestError(f"no note starts in bars {bars}")
        free = requested
        if lock_bars is not None:
            free = requested & ~slots_of_bars(lock_bars, source.tune, source.grid)
        locked = locked_notes(lock_notes, source) | (requested & ~free)[onsets]
        if (locked | ~free[onsets]).all():
            raise RequestError("every note is locked, so none is left to vary")
        fixed = locked | notes_sounding_in(~free | _held_over_repeat_signs(source), source)
        return cls(requested, free, free.reshape(-1, SLOTS).max(1), locked, fixed)

    def locked_slots(self, source: Source) -> Bools:
        """(slots,) The bars that don't vary, and the whole of each fixed note."""
        fixed = self.fixed_notes[source.note_index] & ~source.grid.resting
        locked = ~self.free | fixed | _held_over_repeat_signs(source)
        # A score's last measure may be short, and no note runs on past it.
        tune = source.tune
        if tune.measures and tune.notes[-1].end <= (end := tune.measures[-1].end):
            locked[source.grid.slots_between(end, tune.bars[-1].end)] = True
        return locked


def slots_of_bars(bars: Bars, tune: Tune, grid: Grid) -> Bools:
    """(slots,) Every pass through the bars with some numbers."""
    slots = np.zeros(len(grid.symbols), bool)
    for measure in measures_named(bars, tune):
        # The rest that pads a pickup belongs to it.
        start = ZERO if measure is tune.numbered_measures[0] else measure.start
        slots[grid.slots_between(start, measure.end)] = True
    return slots


def notes_sounding_in(slots: Bools, source: Source) -> Bools:
    """(notes,) Which notes sound at any of the marked slots."""
    return np.bincount(source.note_index, slots & ~source.grid.resting) > 0


def _held_over_repeat_signs(source: Source) -> Bools:
    """(slots,) Where a note or rest goes on over a jump. It can't change on one side alone."""
    held, repeats = np.zeros(len(source.symbols) + 1, bool), source.written_repeats
    if not repeats.runs:
        return held[:-1]
    held[repeats.edges] = True
    return repeats.shared(held[:-1] & (source.symbols == HOLD), np.logical_or)


def locked_notes(given: Notes | None, source: Source) -> Bools:
    """(notes,) Which of the source's notes are named."""
    notes = source.tune.notes
    locked = np.zeros(len(notes), bool)
    if isinstance(given, str):
        for piece in given.split(","):
            locked[_named_notes(piece, source)] = True
    elif given is not None:
        places = {note: index for index, note in enumerate(notes)}
        several: Any = given if isinstance(given, Iterable) and type(given) is not Note else [given]
        for each in several:
            if isinstance(each, Note) and each not in places:
                raise RequestError(f"the note at {each.start} to lock is not one of the tune's")
            index = places[each] if isinstance(each, Note) else each
            locked[whole("a locked note's index", index, -len(notes), len(notes) - 1)] = True
    return locked


def describe_note(source: Source, index: int) -> str:
    """A note as a message names it: `A5 in bar 3`."""
    note = source.tune.notes[index]
    name = value_at(source.tune.keys, note.start).pitch_name(note.pitch)
    return f"{name} in bar {source.tune.bar_number(note.start)}"


def _named_notes(text: str, source: Source) -> list[int]:
    """The notes of `INDEX`, `FIRST-LAST` or either after `BAR:`, where a bar's count from 1."""
    if not (place := _PLACE.fullmatch(text)) or int(place[2]) > int(place[3] or place[2]):
        raise RequestError(
            f"{text!r} names no notes: give indices like 0,3-5, or BAR:NOTE like 4:1"
        )
    indices = np.arange(len(source.onsets))
    first, last, what, base = int(place[2]), int(place[3] or place[2]), "the tune", 0
    if place[1]:
        first_pass = source.first_pass == indices
        in_bar = slots_of_bars(place[1], source.tune, source.grid)[source.onsets]
        indices = indices[in_bar & first_pass]
        what, base = f"bar {place[1]}", 1
    first, last = (n + len(indices) if n < 0 else n - base for n in (first, last))
    if first < 0 or last >= len(indices):
        raise RequestError(f"{what} has {len(indices)} notes, so not {text.strip()}")
    return [*indices[first : last + 1].tolist()]
