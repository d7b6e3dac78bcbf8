"""Cuts tunes into the phrases that the measures are taken on."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from motivic.music import Tune, value_at


def phrases(tune: Tune, bars: int = 4) -> Iterator[Tune]:
    """Each stretch of `bars` bars, after any pickup, in one meter and with a note in every bar."""
    zero = Fraction(0)
    for first in range(tune.has_pickup, len(tune.bars) - bars + 1, bars):
        stretch = tune.bars[first : first + bars]
        start, end, meter = stretch[0].start, stretch[-1].end, stretch[0].meter
        notes = tuple(
            note._replace(start=note.start - start, duration=min(note.end, end) - note.start)
            for note in tune.notes
            if start <= note.start < end
        )
        filled = len({note.start // meter.length for note in notes}) == bars
        if not filled or any(bar.meter != meter for bar in stretch):
            continue
        held = [chord for chord in tune.chords if chord.start <= start][-1:]
        chords = held + [chord for chord in tune.chords if start < chord.start < end]
        yield replace(
            tune,
            notes=notes,
            chords=tuple(replace(chord, start=max(chord.start - start, zero)) for chord in chords),
            meters=((zero, meter),),
            keys=((zero, value_at(tune.keys, start)),),
            tempos=((zero, value_at(tune.tempos, start)),),
            accompaniment=(),
            written_pickup=False,
        )
