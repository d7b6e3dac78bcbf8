"""From a path through the harmonizer's chords to a tune's chord symbols."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from operator import attrgetter

import numpy as np

from motivic.analysis.union_find import UnionFind
from motivic.arrays import Bools, Ints
from motivic.chords.harmonization.features import CHORDS, HarmonizerInput
from motivic.chords.harmonization.inversions import with_inversions
from motivic.chords.harmonization.scores import ChordScores
from motivic.chords.language.model import ChordModel
from motivic.harmony import chord_ids
from motivic.harmony.chord_ids import NO_CHORD
from motivic.harmony.spelling import spelled
from motivic.music import Chord, Key
from motivic.music.meter import PlayedMeasure


def symbols(
    melody: HarmonizerInput,
    scores: ChordScores,
    path: Ints,
    kept: Bools | None,
    model: ChordModel,
    style: str | None,
) -> tuple[Chord, ...]:
    """A path's chord symbols. If it reharmonizes, the tune's own stay at the `kept` steps."""
    tune, grid, beats = melody.tune, melody.grid, scores.beats
    own, written = (() if kept is None else tune.chords), melody.written[beats]
    # Each step has a new chord's label, or else a written chord's index counted down from -2.
    codes = chord_ids.transposed(path, melody.tonics[beats])
    if kept is None:
        first = np.flatnonzero(melody.features[:, :12].any(1))[0]
        codes[grid.bar[beats] < grid.bar[first] + tune.has_pickup] = NO_CHORD
    else:
        codes = np.where(kept, -2 - written, codes)
    steps = np.flatnonzero((np.diff(codes, prepend=NO_CHORD) != 0) & (codes != NO_CHORD))
    if not len(steps):
        return own
    codes, firsts = codes[steps], beats[steps]
    keys = [tune.keys[index][1] for index in melody.key[firsts].tolist()]
    found = [
        own[-2 - code] if code < 0 else _named(code, key)
        for code, key in zip(codes.tolist(), keys, strict=True)
    ]

    free = (codes >= 0) & ~scores.with_band[firsts]
    free[0] = free[-2:] = False  # The opening and the last cadence are in root position.
    sung = melody.features[firsts, 12:24]
    found = with_inversions(
        found,
        free,
        melody=np.where(sung.any(1), (sung.argmax(1) + melody.tonics[firsts]) % 12, -1),
        downbeats=grid.place[firsts] == 0,
        origin=_first_statements(steps, scores.origin),
        model=model,
        style=style,
    )

    placed = []
    for chord, beat in zip(found, firsts.tolist(), strict=True):
        index = melody.written[beat]
        # A written chord may start ahead of its beat, and so does its replacement.
        as_written = own and index >= 0 and (beat == 0 or index != melody.written[beat - 1])
        start = own[index].start if as_written else melody.start(beat)
        placed.append(Chord(start, chord.root, chord.tones, chord.bass))
    on_a_beat = {*melody.written.tolist()}
    placed += [chord for index, chord in enumerate(own) if index not in on_a_beat]
    return _same_on_each_pass(tuple(sorted(placed, key=attrgetter("start"))), tune.measures)


def _first_statements(starts: Ints, origin: Ints) -> Ints:
    """For chords that start at some steps: the first with which each shares a repeated step."""
    chord = starts.searchsorted(np.arange(len(origin)), "right") - 1
    pairs = np.unique(np.column_stack([chord[origin], chord]), axis=0)
    tied = UnionFind(len(starts))
    for first, later in pairs[(pairs[:, 0] >= 0) & (pairs[:, 0] != pairs[:, 1])].tolist():
        tied.join(first, later)
    return np.array(tied.firsts())


@lru_cache(maxsize=1024)
def _named(label: int, key: Key) -> Chord:
    return spelled(CHORDS[label], key)


def _same_on_each_pass(
    chords: tuple[Chord, ...], measures: Sequence[PlayedMeasure]
) -> tuple[Chord, ...]:
    """The chords with those of each written measure's first pass on every later pass."""
    first_pass = {measure.written: measure for measure in reversed(measures)}
    if len(first_pass) == len(measures):
        return chords
    starts = [chord.start for chord in chords]
    # For each written measure: the chord in force at its start, if any, and then its later ones.
    held = {
        written: chords[max(bisect_right(starts, m.start) - 1, 0) : bisect_left(starts, m.end)]
        for written, m in first_pass.items()
    }
    # A chord that is held into a measure is stated again if any pass arrives from another chord.
    restated = {
        after.written
        for before, after in pairwise(measures)
        if [*map(str, held[before.written][-1:])] != [*map(str, held[after.written][:1])]
    }
    found = [*chords[: bisect_left(starts, measures[0].start)]]
    for measure in measures:
        first = first_pass[measure.written].start
        for chord in held[measure.written]:
            start = measure.start + max(chord.start, first) - first
            if (chord.start >= first or measure.written in restated) and start < measure.end:
                found.append(replace(chord, start=start))
    return (*found, *chords[bisect_left(starts, measures[-1].end) :])
