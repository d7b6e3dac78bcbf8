"""A tune with room for new notes: which slots are to be written, and what lies around them."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from statistics import median_low

import numpy as np

from motivic.arrays import Bools, Floats, Ints
from motivic.concepts.grid import Grid
from motivic.concepts.symbols import PITCH, REST, SLOTS
from motivic.melody.language.timeline import QUARTER, Timeline
from motivic.melody.source import Source
from motivic.music import Bar, Chord, Note, Tune, value_at
from motivic.music.note import DEFAULT_VELOCITY
from motivic.music.tune import ZERO

MOST_BARS = 10_000


class Draft:
    """`tune` on `bars`, which may run past its notes, with the bars at the indices `written` open.

    A note stays if it sounds outside those bars, or is among `locked`. The tune may have no notes.
    With `lead_in`, the new notes may start that many quarter notes before their first bar.
    """

    def __init__(
        self,
        tune: Tune,
        bars: Sequence[Bar],
        written: Collection[int],
        locked: Collection[Note] = (),
        lead_in: Fraction = ZERO,
    ) -> None:
        self.tune, self.bars, self._locked, self._lead_in = tune, bars, locked, lead_in
        #: (bars,) Which bars are written.
        self.written: Bools = np.isin(np.arange(len(bars)), [*written])
        #: The notes that stay.
        self.kept = self._kept_notes({*locked})
        self.grid = Grid.of(bars, self.kept)
        self.timeline = line = Timeline.of(self.grid, bars, tune.keys, self._chords())
        #: The length of the tune's pickup, in the units of `Timeline.time`.
        self.pickup = 0
        #: (slots,) Where new notes may sound.
        self.free: Bools = self.written[line.bar]
        if lead_in:
            opening = line.time[self.free.argmax()]
            self.free |= (line.time >= opening - float(lead_in) * QUARTER) & (line.time < opening)
        if tune.notes and tune.has_pickup:
            self.free &= line.time >= round(tune.notes[0].start * QUARTER)
            self.pickup = round((bars[0].end - tune.notes[0].start) * QUARTER)
        self.free &= self.grid.resting

    @cached_property
    def gaps(self) -> list[tuple[int, int]]:
        """The slots at which each run of written bars, with any lead-in, starts and stops."""
        marked = self.written[self.timeline.bar] | self.free
        edges = np.flatnonzero(np.diff(marked, prepend=False, append=False)).tolist()
        return [*zip(edges[::2], edges[1::2], strict=True)]

    @cached_property
    def beats(self) -> Ints:
        """The first slot of each beat in which a new note may start."""
        starts = np.arange(0, len(self.free), SLOTS)
        return starts[self.free[starts]]

    @cached_property
    def starts(self) -> Floats:
        """(slots,) In quarter notes."""
        return np.array(self.grid.ticks[:-1]) / self.grid.resolution

    @property
    def ahead(self) -> Ints:
        """(slots,) The symbols of the kept notes that come after the first new one."""
        return self.grid.symbols * (self.free.cumsum() > 0)

    @property
    def note_ends(self) -> Bools:
        """(slots,) Where a kept note ends."""
        return self.grid.symbols == REST

    @cached_property
    def replaced(self) -> frozenset[tuple[int, int]]:
        """The slot and symbol of each note that is to be replaced."""
        gone = {*self.tune.notes} - {*self.kept} if len(self.kept) < len(self.tune.notes) else ()
        slots = self.timeline.time.searchsorted([round(note.start * QUARTER) for note in gone])
        return frozenset(zip(slots.tolist(), (PITCH + note.pitch for note in gone), strict=True))

    def on(self, tune: Tune) -> "Draft":
        """The same gaps in a tune with other keys or chords."""
        written = np.flatnonzero(self.written).tolist()
        return Draft(tune, self.bars, written, self._locked, self._lead_in)

    def tunes(self, symbols: Ints) -> list[Tune]:
        """The tune with each row of symbols as its melody."""
        tune = self.tune
        usual = median_low(n.velocity for n in tune.notes) if tune.notes else DEFAULT_VELOCITY
        velocities = np.full(len(self.free), usual)
        velocities[self.grid.onsets] = [note.velocity for note in self.kept]
        # The bars keep their numbers, wherever the first note now starts.
        template = replace(
            tune,
            written_pickup=self.pickup > 0,
            closing_rest=tune.closing_rest and len(self.bars) == len(tune.bars),
        )
        return [template.with_notes(notes) for notes in self.grid.notes(symbols, velocities)]

    def new_onsets(self, symbols: Ints) -> Ints:
        """The slots of the new notes in one row of symbols."""
        return np.flatnonzero((symbols >= PITCH) & self.free)

    def _kept_notes(self, locked: Collection[Note]) -> tuple[Note, ...]:
        notes, barlines = self.tune.notes, np.array([float(bar.start) for bar in self.bars])
        starts, lengths = (
            np.array([(float(n.start), float(n.duration)) for n in notes]).reshape(-1, 2).T
        )
        first = barlines.searchsorted(starts + 1e-9) - 1
        stop = barlines.searchsorted(starts + lengths - 1e-9)
        staying = np.append(0, np.cumsum(~self.written))
        outside = staying[stop] > staying[first]
        return tuple(n for n, stays in zip(notes, outside, strict=True) if stays or n in locked)

    def _chords(self) -> Sequence[Chord]:
        """The tune's chords, if they reach the written bars, and then no chord."""
        tune = self.tune
        chords = Source(tune).chords if tune.notes and tune.accompaniment else tune.chords
        if not chords:
            return ()
        # The last lasts as long as the chord before it, and at least to the end of its bar.
        last = chords[-1].start
        held = last - chords[-2].start if len(chords) > 1 else ZERO
        end = next(
            (bar.end for bar in self.bars if bar.end > last and bar.end >= last + held), None
        )
        if end is None or not tune.notes:
            return chords
        end = max(end, tune.bars[-1].end)
        if end <= self.bars[int(self.written.argmax())].start:
            return ()
        return chords if end == self.bars[-1].end else [*chords, Chord(end)]


def bars_after(tune: Tune, *, count: int = 0, end: Fraction = ZERO) -> list[Bar]:
    """The bars of a tune's notes, if any, and then `count` more, or enough to reach `end`."""
    bars = [*tune.bars] if tune.notes else []
    total = len(bars) + count
    while (start := bars[-1].end if bars else ZERO) < end or len(bars) < total:
        bars.append(Bar(start, value_at(tune.meters, start)))
    return bars
