"""Setting a tune in bars of written notes, ready for a format to print."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import groupby, pairwise
from operator import itemgetter
from typing import TypeVar

from motivic.formats.notation.dynamics import dynamic_marks
from motivic.formats.notation.rhythm import Piece, beat_lines, split_bar
from motivic.formats.notation.spelling import Accidentals, spell_notes
from motivic.music import Bar, Chord, Key, Meter, Note, Syllable, Tune, value_at
from motivic.music.note import Spelling
from motivic.music.tune import ZERO

T = TypeVar("T")


@dataclass(slots=True)
class Item:
    """A written note or rest, with all that is printed at it."""

    piece: Piece
    #: When it starts in the tune.
    start: Fraction
    #: The note that it is all or part of. None for a rest.
    note: Note | None = None
    name: Spelling = field(default=Spelling(0))
    shows_accidental: bool = False
    dynamic: str = ""
    #: A key that starts here.
    key: Key | None = None
    #: The chords and tempos that start while it lasts.
    chords: list[Chord] = field(default_factory=list)
    tempos: list[tuple[Fraction, float]] = field(default_factory=list)
    lyrics: Sequence[Syllable] = ()
    #: The name of a section that starts here.
    section: str = ""

    @property
    def end(self) -> Fraction:
        return self.start + self.piece.duration

    @property
    def starts_tie(self) -> bool:
        return self.note is not None and self.end < self.note.end

    @property
    def ends_tie(self) -> bool:
        return self.note is not None and self.start > self.note.start


@dataclass(slots=True)
class WrittenBar:
    """A bar's items. A pickup, bar 0, leaves out its opening rests."""

    number: int
    meter: Meter
    shows_meter: bool
    items: list[Item]

    @property
    def is_empty(self) -> bool:
        """Whether it is one rest of the bar's whole length."""
        return self.items[0].note is None and self.items[0].piece.duration == self.meter.length

    @property
    def beams(self) -> Iterator[list[Item]]:
        """The items in runs: notes that share a beam, and each other item alone."""
        lines = beat_lines(self.meter)

        def beam(item: Item) -> object:
            if item.note is None or item.piece.written >= 1:
                return id(item)
            return item.piece.tuplet or (bisect_right(lines, item.piece.start),)

        return (list(run) for _, run in groupby(self.items, beam))


def uses_bass_clef(tune: Tune) -> bool:
    """Whether the melody strays less far from the bass staff than from the treble."""
    below_treble = sum(max(60 - note.pitch, 0) for note in tune.notes)
    above_bass = sum(max(note.pitch - 59, 0) for note in tune.notes)
    return below_treble > above_bass


def lay_out(tune: Tune, *, breaks: Iterable[Fraction] = ()) -> list[WrittenBar]:
    """The tune's bars. A new item starts at each time in `breaks`, by a tie if need be."""
    notes, names, dynamics = tune.notes, spell_notes(tune), dynamic_marks(tune)
    starts = [note.start for note in notes]
    keys, sections = dict(tune.keys), dict(tune.sections)
    lyrics = {start: [*sung] for start, sung in groupby(tune.lyrics, itemgetter(0))}
    cuts = sorted({*starts, *(note.end for note in notes), *keys, *sections, *breaks})
    chords = [(chord.start, chord) for chord in tune.chords]

    def sounding(time: Fraction) -> int | None:
        index = bisect_right(starts, time) - 1
        return index if index >= 0 and time < notes[index].end else None

    written: list[WrittenBar] = []
    key = tune.key
    for number, bar in enumerate(_bars(tune), int(not (notes and tune.has_pickup))):
        times = [bar.start, *cuts[bisect_right(cuts, bar.start) : bisect_left(cuts, bar.end)]]
        offsets = (*(time - bar.start for time in times), bar.meter.length)
        rests = tuple(sounding(time) is None for time in times)
        accidentals, items = Accidentals(), []
        for piece in split_bar(bar.meter, offsets, rests):
            item = Item(piece, start := bar.start + piece.start, key=keys.get(start))
            item.section = sections.get(start, "") if sections else ""
            if item.key:
                key = item.key
                accidentals.change_key()
            if (index := sounding(start)) is not None:
                item.note, item.name = notes[index], names[index]
                item.dynamic = dynamics.get(start, "")
                if lyrics and not item.ends_tie:
                    item.lyrics = lyrics.get(start, ())
                octave = item.name.octave(item.note.pitch)
                item.shows_accidental = accidentals.needed(
                    item.name, octave, key, tied=item.ends_tie
                )
            item.chords = [chord for _, chord in _during(chords, item)]
            item.tempos = list(_during(tune.tempos, item))
            items.append(item)
        shows_meter = not written or written[-1].meter != bar.meter
        written.append(WrittenBar(number, bar.meter, shows_meter, items))
    if written[0].number == 0:
        _trim_pickup(written[0].items)
    return written


def _bars(tune: Tune) -> list[Bar]:
    """The tune's bars, and more if its chords go on after the melody."""
    bars = list(tune.bars)
    while tune.chords and (start := bars[-1].end) <= tune.chords[-1].start:
        bars.append(Bar(start, value_at(tune.meters, start)))
    return bars


def _during(changes: Sequence[tuple[Fraction, T]], item: Item) -> Sequence[tuple[Fraction, T]]:
    if not changes or changes[-1][0] < item.start:
        return ()
    first = bisect_left(changes, item.start, key=itemgetter(0))
    return changes[first : bisect_left(changes, item.end, first, key=itemgetter(0))]


def _trim_pickup(items: list[Item]) -> None:
    """Drop the opening rests that carry nothing but the first key and tempo."""
    for rest, following in pairwise(list(items)):
        new_tempo = any(
            ZERO < time <= following.start for time, _ in rest.tempos + following.tempos
        )
        if (
            rest.note
            or rest.chords
            or rest.section
            or rest.piece.tuplet
            or following.key
            or new_tempo
        ):
            break
        following.key, following.tempos = rest.key, rest.tempos + following.tempos
        del items[0]
