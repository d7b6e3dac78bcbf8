"""Recognizing MIDI times that a program wrote, and not a player."""

from collections import Counter
from fractions import Fraction
from itertools import groupby
from math import floor

#: Divisions of a quarter note that need no evidence, and the others, simplest first.
PLAIN = (1, 2, 4, 3, 6, 8)
_RARE = (5, 12, 16, 7, 10, 24)
_RUNS_ONLY = (9, 11, 13, 14, 15, 20, 32, 48)
_RUN = 3


def tolerance(tick: Fraction) -> float:
    """How far rounding to a file's ticks can move a time, in quarter notes."""
    return max(0.99 * float(tick), 0.002)


def exact_onsets(onsets: list[float], tick: Fraction) -> tuple[list[Fraction | None], float] | None:
    """The written time of each onset that has one, and how late they all are.

    None for onsets that were played: some of those fall on fine divisions by chance, so most
    must lie on plain divisions, or in runs of three or more to the beat.
    """
    slack = tolerance(tick)
    lateness = Counter(round((onset + 0.125) % 0.25 - 0.125, 6) for onset in onsets)
    usual = lateness.most_common(1)[0][0]
    for late in (0.0, usual) if slack < abs(usual) < 0.06 else (0.0,):
        if times := _written([onset - late for onset in onsets], slack):
            return times, late
    return None


def _written(onsets: list[float], slack: float) -> list[Fraction | None] | None:
    times: list[Fraction | None] = []
    doubtful: list[int] = []
    unplaced = 0
    for _, group in groupby(onsets, key=lambda onset: floor(onset + slack)):
        beat = list(group)
        division = _division(beat, slack) if beat[0] >= -slack else None
        if division is None:
            unplaced += len(beat)
        elif division in _RARE and len(beat) < _RUN:
            doubtful += range(len(times), len(times) + len(beat))
        if unplaced + len(doubtful) > len(onsets) / 4:
            return None
        times += [Fraction(round(t * division), division) if division else None for t in beat]
    for index in doubtful if unplaced else ():
        times[index] = None
    return times


def _division(beat: list[float], slack: float) -> int | None:
    is_run = len(beat) >= _RUN
    for division in PLAIN + _RARE + (_RUNS_ONLY if is_run else ()):
        # Some programs round a tuplet's step and add it up, so that the error grows.
        allowed = max(slack, 0.009) if len(beat) == division > 6 else slack
        steps = [round(time * division) for time in beat]
        near = all(abs(t - s / division) <= allowed for t, s in zip(beat, steps, strict=True))
        if near and len(set(steps)) == len(steps):
            return division
    return None
