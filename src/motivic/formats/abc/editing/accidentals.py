"""Which notes of an edited measure need an accidental.

Programs differ on whether an accidental reaches other octaves. A new note gets one wherever that
would matter, and so does an old note that the edit would otherwise change for any of them.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from motivic.formats.abc.editing.places import Context, Event, Head, Patch, Position, pitch_at
from motivic.formats.abc.fields import WrittenKey
from motivic.formats.abc.typeset import SIGNS, pitch_text
from motivic.music.note import Spelling

_NATURALS = {letter: Spelling.parse(letter).fifths for letter in "ABCDEFG"}


@dataclass(slots=True, eq=False)
class NewHead:
    """A letter of the edited measure."""

    position: Position
    alter: int
    context: Context
    #: The old letter whose place it takes, and whether it is that one unchanged.
    old: Head | None = None
    is_kept: bool = False
    #: Whether a tie leads into it.
    is_tied: bool = False
    #: Whether it is a lower note of a new chord that is tied to the next.
    is_held: bool = False
    #: An alteration that a tie which leads nowhere might give it.
    stray_tie: int | None = None
    #: Set by `mark_accidentals`, unless it is there already.
    accidental: str = ""

    @classmethod
    def kept(cls, head: Head, event: Event) -> "NewHead":
        is_tied = head.note is not None and head.position in event.tied
        return cls(
            head.position,
            head.alter,
            event.context,
            head,
            True,
            is_tied,
            accidental=head.accidental,
        )

    @classmethod
    def named(cls, name: Spelling, pitch: int, context: Context) -> "NewHead":
        """A note by its written name and written pitch."""
        return cls((name.letter, name.octave(pitch)), name.alter, context)

    @property
    def pitch(self) -> int:
        return pitch_at(self.position, self.alter)

    @property
    def text(self) -> str:
        return self.accidental + pitch_text(*self.position)


def name_of(head: Head) -> Spelling:
    return Spelling(_NATURALS[head.position[0]] + 7 * head.alter)


class _Bar:
    """The accidentals so far in a bar."""

    def __init__(self) -> None:
        self._key: WrittenKey | None = None
        self._by_position: dict[Position, int] = {}
        self._by_letter: dict[str, int] = {}

    def implied(self, position: Position, context: Context) -> tuple[int, int]:
        """What a bare letter means by the file's own rule, and if accidentals reach all octaves."""
        if context.key is not self._key:
            self._key, self._by_position, self._by_letter = context.key, {}, {}
        signed = context.key.alters.get(position[0], 0) if context.key else 0
        anywhere = self._by_letter.get(position[0], signed)
        own = {"not": signed, "pitch": anywhere}.get(context.propagation)
        return self._by_position.get(position, signed) if own is None else own, anywhere

    def add(self, position: Position, alter: int) -> None:
        self._by_position[position] = self._by_letter[position[0]] = alter


def mark_accidentals(heads: Iterable[NewHead], old_events: Iterable[Event] = ()) -> None:
    """Give accidentals to a measure's letters, which come in the order of the text."""
    bar, was_implied = _Bar(), {}
    for event in old_events:
        for old in (*event.graces, *event.heads):
            was_implied[old] = bar.implied(old.position, event.context)
            if old.accidental:
                bar.add(old.position, old.alter)

    bar = _Bar()
    for head in heads:
        own, anywhere = bar.implied(head.position, head.context)
        if head.is_kept and head.old:
            is_new_risk = anywhere not in (head.alter, was_implied[head.old][1])
            needed = not head.is_tied and (own != head.alter or is_new_risk)
        else:
            needed = {own, anywhere, head.stray_tie} - {None} != {head.alter}
        if needed and not head.accidental:
            head.accidental = SIGNS[head.alter]
        if head.accidental:
            bar.add(head.position, head.alter)


def respelled(heads: Iterable[NewHead]) -> list[Patch]:
    """A patch for each old letter that now has another text."""
    return [
        Patch(head.old.start, head.old.stop, head.text + head.old.length)
        for head in heads
        if head.old and not (head.is_kept and head.accidental == head.old.accidental)
    ]
