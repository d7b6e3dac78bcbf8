"""Signs that would hide new notes: rests of several bars, slashes and bar repeats."""

from motivic.formats.musicxml import markup
from motivic.formats.musicxml.edit.patch import Patch, attributes_text
from motivic.formats.musicxml.edit.score import OpenScore, Part
from motivic.formats.musicxml.markup import element
from motivic.formats.musicxml.values import number


def end_multiple_rests(patch: Patch, part: Part, filled: set[int]) -> None:
    """Print a long rest bar by bar if one of its bars now has notes."""
    for index, style in part.styles:
        stop = min(index + int(number(style, "multiple-rest", 0)), len(part.measures))
        if not filled.isdisjoint(range(index, stop)):
            patch.remove(style)


def interrupt_slashes(patch: Patch, part: Part, changed: set[int]) -> None:
    """Show the notes of changed measures that are printed as slashes. The others keep theirs."""
    for tag in ("slash", "beat-repeat"):
        signs = [(i, style, sign) for i, style in part.styles for sign in style.findall(tag)]
        stops = [index for index, _, _ in signs[1:]] + [len(part.measures)]
        for (first, style, sign), stop in zip(signs, stops, strict=False):
            if sign.get("type") != "start":
                continue
            ending = f'<measure-style{attributes_text(style.attrib)}><{tag} type="stop"/>'
            texts = patch.source(style), f"{ending}</measure-style>"
            if first in changed:
                patch.remove(style)
            for index in range(first + 1, stop):
                if (is_changed := index in changed) != (index - 1 in changed):
                    patch.prepend(part.measures[index], element("attributes", texts[is_changed]))


def without_bar_repeats(score: OpenScore, signs: frozenset[tuple[int, int]]) -> bytes:
    """The score with notes in place of some bar-repeat signs, each named by part and measure."""
    patch = score.patch()
    for place, index in signs:
        part = score.parts[place]
        repeats = part.reader.bar_repeats
        patch.remove(*part.measures[index].findall("attributes/measure-style[measure-repeat]"))
        if index + 1 not in repeats.shown:
            for measure in part.measures[index + 1 : index + 2]:
                patch.remove(*measure.findall("attributes/measure-style[measure-repeat]"))
        for staff in repeats.shown[index]:
            origin = index
            while (origin, staff) in repeats.copied:
                origin = repeats.shown[origin][staff]
            if origin != index:
                _copy_notes(score, patch, part, origin, index, staff)
    return patch.result()


def _copy_notes(
    score: OpenScore, patch: Patch, part: Part, origin: int, index: int, staff: int
) -> None:
    old = [event for event in part.events(index) if staff in (0, event.staff)]
    unit, has_chords = part.setups[index + 1].divisions, part.measures[index].find("harmony")
    time, texts = old[0].start if old else part.reader.cursors[index][-1], []
    for child, start, end in part.timed(origin):
        is_note = child.tag == "note" and staff in (0, number(child, "staff", 1))
        if is_note or (child.tag == "harmony" and has_chords is None):
            copy = score.patch()
            copy.remove(*child.findall("lyric"))
            copy.remove_ids(child)
            texts += [markup.move((start - time) * unit), copy.result(child).decode()]
            time = end
    if not old:
        part.add_at_end(patch, index, *texts)
        return
    patch.before(old[0].notes[0], *texts, markup.move((old[0].end - time) * unit))
    for event in old[1:]:
        patch.before(event.notes[0], markup.move((event.end - event.start) * unit))
    patch.remove(*(note for event in old for note in event.notes))
