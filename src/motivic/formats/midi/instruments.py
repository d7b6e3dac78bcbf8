"""Who plays in a MIDI file: its parts, their sounds, and which of them are drums."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from operator import itemgetter
from statistics import median

from motivic.formats.midi import smf
from motivic.formats.midi.messages import FileNote, Meta, ParsedTrack
from motivic.formats.midi.metas import MELODY_TAG, melody_tag
from motivic.music.track import SUSTAIN

#: Banks that make a channel drums or pitched in General MIDI 2, and those that Yamaha XG adds.
_GM_BANKS = {120: True, 121: False}
_XG_BANKS = {126: True, 127: True}
_GS_MESSAGE = re.compile(rb"\xf0\x41.\x42\x12", re.DOTALL)
_XG_MESSAGE = re.compile(rb"\xf0\x43.\x4c", re.DOTALL)
_GS_DRUM_MODE = re.compile(rb"\xf0\x41.\x42\x12\x40([\x10-\x1f])\x15(.)", re.DOTALL)
_XG_DRUM_MODE = re.compile(rb"\xf0\x43.\x4c\x08([\x00-\x0f])\x07(.)", re.DOTALL)
#: The channel of each of Roland GS's parts.
_GS_CHANNELS = (9, *range(9), *range(10, 16))

_DRUM_NAMES = re.compile(
    r"drum|\bkit\b|\bperc(ussion\w*)?\b|\bkick|snare|\bhi[- ]?hat|\bhats?\b|cymbal|\btoms?\b"
    r"|\bclaps?\b|shaker|tambourine\b|\bcongas?\b|\bbongos?\b|schlagzeug|batteri[ea]|bater[ií]a"
    r"|ドラム|鼓组|드럼"
)
_PITCHED_NAMES = re.compile(r"steel|tongue|hang|organ|melod|pitched|tuned|chromatic")
_KICKS, _SNARES, _CYMBALS = {35, 36}, {37, 38, 39, 40}, {42, 44, 46, 49, 51}
_GUITARS = range(24, 40)
#: A channel's pedal is copied to all its tracks, which must not multiply a file's size without end.
_MOST_SHARED_PEDALS = 1_000_000
_E1, _C2, _C6 = 28, 36, 84


@dataclass
class Instrument:
    """One part as the file holds it. Most are one channel of one track."""

    notes: list[FileNote]
    track: int
    channel: int
    name: str
    program: int
    is_drum: bool
    #: Its controllers and keyswitches, without the program that it starts with.
    controls: list[smf.Timed]
    #: Whether Motivic wrote it as the melody, and nothing has changed its times since.
    is_exact: bool


def find_instruments(
    tracks: list[ParsedTrack], names: list[str], beat: int, *, sequential: bool
) -> list[Instrument]:
    """The parts, in the order of their tracks and channels. `beat` is a quarter note in ticks."""
    ports = [track.data(smf.PORT) for track in tracks]
    drums = _DrumSettings(sorted(meta for track in tracks for meta in track.metas))
    # What one track sends on a channel acts on the notes that other tracks play there.
    setup: dict[tuple[bytes, int], list[smf.Timed]] = defaultdict(list)
    sounds: dict[tuple[bytes, int], list[smf.Timed]] = defaultdict(list)
    pedals: dict[tuple[bytes, int], list[smf.Timed]] = defaultdict(list)
    for port, track in zip(ports, tracks, strict=True):
        for channel, controls in track.controls.items():
            if channel not in track.notes:
                setup[port, channel] += controls
            sounds[port, channel] += (c for c in controls if c[1][0] & 0xF0 == smf.PROGRAM)
            if not pedals[port, channel]:
                pedals[port, channel] = [c for c in controls if _is_controller(c[1], SUSTAIN)]

    found = []
    for number, (port, track) in enumerate(zip(ports, tracks, strict=True)):
        for channel, notes in sorted(track.notes.items()):
            controls = setup.pop((port, channel), []) + track.controls.get(channel, [])
            has_pedal = any(_is_controller(message, SUSTAIN) for _, message in controls)
            if not has_pedal and len(pedals[port, channel]) * len(tracks) <= _MOST_SHARED_PEDALS:
                controls += pedals[port, channel]
            controls.sort(key=itemgetter(0))
            opening = [c for c in controls if c[0] <= notes[0].on]
            programs = [c for c in opening if c[1][0] & 0xF0 == smf.PROGRAM]
            chosen = programs[-1:] or sounds[port, channel][:1]
            program = chosen[0][1][1] if chosen else 0
            bank = [0, *(m[2] for _, m in opening if _is_controller(m, 0))][-1]
            name = names[number] if len(track.notes) == 1 else ""
            tag = track.first(MELODY_TAG)
            keys = _tagged_keyswitches(notes, tag.message) if tag else None
            is_exact = keys is not None
            is_drum = not is_exact and (
                drums.is_drum(channel, bank) or _plays_kit(notes, name, program)
            )
            controls[: len(opening)] = [c for c in opening if c[1][0] & 0xF0 != smf.PROGRAM]
            controls = [(0, smf.PORT + port), *controls] if port else controls
            part = Instrument(notes, number, channel, name, program, is_drum, controls, is_exact)
            keys = _keyswitches(notes) if keys is None and not is_drum else keys
            found.append(_without_keyswitches(part, keys) if keys else part)

    if not sequential:
        found = _join_lines(found, names, beat)
    parts_in = Counter(part.track for part in found)
    for part in found:
        alone = parts_in[part.track] == 1
        part.name = names[part.track] if alone else f"channel {part.channel + 1}"
    return found


def _is_controller(message: bytes, number: int) -> bool:
    return message[0] & 0xF0 == smf.CONTROL and message[1] == number


class _DrumSettings:
    """Which channels and banks a file's Roland GS and Yamaha XG messages make drums."""

    def __init__(self, metas: Sequence[Meta]) -> None:
        exclusive = [meta.message for meta in metas if meta.message[0] == 0xF0]
        is_gs = any(map(_GS_MESSAGE.match, exclusive)) and not any(
            map(_XG_MESSAGE.match, exclusive)
        )
        self._banks = _GM_BANKS if is_gs else _GM_BANKS | _XG_BANKS
        self._channels: dict[int, bool] = {}
        for message in exclusive:
            if match := _GS_DRUM_MODE.match(message):
                self._channels[_GS_CHANNELS[match[1][0] & 0x0F]] = match[2] != b"\0"
            elif match := _XG_DRUM_MODE.match(message):
                self._channels[match[1][0]] = match[2] != b"\0"

    def is_drum(self, channel: int, bank: int) -> bool:
        return self._channels.get(channel, self._banks.get(bank, channel == smf.DRUM_CHANNEL))


def _plays_kit(notes: list[FileNote], name: str, program: int) -> bool:
    """Whether a part on a pitched channel is drums, as a DAW writes them for a plug-in.

    It is if it has a drum's name and few sounds, or if it plays kick, snare and cymbals together.
    """
    counts = Counter(note.pitch for note in notes)
    kicks, snares, cymbals = (
        sum(counts[pitch] for pitch in kind) / len(notes) for kind in (_KICKS, _SNARES, _CYMBALS)
    )
    name = name.casefold()
    if _DRUM_NAMES.search(name) and not _PITCHED_NAMES.search(name):
        return len(counts) <= 4 or kicks + snares + cymbals > 0.3
    if program or min(kicks, snares) < 0.08 or cymbals < 0.3 or kicks + snares + cymbals < 0.9:
        return False
    return len({note.on for note in notes}) < 0.85 * len(notes)


def _tagged_keyswitches(notes: list[FileNote], tag: bytes) -> list[int] | None:
    """The keys without which the notes match a melody's tag, or None if they have been edited."""
    pitches = sorted({note.pitch for note in notes})
    counts = range(len(pitches))
    for keys in (*(pitches[:n] for n in counts[:16]), *(pitches[-n:] for n in counts[1:5])):
        if tag == melody_tag(note[:2] for note in notes if note.pitch not in keys):
            return keys
    return None


def _keyswitches(notes: list[FileNote]) -> list[int]:
    """Keys far outside an instrument's range choose its articulation, and sound no note."""
    keys = _low_keyswitches(notes) or _high_keyswitches(notes)
    played = sum(note.pitch not in keys for note in notes)
    return keys if played >= 6 else []  # Fewer notes show no range.


def _without_keyswitches(part: Instrument, keys: list[int]) -> Instrument:
    played = [note for note in part.notes if note.pitch not in keys]
    switches = (timed for note in part.notes if note.pitch in keys for timed in note.messages())
    controls = sorted([*part.controls, *switches], key=itemgetter(0))
    return replace(part, notes=played, controls=controls)


def _low_keyswitches(notes: list[FileNote]) -> list[int]:
    pitches = sorted({note.pitch for note in notes})
    tops = [low for low, high in pairwise(pitches) if low < _C2 and high - low >= 17]
    if not tops or tops[-1] - pitches[0] > 14:
        return []
    switches = [note for note in notes if note.pitch <= tops[-1]]
    played = [note for note in notes if note.pitch > tops[-1]]
    # A piano's bass notes start with the right hand's and are held, or have chords over them.
    onsets = {note.on for note in played}
    usual = median(note.off - note.on for note in played)
    held = sum(note.on in onsets and note.off - note.on >= usual for note in switches)
    is_bass = tops[-1] >= _E1 and (held > len(switches) / 2 or len(onsets) < 0.7 * len(played))
    return [] if is_bass or len(switches) > len(played) else pitches[: pitches.index(tops[-1]) + 1]


def _high_keyswitches(notes: list[FileNote]) -> list[int]:
    """Low instruments have them at the top of the keyboard: a few keys, seldom struck."""
    pitches = sorted({note.pitch for note in notes})
    lowest = next((b for a, b in pairwise(pitches) if b >= _C6 and b - a >= 22), 128)
    keys = [pitch for pitch in pitches if pitch >= lowest]
    onsets = [note.on for note in notes if note.pitch < lowest]
    is_line = len(set(onsets)) > 0.9 * len(onsets)
    return keys if len(keys) <= 4 and is_line and len(onsets) >= 0.7 * len(notes) else []


def _join_lines(parts: list[Instrument], names: list[str], beat: int) -> list[Instrument]:
    """Join the channels that play one line: a guitar's strings, or MPE's one channel a note."""
    for across_tracks in (False, True):
        groups: dict[object, list[Instrument]] = defaultdict(list)
        for part in parts:
            if not (part.is_drum or part.is_exact):
                groups[names[part.track] if across_tracks else part.track, part.program] += [part]
        joined = set()
        for group in groups.values():
            if len(group) > 1:
                group = [part for part in group if _overlap_share(part.notes, beat) < 0.2]
            if len(group) > 1 and _is_one_line(group, beat, across_tracks):
                group[0].notes = sorted(note for part in group for note in part.notes)
                joined |= {id(part) for part in group[1:]}
        parts = [part for part in parts if id(part) not in joined]
    return parts


def _is_one_line(group: list[Instrument], beat: int, across_tracks: bool) -> bool:
    notes = sorted(note for part in group for note in part.notes)
    changes = [
        abs(after.pitch - before.pitch)
        for before, after in pairwise(notes)
        if (before.track, before.channel) != (after.track, after.channel)
    ]
    if median(changes) > 12 or (across_tracks and len(changes) < 0.15 * len(notes)):
        return False
    is_guitar = group[0].program in _GUITARS and len(group) > 2 and not across_tracks
    return is_guitar or _overlap_share(notes, beat) < 0.25


def _overlap_share(notes: list[FileNote], beat: int) -> float:
    """The share of notes that sound with another for longer than legato playing would."""
    onsets = [note.on for note in notes]
    overlaps = 0
    for index, note in enumerate(notes):
        slack = min((note.off - note.on) // 2, beat // 4)
        overlaps += max(bisect_right(onsets, note.off - slack - 1) - index - 1, 0)
    return overlaps / len(notes)
