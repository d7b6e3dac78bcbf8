"""What meta messages say about a piece, both ways: tempos, meters, keys, chords and credits."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from fractions import Fraction
from zlib import crc32

from motivic.errors import MotivicError, WriteError
from motivic.formats.midi import smf
from motivic.io.text import encoding_of, one_line
from motivic.music import Chord, Event, Key, Meter
from motivic.music.score import Score

# Motivic's own files say in text messages what MIDI has no message for.
OWN_TAG = smf.TEXT + b"Motivic "
MELODY_TAG = OWN_TAG + b"melody "
TITLE_TAG = OWN_TAG + b"title "
KEY_TAG = OWN_TAG + b"key "
CHORD_TAG = smf.MARKER + b"Chord "
#: These messages are in UTF-8, whatever the rest of the file is in.
UTF8_TAGS = (OWN_TAG, CHORD_TAG)

_CREDIT = re.compile(
    r"(composer|lyricist|poet|arranger|translator|encoder|artist|source|origin): *(.+)", re.I
)
_CONTROL_BYTES = re.compile(rb"[\x00-\x1f]")
_LONGEST_TEXT = 1000


def melody_tag(times: Iterable[tuple[int, int]], channel: int | None = None) -> bytes:
    """Marks the melody's track, and names its channel if the track has other parts.

    The checksum of the notes' first and last ticks says that these are the written times. It no
    longer matches once another program has edited them.
    """
    tag = MELODY_TAG + b"%08x" % crc32(repr(list(times)).encode())
    return tag if channel is None else tag + b" channel %d" % (channel + 1)


def decode_texts(messages: Iterable[bytes]) -> tuple[dict[bytes, str], str]:
    """The text of each name, lyric and other text message, and the encoding that they are in.

    A file doesn't state its encoding, so its texts are judged together. Control characters
    become spaces.
    """
    raw = {
        message: _CONTROL_BYTES.sub(b" ", message[2:].strip(b"\0")[:_LONGEST_TEXT])
        for message in messages
        if smf.TEXT <= message[:2] <= smf.MARKER
    }
    unknown = [m for m in raw if not raw[m].isascii() and not m.startswith(UTF8_TAGS)]
    encoding = encoding_of(b"\n".join(raw[m] for m in unknown)) if unknown else "utf-8"
    texts = {message: data.decode(errors="replace") for message, data in raw.items()}
    return texts | {m: raw[m].decode(encoding, "replace") for m in unknown}, encoding


def read_metas(score: Score, metas: Iterable[Event], texts: Mapping[bytes, str]) -> None:
    """Fill in what belongs to the whole piece. Values that can't be right are passed over."""
    events, credits = [], []
    for start, message in metas:
        kind, data = message[:2], message[2:]
        if tempo := tempo_of(message):
            score.tempos.append((start, tempo))
        elif kind == smf.METER and len(data) >= 2 and data[0] and data[1] <= 6:
            score.meters.append((start, Meter(data[0], 2 ** data[1])))
        elif kind == smf.KEY and len(data) >= 2:
            fifths = int.from_bytes(data[:1], signed=True)
            if abs(fifths) <= 7:  # Many programs write "major" whatever the mode.
                score.signatures.append((start, (fifths, "minor" if data[1] == 1 else None)))
        elif message.startswith(KEY_TAG):
            with suppress(MotivicError):
                key = Key.parse(message[len(KEY_TAG) :].decode(errors="replace"))
                score.signatures.append((start, (key.fifths, key.mode)))
        elif message.startswith(CHORD_TAG):
            with suppress(MotivicError):
                symbol = message[len(CHORD_TAG) :].decode(errors="replace")
                score.chords.append(Chord.parse(symbol, start))
        elif kind == smf.MARKER or message[0] in (0xF0, 0xF7):
            events.append(Event(start, message))
        elif credit := credit_of(message, texts):
            credits.append(credit)
    score.events, score.credits = tuple(events), tuple(dict.fromkeys(credits))


def tempo_of(message: bytes) -> float | None:
    """A tempo message's quarter notes a minute, as the roundest number that it can stand for."""
    if not message.startswith(smf.TEMPO) or not (microseconds := int.from_bytes(message[2:5])):
        return None
    exact = 6e7 / microseconds
    roundings = (round(exact, digits) for digits in range(4))
    return next((tempo for tempo in roundings if abs(6e7 / tempo - microseconds) < 1), exact)


def credit_of(message: bytes, texts: Mapping[bytes, str]) -> tuple[str, str] | None:
    """The role and the text of a copyright message, or of a text such as `Composer: Anon`."""
    if message.startswith(smf.COPYRIGHT) and (text := one_line(texts[message])):
        return "rights", text
    if message.startswith(smf.TEXT) and (match := _CREDIT.fullmatch(one_line(texts[message]))):
        return match[1].lower(), match[2]
    return None


def text_message(prefix: bytes, text: str) -> bytes:
    return prefix + text.encode(errors="replace")


def credit_message(role: str, text: str) -> bytes:
    if role == "rights":
        return text_message(smf.COPYRIGHT, text)
    return text_message(smf.TEXT, f"{role.capitalize()}: {text}" if role else text)


def tempo_message(tempo: float) -> bytes:
    return smf.TEMPO + min(max(round(6e7 / tempo), 1), 0xFFFFFF).to_bytes(3)


def meter_message(meter: Meter) -> bytes:
    power = meter.denominator.bit_length() - 1
    if meter.numerator > 255 or meter.denominator != 2**power:
        raise WriteError(f"MIDI has no way to write the meter {meter}")
    return smf.METER + bytes((meter.numerator, power, max(round(24 * meter.beats[0]), 1), 8))


def key_events(keys: Iterable[tuple[Fraction, Key]]) -> list[Event]:
    """A signature for each key, and a text with its mode."""
    return [
        Event(start, message)
        for start, key in keys
        for message in (
            smf.KEY + bytes((key.fifths % 256, key.mode == "minor")),
            text_message(KEY_TAG, str(key)),
        )
    ]


def chord_events(chords: Iterable[Chord]) -> list[Event]:
    return [Event(chord.start, text_message(CHORD_TAG, str(chord))) for chord in chords]


def section_events(sections: Iterable[tuple[Fraction, str]]) -> list[Event]:
    return [Event(start, text_message(smf.MARKER, name)) for start, name in sections]
