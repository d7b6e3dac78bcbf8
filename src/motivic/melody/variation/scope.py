"""Which bars and notes of a tune may change."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from motivic.arguments import Bars, bar_indices, whole
from motivic.arrays import Bools
from motivic.concepts.symbols import SLOTS
from motivic.errors import RequestError
from motivic.melody.source import Source
from motivic.melody.variation.request import Notes
from motivic.music import Note, value_at

_PLACE = re.compile(r" *(?:([0-9]{1,9}) *: *)?(-?[0-9]{1,9}) *(?:[-–] *([0-9]{1,9}) *)?")


class Scope(NamedTuple):
    #: (beats,) The bars that were asked for, locked or not.
    requested: Bools
    #: (beats,) Those of them that are not locked.
    varied: Bools
    #: (notes,) The notes that the user locked, by themselves or by their bars.
    locked_notes: Bools
    #: (notes,) The notes that stay whole: those, and any that sounds outside the varied bars.
    fixed_notes: Bools

    @classmethod
    def of(
        cls, source: Source, bars: Bars | None, lock_bars: Bars | None, lock_notes: Notes | None
    ) -> "Scope":
        grid, onset_beats = source.grid, source.onsets // SLOTS
        requested = np.ones(grid.beats, bool)
        if bars is not None:
            requested = _beats_of(bars, source)
            if not requested[onset_beats].any():
                raise RequestError(f"no note starts in bars {bars}")
        varied = requested if lock_bars is None else requested & ~_beats_of(lock_bars, source)
        locked = locked_notes(lock_notes, source) | (requested & ~varied)[onset_beats]
        if (locked | ~varied[onset_beats]).all():
            raise RequestError("every note is locked, so none is left to vary")
        return cls(requested, varied, locked, locked | notes_sounding_in(~varied, source))

    def locked_slots(self, source: Source) -> Bools:
        """(slots,) The bars that don't vary, and the whole of each fixed note."""
        fixed = self.fixed_notes[source.note_index] & ~source.grid.resting
        return (~self.varied).repeat(SLOTS) | fixed


def notes_sounding_in(beats: Bools, source: Source) -> Bools:
    """(notes,) Which notes sound in any of the marked beats."""
    return np.bincount(source.note_index, beats.repeat(SLOTS) & ~source.grid.resting) > 0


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
    return f"{name} in bar {bar_number(source, source.onsets[index])}"


def bar_number(source: Source, slot: int) -> int:
    return int(source.grid.bar[slot // SLOTS]) + source.tune.first_bar


def _beats_of(bars: Bars, source: Source) -> Bools:
    return np.isin(source.grid.bar, bar_indices(bars, source.tune))


def _named_notes(text: str, source: Source) -> list[int]:
    """The notes of `INDEX`, `FIRST-LAST` or either after `BAR:`, where a bar's count from 1."""
    if not (place := _PLACE.fullmatch(text)) or int(place[2]) > int(place[3] or place[2]):
        raise RequestError(
            f"{text!r} names no notes: give indices like 0,3-5, or BAR:NOTE like 4:1"
        )
    indices = np.arange(len(source.onsets))
    first, last, what, base = int(place[2]), int(place[3] or place[2]), "the tune", 0
    if place[1]:
        indices = indices[_beats_of(place[1], source)[source.onsets // SLOTS]]
        what, base = f"bar {place[1]}", 1
    first, last = (n + len(indices) if n < 0 else n - base for n in (first, last))
    if first < 0 or last >= len(indices):
        raise RequestError(f"{what} has {len(indices)} notes, so not {text.strip()}")
    return [*indices[first : last + 1].tolist()]
