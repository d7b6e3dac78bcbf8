"""Editing a tune's title, credits, instrument, tempos and dynamics."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from fractions import Fraction
from itertools import takewhile
from operator import attrgetter

from motivic.formats.abc.book import MELODY_DIRECTIVE, Line
from motivic.formats.abc.editing.document import Document
from motivic.formats.abc.editing.places import Event, Patch, deleted
from motivic.formats.abc.fields import read_credit
from motivic.formats.abc.typeset import field_text, tempo_text
from motivic.formats.abc.write import credit_line
from motivic.formats.notation.dynamics import dynamic_marks
from motivic.music import Meter, Tune, value_at
from motivic.music.note import DEFAULT_VELOCITY

_QUOTED = re.compile(r'"[^"]*"')


def with_text_fields(document: Document, tune: Tune, reading: Tune) -> Document:
    """Change the title and credits, where the tune's differ from those that were read."""
    lines, patches = document.entry.lines, []
    title = next((line for line in lines if line.name == "T" and line.value), None)
    title = title or next((line for line in lines if line.name == "T"), None)
    opening = next(line for line in lines if line.text and line.name != "X")
    if tune.title != reading.title:
        text = field_text(tune.title)
        if title:
            patches += [Patch(*title.value_span, text), *_continuations(document, title)]
        else:
            patches.append(document.lines_before(opening, [f"T:{text}"]))
    if tune.credits != reading.credits:
        for line in lines:
            credit = line.name and read_credit(line.name, line.value)
            if credit and credit not in tune.credits:
                patches += [document.without(line), *_continuations(document, line)]
        added = [credit_line(credit) for credit in tune.credits if credit not in reading.credits]
        after = next(
            (x for x in lines if title and x.start > title.start and x.name not in ("T", "+")),
            opening,
        )
        patches.append(document.lines_before(after, added))
    return document.patched(patches)


def _continuations(document: Document, field: Line) -> Iterator[Patch]:
    later = document.entry.lines[document.entry.lines.index(field) + 1 :]
    return map(document.without, takewhile(lambda line: line.name == "+", later))


def with_program(document: Document, tune: Tune) -> Document:
    """Set the melody's instrument just before its first note, where that overrides any other."""
    voice, directive = document.voice, f"MIDI program {tune.program}"
    first = voice.texts[0].events[0]
    if len(document.voices) == 1:
        own = (x for x in document.entry.lines if x.name == "I" and x.start < first.start)
        for line in reversed([x for x in own if re.fullmatch(r"MIDI[ =]+program +\d+", x.value)]):
            return document.patched([Patch(*line.value_span, directive)])
        return document.patched([document.lines_before(voice.lines[0], ["%%" + directive])])
    start = _before_marks(first)
    return document.patched([Patch(start, start, f"[I:{directive}]")])


def with_melody_marked(document: Document) -> Document:
    """Name the melody's voice in a directive, which other programs pass over."""
    directive = f"%%{MELODY_DIRECTIVE} {document.melody[0]}"
    return document.patched([document.lines_before(_end_of_header(document), [directive])])


def _end_of_header(document: Document) -> Line:
    first = min(voice.lines[0].start for voice in document.voices.values())
    return next(line for line in document.entry.lines if line.name == "K" or line.start == first)


def with_tempos(document: Document, tune: Tune) -> Document:
    """Give each `Q:` field the tempo of its place, and add one for each change that has none."""
    patches, marked = [], set()

    def retype(span: tuple[int, int], time: Fraction, meter: Meter | None) -> None:
        marked.add(time)
        if (tempo := value_at(tune.tempos, time)) != value_at(document.reading.tempos, time):
            words = _QUOTED.findall(document.text[slice(*span)])
            patches.append(Patch(*span, " ".join([*words, tempo_text(tempo, meter or Meter())])))

    fields = [f for voice in document.voices.values() for f in voice.fields if f.name == "Q"]
    for field in fields:
        if (time := document.first_time(field.measure, field.offset)) is not None:
            retype(
                field.value,
                time if field.measure or field.offset else Fraction(0),
                field.context.meter,
            )
    lines, in_voices = document.entry.lines, {field.value for field in fields}
    for line in lines:
        if line.name == "Q" and line.value_span not in in_voices:
            retype(line.value_span, Fraction(0), tune.meter)
    if 0 not in marked:
        text = f"Q:{tempo_text(tune.tempo, tune.meter)}"
        patches.append(document.lines_before(_end_of_header(document), [text]))

    # A change without a field waits for the next note. In a repeat, the first pass decides.
    events = _first_passes(document)
    times, played = sorted(events), document.reading.measures
    for time, tempo in {*tune.tempos[1:]} - {*document.reading.tempos}:
        measure = played[max(bisect_right(played, time, key=attrgetter("start")) - 1, 0)]
        is_first = document.passes[measure.written][0] is measure
        if is_first and time not in marked and time <= times[-1]:
            start = _before_marks(events[times[bisect_left(times, time)]])
            text = f"[Q:{tempo_text(tempo, value_at(tune.meters, time))}]"
            patches.append(Patch(start, start, text))
    return document.patched(patches)


def has_new_dynamics(tune: Tune, reading: Tune) -> bool:
    """Whether loudness was changed on purpose, rather than carried along by notes that moved."""
    old, new = ([note.velocity for note in each.notes] for each in (reading, tune))
    if old == new:
        return False
    is_same_melody = [note[:3] for note in tune.notes] == [note[:3] for note in reading.notes]
    return is_same_melody or not {*new} <= {*old, DEFAULT_VELOCITY}


def with_dynamics(document: Document, tune: Tune) -> Document:
    """Replace the melody's dynamic marks by those of the tune's velocities."""
    events, barlines = _first_passes(document), [bar.start for bar in tune.bars]
    bars = [bisect_right(barlines, note.start) for note in tune.notes]
    marks = dynamic_marks([note.velocity for note in tune.notes], bars)
    patches = deleted(s for each in events.values() for s in each.directions if s.kind == "dynamic")
    wanted = written = "mf"
    for index, note in enumerate(tune.notes):
        wanted = marks.get(index, wanted)
        if wanted != written and (event := events.get(note.start)):
            patches.append(Patch(event.start, event.start, f"!{wanted}!"))
            written = wanted
    return document.patched(patches)


def _first_passes(document: Document) -> dict[Fraction, Event]:
    """The melody's events by the time at which each is first played."""
    return {
        time: event
        for index, text in enumerate(document.voice.texts)
        for event in text.events
        if event.layer == document.melody[1]
        and (time := document.first_time(index, event.offset)) is not None
    }


def _before_marks(event: Event) -> int:
    return min([event.start, *(symbol.start for symbol in (*event.marks, *event.rhythm))])
