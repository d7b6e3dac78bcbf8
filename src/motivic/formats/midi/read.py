"""Reading MIDI: a part for each channel of each track, with its times as played."""

import zlib
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from operator import itemgetter

from motivic.errors import MotivicError
from motivic.formats.midi import smf
from motivic.formats.notation.measures import MAX_NOTES, MAX_PARTS, check_limit
from motivic.io.text import decode_likeliest, one_line
from motivic.music import Chord, Event, Key, Meter, Note, Track
from motivic.music.clock import Clock
from motivic.music.score import MAX_BARS, Part, Score

# Motivic's own files say in text messages what MIDI has no message for.
MELODY_TAG = smf.TEXT + b"Motivic melody "
TITLE_TAG = smf.TEXT + b"Motivic title "
KEY_TAG = smf.TEXT + b"Motivic key "
CHORD_TAG = smf.MARKER + b"Chord "
#: The ticks in a quarter note where no number that MIDI allows holds all of a melody's times.
FINEST_TICKS = 32749

_SMPTE_TICKS = 960
#: Banks that make a channel drums or pitched, in General MIDI 2 and Yamaha XG.
_BANK_IS_DRUMS = {120: True, 121: False, 127: True}
#: A name is too short to tell more encodings apart. UTF-8 is preferred only if ASCII is listed.
_NAME_ENCODINGS = ["ascii", "utf_8", "cp1252", "cp932"]

#: A note's first tick, last tick, pitch and velocity.
TickNote = tuple[int, int, int, int]


def checksum(notes: Iterable[TickNote]) -> bytes:
    """What follows `MELODY_TAG`. It no longer matches once the notes' times are edited."""
    return b"%08x" % zlib.crc32(repr([note[:2] for note in notes]).encode())


@dataclass
class _Lane:
    """One track's messages, with its notes paired and set apart by channel."""

    notes: dict[int, list[TickNote]] = field(default_factory=lambda: defaultdict(list))
    controls: list[smf.Timed] = field(default_factory=list)
    metas: list[smf.Timed] = field(default_factory=list)

    def first(self, prefix: bytes) -> bytes:
        """The data of the first meta message that begins so."""
        return next((m[len(prefix) :] for _, m in self.metas if m.startswith(prefix)), b"")


def parse(data: bytes) -> Score:
    """Read a MIDI file of any type."""
    file = smf.decode(data)
    tracks = _one_after_another(file.tracks) if file.sequential else file.tracks
    ticks = _SMPTE_TICKS if file.smpte else int(file.ticks)
    if file.smpte:
        tracks = _in_quarters(tracks, file.ticks)
    lanes = [_pair_notes(track, ticks) for track in tracks]
    sizes = [len(notes) for lane in lanes for notes in lane.notes.values()]
    check_limit(sum(sizes), MAX_NOTES, "notes")
    check_limit(len(sizes), MAX_PARTS, "parts")

    @cache
    def time(tick: int) -> Fraction:
        exact = Fraction(tick, ticks)
        return exact.limit_denominator(128) if ticks == FINEST_TICKS else exact

    score = Score(_parts(lanes, ticks, time), _title(lanes), tick=Fraction(1, ticks))
    metas = sorted((meta for lane in lanes for meta in lane.metas), key=itemgetter(0))
    _read_metas(score, [Event(time(tick), message) for tick, message in metas])
    check_limit(len(score.signatures), 2 * MAX_BARS, "key signatures")
    if file.sequential and len(tracks) > 1:
        score.remarks.append(f"the file's {len(tracks)} sequences were laid end to end")
    return score


def _one_after_another(tracks: list[list[smf.Timed]]) -> list[list[smf.Timed]]:
    laid, offset = [], 0
    for track in tracks:
        laid.append([(tick + offset, message) for tick, message in track])
        offset += track[-1][0] if track else 0
    return laid


def _in_quarters(tracks: list[list[smf.Timed]], per_second: float) -> list[list[smf.Timed]]:
    """Turn ticks that count seconds into ticks that count quarter notes."""
    tempos = sorted(
        (tick / per_second, tempo)
        for track in tracks
        for tick, message in track
        if (tempo := _tempo(message))
    )
    clock = Clock.from_seconds(tempos)
    return [
        [(round(clock.quarters(tick / per_second) * _SMPTE_TICKS), m) for tick, m in track]
        for track in tracks
    ]


def _pair_notes(track: list[smf.Timed], ticks: int) -> _Lane:
    lane = _Lane()
    # For each channel and pitch, the start and velocity of the notes that sound, oldest first.
    sounding: dict[int, dict[int, deque[tuple[int, int]]]] = defaultdict(dict)

    def release(channel: int, pitch: int, end: int) -> None:
        held = sounding[channel][pitch]
        start, velocity = held.popleft()
        lane.notes[channel].append((start, max(end, start + 1), pitch, velocity))
        if not held:
            del sounding[channel][pitch]

    for tick, message in track:
        kind, channel = message[0] & 0xF0, message[0] & 0x0F
        if kind == smf.NOTE_ON and message[2]:
            sounding[channel].setdefault(message[1], deque()).append((tick, message[2]))
        elif kind <= smf.NOTE_ON:
            if message[1] in sounding[channel]:
                release(channel, message[1], tick)
        elif kind == smf.SYSTEM:
            lane.metas.append((tick, message))
        else:
            lane.controls.append((tick, message))
            if kind == smf.CONTROL and message[1] in smf.ALL_OFF:
                for pitch, held in list(sounding[channel].items()):
                    while held and held[0][0] < tick:
                        release(channel, pitch, tick)
    for channel, pitches in sounding.items():
        for pitch, held in list(pitches.items()):
            while held:  # A note that is never released lasts a beat.
                release(channel, pitch, held[0][0] + ticks)
    return lane


def _parts(lanes: list[_Lane], ticks: int, time: Callable[[int], Fraction]) -> list[Part]:
    # A track may set up a channel on which only other tracks play.
    setup: dict[tuple[bytes, int], list[smf.Timed]] = defaultdict(list)
    programs: dict[tuple[bytes, int], int] = {}
    for lane in lanes:
        port = lane.first(smf.PORT)
        for tick, message in lane.controls:
            channel = message[0] & 0x0F
            if channel not in lane.notes:
                setup[port, channel].append((tick, message))
            if message[0] & 0xF0 == smf.PROGRAM:
                programs.setdefault((port, channel), message[1])
    # Karaoke files keep the words in a track of their own. These are the sixteenths that have one.
    syllables = {
        round(4 * tick / ticks)
        for lane in lanes
        for tick, message in lane.metas
        if tick and not lane.notes and message.startswith((smf.LYRIC, smf.TEXT))
    }
    parts = []
    for lane in (lane for lane in lanes if lane.notes):
        port, name, tag = lane.first(smf.PORT), _text(lane.first(smf.NAME)), lane.first(MELODY_TAG)
        alone = len(lane.notes) == 1
        for channel, notes in sorted(lane.notes.items()):
            notes.sort()
            own = [control for control in lane.controls if control[1][0] & 0x0F == channel]
            controls = sorted(setup.pop((port, channel), []) + own, key=itemgetter(0))
            program, controls = _opening_program(controls, notes[0][0])
            select = bytes((smf.CONTROL | channel, 0))
            banks = [0, *(m[2] for tick, m in controls if tick <= notes[0][0] and m[:2] == select)]
            controls = [(0, smf.PORT + port), *controls] if port else controls
            track = Track(
                tuple(Note(p, time(on), time(off - on), v) for on, off, p, v in notes),
                name if alone else f"channel {channel + 1}",
                programs.get((port, channel), 0) if program is None else program,
                _BANK_IS_DRUMS.get(banks[-1], channel == smf.DRUM_CHANNEL),
                channel,
                tuple(Event(time(tick), message) for tick, message in controls),
            )
            lyrics = alone and sum(m.startswith(smf.LYRIC) for _, m in lane.metas) > len(notes) / 4
            if syllables:
                onsets = {round(4 * note[0] / ticks) for note in notes}
                lyrics |= len(onsets & syllables) > 0.6 * len(onsets | syllables)
            parts.append(Part(track, lyrics, bool(tag), bool(tag) and tag == checksum(notes)))
    return parts


def _opening_program(controls: list[smf.Timed], entry: int) -> tuple[int | None, list[smf.Timed]]:
    """The program in force at a part's first note, and the other messages."""
    program, others = None, []
    for tick, message in controls:
        if tick <= entry and message[0] & 0xF0 == smf.PROGRAM:
            program = message[1]
        else:
            others.append((tick, message))
    return program, others


def _title(lanes: list[_Lane]) -> str:
    """The first track's name is the piece's, unless that track is one instrument of several."""
    if not lanes:
        return ""
    first = lanes[0]
    if first.first(MELODY_TAG):
        return first.first(TITLE_TAG).decode(errors="replace")
    one_of_several = len(first.notes) == 1 and any(lane.notes for lane in lanes[1:])
    return "" if one_of_several else _text(first.first(smf.NAME))


def _text(data: bytes) -> str:
    """A name. It is padded, or in a short one a single sign such as ♭ would rule out UTF-8."""
    padded = data.strip(b"\0")[:1000].ljust(64)
    return one_line(decode_likeliest(padded, _NAME_ENCODINGS)) if data else ""


def _read_metas(score: Score, metas: list[Event]) -> None:
    """Fill in the tempos, meters, keys and chords. Values that can't be right are passed over."""
    events = []
    for start, message in metas:
        kind, data = message[:2], message[2:]
        if tempo := _tempo(message):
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
    score.events = tuple(events)


def _tempo(message: bytes) -> float | None:
    """A tempo message's quarter notes a minute, as the roundest number that it can stand for."""
    if not message.startswith(smf.TEMPO) or not (microseconds := int.from_bytes(message[2:5])):
        return None
    exact = 6e7 / microseconds
    roundings = (round(exact, digits) for digits in range(4))
    return next((tempo for tempo in roundings if abs(6e7 / tempo - microseconds) < 1), exact)
