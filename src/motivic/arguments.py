"""Checks of what users pass in, and the limits on it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np

from motivic.errors import RequestError
from motivic.music import Tune
from motivic.music.meter import PlayedMeasure
from motivic.music.note import parse_pitch

MOST_RESULTS = 1000
MOST_STEPS = 33
MOST_SCALE = 1000
#: The most beats that one call makes, over all its results.
MOST_BEATS = 1_000_000
#: The longest tune, in quarter notes, that a call takes.
MOST_QUARTERS = 100_000
#: The value of an option that lifts a default.
FREE = "free"

#: Bars as `"5-8"`, `"1-2,7"`, a span `(5, 8)` or a list `[1, 2, 7]`.
Bars: TypeAlias = str | int | range | Sequence[int]


def whole(name: str, value: int, low: int, high: int) -> int:
    if not isinstance(value, Integral) or not low <= int(value) <= high:
        raise RequestError(f"{name} must be a whole number from {low} to {high}, not {value!r}")
    return int(value)


def share(name: str, value: object, most: float = 1) -> float:
    if not isinstance(value, Real) or value < 0 or not value <= most:
        raise RequestError(f"{name} must be a number from 0 to {most}, not {value!r}")
    return float(value)


def pair(name: str, values: object, most: float = 1) -> tuple[float, float]:
    if not isinstance(values, tuple | list) or len(values) != 2:
        raise RequestError(f"{name} must be two numbers, (concept, rest), not {values!r}")
    return share(name, values[0], most), share(name, values[1], most)


def melody(tune: Tune) -> Tune:
    if not isinstance(tune, Tune):
        raise RequestError(f"expected a tune from motivic.read, not a {type(tune).__name__}")
    if not tune.notes:
        raise RequestError("the tune has no notes")
    if tune.notes[-1].start + tune.notes[-1].duration > MOST_QUARTERS:
        raise RequestError(f"the tune is longer than {MOST_QUARTERS:,} quarter notes, the limit")
    return tune


def several(given: object) -> list[Any]:
    """One thing, or a list of them."""
    return list(given) if isinstance(given, list | tuple) else [given]


def check_size(results: int, beats: int) -> None:
    if results * beats > MOST_BEATS:
        raise RequestError(
            f"{results:,} results of {beats:,} beats are past the limit of {MOST_BEATS:,} beats: "
            "ask for fewer"
        )


def generator(seed: int | None) -> np.random.Generator:
    return np.random.default_rng(None if seed is None else whole("seed", seed, 0, 2**64 - 1))


def pitch_span(span: str | Sequence[int | str]) -> tuple[int, int]:
    """The lowest and highest pitch of a range given as `"C4-G5"` or as a pair."""
    ends = re.split(r"(?<=[0-9]) *[-–:,] *", span.strip()) if isinstance(span, str) else span
    if not isinstance(ends, Sequence) or len(ends) != 2:
        raise RequestError(f"{span!r} is not a range: give one like C4-G5")
    low, high = map(parse_pitch, ends)
    if low > high:
        raise RequestError(f"the range {span!r} must give its lowest pitch first")
    return low, high


def measures_named(bars: Bars, tune: Tune) -> list[PlayedMeasure]:
    """Every pass through the bars with some numbers, which are the score's. A pickup is bar 0."""
    measures, text = tune.numbered_measures, str(bars)
    if isinstance(bars, tuple | list | range):
        text = ("-" if isinstance(bars, tuple) else ",").join(map(str, bars[: len(measures) + 2]))
    numbers = sorted({measure.number for measure in measures})
    named: set[int] = set()
    for piece in text.split(","):
        match = re.fullmatch(r" *([0-9]{1,9}) *(?:[-–] *([0-9]{1,9}) *)?", piece)
        if not match or int(match[1]) > int(match[2] or match[1]):
            raise RequestError(f"{bars!r} names no bars: give them like 5-8 or 1-2,7")
        start, end = int(match[1]), int(match[2] or match[1])
        if start < numbers[0] or end > numbers[-1]:
            raise RequestError(
                f"the tune has bars {numbers[0]} to {numbers[-1]}, so not {piece.strip()}"
            )
        named.update(numbers[bisect_left(numbers, start) : bisect_right(numbers, end)])
    return [measure for measure in measures if measure.number in named]


def bar_indices(bars: Bars, tune: Tune) -> list[int]:
    """Indices into `tune.bars` of the bars with some numbers, the first time each is played."""
    starts = [bar.start for bar in tune.bars]
    passes = {each.written: each for each in reversed(measures_named(bars, tune))}.values()
    spans = (
        range(bisect_right(starts, each.start) - 1, bisect_left(starts, each.end))
        for each in passes
        if each.start < tune.bars[-1].end
    )
    if not (indices := sorted({index for span in spans for index in span})):
        raise RequestError(f"no note starts in bars {bars}")
    return indices
