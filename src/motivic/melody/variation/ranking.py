"""Compares drawn variations with their source: how much changed, and whether they move alike."""

import numpy as np

from motivic.arrays import Bools, Floats, Ints
from motivic.concepts.conditioning import SCALE
from motivic.concepts.symbols import HOLD, PITCH, SLOTS, last_pitches
from motivic.melody.source import Source

#: Tritones and sevenths, in semitones.
_AWKWARD = (6, 10, 11)
W = dict(  # noqa: C408
    hanging=3,
    span=0.5,
    distinct=0.5,
    turns=1.5,
    repeats=1.5,
    leaps=0.7,
    widest=0.3,
    awkward=1.0,
    notes=0.7,
    even=1.0,
    held=1.5,
    gaps=0.7,
)


def changed_share(source: Ints, symbols: Ints, counted: Bools) -> Floats:
    """For each row, the share of notes in the `counted` slots that differ from the source's."""
    both = np.concatenate([source[None], symbols])
    starts = np.where(both > HOLD, np.arange(len(source)), len(source))
    ends = np.full(starts.shape, len(source))
    ends[:, :-1] = np.minimum.accumulate(starts[:, :0:-1], 1)[:, ::-1]
    is_note = (both >= PITCH) & counted
    common = (is_note & (both == source) & (ends == ends[0])).sum(1)
    counts = is_note.sum(1)
    return 1 - (common / np.maximum(counts, counts[0]))[1:]


def departure(source: Source, symbols: Ints) -> Floats:
    """For each row, how far it departs from the character of the source.

    The decoders drift toward an average tune: one that has a narrower range, turns back more
    often, and has a less even rhythm. This is a weighted sum of the differences in such traits.
    """
    grid = source.grid
    both = np.concatenate([grid.symbols[None], symbols])
    counts = (both >= PITCH).sum(1)
    # Each row's notes, in order. A row with fewer than the others has its last note again.
    onsets = (both < PITCH).argsort(1, kind="stable")[:, : counts.max()]
    rows = np.arange(len(both))[:, None]
    onsets = onsets[rows, np.minimum(np.arange(counts.max()), counts[:, None] - 1)]
    pitches, gaps = both[rows, onsets], np.diff(np.array(grid.slot_ticks)[onsets])
    steps, is_real = np.diff(pitches), gaps > 0
    sizes, ways = abs(steps), np.where(steps, PITCH + (steps > 0), HOLD)
    syncopated = (onsets[:, :-1] % SLOTS > 0) & (gaps >= grid.resolution)
    per_note = 3 / np.sqrt(counts[0])  # A count's chance differences grow with this root.
    traits = (
        (W["span"], np.ptp(pitches, 1)),
        (W["distinct"], _distinct(pitches)),
        (W["widest"], sizes.max(1, initial=0)),
        (W["awkward"], np.isin(sizes, _AWKWARD).sum(1)),
        (W["turns"] * per_note, (ways + last_pitches(ways) == 2 * PITCH + 1).sum(1)),
        (W["repeats"] * per_note, (is_real & (sizes == 0)).sum(1)),
        (W["leaps"] * per_note, (sizes > 2).sum(1)),
        (W["notes"] * per_note, counts),
        (W["even"] * per_note, (is_real[:, 1:] & (gaps[:, 1:] != gaps[:, :-1])).sum(1)),
        (W["held"] * per_note, syncopated.sum(1)),
        (W["gaps"], _distinct(np.where(is_real, gaps, gaps[:, :1]))),
    )
    weights, values = zip(*traits, strict=True)
    table = np.array(values)
    # A note outside its chord, or with no chord outside the key, should move on by step and soon.
    classes, consonant = (pitches[:, :-1] - PITCH) % 12, source.conditioning[:, SCALE] > 0
    consonant = consonant.repeat(SLOTS, 0)
    if chords := source.chord_scales:
        consonant = np.where(chords.tones.any(1, keepdims=True), chords.tones, consonant)
        consonant = consonant | chords.tones[chords.ahead]
    hanging = is_real & ~consonant[onsets[:, :-1], classes]
    hanging = (hanging & ((sizes > 2) | (sizes == 0) | (gaps > 2 * grid.resolution))).sum(1)
    unresolved = W["hanging"] * per_note * np.maximum(hanging[1:] - hanging[0], 0)
    return np.array(weights) @ abs(table[:, 1:] - table[:, :1]) + unresolved


def _distinct(values: Ints) -> Ints:
    return (np.diff(np.sort(values)) > 0).sum(1)
