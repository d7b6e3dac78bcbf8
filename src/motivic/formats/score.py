"""What every reader returns: a file's parts, before one is chosen as the melody."""

from dataclasses import dataclass, field
from fractions import Fraction

from motivic.music import Chord, Meter, Track


@dataclass(frozen=True, slots=True)
class Part:
    """A track, part or voice that could be the melody."""

    track: Track
    has_lyrics: bool = False


@dataclass(slots=True)
class Score:
    """A piece with its repeats played out, at sounding pitch, timed from the first barline.

    The lists of `(start, value)` pairs are in order, and empty where the file states nothing.
    """

    parts: list[Part]
    title: str = ""
    chords: list[Chord] = field(default_factory=list)
    meters: list[tuple[Fraction, Meter]] = field(default_factory=list)
    #: Each signature as (sharps, or flats if negative; the mode, if the file names one).
    signatures: list[tuple[Fraction, tuple[int, str | None]]] = field(default_factory=list)
    tempos: list[tuple[Fraction, float]] = field(default_factory=list)
    #: What a user should know about the reading.
    remarks: list[str] = field(default_factory=list)
