"""Notes and the names of pitches."""

import re
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from motivic.errors import RequestError

DEFAULT_VELOCITY = 80
#: No MIDI file or notation that people bring divides a quarter note more finely.
_FINEST = 100_000

#: Each letter's semitones above C.
STEPS = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}

_LINE_OF_FIFTHS = "FCGDAEB"
_ACCIDENTALS = {"#": 1, "♯": 1, "b": -1, "♭": -1}
NAME_PATTERN = r"[A-Ga-g](?:[#♯]{1,2}|[b♭]{1,2})?"


class Note(NamedTuple):
    """A sounding MIDI pitch, with its start and duration in quarter notes."""

    pitch: int
    start: Fraction
    duration: Fraction
    velocity: int = DEFAULT_VELOCITY

    @property
    def end(self) -> Fraction:
        return self.start + self.duration


@lru_cache(maxsize=65_536, typed=True)
def exact(time: float | Fraction) -> Fraction:
    """The fraction that a time stands for.

    >>> exact(1 / 3)
    Fraction(1, 3)
    """
    return time if isinstance(time, Fraction) else Fraction(float(time)).limit_denominator(_FINEST)


def out_of_place(note: Note) -> RequestError:
    return RequestError(
        f"the note at {note.start} is out of place: a melody has MIDI pitches of some length, "
        "in order and one at a time"
    )


class Spelling(NamedTuple):
    """A note name as its place on the line of fifths: F is -1, C is 0, G is 1, F# is 6."""

    fifths: int

    @classmethod
    def parse(cls, name: str) -> "Spelling":
        """Read a name that matches `NAME_PATTERN`, such as `Bb` or `f♯`."""
        alter = sum(_ACCIDENTALS[sign] for sign in name[1:])
        return cls(_LINE_OF_FIFTHS.index(name[0].upper()) - 1 + 7 * alter)

    @property
    def letter(self) -> str:
        return _LINE_OF_FIFTHS[(self.fifths + 1) % 7]

    @property
    def alter(self) -> int:
        """Sharps, or flats if negative."""
        return (self.fifths + 1) // 7

    @property
    def pitch_class(self) -> int:
        return self.fifths * 7 % 12

    def octave(self, pitch: int) -> int:
        """The written octave of a MIDI pitch with this name: 60 is C4, and also B#3."""
        return (pitch - self.alter) // 12 - 1

    def __str__(self) -> str:
        return self.letter + "#" * self.alter + "b" * -self.alter


def parse_pitch(pitch: int | str) -> int:
    """The MIDI number of a pitch given as a number or a name.

    >>> parse_pitch("Bb3")
    58
    """
    text = str(pitch).strip()
    number = -1
    if re.fullmatch(r"[0-9]{1,3}", text):
        number = int(text)
    elif match := re.fullmatch(f"({NAME_PATTERN})(-1|[0-9])", text):
        name = Spelling.parse(match[1])
        number = 12 * (int(match[2]) + 1) + STEPS[name.letter] + name.alter
    if not 0 <= number <= 127:
        raise RequestError(f"{text!r} is not a pitch: give a name like C4, or 0 to 127")
    return number
