"""Compares drawn variations with their source: how much changed, and whether they move alike."""

import numpy as np

from motivic.arrays import Bools, Floats, Ints
from motivic.concepts.grid import Grid
from motivic.concepts.symbols import HOLD, PITCH, SLOTS, last_pitches
from motivic.melody.decoding.chord_scales import ChordScales

#: Tritones and sevenths, in semitones.
_AWKWARD = (6, 10, 11)
#: Beside the other traits, the weight of a semitone of range, and of a note that is left
#: unresolved or reached by an awkward leap.
_SEMITONE, _FAULT = 0.5, 2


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


def departure(grid: Grid, symbols: Ints, scale: Bools, chords: ChordScales | None) -> Floats:
    """For each row, how far it departs from the character of the grid's own melody.

    `scale` is (beats, 12), the pitch classes of the key.

    The decoders drift toward an average tune: one that has a narrower range, turns back more
    often, and has a less even rhythm. This is a weighted sum of the differences in such traits.
    """
    both = np.concatenate([grid.symbols[None], symbols])
    counts = (both >= PITCH).sum(1)
    # Each row's notes, in order. A row with fewer than the others has its last note again.
    onsets = (both < PITCH).argsort(1, kind="stable")[:, : counts.max()]
    rows = np.arange(len(both))[:, None]
    onsets = onsets[rows, np.minimum(np.arange(counts.max()), counts[:, None] - 1)]
    pitches, gaps = both[rows, onsets], np.diff(np.array(grid.slot_ticks)[onsets])
    steps, is_real = np.diff(pitches), gaps > 0
    sizes, ways = abs(steps), np.where(steps, PITCH + (steps > 0), HOLD)
    extremes = [np.ptp(pitches, 1) * _SEMITONE, sizes.max(1, initial=0) * _SEMITONE]
    kinds = [_distinct(pitches), _distinct(np.where(is_real, gaps, gaps[:, :1]))]
    classes = (pitches[:, :-1] - PITCH) % 12
    events = [
        is_real,
        is_real & ~scale[onsets[:, :-1] // SLOTS, classes],
        is_real & (sizes == 0),
        sizes > 2,
        ways + last_pitches(ways) == 2 * PITCH + 1,  # The line turns back.
        is_real[:, 1:] & (gaps[:, 1:] != gaps[:, :-1]),
        (onsets[:, :-1] % SLOTS > 0) & (gaps >= grid.resolution),  # A syncopation.
    ]
    per_event = 4 / np.sqrt(counts[0])  # Chance differences in a count grow with this root.
    traits = np.array([*extremes, *kinds, *(each.sum(1) * per_event for each in events)])

    # A note outside its chord, or with no chord outside the key, should soon move on by step.
    outside = ~_consonant(scale.repeat(SLOTS, 0), chords)[onsets[:, :-1], classes]
    stranded = (sizes > 2) | (sizes == 0) | (gaps > 2 * grid.resolution)
    faults = np.array([is_real & outside & stranded, np.isin(sizes, _AWKWARD)]).sum(2)
    added = np.maximum(faults - faults[:, :1], 0).sum(0) * per_event * _FAULT
    return abs(traits - traits[:, :1]).sum(0)[1:] + added[1:]


def _consonant(scale: Bools, chords: ChordScales | None) -> Bools:
    """(slots, 12) The tones of the chords that a note may belong to, or else the key's scale."""
    if chords is None:
        return scale
    own = np.where(chords.tones.any(1, keepdims=True), chords.tones, scale)
    return own | chords.tones[chords.ahead]


def _distinct(values: Ints) -> Ints:
    return (np.diff(np.sort(values)) > 0).sum(1)
