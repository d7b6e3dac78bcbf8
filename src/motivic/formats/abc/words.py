"""Lyrics: laying a `w:` line under its notes, and writing one."""

import re
from collections.abc import Iterator, Sequence

from motivic.formats.abc.fields import read_text
from motivic.formats.notation.measures import MAX_VERSES, Sung, WrittenNote
from motivic.io.text import one_line
from motivic.music import Syllable

_PIECE = re.compile(r"((?:\\.|[^\s\\_*|-])++)(-?)|([-_*|])")
_SPECIAL = re.compile(r"[\\%_*|~-]|&(?=#?\w+;)")


class Underlay:
    """One voice's notes, as they wait for their words."""

    def __init__(self) -> None:
        #: Each note since the last words, with the number of barlines before it.
        self._notes: list[tuple[WrittenNote, int]] = []
        #: Where the latest line of music starts among them, and where the words do.
        self._line = self._first = 0
        self._line_ended = False
        #: The barlines so far, and those before the latest line of music.
        self._bars = self._bars_before = 0
        #: The verse that was laid last, and the note and the bar that it has come to.
        self._verse = self._next = self._bar = 0

    def add(self, note: WrittenNote) -> None:
        self._go_on()
        self._notes.append((note, self._bars))

    def barline(self) -> None:
        self._go_on()
        self._bars += 1

    def _go_on(self) -> None:
        if self._verse:
            self._notes, self._verse, self._line_ended = [], 0, True
        if self._line_ended:
            self._line, self._bars_before = len(self._notes), self._bars
        self._line_ended = False

    def end_line(self) -> None:
        self._line_ended = True

    def lay(self, text: str, *, goes_on: bool = False) -> None:
        """Lay a verse under the last line of music, or under all since the last words if longer."""
        pieces = _PIECE.findall(text.removesuffix("\\"))
        if not self._verse:
            fits = sum(sign != "|" for _, _, sign in pieces) <= 1.5 * (
                len(self._notes) - self._line
            )
            self._first = self._line if fits else 0
        if not (goes_on and self._verse):
            self._verse, self._next = self._verse + 1, self._first
            whole_line = self._first == self._line
            self._bar = self._bars_before if whole_line else self._notes[0][1]
        notes, laid = self._notes, None
        for word, hyphen, sign in pieces if self._verse <= MAX_VERSES else ():
            if sign == "|":
                self._bar += 1
                while self._next < len(notes) and notes[self._next][1] < self._bar:
                    self._next += 1
                continue
            if self._next < len(notes):
                self._bar = notes[self._next][1]
            if word and self._next < len(notes):
                plain = read_text(re.sub(r"(?<!\\)~", " ", word).replace("\\-", "-"))
                laid = notes[self._next][0]
                laid.lyrics += (Sung(plain, bool(hyphen), self._verse),)
            elif sign == "-" and laid:
                laid.lyrics = (*laid.lyrics[:-1], laid.lyrics[-1]._replace(hyphen=True))
            self._next += 1


def lines(notes: Sequence[Sequence[Syllable]]) -> Iterator[str]:
    """The `w:` lines for a line of music, given the syllables of each of its written notes."""
    for verse in range(1, max((each.verse for held in notes for each in held), default=0) + 1):
        sung = (next((each for each in held if each.verse == verse), None) for held in notes)
        yield "w:" + "".join(map(_written, sung)).rstrip("* ")


def _written(syllable: Syllable | None) -> str:
    if syllable is None or not (text := one_line(syllable.text)):
        return "* "
    escaped = _SPECIAL.sub(lambda sign: _ESCAPES.get(sign[0], "\\" + sign[0]), text)
    return escaped.replace(" ", "~") + ("-" if syllable.hyphen else " ")


#: ABC has no short way to write these in a syllable.
_ESCAPES = {sign: f"\\u{ord(sign):04x}" for sign in "_*|~\\"}
