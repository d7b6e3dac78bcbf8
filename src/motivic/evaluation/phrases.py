"""Cuts tunes into the phrases that the measures are taken on."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from motivic.music import Tune, value_at

#: So that a long song doesn't outweigh the rest.
_PER_TUNE = 12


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


def choose_phrases(
    tunes: Iterable[Tune], bars: int, most: int, random: np.random.Generator
) -> list[Tune]:
    """Up to `most` different phrases, in random order, with at least two notes a bar."""
    found: list[Tune] = []
    for tune in tunes:
        distinct = {p.notes: p for p in phrases(tune, bars) if len(p.notes) >= 2 * bars}
        found += shuffled(list(distinct.values()), random)[:_PER_TUNE]
    return shuffled(found, random)[:most]


def partners(tunes: Sequence[Tune], random: np.random.Generator) -> list[tuple[Tune, Tune]]:
    """Each phrase with another in a meter that blends with its own, if there is one."""
    by_beats: dict[object, list[Tune]] = defaultdict(list)
    for tune in shuffled(tunes, random):
        by_beats[tune.meter.beats].append(tune)
    rings = [ring for ring in by_beats.values() if len(ring) > 1]
    return [(tune, ring[index - 1]) for ring in rings for index, tune in enumerate(ring)]


def shuffled(tunes: Sequence[Tune], random: np.random.Generator) -> list[Tune]:
    return [tunes[index] for index in random.permutation(len(tunes))]
