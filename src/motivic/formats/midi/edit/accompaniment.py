"""Editing the other tracks: changing their notes, removing them and adding new ones."""

from collections import defaultdict
from dataclasses import replace

from motivic.formats.midi import smf
from motivic.formats.midi.create import PITCHED_CHANNELS, file_note, track_messages
from motivic.formats.midi.edit.original import Original
from motivic.formats.midi.edit.patch import NewTrack, NotAnEdit, Patch
from motivic.formats.midi.messages import FileNote
from motivic.harmony.accompaniment import audible_tracks
from motivic.music import Note, Track, Tune
from motivic.remarks import warn

#: The meta messages that describe only their own track.
_TRACK_METAS = (smf.NAME, smf.INSTRUMENT, smf.PORT, smf.END)


def edit_accompaniment(patch: Patch, original: Original, tune: Tune) -> None:
    """Tracks are the same if all but their notes are. Any other is removed, or added at the end."""
    old = dict(enumerate(original.reading.accompaniment))
    tracks = tune.accompaniment if tune.chords == original.reading.chords else audible_tracks(tune)
    unmatched = []
    for track in tracks:
        same = next((i for i, each in old.items() if each is track or each == track), None)
        if same is None:
            unmatched.append(track)
        else:
            del old[same]
    added = []
    for track in unmatched:
        bare = replace(track, notes=())
        same = next((i for i, each in old.items() if replace(each, notes=()) == bare), None)
        if same is None:
            added.append(track)
        else:
            _edit_notes(patch, original, same, old.pop(same), track)
    for index in old:
        part, notes = original.accompaniment[index]
        for note in notes:
            patch.change_note(part, note, None)
        patch.silenced_parts.add(part)
    if (gone := patch.silenced_parts - {original.part}) and original.document.file.kind != 2:
        _remove_empty_tracks(patch, gone)
    for track in added:
        _add_track(patch, original, track)


def _edit_notes(patch: Patch, original: Original, index: int, old: Track, new: Track) -> None:
    """Notes with the same times are paired in order, and keep their ticks."""
    part, played = original.accompaniment[index]
    at_time = defaultdict(list)
    for note, was in zip(old.notes, played, strict=True):
        at_time[note.start.as_integer_ratio(), note.duration.as_integer_ratio()].append(was)
    for note in new.notes:
        if same := at_time[note.start.as_integer_ratio(), note.duration.as_integer_ratio()]:
            was = same.pop(0)
            if (was.pitch, was.velocity) != (note.pitch, note.velocity):
                _, _, pitch, velocity, *_ = file_note(note, was.on, was.off, was.channel)
                patch.change_note(part, was, was._replace(pitch=pitch, velocity=velocity))
        elif placed := _placed(original, note, played[0].channel, played[0].track):
            patch.add_note(part, placed)
    for left in at_time.values():
        for was in left:
            patch.change_note(part, was, None)


def _placed(original: Original, note: Note, channel: int, track: int = 0) -> FileNote | None:
    """A note in the file's ticks, or None if it is over before the file starts."""
    on, off = round(original.tick(note.start)), round(original.tick(note.end))
    return file_note(note, max(on, 0), off, channel, track) if off > 0 else None


def _remove_empty_tracks(patch: Patch, gone: set[int]) -> None:
    """A track goes with its parts, unless it holds something for the rest of the file."""
    document = patch.document
    left = [n for i, part in enumerate(document.instruments) if i not in gone for n in part.notes]
    tracks, channels = {note.track for note in left}, {note.channel for note in left}
    for number in {document.instruments[part].track for part in gone} - tracks - {0}:
        track = document.tracks[number]
        is_bare = all(meta.message.startswith(_TRACK_METAS) for meta in track.metas)
        if is_bare and channels.isdisjoint(track.controls):
            patch.removed_tracks.add(number)


def _add_track(patch: Patch, original: Original, track: Track) -> None:
    if original.document.file.kind == 2:
        raise NotAnEdit("the tracks of a type 2 file can't play together")
    channel, is_shared = _channel_for(patch, original, track)
    notes = [placed for note in track.notes if (placed := _placed(original, note, channel))]
    events = [(original.marking_tick(start), message) for start, message in track.events]
    messages = track_messages(track, notes, events, channel)
    if is_shared:
        messages = [timed for timed in messages if timed[1][0] & 0xF0 != smf.PROGRAM]
    patch.new_tracks.append(NewTrack(track, sorted(notes), messages))


def _channel_for(patch: Patch, original: Original, track: Track) -> tuple[int, bool]:
    """A channel for a new track, and whether its sound has to stay as another part has it."""
    document = original.document
    tracks = [each for n, each in enumerate(document.tracks) if n not in patch.removed_tracks]
    taken = {note.channel for new in patch.new_tracks for note in new.notes[:1]}
    taken.update(*(each.notes for each in tracks))
    if track.channel is not None:
        return track.channel, False
    if track.is_drum:
        return smf.DRUM_CHANNEL, smf.DRUM_CHANNEL in taken
    if free := [channel for channel in PITCHED_CHANNELS if channel not in taken]:
        # A channel that the file sets up without playing on it may be silent or out of tune.
        prepared = {channel for each in tracks for channel in each.controls}
        return min(free, key=lambda channel: channel in prepared), False
    pitched = [part for part in document.instruments if not part.is_drum]
    part = min(pitched, key=lambda p: (p is original.instrument, abs(p.program - track.program)))
    warn(f"all MIDI channels are in use, so {track.name or 'a new track'} shares a channel's sound")
    return part.channel, True
