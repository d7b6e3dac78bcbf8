"""Brings two tunes to one meter, where a bar of one is two or four bars of the other."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from motivic.errors import RequestError
from motivic.music import Meter, Note, Tune
from motivic.music.tune import ZERO, tidy


class Barring(NamedTuple):
    """A melody as it is blended, and how to get back to its own bars."""

    tune: Tune
    original: Tune
    #: Its times are the original's, multiplied by `stretch` and then delayed.
    stretch: int = 1
    delay: Fraction = ZERO

    def undone(self, cell: Tune) -> Tune:
        """A tune in the bars of `tune`, in the original's meter and note values."""
        if self.tune.meters == self.original.meters:
            return cell
        back = _retimed(cell, lambda time: (time - self.delay) / self.stretch, 1 / self.stretch)
        return replace(back, meters=self.original.meters)


def usual_meter(tune: Tune) -> Meter:
    return Counter(bar.meter for bar in tune.bars).most_common(1)[0][0]


def check_meters(a: Tune, b: Tune, verb: str) -> None:
    """Refuse two tunes whose usual bars don't have the same beats."""
    first, second = usual_meter(a), usual_meter(b)
    if first.beats != second.beats:
        raise RequestError(f"can't {verb} {first} with {second}: their bars don't line up")


def in_one_meter(a: Tune, b: Tune) -> tuple[Barring, Barring]:
    """The two melodies and their chords, the one with shorter bars in the other's meter."""
    a, b = (replace(tune, accompaniment=()) for tune in (a, b))
    first, second = _barred_like(a, b), _barred_like(b, a)
    check_meters(first.tune, second.tune, "blend")
    return first, second


def _barred_like(tune: Tune, other: Tune) -> Barring:
    """Short bars are joined, or a tune in 2/4 is slowed if its pace is then nearer the other's."""
    own, meter = usual_meter(tune), usual_meter(other)
    if meter.beats not in (own.beats * 2, own.beats * 4):
        return Barring(tune, tune)
    is_quicker = _pace(tune) > math.sqrt(2) * _pace(other)
    stretch = 2 if is_quicker and own.beats == Meter(2, 4).beats else 1
    delay = -stretch * tune.bars[0].end % meter.length if tune.has_pickup else ZERO
    moved = _retimed(tune, lambda time: stretch * time + delay, stretch)
    moved = replace(moved, meters=((ZERO, meter),), measures=(), written_pickup=tune.has_pickup)
    return Barring(moved, tune, stretch, delay)


def _pace(tune: Tune) -> float:
    """Notes for each quarter note that sounds."""
    return len(tune.notes) / float(sum(note.duration for note in tune.notes))


def _retimed(tune: Tune, move: Callable[[Fraction], Fraction], stretch: float) -> Tune:
    """What comes before time 0 is dropped, but for the chord and the key that then hold."""
    notes = (
        Note(note.pitch, move(note.start), move(note.end) - move(note.start), note.velocity)
        for note in tune.notes
    )
    chords = {max(move(chord.start), ZERO): chord for chord in tune.chords}
    return replace(
        tune,
        notes=tuple(note for note in notes if note.start >= 0),
        chords=tuple(replace(chord, start=start) for start, chord in chords.items()),
        keys=tidy(((max(move(start), ZERO), key) for start, key in tune.keys), tune.key),
        tempos=((ZERO, tune.tempo * stretch),),
    )
