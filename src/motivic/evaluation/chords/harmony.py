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

from motivic.analysis.viterbi import viterbi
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
        for note, chord in zip(on_beat, chords_at(tune, [n.start for n in on_beat]), strict=True):
            fits += [note.pitch % 12 in chord.pitch_classes] * bool(chord.root)
    return fmean(fits)


def agreement(proposed: Iterable[Tune], written: Iterable[Tune]) -> float:
    """The share of half bars in which the root and the kind of triad are the written ones."""
    same = []
    for ours, theirs in zip(proposed, written, strict=True):
        melody = HarmonizerInput(theirs)
        first = theirs.notes[0].start
        times = [time for time in map(melody.start, _halves(melody).tolist()) if time >= first]
        pairs = zip(chords_at(ours, times), chords_at(theirs, times), strict=True)
        same += [triad(one) == triad(other) for one, other in pairs if other.root]
    return fmean(same)


def chords_at(tune: Tune, times: Sequence[Fraction]) -> list[Chord]:
    """The chord in force at each time. Before the first, it is N.C."""
    starts, chords = [chord.start for chord in tune.chords], [Chord(Fraction(0)), *tune.chords]
    return [chords[bisect_right(starts, time)] for time in times]


def _halves(melody: HarmonizerInput) -> Ints:
    """The first beat of each half bar."""
    return np.flatnonzero(melody.strong)


class Hmm:
    """A triad for each half bar, in C. It emits the melody's pitch classes, by their lengths.

    Major and minor keys have their own tables, and so have steps into a bar and within one.
    """

    def __init__(self, tunes: Iterable[Tune]) -> None:
        self.weight, size = 1.0, TRIADS.max() + 1
        transitions, notes = np.full((2, 2, size, size), 0.05), np.full((size, 12), 0.5)
        for melody in map(HarmonizerInput, tunes):
            halves, classes, minor, downbeat = self._observations(melody)
            own = melody.labels[halves]
            states, known = TRIADS[own], own >= 0
            np.add.at(notes, states[known], classes[known])
            both = known[:-1] & known[1:]
            np.add.at(
                transitions[minor], (downbeat[1:][both], states[:-1][both], states[1:][both]), 1
            )
        self.initial = np.log(transitions.sum((1, 2)) / transitions.sum((1, 2, 3))[:, None])
        self.transitions, self.emissions = (
            np.log(c / c.sum(-1, keepdims=True)) for c in (transitions, notes)
        )

    def tuned(self, validation: Sequence[Tune]) -> "Hmm":
        """With the weight of the notes that does best on these tunes."""
        choices = [copy(self) for _ in range(5)]
        for choice, weight in zip(choices, (0.35, 0.5, 0.7, 1, 1.5), strict=True):
            choice.weight = weight
        return max(choices, key=lambda hmm: agreement(map(hmm.harmonize, validation), validation))

    def harmonize(self, tune: Tune) -> Tune:
        melody = HarmonizerInput(tune)
        halves, classes, minor, downbeat = self._observations(melody)
        fits = self.weight * classes @ self.emissions.T
        transitions = (self.transitions[minor, step] for step in downbeat[1:])
        path = viterbi([self.initial[minor] + fits[0], *fits[1:]], transitions)
        plainest = (path[:, None] == TRIADS).argmax(1)
        each = zip(
            chord_ids.transposed(plainest, melody.tonics[halves]), halves.tolist(), strict=True
        )
        return replace(
            tune, chords=tuple(replace(CHORDS[n], start=melody.start(b)) for n, b in each)
        )

    @staticmethod
    def _observations(melody: HarmonizerInput) -> tuple[Ints, Floats, int, Ints]:
        """The half bars, their notes with those on a beat counted twice, the mode, the barlines."""
        halves = _halves(melody)
        classes = np.add.reduceat(melody.features[:, :12] + melody.features[:, 24:36], halves)
        return (
            halves,
            classes,
            int(melody.tune.key.mode == "minor"),
            1 * (melody.grid.place[halves] == 0),
        )
