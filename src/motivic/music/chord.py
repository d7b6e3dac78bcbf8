"""Chord symbols."""

from dataclasses import dataclass
from fractions import Fraction


@dataclass(frozen=True, slots=True)
class Chord:
    """A chord symbol, in force until the next one."""

    start: Fraction
    pitch_classes: tuple[int, ...]

    def transposed(self, semitones: int) -> "Chord":
        return Chord(self.start, tuple((pc + semitones) % 12 for pc in self.pitch_classes))
