"""A tune with room for new notes: which slots are to be written, and what lies around them."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from motivic.arrays import Bools, Floats, Ints
from motivic.concepts.grid import Grid
from motivic.concepts.repeats import Repeats
from motivic.concepts.symbols import PITCH, REST, SLOTS
from motivic.melody.language.timeline import QUARTER, Timeline
from motivic.melody.source import Source
from motivic.music import Bar, Chord, Note, Tune, value_at
from motivic.music.meter import PlayedMeasure
from motivic.music.note import DEFAULT_VELOCITY
from motivic.music.tune import ZERO

MOST_BARS = 10_000
#: Times in floating point that differ by less are the same.
_TOLERANCE = 1e-9


class Draft:
    """`tune` on `bars`, which may run past its notes, with the bars at the indices `written` open.

    A note stays if it sounds outside those bars, or is among `locked`. The tune may have no notes.
    With `lead_in`, the new notes may start that many quarter notes before their first bar. With
    `measures`, only those parts of the bars are open, and each is written alike on every pass.
    """

    def __init__(
        self,
        tune: Tune,
        bars: Sequence[Bar],
        written: Collection[int],
        locked: Collection[Note] = (),
        lead_in: Fraction = ZERO,
        measures: Sequence[PlayedMeasure] = (),
    ) -> None:
        self.tune, self.bars = tune, bars
        self._options = written, locked, lead_in, measures
        #: (bars,) Which bars are written.
        self.written: Bools = np.isin(np.arange(len(bars)), [*written])
        spans = [each[:2] for each in measures] or [(bars[i].start, bars[i].end) for i in written]
        edges = np.array(_joined(sorted(spans)), float)
        edges[0] -= float(lead_in)
        #: (2, notes) The start and the end of each of the tune's notes.
        self._times = np.array([(float(n.start), float(n.duration)) for n in tune.notes])
        self._times = self._times.reshape(-1, 2).cumsum(1).T
        first, last = edges.searchsorted(self._times + _TOLERANCE * np.array([[1], [-1]]))
        self._goes: Bools = (first == last) & (first % 2 == 1)
        if held := {*locked}:
            self._goes &= [note not in held for note in tune.notes]
        #: The notes that stay.
        self.kept = tuple(n for n, goes in zip(tune.notes, self._goes, strict=True) if not goes)

        self.grid = Grid.of(bars, self.kept)
        #: (slots,) In quarter notes.
        self.starts: Floats = np.array(self.grid.slot_ticks) / self.grid.resolution
        self.timeline = Timeline.of(self.grid, bars, tune.keys, self.chords)
        opened = edges.searchsorted(self.starts + _TOLERANCE) % 2 == 1
        changes = np.flatnonzero(np.diff(opened, prepend=False, append=False)).tolist()
        #: The slots at which each run of written bars, with any lead-in, starts and stops.
        self.gaps: list[tuple[int, int]] = [*zip(changes[::2], changes[1::2], strict=True)]
        #: (slots,) Where new notes may sound.
        self.free: Bools = opened & self.grid.resting
        #: The length of the tune's pickup, in the units of `Timeline.time`.
        self.pickup = 0
        if tune.notes and tune.has_pickup:
            self.free &= self.starts + _TOLERANCE > self._times[0, 0]
            self.pickup = round((bars[0].end - tune.notes[0].start) * QUARTER)
        repeats = len({each.written for each in measures}) < len(measures)
        self.ties = Repeats.written(self.grid, measures) if repeats else None

    @cached_property
    def beats(self) -> Ints:
        """The first slot of each beat in which a new note may start."""
        starts = np.arange(0, len(self.free), SLOTS)
        return starts[self.free[starts]]

    @cached_property
    def onsets(self) -> Ints:
        """When each of the tune's notes starts, in the units of `Timeline.time`."""
        return np.rint(self._times[0] * QUARTER).astype(np.int64)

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
        slots = self.starts.searchsorted(self._times[0, self._goes] - _TOLERANCE).tolist()
        symbols = [PITCH + self.tune.notes[index].pitch for index in np.flatnonzero(self._goes)]
        return frozenset(zip(slots, symbols, strict=True))

    def on(self, tune: Tune) -> "Draft":
        """The same gaps in a tune with other keys or chords."""
        return Draft(tune, self.bars, *self._options)

    def tunes(self, symbols: Ints) -> list[Tune]:
        """The tune with each row of symbols as its melody."""
        tune = self.tune
        # A new note is as loud as the tune's own note that starts nearest to it.
        nearest = ((self._times[0, 1:] + self._times[0, :-1]) / 2).searchsorted(self.starts)
        velocities = np.array([note.velocity for note in tune.notes] or [DEFAULT_VELOCITY])[nearest]
        # The bars keep their numbers, wherever the first note now starts.
        template = replace(
            tune,
            written_pickup=self.pickup > 0,
            closing_rest=tune.closing_rest and len(self.bars) == len(tune.bars),
            change=None,
        )
        melodies = self.grid.notes(symbols, velocities)
        if self._goes.any():
            return [template.with_notes(notes) for notes in melodies]
        return [replace(template, notes=notes) for notes in melodies]

    def new_onsets(self, symbols: Ints) -> Ints:
        """The slots of the new notes in one row of symbols."""
        return np.flatnonzero((symbols >= PITCH) & self.free)

    @cached_property
    def chords(self) -> Sequence[Chord]:
        """The tune's chords, if they reach the written bars, and then no chord."""
        tune = self.tune
        chords = Source(tune).chords if tune.notes and tune.accompaniment else tune.chords
        if not (chords and tune.notes):
            return chords
        if chords[-1].root is None:
            chords, end = chords[:-1], chords[-1].start
        else:
            # The last lasts as long as the chord before it, and to the end of a bar and the melody.
            last = chords[-1].start
            held = last - chords[-2].start if len(chords) > 1 else ZERO
            ends = (bar.end for bar in self.bars if bar.end > last and bar.end >= last + held)
            end = max(next(ends, self.bars[-1].end), tune.bars[-1].end)
        if end <= self.bars[int(self.written.argmax())].start:
            return ()
        return chords if end >= self.bars[-1].end else [*chords, Chord(end)]


def _joined(spans: Sequence[tuple[Fraction, Fraction]]) -> list[Fraction]:
    """The starts and ends of some spans in order, but for those where two spans meet."""
    edges: list[Fraction] = []
    for start, end in spans:
        edges[-1:] = [end] if edges and edges[-1] == start else [*edges[-1:], start, end]
    return edges


def bars_after(tune: Tune, *, count: int = 0, end: Fraction = ZERO) -> list[Bar]:
    """The bars of a tune's notes, if any, and then `count` more, or enough to reach `end`."""
    bars = [*tune.bars] if tune.notes else []
    total = len(bars) + count
    while (start := bars[-1].end if bars else ZERO) < end or len(bars) < total:
        bars.append(Bar(start, value_at(tune.meters, start)))
    return bars
