"""Quarter notes to seconds, and back, under changes of tempo."""

from bisect import bisect_right
from collections.abc import Iterable
from fractions import Fraction

#: What MIDI plays at until a file states a tempo.
DEFAULT_TEMPO = 120.0


class Clock:
    """A tempo map, from `(start in quarter notes, tempo)` pairs in order."""

    def __init__(self, tempos: Iterable[tuple[Fraction, float]] = ()) -> None:
        self._quarters, self._seconds, self._tempos = [0.0], [0.0], [DEFAULT_TEMPO]
        for start, tempo in tempos:
            self._change(float(start), self.seconds(start), tempo)

    @classmethod
    def from_seconds(cls, tempos: Iterable[tuple[float, float]]) -> "Clock":
        """The same from `(start in seconds, tempo)` pairs."""
        clock = cls()
        for start, tempo in tempos:
            clock._change(clock.quarters(start), start, tempo)
        return clock

    def _change(self, quarters: float, seconds: float, tempo: float) -> None:
        self._quarters.append(quarters)
        self._seconds.append(seconds)
        self._tempos.append(tempo)

    def seconds(self, quarters: Fraction | float) -> float:
        quarters = float(quarters)
        at = max(bisect_right(self._quarters, quarters) - 1, 0)
        return self._seconds[at] + (quarters - self._quarters[at]) * 60 / self._tempos[at]

    def quarters(self, seconds: float) -> float:
        at = max(bisect_right(self._seconds, seconds) - 1, 0)
        return self._quarters[at] + (seconds - self._seconds[at]) * self._tempos[at] / 60
