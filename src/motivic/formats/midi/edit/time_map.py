"""From the written times of a tune back to the times of its file."""

from bisect import bisect_left, bisect_right
from fractions import Fraction

from motivic.music.score import Score

#: Past either end of the notes, the mean tempo of so many quarter notes goes on.
_OUTER_SPAN = 8
#: Notes that all moved by the same time, give or take this rounding, were only shifted.
_ROUNDING = 0.002


class TimeMap:
    """A piecewise linear map through every onset, before and after the beats were found.

    It follows the beats, and knows nothing of swing or of how early or late single notes are.
    """

    def __init__(self, before: Score, after: Score) -> None:
        pairs = {
            float(new.start): (old.start, new.start)
            for old_part, new_part in zip(before.parts, after.parts, strict=True)
            for old, new in zip(old_part.track.notes, new_part.track.notes, strict=True)
        }
        if len(pairs) > 2:
            pairs.pop(0.0, None)  # Notes played ahead of the first barline were moved up to it.
        self._written = sorted(pairs)
        self._played = [float(pairs[time][0]) for time in self._written]
        delays = [new - old for old, new in zip(self._played, self._written, strict=True)]
        old, new = pairs[self._written[-1]]
        #: How much later the written times are, if the beats are the file's own. Otherwise None.
        self.shift = new - old if max(delays) - min(delays) < _ROUNDING else None

    def played(self, time: Fraction) -> Fraction | float:
        """A written time in the file's quarter notes. A pickup bar may start before 0."""
        if self.shift is not None:
            return time - self.shift
        xs, ys, x = self._written, self._played, float(time)
        last = len(xs) - 1
        if x < xs[0]:
            low, high = 0, min(bisect_left(xs, xs[0] + _OUTER_SPAN), last)
        elif x >= xs[last]:
            low, high = max(bisect_right(xs, xs[last] - _OUTER_SPAN) - 1, 0), last
        else:
            high = bisect_right(xs, x)
            low = high - 1
        return ys[low] + (x - xs[low]) * (ys[high] - ys[low]) / (xs[high] - xs[low])
