"""Writing a new MIDI file: the melody as the first track, then the tracks that play with it."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import cycle
from math import lcm

from motivic.analysis.doubling import with_doublings_updated
from motivic.errors import WriteError
from motivic.formats.midi import lyrics, metas, smf
from motivic.formats.midi.messages import FileNote
from motivic.formats.midi.read import FINEST_TICKS
from motivic.harmony.accompaniment import audible_tracks
from motivic.music import Event, Note, Track, Tune
from motivic.music.track import cached_by_identity
from motivic.music.tune import ZERO

_USUAL_TICKS = 480
PITCHED_CHANNELS = [channel for channel in range(16) if channel != smf.DRUM_CHANNEL]


def new_file(tune: Tune) -> bytes:
    """A type 1 file, whose first track also holds the tempos, meters, keys, chords and lyrics."""
    backing = audible_tracks(with_doublings_updated(tune))
    ticks = _resolution(tune, backing)
    name = tune.part or "Melody"
    melody = Track(tune.notes, name, tune.program, False, tune.channel, tune.events)
    channel, *channels = _channels(melody, backing)
    notes = _in_ticks(tune.notes, ticks, channel)
    tag = Event(ZERO, metas.melody_tag(note[:2] for note in notes))
    events = [(_tick(start, ticks), m) for start, m in (tag, *_metas(tune), *melody.events)]
    tracks = [smf.encode_track(track_messages(melody, notes, events, channel))]
    for track, channel in zip(backing, channels, strict=True):
        tracks.append(_encode_backing(track, ticks, channel))
    return smf.encode(tracks, ticks)


def _resolution(tune: Tune, backing: Sequence[Track]) -> int:
    """Ticks to a quarter note that hold the melody exactly, and if possible the other tracks."""
    changes = (*tune.meters, *tune.keys, *tune.tempos)
    melody = divisions(tune.notes)
    marks = lcm(melody, *(time.denominator for time, _ in changes))
    marks = lcm(marks, *(chord.start.denominator for chord in tune.chords))
    everything = lcm(marks, *map(_backing_divisions, backing))
    for needed in (everything, marks, melody):
        for ticks in (lcm(needed, _USUAL_TICKS), needed * -(-_USUAL_TICKS // needed)):
            if ticks <= smf.MAX_TICKS:
                return ticks
    return FINEST_TICKS


def divisions(notes: Iterable[Note]) -> int:
    """The fewest ticks in a quarter note that hold the notes' times."""
    return lcm(*{time.denominator for note in notes for time in (note.start, note.duration)})


def _channels(melody: Track, backing: Sequence[Track]) -> list[int]:
    """Tracks keep their channels, but the melody leaves one that it shares, if another is free."""
    taken = {track.channel for track in backing}
    own = None if melody.channel in taken else melody.channel
    free = [channel for channel in PITCHED_CHANNELS if channel not in taken and channel != own]
    if own is None:
        own = free.pop(0) if free else melody.channel or 0
    spare = cycle(free or PITCHED_CHANNELS)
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
    opening = [metas.credit_message(role, text) for role, text in tune.credits]
    opening += [metas.text_message(metas.TITLE_TAG, tune.title)] if tune.title else []
    return [
        *(Event(ZERO, message) for message in opening),
        *(Event(start, metas.tempo_message(tempo)) for start, tempo in tune.tempos),
        *(Event(start, metas.meter_message(meter)) for start, meter in tune.meters),
        *metas.key_events(tune.keys),
        *metas.section_events(tune.sections),
        *metas.chord_events(tune.chords),
        *map(lyrics.lyric_event, lyrics.first_verse(tune.lyrics)),
    ]


def _tick(time: Fraction, ticks: int) -> int:
    numerator, denominator = time.as_integer_ratio()
    return (2 * numerator * ticks + denominator) // (2 * denominator)


def _in_ticks(notes: Iterable[Note], ticks: int, channel: int) -> list[FileNote]:
    timed = []
    for note in notes:
        on = _tick(note.start, ticks)
        rounded = ticks % note.start.denominator
        off = _tick(note.end, ticks) if rounded else on + _tick(note.duration, ticks)
        timed.append(file_note(note, on, off, channel))
    return timed


def file_note(note: Note, on: int, off: int, channel: int, track: int = 0) -> FileNote:
    """A note at some ticks, with values that MIDI can hold."""
    if not 0 <= note.pitch <= 127:
        raise WriteError(f"the pitch {note.pitch} is outside MIDI's range of 0 to 127")
    velocity = min(max(note.velocity, 1), 127)
    return FileNote(on, max(off, on + 1), note.pitch, velocity, channel, track)


def track_messages(
    track: Track, notes: list[FileNote], events: Iterable[smf.Timed], channel: int
) -> list[smf.Timed]:
    """A track's name and program, with its notes and events as they are given in ticks.

    At one tick, notes end first and start last, so that controllers act on the new notes.
    """
    pairs = [note.messages() for note in notes]
    messages = [off for _, off in pairs]
    if track.name:
        messages.append((0, metas.text_message(smf.NAME, track.name)))
    entry = notes[0].on if notes else 0
    ready = 0
    for tick, message in events:
        if message[0] < smf.SYSTEM:
            message = bytes((message[0] & 0xF0 | channel,)) + message[1:]
        if tick <= entry and _resets_program(message):
            ready = max(ready, tick)
        messages.append((tick, message))
    messages.append((ready, bytes((smf.PROGRAM | channel, track.program))))
    return messages + [on for on, _ in pairs]


def _resets_program(message: bytes) -> bool:
    """Whether the program has to follow this: a synthesizer's reset, or a choice of bank."""
    return message[0] == smf.SYSTEM or (message[0] & 0xF0 == smf.CONTROL and message[1] in (0, 32))


@cached_by_identity
def _encode_backing(track: Track, ticks: int, channel: int) -> bytes:
    notes = _in_ticks(track.notes, ticks, channel)
    events = ((_tick(start, ticks), message) for start, message in track.events)
    return smf.encode_track(track_messages(track, notes, events, channel))


@cached_by_identity
def _backing_divisions(track: Track) -> int:
    return divisions(track.notes)
