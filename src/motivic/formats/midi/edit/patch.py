"""A set of changes to a MIDI file's messages, and the file that results."""

from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

from motivic.formats.midi import smf
from motivic.formats.midi.messages import FileNote
from motivic.formats.midi.read import Document
from motivic.music import Track


class NotAnEdit(Exception):
    """A change that the file can't take. The message says which."""


class NewTrack(NamedTuple):
    track: Track
    notes: list[FileNote]
    messages: list[smf.Timed]


class Patch:
    """Notes are changed by part, and other messages by their track and their place in it."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.new_tracks: list[NewTrack] = []
        self.removed_tracks: set[int] = set()
        #: The parts whose accompanying notes were all removed, which double nothing any more.
        self.silenced_parts: set[int] = set()
        # For each part, what each changed note has become, and the added notes.
        self._changed: dict[int, dict[FileNote, FileNote | None]] = defaultdict(dict)
        self._added: dict[int, list[FileNote]] = defaultdict(list)
        # For each track, what stands in place of each changed message, and the added ones.
        self._replaced: dict[int, dict[int, list[smf.Timed]]] = defaultdict(dict)
        self._inserted: dict[int, list[smf.Timed]] = defaultdict(list)

    def change_note(self, part: int, old: FileNote, new: FileNote | None) -> None:
        """Replace or remove a note. A later change to it overrides this one."""
        self._changed[part][old] = new

    def add_note(self, part: int, note: FileNote) -> None:
        self._added[part].append(note._replace(on_index=-1, off_index=-1))

    def replace_message(self, track: int, position: int, *messages: bytes) -> None:
        """Put other messages at the tick and in the place of one."""
        tick = self.document.messages[track][position][0]
        self._replaced[track][position] = [(tick, message) for message in messages]

    def append_message(self, track: int, position: int, message: bytes) -> None:
        """Add a message right after one, at its tick."""
        timed = self.document.messages[track][position]
        self._replaced[track].setdefault(position, [timed]).append((timed[0], message))

    def remove_message(self, track: int, position: int) -> None:
        self.replace_message(track, position)

    def add_message(self, track: int, tick: int, message: bytes) -> None:
        """Add a message ahead of those that the track has at that tick."""
        self._inserted[track].append((tick, message))

    def changed_parts(self) -> set[int]:
        return {*self._changed, *self._added}

    @property
    def changes_notes(self) -> bool:
        return bool(self.changed_parts() or self.new_tracks)

    def notes_of(self, part: int) -> list[FileNote]:
        """A part's notes after the changes, in order."""
        changed = self._changed.get(part, {})
        kept = (changed.get(note, note) for note in self.document.instruments[part].notes)
        return sorted([*filter(None, kept), *self._added.get(part, ())])

    def separate_repeated_keys(self) -> None:
        """Keep a new note from overlapping another of its pitch, whose note-off would stop both.

        Only new and changed notes are moved: the earlier ends sooner, or the later waits a little.
        """
        for part in self.changed_parts():
            changed, added = self._changed[part], self._added[part]
            sources = {new: old for old, new in changed.items() if new}
            fresh = {*sources, *added}
            moved: dict[FileNote, FileNote] = {}
            keys = defaultdict(list)
            for note in self.notes_of(part):
                keys[note.track, note.channel, note.pitch].append(note)
            for before, after in (pair for notes in keys.values() for pair in pairwise(notes)):
                if before.off <= after.on or before.on == after.on:
                    continue
                was = [sources.get(note) if note in fresh else note for note in (before, after)]
                if was[0] and was[1] and was[0].pitch == was[1].pitch and was[0].off == before.off:
                    continue  # They overlapped in the file too.
                longest_wait = min(self.document.beat // 8, (after.off - after.on) // 2)
                if before in fresh:
                    moved[before] = moved.get(before, before)._replace(off=after.on)
                elif after in fresh and before.off - after.on <= longest_wait:
                    moved[after] = after._replace(on=before.off)
            changed.update({sources[note]: new for note, new in moved.items() if note in sources})
            added[:] = [moved.get(note, note) for note in added]

    def encode(self) -> bytes:
        """The edited file. A track with no changes keeps its bytes."""
        file = self.document.file
        ons, offs = self._note_messages()
        chunks = []
        for number, messages in enumerate(self.document.messages):
            if number in self.removed_tracks:
                continue
            replaced, inserted = self._replaced.get(number, {}), self._inserted.get(number, [])
            if (chunk := file.chunks[number]) and not (replaced or inserted or ons[number]):
                chunks.append(chunk)
                continue
            stop = len(messages) - bool(messages and messages[-1][1].startswith(smf.END))
            # At one tick, new note-offs come first and new note-ons last.
            timed, at = [*offs[number], *inserted], 0
            for position in sorted(replaced):
                timed += messages[at:position] + replaced[position]
                at = position + 1
            timed += messages[at:stop] + ons[number]
            if offset := self.document.offsets[number]:
                timed = [(max(tick - offset, 0), message) for tick, message in timed]
            chunks.append(smf.encode_track(timed, messages[-1][0] - offset if messages else 0))
        chunks += [smf.encode_track(new.messages) for new in self.new_tracks]
        kind = 1 if self.new_tracks else file.kind
        return smf.encode(chunks, file.division, kind) + file.other_chunks

    def _note_messages(self) -> tuple[dict[int, list[smf.Timed]], dict[int, list[smf.Timed]]]:
        """Take out the old notes' messages. Returns each track's new note-ons and note-offs."""
        ons: dict[int, list[smf.Timed]] = defaultdict(list)
        offs: dict[int, list[smf.Timed]] = defaultdict(list)
        notes = [note for added in self._added.values() for note in added]
        for changed in self._changed.values():
            notes += filter(None, changed.values())
            for old in changed:
                for position in (old.on_index, old.off_index):
                    if position >= 0:
                        self._replaced[old.track][position] = []
        for note in notes:
            on, off = note.messages()
            if note.off_index >= 0:  # It keeps its kind of note-off, and its release velocity.
                status, _, velocity = self.document.messages[note.track][note.off_index][1]
                off = note.off, bytes((status, note.pitch, velocity))
            ons[note.track].append(on)
            offs[note.track].append(off)
        return ons, offs
