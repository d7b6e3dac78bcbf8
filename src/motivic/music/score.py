"""What every reader returns: a file's parts, before one is chosen as the melody."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache

from motivic.music import Chord, Event, Meter, Note, Syllable, Track
from motivic.music.meter import PlayedMeasure
from motivic.music.track import EARLY

#: The most bars that a piece may have, with its repeats played out.
MAX_BARS = 10_000
#: The most quarter notes that it may last, since a bar can be very long.
MAX_QUARTERS = 120_000


@dataclass(frozen=True, slots=True)
class Part:
    """A track, part or voice that could be the melody."""

    track: Track
    has_lyrics: bool = False
    #: Whether Motivic wrote this MIDI track as the melody.
    is_melody: bool = False
    #: Whether it is also unedited, so that its times are the written ones.
    is_exact: bool = False
    lyrics: tuple[Syllable, ...] = ()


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
    #: Whether the first bar is a short one, if the file can say.
    pickup: bool | None = None
    #: Whether a bar with no notes is written after the last with some.
    closing_rest: bool = False
    #: What a user should know about the reading.
    remarks: list[str] = field(default_factory=list)
    #: The length of a MIDI file's tick, whose times are as played. None for notation.
    tick: Fraction | None = None
    #: The MIDI messages that belong to no part: markers and system-exclusive data.
    events: tuple[Event, ...] = ()
    #: See `Tune`.
    credits: tuple[tuple[str, str], ...] = ()
    measures: tuple[PlayedMeasure, ...] = ()

    def with_downbeat(self, time: Fraction) -> "Score":
        """The same piece, moved so that a time falls on a barline and its first bar has notes."""
        stated = [(start, meter) for start, meter in self.meters[1:] if start <= time]
        origin, meter = stated[-1] if stated else (0, self.meters[0][1] if self.meters else Meter())
        if not (delay := (origin - time) % meter.length):
            return self
        first = min((n.start for part in self.parts for n in part.track.notes[:1]), default=0)
        early = EARLY if self.tick else 0
        delay -= (first + early + delay) // meter.length * meter.length
        return self.retimed(lambda start: start + delay)

    def retimed(self, move: Callable[[Fraction], Fraction]) -> "Score":
        """The same piece with every time passed through a rising function.

        What sets the piece up, at time 0 or before the new first barline, stays at the start.
        """
        move = cache(move)

        def place(start: Fraction) -> Fraction:
            return max(move(start), Fraction(0)) if start else start

        def events(old: tuple[Event, ...]) -> tuple[Event, ...]:
            return tuple(Event(place(start), message) for start, message in old)

        def note(old: Note) -> Note:
            start = max(move(old.start), Fraction(0))
            length = move(old.end) - start
            return Note(old.pitch, start, length if length > 0 else old.duration, old.velocity)

        def words(old: tuple[Syllable, ...]) -> tuple[Syllable, ...]:
            return tuple(each._replace(start=max(move(each.start), Fraction(0))) for each in old)

        def track(old: Track) -> Track:
            return replace(old, notes=tuple(map(note, old.notes)), events=events(old.events))

        return replace(
            self,
            parts=[replace(p, track=track(p.track), lyrics=words(p.lyrics)) for p in self.parts],
            chords=[replace(c, start=max(move(c.start), Fraction(0))) for c in self.chords],
            meters=[(place(start), meter) for start, meter in self.meters],
            signatures=[(place(start), signature) for start, signature in self.signatures],
            tempos=[(place(start), tempo) for start, tempo in self.tempos],
            events=events(self.events),
            measures=tuple(m._replace(start=move(m.start), end=move(m.end)) for m in self.measures),
        )
