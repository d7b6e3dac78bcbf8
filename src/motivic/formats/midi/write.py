"""Writing MIDI: the melody as the first track, then the tracks that came with it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import cycle
from math import lcm
from operator import itemgetter

from motivic.errors import WriteError
from motivic.formats.midi import read as midi
from motivic.formats.midi import smf
from motivic.music import Event, Note, Track, Tune

_USUAL_TICKS = 480
_MOST_TICKS = 0x7FFF
_PITCHED_CHANNELS = [channel for channel in range(16) if channel != smf.DRUM_CHANNEL]


@dataclass(frozen=True, eq=False)
class _Same:
    """A cache key that is a track itself, since hashing all of its notes would be slow."""

    track: Track

    def __hash__(self) -> int:
        return id(self.track)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.track is self.track


def render(tune: Tune) -> bytes:
    """A type 1 file, whose first track also holds the tempos, meters, keys and chord symbols."""
    ticks = _resolution(tune)
    melody = Track(tune.notes, tune.part, tune.program, False, tune.channel, tune.events)
    channel, *channels = _channels(melody, tune.accompaniment)
    notes = _in_ticks(tune.notes, ticks)
    metas = [Event(Fraction(0), midi.MELODY_TAG + midi.checksum(notes)), *_metas(tune)]
    tracks = [_encode(melody, notes, metas, ticks, channel)]
    for track, channel in zip(tune.accompaniment, channels, strict=True):
        tracks.append(_encode_backing(_Same(track), ticks, channel))
    return smf.encode(tracks, ticks)


def _resolution(tune: Tune) -> int:
    """Ticks to a quarter note that hold the melody exactly, and if possible the other tracks."""
    changes = (*tune.meters, *tune.keys, *tune.tempos)
    melody = _divisions(tune.notes)
    marks = lcm(melody, *(time.denominator for time, _ in changes))
    marks = lcm(marks, *(chord.start.denominator for chord in tune.chords))
    everything = lcm(marks, *(_backing_divisions(_Same(track)) for track in tune.accompaniment))
    for needed in (everything, marks, melody):
        for ticks in (lcm(needed, _USUAL_TICKS), needed * -(-_USUAL_TICKS // needed)):
            if ticks <= _MOST_TICKS:
                return ticks
    return midi.FINEST_TICKS


def _divisions(notes: Iterable[Note]) -> int:
    return lcm(*{time.denominator for note in notes for time in (note.start, note.duration)})


def _channels(melody: Track, backing: Sequence[Track]) -> list[int]:
    """Tracks keep their channels, but the melody leaves one that it shares, if another is free."""
    taken = {track.channel for track in backing}
    own = None if melody.channel in taken else melody.channel
    free = [channel for channel in _PITCHED_CHANNELS if channel not in taken and channel != own]
    if own is None:
        own = free.pop(0) if free else melody.channel or 0
    spare = cycle(free or _PITCHED_CHANNELS)
    crowded = sum(track.channel is None for track in backing) > len(free)
    shared: dict[int, int] = {}
    channels = [own]
    for index, track in enumerate(backing):
        group = track.program if crowded else index
        if track.channel is not None:
            channels.append(track.channel)
        elif track.is_drum:
            channels.append(smf.DRUM_CHANNEL)
        else:
            if group not in shared:
                shared[group] = next(spare)
            channels.append(shared[group])
    return channels


def _metas(tune: Tune) -> list[Event]:
    metas = [Event(Fraction(0), midi.TITLE_TAG + _text(tune.title))] if tune.title else []
    for start, tempo in tune.tempos:
        microseconds = min(max(round(6e7 / tempo), 1), 0xFFFFFF)
        metas.append(Event(start, smf.TEMPO + microseconds.to_bytes(3)))
    for start, meter in tune.meters:
        power = meter.denominator.bit_length() - 1
        if meter.numerator > 255 or meter.denominator != 2**power:
            raise WriteError(f"MIDI has no way to write the meter {meter}")
        click = max(round(24 * meter.beats[0]), 1)
        metas.append(Event(start, smf.METER + bytes((meter.numerator, power, click, 8))))
    for start, key in tune.keys:
        metas.append(Event(start, smf.KEY + bytes((key.fifths % 256, key.mode == "minor"))))
        metas.append(Event(start, midi.KEY_TAG + _text(str(key))))
    metas += [Event(start, smf.MARKER + _text(name)) for start, name in tune.sections]
    return metas + [Event(chord.start, midi.CHORD_TAG + _text(str(chord))) for chord in tune.chords]


def _text(text: str) -> bytes:
    return text.encode(errors="replace")


def _tick(time: Fraction, ticks: int) -> int:
    numerator, denominator = time.as_integer_ratio()
    return (2 * numerator * ticks + denominator) // (2 * denominator)


def _in_ticks(notes: Iterable[Note], ticks: int) -> list[midi.TickNote]:
    timed = []
    for pitch, start, duration, velocity in notes:
        if not 0 <= pitch <= 127:
            raise WriteError(f"the pitch {pitch} is outside MIDI's range of 0 to 127")
        on = _tick(start, ticks)
        rounded = ticks % start.denominator
        off = _tick(start + duration, ticks) if rounded else on + _tick(duration, ticks)
        timed.append((on, max(off, on + 1), pitch, min(max(velocity, 1), 127)))
    return timed


def _encode(
    track: Track, notes: list[midi.TickNote], metas: list[Event], ticks: int, channel: int
) -> bytes:
    """At one tick, notes end first and start last, so that controllers act on the new notes."""
    messages = [(off, bytes((smf.NOTE_OFF | channel, pitch, 0))) for _, off, pitch, _ in notes]
    if track.name:
        messages.append((0, smf.NAME + _text(track.name)))
    entry = notes[0][0] if notes else 0
    ready = 0
    for start, message in (*metas, *track.events):
        tick = _tick(start, ticks)
        if message[0] < smf.SYSTEM:
            message = bytes((message[0] & 0xF0 | channel,)) + message[1:]
        if tick <= entry and _resets_program(message):
            ready = max(ready, tick)
        messages.append((tick, message))
    messages.append((ready, bytes((smf.PROGRAM | channel, track.program))))
    messages += [(on, bytes((smf.NOTE_ON | channel, p, velocity))) for on, _, p, velocity in notes]
    return smf.encode_track(sorted(messages, key=itemgetter(0)))


def _resets_program(message: bytes) -> bool:
    """Whether the program has to follow this: a synthesizer's reset, or a choice of bank."""
    return message[0] == smf.SYSTEM or (message[0] & 0xF0 == smf.CONTROL and message[1] in (0, 32))


# The variations of one tune share its accompaniment, which is often most of the file.
@lru_cache(maxsize=64)
def _encode_backing(key: _Same, ticks: int, channel: int) -> bytes:
    return _encode(key.track, _in_ticks(key.track.notes, ticks), [], ticks, channel)


@lru_cache(maxsize=64)
def _backing_divisions(key: _Same) -> int:
    return _divisions(key.track.notes)
