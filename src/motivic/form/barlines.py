"""Corrects a song's meter and downbeat, and cuts bars out of it, with its other tracks."""

import math
from bisect import bisect_left, bisect_right
from dataclasses import replace
from fractions import Fraction
from operator import attrgetter
from typing import TypeVar

from motivic.errors import RequestError
from motivic.form.band import Band
from motivic.harmony.backing import reaching
from motivic.music import Event, Meter, Note, Tune
from motivic.music.tune import ZERO

T = TypeVar("T")


def in_meter(tune: Tune, meter: Meter) -> Tune:
    """The same times with the barlines of one meter."""
    if tune.meters == ((ZERO, meter),):
        return tune
    return replace(
        tune, meters=((ZERO, meter),), measures=(), written_pickup=None, closing_rest=False
    )


def shifted(tune: Tune, quarters: Fraction) -> Tune:
    """Everything later against the barlines, or earlier. It is then no longer an edit of its file.

    A bar is added if the music would start before the first, and a first bar left empty goes.
    """
    lines = (tune.notes, *(track.notes for track in tune.accompaniment))
    starts = [line[0].start for line in lines if line] + [each.start for each in tune.chords[:1]]
    first, bar = min(starts, default=ZERO), tune.meter.length
    added = math.ceil(-(first + quarters) / bar)
    if added < 0:
        added = -1 if first < bar and quarters < bar else 0
    if not (by := quarters + added * bar):
        return tune

    def notes(given: tuple[Note, ...]) -> tuple[Note, ...]:
        return tuple(note._replace(start=note.start + by) for note in given)

    def events(given: tuple[Event, ...]) -> tuple[Event, ...]:
        return tuple(Event(max(start + by, ZERO), message) for start, message in given)

    def changes(
        given: tuple[tuple[Fraction, T], ...], by: Fraction
    ) -> tuple[tuple[Fraction, T], ...]:
        return tuple({start and max(start + by, ZERO): value for start, value in given}.items())

    return replace(
        tune,
        notes=notes(tune.notes),
        chords=tuple(replace(chord, start=chord.start + by) for chord in tune.chords),
        meters=changes(tune.meters, added * bar),
        keys=changes(tune.keys, by),
        tempos=changes(tune.tempos, by),
        accompaniment=tuple(
            replace(track, notes=notes(track.notes), events=events(track.events))
            for track in tune.accompaniment
        ),
        events=events(tune.events),
        lyrics=tuple(each._replace(start=max(each.start + by, ZERO)) for each in tune.lyrics),
        sections=changes(tune.sections, by),
        measures=(),
        source=None,
        written_pickup=None,
        closing_rest=False,
    )


def excerpt(tune: Tune, start: Fraction, end: Fraction) -> Tune:
    """The bars between two times as a tune of their own. They may lie after the last note."""
    if end <= start:
        raise RequestError("an excerpt must end after it starts")
    padded = reaching(tune, end)
    first = bisect_right(padded.bars, start, key=attrgetter("start")) - 1
    stop = bisect_left(padded.bars, end, key=attrgetter("start"))
    start, end = padded.bars[first].start, padded.bars[stop - 1].end
    cut = reaching(tune, end).excerpt(first, stop)
    (band := Band()).add(tune, start, end, -start, rings_on=False)
    tracks = (  # A player may be a little ahead of the first barline.
        replace(track, notes=tuple(n._replace(start=max(n.start, ZERO)) for n in track.notes))
        for track in band.tracks()
    )
    return replace(cut, accompaniment=tuple(tracks))
