"""Music as it stands on the page, before its repeats are played out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from fractions import Fraction
from typing import NamedTuple

from motivic.errors import ReadError
from motivic.music import Chord, Meter
from motivic.music.tune import ZERO

MAX_NOTES = 500_000
MAX_PARTS = 500
#: The highest upper number of a time signature.
MAX_BEATS = 999
#: Further verses are left out.
MAX_VERSES = 32
#: So many parts of a quarter note must hold all of a piece's times.
MAX_DIVISION = 10**15

Signature = tuple[int, str | None]


def check_limit(count: int | Fraction, limit: int, things: str) -> None:
    """Refuse a piece that has more of something than its limit."""
    if count > limit:
        raise ReadError(f"the music has more than {limit:,} {things}, which is the limit")


def check_division(division: int) -> None:
    """Refuse times so finely cut that exact arithmetic on them would crawl."""
    check_limit(division, MAX_DIVISION, "divisions of a quarter note")


def check_pitch(pitch: int) -> int:
    """The pitch, if MIDI has it."""
    if not 0 <= pitch <= 127:
        raise ReadError(f"a note is too {'low' if pitch < 0 else 'high'} to play (MIDI {pitch})")
    return pitch


@dataclass(slots=True)
class Voice:
    """A line of music, which becomes a part of the score."""

    name: str = ""
    program: int = 0
    has_lyrics: bool = False
    is_drum: bool = False


class Sung(NamedTuple):
    """A `Syllable` before its note has a time."""

    text: str
    hyphen: bool
    verse: int
    #: The passes on which it is sung, from 1, if the score names them.
    passes: frozenset[int] = frozenset()


@dataclass(slots=True)
class WrittenNote:
    """One notehead, at sounding pitch, timed from the start of its measure."""

    #: An index into the piece's voices.
    voice: int
    offset: Fraction
    duration: Fraction
    pitch: int
    velocity: int
    starts_tie: bool = False
    #: Lets a tie arrive from another voice.
    ends_tie: bool = False
    lyrics: tuple[Sung, ...] = ()


class Sign(Enum):
    """A direction that changes the order of playing."""

    SEGNO = auto()
    CODA = auto()
    TO_CODA = auto()
    FINE = auto()
    DA_CAPO = auto()
    DAL_SEGNO = auto()


class PlacedSign(NamedTuple):
    offset: Fraction
    sign: Sign


_SIGN_WORDS = {
    Sign.DA_CAPO: re.compile(r"\b(d\. ?c(\b|al)|da ?capo)|^dc( ?al.*)?$"),
    Sign.DAL_SEGNO: re.compile(r"\b(d\. ?s(\b|al)|dal ?segno)|^ds( ?al.*)?$"),
    Sign.TO_CODA: re.compile(r"^(to|al|da) ?coda\b"),
    Sign.FINE: re.compile(r"^fine$"),
    Sign.SEGNO: re.compile(r"^(segno|𝄋)$"),
    Sign.CODA: re.compile(r"^(coda|𝄌)$"),
}


def sign_named(words: str) -> Sign | None:
    """The sign that words such as "D.S. al Coda" stand for."""
    text = words.lower().strip(" \n\t.()<>")
    return next((sign for sign, pattern in _SIGN_WORDS.items() if pattern.search(text)), None)


def ending_numbers(text: str) -> frozenset[int]:
    """The turns that an ending's label names: `1,3` or `1-3`."""
    ranges = re.findall(r"([0-9]{1,2})(?: *[-–] *([0-9]{1,2}))?", text)
    return frozenset(n for low, high in ranges for n in range(int(low), int(high or low) + 1)) - {0}


@dataclass(slots=True)
class Measure:
    """All that lies between two written barlines. It may be shorter or longer than its meter."""

    length: Fraction = ZERO
    #: The meter in force, or None where the music has none.
    meter: Meter | None = None
    notes: list[WrittenNote] = field(default_factory=list)
    chords: list[Chord] = field(default_factory=list)
    signatures: list[tuple[Fraction, Signature]] = field(default_factory=list)
    tempos: list[tuple[Fraction, float]] = field(default_factory=list)
    signs: list[PlacedSign] = field(default_factory=list)
    starts_repeat: bool = False
    #: With a repeat sign at its end: how many times the section is played. Otherwise 0.
    times: int = 0
    #: Whether that repeat is taken again after a D.C. or D.S.
    repeats_after_jump: bool = False
    #: The turns on which the ending that starts here is played.
    ending: frozenset[int] = frozenset()
    #: Whether a later repeat sign that lacks a partner goes back no further than this one's end.
    ends_section: bool = False
    #: The bar number that the file states. None if it states none, or leaves this measure out.
    number: int | None = None

    def times_in(self) -> Iterator[Fraction]:
        """Every start and length that it holds."""
        yield self.length
        yield from (time for note in self.notes for time in (note.offset, note.duration))
        yield from (chord.start for chord in self.chords)
        yield from (start for start, _ in (*self.signatures, *self.tempos))

    def take_repeats(self, other: "Measure") -> None:
        """Adopt the repeat marks that another voice has in the same measure."""
        self.starts_repeat |= other.starts_repeat
        self.ends_section |= other.ends_section
        self.repeats_after_jump |= other.repeats_after_jump
        self.times = self.times or other.times
        self.ending = self.ending or other.ending
        self.signs = self.signs or other.signs


def meter_of(length: Fraction, denominator: int = 4) -> Meter:
    """The plainest meter that holds `length`, in notes no longer than 1/`denominator`."""
    while (length * denominator / 4).denominator > 1 and denominator < 64:
        denominator *= 2
    if (length * denominator / 4).denominator > 1:  # A broken tuplet: leave a short rest.
        return meter_of(Fraction(-(-2 * length // 1), 2))
    check_limit(length * denominator / 4, MAX_BEATS, "beats in a bar")
    return Meter(int(length * denominator / 4), denominator)


def written_meter(terms: list[tuple[int, int]]) -> Meter | None:
    """The meter of a signature that is a sum of fractions, such as 3/8 + 2/4."""
    if not terms or not all(0 < count <= MAX_BEATS and 0 < unit <= 128 for count, unit in terms):
        return None
    length = sum((Fraction(4 * count, unit) for count, unit in terms), ZERO)
    unit = max(unit for _, unit in terms)
    return meter_of(length, unit if unit in (1, 2, 4, 8, 16, 32, 64) else 4)


def sounding_signature(fifths: int, mode: str | None, semitones: int) -> Signature:
    """A written key signature as it sounds, with at most seven sharps or flats."""
    if semitones % 12 or abs(fifths) > 7:
        fifths = (fifths + 7 * semitones + 5) % 12 - 5
    return fifths, mode
