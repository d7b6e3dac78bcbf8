"""Finding things in a score that is being edited: its notes, their times, and what is in force."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache, cached_property, lru_cache
from itertools import accumulate
from math import lcm
from typing import NamedTuple
from xml.etree.ElementTree import Element

from motivic.formats.musicxml import markup
from motivic.formats.musicxml.edit.heads import (
    Head,
    Placed,
    has_pitch,
    needed_accidentals,
    read_head,
)
from motivic.formats.musicxml.edit.patch import Patch
from motivic.formats.musicxml.read import WrittenPart, reread
from motivic.formats.musicxml.values import decimal, number
from motivic.formats.notation.edits import CannotEditError
from motivic.music import Key
from motivic.music.note import STEPS, Spelling

#: Marks that have a start on one note and a stop on another.
SPANNERS = ("slur", "glissando", "slide", "wavy-line", "hammer-on", "pull-off", "tremolo")
_MOST_DERIVED = 2


class StaffSetup(NamedTuple):
    """What the attributes in force say about one staff."""

    #: The key as written.
    key: Key
    #: From written to sounding pitch, in semitones and along the line of fifths.
    semitones: int
    fifths: int
    is_tablature: bool
    #: The open pitch of each string, by the string's number.
    strings: dict[int, int]

    def written(self, name: Spelling) -> Spelling:
        """A sounding note's name on this staff, whose key may be an enharmonic one."""
        fifths = name.fifths - self.fifths
        fifths += 12 * ((fifths - self.key.fifths < -6) - (fifths - self.key.fifths > 10))
        return Spelling(fifths if -15 <= fifths <= 19 else (fifths + 3) % 12 - 3)


@dataclass(eq=False)
class Setup:
    """The children of `<attributes>` that are in force, by tag and staff. Staff 0 is all staves."""

    elements: dict[tuple[str, int], Element] = field(default_factory=dict)
    _staves: dict[int, StaffSetup] = field(default_factory=dict)

    def after(self, elements: Iterable[Element]) -> "Setup":
        """What is in force after some of a measure's children."""
        changes = [child for each in elements if each.tag == "attributes" for child in each]
        if not changes:
            return self
        found = dict(self.elements)
        for child in changes:
            if not (staff := int(decimal(child.get("number")) or child.tag == "clef")):
                found = {place: each for place, each in found.items() if place[0] != child.tag}
            found[child.tag, staff] = child
        return Setup(found)

    def find(self, tag: str, staff: int = 0) -> Element:
        """The element in force, or an empty one."""
        return self.elements.get((tag, staff), self.elements.get((tag, 0), Element(tag)))

    @cached_property
    def divisions(self) -> Fraction:
        return decimal(self.find("divisions").text) or Fraction(1)

    @cached_property
    def staves(self) -> int:
        return max(1, min(int(decimal(self.find("staves").text) or 1), 16))

    def staff(self, staff: int) -> StaffSetup:
        if staff not in self._staves:
            self._staves[staff] = self._read_staff(staff)
        return self._staves[staff]

    def _read_staff(self, staff: int) -> StaffSetup:
        transpose, details = self.find("transpose", staff), self.find("staff-details", staff)
        chromatic = round(number(transpose, "chromatic", 0))
        steps = int(number(transpose, "diatonic", round(chromatic * 7 / 12)))
        tunings = details.findall("staff-tuning")
        strings = {
            len(tunings) + 1 - int(decimal(each.get("line")) or 0): int(
                12 * (number(each, "tuning-octave", 0) + 1)
                + STEPS.get(each.findtext("tuning-step", "").strip(), 0)
                + number(each, "tuning-alter", 0)
                + number(details, "capo", 0)
            )
            for each in tunings
        }
        return StaffSetup(
            Key(max(-7, min(int(number(self.find("key", staff), "fifths", 0)), 7))),
            chromatic + 12 * int(number(transpose, "octave-change", 0)),
            fifths if abs(fifths := 7 * chromatic - 12 * steps) <= 12 else (fifths + 5) % 12 - 5,
            self.find("clef", staff).findtext("sign", "").strip() == "TAB",
            strings,
        )


@dataclass(eq=False, slots=True)
class Event:
    """A note, a chord, a rest or a `<forward>`: something that takes time in one voice."""

    start: Fraction
    end: Fraction
    #: Its `<note>` elements, and those of the grace notes before it.
    notes: list[Element]
    graces: list[Element]
    #: Empty if the file names none.
    voice: str
    staff: int
    setup: Setup

    @property
    def is_rest(self) -> bool:
        return self.notes[0].find("rest") is not None


class Part:
    """One part of an open score. What it works out about a measure is kept for the next edit."""

    def __init__(self, written: WrittenPart) -> None:
        self.listing, self.measures, self.reader = written
        #: What is in force at the start of each measure, and after the last.
        self.setups = list(accumulate(self.measures, Setup.after, initial=Setup()))
        self._events: dict[int, list[Event]] = {}
        self._placed: dict[int, list[Placed]] = {}
        self.head: Callable[[Element], Head] = cache(read_head)

    @cached_property
    def is_drum(self) -> bool:
        """Whether it has percussion and no pitched notes."""
        return bool(self.reader.drum_stems) and not any(stem.notes for stem in self.reader.stems)

    def timed(self, index: int) -> Iterable[tuple[Element, Fraction, Fraction]]:
        """A measure's children, each with the time before it and after it."""
        cursors = self.reader.cursors[index]
        return zip(self.measures[index], cursors, cursors[1:], strict=False)

    def events(self, index: int) -> list[Event]:
        """A measure's events, in the order of the file."""
        if index not in self._events:
            self._events[index] = self._read_events(index)
        return self._events[index]

    def _read_events(self, index: int) -> list[Event]:
        events: list[Event] = []
        graces: list[Element] = []
        setup = self.setups[index]
        for child, start, end in self.timed(index):
            if child.tag == "attributes":
                setup = setup.after([child])
            elif child.tag == "backup":
                graces = []
            elif child.tag == "note" and child.find("grace") is not None:
                graces.append(child)
            elif child.tag == "note" and child.find("chord") is not None and events:
                events[-1].notes.append(child)
            elif child.tag in ("note", "forward"):
                follows = child.tag == "forward" and events and events[-1].end == start
                voice, staff = (events[-1].voice, events[-1].staff) if follows else ("", 1)
                place = child.findtext("voice", voice).strip(), int(number(child, "staff", staff))
                events.append(Event(start, end, [child], graces, *place, setup))
                graces = []
        return events

    def placed(self, index: int) -> list[Placed]:
        """A measure's noteheads outside tablature, marked with whether they need accidentals."""
        if index not in self._placed:
            heads = [each for event in self.events(index) for each in self._heads(event)]
            for placed, is_needed in needed_accidentals(heads):
                placed.head.shows_accidental = is_needed
            self._placed[index] = heads
        return self._placed[index]

    def _heads(self, event: Event) -> Iterator[Placed]:
        for is_main, notes in ((False, event.graces), (True, event.notes)):
            for note in filter(has_pitch, notes):
                place = int(number(note, "staff", event.staff))
                if not (staff := event.setup.staff(place)).is_tablature:
                    yield Placed(
                        float(event.start), is_main, place, staff.key, self.head(note), note
                    )

    @cached_property
    def styles(self) -> list[tuple[int, Element]]:
        """Each `<measure-style>`, with the index of its measure."""
        return [
            (index, style)
            for index, measure in enumerate(self.measures)
            for attributes in measure.findall("attributes")
            for style in attributes.findall("measure-style")
        ]

    @cached_property
    def voices(self) -> dict[int, Counter[str]]:
        """How many notes and rests each voice has, by staff."""
        found: dict[int, Counter[str]] = defaultdict(Counter)
        for measure in self.measures:
            for note in measure.findall("note"):
                found[int(number(note, "staff", 1))][note.findtext("voice", "").strip()] += 1
        return dict(found)

    @cached_property
    def partners(self) -> dict[Element, Element]:
        """The other end of each slur and of the other `SPANNERS`."""
        found: dict[Element, Element] = {}
        for tag in SPANNERS:
            opened: dict[str, Element] = {}
            for mark in (mark for measure in self.measures for mark in measure.iter(tag)):
                name = mark.get("number", "1")
                if mark.get("type") == "start":
                    opened[name] = mark
                elif mark.get("type") == "stop" and name in opened:
                    found[mark], found[opened[name]] = opened[name], mark
                    del opened[name]
        return found

    def finer_divisions(self, times: Iterable[tuple[int, Iterable[Fraction]]]) -> int:
        """The factor by which the divisions must grow to count some times in some measures."""
        needed = set()
        for index, own in times:
            divisions = self.setups[index + 1].divisions
            denominators = {time.denominator for time in own}
            if denominators and any(e.setup.divisions != divisions for e in self.events(index)):
                raise CannotEditError("its unit of time changes within a bar")
            needed.add((divisions, lcm(*denominators)))
        return lcm(*((divisions / denominator).denominator for divisions, denominator in needed))

    def rescale(self, patch: Patch, indexes: Iterable[int], factor: int) -> None:
        """Count some measures in finer divisions. Do this last, so that other changes win."""
        finer = {*indexes} if factor > 1 else set()
        for index in sorted(finer | {index + 1 for index in finer} - {len(self.measures)}):
            measure, own = self.measures[index], factor if index in finer else 1
            opening = (child for child, start, _ in self.timed(index) if not start)
            is_stated = any(child.find("divisions") is not None for child in opening)
            if (index in finer) != (index - 1 in finer) and not is_stated:
                divisions = markup.decimal_text(self.setups[index].divisions * own)
                patch.prepend(
                    measure, f"<attributes><divisions>{divisions}</divisions></attributes>"
                )
            for tag in ("divisions", "duration", "offset") if index in finer else ():
                for each in measure.iter(tag):
                    patch.set_text(each, _scaled(each.text, factor))

    def add_at_end(self, patch: Patch, index: int, *texts: str) -> None:
        """Add to a measure after its music, and before its closing barline."""
        measure = self.measures[index]
        if len(measure) and measure[-1].tag == "barline" and measure[-1].get("location") != "left":
            patch.before(measure[-1], *texts)
        else:
            patch.append(measure, *texts)


@lru_cache(maxsize=256)
def _scaled(text: str | None, factor: int) -> str:
    return markup.decimal_text((decimal(text) or 0) * factor)


class OpenScore:
    """A file, read for editing. Edits never change it, so a tune's variations share one."""

    def __init__(self, data: bytes) -> None:
        self.written = reread(data)
        self.root = self.written.document.root
        self.parts = [Part(each) for each in self.written.parts]
        self._derived: dict[Hashable, OpenScore] = {}

    def patch(self) -> Patch:
        return Patch(self.written.document)

    @cached_property
    def has_beams(self) -> bool:
        """If a file has none, the program that opens it chooses them, so new notes get none."""
        return next(self.root.iter("beam"), None) is not None

    def derived(self, change: Callable[..., bytes], *arguments: Hashable) -> "OpenScore":
        """The score that `change(self, *arguments)` makes. The first few are kept."""
        if (key := (change, arguments)) in self._derived:
            return self._derived[key]
        score = OpenScore(change(self, *arguments))
        if len(self._derived) < _MOST_DERIVED:
            self._derived[key] = score
        return score
