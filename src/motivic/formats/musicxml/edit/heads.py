"""Noteheads at written pitch, and which of them show an accidental."""

from collections.abc import Iterator
from dataclasses import dataclass
from operator import itemgetter
from typing import NamedTuple
from xml.etree.ElementTree import Element

from motivic.formats.musicxml import markup
from motivic.formats.musicxml.edit.patch import Patch
from motivic.formats.musicxml.values import decimal, number, read_pitch
from motivic.formats.notation.spelling import Accidentals
from motivic.music import Key
from motivic.music.note import STEPS, Spelling

_LETTERS = {letter: Spelling.parse(letter).fifths for letter in STEPS}


@dataclass(eq=False, slots=True)
class Head:
    """A notehead, at written pitch."""

    name: Spelling
    pitch: int
    ends_tie: bool = False
    starts_tie: bool = False
    shows_accidental: bool = False
    tablature: str = ""


def has_pitch(note: Element) -> bool:
    """Whether a note has a pitch that can be read. That of a grace or cue note is unchecked."""
    if (pitch := note.find("pitch")) is None:
        return False
    is_named = pitch.findtext("step", "").strip().upper() in STEPS
    return is_named and decimal(pitch.findtext("octave")) is not None


def read_head(note: Element) -> Head:
    pitch = note.find("pitch")
    assert pitch is not None
    kinds = {tie.get("type") for tie in (*note.iter("tie"), *note.iter("tied"))}
    starts_tie = "start" in kinds or "continue" in kinds
    return Head(_read_spelling(pitch), read_pitch(pitch), "stop" in kinds, starts_tie)


def _read_spelling(pitch: Element) -> Spelling:
    letter = _LETTERS[pitch.findtext("step", "").strip().upper()]
    return Spelling(letter + 7 * max(-2, min(int(number(pitch, "alter", 0)), 2)))


class Placed(NamedTuple):
    """A notehead in a measure. Sorting puts grace notes before the notes that they lead to."""

    time: float
    is_main: bool
    staff: int
    key: Key
    head: Head
    #: None for a new note.
    note: Element | None


def needed_accidentals(heads: list[Placed]) -> Iterator[tuple[Placed, bool]]:
    staves: dict[int, Accidentals] = {}
    for placed in sorted(heads, key=itemgetter(0, 1)):
        if placed.staff not in staves:
            staves[placed.staff] = Accidentals()
        name, pitch, is_tied = placed.head.name, placed.head.pitch, placed.head.ends_tie
        yield (
            placed,
            staves[placed.staff].needed(name, name.octave(pitch), placed.key, tied=is_tied),
        )


def set_accidentals(
    patch: Patch, old: list[Placed], changed: dict[Element, Head | None], added: list[Placed]
) -> None:
    """Mark a measure's accidentals after some notes were changed, removed (None) or added.

    An unchanged note gains or loses one only if its need for one has changed.
    """
    if _are_in_key([*old, *added], changed):
        return
    before = {placed.note: placed.head for placed in old}
    now = [*added]
    for placed in old:
        if placed.note not in changed:
            now.append(placed)
        elif head := changed[placed.note]:
            now.append(placed._replace(head=head))
    for (*_, head, note), is_needed in needed_accidentals(now):
        if note is None:
            head.shows_accidental = is_needed
        elif (was := before[note]).pitch != head.pitch or (
            is_needed != was.shows_accidental and is_needed == (note.find("accidental") is None)
        ):
            patch.put(note, "accidental", markup.accidental(head.name) if is_needed else "")


def _are_in_key(heads: list[Placed], changed: dict[Element, Head | None]) -> bool:
    """Whether no note has an accidental or can need one, before the change or after it."""
    for _, _, _, key, head, note in heads:
        new = None if note is None else changed.get(note)
        if not -1 <= head.name.fifths - key.fifths <= 5:
            return False
        if new and note is not None:
            is_shown = note.find("accidental") is not None
            if is_shown or not -1 <= new.name.fifths - key.fifths <= 5:
                return False
    return True
