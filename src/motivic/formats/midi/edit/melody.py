"""Editing the melody's notes, with the notes that double them and the messages that shape them."""

from bisect import bisect_left
from collections.abc import Sequence
from math import inf

from motivic.formats.midi import smf
from motivic.formats.midi.create import file_note
from motivic.formats.midi.edit.original import Follower, Original
from motivic.formats.midi.edit.patch import NotAnEdit, Patch
from motivic.formats.midi.messages import FileNote
from motivic.music import Note
from motivic.music.note import DEFAULT_VELOCITY

#: The values of a pitch bend's high byte that stay within a quarter tone, at the usual range.
_IN_TUNE = range(48, 81)


def edit_melody(patch: Patch, original: Original, notes: Sequence[Note]) -> None:
    """A note on an old onset keeps that note's timing. One on a new onset takes the local feel."""
    old, part = original.reading.notes, original.part
    if notes == old:
        return
    places = {note.start.as_integer_ratio(): place for place, note in enumerate(old)}
    # For each new note, the place in the old melody of the note that had its onset.
    kept = [places.pop(note.start.as_integer_ratio(), None) for note in notes]
    onsets = _onsets(original, notes, kept)
    for place in places.values():
        was = original.melody[place]
        patch.change_note(part, was, None)
        _move_expression(patch, was, None)
        for follower in original.followers.get(place, ()):
            patch.change_note(follower.part, follower.note, None)

    # A new melody's velocities are mostly the default, or copied from other notes. The file's
    # accents belong to their beats, so they stay. Any other velocity was asked for.
    borrowed = {DEFAULT_VELOCITY, *(note.velocity for note in old)}
    is_same_melody = len(notes) == len(old) and all(
        new[:3] == was[:3] for new, was in zip(notes, old, strict=True)
    )
    if original.is_exact or is_same_melody:
        borrowed.clear()
    for index, (note, at) in enumerate(zip(notes, kept, strict=True)):
        if at is not None and note == old[at]:
            continue
        place = original.feel.nearest(note.start) if at is None else at
        was = original.melody[place]
        retimed = at is None or note.duration != old[at].duration
        off = _release(original, notes, onsets, index) if retimed else was.off
        if note.velocity in borrowed:
            velocity = original.feel.velocity(note, index, None if at is None else was.velocity)
            note = Note(note.pitch, note.start, note.duration, velocity)
            if at is not None and note == old[at]:
                continue
        new = file_note(note, onsets[index], off, was.channel, was.track)
        if retimed:
            _postpone_all_notes_off(patch, new)
        if at is None:
            patch.add_note(part, new)
        else:
            new = FileNote(*new[:6], was.on_index, was.off_index)
            patch.change_note(part, was, new)
            _move_expression(patch, was, new)
        for follower in original.followers.get(place, ()):
            if follower.part not in patch.silenced_parts:
                _follow(patch, follower, was, new, is_added=at is None)


def _onsets(original: Original, notes: Sequence[Note], kept: list[int | None]) -> list[int]:
    """The tick at which each note starts. New ones stay between the kept ones."""
    onsets = []
    start = original.document.offsets[original.instrument.track]
    for index, (note, place) in enumerate(zip(notes, kept, strict=True)):
        if place is not None:
            onsets.append(original.melody[place].on)
            continue
        if not index and original.tick(note.start) < start - original.document.beat / 10:
            raise NotAnEdit("a new note comes before the file's start")
        beside = [n.start.as_integer_ratio() for n in notes[max(index - 1, 0) : index + 2]]
        triplets = any(d % 3 == 0 and n // d == int(note.start) for n, d in beside)
        tick = round(original.feel.tick(note.start, among_triplets=triplets))
        onsets.append(max(tick, onsets[-1] + 1 if onsets else start))
    for index in reversed(range(len(notes) - 1)):
        if kept[index] is None:
            onsets[index] = max(min(onsets[index], onsets[index + 1] - 1), start)
    return onsets


def _release(original: Original, notes: Sequence[Note], onsets: list[int], index: int) -> int:
    """The tick at which a note of a new length ends."""
    note, on, feel = notes[index], onsets[index], original.feel
    end = onsets[index + 1] if index + 1 < len(notes) else inf
    written_end = float(note.start) + float(note.duration)  # Fractions are slow.
    if end == inf or float(notes[index + 1].start) > written_end + 1e-9:
        end = min(end, feel.tick(note.end))
    off = round(max(end - feel.gap(note), on + 0.25 * (end - on)))
    if index + 1 == len(notes) and note.end <= original.reading.notes[-1].end:
        # The track's end may be a loop's, which a late release must not move.
        return min(off, original.document.messages[original.melody[-1].track][-1][0])
    return off


def _follow(
    patch: Patch, follower: Follower, was: FileNote, new: FileNote, *, is_added: bool
) -> None:
    """Give a doubling note the change that the melody's note had from `was` to `new`."""
    on, off, pitch = follower.note[:3]
    pitch += new.pitch - was.pitch
    if new[:2] != was[:2]:
        if follower.is_overtone:
            if not is_added:
                patch.change_note(follower.part, follower.note, None)
            return
        share = min((off - on) / (was.off - was.on), 1)
        on = max(on + new.on - was.on, 0)
        off = on + max(round(share * (new.off - new.on)), 1)
    double = FileNote(on, off, pitch if 0 <= pitch <= 127 else new.pitch, *follower.note[3:])
    if is_added:
        patch.add_note(follower.part, double)
    elif new[:3] != was[:3]:
        patch.change_note(follower.part, follower.note, double)


def _controls_during(
    patch: Patch, note: FileNote, kinds: tuple[int, ...]
) -> list[tuple[int, bytes]]:
    """The place and the message of each controller of some kinds that acts on a note."""
    if note.channel not in patch.document.tracks[note.track].controls:
        return []
    messages = patch.document.messages[note.track]
    during = range(bisect_left(messages, (note.on,)), bisect_left(messages, (note.off,)))
    statuses = [kind | note.channel for kind in kinds]
    return [(at, messages[at][1]) for at in during if messages[at][1][0] in statuses]


def _postpone_all_notes_off(patch: Patch, new: FileNote) -> None:
    """Such a message in a former rest would cut a new note short."""
    for position, message in _controls_during(patch, new, (smf.CONTROL,)):
        if message[1] in smf.ALL_OFF and patch.document.messages[new.track][position][0] > new.on:
            patch.remove_message(new.track, position)
            patch.add_message(new.track, new.off, message)


def _move_expression(patch: Patch, was: FileNote, new: FileNote | None) -> None:
    """Key pressure follows a note's new pitch.

    A bend to another pitch goes with a removed note, since it would put the new ones out of key.
    """
    bends = {}
    for position, message in _controls_during(patch, was, (smf.BEND, smf.KEY_PRESSURE)):
        if message[0] & 0xF0 == smf.BEND:
            bends[position] = message
        elif message[1] == was.pitch:
            moved = [bytes((message[0], new.pitch, message[2]))] if new else []
            patch.replace_message(was.track, position, *moved)
    if new is None and any(message[2] not in _IN_TUNE for message in bends.values()):
        centred = bytes((smf.BEND | was.channel, 0, 64))
        for position in bends:
            patch.replace_message(was.track, position, centred)
        if (last := bends[max(bends)]) != centred:
            patch.add_message(was.track, was.off, last)  # Later notes are bent as they were.
