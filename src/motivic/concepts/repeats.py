"""Finds the phrases that a tune repeats, so that what is made from it repeats them too."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from motivic.analysis.union_find import UnionFind
from motivic.arrays import A, Bools, Ints
from motivic.concepts.grid import Grid
from motivic.concepts.symbols import PITCH, REST, SLOTS, beat_slots
from motivic.music.meter import PlayedMeasure

_FEWEST_IN_BAR = 3
_FEWEST_IN_TWO_BARS = 3
_FEWEST_IN_FOUR_BARS = 2


@dataclass(frozen=True, eq=False)
class Repeats:
    """Ties each slot of a grid to the first slot that it repeats, or to itself."""

    slots: Ints

    @classmethod
    def none(cls, beats: int) -> "Repeats":
        return cls(np.arange(beats * SLOTS))

    @classmethod
    def find(cls, grid: Grid, beats: Sequence[Hashable], onsets: Ints) -> "Repeats":
        """Tie equal bars, and equal stretches of two or four bars that start on any beat.

        `beats` says what each beat holds, and `onsets` how many notes start in it.
        """
        tied = UnionFind(grid.beats)
        names: dict[Hashable, int] = {}
        places, lengths = grid.place.tolist(), grid.places.tolist()
        content = tuple(
            names.setdefault(beat, len(names)) for beat in zip(beats, places, lengths, strict=True)
        )
        notes = [0, *np.cumsum(onsets).tolist()]
        barlines = [*grid.downbeats.tolist(), grid.beats]
        stretches = [(start, end, _FEWEST_IN_BAR) for start, end in pairwise(barlines)]
        for bars, fewest in ((2, _FEWEST_IN_TWO_BARS), (4, _FEWEST_IN_FOUR_BARS)):
            stretches += [(start, start + bars * n, fewest) for start, n in enumerate(lengths)]

        seen: dict[tuple[int, ...], int] = {}
        for start, end, fewest in stretches:
            if end <= grid.beats and notes[end] - notes[start] >= fewest:
                first = seen.setdefault(content[start:end], start)
                for offset in range(end - start if first != start else 0):
                    tied.join(first + offset, start + offset)
        return cls(beat_slots(np.array(tied.firsts())))

    @classmethod
    def written(cls, grid: Grid, measures: Sequence[PlayedMeasure]) -> "Repeats":
        """Tie each later pass through a score's measure to the first, slot for slot."""
        if len({measure.written for measure in measures}) == len(measures):
            return cls.none(grid.beats)
        slots, ticks = np.arange(len(grid.symbols)), grid.slot_ticks
        firsts: dict[int, tuple[PlayedMeasure, slice]] = {}
        for measure in measures:
            own = grid.slots_between(measure.start, measure.end)
            first, original = firsts.setdefault(measure.written, (measure, own))
            # A pass that was edited by itself is no longer a repeat.
            if first is measure or _pitches(grid, own) != _pitches(grid, original):
                continue
            delay = int((measure.start - first.start) * grid.resolution)
            if [tick - delay for tick in ticks[own]] == ticks[original]:
                slots[own] = slots[original]
                continue
            # A beat that is shared with another measure is divided differently on this pass.
            at_tick = {ticks[s]: s for s in range(original.start, original.stop) if grid.usable[s]}
            for slot in own.start + np.flatnonzero(grid.usable[own]):
                slots[slot] = at_tick.get(ticks[slot] - delay, slot)
        return cls(slots)

    def joined(self, other: "Repeats") -> "Repeats":
        """The ties of both."""
        if not other.runs:
            return self
        tied = UnionFind(len(self.slots))
        for each in (self, other):
            copies = np.flatnonzero(each.slots != np.arange(len(each.slots)))
            for slot, first in zip(copies.tolist(), each.slots[copies].tolist(), strict=True):
                tied.join(slot, first)
        return Repeats(np.array(tied.firsts()))

    @cached_property
    def origin(self) -> Ints:
        """(beats,) The beat in which each beat's first slot first occurs."""
        return self.slots[::SLOTS] // SLOTS

    @cached_property
    def runs(self) -> list[tuple[int, int]]:
        """The first slot of each unbroken copy, and the slot past its last."""
        copied = self.slots != np.arange(len(self.slots))
        if not copied.any():
            return []
        edges = [0, *(np.flatnonzero(np.diff(self.slots) != 1) + 1).tolist(), len(copied)]
        return [(start, end) for start, end in pairwise(edges) if copied[start]]

    @property
    def edges(self) -> list[int]:
        """The slots at which a copy starts or ends, and those at which its original ends."""
        return [
            edge for start, end in self.runs for edge in (start, end, int(self.slots[end - 1]) + 1)
        ]

    def shared(self, values: A, combine: np.ufunc) -> A:
        """Values by slot, with those of tied slots combined into one for them all."""
        if not self.runs:
            return values
        values = values.copy()
        for start, end in self.runs:
            first = values[self.slots[start] :][: end - start]
            combine(first, values[start:end], out=first)
        return values[self.slots]  # type: ignore[return-value]

    def openings(self, symbols: Ints) -> Bools:
        """(slots,) Each copy's slots up to and including its first note."""
        marked = np.zeros(len(symbols), bool)
        for start, end in self.runs:
            onsets = np.flatnonzero(symbols[start:end] >= PITCH)
            marked[start : start + onsets[0] + 1 if len(onsets) else end] = True
        return marked


def _pitches(grid: Grid, slots: slice) -> list[int]:
    return [symbol for symbol in grid.symbols[slots].tolist() if symbol >= PITCH]


def beat_contents(grid: Grid) -> list[Hashable]:
    """What each beat holds: its symbols and their exact times within it.

    A beat that opens with a rest equals one that opens with a tie, since both leave room for
    the same phrase to start.
    """
    symbols, ticks = grid.symbols.tolist(), grid.ticks
    return [
        tuple(
            (symbols[slot], ticks[slot] - ticks[start])
            for slot in range(start, start + SLOTS)
            if symbols[slot] >= (PITCH if slot == start else REST)
        )
        for start in range(0, len(symbols), SLOTS)
    ]


def beat_onsets(grid: Grid) -> Ints:
    """(beats,) How many notes start in each beat."""
    return (grid.symbols >= PITCH).reshape(-1, SLOTS).sum(1)
