"""The map between a file's own times and the times of the bars that it is read in."""

from bisect import bisect_right
from dataclasses import dataclass
from fractions import Fraction


@dataclass(frozen=True, slots=True)
class TimeMap:
    """A rising, piecewise linear map. Times on both sides are in quarter notes.

    A *played* time is a MIDI file's tick over its ticks per quarter note. A *written* time counts
    from the first barline. The map follows the beats, and knows nothing of swing or of how early
    or late single notes are. With one pair of knots it is a shift, and by default the identity.

    >>> slow = TimeMap((Fraction(1), Fraction(3)), (Fraction(0), Fraction(1)))
    >>> slow.written(Fraction(7)), slow.played(Fraction(3))
    (Fraction(3, 1), Fraction(7, 1))
    """

    played_knots: tuple[Fraction, ...] = (Fraction(0),)
    written_knots: tuple[Fraction, ...] = (Fraction(0),)

    def written(self, played: Fraction) -> Fraction:
        return _interpolate(played, self.played_knots, self.written_knots)

    def played(self, written: Fraction) -> Fraction:
        """The inverse of `written`. It is negative where a pickup's bar starts before the file."""
        return _interpolate(written, self.written_knots, self.played_knots)

    def delayed(self, quarters: Fraction) -> "TimeMap":
        """The same map with every written time later by some quarter notes."""
        return TimeMap(self.played_knots, tuple(time + quarters for time in self.written_knots))


def _interpolate(x: Fraction, xs: tuple[Fraction, ...], ys: tuple[Fraction, ...]) -> Fraction:
    """Past either end, the nearest segment's line goes on."""
    if len(xs) == 1:
        return x - xs[0] + ys[0]
    at = min(max(bisect_right(xs, x), 1), len(xs) - 1)
    return ys[at - 1] + (x - xs[at - 1]) * (ys[at] - ys[at - 1]) / (xs[at] - xs[at - 1])
