"""MIDI files for tests, built byte by byte without Motivic's writer, and a tune to put in them."""

import random
import struct
from fractions import Fraction

from motivic.music import Note


def line(text, start=0):
    """Notes from `pitch:length` words. The pitch `r` is a rest."""
    notes, start = [], Fraction(start)
    for word in text.split():
        pitch, length = word.split(":")
        if pitch != "r":
            notes.append(Note(int(pitch), start, Fraction(length)))
        start += Fraction(length)
    return notes


VERSE = (
    "67:1 69:1/2 71:1/2 74:3/2 72:1/2  71:1/2 71:1/2 69:1 67:1 r:1 "
    "64:1 67:1/2 69:1/2 71:3/4 72:1/4 71:1/2 69:1/2  69:2 r:1 66:1/2 69:1/2 "
    "67:1 69:1/2 71:1/2 76:3/2 74:1/2  72:1/3 71:1/3 69:1/3 71:1 74:1 r:1 "
    "72:1/2 71:1/2 69:1/2 67:1/2 69:1 66:1  67:4 "
)
SONG = line(VERSE * 2)


def shape(notes):
    return [note[:3] for note in notes]


def played(notes, *, seed=0, jitter=0.03, feel=0.0, gate=0.88, stretch=1.0):
    """The notes with a player's errors, in quarter notes, at `stretch` times the length."""
    rng = random.Random(seed)
    return [
        note._replace(
            start=max(note.start + feel + rng.gauss(0, jitter), 0) * stretch,
            duration=note.duration * gate * rng.uniform(0.94, 1.06) * stretch,
        )
        for note in notes
    ]


def meta(kind, data):
    return bytes((0xFF, kind, len(data))) + data


def name(text):
    return 0, meta(3, text.encode() if isinstance(text, str) else text)


def tempo(start, quarters_a_minute):
    return start, meta(0x51, round(6e7 / quarters_a_minute).to_bytes(3))


def meter(start, numerator, denominator):
    return start, meta(0x58, bytes((numerator, denominator.bit_length() - 1, 24, 8)))


def key(start, fifths, minor=False):
    return start, meta(0x59, bytes((fifths % 256, minor)))


def notes_on(channel, notes):
    """The `(start, message)` pairs that play some notes."""
    offs = [(n.start + n.duration, bytes((0x80 | channel, n.pitch, 0))) for n in notes]
    return offs + [(n.start, bytes((0x90 | channel, n.pitch, n.velocity))) for n in notes]


def midi_file(*tracks, ticks=480, kind=1, division=None):
    """A file from lists of `(start in quarter notes, message)`."""
    data = struct.pack(">4sIHHH", b"MThd", 6, kind, len(tracks), division or ticks)
    for track in tracks:
        body, last = b"", 0
        for tick, message in sorted(((round(t * ticks), m) for t, m in track), key=lambda e: e[0]):
            wait, last = tick - last, tick
            high = [wait >> shift & 0x7F | 0x80 for shift in (21, 14, 7) if wait >> shift]
            body += bytes((*high, wait & 0x7F)) + message
        body += b"\0" + meta(0x2F, b"")
        data += b"MTrk" + len(body).to_bytes(4) + body
    return data


def solo(notes, *messages, ticks=480):
    return midi_file([*messages, *notes_on(0, notes)], ticks=ticks)
