"""Lays sections end to end as one tune."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from motivic.form.band import Band, events_within
from motivic.music import Chord, Event, Key, Meter, Note, Syllable, Tune, value_at
from motivic.music.tune import ZERO, T, tidy

#: The intervals at a join, in semitones: those that are aimed for, and those that will do.
EASY, SINGABLE = range(-5, 6), (*range(-5, 6), -7, 7)


class Placed(NamedTuple):
    """A section's music."""

    name: str
    tune: Tune
    #: The tune whose bars it has: itself, or the one that it is a variation of.
    root: Tune
    #: The number of bars that the form asks for, of which the last may be empty.
    asked_bars: int | None = None

    @property
    def opening_bar(self) -> int:
        """The index of the bar of the first note. Any before it are the song's introduction."""
        first = self.root.notes[0].start
        return next(index for index, bar in enumerate(self.root.bars) if bar.end > first)

    @property
    def has_pickup(self) -> bool:
        if not (index := self.opening_bar):
            return self.root.has_pickup
        bar, is_last = self.root.bars[index], index == len(self.root.bars) - 1
        return 2 * (self.root.notes[0].start - bar.start) >= bar.meter.length and not is_last

    @property
    def downbeat(self) -> Fraction:
        return self.root.bars[self.opening_bar + self.has_pickup].start

    @property
    def bars(self) -> int:
        """How many full bars it lasts. A closing bar of rest counts if it makes them even."""
        if self.asked_bars:
            return self.asked_bars
        count = len(self.root.bars) - self.opening_bar - self.has_pickup
        # In a loop of four bars that starts late, the last bar of rest only looks like a pickup.
        is_loop = self.root.has_pickup and not self.root.written_pickup and count in (3, 7, 15)
        return count + (is_loop or (self.root.closing_rest and count % 2 == 1))

    @property
    def end(self) -> Fraction:
        last = self.root.bars[-1]
        empty = self.opening_bar + self.has_pickup + self.bars - len(self.root.bars)
        return last.end + last.meter.length * empty

    def length(self, following: "Placed") -> Fraction:
        """From its downbeat to the next section's. A bar is added if a pickup needs the room."""
        pickup, end = following.downbeat - following.tune.notes[0].start, self.end
        if pickup > 0 and self.tune.notes[-1].start >= end - pickup:
            end += self.root.bars[-1].meter.length
        return end - self.downbeat


def joined(sections: Sequence[Placed], motif: Tune) -> Tune:
    """One tune, with the motif's title, tempo and instrument.

    A pickup shares the bar before it. A silent introduction is kept only at the very start.
    """
    notes: list[Note] = []
    chords: list[Chord] = []
    lyrics: list[Syllable] = []
    meters: list[tuple[Fraction, Meter]] = []
    keys: list[tuple[Fraction, Key]] = []
    events: list[Event] = []
    band, marks, now = Band(), [], sections[0].downbeat
    for section, following in pairwise([*sections, sections[0]]):
        tune, downbeat = section.tune, section.downbeat
        shift, first = now - downbeat, downbeat if notes else ZERO
        marks.append((now, section.name))
        now += section.length(following)

        entry = tune.notes[0].start + shift
        if notes and notes[-1].end > entry:
            notes[-1] = notes[-1]._replace(duration=entry - notes[-1].start)
        notes += [note._replace(start=note.start + shift) for note in tune.notes]
        lyrics += [each._replace(start=each.start + shift) for each in tune.lyrics]
        held = [chord for chord in tune.chords if chord.start <= first][-1:]
        later = [chord for chord in tune.chords if first < chord.start < now - shift]
        chords += [replace(c, start=max(c.start, first) + shift) for c in (*held, *later)]
        meters += _from(tune.meters, first, now - shift, shift)
        keys += _from(tune.keys, first, now - shift, shift)
        band.add(tune, first, now - shift, shift, rings_on=len(marks) == len(sections))
        if tune.channel == motif.channel:
            events += events_within(tune.events, first, now - shift, shift)

    return Tune(
        tuple(notes),
        tuple(chords),
        tidy(meters, motif.meter),
        tidy(keys, motif.key),
        motif.tempos[:1],
        motif.title,
        motif.program,
        motif.part,
        band.tracks(),
        motif.channel,
        tuple(events),
        lyrics=tuple(lyrics),
        sections=tuple(marks),
        written_pickup=sections[0].root.has_pickup,
        credits=motif.credits,
    )


def _from(
    changes: Sequence[tuple[Fraction, T]], first: Fraction, end: Fraction, shift: Fraction
) -> list[tuple[Fraction, T]]:
    later = [(start + shift, value) for start, value in changes if first < start < end]
    return [(first + shift, value_at(changes, first)), *later]
