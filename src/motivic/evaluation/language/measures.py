"""Measures of written passages: their notes against the true ones, and against their chords."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import accumulate, pairwise
from statistics import fmean

import numpy as np

from motivic.melody.language.copies import Hashes, hashes_of
from motivic.music import Note, Tune, value_at


def within(tune: Tune, start: Fraction, end: Fraction) -> list[Note]:
    return [note for note in tune.notes if start <= note.start < end]


def note_f1(true: Sequence[Note], made: Sequence[Note]) -> float:
    """A note is right if its start and its pitch are."""
    shared = {note[:2] for note in true} & {note[:2] for note in made}
    return 2 * len(shared) / max(len(true) + len(made), 1)


def chord_tone_shares(tunes: Iterable[Tune]) -> dict[str, float]:
    """Of the notes on a beat, and of those pushed ahead of a chord, the share that are its tones.

    A pushed note starts off the beat, under a quarter note before the chord, and sounds into it.
    """
    on_beat, pushed = [], []
    for tune in tunes:
        starts, beats = [chord.start for chord in tune.chords], {0, *accumulate(tune.meter.beats)}
        for note in tune.notes:
            index = bisect_right(starts, note.start)
            if note.start % tune.meter.length in beats:
                if index and (tones := tune.chords[index - 1].pitch_classes):
                    on_beat.append(note.pitch % 12 in tones)
            elif index < len(starts) and starts[index] < min(note.end, note.start + 1):
                tones = tune.chords[index].pitch_classes
                pushed += [note.pitch % 12 in tones] * bool(tones)
    shares = {"on the beat": fmean(on_beat), "pushed": fmean(pushed or [0])}
    return shares | {"pushed notes": len(pushed)}


def control_measures(tunes: Sequence[Tune], start: Fraction, end: Fraction) -> dict[str, float]:
    """What each control is to move, in the notes between two times."""
    passages = [(tune, notes) for tune in tunes if (notes := within(tune, start, end))]
    steps = [abs(b.pitch - a.pitch) for _, notes in passages for a, b in pairwise(notes)]
    return {
        "notes a beat": fmean(len(notes) / float(end - start) for _, notes in passages),
        "mean pitch": fmean(fmean(note.pitch for note in notes) for _, notes in passages),
        "ends on the tonic": fmean(
            notes[-1].pitch % 12 == value_at(tune.keys, start).tonic.pitch_class
            for tune, notes in passages
        ),
        "off the beat": fmean(n.start % 1 > 0 for _, notes in passages for n in notes),
        "leaps": fmean(step > 2 for step in steps),
    }


def _repeats_a_bar(tune: Tune) -> bool:
    bars = [
        tuple((note.pitch, note.start - bar.start) for note in within(tune, bar.start, bar.end))
        for bar in tune.bars
    ]
    return len({*filter(None, bars)}) < sum(map(bool, bars))


def first_heard(tune: Tune) -> list[bool]:
    """For each note, whether no earlier bar has the same notes as its own."""
    by_bar: dict[int, list[tuple[int, Fraction]]] = {}
    barlines = [bar.start for bar in tune.bars]
    for note in tune.notes:
        index = bisect_right(barlines, note.start) - 1
        by_bar.setdefault(index, []).append((note.pitch, note.start - barlines[index]))
    heard, marks = set(), []
    for notes in map(tuple, by_bar.values()):
        marks += [notes not in heard] * len(notes)
        heard.add(notes)
    return marks


def passages_of(tunes: Iterable[Tune]) -> Hashes:
    """The sorted hashes of every passage of 16 intervals, in full and not in a Bloom filter."""
    return np.unique(np.concatenate([hashes_of(tune.notes) for tune in tunes]))


def repetition(tunes: Sequence[Tune], known: Hashes, given: Sequence[Tune]) -> dict[str, float]:
    """How many tunes repeat a bar, and how many have a `known` passage that no `given` tune has."""
    exempt = passages_of(given)

    def copies(tune: Tune) -> bool:
        hashes = hashes_of(tune.notes)
        found = known.take(known.searchsorted(hashes), mode="clip") == hashes
        return not np.isin(hashes[found], exempt).all()

    return {
        "tunes": len(tunes),
        "repeat a bar": fmean(map(_repeats_a_bar, tunes)),
        "copy a training tune": sum(map(copies, tunes)),
    }
