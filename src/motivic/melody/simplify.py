"""Reduces a melody to the notes that carry it."""

import math

import numpy as np

from motivic import arguments, remarks
from motivic.arrays import Bools, Floats
from motivic.concepts.conditioning import CHORD
from motivic.concepts.symbols import SLOTS
from motivic.melody.source import Source
from motivic.music import Note, Tune

#: The share of notes that goes at an amount of 1/2.
_REMOVED = 0.3


def simplify(tune: Tune, *, amount: float = 0.5) -> Tune:
    """The tune without its least important notes. The note before one that goes is held longer.

    An `amount` of 0.5 takes at least a quarter of the notes, and 1 all that can go. The notes that
    sound on downbeats stay, and so do the first and the last.

    >>> import motivic
    >>> tune = motivic.read("examples/lanterns.abc")
    >>> {note[:2] for note in motivic.simplify(tune).notes} < {note[:2] for note in tune.notes}
    True
    """
    amount, source = arguments.share("amount", amount), Source(tune)
    importance = np.where(_essential(source), np.inf, _importance(source))
    # A written bar loses the same notes on each pass.
    first_pass = source.first_pass
    np.maximum.at(importance, first_pass, importance.copy())
    importance = importance[first_pass]

    removable = np.sort(importance[np.isfinite(importance)])
    half = min(math.ceil(_REMOVED * len(importance)), len(removable))
    count = math.ceil(np.interp(amount, (0, 0.5, 1), (0, half, len(removable))))
    if amount and not count:
        remarks.warn("the tune is as simple as it can be: every note is on a downbeat or at an end")
    # Notes of equal importance go together, so what the tune repeats stays repeated.
    goes = importance <= removable[count - 1] if count else np.zeros(len(importance), bool)

    notes: list[Note] = []
    for note, gone in zip(tune.notes, goes.tolist(), strict=True):
        if not gone:
            notes.append(note)
        elif notes[-1].end == note.start:
            notes[-1] = notes[-1]._replace(duration=notes[-1].duration + note.duration)
    return tune.with_notes(tuple(notes))


def _essential(source: Source) -> Bools:
    """(notes,) Those that sound as a bar or a written measure starts, the first and the last."""
    grid = source.grid
    starts = [grid.slots_between(m.start, m.end).start for m in source.tune.measures]
    slots = np.union1d(grid.downbeats * SLOTS, np.array(starts, np.int64))
    slots = slots[slots < len(grid.symbols)]
    essential = np.zeros(len(source.onsets), bool)
    essential[[0, -1, *source.note_index[slots[~grid.resting[slots]]]]] = True
    # So does the first note of a bar that opens with a rest, or the bar could fall silent.
    bars = grid.bar[source.onsets // SLOTS]
    opens_bar = np.diff(bars, prepend=-1) > 0
    return essential | (opens_bar & grid.resting[grid.downbeats * SLOTS][bars])


def _importance(source: Source) -> Floats:
    """(notes,) More for a strong beat, a long note, a chord tone, a turning point or a leap."""
    grid, pitches, notes = source.grid, source.pitches, source.tune.notes
    beats, slots = np.divmod(source.onsets, SLOTS)
    on_eighth = ~(grid.sixteenths | grid.triplets)[source.onsets]
    on_half_bar = (slots == 0) & (2 * grid.place[beats] == grid.places[beats])
    lengths = np.array([float(note.duration) for note in notes])
    before, after = np.diff(pitches, prepend=pitches[0]), np.diff(pitches, append=pitches[-1])
    in_chord = source.conditioning[:, CHORD][beats, pitches % 12]
    by_step = (abs(before) <= 2) & (abs(after) <= 2)
    before_rest = np.append(grid.resting[source.onsets[1:] - 1], True)
    return (
        0.5 * on_eighth
        + 1.0 * (slots == 0)
        + 0.7 * on_half_bar
        + np.log2(lengths.clip(0.125, 4))
        + 0.8 * in_chord
        + 0.5 * (before * after < 0) * (~by_step + (before > 0))
        - 0.4 * by_step
        - 1.0 * (before == 0)
        + 1.0 * before_rest
        # These only set apart notes that would otherwise go together.
        + 0.01 * (pitches - source.low) / (source.high - source.low + 1)
        - 0.001 * grid.place[beats]
    )
