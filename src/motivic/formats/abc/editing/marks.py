"""Moving the marks and lower notes of replaced events to the new ones at their times."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from motivic.formats.abc.editing.accidentals import NewHead
from motivic.formats.abc.editing.document import Document
from motivic.formats.abc.editing.places import Event, Head, Symbol
from motivic.formats.notation.layout import Item

_SLUR_STARTS = ("(", ".(")
#: Decorations that say how one note is played, and so mean nothing on a rest.
_ORNAMENT = re.compile(
    r"[.~JLMPRTuv]|tr|[!+](?:trill|.*mordent|.*turnx?|pralltriller|roll|slide|staccato|wedge|tenuto"
    r"|accent|emphasis|>|upbow|downbow|open|snap|thumb|plus|\+|[0-5])[!+]"
)


@dataclass(slots=True, eq=False)
class NewEvent:
    """A note, chord or rest of the edited measure."""

    offset: Fraction
    #: The old event that sounded at its start, which gives it its line and settings.
    host: Event
    #: None if it is its host, perhaps with other pitches.
    item: Item | None = None
    heads: list[NewHead] = field(default_factory=list)
    graces: list[NewHead] = field(default_factory=list)
    #: Of a kept event: the head that is the melody, and whether a tie now leaves it.
    melody: Head | None = None
    starts_tie: bool = False
    #: Of a new one: the marks that it has taken over, and how many slurs end on it.
    marks: list[Symbol] = field(default_factory=list)
    slur_ends: int = 0
    #: Chord symbols that are new.
    chords: str = ""


def move_marks(document: Document, old: Sequence[Event], new: Sequence[NewEvent]) -> bool:
    """Hand the old events' marks over, and say whether every ornament has found a note.

    An ornament goes to the note that sounds at its time, and a direction to the next one to start.
    """
    offsets, is_complete = [each.offset for each in new], True
    for event in old:
        sounding = new[bisect_right(offsets, event.offset) - 1]
        following = new[min(bisect_left(offsets, event.offset), len(new) - 1)]
        for mark in (*event.aligned, *event.marks):
            text = document[mark]
            if text in _SLUR_STARTS:
                continue
            if mark.kind != "grace" and not _ORNAMENT.fullmatch(text):
                is_direction = mark.kind in ("chord", "dynamic", "text")
                (following if is_direction else sounding).marks.append(mark)
            elif not sounding.heads or (mark.kind == "grace" and sounding.graces):
                is_complete = False
            elif all(document[other] != text for other in sounding.marks):
                sounding.marks.append(mark)
                own = (head for head in event.graces if mark.start < head.start < mark.stop)
                sounding.graces += [NewHead.kept(head, event) for head in own]
    _move_slurs(document, old, [each for each in new if each.heads] or new)
    return is_complete


def keep_lower_notes(old: Sequence[Event], new: Sequence[NewEvent]) -> bool:
    """Put the lower notes of double stops under the new notes, and say whether all have a place.

    One is struck where it was, and tied on under any new notes that end before it does.
    """
    under: list[NewHead] = []
    placed = 0
    for each in new:
        host, item = each.host, each.item
        assert item
        end = each.offset + item.piece.duration
        is_struck = each.offset == host.offset
        if is_struck:
            lower = [] if item.ends_tie else sorted(host.heads, key=lambda head: head.pitch)[:-1]
        else:
            lower = [h for h in host.heads if end <= host.end and any(h is u.old for u in under)]
        lower = [head for head in lower if each.heads and head.pitch < each.heads[0].pitch]
        for head in () if is_struck else under:
            head.is_held = head.old in lower
        under = [NewHead(head.position, head.alter, host.context, head) for head in lower]
        for head in under if end == host.end else ():
            head.is_held = bool(head.old and head.old.note and head.old.note.starts_tie)
        each.heads[:0] = under
        placed += len(under) * is_struck
    return placed == sum(len(event.heads[1:]) for event in old)


def _move_slurs(document: Document, old: Sequence[Event], notes: Sequence[NewEvent]) -> None:
    """A slur runs between the notes nearest to its old ends. Over one note, it is gone."""
    offsets = [each.offset for each in notes]
    opened: list[tuple[int, Symbol]] = []
    for event in old:
        first = max(bisect_right(offsets, event.offset) - 1, 0)
        opened += [(first, mark) for mark in event.marks if document[mark] in _SLUR_STARTS]
        last = max(bisect_left(offsets, event.end) - 1, 0)
        for _ in event.slur_ends:
            if not opened:
                notes[last].slur_ends += 1
            elif (start := opened.pop())[0] < last:
                _open_slur(notes[start[0]], start[1])
                notes[last].slur_ends += 1
    for first, mark in opened:
        _open_slur(notes[first], mark)


def _open_slur(note: NewEvent, mark: Symbol) -> None:
    """Put a slur's `(` where it stood among the note's other marks."""
    later = (index for index, other in enumerate(note.marks) if other.start > mark.start)
    note.marks.insert(next(later, len(note.marks)), mark)
