"""Time signatures and bars."""

import re
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from motivic.errors import RequestError


@dataclass(frozen=True, slots=True)
class Meter:
    """A time signature, such as `Meter(6, 8)`."""

    numerator: int = 4
    denominator: int = 4

    @classmethod
    def parse(cls, meter: "str | Meter") -> "Meter":
        """Read a time signature as people type it: `3/4`, `C`, `C|`."""
        text = str(meter).strip()
        text = {"C": "4/4", "C|": "2/2"}.get(text, text)
        match = re.fullmatch(r"([1-9][0-9]?) */ *(1|2|4|8|16|32|64)", text)
        if not match:
            raise RequestError(f"{text!r} is not a meter: give one like 3/4 or 6/8")
        return cls(int(match[1]), int(match[2]))

    @property
    def length(self) -> Fraction:
        """A bar's length in quarter notes."""
        return Fraction(4 * self.numerator, self.denominator)

    @property
    def beats(self) -> tuple[Fraction, ...]:
        """The length of each beat in quarter notes.

        Halves count as two quarters. Eighths and shorter group in threes where they can, and
        otherwise in twos with a last three: 7/8 is 2+2+3.
        """
        if self.denominator <= 4 and self.length.denominator == 1:
            return (Fraction(1),) * int(self.length)
        count = self.numerator
        if count % 3 == 0:
            groups = [3] * (count // 3)
        elif count == 1:
            groups = [1]
        else:
            groups = [2] * (count // 2 - 1) + [2 + count % 2]
        return tuple(Fraction(4 * group, self.denominator) for group in groups)

    def __str__(self) -> str:
        return f"{self.numerator}/{self.denominator}"


class PlayedMeasure(NamedTuple):
    """One pass through a measure of a score. A repeated measure has several."""

    start: Fraction
    end: Fraction
    #: Its place among the written measures, from 0. Two measures may share a bar, around a repeat.
    written: int
    #: The bar number that the score gives it.
    number: int


class Bar(NamedTuple):
    """One bar. It always has its meter's full length."""

    start: Fraction
    meter: Meter

    @property
    def end(self) -> Fraction:
        return self.start + self.meter.length
