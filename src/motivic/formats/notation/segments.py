"""A melody cut at the edges of a score's measures, in whole ticks, so that two can be compared."""

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from motivic.formats.notation.layout import in_ticks, note_ticks
from motivic.music import Note, Tune


class Segment(NamedTuple):
    """A rest, or as much of a note as lies in one measure, in ticks from that measure's start."""

    start: int
    end: int
    #: None for a rest.
    pitch: int | None = None
    velocity: int = 0
    ends_tie: bool = False
    starts_tie: bool = False


def segments(
    notes: Sequence[Note], starts: list[int], ends: list[int], spans: Sequence[tuple[int, int]]
) -> list[list[Segment]]:
    """The notes and rests within each span, given the notes' starts and ends."""
    found = []
    for left, right in spans:
        own, time = [], left
        for index in range(bisect_right(ends, left), bisect_left(starts, right)):
            on, off, (pitch, _, _, velocity) = starts[index], ends[index], notes[index]
            if on > time:
                own.append(Segment(time - left, on - left))
            start, time = max(on, left), min(off, right)
            own.append(Segment(start - left, time - left, pitch, velocity, on < left, off > right))
        if time < right:
            own.append(Segment(time - left, right - left))
        found.append(own)
    return found


class CutReading:
    """The reading of a score, cut into its played measures."""

    def __init__(self, reading: Tune) -> None:
        self.reading = reading
        edges = [time for each in reading.measures for time in each[:2]]
        #: So many ticks to a quarter note hold all of its times.
        self.division, ticks = in_ticks(reading, edges)
        self._spans = [(ticks(each.start), ticks(each.end)) for each in reading.measures]
        self._starts, self._ends = note_ticks(reading.notes, ticks)
        self._found: dict[int, tuple[list[tuple[int, int]], list[list[Segment]]]] = {}

    def at(self, division: int) -> tuple[list[tuple[int, int]], list[list[Segment]]]:
        """Each measure's start and end, and its segments, in a multiple of `self.division`."""
        if division not in self._found:
            scale = division // self.division
            spans = [(scale * left, scale * right) for left, right in self._spans]
            starts, ends = ([scale * t for t in times] for times in (self._starts, self._ends))
            self._found[division] = spans, segments(self.reading.notes, starts, ends, spans)
        return self._found[division]


#: A tune's variations are compared with the same reading, one after another.
_latest: deque[CutReading | None] = deque([None], maxlen=1)


def cut_reading(reading: Tune) -> CutReading:
    latest = _latest[0]
    if latest is None or latest.reading is not reading:
        _latest.append(latest := CutReading(reading))
    return latest
