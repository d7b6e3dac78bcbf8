"""The bars of one column of a blend, and how they line up with both inputs."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motivic.arrays import Bools, Floats, Ints
from motivic.concepts.conditioning import beat_conditioning
from motivic.concepts.grid import Grid
from motivic.concepts.motifs import Motifs
from motivic.concepts.repeats import Repeats
from motivic.concepts.symbols import HOLD, REST, SLOTS, beat_slots
from motivic.melody.decoding.chord_scales import ChordScales
from motivic.melody.source import Source
from motivic.music import Bar, Chord, Key, Tune, value_at
from motivic.music.tune import tidy

_MOST_PLACES = 1000


class BlendAlignment:
    """The grid of some columns: `count` full bars, with the pickup and meters of input `side`.

    Each input is laid against it with their first full bars together, looped or cut to fit. With
    `own`, it is that input's grid. The columns have the form of input `side`: its motifs and rests.
    """

    def __init__(self, sources: Sequence[Source], side: int, count: int, own: bool) -> None:
        self.sources, self.side = sources, side
        tunes = [source.tune for source in sources]
        numbers = range(-tunes[side].has_pickup, count)
        self._bars = [
            [0 if number < 0 and pickup else number % full + pickup for number in numbers]
            for pickup, full in ((tune.has_pickup, _full_bars(tune)) for tune in tunes)
        ]

        nearer = tunes[side].bars
        bars = [*nearer[: len(numbers)]]
        for index in self._bars[side][len(bars) :]:
            bars.append(Bar(bars[-1].end, nearer[index].meter))
        self._starts = [bar.start for bar in bars]
        self.meters = tidy(bars, bars[0].meter)
        self.grid = sources[side].grid if own else Grid.of(bars)
        #: For each input, the beat of it that each of these beats is laid against.
        self.beats = [
            _matching_beats(self.grid, source.grid, bars)
            for source, bars in zip(sources, self._bars, strict=True)
        ]
        #: The slots of each input that these are laid against.
        self.slots = [beat_slots(beats) for beats in self.beats]
        #: Each input's symbols at these slots.
        self.symbols = self.at_slots([source.symbols for source in sources])
        for symbols in self.symbols:
            symbols[~self.grid.usable], symbols[0] = HOLD, max(symbols[0], REST)
        #: This grid, with each input's melody on it.
        self.grids = [replace(self.grid, symbols=symbols) for symbols in self.symbols]
        self.breaths: list[Bools] = self.at_slots([source.breaths for source in sources])
        self._conditioning: dict[int, Floats] = {}
        self._chords: dict[int, tuple[Chord, ...]] = {}

    @classmethod
    def between(
        cls, sources: Sequence[Source], positions: Iterable[float]
    ) -> dict[float, "BlendAlignment"]:
        """The alignment of each column, from 0 to 1. Its length lies between the inputs'."""
        full = [_full_bars(source.tune) for source in sources]
        shapes = {}
        for position in positions:
            side, count = int(position > 0.5), round(full[0] + position * (full[1] - full[0]))
            own = count == full[side] and (position == side or sources[side].grid.plain)
            shapes[position] = side, count, own
        alignments = {shape: cls(sources, *shape) for shape in {*shapes.values()}}
        return {position: alignments[shape] for position, shape in shapes.items()}

    def at_beats(self, by_beat: Sequence[NDArray[Any]]) -> list[NDArray[Any]]:
        """Each input's values at these beats."""
        return [values[beats] for values, beats in zip(by_beat, self.beats, strict=True)]

    def at_slots(self, by_slot: Sequence[NDArray[Any]]) -> list[NDArray[Any]]:
        """Each input's values at these slots."""
        return [values[slots] for values, slots in zip(by_slot, self.slots, strict=True)]

    @cached_property
    def motifs(self) -> Motifs | None:
        return self._motifs_of(self.side)

    @cached_property
    def common_motifs(self) -> Motifs | None:
        """For the farther input's pitches in this rhythm: only the shapes that both repeat."""
        own, other = self.motifs, self._motifs_of(1 - self.side)
        if not (own and other):
            return None
        firsts = own.shape.slots
        shape = np.where(firsts == other.shape.slots, firsts, np.arange(len(firsts)))
        return replace(other, rhythm=own.rhythm, shape=Repeats(shape))

    def _motifs_of(self, side: int) -> Motifs | None:
        grid = self.grids[side]
        return Motifs.find(grid, self.keys(side)) if len(grid.onsets) else None

    @cached_property
    def first_times(self) -> Ints:
        """(slots,) The slot whose rhythm each one repeats, or itself."""
        return self.motifs.rhythm.slots if self.motifs else np.arange(len(self.grid.symbols))

    @cached_property
    def half_bars(self) -> Ints:
        """(beats,) A number for each half bar, or each bar that is short or has odd beats.

        They count from the first full bar, so that all alignments agree.
        """
        grid, pickup = self.grid, self.sources[self.side].tune.has_pickup
        is_second = (grid.places > 2) & (grid.places % 2 == 0) & (2 * grid.place >= grid.places)
        return (2 * (grid.bar + 1 - pickup) + is_second)[self.first_times[::SLOTS] // SLOTS]

    @cached_property
    def outer_notes(self) -> tuple[int, int]:
        """The first and last slots at which a note of the nearer input falls."""
        onsets = self.grids[self.side].onsets
        return (int(onsets[0]), int(onsets[-1])) if len(onsets) else (0, 0)

    def harmony(self, side: int) -> ChordScales | None:
        if not any(chord.root for chord in self.chords(side)):
            return None
        return ChordScales.of(self.grids[side], self.keys(side), self.chords(side))

    def keys(self, side: int) -> tuple[tuple[Fraction, Key], ...]:
        tune = self.sources[side].tune
        if len(tune.keys) == 1:
            return tune.keys
        keys = [value_at(tune.keys, tune.bars[index].start) for index in self._bars[side]]
        return tidy(zip(self._starts, keys, strict=True), tune.key)

    def chords(self, side: int) -> tuple[Chord, ...]:
        """An input's chords, bar for bar."""
        if side not in self._chords:
            tune, laid = self.sources[side].tune, list[Chord]()
            times = [chord.start for chord in tune.chords]
            for start, index in zip(self._starts, self._bars[side], strict=True) if times else ():
                bar = tune.bars[index]
                first, stop = bisect_left(times, bar.start), bisect_left(times, bar.end)
                held = tune.chords[first - 1 : first] if bar.start not in times[first:stop] else ()
                if held and not (laid and str(laid[-1]) == str(held[0])):
                    laid.append(replace(held[0], start=start))
                shift = start - bar.start
                laid += [replace(c, start=c.start + shift) for c in tune.chords[first:stop]]
            self._chords[side] = tuple(laid)
        return self._chords[side]

    def conditioning(self, side: int) -> Floats:
        if side not in self._conditioning:
            self._conditioning[side] = beat_conditioning(
                self.grid, self.keys(side), self.chords(side)
            )
        return self._conditioning[side]


def _full_bars(tune: Tune) -> int:
    return len(tune.bars) - tune.has_pickup


def _matching_beats(grid: Grid, other: Grid, bars: list[int]) -> Ints:
    """For each beat of `grid`, the beat of `other` at its place in the bar that `bars` gives."""
    if (
        grid.place.tobytes() == other.place.tobytes()
        and bars == [*range(len(bars))]
        and grid.plain
        and other.plain
    ):
        return np.arange(grid.beats)
    own = grid.bar * _MOST_PLACES + grid.place
    part = np.arange(grid.beats) - np.searchsorted(own, own)  # within a beat that was split
    theirs = other.bar * _MOST_PLACES + other.place
    wanted = np.take(bars, grid.bar) * _MOST_PLACES + grid.place
    last = np.searchsorted(theirs, wanted, "right") - 1
    return np.minimum(np.searchsorted(theirs, wanted) + part, last)
