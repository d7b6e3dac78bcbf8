"""What a user locks, and the errors for requests that no melody can meet."""

import re
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np

from motivic.arguments import bar_indices, whole
from motivic.arrays import Bools
from motivic.concepts.concept import Concept
from motivic.concepts.symbols import NO_PITCH, PITCH, SLOTS
from motivic.errors import RequestError
from motivic.melody.source import Source
from motivic.melody.wishes import Wishes
from motivic.music import Note, value_at

#: Notes of the tune, indices into `tune.notes`, or a text such as `"0,3-5"` or `"4:1,8:2-3"`.
Notes: TypeAlias = str | int | Note | Iterable[int | Note]

_PLACE = re.compile(r" *(?:([0-9]{1,9}) *: *)?(-?[0-9]{1,9}) *(?:[-–] *([0-9]{1,9}) *)?")


def locked_notes(given: Notes | None, source: Source) -> Bools:
    """(notes,) Which of the source's notes are named."""
    notes = source.tune.notes
    locked = np.zeros(len(notes), bool)
    if isinstance(given, str):
        for piece in given.split(","):
            locked[_named(piece, source)] = True
    elif given is not None:
        places = {note: index for index, note in enumerate(notes)}
        several: Any = given if isinstance(given, Iterable) and type(given) is not Note else [given]
        for each in several:
            if isinstance(each, Note) and each not in places:
                raise RequestError(f"the note at {each.start} to lock is not one of the tune's")
            index = places[each] if isinstance(each, Note) else each
            locked[whole("a locked note's index", index, -len(notes), len(notes) - 1)] = True
    return locked


def _named(text: str, source: Source) -> list[int]:
    """The notes of `INDEX`, `FIRST-LAST` or either after `BAR:`, where a bar's count from 1."""
    if not (place := _PLACE.fullmatch(text)) or int(place[2]) > int(place[3] or place[2]):
        raise RequestError(
            f"{text!r} names no notes: give indices like 0,3-5, or BAR:NOTE like 4:1"
        )
    indices = np.arange(len(source.onsets))
    first, last, what, base = int(place[2]), int(place[3] or place[2]), "the tune", 0
    if place[1]:
        (bar,) = bar_indices(place[1], source.tune)
        indices, what, base = (
            indices[source.grid.bar[source.onsets // SLOTS] == bar],
            f"bar {place[1]}",
            1,
        )
    first, last = (n + len(indices) if n < 0 else n - base for n in (first, last))
    if first < 0 or last >= len(indices):
        raise RequestError(f"{what} has {len(indices)} notes, so not {text.strip()}")
    return [*indices[first : last + 1].tolist()]


def describe(source: Source, index: int) -> str:
    """A note as a message names it: `A5 in bar 3`."""
    note = source.tune.notes[index]
    name = value_at(source.tune.keys, note.start).pitch_name(note.pitch)
    return f"{name} in bar {bar_number(source, source.onsets[index])}"


def bar_number(source: Source, slot: int) -> int:
    return int(source.grid.bar[slot // SLOTS]) + source.tune.first_bar


def dead_end(concept: Concept, source: Source, wishes: Wishes) -> int | None:
    """The first slot that no melody with the source's concept gets past, if there is one."""
    symbols = wishes.symbols
    table = concept.known.table[np.ix_(symbols, symbols)]
    labels, possible = concept.known.extract(source.symbols), wishes.weights > 0
    states = np.arange(len(symbols)) == NO_PITCH
    for slot, (label, allowed) in enumerate(zip(labels.tolist(), possible, strict=True)):
        ways = (table == label) & allowed & states[:, None]
        states = ways.any(0) & (symbols >= PITCH) | ways[:, :PITCH].any(1)
        if not states.any():
            return slot
    return None
