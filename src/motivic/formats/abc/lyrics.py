"""Lining a `w:` line of lyrics, or an `s:` line of symbols, up with its notes, and writing one."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from motivic.formats.abc.book import Line
from motivic.formats.abc.fields import read_text
from motivic.formats.notation.layout import Item
from motivic.formats.notation.measures import MAX_VERSES, Measure, Sung, WrittenNote
from motivic.io.text import one_line

#: What goes with one note, or a sign that skips a note or the rest of a bar, with the space after.
_PIECES = {
    "w": re.compile(r"(?:(?P<text>(?:\\.|[^\s\\_*|-])++-?)|[-_*|])\s*+"),
    "s": re.compile(r'(?:(?P<text>(?:"[^"]*+"|![^!]*+!|[^\s_*|-])++)|[-_*|])\s*+'),
}
_SPECIAL = re.compile(r"[\\%_*|~-]|&(?=#?\w+;)")
#: ABC has no short way to write these in a syllable.
_ESCAPES = {sign: f"\\u{ord(sign):04x}" for sign in "_*|~\\"}
#: With more pieces than this for each note of the last line of music, a verse covers earlier lines.
_MOST_PIECES_A_NOTE = 1.5


class Slot(NamedTuple):
    """A note or chord that can take a syllable. Each note of a tie is one."""

    note: WrittenNote
    measure: Measure
    #: How many barlines, and how many lines of music, the voice has before it.
    bar: int
    line: int


class Piece(NamedTuple):
    """A syllable, a group of symbols or a sign, in a `w:` or `s:` line."""

    #: As it is typed, with the space after it, and where that starts in the file's text.
    typed: str
    start: int
    #: The syllable or symbols. Empty for a sign.
    text: str
    #: Its note. None for a `|`, and for what is left over after the last note.
    slot: Slot | None
    #: The bar that it is in, or that a `|` ends.
    bar: int
    line: Line


@dataclass(slots=True)
class Verse:
    """A `w:` or `s:` line, with the lines that continue it."""

    kind: str
    #: From 1, among the lines of its kind under the same music.
    number: int
    #: The lines of music that it lies under, counted as in `Slot`.
    music: range
    lines: list[Line] = field(default_factory=list)
    pieces: list[Piece] = field(default_factory=list)


class Underlay:
    """One voice's notes, and the verses that have been lined up with them."""

    def __init__(self) -> None:
        self.verses: list[Verse] = []
        #: The notes since the last verse.
        self.slots: list[Slot] = []
        #: The barlines so far, and the number of the current line of music.
        self.bar = self.line = 0
        self._line_ended = False
        #: The current line's first slot, and the barlines before that line.
        self._line_start = self._bars_before = 0
        #: The latest verse of each kind under the current line, and the slot where they start.
        self._latest: dict[str, Verse] = {}
        self._first = 0
        #: The slot and the bar that the latest verse has reached.
        self._next = self._next_bar = 0

    def add(self, note: WrittenNote, measure: Measure) -> None:
        self.resume()
        self.slots.append(Slot(note, measure, self.bar, self.line))

    def barline(self) -> None:
        self.resume()
        self.bar += 1

    def resume(self) -> None:
        """More music follows. After a verse or the end of a line, it starts a new line."""
        if self._latest:
            self.slots, self._latest, self._line_ended = [], {}, True
        if self._line_ended:
            self._line_start, self._bars_before = len(self.slots), self.bar
            self.line += 1
        self._line_ended = False

    def end_line(self) -> None:
        self._line_ended = True

    def add_verse(self, line: Line, *, continued: bool) -> None:
        """Give the syllables of a `w:` line to their notes."""
        last = None
        for piece in self.align("w", line, continued=continued):
            if piece.text and piece.slot:
                last = piece.slot.note
                last.lyrics += (Sung(*read_syllable(piece.text), self._latest["w"].number),)
            elif piece.typed[0] == "-" and last:
                last.lyrics = (*last.lyrics[:-1], last.lyrics[-1]._replace(hyphen=True))

    def align(self, kind: str, line: Line, *, continued: bool) -> list[Piece]:
        """Pair a line's pieces with the last line of music, or with all since the last verse."""
        found = list(_PIECES[kind].finditer(line.value.removesuffix("\\")))
        slots, verse = self.slots, self._latest.get(kind)
        if not self._latest:
            count = sum(match[0][0] != "|" for match in found)
            fits = count <= _MOST_PIECES_A_NOTE * (len(slots) - self._line_start)
            self._first = self._line_start if fits else 0
        if not (continued and verse):
            self._next, self._next_bar, first_line = self._first, self._bars_before, self.line
            if self._first < self._line_start:
                self._next_bar, first_line = slots[0].bar, slots[0].line
            verse = Verse(kind, verse.number + 1 if verse else 1, range(first_line, self.line + 1))
            self._latest[kind] = verse
            self.verses.append(verse)
        pieces, start = [], line.value_span[0]
        for match in found if verse.number <= MAX_VERSES else ():
            is_barline = match[0][0] == "|"
            slot = None if is_barline or self._next >= len(slots) else slots[self._next]
            bar = slot.bar if slot else self._next_bar
            pieces.append(
                Piece(match[0], start + match.start(), match["text"] or "", slot, bar, line)
            )
            self._next_bar = bar + is_barline
            self._next += not is_barline
            while self._next < len(slots) and slots[self._next].bar < self._next_bar:
                self._next += 1
        verse.lines.append(line)
        verse.pieces += pieces
        return pieces


def reaching_back(verse: str, last_notes: int) -> str:
    """A `w:` line with enough skips to be read as covering more than the last line of music."""
    count = sum(match[0][0] != "|" for match in _PIECES["w"].finditer(verse))
    return verse + " *" * (int(_MOST_PIECES_A_NOTE * last_notes) + 1 - count)


def read_syllable(typed: str) -> tuple[str, bool]:
    """A syllable's text, and whether a hyphen follows it."""
    hyphen = typed.endswith("-") and not typed.endswith("\\-")
    text = re.sub(r"(?<!\\)~", " ", typed[:-1] if hyphen else typed)
    return read_text(text.replace("\\-", "-")), hyphen


def verse_lines(items: Sequence[Item]) -> Iterator[str]:
    """The `w:` lines for a line of music."""
    notes = [item for item in items if item.note]
    last = max((each.verse for item in notes for each in item.lyrics), default=0)
    for verse in range(1, last + 1):
        text = ""
        for item in notes:
            syllable = next((each for each in item.lyrics if each.verse == verse), None)
            if syllable:
                text += syllable_text(syllable.text, hyphen=syllable.hyphen)
            else:
                text += skip_text(text, is_held=verse in item.in_melisma)
        yield "w:" + text.rstrip("* ")


def syllable_text(text: str, *, hyphen: bool) -> str:
    """A syllable as it is typed, with the hyphen or space after it."""
    if not (text := one_line(text)):
        return "* "
    escaped = _SPECIAL.sub(lambda sign: _ESCAPES.get(sign[0], "\\" + sign[0]), text)
    return escaped.replace(" ", "~") + ("-" if hyphen else " ")


def skip_text(before: str, *, is_held: bool) -> str:
    """The sign for a note without a syllable, after the text `before`.

    A melisma has a line, `_`, if its word has ended, and otherwise goes on with hyphens.
    """
    if not is_held or not before:
        return "* "
    return "-" if before.endswith("-") and not before.endswith("\\-") else "_ "
