"""Searches melodies in memory: counts matching steps everywhere, then aligns the best places."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from motivic.arrays import Bools, Ints
from motivic.similarity.alignment import Line, Text
from motivic.similarity.lines import Records, as_line

#: Differences count this many times over in a passage that lies otherwise against the beat than
#: the query does, and again in one that has another place in the bar.
_OFF_BEAT, _OTHER_PLACE = 1.25, 1.1
#: The places that are aligned: at least so many, and so many for each result.
_FEWEST_PLACES, _PLACES_A_RESULT = 200, 20
#: A passage may end this many notes after the place that the quick count finds.
_SLACK = 3


class Found(NamedTuple):
    """A passage, by the index of its melody and the records of its notes."""

    piece: int
    notes: Records
    distance: float
    speed: float


class Collection:
    def __init__(self, notes: Records, sizes: Sequence[int]) -> None:
        """`notes` has the melodies end to end, and `sizes` says how many each has."""
        self._notes, self._firsts = notes, np.array([0, *accumulate(sizes)])
        self._line = as_line(notes, self._firsts[:-1])
        self._steps, self._beats = _step_codes(self._line), notes["beat"].copy()

    def nearest(self, query: Records, n: int, leave_out: Sequence[int] = ()) -> list[Found]:
        """Up to `n` passages that share no written note, in none of the pieces to leave out."""
        return [*islice(self._ranked(query, n, leave_out), n)]

    def _ranked(self, query: Records, n: int, leave_out: Sequence[int]) -> Iterator[Found]:
        """The passages around enough places for `n` results, nearest first."""
        line, allowed = as_line(query), np.ones(len(self._notes), bool)
        for piece in leave_out:
            allowed[self._firsts[piece] : self._firsts[piece + 1]] = False
        near = self._shortlist(query, allowed, max(_FEWEST_PLACES, _PLACES_A_RESULT * n))
        if not len(near := near[allowed[near]]):
            return
        text = self._line.take(near)
        text = text._replace(first=text.first | (np.diff(near, prepend=-1) > 1))
        firsts, distances, speeds = Text(text).passages(line)

        shift = self._beats[near] - query["beat"][-1]
        distances[(abs(shift - np.rint(shift)) > 1e-3) & (speeds == 1)] *= _OFF_BEAT
        distances[shift != 0] *= _OTHER_PLACE
        # In a tie, these come last: a passage at another speed, at another place in the bar, whose
        # last note has another length, and in a longer tune.
        pieces = self._firsts.searchsorted(near, "right") - 1
        other_length = self._notes["duration"][near] != query["duration"][-1]
        sizes = np.diff(self._firsts)[pieces]
        order = np.lexsort((sizes, other_length, shift != 0, speeds != 1, distances))

        taken: dict[int, set[tuple[int, float]]] = defaultdict(set)
        for end in order[distances[order] < 1]:
            piece, notes = int(pieces[end]), self._notes[near[firsts[end]] : near[end] + 1]
            places = set(notes[["bar", "beat"]].tolist())
            if taken[piece].isdisjoint(places):
                taken[piece] |= places
                yield Found(piece, notes, distances[end], speeds[end])

    def _shortlist(self, query: Records, allowed: Bools, places: int) -> Ints:
        """The indices of the notes around the places where most of the query's steps are found."""
        count = len(self._notes)
        if count <= places * len(query):
            return np.arange(count)
        # A row has two zeros in front, so that it can be read one or two notes back.
        row = np.zeros(count + 2, np.int16)
        for pitch, time in _step_codes(as_line(query)).T[1:].tolist():
            hits = (self._steps[0] == pitch).view(np.int8) + (self._steps[1] == time).view(np.int8)
            passing = np.maximum(row[2:], row[:-2]) - 1
            np.maximum(row[1:-1], passing, out=passing)
            np.add(passing, hits, out=row[2:])
        scores = allowed * (2 * row[2:] + (self._beats == query["beat"][-1]))
        peaks = np.flatnonzero((scores > np.roll(scores, 1)) & (scores >= np.roll(scores, -1)))
        ends = peaks[np.argsort(-scores[peaks], kind="stable")[:places]]
        covered = np.zeros(count + _SLACK + 1, np.int32)
        np.add.at(covered, np.maximum(ends - 3 * len(query) // 2, 0), 1)
        np.add.at(covered, ends + _SLACK + 1, -1)
        return np.flatnonzero(covered[:count].cumsum())


def _step_codes(line: Line) -> NDArray[np.int16]:
    """(2, notes) Numbers for each note's interval with its label, and for its time from the note
    before as a ratio to the time before that. Neither depends on the key or the speed.
    """
    times = np.log2(np.diff(line.start, prepend=0).clip(1e-6))
    intervals = np.diff(line.pitch, prepend=0).clip(-31, 31)
    return np.array([64 * line.label + intervals, np.rint(4 * np.diff(times, prepend=0))], np.int16)
