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
        """Lay notes, which are in order and don't overlap, on a grid over `bars`."""
        meters = {bar.meter for bar in bars}
        denominators = {time.denominator for n in notes for time in (n.start, n.duration)}
        resolution = _HEADROOM * lcm(*denominators, *(meter.denominator for meter in meters))
        beats_of = {
            meter: [(_in_ticks(beat, resolution), beat.numerator == 3) for beat in meter.beats]
            for meter in meters
        }

        events = {0: REST}
        for note in notes:
            start = _in_ticks(note.start, resolution)
            events[start] = PITCH + note.pitch
            events[start + _in_ticks(note.duration, resolution)] = REST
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

    def beat_at(self, time: Fraction) -> int:
        """The first beat that starts at or after a time."""
        starts = range(0, len(self.symbols), SLOTS)
        return bisect_left(starts, time * self.resolution, key=self.ticks.__getitem__)

    def notes(self, symbols: Ints, velocities: Ints) -> list[tuple[Note, ...]]:
        """The notes of each row of `symbols`, given the velocity of a note at each slot."""
        ticks, loudness, exact = self.ticks, velocities.tolist(), _Times(self.resolution)
        melodies = []
        for row in symbols:
            slots = row.nonzero()[0]
            spans = pairwise([*slots.tolist(), len(row)])
            melodies.append(
                tuple(
                    Note(
                        symbol - PITCH,
                        exact[ticks[on]],
                        exact[ticks[off] - ticks[on]],
                        loudness[on],
                    )
                    for symbol, (on, off) in zip(row[slots].tolist(), spans, strict=True)
                    if symbol >= PITCH
                )
            )
        return melodies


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
    if all(time in onsets for time in inside):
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
