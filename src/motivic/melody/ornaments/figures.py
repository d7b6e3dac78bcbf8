"""The figures of classical variation: passing notes, neighbours, turns and arpeggios.

A figure is a list of scale steps from the note that it decorates. It takes the note's last points,
so that it leads into the next note.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import cycle, islice, pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from motivic.analysis.viterbi import viterbi
from motivic.arrays import Floats, Ints
from motivic.melody.ornaments.sites import Point, Site

#: The offset and the pitch of each added note.
Ornament: TypeAlias = tuple[tuple[Fraction, int], ...]

#: The cost of a melodic interval, by its semitones. A repeated note is no ornament.
_INTERVALS = np.array([9, 0, 0, 0.7, 0.7, 1.2, 6, 2, 3, 3, 8, 8, 4, 12])
#: The cost of a note on the beat that is not in the chord, and of each step away from a pattern.
_DISSONANCE, _DEVIATION = 1.5, 0.8
#: A short figure whose notes and last interval cost more than this doesn't fit.
_POOR_FIT = 2.6


class Figure(NamedTuple):
    #: The forms that it can take at a site, best first.
    forms: Callable[[Site], Iterator[list[int]]]
    #: The steps that go round and round in running divisions. With none, those are scales.
    pattern: tuple[int, ...] = ()
    chord_tones_only: bool = False


def short_form(figure: Figure, site: Site) -> tuple[Ornament, float] | None:
    """The first of a figure's forms that fits a site, and its cost."""
    for steps in figure.forms(site):
        if not 0 < len(steps) <= len(site.points):
            continue
        points = site.points[-len(steps) :]
        pitches = [
            _step(point.scale, site.pitch, n) for point, n in zip(points, steps, strict=True)
        ]
        line = [site.pitch, *pitches, *[site.next_pitch] * (site.next_pitch is not None)]
        intervals = np.abs(np.diff(np.array(line)))
        cost = _interval_costs(intervals).max()
        for index, (point, pitch) in enumerate(zip(points, pitches, strict=True)):
            if pitch % 12 not in point.chord:
                # A note outside the chord is reached or left by step.
                leaps = intervals[index : index + 2].min() > 2 or index + 1 == len(intervals)
                cost += _DISSONANCE * (point.on_beat and bool(point.chord))
                cost += _POOR_FIT * (leaps or figure.chord_tones_only)
        if cost < _POOR_FIT:
            return _ornament(points, pitches), float(cost)
    return None


def running_form(figure: Figure, site: Site) -> Ornament:
    """A note at every point: the line nearest to the figure's pattern that leads into the next."""
    count = len(site.points)
    steps = [*islice(cycle(figure.pattern), 1, count + 1)] or _scale_run(site)
    choices = [
        np.array([p for p in point.scale if abs(p - site.pitch) <= 12]) for point in site.points
    ]
    costs = []
    for point, pitches, step in zip(site.points, choices, steps, strict=True):
        outside = ~np.isin(pitches % 12, point.chord) & bool(point.chord)
        weight = _DISSONANCE * (point.on_beat or figure.chord_tones_only)
        wanted = _step(point.scale, site.pitch, step)
        costs.append(weight * outside + _DEVIATION * abs(pitches - wanted) / 1.7)
    costs[0] += _interval_costs(abs(choices[0] - site.pitch))
    if site.next_pitch is not None:
        costs[-1] += 2 * _interval_costs(abs(choices[-1] - site.next_pitch))
    moves = (-_interval_costs(abs(a[:, None] - b)) for a, b in pairwise(choices))
    path = viterbi((-cost for cost in costs), moves)
    return _ornament(site.points, [int(each[i]) for each, i in zip(choices, path, strict=True)])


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
    for steps in ([2, 4], [2, 5], [3, 5], [2], [3]):
        yield [side * step for step in steps]


FIGURES = {
    "passing notes": Figure(_passing),
    "upper neighbours": Figure(partial(_neighbour, 1), (0, 1)),
    "rising arpeggios": Figure(partial(_arpeggio, 1), (0, 2, 4, 2), chord_tones_only=True),
    "turns": Figure(partial(_turn, 1), (0, 1, 0, -1)),
    "lower neighbours": Figure(partial(_neighbour, -1), (0, -1)),
    "falling arpeggios": Figure(partial(_arpeggio, -1), (0, -2, -4, -2), chord_tones_only=True),
    "inverted turns": Figure(partial(_turn, -1), (0, -1, 0, 1)),
}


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
