"""Reduces a melody to the notes that carry it."""

import math
from fractions import Fraction
from itertools import pairwise

import numpy as np

from motivic import arguments, remarks
from motivic.arrays import Bools, Floats
from motivic.concepts.conditioning import CHORD
from motivic.concepts.symbols import SLOTS
from motivic.melody.source import Source
from motivic.music import Note, Tune

#: The share of notes that goes at an amount of 1/2.
_REMOVED = 0.3
#: A rest up to this long, in quarter notes, only detaches two notes.
_DETACHED = Fraction(1, 4)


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
    importance = _without_new_syncopations(source, _importance(source))
    importance[_essential(source, importance)] = np.inf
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
        elif note.start - notes[-1].end <= _DETACHED:
            notes[-1] = notes[-1]._replace(duration=note.end - notes[-1].start)
    return tune.with_notes(tuple(notes))


def _essential(source: Source, importance: Floats) -> Bools:
    """(notes,) Those that sound as a bar or a written measure starts, the first and the last."""
    grid = source.grid
    starts = [grid.slots_between(m.start, m.end).start for m in source.tune.measures]
    slots = np.union1d(grid.downbeats * SLOTS, np.array(starts, np.int64))
    slots = slots[slots < len(grid.symbols)]
    essential = np.zeros(len(source.onsets), bool)
    essential[[0, -1, *source.note_index[slots[~grid.resting[slots]]]]] = True
    # So does the chief note of a bar that opens with a rest, or the bar could fall silent.
    bars = grid.bar[source.onsets // SLOTS]
    order = np.lexsort((-importance, bars))
    chief = order[np.diff(bars, prepend=-1) > 0]
    essential[chief[grid.resting[grid.downbeats * SLOTS][bars[chief]]]] = True
    return essential


def _strengths(source: Source) -> Floats:
    """(slots,) More for an eighth, then a beat, the middle of the bar and the downbeat."""
    grid = source.grid
    strengths = 0.5 * ~(grid.sixteenths | grid.triplets)
    strengths[::SLOTS] += 1 + 0.7 * (2 * grid.place % grid.places == 0) + 0.3 * (grid.place == 0)
    # Of three eighths or three beats, the last is stronger than the second.
    strengths[::SLOTS] += 0.2 * ((grid.places == 3) & (grid.place == 2))
    strengths[4::SLOTS] += 0.2 * grid.dotted
    return strengths


def _without_new_syncopations(source: Source, importance: Floats) -> Floats:
    """A note outlasts the weaker ones just before it, which would be held over its beat."""
    # A note that is already syncopated is as strong as the beat that it is held over.
    sounding = _strengths(source) * ~source.grid.resting
    strengths, values = np.maximum.reduceat(sounding, source.onsets).tolist(), importance.tolist()
    notes, weaker = source.tune.notes, list[int]()
    for index, strength in enumerate(strengths):
        if index and notes[index].start - notes[index - 1].end > _DETACHED:
            weaker.clear()
        while weaker and strengths[weaker[-1]] < strength:
            values[index] = max(values[index], values[weaker.pop()] + 1e-4)
        weaker.append(index)
    return np.array(values)


def _importance(source: Source) -> Floats:
    """(notes,) More for a strong beat, a long note, a chord tone, a turning point or a leap."""
    grid, pitches, notes = source.grid, source.pitches, source.tune.notes
    beats = source.onsets // SLOTS
    rests = np.array([*(float(b.start - a.end) for a, b in pairwise(notes)), np.inf])
    before_rest = rests > float(_DETACHED)
    lengths = np.where(before_rest, 0, rests) + [float(note.duration) for note in notes]
    before, after = np.diff(pitches, prepend=pitches[0]), np.diff(pitches, append=pitches[-1])
    chords = source.conditioning[:, CHORD]
    # Without it, the note before would be held against a new chord.
    clashes = chords[beats].any(1) & (chords[beats, np.roll(pitches, 1) % 12] == 0)
    new_chord = (chords[beats] != chords[np.roll(beats, 1)]).any(1)
    in_chord = chords[beats, pitches % 12]
    by_step = (abs(before) <= 2) & (abs(after) <= 2)
    return (
        _strengths(source)[source.onsets]
        + np.log2(lengths.clip(0.125, 4))
        + 0.8 * in_chord
        + 1.0 * (new_chord & clashes)
        + 0.5 * (before * after < 0) * (~by_step + (before > 0))
        - 0.4 * by_step
        - 1.0 * (before == 0)
        + 1.0 * before_rest
        # These only set apart notes that would otherwise go together.
        + 0.01 * (pitches - source.low) / (source.high - source.low + 1)
        - 0.001 * grid.place[beats]
    )
