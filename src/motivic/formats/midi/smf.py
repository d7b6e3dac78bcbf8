"""The Standard MIDI File container: bytes to timed messages, and back.

A message is its status byte and its data. A meta message is 0xFF, its kind and its data, and a
system-exclusive one is 0xF0 or 0xF7 and its data. Neither holds its length.
"""

import struct
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from motivic.errors import ReadError

NOTE_OFF, NOTE_ON, KEY_PRESSURE, CONTROL, PROGRAM, PRESSURE, BEND, SYSTEM = range(0x80, 0x100, 0x10)
TEXT, NAME, LYRIC, MARKER = b"\xff\x01", b"\xff\x03", b"\xff\x05", b"\xff\x06"
PORT, END, TEMPO, METER, KEY = b"\xff\x21", b"\xff\x2f", b"\xff\x51", b"\xff\x58", b"\xff\x59"
DRUM_CHANNEL = 9
#: The controllers that stop every note of a channel.
ALL_OFF = (120, 123)
MAX_BYTES = 8 * 2**20

#: A tick, counted from the start of the track, and a message.
Timed = tuple[int, bytes]

_LONGEST_WAIT = 2**28 - 1
# The data bytes after each status byte. Clock and cue messages stray into some recorded files.
_DATA_SIZES = [2] * 0xC0 + [1] * 0x20 + [2] * 0x10 + [0, 1, 2, 1] + [0] * 12


class MidiFile(NamedTuple):
    """A file's tracks. Its ticks divide a quarter note, or with `smpte` a second."""

    tracks: list[list[Timed]]
    ticks: float
    smpte: bool
    #: Whether the tracks play one after another (type 2).
    sequential: bool


def decode(data: bytes) -> MidiFile:
    """Read a file, which may be wrapped in an RMID or MacBinary header."""
    if len(data) > MAX_BYTES:
        raise ReadError(f"the MIDI file is too large: the limit is {MAX_BYTES >> 20} MB")
    at = data.find(b"MThd")
    if at < 0 or len(data) < at + 14:
        raise ReadError("the MIDI file is cut short, inside its header")
    size, kind, count, division = struct.unpack_from(">IHHH", data, at + 4)
    smpte = division >= 0x8000
    frames = 256 - (division >> 8)
    ticks = (29.97 if frames == 29 else frames) * (division & 0xFF) if smpte else division
    if not 6 <= size < len(data) or not ticks:
        raise ReadError("the MIDI file's header is damaged")
    at += 8 + size
    tracks: list[list[Timed]] = []
    while len(tracks) < count or data.startswith(b"MTrk", at):
        number = len(tracks) + 1
        name, size = data[at : at + 4], int.from_bytes(data[at + 4 : at + 8])
        body = data[at + 8 : at + 8 + size]
        if len(name) == 4 and not name.isalnum():
            raise ReadError(f"the MIDI file is damaged where track {number} should begin")
        if len(data) < at + 8 or (len(body) < size and not body.endswith(END + b"\0")):
            raise ReadError(f"the MIDI file is cut short, in track {number} of {count}")
        if name == b"MTrk":
            try:
                tracks.append(_decode_track(body))
            except (IndexError, ValueError):
                raise ReadError(f"track {number} of the MIDI file is damaged") from None
        at += 8 + size
    return MidiFile(tracks, ticks, smpte, kind == 2)


def _decode_track(body: bytes) -> list[Timed]:
    messages = []
    at = tick = 0
    running = b""
    while at < len(body):
        if body[at] < 0x80:
            tick += body[at]
            at += 1
        else:
            delta, at = _decode_number(body, at)
            tick += delta
        status = body[at]
        if status in (0xFF, 0xF0, 0xF7):
            head = body[at : at + 1 + (status == 0xFF)]
            size, at = _decode_number(body, at + len(head))
            data = body[at : at + size]
        else:
            if status >= 0x80:
                head = body[at : at + 1]
                running = head if status < SYSTEM else running
                at += 1
            else:
                head = running
            size = _DATA_SIZES[head[0]]
            data = body[at : at + size]
            if not data.isascii():
                raise ValueError("a status byte stands in place of data")
        if len(data) < size:
            raise ValueError("a message runs past the end of its track")
        at += size
        messages.append((tick, head + data))
        if head == END:
            break
    return messages


def _decode_number(body: bytes, at: int) -> tuple[int, int]:
    value = 0
    for index in range(at, at + 4):
        value = value << 7 | body[index] & 0x7F
        if body[index] < 0x80:
            return value, index + 1
    raise ValueError("a number is over four bytes long")


def encode(tracks: Sequence[bytes], ticks: int) -> bytes:
    """A type 1 file of tracks from `encode_track`, with so many ticks to a quarter note."""
    return b"".join([struct.pack(">4sIHHH", b"MThd", 6, 1, len(tracks), ticks), *tracks])


def encode_track(messages: Iterable[Timed]) -> bytes:
    """One track's chunk, from its messages in order."""
    body = bytearray()
    last = 0
    for tick, message in messages:
        while tick - last > _LONGEST_WAIT:
            body += _encode_number(_LONGEST_WAIT) + TEXT + b"\0"
            last += _LONGEST_WAIT
        body += _encode_number(tick - last)
        last = tick
        if message[0] >= SYSTEM:
            head = 1 + (message[0] == 0xFF)
            message = message[:head] + _encode_number(len(message) - head) + message[head:]
        body += message
    body += b"\0" + END + b"\0"
    return b"MTrk" + len(body).to_bytes(4) + body


def _encode_number(value: int) -> bytes:
    data = bytes((value & 0x7F,))
    while (value := value >> 7) > 0:
        data = bytes((value & 0x7F | 0x80,)) + data
    return data
