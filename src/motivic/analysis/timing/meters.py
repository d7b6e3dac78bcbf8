"""A score's meters, made into the list that a `Tune` holds, and the limits on its length."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import pairwise
from math import ceil

from motivic.errors import ReadError
from motivic.music import Meter
from motivic.music.score import MAX_BARS, MAX_QUARTERS
from motivic.music.tune import ZERO, tidy


def on_barlines(meters: Iterable[tuple[Fraction, Meter]]) -> tuple[tuple[Fraction, Meter], ...]:
    """Meters that change only on barlines. A bar that a change cuts short gets its own meter."""
    first, *changes = tidy(meters, Meter())
    kept = [first]
    for start, meter in changes:
        origin, current = kept[-1]
        if start.denominator not in (1, 2, 4, 8, 16):
            start = Fraction(round(start * 4), 4)
        start = max(start, origin)
        if short := (start - origin) % current.length:
            kept.append((start - short, _odd_bar(short, current)))
        kept.append((start, meter))
    return tidy(kept, Meter())


def between_barlines(
    barlines: Sequence[Fraction], usual: Meter, entry: Fraction
) -> tuple[Fraction, list[tuple[Fraction, Meter]]]:
    """The start of the bar that holds the time `entry`, and the meters counted from there.

    Bars of the `usual` meter come before the barlines, after them, and in any long gap.
    """
    origin = max((at for at in barlines if at <= entry), default=barlines[0])
    origin += (entry - origin) // usual.length * usual.length
    meters = [(ZERO, usual)]
    for start, stop in pairwise([origin, *(at for at in barlines if at > origin)]):
        if odd := (stop - start) % usual.length:
            if odd <= 1 and odd < stop - start:  # One more beat lengthens the bar before.
                odd += usual.length
            meters += [(stop - odd - origin, _odd_bar(odd, usual)), (stop - origin, usual)]
    return origin, list(tidy(meters, usual))


def _odd_bar(length: Fraction, usual: Meter) -> Meter:
    denominator = max(4 * length.denominator, usual.denominator)
    return Meter(int(length * denominator / 4), denominator)


def check_length(meters: Sequence[tuple[Fraction, Meter]], end: Fraction) -> None:
    """Refuse a piece of more than `MAX_BARS` bars or `MAX_QUARTERS` quarter notes."""
    stops = [start for start, _ in meters[1:]] + [end]
    bars = sum(
        ceil((min(stop, end) - start) / meter.length)
        for (start, meter), stop in zip(meters, stops, strict=True)
        if start < end
    )
    if bars > MAX_BARS:
        raise ReadError(f"the piece has {bars:,} bars: the limit is {MAX_BARS:,}")
    if end > MAX_QUARTERS:
        raise ReadError(
            f"the piece lasts {ceil(end):,} quarter notes: the limit is {MAX_QUARTERS:,}"
        )
