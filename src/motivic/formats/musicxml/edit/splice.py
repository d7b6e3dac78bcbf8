"""Writing a part's new notes into its measures, with all else staying at its time."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from xml.etree.ElementTree import Element

from motivic.formats.musicxml import markup
from motivic.formats.musicxml.edit.heads import Placed, set_accidentals
from motivic.formats.musicxml.edit.line import MelodyLine
from motivic.formats.musicxml.edit.melody import Changes, LineEditor
from motivic.formats.musicxml.edit.notes import NewNote
from motivic.formats.musicxml.edit.patch import Patch, attributes_text
from motivic.formats.musicxml.edit.score import OpenScore, Part
from motivic.formats.musicxml.edit.styles import end_multiple_rests, interrupt_slashes
from motivic.formats.musicxml.values import decimal
from motivic.formats.notation.edits import MeasureEdit


def edit_notes(
    score: OpenScore, patch: Patch, lines: Sequence[MelodyLine], edits: Mapping[int, MeasureEdit]
) -> None:
    """Make the edits in the melody's line, which is the first, and in those that double it."""
    changes: dict[Part, dict[int, Changes]] = defaultdict(lambda: defaultdict(Changes))
    dropped: set[Element] = set()
    for line in lines:
        editor = LineEditor(patch, line, dropped)
        for index, edit in sorted(edits.items()):
            own = edit if line is lines[0] else replace(edit, lyrics=None)
            editor.edit(index, own, changes[line.part][index], has_beams=score.has_beams)
    for part, by_measure in changes.items():
        dropped |= {part.partners[mark] for mark in dropped if mark in part.partners}
        _write_part(patch, part, by_measure, dropped)
    patch.remove(*dropped)
    filled = {index for index, edit in edits.items() if edit.spans}
    for part in score.parts if filled else ():
        end_multiple_rests(patch, part, filled)
    for part in changes:
        interrupt_slashes(patch, part, {*edits})


def _write_part(
    patch: Patch, part: Part, changes: Mapping[int, Changes], dropped: set[Element]
) -> None:
    new = {index: notes for index, each in changes.items() if (notes := each.new_notes)}
    factor = part.finer_divisions(
        (index, (time for note in notes for time in (note.start, note.end)))
        for index, notes in new.items()
    )
    for index, each in changes.items():
        added = [
            Placed(float(note.start), True, note.staff, staff.key, head, None)
            for note in new.get(index, ())
            if not (staff := note.setup.staff(note.staff)).is_tablature
            for head in note.heads
        ]
        if added or each.heads:
            set_accidentals(patch, part.placed(index), each.heads, added)
        if index in new:
            _Splice(patch, part, index, factor, dropped).write(each)
    part.rescale(patch, new, factor)


class _Splice:
    """Walks through a measure, keeping count of where the new text has got to in time."""

    def __init__(
        self, patch: Patch, part: Part, index: int, factor: int, dropped: set[Element]
    ) -> None:
        self._patch, self._part, self._index = patch, part, index
        self._factor, self._dropped = factor, dropped
        self._unit = float(part.setups[index + 1].divisions) * factor
        #: In the new divisions.
        self._time = 0

    def write(self, changes: Changes) -> None:
        patch = self._patch
        replaced = {event.notes[0]: notes for event, notes in changes.replaced.items()}
        gone = {note for event in changes.replaced for note in event.notes}
        for child, before, after in self._part.timed(self._index):
            if child in gone:
                patch.before(child, *map(self._note, replaced.get(child, ())))
                patch.remove(child)
                continue
            lag = self._count(before) - self._time
            if child.tag in ("harmony", "direction"):
                if lag:
                    self._delay(child, lag)
            elif child.tag == "backup" and lag:
                patch.replace(child, self._move_to(after))
            elif child.tag in ("note", "forward", "backup") and child.find("grace") is None:
                if lag:
                    patch.before(child, self._move_to(before))
                self._time = self._count(after)
        if changes.trailing:
            end = max(self._time, *(self._count(note.end) for note in changes.trailing))
            texts = [*map(self._note, changes.trailing)]
            self._part.add_at_end(patch, self._index, *texts, markup.move(end - self._time))

    def _count(self, time: Fraction) -> int:
        return round(float(time) * self._unit)

    def _move_to(self, time: Fraction) -> str:
        was, self._time = self._time, self._count(time)
        return markup.move(self._time - was)

    def _note(self, note: NewNote) -> str:
        move = self._move_to(note.start)
        was, self._time = self._time, self._count(note.end)
        marks = "".join(self._patch.source(m) for m in note.marks if m not in self._dropped)
        return move + note.text(self._time - was, marks)

    def _delay(self, mark: Element, lag: int) -> None:
        """Keep a chord or a direction at its time, which now falls within a note."""
        old = mark.find("offset")
        attributes = {} if old is None else dict(old.attrib)
        if old is None and mark.tag == "direction":
            attributes["sound"] = "yes"
        offset = (decimal(mark.findtext("offset")) or 0) * self._factor + lag
        text = f"<offset{attributes_text(attributes)}>{markup.decimal_text(offset)}</offset>"
        self._patch.put(mark, "offset", text)
