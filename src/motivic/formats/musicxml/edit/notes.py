"""New notes, and the changes to a written note that a new pitch or tie needs."""

from dataclasses import dataclass, field
from fractions import Fraction
from xml.etree.ElementTree import Element

from motivic.formats.musicxml import markup
from motivic.formats.musicxml.edit.heads import Head
from motivic.formats.musicxml.edit.patch import Patch
from motivic.formats.musicxml.edit.score import (
    Setup,
    StaffSetup,
)
from motivic.formats.musicxml.values import number, read_pitch

#: Marks that are only right for the pitch that they were written for.
_PITCH_MARKS = {"string", "fret", "fingering", "open-string", "harmonic", "accidental-mark"}


@dataclass(eq=False, slots=True)
class NewNote:
    """A note, a chord or, with no heads, a rest. Its strings are the text of its children."""

    start: Fraction
    end: Fraction
    heads: list[Head]
    kind: str
    ratio: str
    bracket: str
    voice: str
    staff: int
    setup: Setup
    attributes: str = ""
    instrument: str = ""
    stem: str = ""
    beams: str = ""
    lyrics: str = ""
    #: The marks that it takes over from replaced notes.
    marks: list[Element] = field(default_factory=list)
    is_bar_rest: bool = False

    def text(self, duration: int, marks: str) -> str:
        """Its `<note>` elements, given its length in divisions and the text of its marks."""
        length = f"<duration>{duration}</duration>"
        voice = f"{self.instrument}{markup.voice(self.voice)}{self.kind}"
        staff = f"<staff>{self.staff}</staff>" if self.setup.staves > 1 else ""
        if not self.heads:
            rest = '<rest measure="yes"/>' if self.is_bar_rest else "<rest/>"
            children = f"{rest}{length}{voice}{self.ratio}{staff}{_notations(self.bracket + marks)}"
            return f"<note{self.attributes}>{children}</note>"
        text, chord, beams, marks, lyrics = "", "", self.beams, self.bracket + marks, self.lyrics
        for head in self.heads:
            ties = head.ends_tie, head.starts_tie
            accidental = markup.accidental(head.name) if head.shows_accidental else ""
            text += (
                f"<note{self.attributes}>{chord}{markup.pitch(head.name, head.pitch)}{length}"
                f"{markup.ties('tie', *ties)}{voice}{accidental}{self.ratio}{self.stem}{staff}"
                f"{beams}{_notations(markup.ties('tied', *ties) + marks + head.tablature)}"
                f"{lyrics}</note>"
            )
            chord, beams, marks, lyrics = "<chord/>", "", "", ""
        return text


def _notations(marks: str) -> str:
    return f"<notations>{marks}</notations>" if marks else ""


def set_pitch(patch: Patch, note: Element, head: Head, staff: StaffSetup) -> None:
    """Give a note a new pitch, and on tablature a new fret. Its fingering goes."""
    patch.put(note, "pitch", markup.pitch(head.name, head.pitch))
    if "default-y" in note.attrib:
        patch.set(note, "default-y", None)
    for notations in note.findall("notations"):
        for group in notations:
            stale = [mark for mark in group.iter() if mark.tag in _PITCH_MARKS]
            patch.remove(*([group] if stale and len(stale) == len(group) else stale))
    if staff.is_tablature and (frets := tablature_marks(note, staff, head.pitch)):
        _add_notation(patch, note, frets)


def set_ties(patch: Patch, note: Element, head: Head) -> None:
    ties = head.ends_tie, head.starts_tie
    patch.put(note, "tie", markup.ties("tie", *ties))
    patch.remove(*(tied for tied in note.iter("tied") if tied.get("type") != "let-ring"))
    if any(ties):
        _add_notation(patch, note, markup.ties("tied", *ties))


def _add_notation(patch: Patch, note: Element, mark: str) -> None:
    if (notations := note.find("notations")) is not None:
        patch.prepend(notations, mark)
    else:
        patch.add(note, "notations", _notations(mark))


def tablature_marks(note: Element, staff: StaffSetup, pitch: int) -> str:
    """The string and fret of a new pitch, near where an old note was played, if there is one."""
    old = int(number(note, ".//fret", 0))
    # Programs differ on whether the pitch is written an octave above the tuning.
    played = staff.strings.get(int(number(note, ".//string", 0)))
    if played is not None and (was := note.find("pitch")) is not None:
        pitch += 12 * round((played + old - read_pitch(was)) / 12)
    frets = {s: pitch - low for s, low in staff.strings.items() if 0 <= pitch - low <= 24}
    if not frets:
        return ""
    string = min(frets, key=lambda each: abs(frets[each] - old))
    return f"<technical><string>{string}</string><fret>{frets[string]}</fret></technical>"
