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
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise, repeat
from math import lcm
from operator import sub
from typing import NamedTuple

import numpy as np

from motivic.arrays import Bools, Ints
from motivic.concepts.symbols import HOLD, PITCH, REST, SLOTS
from motivic.music import Bar, Meter, Note
from motivic.music.note import out_of_place

# Onsets in twelfths of a beat.
_SIMPLE = (0, 3, 4, 6, 8, 9)
_DOTTED = (0, 2, 4, 6, 8, 10)
# Ticks in the finest written time: enough to halve a beat until any two events part.
_HEADROOM = 3 * 2**10


@dataclass(frozen=True, eq=False)
class Grid:
    """The slots of some bars, and the symbols of the notes that were laid on them."""

    #: Each tick's time in quarter notes.
    times: "_Times"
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
    #: Whether every slot is where it would be with no notes.
    plain: bool

    @classmethod
    def of(cls, bars: Sequence[Bar], notes: Sequence[Note] = ()) -> "Grid":
        """Lay a melody's notes on a grid over `bars`."""
        ratios = [time.as_integer_ratio() for note in notes for time in note[1:3]]
        denominators = {bar.meter.denominator for bar in bars} | {below for _, below in ratios}
        times = _Times(resolution := _HEADROOM * lcm(*denominators))
        in_ticks = [above * (resolution // below) for above, below in ratios]

        events = {0: REST}
        end = 0
        for note, start, length in zip(notes, in_ticks[::2], in_ticks[1::2], strict=True):
            pitch, times[start], times[length], _ = note
            if start < end or length <= 0 or not 0 <= pitch <= 127:
                raise out_of_place(note)
            end = start + length
            events[start], events[end] = PITCH + pitch, REST
        starts = list(events)

        ticks: list[int] = []
        laid, now, all_plain = [], 0, True
        for bar in bars:
            length = 4 * resolution * bar.meter.numerator // bar.meter.denominator
            inside = starts[bisect_left(starts, now) : bisect_left(starts, now + length)]
            plain = _lay_bar(bar.meter, resolution, ())
            offsets = tuple([start - now for start in inside])
            own = (
                plain
                if plain.onsets.issuperset(offsets)
                else _lay_bar(bar.meter, resolution, offsets)
            )
            ticks += [now + tick if tick >= 0 else tick for tick in own.ticks]
            laid.append(own.beats)
            all_plain &= own is plain
            now += length
        symbols = np.array([*map(events.get, ticks, repeat(HOLD))])
        usable = np.array([tick >= 0 for tick in ticks])
        of_bar = np.arange(len(bars)).repeat([*map(len, laid)])
        place, places, in_three = np.concatenate(laid).T
        ticks.append(now)
        return cls(times, ticks, symbols, usable, of_bar, place, places, in_three > 0, all_plain)

    @property
    def resolution(self) -> int:
        """Ticks in a quarter note."""
        return self.times.resolution

    @property
    def beats(self) -> int:
        return len(self.bar)

    @cached_property
    def downbeats(self) -> Ints:
        """(bars,) The first beat of each bar."""
        return self.bar.searchsorted(np.arange(self.bar[-1] + 1))

    @cached_property
    def onsets(self) -> Ints:
        """(notes,) The slot at which each note starts."""
        return (self.symbols >= PITCH).nonzero()[0]

    @cached_property
    def pitches(self) -> Ints:
        """(notes,) The MIDI pitch of each."""
        return self.symbols[self.onsets] - PITCH

    @cached_property
    def resting(self) -> Bools:
        """(slots,) Whether nothing sounds."""
        starts = self.symbols != HOLD
        return self.symbols[starts][starts.cumsum() - 1] == REST

    @cached_property
    def triplets(self) -> Bools:
        """(slots,) Which slots are the thirds of a simple beat."""
        return (~self.dotted[:, None] & (np.array(_SIMPLE) % 3 > 0)).ravel()

    @cached_property
    def sixteenths(self) -> Bools:
        """(slots,) Which slots are the odd quarters of a simple beat, or sixths of a dotted one."""
        return (np.where(self.dotted[:, None], np.arange(SLOTS), _SIMPLE) % 2 > 0).ravel()

    def beat_at(self, time: Fraction) -> int:
        """The first beat that starts at or after a time."""
        return bisect_left(self._beat_ticks, self._tick(time))

    def slots_between(self, start: Fraction, end: Fraction) -> slice:
        """The slots from one time up to another."""
        return slice(*(bisect_left(self.slot_ticks, self._tick(time)) for time in (start, end)))

    def _tick(self, time: Fraction) -> int:
        """The first tick at or after a time."""
        above, below = time.as_integer_ratio()
        return -(-above * self.times.resolution // below)

    @cached_property
    def slot_ticks(self) -> list[int]:
        """Each slot's tick, in order. An unusable slot has that of the slot before it."""
        return [*accumulate(self.ticks[:-1], max)]

    @cached_property
    def _beat_ticks(self) -> list[int]:
        return self.ticks[:-1:SLOTS]

    def notes(self, symbols: Ints, velocities: Ints | int) -> list[tuple[Note, ...]]:
        """The notes of each row of `symbols`, given the velocity of a note at each slot."""
        # Every row ends with a rest, so that every note ends where the next event starts.
        closed = np.full((len(symbols), symbols.shape[1] + 1), REST)
        closed[:, :-1] = symbols
        rows, slots = closed.nonzero()
        pitches = closed[rows, slots] - PITCH
        struck = (pitches >= 0).nonzero()[0]
        rows, ons, offs = rows[struck], slots[struck], slots[struck + 1]
        tick, exact = self.ticks.__getitem__, self.times.__getitem__
        starts = [*map(tick, ons.tolist())]
        lengths = map(sub, map(tick, offs.tolist()), starts)
        loudness = (velocities + np.zeros(symbols.shape, np.int64))[rows, ons].tolist()
        fields = pitches[struck].tolist(), map(exact, starts), map(exact, lengths), loudness
        notes = tuple(map(tuple.__new__, repeat(Note), zip(*fields, strict=True)))
        ends = rows.searchsorted(np.arange(len(symbols) + 1)).tolist()
        return [notes[first:end] for first, end in pairwise(ends)]


class _Times(dict[int, Fraction]):
    """Ticks as quarter notes. A fraction is slow to make, so each is made once."""

    def __init__(self, resolution: int) -> None:
        self.resolution = resolution

    def __missing__(self, ticks: int) -> Fraction:
        return self.setdefault(ticks, Fraction(ticks, self.resolution))


class _Laid(NamedTuple):
    #: Each slot's tick from the barline, or -1 if it is unusable.
    ticks: list[int]
    onsets: frozenset[int]
    #: (beats, 3) The place in the bar, the number of places, and whether the beat is dotted.
    beats: Ints


@lru_cache(maxsize=256)
def _lay_bar(meter: Meter, resolution: int, times: tuple[int, ...]) -> _Laid:
    ticks: list[int] = []
    beats, now, lengths = [], 0, meter.beats
    for place, beat in enumerate(lengths):
        length = int(beat * resolution)
        for slots, dotted in _lay_beat(now, length, beat.numerator == 3, times):
            ticks += slots
            beats.append((place, len(lengths), dotted))
        now += length
    return _Laid(ticks, frozenset(ticks), np.array(beats))


def _lay_beat(
    start: int, length: int, dotted: bool, times: Sequence[int]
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
