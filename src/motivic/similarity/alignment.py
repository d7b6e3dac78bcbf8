"""Aligns melodies note by note: an edit distance that ignores key, barlines and speed.

A path goes from one pair of matched notes to the next, passing over at most one note of each
melody, so notes can split and merge. Each step pays for the difference between the two intervals,
and between the two times. The costs were chosen on validation tunes.
"""

from collections import deque
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from motivic.arrays import Bools, Floats, Ints

Costs: TypeAlias = NDArray[np.signedinteger[Any]]

#: How many times as fast as the query a passage may be. Of equally good ones, the first is taken.
SPEEDS = np.array([1, 2, 1 / 2, 3 / 2, 2 / 3, 4, 1 / 4])
#: Differences count this many times over at another speed, where chance finds more matches.
_OTHER_SPEED = 1.25
#: The cost of a note at either end that is left unmatched, of a wrong label, and the most that a
#: wrong interval costs.
UNMATCHED = 32
#: The cost of an interval that is a semitone out, and of each further semitone.
_SEMITONE, _FURTHER = 16, 4
#: The cost of a time that is out by a factor of two or more, and of a rest in only one melody.
_TIME, _REST = 20, 4
#: The cost of passing over a note, and over one that repeats the pitch before it.
_PASSED, _PASSED_REPEAT = 24, 14
#: The cost of passing over a note in both melodies, as where one has a wrong note.
_REPLACED = 28
#: How many notes a step advances, in the query and in the text.
_STEPS = ((1, 1), (1, 2), (2, 1), (2, 2))
#: The notes that are aligned at a time, so that the tables stay in the processor's cache.
_BLOCK = 4096


class Line(NamedTuple):
    """What is compared of each note of a melody, or of several that are laid end to end."""

    start: Floats
    #: Only differences of pitch count. All are 0 if the pitches are not compared.
    pitch: Ints
    #: Its label in a concept that names no pitches. Otherwise 0.
    label: Ints
    after_rest: Bools
    #: Whether it opens a melody, so that no step may lead into it.
    first: Bools

    @classmethod
    def joined(cls, lines: Sequence["Line"]) -> "Line":
        return cls(*map(np.concatenate, zip(*lines, strict=True)))

    @property
    def notes(self) -> int:
        return len(self.start)

    def take(self, indices: Ints | slice) -> "Line":
        return Line._make(values[indices] for values in self)


class Passages(NamedTuple):
    #: The index of each one's first note.
    first: Ints
    #: 0 for the same notes, and 1 or more for nothing in common.
    distance: Floats
    speed: Floats


class Text:
    """Melodies that are ready for a query to be aligned with them."""

    def __init__(self, line: Line) -> None:
        self.line = line
        self._steps = {size: _steps(line, size) for size in (1, 2)}

    def passages(self, query: Line) -> Passages:
        """The best passage that ends at each note."""
        count, reach = self.line.notes, 2 * query.notes
        # A path carries its first note in the low digits of its cost.
        unit = _BLOCK + reach
        kind = np.int32 if 3 * UNMATCHED * (query.notes + 2) * unit < 2**31 else np.int64
        weights = np.where(SPEEDS == 1, 1, _OTHER_SPEED) / (UNMATCHED * max(query.notes - 1, 1))
        found = Passages(np.empty(count, np.int64), np.empty(count), np.empty(count))
        for start in range(0, count, _BLOCK):
            first, stop = max(start - reach, 0), min(start + _BLOCK, count)
            tagged = self._align(
                query, slice(first, stop), np.arange(stop - first, dtype=kind), unit
            )
            tagged = tagged[:, start - first :]
            distances = tagged // unit * weights[:, None]
            best = distances.argmin(0), np.arange(stop - start)
            found.first[start:stop] = first + tagged[best] % unit
            found.distance[start:stop], found.speed[start:stop] = distances[best], SPEEDS[best[0]]
        return found

    def distances(self, query: Line) -> Floats:
        """From the whole query to the whole of each melody: from 0 to 1, and symmetric."""
        firsts = np.flatnonzero(self.line.first)
        sizes = np.diff(firsts, append=self.line.notes)
        before = np.arange(self.line.notes) - firsts.repeat(sizes)
        after, half = sizes.repeat(sizes) - 1 - before, UNMATCHED // 2
        opening = (half * before).astype(np.int32)
        costs = self._align(query, slice(None), opening, unmatched=half).min(0) + half * after
        return np.minimum.reduceat(costs, firsts) / (half * np.maximum(sizes + query.notes - 2, 1))

    def _align(
        self, query: Line, block: slice, opening: Costs, unit: int = 1, unmatched: int = UNMATCHED
    ) -> Costs:
        """(speeds, notes) The least cost of a path that ends at each note of a block of the text.

        `opening` is the cost of starting at each. Every other cost is multiplied by `unit`.
        """
        kind, own = opening.dtype.type, {size: _steps(query, size) for size in (1, 2)}
        steps = {size: _Steps._make(v[block] for v in each) for size, each in self._steps.items()}
        barrier = kind(unit * UNMATCHED * (query.notes + 2) + opening.max())
        barriers = {size: each.crosses * barrier for size, each in steps.items()}
        labels, rests = self.line.label[block], self.line.after_rest[block]

        @cache
        def pitch_costs(size: int, interval: int, label: int, rest: bool, passed: int) -> Costs:
            """`passed` is the cost of the query's note that is passed over, if there is one."""
            out = abs(steps[size].interval - interval)
            costs = np.minimum(_SEMITONE * out, _SEMITONE + _FURTHER * (out - 1))
            np.minimum(costs, UNMATCHED, out=costs)
            costs += np.int16(UNMATCHED) * (labels != label) + np.int16(_REST) * (rests != rest)
            costs += _REPLACED if passed and size == 2 else steps[size].passed + passed
            total: Costs = barriers[size] + costs.astype(kind) * unit
            return total[size:]

        @cache
        def time_costs(size: int, time: float) -> Costs:
            out = steps[size].log_time[size:] - _log_times(time / SPEEDS)[:, None]
            costs: Costs = np.minimum(np.abs(out, out=out), _TIME, out=out) * kind(unit)
            return costs

        rows: deque[Costs] = deque(maxlen=2)
        best = np.tile(opening + kind(unit * unmatched * (query.notes - 1)), (len(SPEEDS), 1))
        step = np.empty_like(best)
        for note in range(query.notes):
            row = np.empty_like(best)
            row[:] = opening + kind(unit * unmatched * note)
            for ours, theirs in _STEPS:
                if ours <= note:
                    mine, total = own[ours], step[:, theirs:]
                    heard = int(mine.interval[note]), int(query.label[note]), query.after_rest[note]
                    pitch = pitch_costs(theirs, *heard, int(mine.passed[note]))
                    np.add(rows[-ours][:, :-theirs], pitch, out=total)
                    total += time_costs(theirs, round(float(mine.time[note]), 9))
                    np.minimum(row[:, theirs:], total, out=row[:, theirs:])
            rows.append(row)
            np.add(row, kind(unit * unmatched * (query.notes - 1 - note)), out=step)
            np.minimum(best, step, out=best)
        return best


class _Steps(NamedTuple):
    """For each note, the step into it from the note that is some number before."""

    interval: NDArray[np.int16]
    time: Floats
    log_time: NDArray[np.int16]
    #: The cost of the note that it passes over.
    passed: NDArray[np.int16]
    #: Whether it would come from another melody.
    crosses: Bools


def _steps(line: Line, size: int) -> _Steps:
    crosses = line.first | (size == 2) & np.roll(line.first, 1)
    time = np.where(crosses, 1, line.start - np.roll(line.start, size))
    repeats = np.roll(line.pitch == np.roll(line.pitch, 1), 1)
    passed = (size == 2) * np.where(repeats, _PASSED_REPEAT, _PASSED).astype(np.int16)
    interval = (line.pitch - np.roll(line.pitch, size)).astype(np.int16)
    return _Steps(interval, time, _log_times(time), passed, crosses)


def _log_times(times: Floats) -> NDArray[np.int16]:
    return np.rint(_TIME * np.log2(times.clip(1e-6))).astype(np.int16)
