"""The Standard MIDI File container: bytes to timed messages, and back.

A message is its status byte and its data. A meta message is 0xFF, its kind and its data, and a
system-exclusive one is 0xF0 or 0xF7 and its data. Neither holds its length.
"""

import struct
from collections.abc import Iterable, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple

from motivic.errors import ReadError

NOTE_OFF, NOTE_ON, KEY_PRESSURE, CONTROL, PROGRAM, PRESSURE, BEND, SYSTEM = range(0x80, 0x100, 0x10)
TEXT, COPYRIGHT, NAME = b"\xff\x01", b"\xff\x02", b"\xff\x03"
INSTRUMENT, LYRIC, MARKER = b"\xff\x04", b"\xff\x05", b"\xff\x06"
PORT, END, TEMPO, METER, KEY = b"\xff\x21", b"\xff\x2f", b"\xff\x51", b"\xff\x58", b"\xff\x59"
DRUM_CHANNEL = 9
#: The controllers that stop every note of a channel.
ALL_OFF = (120, 123)
MAX_BYTES = 8 * 2**20
MAX_TICKS = 0x7FFF

#: A tick, counted from the start of the track, and a message.
Timed = tuple[int, bytes]

_LONGEST_WAIT = 2**27
_END_BYTES = END + b"\0"
#: A file that lacks no more bytes than this may lack only its end-of-track message.
_SHORT_CUT = 7
# The data bytes after each status byte. Clock and cue messages stray into some recorded files.
_DATA_SIZES = [2] * 0xC0 + [1] * 0x20 + [2] * 0x10 + [0, 1, 2, 1] + [0] * 12


class MidiFile(NamedTuple):
    """A file's tracks, with what is needed to write the unchanged ones again."""

    tracks: list[list[Timed]]
    #: The file's type: 0 has one track, 1 has several together, and 2 has several in turn.
    kind: int
    #: The header's unit of time, which `ticks` and `smpte` interpret.
    division: int
    #: Each track's own bytes, or None if they were faulty.
    chunks: list[bytes | None]
    #: Chunks that are no tracks, such as Yamaha's XF data.
    other_chunks: bytes
    #: What was wrong with the file.
    faults: list[str]

    @property
    def smpte(self) -> bool:
        return self.division >= 0x8000

    @property
    def ticks(self) -> float:
        """The ticks in a quarter note, or with `smpte` in a second."""
        if not self.smpte:
            return self.division
        frames = 256 - (self.division >> 8)
        return (29.97 if frames == 29 else frames) * (self.division & 0xFF)


def decode(data: bytes) -> MidiFile:
    """Read a file, which may be wrapped in an RMID or MacBinary header.

    A fault that costs no note is mended and listed. Any other is a `ReadError`.
    """
    if len(data) > MAX_BYTES:
        raise ReadError(f"the MIDI file is too large: the limit is {MAX_BYTES >> 20} MB")
    at = data.find(b"MThd")
    if at < 0 or len(data) < at + 14:
        raise ReadError("the MIDI file is cut short, inside its header")
    size, kind, count, division = struct.unpack_from(">IHHH", data, at + 4)
    file = MidiFile([], kind, division, [], b"", [])
    if not 6 <= size < len(data) or not file.ticks:
        raise ReadError("the MIDI file's header is damaged")
    at += 8 + size
    others = []
    while at < len(data):
        name, stop = data[at : at + 4], at + 8 + int.from_bytes(data[at + 4 : at + 8])
        number = len(file.tracks) + 1
        if name == b"MTrk" and at + 8 <= len(data):
            at = _add_track(file, data, at, stop, count)
        elif name.isalnum() and stop <= len(data):
            others.append(data[at:stop])
            at = stop
        elif number > count:
            break
        elif len(data) < at + 8:
            raise ReadError(f"the MIDI file is cut short, in track {number} of {count}")
        elif (following := data.find(b"MTrk", at, at + 64)) >= 0:
            file.faults.append("stray bytes between tracks")
            at = following
        elif data[at:].strip(b"\0\x1a"):
            raise ReadError(f"the MIDI file is damaged where track {number} should begin")
        else:
            break
    if len(file.tracks) < count:
        if not any(m[0] & 0xF0 == NOTE_ON for track in file.tracks for _, m in track):
            raise ReadError(f"the MIDI file is cut short, before track {len(file.tracks) + 1}")
        file.faults.append(f"only {len(file.tracks)} of its {count} tracks, so it may be cut short")
    return file._replace(other_chunks=b"".join(others), faults=[*dict.fromkeys(file.faults)])


def _add_track(file: MidiFile, data: bytes, at: int, stop: int, count: int) -> int:
    """Decode the track whose chunk says that it spans `at` to `stop`. Returns its true end."""
    number, missing = len(file.tracks) + 1, stop - len(data)
    faults: set[str] = set()
    if missing and not (data[stop - 3 : stop] == _END_BYTES or data.startswith(b"MTrk", stop)):
        following = data.find(b"MTrk", at + 8)
        stop = following if following >= 0 else len(data)
        faults.add("a wrong track length")
    messages, has_garbage = _decode_track(data[at + 8 : stop], faults)
    if not messages or not messages[-1][1].startswith(END):
        is_cut = missing > 0 and stop == len(data)
        if is_cut and (missing > _SHORT_CUT or number < count or _has_held_notes(messages)):
            raise ReadError(f"the MIDI file is cut short, in track {number} of {count}")
        if has_garbage and not is_cut:
            raise ReadError(f"track {number} of the MIDI file is damaged")
        faults = faults - {"a wrong track length"} | {"no end-of-track message"}
    file.tracks.append(messages)
    file.chunks.append(None if faults else data[at:stop])
    file.faults.extend(sorted(faults))
    return stop


def _has_held_notes(messages: list[Timed]) -> bool:
    last = {(m[0] & 0x0F, m[1]): m for _, m in messages if m[0] < KEY_PRESSURE}
    return any(message[0] >= NOTE_ON and message[2] for message in last.values())


def _decode_track(body: bytes, faults: set[str]) -> tuple[list[Timed], bool]:
    """The messages that can be read, and whether more than an unfinished ending follows them."""
    messages: list[Timed] = []
    at = tick = start = 0
    running = b""
    has_garbage = False
    try:
        while (start := at) < len(body):
            if body[at] < 0x80:
                tick += body[at]
                at += 1
            else:
                delta, at = _decode_number(body, at)
                if delta < 0:
                    faults.add("a negative time")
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
                    data = _clipped(head[0], data)
                    faults.add("a value over 127")
            if not len(data) == size >= 0:
                raise ValueError("a message runs past the end of its track")
            at += size
            tick = max(tick, 0)
            messages.append((tick, head + data))
            if head == END:
                break
    except (IndexError, ValueError):
        has_garbage = not body[start:].rstrip(b"\0")[:_SHORT_CUT].endswith((b"\xff", END))
        has_garbage |= len(body) - start > _SHORT_CUT
    if "a negative time" in faults:
        messages.sort(key=lambda timed: (timed[1].startswith(END), timed[0]))
    return messages, has_garbage


def _clipped(status: int, data: bytes) -> bytes:
    """Some programs let a velocity or a controller's value overflow. A pitch can't be guessed."""
    if status < PROGRAM and data[0] > 127:
        raise ValueError("a status byte stands in place of data")
    return bytes(min(value, 127) for value in data)


def _decode_number(body: bytes, at: int) -> tuple[int, int]:
    """A variable-length number. Faulty programs write a negative one in 28 or 32 bits."""
    value = 0
    for index in range(at, at + 5):
        value = value << 7 | body[index] & 0x7F
        if body[index] < 0x80:
            if value >= 2**28 - 2**16:
                value = value % 2**28 - 2**28
            return value, index + 1
    raise ValueError("a number is over five bytes long")


def encode(tracks: Sequence[bytes], division: int, kind: int = 1) -> bytes:
    """A file of tracks from `encode_track`. `division` is the ticks in a quarter note."""
    return b"".join([struct.pack(">4sIHHH", b"MThd", 6, kind, len(tracks), division), *tracks])


def encode_track(messages: Iterable[Timed], end: int = 0) -> bytes:
    """One track's chunk, which lasts at least until the tick `end`.

    The messages are sorted by tick. Those at one tick keep their order.
    """
    body = bytearray()
    last = 0
    timed = sorted(messages, key=itemgetter(0))
    timed.append((max(end, timed[-1][0] if timed else 0), END))
    for tick, message in timed:
        while tick - last > _LONGEST_WAIT:
            body += _encode_number(_LONGEST_WAIT) + TEXT + b"\0"
            last += _LONGEST_WAIT
        body += _encode_number(tick - last)
        last = tick
        if message[0] in (0xFF, 0xF0, 0xF7):
            head = 1 + (message[0] == 0xFF)
            message = message[:head] + _encode_number(len(message) - head) + message[head:]
        body += message
    return b"MTrk" + len(body).to_bytes(4) + body


@lru_cache(maxsize=4096)
def _encode_number(value: int) -> bytes:
    data = bytes((value & 0x7F,))
    while (value := value >> 7) > 0:
        data = bytes((value & 0x7F | 0x80,)) + data
    return data
