"""The melody's place in a score: which events hold it in each measure."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from operator import attrgetter
from xml.etree.ElementTree import Element

from motivic.formats.musicxml.edit.score import Event, OpenScore, Part
from motivic.formats.musicxml.read import Line
from motivic.formats.musicxml.voices import Stem
from motivic.formats.notation.edits import CannotEditError, KeptNote
from motivic.music import Tune

_START = attrgetter("start")
#: A line doubles the melody if it has this share of the melody's notes, in some octave.
_DOUBLING = 0.9


@dataclass(eq=False)
class Bar:
    """One line's notes and rests in one measure."""

    #: In order of time. They never overlap, and `starts` has their times.
    events: list[Event]
    starts: list[float]
    #: The sounding pitch of each of their noteheads, and the melody's notehead in each that has it.
    pitches: dict[Element, int]
    melody: dict[Event, Element]
    #: The voice and staff of notes that take the place of no event.
    voice: str
    staff: int
    #: Whether another voice has notes on the staff, so that the stems' direction matters.
    is_shared: bool
    #: Whether another line has a tied note, which may go on from one of this line's.
    has_other_ties: bool
    #: The rests that lie over or under the line's events.
    covered_rests: list[Event]

    def between(self, start: Fraction, end: Fraction) -> list[Event]:
        low, high = bisect_left(self.starts, float(start)), bisect_left(self.starts, float(end))
        return self.events[low:high]

    def beneath(self, event: Event) -> tuple[list[Element], list[Element]]:
        """An event's other noteheads: those that double the melody in octaves, and the rest."""
        head = self.melody.get(event)
        others = [note for note in event.notes if note is not head and note in self.pitches]
        is_octave = head is not None and all(
            (self.pitches[head] - self.pitches[note]) % 12 == 0 for note in others
        )
        return (others, []) if is_octave else ([], others)

    @cached_property
    def tuplets(self) -> list[list[Event]]:
        """Each tuplet's events: up to its bracket's end, or without one, up to a plain time."""
        groups: list[list[Event]] = []
        depth, is_open = 0, False
        for event in self.events:
            if event.notes[0].find("time-modification") is None:
                depth, is_open = 0, False
                continue
            if not is_open:
                groups.append([])
            groups[-1].append(event)
            kinds = [mark.get("type") for note in event.notes for mark in note.iter("tuplet")]
            depth += kinds.count("start") - kinds.count("stop")
            is_open = depth > 0 or event.end.denominator.bit_count() > 1
        return groups

    @cached_property
    def beams(self) -> dict[Event, list[Event]]:
        """For each event under a beam, all the events under it."""
        found: dict[Event, list[Event]] = {}
        group: list[Event] = []
        for event in self.events:
            kind = event.notes[0].findtext("beam", "").strip()
            if kind == "begin":
                group = []
            if kind or group:
                group.append(event)
                found[event] = group
            if kind == "end":
                group = []
        return found

    @cached_property
    def indivisible(self) -> list[tuple[Fraction, Fraction]]:
        """The tuplets, and the events that may hold the start or the end of a melody's note."""
        is_plain = len(self.pitches) == len(self.melody)
        groups = self.tuplets + ([] if is_plain else [[event] for event in self.events])
        return [(group[0].start, group[-1].end) for group in groups]


class MelodyLine:
    """A line that holds the melody of a reading, or doubles it `octaves` higher."""

    def __init__(self, part: Part, line: Line, reading: Tune, octaves: int = 0) -> None:
        self.part, self.semitones = part, 12 * octaves
        self._reading = reading
        #: New notes in an empty bar take their instrument and their place on the strings from it.
        self.first_note = line.stems[0].elements[0]
        self._onsets = [float(note.start) for note in reading.notes]
        self._starts = {each.written: float(each.start) for each in reversed(reading.measures)}
        self._stems: dict[int, list[Stem]] = defaultdict(list)
        for stem in line.stems:
            self._stems[stem.measure].append(stem)
        self._sounding = sorted(self._stems)
        self._bars: dict[int, Bar] = {}

    def bar(self, index: int) -> Bar:
        if index >= len(self.part.measures):
            raise CannotEditError("the melody's part has fewer bars than the others")
        if index not in self._bars:
            self._bars[index] = self._read(index)
        return self._bars[index]

    def can_keep(self, index: int, note: KeptNote) -> bool:
        """Whether a note lies wholly in this line, and at its new pitch still tops its chord."""
        bar = self.bar(index)
        if bar.has_other_ties:
            own = (event for event in bar.between(note.start, note.end) if event in bar.melody)
            if sum(event.end - event.start for event in own) < note.end - note.start:
                return False
        if len(bar.pitches) == len(bar.melody):
            return True
        others = (each for e in bar.between(note.start, note.end) for each in bar.beneath(e)[1])
        return all(bar.pitches[each] < note.pitch + self.semitones for each in others)

    def is_onset(self, index: int, event: Event) -> bool:
        """Whether a note of the reading starts with an event."""
        time = self._starts[index] + float(event.start)
        return bisect_left(self._onsets, time - 1e-9) < bisect_right(self._onsets, time + 1e-9)

    def _pitch_at(self, index: int, offset: Fraction) -> int | None:
        time = self._starts.get(index, -1e9) + float(offset) + 1e-9
        if not (begun := bisect_right(self._onsets, time)):
            return None
        note = self._reading.notes[begun - 1]
        is_held = time < self._onsets[begun - 1] + float(note.duration)
        return note.pitch + self.semitones if is_held else None

    def _read(self, index: int) -> Bar:
        events = self.part.events(index)
        pitches = self._pitches(index)
        own = sorted((e for e in events if not pitches.keys().isdisjoint(e.notes)), key=_START)
        if own:
            places = Counter((event.voice, event.staff) for event in own)
        else:
            places = self._places_near(index, events)
        voice, staff = places.most_common(1)[0][0]
        sounding = {e for stem in self._all_stems[index] for e in stem.elements}
        silent = [event for event in events if sounding.isdisjoint(event.notes)]
        for event in sorted(silent, key=lambda event: event.notes[0].tag == "forward"):
            is_forward = event.notes[0].tag == "forward"
            if event.start < event.end and (
                (event.voice, event.staff) in places or (event.voice == voice and not is_forward)
            ):
                _insert_if_free(own, event)
        melody = {}
        for event in own:
            wanted = self._pitch_at(index, event.start)
            heads = [note for note in event.notes if note in pitches and pitches[note] == wanted]
            if heads:
                melody[event] = heads[0]
        taken = {*own}
        is_shared = any(e.staff == staff and e not in taken and not e.is_rest for e in events)
        covered = [event for event in silent if event not in taken and event.is_rest]
        starts = [float(event.start) for event in own]
        others = (
            stem for stem in self._all_stems[index] if pitches.keys().isdisjoint(stem.elements)
        )
        has_ties = any(note.ends_tie for stem in others for note in stem.notes)
        return Bar(own, starts, pitches, melody, voice, staff, is_shared, has_ties, covered)

    def _pitches(self, index: int) -> dict[Element, int]:
        return {
            element: note.pitch
            for stem in self._stems.get(index, ())
            for element, note in zip(stem.elements, stem.notes, strict=True)
        }

    @cached_property
    def _all_stems(self) -> dict[int, list[Stem]]:
        found = defaultdict(list)
        for stem in self.part.reader.stems:
            found[stem.measure].append(stem)
        return found

    def _places_near(self, index: int, events: list[Event]) -> Counter[tuple[str, int]]:
        """The voice and staff for a measure in which the line is silent."""
        near = self._sounding[max(bisect_left(self._sounding, index) - 1, 0)]
        elements = self._pitches(near)
        last = [e for e in self.part.events(near) if e.notes[0] in elements] or events
        voice, staff = (last[-1].voice, last[-1].staff) if last else ("", 1)
        on_staff = [event for event in events if event.staff == staff]
        if on_staff and all(event.is_rest and event.voice != voice for event in on_staff):
            voice = on_staff[0].voice
        return Counter([(voice, staff)])


def _insert_if_free(events: list[Event], event: Event) -> None:
    place = bisect_right(events, event.start, key=_START)
    neighbours = [*events[max(place - 1, 0) : place], event, *events[place : place + 1]]
    if all(earlier.end <= later.start for earlier, later in pairwise(neighbours)):
        events.insert(place, event)


def melody_lines(score: OpenScore, melody: Line, reading: Tune) -> Iterator[MelodyLine]:
    """The melody's line, then the tablature that doubles it, or the staff that it doubles."""
    parts = {id(part.reader): part for part in score.parts}

    def is_tablature(line: Line) -> bool:
        first = line.stems[0]
        setup = parts[id(line.part.reader)].setups[first.measure + 1]
        return setup.staff(first.staff).is_tablature

    def notes(line: Line, shift: int) -> set[tuple[int, Fraction, int]]:
        return {(s.measure, s.start, n.pitch + shift) for s in line.stems for n in s.notes}

    yield MelodyLine(parts[id(melody.part.reader)], melody, reading)
    for line in score.written.lines:
        if line is not melody and is_tablature(line) != is_tablature(melody):
            own = notes(line, 0)
            for octaves in (0, -1, 1):
                wanted = notes(melody, 12 * octaves)
                if len(own & wanted) >= _DOUBLING * len(wanted):
                    yield MelodyLine(parts[id(line.part.reader)], line, reading, octaves)
                    break
