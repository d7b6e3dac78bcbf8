"""How well chords and a melody go together, and a hidden Markov model to compare with.

A half bar's chord is the one in force where it starts. A bar of an odd number of beats has no
middle, and counts once. Half bars before the first note, and under N.C., are left out.
"""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate
from statistics import fmean

import numpy as np

from motivic.arrays import Floats, Ints
from motivic.chords.harmonization.features import CHORDS, TRIADS, HarmonizerInput, triad
from motivic.harmony import chord_ids
from motivic.music import Chord, Tune


def chord_tone_share(tunes: Iterable[Tune]) -> float:
    """Of the notes that start on a beat and under a chord, the share that belong to it."""
    fits = []
    for tune in tunes:
        beats = {t for bar in tune.bars for t in accumulate(bar.meter.beats, initial=bar.start)}
        on_beat = [note for note in tune.notes if note.start in beats]
        for note, chord in zip(on_beat, _in_force(tune, [n.start for n in on_beat]), strict=True):
            fits += [note.pitch % 12 in chord.pitch_classes] * bool(chord.root)
    return fmean(fits)


def agreement(proposed: Iterable[Tune], written: Iterable[Tune]) -> float:
    """The share of half bars in which the root and the kind of triad are the written ones."""
    same = []
    for ours, theirs in zip(proposed, written, strict=True):
        view = HarmonizerInput(theirs)
        first = theirs.notes[0].start
        times = [time for time in map(view.start, _halves(view).tolist()) if time >= first]
        pairs = zip(_in_force(ours, times), _in_force(theirs, times), strict=True)
        same += [triad(one) == triad(other) for one, other in pairs if other.root]
    return fmean(same)


def _in_force(tune: Tune, times: Sequence[Fraction]) -> list[Chord]:
    starts, chords = [chord.start for chord in tune.chords], [Chord(Fraction(0)), *tune.chords]
    return [chords[bisect_right(starts, time)] for time in times]


def _halves(view: HarmonizerInput) -> Ints:
    """The first beat of each half bar."""
    place = view.grid.place
    return np.flatnonzero((2 * place % view.grid.places == 0) & (np.diff(place, prepend=-1) != 0))


class Hmm:
    """A triad for each half bar, in C. It emits the melody's pitch classes, by their lengths.

    Major and minor keys have their own tables, and so have steps into a bar and within one.
    """

    def __init__(self, tunes: Iterable[Tune]) -> None:
        self.weight, size = 1.0, TRIADS.max() + 1
        moves, notes = np.full((2, 2, size, size), 0.05), np.full((size, 12), 0.5)
        for view in map(HarmonizerInput, tunes):
            halves, heard, minor, downbeat = self._read(view)
            own = view.labels[halves]
            states, known = TRIADS[own], own >= 0
            np.add.at(notes, states[known], heard[known])
            both = known[:-1] & known[1:]
            np.add.at(moves[minor], (downbeat[1:][both], states[:-1][both], states[1:][both]), 1)
        self.first = np.log(moves.sum((1, 2)) / moves.sum((1, 2, 3))[:, None])
        self.moves, self.notes = (np.log(c / c.sum(-1, keepdims=True)) for c in (moves, notes))

    def tuned(self, validation: Sequence[Tune]) -> "Hmm":
        """With the weight of the notes that does best on these tunes."""
        choices = [copy(self) for _ in range(5)]
        for choice, weight in zip(choices, (0.35, 0.5, 0.7, 1, 1.5), strict=True):
            choice.weight = weight
        return max(choices, key=lambda hmm: agreement(map(hmm.harmonize, validation), validation))

    def harmonize(self, tune: Tune) -> Tune:
        view = HarmonizerInput(tune)
        halves, heard, minor, downbeat = self._read(view)
        fits = self.weight * heard @ self.notes.T
        totals, routes = self.first[minor] + fits[0], []
        for fit, step in zip(fits[1:], downbeat[1:], strict=True):
            through = totals[:, None] + self.moves[minor, step]
            routes.append(through.argmax(0))
            totals = through.max(0) + fit
        path = [totals.argmax()]
        for route in reversed(routes):
            path.append(route[path[-1]])
        plainest = (np.array(path[::-1])[:, None] == TRIADS).argmax(1)
        each = zip(
            chord_ids.transposed(plainest, view.tonics[halves]), halves.tolist(), strict=True
        )
        return replace(tune, chords=tuple(replace(CHORDS[n], start=view.start(b)) for n, b in each))

    @staticmethod
    def _read(view: HarmonizerInput) -> tuple[Ints, Floats, int, Ints]:
        """The half bars, their notes with those on a beat counted twice, the mode, the barlines."""
        halves = _halves(view)
        heard = np.add.reduceat(view.features[:, :12] + view.features[:, 24:36], halves)
        return halves, heard, int(view.tune.key.mode == "minor"), 1 * (view.grid.place[halves] == 0)
