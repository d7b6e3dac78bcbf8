"""The figures of classical variation: passing notes, neighbours, turns and arpeggios.

A figure is a list of scale steps from the note that it decorates. It takes the end of the note, so
that it leads into the next. Before a rest, it comes back to the note itself.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import cycle, islice, pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from motivic.analysis.viterbi import viterbi
from motivic.arrays import Bools, Floats, Ints
from motivic.melody.ornaments.sites import Point, Site

#: The offset and the pitch of each added note.
Ornament: TypeAlias = tuple[tuple[float, int], ...]

#: The cost of a melodic interval, by its semitones. A repeated note is no ornament.
_INTERVALS = np.array([9, 0, 0, 0.7, 0.7, 1.2, 6, 2, 3, 3, 8, 8, 4, 12])
#: The cost of a note on the beat that is not in the chord, and of each step away from a pattern.
_DISSONANCE, _DEVIATION = 1.5, 0.8
#: A short figure whose notes and last interval cost more than this doesn't fit.
_POOR_FIT = 2.6
#: The lengths that a note may be left with, in those of the notes that are added to it.
_PLAIN = (1, 2, 3, 4, 6)


class Figure(NamedTuple):
    #: A figure and its mirror image are of one kind.
    kind: str
    #: The forms that it can take at a site, best first.
    forms: Callable[[Site], Iterator[list[int]]]
    #: The steps that go round and round in running divisions. With none, those are scales.
    pattern: tuple[int, ...] = ()
    chord_tones_only: bool = False


def short_form(figure: Figure, site: Site) -> tuple[Ornament, float] | None:
    """The first of a figure's forms that fits a site, and its cost."""
    for steps in figure.forms(site):
        if not steps or (site.next_pitch is None and steps[-1]):
            continue
        if not (points := _spaced(site, len(steps))):
            continue
        pitches = [
            _step(point.scale, site.pitch, n) for point, n in zip(points, steps, strict=True)
        ]
        line = [site.pitch, *pitches, *([] if site.next_pitch is None else [site.next_pitch])]
        intervals = np.abs(np.diff(np.array(line)))
        # The last interval is the tune's own if the figure comes back to its note.
        cost = _interval_costs(intervals[: len(steps) + bool(steps[-1])]).max()
        if steps[-1] and intervals[-1] > max(abs(line[-1] - line[0]), 4):
            continue
        for index, (point, pitch) in enumerate(zip(points, pitches, strict=True)):
            if pitch % 12 not in point.chord and steps[index]:
                # A note outside the chord is reached or left by step.
                leaps = intervals[index : index + 2].min() > 2
                cost += _DISSONANCE * (point.on_beat and bool(point.chord))
                cost += _POOR_FIT * (leaps or figure.chord_tones_only)
        if cost < _POOR_FIT:
            return _ornament(points, pitches), float(cost)
    return None


def _spaced(site: Site, count: int) -> list[Point]:
    """The points for some even notes that end a site: as slow as leaves the note a plain length."""
    by_offset, end = {point.offset: point for point in site.points}, site.position + site.duration
    part = site.beat / (3 if site.beat.as_integer_ratio()[0] == 3 else 2)
    for length in (site.beat, part, site.unit):
        offsets = [site.duration - length * left for left in range(count, 0, -1)]
        is_plain = offsets[0] / length in _PLAIN or length == site.unit
        if is_plain and not end % length and all(offset in by_offset for offset in offsets):
            return [by_offset[offset] for offset in offsets]
    return []


def running_form(figure: Figure, site: Site) -> Ornament:
    """A note at every point: the line nearest to the figure's pattern that leads into the next."""
    count = len(site.points)
    if count == 1 and (site.next_pitch is None or site.is_syncopated):
        return ()
    steps = [*islice(cycle(figure.pattern), 1, count + 1)] or _scale_run(site)
    choices = [
        np.array([p for p in point.scale if abs(p - site.pitch) <= 12]) for point in site.points
    ]
    if site.next_pitch is None:
        choices[-1] = np.array([site.pitch])
    costs, outside = [], []
    for point, pitches, step in zip(site.points, choices, steps, strict=True):
        outside.append(~np.isin(pitches % 12, point.chord) & bool(point.chord))
        weight = _DISSONANCE * (point.on_beat or figure.chord_tones_only)
        wanted = _step(point.scale, site.pitch, step)
        costs.append(weight * outside[-1] + _DEVIATION * abs(pitches - wanted) / 1.7)
    costs[0] += _move_costs(abs(choices[0] - site.pitch), outside[0])
    if site.next_pitch is not None:
        costs[-1] += 2 * _move_costs(abs(choices[-1] - site.next_pitch), outside[-1])
    moves = (
        -_move_costs(abs(a[:, None] - b), first[:, None] | second)
        for (a, first), (b, second) in pairwise(zip(choices, outside, strict=True))
    )
    path = viterbi((-cost for cost in costs), moves)
    return _ornament(site.points, [int(each[i]) for each, i in zip(choices, path, strict=True)])


def _move_costs(semitones: Ints, outside: Bools) -> Floats:
    """A leap costs more to or from a note that is `outside` the chord."""
    return _interval_costs(semitones) + _DISSONANCE * (outside & (semitones > 2))


def _passing(site: Site) -> Iterator[list[int]]:
    gap = _steps_to_next(site)
    if abs(gap) <= 5:
        yield [*range(np.sign(gap), gap, np.sign(gap) or 1)]


def _neighbour(side: int, site: Site) -> Iterator[list[int]]:
    """To the note beside it and back, or on to the next note if that is near."""
    gap = _steps_to_next(site)
    if site.next_pitch == site.pitch:
        yield [side]
    yield [side, 0]
    if gap == -side:  # an escape note
        yield [side]


def _turn(side: int, site: Site) -> Iterator[list[int]]:
    yield [side, 0, -side, 0]
    yield [side, 0, -side]
    yield [side, -side, 0]
    yield [side, -side]


def _arpeggio(side: int, site: Site) -> Iterator[list[int]]:
    """The intervals of a triad are two or three steps. `short_form` finds which is in the chord."""
    for steps in ([2, 4], [2, 5], [3, 5], [2, 4, 2], [3, 5, 3], [2], [3], [2, 0], [3, 0]):
        yield [side * step for step in steps]


def _figures(side: int) -> tuple[Figure, ...]:
    def pattern(*steps: int) -> tuple[int, ...]:
        return tuple(side * step for step in steps)

    return (
        Figure("neighbours", partial(_neighbour, side), pattern(0, 1, 0, 1, 2, 3, 2, 1)),
        Figure("arpeggios", partial(_arpeggio, side), pattern(0, 2, 4, 2), chord_tones_only=True),
        Figure("turns", partial(_turn, side), pattern(0, 1, 0, -1)),
    )


PASSING = Figure("passing notes", _passing)
FIGURES = (PASSING, *_figures(1), *_figures(-1))


def _scale_run(site: Site) -> list[int]:
    """Steps that move away from the next note, by a fifth at most, and then run into it."""
    gap, count = _steps_to_next(site), len(site.points)
    away, steps, now = -int(np.sign(gap)) or 1, [], 0
    for left in range(count, 0, -1):
        if abs(gap - (now + away)) > left:
            away = int(np.sign(gap - now)) or -away
        elif abs(now + away) > 4:
            away = -away
        steps.append(now := now + away)
    return steps


def _steps_to_next(site: Site) -> int:
    scale = site.points[-1].scale
    goal = site.pitch if site.next_pitch is None else site.next_pitch
    return bisect_left(scale, goal) - bisect_left(scale, site.pitch)


def _step(scale: Sequence[int], pitch: int, steps: int) -> int:
    """The pitch some scale steps from one, which may itself be outside the scale."""
    if not steps:
        return pitch
    index = bisect_left(scale, pitch) + steps - (steps > 0 and pitch not in scale)
    return scale[min(max(index, 0), len(scale) - 1)]


def _interval_costs(semitones: Ints) -> Floats:
    return _INTERVALS.take(semitones, mode="clip")


def _ornament(points: Sequence[Point], pitches: Sequence[int]) -> Ornament:
    return tuple((point.offset, pitch) for point, pitch in zip(points, pitches, strict=True))
