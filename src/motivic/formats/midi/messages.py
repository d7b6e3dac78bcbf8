"""Sorting a track's messages into notes, controllers and meta messages."""

from collections import defaultdict, deque
from dataclasses import dataclass, field
from typing import NamedTuple

from motivic.formats.midi import smf


class FileNote(NamedTuple):
    """A note in a file's ticks, and where its two messages are."""

    on: int
    off: int
    pitch: int
    velocity: int
    channel: int
    #: The index of its track.
    track: int
    #: The indexes of its note-on and note-off in that track, or -1 where it has none.
    on_index: int = -1
    off_index: int = -1

    def messages(self) -> tuple[smf.Timed, smf.Timed]:
        """A note-on and a note-off that play it."""
        return (
            (self.on, bytes((smf.NOTE_ON | self.channel, self.pitch, self.velocity))),
            (self.off, bytes((smf.NOTE_OFF | self.channel, self.pitch, 0))),
        )


class Meta(NamedTuple):
    """A meta or system-exclusive message, and where it is in the file."""

    tick: int
    track: int
    position: int
    message: bytes


@dataclass
class ParsedTrack:
    """One track's messages by kind. Notes and controllers are listed by channel, in order."""

    notes: dict[int, list[FileNote]] = field(default_factory=lambda: defaultdict(list))
    controls: dict[int, list[smf.Timed]] = field(default_factory=lambda: defaultdict(list))
    metas: list[Meta] = field(default_factory=list)

    def first(self, prefix: bytes) -> Meta | None:
        """The first meta message that begins so."""
        return next((meta for meta in self.metas if meta.message.startswith(prefix)), None)

    def data(self, prefix: bytes) -> bytes:
        """What follows the prefix in that message."""
        return meta.message[len(prefix) :] if (meta := self.first(prefix)) else b""


def parse_track(messages: list[smf.Timed], number: int, beat: int) -> ParsedTrack:
    """Pair the notes, oldest first. One that is never released lasts for `beat` ticks."""
    track = ParsedTrack()
    # For each channel and pitch, the indexes of the note-ons that still sound.
    sounding: dict[int, dict[int, deque[int]]] = defaultdict(dict)

    def release(channel: int, pitch: int, off: int, off_index: int = -1) -> None:
        held = sounding[channel][pitch]
        on, message = messages[on_index := held.popleft()]
        track.notes[channel].append(
            FileNote(on, max(off, on + 1), pitch, message[2], channel, number, on_index, off_index)
        )
        if not held:
            del sounding[channel][pitch]

    for index, (tick, message) in enumerate(messages):
        kind, channel = message[0] & 0xF0, message[0] & 0x0F
        if kind == smf.NOTE_ON and message[2]:
            sounding[channel].setdefault(message[1], deque()).append(index)
        elif kind <= smf.NOTE_ON:
            if message[1] in sounding[channel]:
                release(channel, message[1], tick, index)
        elif kind == smf.SYSTEM:
            track.metas.append(Meta(tick, number, index, message))
        else:
            track.controls[channel].append((tick, message))
            if kind == smf.CONTROL and message[1] in smf.ALL_OFF:
                for pitch, held in list(sounding[channel].items()):
                    while held and messages[held[0]][0] < tick:
                        release(channel, pitch, tick)
    for channel, pitches in sounding.items():
        for pitch, held in list(pitches.items()):
            while held:
                release(channel, pitch, messages[held[0]][0] + beat)
    for notes in track.notes.values():
        notes.sort()
    return track
