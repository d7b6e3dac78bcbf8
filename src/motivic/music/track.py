"""The tracks that play beside a melody."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from motivic.music.note import Note


class Event(NamedTuple):
    """A MIDI message other than a note, such as a pedal or a pitch bend, as a file holds it."""

    start: Fraction
    message: bytes

    @property
    def shapes_notes(self) -> bool:
        """Whether it is a bend, key pressure, All Sound Off or All Notes Off."""
        kind = self.message[0] & 0xF0
        return kind in (0xE0, 0xA0) or (kind == 0xB0 and self.message[1] in (120, 123))


@dataclass(frozen=True, slots=True)
class Track:
    """One instrument's notes, which may overlap."""

    notes: tuple[Note, ...]
    name: str = ""
    program: int = 0
    is_drum: bool = False
    #: The MIDI channel, from 0, if the track came from a MIDI file.
    channel: int | None = None
    events: tuple[Event, ...] = ()


def pitched(tracks: Iterable[Track]) -> list[Note]:
    """All the notes but the drums'."""
    return [note for track in tracks if not track.is_drum for note in track.notes]
