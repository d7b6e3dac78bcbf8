"""A score's meters and tempos, made into the tidy lists that a `Tune` holds."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import ceil

from motivic.errors import ReadError
from motivic.music import Meter
from motivic.music.score import MAX_BARS, MAX_QUARTERS
from motivic.music.tune import tidy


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
            denominator = max(4 * short.denominator, current.denominator)
            kept.append((start - short, Meter(int(short * denominator / 4), denominator)))
        kept.append((start, meter))
    return tidy(kept, Meter())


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
