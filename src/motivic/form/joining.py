"""Lays sections end to end as one tune."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from motivic.music import Chord, Key, Meter, Note, Syllable, Tune, value_at
from motivic.music.tune import ZERO, T, tidy


class Placed(NamedTuple):
    name: str
    tune: Tune
    #: The motif that it descends from, whose bars it has.
    root: Tune

    @property
    def downbeat(self) -> Fraction:
        return self.root.bars[self.root.has_pickup].start

    def length(self, following: "Placed") -> Fraction:
        """From its downbeat to the next section's. A bar is added if a pickup needs the room."""
        end, bars = self.root.bars[-1].end, len(self.root.bars)
        pickup = following.downbeat - following.tune.notes[0].start
        # In a loop of four bars that starts late, the last bar of rest only looks like a pickup.
        is_loop = self.root.has_pickup and not self.root.written_pickup and bars in (4, 8, 16)
        breathes = self.root.closing_rest and (bars - self.root.has_pickup) % 2
        if is_loop or breathes or (pickup > 0 and self.tune.notes[-1].start >= end - pickup):
            end += self.root.bars[-1].meter.length
        return end - self.downbeat


def joined(sections: Sequence[Placed]) -> Tune:
    """One tune, with the first motif's tempo and instrument. A pickup shares the bar before it."""
    notes: list[Note] = []
    chords: list[Chord] = []
    lyrics: list[Syllable] = []
    meters: list[tuple[Fraction, Meter]] = []
    keys: list[tuple[Fraction, Key]] = []
    marks, now = [], sections[0].downbeat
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

    root = sections[0].root
    return Tune(
        tuple(notes),
        tuple(chords),
        tidy(meters, root.meter),
        tidy(keys, root.key),
        root.tempos[:1],
        root.title,
        root.program,
        root.part,
        lyrics=tuple(lyrics),
        sections=tuple(marks),
        written_pickup=root.has_pickup,
    )


def _from(
    changes: Sequence[tuple[Fraction, T]], first: Fraction, end: Fraction, shift: Fraction
) -> list[tuple[Fraction, T]]:
    later = [(start + shift, value) for start, value in changes if first < start < end]
    return [(first + shift, value_at(changes, first)), *later]
