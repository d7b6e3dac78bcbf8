"""Cuts tunes into the phrases that the measures are taken on."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from motivic.music import Tune

#: So that a long song doesn't outweigh the rest.
_PER_TUNE = 12


def phrases(tune: Tune, bars: int = 4) -> Iterator[Tune]:
    """Each stretch of `bars` bars, after any pickup, in one meter and with a note in every bar."""
    for first in range(tune.has_pickup, len(tune.bars) - bars + 1, bars):
        phrase, meter = tune.excerpt(first, first + bars), tune.bars[first].meter
        filled = len({note.start // meter.length for note in phrase.notes}) == bars
        if filled and len(phrase.meters) == 1:
            yield replace(phrase, keys=phrase.keys[:1], tempos=phrase.tempos[:1])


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
