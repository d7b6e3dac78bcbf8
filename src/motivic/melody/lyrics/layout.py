"""Spreads lines over the bars to be written, in phrases with pickups and breaths."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from math import ceil
from typing import NamedTuple

import numpy as np

from motivic.arrays import Bools, Floats, Ints
from motivic.concepts.symbols import SLOTS
from motivic.errors import RequestError
from motivic.melody.language.draft import Draft
from motivic.melody.lyrics.text.english import Stress
from motivic.melody.lyrics.text.lines import Line

#: The sixteenth notes in the shortest breath.
BREATH = 2
#: The most syllables that a line has for each of its other sixteenth notes.
_MOST_CROWDED = 0.75
#: Notes in a quarter note: in most songs, and in lines whose syllables are slurred.
_USUAL_PACE, _SLURRED_PACE = 0.9, 0.5
#: Syllables are slurred where the lines have fewer than this in a quarter note.
_SPARSE = 0.3
#: The most notes in a passage.
_MOST_NOTES = 40
#: The cost of a phrase by its number of bars, from 0. The last holds for any more.
_LENGTH_COSTS = np.array([0, 0.6, 0, 1.5, 0, 3, 2, 3.5, 2, 4])
#: The costs of a bar without words, and of a last line that ends before the last bar.
_WORDLESS_BAR, _EARLY_END = 0.8, 1e4
#: A line may take this many bars more than it needs.
_SPARE_BARS = 7


class Passage(NamedTuple):
    """The slots in which a line is sung, or in which the melody goes on without words."""

    line: Line
    #: Where its notes may start, in order.
    slots: Ints
    #: Where the next passage may start, or its gap ends. The breath comes before this.
    stop: int
    #: The first slots of its first and last bars. A pickup comes before the first.
    first_bar: int
    last_bar: int


class _Bars(NamedTuple):
    """The bars to be written, in order. A pickup to a gap counts with the gap's first bar."""

    #: (bars,) The slots at which each starts, has its barline, and stops.
    start: Ints
    barline: Ints
    stop: Ints
    #: (bars,) Each one's index in the tune, not counting a pickup bar.
    number: Ints
    #: (bars,) The index of the bar after the last of its gap.
    gap_end: Ints
    #: (bars + 1,) The number of slots before each at which a note may start.
    room: Ints


def capacity(sixteenths: int) -> int:
    """The most notes that a phrase can have, with a breath after it."""
    return max(int(_MOST_CROWDED * (sixteenths - BREATH)), 0)


def lay_out(lines: Sequence[Line], draft: Draft, opened: Bools, slots: Ints) -> list[Passage]:
    """The passages that fill the `opened` slots. Notes may start only at `slots`."""
    bars = _bars(draft, opened, slots)
    needs = [ceil(len(line) / _MOST_CROWDED) + BREATH for line in lines]
    meter = draft.bars[draft.timeline.bar[bars.barline[-1]]].meter
    if more := _bars_lacking(needs, bars, ceil(4 * meter.length)):
        given = len(bars.start)
        raise RequestError(f"the words need at least {given + more} bars, not {given}")
    spans = _with_wordless(_phrases(lines, needs, bars), bars)
    starts = [int(bars.start[first]) for _, first, _ in spans]
    stops = [int(bars.stop[stop - 1]) for _, _, stop in spans]
    for index, ((before, _, _), (line, first, stop)) in enumerate(pairwise(spans), 1):
        if stops[index - 1] == starts[index]:
            earlier = _between(slots, starts[index - 1], starts[index])
            room = int(bars.room[stop] - bars.room[first])
            # A pickup takes at most half of the bar before, and only what its line can spare.
            spare = len(earlier) - ceil(len(before) / _MOST_CROWDED) - BREATH
            most = min(spare, (bars.room[first] - bars.room[first - 1]) // 2)
            if (length := _pickup(line, room, most, draft, starts[index])) > 0:
                starts[index] = stops[index - 1] = int(earlier[-length])
    return [
        Passage(line, _between(slots, start, stop), stop, *bars.barline[[first, last - 1]].tolist())
        for (line, first, last), start, stop in zip(spans, starts, stops, strict=True)
    ]


def note_counts(passages: Sequence[Passage], factor: float) -> Iterator[int]:
    """One note a syllable, and more where the words are few or a `factor` above 1 asks for more."""
    sung = [each for each in passages if each.line]
    pace = 4 * sum(len(each.line) for each in sung) / sum(len(each.slots) for each in sung)
    for line, slots, *_ in passages:
        slowest = _SLURRED_PACE * (pace < _SPARSE) if line else _USUAL_PACE
        usual = max(len(line), slowest * (len(slots) - 4) / 4)
        most = min(capacity(len(slots)), len(slots) // 2, _MOST_NOTES)
        yield max(len(line), min(max(round(usual * factor), 1), most))


def upbeats(line: Line) -> int:
    """The number of syllables before a line's first stress, which make its pickup."""
    # A word that may go either way yields to a stress, and a secondary stress doesn't.
    stresses = [each.stress + (each.hyphen and each.stress == Stress.EITHER) for each in line[:3]]
    return stresses.index(max(stresses)) if stresses else 0


def _between(slots: Ints, start: int, stop: int) -> Ints:
    return slots[slice(*slots.searchsorted([start, stop]))]


def _bars(draft: Draft, opened: Bools, slots: Ints) -> _Bars:
    line, rows = draft.timeline, list[tuple[int, ...]]()
    edges = np.flatnonzero(np.diff(opened, prepend=False, append=False))
    for start, stop in edges.reshape(-1, 2).tolist():
        barlines = _between(line.barlines, max(start, draft.pickup > 0), stop).tolist() or [start]
        starts, gap_end = [start, *barlines[1:]], len(rows) + len(barlines)
        for first, barline, last in zip(starts, barlines, [*starts[1:], stop], strict=True):
            rows.append((first, barline, last, line.bar[barline] - (draft.pickup > 0), gap_end))
    start, barline, stop, number, gap_end = np.array(rows).T
    return _Bars(start, barline, stop, number, gap_end, np.append(0, slots.searchsorted(stop)))


def _bars_lacking(needs: Sequence[int], bars: _Bars, bar_room: int) -> int:
    """How many more bars the last gap must have, when each line takes as few as it can."""
    count, at = len(bars.start), 0
    for need in needs:
        while at < count and bars.room[bars.gap_end[at]] - bars.room[at] < need:
            if bars.gap_end[at] == count:
                break
            at = int(bars.gap_end[at])
        left = int(bars.room[-1] - bars.room[min(at, count)])
        if need <= left:
            at = int(bars.room.searchsorted(bars.room[at] + need))
        else:
            at = max(at, count) + ceil((need - left) / bar_room)
    return max(at - count, 0)


def _phrases(
    lines: Sequence[Line], needs: Sequence[int], bars: _Bars
) -> list[tuple[Line, int, int]]:
    """Each line with the indices of its bars: the cheapest layout, by dynamic programming."""
    count = len(bars.start)
    firsts = np.arange(count)
    # The least cost of the lines still to come, from each bar on.
    ahead = _EARLY_END * np.arange(count, -1, -1.0)
    choices = []
    for index in reversed(range(len(lines))):
        fewest = bars.room.searchsorted(bars.room[:-1] + needs[index])
        stops = fewest[:, None] + np.arange(_SPARE_BARS + 1)
        fits, stops = stops <= bars.gap_end[:, None], np.minimum(stops, count)
        costs = _costs(len(lines[index]), bars, stops) + ahead[stops]
        # Lines are spread evenly, and of two equal lines the later is the longer.
        lengths = stops - firsts[:, None]
        even = index / max(len(lines) - 1, 1) * (count - lengths)
        costs += 0.1 * abs(firsts[:, None] - even) / max(count / len(lines), 2)
        costs -= 0.06 * lengths * index / len(lines)
        costs[~fits] = np.inf
        best = costs.min(1) + _WORDLESS_BAR * firsts
        choices.append((best, stops[firsts, costs.argmin(1)]))
        ahead = np.append(np.minimum.accumulate(best[::-1])[::-1] - _WORDLESS_BAR * firsts, np.inf)
    spans, at = [], 0
    for line, (best, ends) in zip(lines, reversed(choices), strict=True):
        first = at + int(best[at:].argmin())
        spans.append((line, first, at := int(ends[first])))
    return spans


def _costs(syllables: int, bars: _Bars, stops: Ints) -> Floats:
    """(bars, choices) How badly a line suits each bar as its first, with each of some `stops`."""
    lengths = stops - np.arange(len(stops))[:, None]
    quarters = np.maximum(bars.room[stops] - bars.room[:-1, None], 1) / 4
    haste = np.log2(syllables / quarters / _USUAL_PACE)
    number = bars.number[:, None]
    misplaced = (lengths > 1) * (number % 2) + 0.4 * (lengths > 3) * (number % 4 > 0)
    shape = _LENGTH_COSTS.take(lengths, mode="clip") + misplaced
    return shape + np.where(haste > 0, 1.5, 0.5) * haste**2


def _with_wordless(
    sung: Sequence[tuple[Line, int, int]], bars: _Bars
) -> list[tuple[Line, int, int]]:
    """The same, with phrases of up to four bars in the bars that have no words."""
    spans = [*sung]
    taken = {bar for _, first, stop in sung for bar in range(first, stop)}
    groups = [(bar in taken, end, bars.number[bar] // 4) for bar, end in enumerate(bars.gap_end)]
    for (is_taken, _, _), group in groupby(range(len(groups)), groups.__getitem__):
        if not is_taken:
            indices = [*group]
            spans.append(((), indices[0], indices[-1] + 1))
    return sorted(spans, key=lambda span: span[1])


def _pickup(line: Line, room: int, most: int, draft: Draft, barline: int) -> int:
    """The sixteenth notes before its first barline at which a line may start."""
    if not (count := upbeats(line)):
        return 0
    dotted = draft.grid.dotted[(barline - 1) // SLOTS]
    # A single upbeat may take a whole beat where the line is slow.
    lengths = [4] * (count == 1 and room >= 4.5 * len(line) and not dotted) + [2 * count, count]
    return next((length for length in lengths if length <= most), 0)
