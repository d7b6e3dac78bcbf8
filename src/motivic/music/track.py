"""The tracks that play beside a melody."""

from bisect import bisect_right
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Concatenate, NamedTuple, ParamSpec, TypeVar
from weakref import finalize

from motivic.music.note import Note

P = ParamSpec("P")
T = TypeVar("T")

#: The MIDI controller of the sustain pedal.
SUSTAIN = 64
#: How far ahead of a barline a player may come in, in quarter notes.
EARLY = Fraction(1, 10)
#: The General MIDI programs with no clear pitch: wood block, drums, reverse cymbal and effects.
UNPITCHED_PROGRAMS = range(115, 128)


class Event(NamedTuple):
    """A MIDI message other than a note, such as a pedal or a pitch bend, as a file holds it."""

    start: Fraction
    message: bytes

    @property
    def is_pedal(self) -> bool:
        return self.message[0] & 0xF0 == 0xB0 and self.message[1] == SUSTAIN

    @property
    def shapes_notes(self) -> bool:
        """Whether it is a bend, key pressure, All Sound Off or All Notes Off."""
        kind = self.message[0] & 0xF0
        return kind in (0xE0, 0xA0) or (kind == 0xB0 and self.message[1] in (120, 123))


@dataclass(frozen=True, slots=True, weakref_slot=True)
class Track:
    """One instrument's notes, which may overlap."""

    notes: tuple[Note, ...]
    name: str = ""
    program: int = 0
    is_drum: bool = False
    #: The MIDI channel, from 0, if the track came from a MIDI file.
    channel: int | None = None
    events: tuple[Event, ...] = ()


def cached_by_identity(
    function: Callable[Concatenate[Track, P], T],
) -> Callable[Concatenate[Track, P], T]:
    """Keep a function's results for as long as the track lives.

    The variations of a tune share its accompaniment, and hashing a track's notes would be slow.
    """
    results: dict[int, dict[object, T]] = {}

    def cached(track: Track, /, *args: P.args, **kwargs: P.kwargs) -> T:
        if id(track) not in results:
            results[id(track)] = {}
            finalize(track, results.pop, id(track), None)
        known, key = results[id(track)], (args, *kwargs.items())
        if key not in known:
            known[key] = function(track, *args, **kwargs)
        return known[key]

    return cached


def pitched(tracks: Iterable[Track]) -> list[Note]:
    """The notes that make harmony, as they sound: no drums or effects, and with the pedal."""
    return [
        note
        for track in tracks
        if not track.is_drum and track.program not in UNPITCHED_PROGRAMS
        for note in sustained(track.notes, track.events)
    ]


def sustained(notes: Iterable[Note], events: Iterable[Event]) -> list[Note]:
    """The same notes, each held until the pedal lifts or its key is struck again.

    Notes and events must be in order of time. A pedal that never lifts is ignored.
    """
    notes = list(notes)
    changes: list[Fraction] = []  # Down, up, down and so on.
    for event in events:
        if event.is_pedal and (event.message[2] >= 64) != len(changes) % 2:
            changes.append(event.start)
    if len(changes) < 2:
        return notes
    times = [float(time) for time in changes]  # Fractions are slow to compare.
    struck_again: dict[int, tuple[float, Fraction]] = {}
    for index in reversed(range(len(notes))):
        pitch, start, duration, velocity = notes[index]
        on = float(start)
        off = on + float(duration)
        at = bisect_right(times, off - 1e-9)
        if at % 2 and at < len(times):
            end = times[at], changes[at]
            if pitch in struck_again and struck_again[pitch][0] < end[0]:
                end = struck_again[pitch]
            if end[0] > off:
                notes[index] = Note(pitch, start, end[1] - start, velocity)
        struck_again[pitch] = on, start
    return notes
