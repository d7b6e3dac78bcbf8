"""Setting a tune in bars of written notes, ready for a format to print."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from itertools import groupby, pairwise
from math import lcm
from operator import itemgetter
from typing import Generic, NamedTuple, TypeVar

from motivic.formats.notation.dynamics import dynamic_marks
from motivic.formats.notation.rhythm import Piece, split_bar
from motivic.formats.notation.spelling import Accidentals, spell_notes
from motivic.music import Bar, Chord, Key, Meter, Note, Syllable, Tune, value_at
from motivic.music.lyrics import melismas
from motivic.music.note import Spelling, out_of_place
from motivic.music.tune import ZERO

T = TypeVar("T")
#: A time in ticks. It is a fraction only where a tie or a tuplet's edge falls between two.
Ticks = int | Fraction
_BEAMED_IN_FOURS = (Meter(4, 4), Meter(2, 2))


class Notehead(NamedTuple):
    pitch: int
    name: Spelling
    shows_accidental: bool = False


@dataclass(slots=True)
class Item:
    """A written note or rest, with all that is printed at it."""

    piece: Piece
    #: When its bar starts in the tune.
    barline: Fraction
    meter: Meter
    #: Its start in the tune, in ticks of which `division` make a quarter note.
    tick: Ticks
    division: int
    #: The chords and tempos that start while it lasts.
    chords: list[Chord]
    tempos: list[tuple[Fraction, float]]
    #: A key that starts here, and the name of a section that does.
    key: Key | None
    section: str
    #: The note that it is all or part of. None for a rest.
    note: Note | None = None
    name: Spelling = field(default=Spelling(0))
    shows_accidental: bool = False
    starts_tie: bool = False
    ends_tie: bool = False
    dynamic: str = ""
    lyrics: Sequence[Syllable] = ()
    #: The verses whose syllable here is held over later notes, and those held over this one.
    starts_melisma: Sequence[int] = ()
    in_melisma: Sequence[int] = ()
    #: The lower notes of a chord, from the top down. Only an accompanying part has them.
    beneath: Sequence[Notehead] = ()

    @property
    def start(self) -> Fraction:
        return self.barline + self.piece.start


@dataclass(slots=True)
class WrittenBar:
    """A bar's items. A pickup, bar 0, leaves out its opening rests."""

    number: int
    meter: Meter
    shows_meter: bool
    items: list[Item]
    #: Whether it is one rest of the bar's whole length.
    is_empty: bool

    @property
    def beams(self) -> Iterator[list[Item]]:
        return beam_groups(self.items)


def beam_groups(items: Sequence[Item]) -> Iterator[list[Item]]:
    """Items in runs: notes that share a beam, and each other item alone.

    Notes are beamed by beat, but four eighths that fill half a bar of 4/4 or 2/2 share a beam.
    """

    def beam(item: Item) -> object:
        if item.note is None or not item.piece.flags:
            return id(item)
        return id(item.barline), item.piece.tuplet or item.piece.beat

    def is_eighth_pair(run: list[Item]) -> bool:
        return len(run) == 2 and run[0].piece.is_eighth and run[1].piece.is_eighth

    waiting: list[Item] = []
    for _, group in groupby(items, beam):
        run = list(group)
        if waiting and is_eighth_pair(run):
            yield waiting + run
            waiting = []
            continue
        if waiting:
            yield waiting
        opens_half = run[0].piece.beat % 2 and run[0].meter in _BEAMED_IN_FOURS
        waiting = run if opens_half and is_eighth_pair(run) else []
        if not waiting:
            yield run
    if waiting:
        yield waiting


class _Timeline(Generic[T]):
    """Things in order, found by the ticks at which they start."""

    def __init__(self, ticks: Iterable[Ticks], things: Sequence[T]) -> None:
        self._ticks, self._things = list(ticks), list(things)

    def during(self, start: Ticks, end: Ticks) -> list[T]:
        return self._things[bisect_left(self._ticks, start) : bisect_left(self._ticks, end)]

    def latest(self, time: Ticks) -> T | None:
        begun = bisect_right(self._ticks, time)
        return self._things[begun - 1] if begun else None


def uses_bass_clef(notes: Tune | Sequence[Note]) -> bool:
    """Whether the notes stray less far from the bass staff than from the treble."""
    pitches = [note.pitch for note in (notes.notes if isinstance(notes, Tune) else notes)]
    return sum(60 - p for p in pitches if p < 60) > sum(p - 59 for p in pitches if p > 59)


def lay_out(
    tune: Tune, *, breaks: Sequence[Fraction] = (), covering: Sequence[Fraction] = ()
) -> list[WrittenBar]:
    """The tune's bars. A new item starts at each time in `breaks`, by a tie if need be.

    `covering` is the start and end of any other parts, for which there must be room too.
    """
    bars = _bars(tune, tune.chords[-1].start if tune.chords else ZERO)
    while covering and bars[-1].end < covering[-1]:
        bars.append(Bar(bars[-1].end, value_at(tune.meters, bars[-1].end)))
    (written,) = lay_out_spans(tune, [(ZERO, bars[-1].end)], breaks=breaks)
    if written[0].number == 0:
        _trim_pickup(written[0].items, covering[0] if covering else bars[0].end)
    return written


def lay_out_spans(
    tune: Tune, spans: Sequence[tuple[Fraction, Fraction]], *, breaks: Sequence[Fraction] = ()
) -> list[list[WrittenBar]]:
    """For each start and end, the bars between them, with only the items that lie there."""
    if not spans:
        return []
    breaks = [*breaks, *(edge for span in spans for edge in span)]
    division, ticks = in_ticks(tune, breaks)
    edges = [(ticks(start), ticks(end)) for start, end in spans]
    notes, bars = tune.notes, _bars(tune, Fraction(max(end for _, end in edges) - 1, division))
    starts, ends = note_ticks(notes, ticks)
    barlines = [*(ticks(bar.start) for bar in bars), ticks(bars[-1].end)]
    in_bar = [bisect_right(barlines, start) for start in starts]
    dynamics = dynamic_marks([note.velocity for note in notes], in_bar)
    keys: dict[Ticks, Key] = {ticks(start): key for start, key in tune.keys}
    sections: dict[Ticks, str] = {ticks(start): name for start, name in tune.sections}
    sung = groupby(tune.lyrics, itemgetter(0))
    lyrics: dict[Ticks, list[Syllable]] = {ticks(start): [*verses] for start, verses in sung}
    opening: dict[int, list[int]] = {}
    held: dict[int, list[int]] = {}
    for verse, run in melismas(notes, tune.lyrics):
        opening.setdefault(run[0], []).append(verse)
        for later in run[1:]:
            held.setdefault(later, []).append(verse)
    chords = _Timeline((ticks(chord.start) for chord in tune.chords), tune.chords)
    tempos = _Timeline((ticks(start) for start, _ in tune.tempos), tune.tempos)
    changes = [*breaks, *(start for start, _ in (*tune.keys, *tune.sections))]
    cuts = sorted({*starts, *ends, *map(ticks, changes)})
    key_line = _Timeline(keys, [*keys.values()])
    names = note_names(tune, starts, ticks)

    def sounding(time: Ticks) -> int | None:
        index = bisect_right(starts, time) - 1
        return index if index >= 0 and time < ends[index] else None

    def write(position: int, first: int, stop: int) -> WrittenBar:
        bar, left, right = bars[position], barlines[position], barlines[position + 1]
        key = key_line.latest(left) or tune.key
        times = [left, *cuts[bisect_right(cuts, left) : bisect_left(cuts, right)]]
        offsets = tuple(time - left for time in (*times, right))
        rests = tuple(sounding(time) is None for time in times)
        accidentals, items, has_tempo = Accidentals(), [], bool(tempos.during(left, right))
        place = bar.start, bar.meter
        for piece, begins, stops in _split(bar.meter, division, offsets, rests):
            start, end = left + begins, left + stops
            if not first <= start < stop:
                continue
            marks = chords.during(start, end), tempos.during(start, end) if has_tempo else []
            item = Item(
                piece, *place, start, division, *marks, keys.get(start), sections.get(start, "")
            )
            if item.key:
                key = item.key
                accidentals.change_key()
            if (index := sounding(start)) is not None:
                item.note, item.name = notes[index], names[index]
                item.ends_tie, item.starts_tie = start > starts[index], end < ends[index]
                if not item.ends_tie:
                    item.dynamic, item.lyrics = dynamics.get(index, ""), lyrics.get(start, ())
                    item.starts_melisma = opening.get(index, ())
                item.in_melisma = held.get(index, ())
                octave = item.name.octave(item.note.pitch)
                item.shows_accidental = accidentals.needed(
                    item.name, octave, key, tied=item.ends_tie
                )
            items.append(item)
        shows_meter = left >= first and (not position or bars[position - 1].meter != bar.meter)
        number = position + tune.first_bar
        return WrittenBar(number, bar.meter, shows_meter, items, rests == (True,))

    return [
        [
            write(position, first, stop)
            for position in range(bisect_right(barlines, first) - 1, bisect_left(barlines, stop))
        ]
        for first, stop in edges
    ]


def note_ticks(
    notes: Sequence[Note], ticks: Callable[[Fraction], int]
) -> tuple[list[int], list[int]]:
    """The starts and the ends of a melody's notes, which must be in order and one at a time."""
    starts = [ticks(note.start) for note in notes]
    ends = [start + ticks(note.duration) for start, note in zip(starts, notes, strict=True)]
    for note, free, on, off in zip(notes, [0, *ends], starts, ends, strict=False):
        if not free <= on < off:
            raise out_of_place(note)
    return starts, ends


def note_names(
    tune: Tune, starts: Sequence[int], ticks: Callable[[Fraction], int]
) -> list[Spelling]:
    """How each note is spelled, given its start in ticks."""
    keys = _Timeline((ticks(start) for start, _ in tune.keys), [key for _, key in tune.keys])
    chords = _Timeline((ticks(chord.start) for chord in tune.chords), tune.chords)
    return spell_notes(
        [
            (note.pitch, keys.latest(start) or tune.key, chords.latest(start))
            for start, note in zip(starts, tune.notes, strict=True)
        ]
    )


def in_ticks(tune: Tune, breaks: Sequence[Fraction]) -> tuple[int, Callable[[Fraction], int]]:
    """Ticks to a quarter note that hold all of a tune's times, and a function that counts them.

    Whole numbers are many times as quick to add, compare and look up as fractions.
    """
    times = [start for start, _ in (*tune.keys, *tune.tempos, *tune.sections)]
    times += [*breaks, *(chord.start for chord in tune.chords), *(s.start for s in tune.lyrics)]
    times += [note.start for note in tune.notes] + [note.duration for note in tune.notes]
    times += [meter.length for _, meter in tune.meters]
    division = lcm(*{time.denominator for time in times})

    def ticks(time: Fraction) -> int:
        above, below = time.as_integer_ratio()
        return above * division // below

    return division, ticks


@lru_cache(maxsize=4096)
def _split(
    meter: Meter, division: int, cuts: tuple[int, ...], rests: tuple[bool, ...]
) -> list[tuple[Piece, Ticks, Ticks]]:
    """A bar's pieces, each with its start and end."""
    pieces = list(split_bar(meter, [Fraction(cut, division) for cut in cuts], rests))
    starts = [piece.start * division for piece in pieces]
    edges = [*(time.numerator if time.denominator == 1 else time for time in starts), cuts[-1]]
    return list(zip(pieces, edges, edges[1:], strict=False))


def _bars(tune: Tune, last: Fraction) -> list[Bar]:
    """The tune's bars, and more until one holds the time `last`."""
    bars = list(tune.bars)
    while (start := bars[-1].end) <= last:
        bars.append(Bar(start, value_at(tune.meters, start)))
    return bars


def _trim_pickup(items: list[Item], latest: Fraction) -> None:
    """Drop the opening rests that carry nothing but the first key and tempo."""
    for rest, following in pairwise(list(items)):
        new_tempo = any(
            ZERO < time <= following.start for time, _ in rest.tempos + following.tempos
        )
        if (
            rest.note
            or following.start > latest
            or rest.chords
            or rest.section
            or rest.piece.tuplet
            or following.key
            or new_tempo
        ):
            break
        following.key, following.tempos = rest.key, rest.tempos + following.tempos
        del items[0]
