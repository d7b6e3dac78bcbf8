"""A tune as six symbols a beat, with nothing lost.

A simple beat has the paper's onsets (ExtRes section 4.1), and a dotted beat has six equal ones.
A note or rest off those onsets takes a nearby slot, and the slot takes its exact time. A beat
with too many for its slots is split into shorter beats. So every tune has a grid on which its
symbols give back the same notes.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from math import lcm

import numpy as np

from motivic.concepts.symbols import PITCH, REST, SLOTS, Bools, Ints
from motivic.errors import RequestError
from motivic.music import Bar, Note

# Onsets in twelfths of a beat.
_SIMPLE = (0, 3, 4, 6, 8, 9)
_DOTTED = (0, 2, 4, 6, 8, 10)
# Ticks in the finest written time: enough to halve a beat until any two events part.
_HEADROOM = 3 * 2**10


@dataclass(frozen=True, eq=False)
class Grid:
    """The slots of some bars, and the symbols of the notes that were laid on them."""

    #: Ticks in a quarter note.
    resolution: int
    #: The tick at which each slot starts, and then the end of the last bar.
    ticks: list[int]
    #: (slots,) The melody's symbols.
    symbols: Ints
    #: (slots,) Whether a note or rest may start there without disturbing the order of times.
    usable: Bools
    #: (beats,) The index of each beat's bar.
    bar: Ints
    #: (beats,) Each beat's place in its bar, from 0. The parts of a split beat share one.
    place: Ints
    #: (beats,) The number of places in each beat's bar.
    places: Ints
    #: (beats,) Whether the beat divides in three.
    dotted: Bools

    @classmethod
    def of(cls, bars: Sequence[Bar], notes: Sequence[Note] = ()) -> "Grid":
        """Lay a melody's notes on a grid over `bars`."""
        meters = {bar.meter for bar in bars}
        denominators = {time.denominator for n in notes for time in (n.start, n.duration)}
        resolution = _HEADROOM * lcm(*denominators, *(meter.denominator for meter in meters))
        beats_of = {
            meter: [(_in_ticks(beat, resolution), beat.numerator == 3) for beat in meter.beats]
            for meter in meters
        }

        events = {0: REST}
        end = 0
        for note in notes:
            start, length = _in_ticks(note.start, resolution), _in_ticks(note.duration, resolution)
            if start < end or length <= 0 or not 0 <= note.pitch <= 127:
                raise RequestError(
                    f"the note at {note.start} is out of place: a melody has MIDI pitches of "
                    "some length, in order and one at a time"
                )
            end = start + length
            events[start], events[end] = PITCH + note.pitch, REST
        times = list(events)

        ticks: list[int] = []
        beats = []
        now = 0
        for index, bar in enumerate(bars):
            lengths = beats_of[bar.meter]
            for place, (length, dotted) in enumerate(lengths):
                for slots, in_three in _lay_beat(now, length, dotted, times):
                    ticks += slots
                    beats.append((index, place, len(lengths), in_three))
                now += length
        symbols = np.array([events.get(tick, 0) for tick in ticks])
        usable = np.array([tick >= 0 for tick in ticks])
        of_bar, place_in_bar, places, in_threes = np.array(beats).T
        return cls(
            resolution, [*ticks, now], symbols, usable, of_bar, place_in_bar, places, in_threes > 0
        )

    @property
    def beats(self) -> int:
        return len(self.bar)

    @cached_property
    def triplets(self) -> Bools:
        """(slots,) Which slots are the thirds of a simple beat."""
        return np.outer(~self.dotted, np.array(_SIMPLE) % 3 > 0).ravel()

    @cached_property
    def sixteenths(self) -> Bools:
        """(slots,) Which slots are the odd quarters of a simple beat, or sixths of a dotted one."""
        return (np.where(self.dotted[:, None], np.arange(SLOTS), _SIMPLE) % 2 > 0).ravel()

    @cached_property
    def _times(self) -> "_Times":
        return _Times(self.resolution)

    def beat_at(self, time: Fraction) -> int:
        """The first beat that starts at or after a time."""
        starts = range(0, len(self.symbols), SLOTS)
        tick = -(-time.numerator * self.resolution // time.denominator)
        return bisect_left(starts, tick, key=self.ticks.__getitem__)

    def notes(self, symbols: Ints, velocities: Ints | int) -> list[tuple[Note, ...]]:
        """The notes of each row of `symbols`, given the velocity of a note at each slot."""
        # Every row ends with a rest, so that every note ends where the next event starts.
        closed = np.column_stack([symbols, np.full(len(symbols), REST)])
        events = np.flatnonzero(closed)
        is_note = closed.ravel()[events] >= PITCH
        rows, ons = np.divmod(events[is_note], closed.shape[1])
        offs = events[1:][is_note[:-1]] % closed.shape[1]
        starts = [self.ticks[on] for on in ons.tolist()]
        lengths = [
            self.ticks[off] - start for off, start in zip(offs.tolist(), starts, strict=True)
        ]
        exact = self._times.__getitem__
        pitches, loudness = (
            (closed[rows, ons] - PITCH).tolist(),
            np.broadcast_to(velocities, symbols.shape)[rows, ons].tolist(),
        )
        fields = zip(pitches, map(exact, starts), map(exact, lengths), loudness, strict=True)
        notes = tuple(map(Note._make, fields))
        ends = np.searchsorted(rows, np.arange(len(symbols) + 1)).tolist()
        return [notes[first:end] for first, end in pairwise(ends)]


class _Times(dict[int, Fraction]):
    """Ticks as quarter notes. A fraction is slow to make, so each is made once."""

    def __init__(self, resolution: int) -> None:
        self.resolution = resolution

    def __missing__(self, ticks: int) -> Fraction:
        return self.setdefault(ticks, Fraction(ticks, self.resolution))


def _in_ticks(time: Fraction, resolution: int) -> int:
    return time.numerator * (resolution // time.denominator)


def _lay_beat(
    start: int, length: int, dotted: bool, times: list[int]
) -> Iterator[tuple[list[int], bool]]:
    """The slots' ticks (-1 if unusable) of a beat or its parts, and whether each is dotted."""
    onsets = [start + length * twelfths // 12 for twelfths in (_DOTTED if dotted else _SIMPLE)]
    inside = times[bisect_left(times, start + 1) : bisect_left(times, start + length)]
    if set(inside).issubset(onsets):
        yield onsets, dotted
    elif len(inside) < SLOTS:
        slots = [start] + [-1] * (SLOTS - 1)
        taken = 0
        for index, time in enumerate(inside):
            free = range(taken + 1, SLOTS + 1 - len(inside) + index)
            taken = min((abs(onsets[slot] - time), slot) for slot in free)[1]
            slots[taken] = time
        yield slots, dotted
    else:
        parts = 3 if dotted else 2
        for part in range(parts):
            yield from _lay_beat(start + part * length // parts, length // parts, False, times)
