"""A melody with everything needed to write it down again."""

import os
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import chain, starmap
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple, TypeVar

from motivic.errors import RequestError
from motivic.music.chord import Chord
from motivic.music.key import Key, estimate_key
from motivic.music.lyrics import Syllable, carried
from motivic.music.meter import Bar, Meter, PlayedMeasure
from motivic.music.note import Note, exact
from motivic.music.track import Event, Track

T = TypeVar("T")
ZERO = Fraction(0)


def value_at(changes: Sequence[tuple[Fraction, T]], time: Fraction) -> T:
    """The meter, key or tempo in force at a time."""
    return changes[max(bisect_right(changes, time, key=itemgetter(0)) - 1, 0)][1]


def tidy(changes: Iterable[tuple[Fraction, T]], default: T) -> tuple[tuple[Fraction, T], ...]:
    """One value a time, none repeating the one before it, and the first at 0."""
    kept: list[tuple[Fraction, T]] = []
    for start, value in dict(changes).items():
        if not kept or value != kept[-1][1]:
            kept.append((start if kept else ZERO, value))
    return tuple(kept) or ((ZERO, default),)


@lru_cache(maxsize=8)  # A tune's variations have the same bars.
def _bars(meters: tuple[tuple[Fraction, Meter], ...], end: Fraction) -> tuple[Bar, ...]:
    bars = [Bar(ZERO, meters[0][1])]
    while (start := bars[-1].end) < end:
        bars.append(Bar(start, value_at(meters, start)))
    return tuple(bars)


class Change(NamedTuple):
    """How far a variation lies from its source."""

    #: The share of notes whose start, length or pitch is new, in the bars that may change.
    share: float
    #: The Mahalanobis distance of the extraction latent (ExtRes equation 5).
    concept_distance: float
    #: The same for the residual latent.
    residual_distance: float


@dataclass(frozen=True, eq=False, repr=False)
class SourceFile:
    """The file that a tune came from. Writing the tune in the same format edits this file."""

    data: bytes
    format: str
    #: The options that `read` was given.
    options: Mapping[str, Any]
    #: The tune as it was read. What differs from this is what has to be edited.
    reading: "Tune"


@dataclass(frozen=True, repr=False)
class Tune:
    """A melody: notes in order, never overlapping, with repeats played out.

    `meters`, `keys` and `tempos` (quarter notes a minute) are `(start, value)` pairs in order,
    the first at 0. A meter changes only on a barline. A pickup bar is padded with rest. Without
    `keys`, the key is found from the notes.
    """

    notes: tuple[Note, ...]
    chords: tuple[Chord, ...] = ()
    meters: tuple[tuple[Fraction, Meter], ...] = ((ZERO, Meter()),)
    keys: tuple[tuple[Fraction, Key], ...] = ()
    tempos: tuple[tuple[Fraction, float], ...] = ((ZERO, 120.0),)
    title: str = ""
    #: The General MIDI instrument, from 0.
    program: int = 0
    #: The name of the track, part or voice that the melody came from.
    part: str = ""
    #: The file's other parts, which MIDI output keeps.
    accompaniment: tuple[Track, ...] = ()
    #: The melody's MIDI channel, and its volume, pan and the like, which MIDI output keeps.
    channel: int | None = None
    events: tuple[Event, ...] = ()
    #: The words, in order. MusicXML and ABC keep them.
    lyrics: tuple[Syllable, ...] = field(default=(), compare=False)
    #: Where each section of a composed piece starts, and its name.
    sections: tuple[tuple[Fraction, str], ...] = field(default=(), compare=False)
    #: Whether the first bar was written as a pickup, if the file says. See `has_pickup`.
    written_pickup: bool | None = field(default=None, compare=False)
    #: Whether the file has a bar of rest after the last of `bars`.
    closing_rest: bool = field(default=False, compare=False)
    #: Whether a key was found from the notes, the file stating none.
    key_estimated: bool = field(default=False, compare=False)
    #: What a user should know about the reading, such as which part was chosen.
    remarks: tuple[str, ...] = field(default=(), compare=False)
    #: The composer, the copyright and the like, as (role, text).
    credits: tuple[tuple[str, str], ...] = field(default=(), compare=False)
    #: The measures of a MusicXML or ABC score, in playing order.
    measures: tuple[PlayedMeasure, ...] = field(default=(), compare=False)
    source: SourceFile | None = field(default=None, compare=False)
    #: Set on the results of `vary`.
    change: Change | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        """Notes that are made by hand may be in a list, and have floats or NumPy's numbers."""
        if type(self.notes) is not tuple or not {int, Fraction}.issuperset(
            map(type, chain.from_iterable(self.notes))
        ):
            given = starmap(Note, self.notes)
            notes = (Note(round(p), exact(s), exact(d), round(v)) for p, s, d, v in given)
            object.__setattr__(self, "notes", tuple(sorted(notes, key=itemgetter(1))))
        if not self.keys:
            key = estimate_key(self.notes) if self.notes else Key()
            object.__setattr__(self, "keys", ((ZERO, key),))
            object.__setattr__(self, "key_estimated", True)

    @property
    def meter(self) -> Meter:
        """The opening meter."""
        return self.meters[0][1]

    @property
    def key(self) -> Key:
        """The opening key."""
        return self.keys[0][1]

    @property
    def tempo(self) -> float:
        """The opening tempo, in quarter notes a minute."""
        return self.tempos[0][1]

    @cached_property
    def bars(self) -> tuple[Bar, ...]:
        """Every bar up to the end of the last note."""
        return _bars(tuple(self.meters), self.notes[-1].end if self.notes else ZERO)

    @cached_property
    def has_pickup(self) -> bool:
        """Whether the first bar is an upbeat: it was written so, or else is at least half rest."""
        end = self.meter.length
        if len(self.bars) < 2 or not 0 < self.notes[0].start < end:
            return False
        return (
            self.notes[0].start >= end / 2 if self.written_pickup is None else self.written_pickup
        )

    @property
    def first_bar(self) -> int:
        """The number of the first bar, as in a score: a pickup is bar 0."""
        return 0 if self.has_pickup else 1

    @cached_property
    def numbered_measures(self) -> tuple[PlayedMeasure, ...]:
        """The score's `measures`, and then any further bars, counted on from those."""
        measures = [*self.measures] if len(self.measures) > 1 else []  # One has no barlines.
        end = measures[-1].end if measures else ZERO
        written = max((each.written for each in measures), default=-1)
        number = max((each.number for each in measures), default=self.first_bar - 1)
        for bar in self.bars[bisect_right(self.bars, end, key=attrgetter("end")) :]:
            # The bar that the score's last measure leaves unfinished has that measure's number.
            written, number = written + 1, number + (bar.start >= end)
            measures.append(PlayedMeasure(max(bar.start, end), bar.end, written, number))
        return tuple(measures)

    def bar_number(self, time: Fraction) -> int:
        """The number that the score gives the bar at a time. A repeated bar keeps its number."""
        measures = self.numbered_measures
        return measures[max(bisect_right(measures, time, key=itemgetter(0)) - 1, 0)].number

    def with_notes(self, notes: tuple[Note, ...], change: Change | None = None) -> "Tune":
        """Another melody in the same bars. Syllables stay where their notes can be told."""
        lyrics = carried(self.lyrics, self.notes, notes, self.bars) if self.lyrics else ()
        return replace(self, notes=notes, lyrics=lyrics, change=change)

    def excerpt(self, first: int, stop: int) -> "Tune":
        """The melody and chords of `bars[first:stop]`, as a tune of its own.

        A note that is tied into them is left out, and one that is tied out of them is cut.
        """
        if not (bars := self.bars[first:stop]):
            raise RequestError(
                f"the tune has {len(self.bars)} bars, so none from {first} to {stop}"
            )
        start, end = bars[0].start, bars[-1].end

        def within(changes: Sequence[tuple[Fraction, T]]) -> tuple[tuple[Fraction, T], ...]:
            later = ((time - start, value) for time, value in changes if start < time < end)
            return ((ZERO, value_at(changes, start)), *later)

        low, high = (bisect_left(self.notes, time, key=itemgetter(1)) for time in (start, end))
        held = [chord for chord in self.chords if chord.start <= start][-1:]
        chords = held + [chord for chord in self.chords if start < chord.start < end]
        return replace(
            self,
            notes=tuple(
                note._replace(start=note.start - start, duration=min(note.end, end) - note.start)
                for note in self.notes[low:high]
            ),
            chords=tuple(replace(c, start=max(c.start - start, ZERO)) for c in chords),
            meters=within(self.meters),
            keys=within(self.keys),
            tempos=within(self.tempos),
            accompaniment=(),
            events=(),
            lyrics=tuple(
                s._replace(start=s.start - start) for s in self.lyrics if start <= s.start < end
            ),
            sections=(),
            measures=(),
            source=None,
            closing_rest=False,
            written_pickup=self.has_pickup and not start,
            change=None,
        )

    def transposed(self, semitones: int) -> "Tune":
        """The same tune, with its chords, keys and accompaniment, higher or lower."""

        def moved(notes: tuple[Note, ...]) -> tuple[Note, ...]:
            if any(not 0 <= note.pitch + semitones <= 127 for note in notes):
                raise RequestError(f"transposing by {semitones} leaves the MIDI range")
            return tuple(note._replace(pitch=note.pitch + semitones) for note in notes)

        keys = tuple((start, key.transposed(semitones)) for start, key in self.keys)
        chords = (c.transposed(semitones).in_key(value_at(keys, c.start)) for c in self.chords)
        return replace(
            self,
            notes=moved(self.notes),
            chords=tuple(chords) if semitones % 12 else self.chords,
            keys=keys,
            accompaniment=tuple(
                track if track.is_drum else replace(track, notes=moved(track.notes))
                for track in self.accompaniment
            ),
        )

    def in_key(self, key: "str | Key") -> "Tune":
        """The same tune, chords and other tracks in another key or mode, such as `"Cm"`.

        Each note keeps its degree of the scale, but a dominant keeps its leading note in minor.
        """
        from motivic.harmony.transposition import in_key

        return in_key(self, Key.parse(key))

    def write(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write by the path's ending: .mid, .musicxml, .abc, .svg or .wav.

        A file is replaced only with `force`, or if this program wrote it and it hasn't changed.
        """
        from motivic.formats import write

        write(self, path, force=force)

    def _repr_html_(self) -> str:
        from motivic.render.notebook import tune_html

        return tune_html(self)

    def __repr__(self) -> str:
        title = f"{self.title!r}, " if self.title else ""
        size = f"{len(self.notes)} notes, {len(self.bars)} bars"
        return f"Tune({title}{size}, {self.meter}, {self.key})"
