"""Changing the melody's notes in the measures of one line."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from xml.etree.ElementTree import Element

from motivic.formats.musicxml import markup
from motivic.formats.musicxml.edit.heads import Head, has_pitch, read_head
from motivic.formats.musicxml.edit.line import Bar, MelodyLine
from motivic.formats.musicxml.edit.lyrics import LyricWriter, written_lyrics
from motivic.formats.musicxml.edit.notes import NewNote, set_pitch, set_ties, tablature_marks
from motivic.formats.musicxml.edit.patch import Patch
from motivic.formats.musicxml.edit.score import SPANNERS, Event
from motivic.formats.musicxml.values import number
from motivic.formats.notation.edits import KeptNote, MeasureEdit, Span
from motivic.formats.notation.layout import Item, beam_groups
from motivic.formats.notation.rhythm import Piece, Tuplet, beat_lines
from motivic.music import Note, value_at
from motivic.music.note import STEPS, Spelling

#: The marks that a new note takes over if it starts where the old one did.
_ONSET_MARKS = ("articulations", "dynamics", "other-notation")
_LETTERS = "CDEFGAB"


@dataclass(slots=True)
class Changes:
    """What happens to the notes of one measure of a part."""

    #: The notes with a new pitch or tie. Those that go are None.
    heads: dict[Element, Head | None] = field(default_factory=dict)
    #: The events that go, each with the new notes that are written in its place.
    replaced: dict[Event, list[NewNote]] = field(default_factory=dict)
    #: The new notes that are written at the end of the measure.
    trailing: list[NewNote] = field(default_factory=list)

    @property
    def new_notes(self) -> list[NewNote]:
        return [note for notes in (*self.replaced.values(), self.trailing) for note in notes]


class LineEditor:
    """Patches the notes that stay, and plans the new ones, which `splice` then writes."""

    def __init__(self, patch: Patch, line: MelodyLine, dropped: set[Element]) -> None:
        self._patch, self._line = patch, line
        #: Gathers the ends of slurs and the like that have lost their notes.
        self._dropped = dropped
        self._lyrics = LyricWriter(patch)

    def edit(self, index: int, edit: MeasureEdit, changes: Changes, *, has_beams: bool) -> None:
        bar = self._line.bar(index)
        # Between the barlines, a note that has kept its pitch has kept its ties too.
        touched = (
            note
            for place, note in enumerate(edit.kept, 1)
            if note.pitch != note.old_pitch or note.velocity or place in (1, len(edit.kept))
        )
        moved = [event for note in touched for event in self._keep(bar, note, changes)]
        fresh = [pair for span in edit.spans for pair in self._replace(index, span, changes)]
        if has_beams and fresh:
            moved += self._rebeam(bar, fresh, changes)
        if edit.lyrics is not None:
            self._set_lyrics(index, edit, fresh, changes)
        if not bar.is_shared:  # The program that opens the file turns these stems.
            for event in {each for one in moved for each in bar.beams.get(one, [one])}:
                stems = (stem for note in event.notes for stem in note.findall("stem"))
                self._patch.remove(*(stem for stem in stems if stem.text in ("up", "down")))

    def _head(self, event: Event | NewNote, name: Spelling, pitch: int) -> Head:
        staff = event.setup.staff(event.staff)
        return Head(staff.written(name), pitch + self._line.semitones - staff.semitones)

    def _keep(self, bar: Bar, kept: KeptNote, changes: Changes) -> list[Event]:
        """Bring a note's pitch, ties and loudness up to date. Gives the events that have moved."""
        events = [event for event in bar.between(kept.start, kept.end) if event in bar.melody]
        rise = kept.pitch - kept.old_pitch
        for event in events:
            octaves = bar.beneath(event)[0] if len(event.notes) > 1 else ()
            for note in (bar.melody[event], *octaves):
                old = head = self._line.part.head(note)
                if rise:
                    name = self._head(event, kept.name, kept.pitch).name
                    head = Head(name, old.pitch + rise, old.ends_tie, old.starts_tie)
                    set_pitch(self._patch, note, head, event.setup.staff(event.staff))
                ends_tie = kept.ends_tie if event is events[0] else old.ends_tie
                starts_tie = kept.starts_tie if event is events[-1] else old.starts_tie
                if (ends_tie, starts_tie) != (old.ends_tie, old.starts_tie):
                    head = Head(head.name, head.pitch, ends_tie, starts_tie)
                    set_ties(self._patch, note, head)
                if head is not old:
                    changes.heads[note] = head
                if kept.velocity is not None:
                    self._patch.set(note, "dynamics", markup.percent(kept.velocity))
            if rise and event.graces and (main := changes.heads[bar.melody[event]]):
                self._move_graces(event, read_head(bar.melody[event]), main, changes)
        return events if rise else []

    def _move_graces(self, event: Event, old: Head, new: Head, changes: Changes) -> None:
        """Move grace notes along the scale by as many steps as their note has moved."""

        def step(head: Head) -> int:
            return 7 * head.name.octave(head.pitch) + _LETTERS.index(head.name.letter)

        staff = event.setup.staff(event.staff)
        for grace in filter(has_pitch, event.graces if new.pitch != old.pitch else ()):
            head = read_head(grace)
            if head.pitch == old.pitch:
                head.name, head.pitch = new.name, new.pitch
            else:
                octave, place = divmod(step(head) + step(new) - step(old), 7)
                letter, lowest = _LETTERS[place], staff.key.fifths - 1
                head.name = Spelling(lowest + (Spelling.parse(letter).fifths - lowest) % 7)
                head.pitch = 12 * (octave + 1) + STEPS[letter] + head.name.alter
            set_pitch(self._patch, grace, head, staff)
            changes.heads[grace] = head

    def _replace(self, index: int, span: Span, changes: Changes) -> list[tuple[Item, NewNote]]:
        """Plan a span's new notes. A rest that is the same as before stays."""
        bar = self._line.bar(index)
        old = bar.between(span.start, span.end)
        fresh = [*zip(span.items, self._new_notes(index, span, old), strict=True)]
        if rests := {(e.start, e.end): e for e in old if _is_plain_rest(e)}:
            same = [
                (i, n) for i, n in fresh if not (n.heads or n.ratio) and (n.start, n.end) in rests
            ]
            staying = {rests[note.start, note.end] for _, note in same}
            gone = {note for _, note in same}
            old = [event for event in old if event not in staying]
            fresh = [(item, note) for item, note in fresh if note not in gone]
        notes = [note for _, note in fresh]
        struck = {float(n.start): n for n in notes if n.heads and not n.heads[0].ends_tie}
        early: dict[NewNote, Event] = {}
        for event in old:
            changes.replaced[event] = []
            changes.heads |= dict.fromkeys(event.notes)
            if not event.graces:
                continue
            if event in bar.melody and (note := struck.get(float(event.start))):
                self._move_graces(event, read_head(bar.melody[event]), note.heads[0], changes)
                early[note] = event  # It must follow its grace notes.
            else:
                self._patch.remove(*event.graces)
                changes.heads |= dict.fromkeys(event.graces)
                self._dropped.update(mark for grace in event.graces for mark in _spanners(grace))
        ends = [float(event.end) for event in old]
        for note in notes:
            if old:
                place = (
                    early.get(note) or old[min(bisect_left(ends, float(note.end)), len(old) - 1)]
                )
                changes.replaced[place].append(note)
            else:
                changes.trailing.append(note)
        # Where the melody had passed to another voice, its own has a rest that is now in the way.
        for rest in bar.covered_rests:
            if any(
                n.voice == rest.voice and n.start < rest.end and rest.start < n.end for n in notes
            ):
                changes.replaced.setdefault(rest, [])
        self._carry_marks(old, notes, struck)
        if len(bar.pitches) > len(bar.melody):
            changes.trailing += self._lower_voice(index, old)
        return fresh

    def _new_notes(self, index: int, span: Span, old: Sequence[Event]) -> Iterator[NewNote]:
        bar, part = self._line.bar(index), self._line.part
        near = next(iter(old or bar.events), None)
        place = (near.voice, near.staff) if near and old else (bar.voice, bar.staff)
        setup = near.setup if near else part.setups[index + 1]
        sounding = [event for event in old if event in bar.melody]
        model = bar.melody[sounding[0]] if sounding else self._line.first_note
        instrument = "".join(map(self._patch.source, model.findall("instrument")))
        stem = model.findtext("stem", "").strip()
        if not (stem == "none" or (bar.is_shared and sounding and stem in ("up", "down"))):
            stem = ""
        doublings = [0]
        if sounding and all(len(e.notes) > 1 and bar.beneath(e)[0] for e in sounding):
            octaves = (bar.pitches[note] for note in bar.beneath(sounding[0])[0])
            doublings += sorted({pitch - bar.pitches[model] for pitch in octaves} - {0})

        start, staff = span.start, setup.staff(place[1])
        for item in span.items:
            end = start + item.piece.duration
            note = NewNote(start, end, [], *markup.value(item.piece), *place, setup)
            if item.note:
                for below in doublings:
                    head = self._head(note, item.name, item.note.pitch + below)
                    head.ends_tie, head.starts_tie = item.ends_tie, item.starts_tie
                    if staff.is_tablature:
                        head.tablature = tablature_marks(model, staff, head.pitch)
                    note.heads.append(head)
                note.instrument, note.stem = instrument, stem and f"<stem>{stem}</stem>"
                if item.note.velocity != value_at(part.reader.levels[index], start):
                    note.attributes = f' dynamics="{markup.percent(item.note.velocity)}"'
            elif item.piece.duration == item.meter.length:
                note.is_bar_rest, note.kind = True, ""
            start = end
            yield note

    def _carry_marks(
        self, old: Sequence[Event], notes: Sequence[NewNote], struck: dict[float, NewNote]
    ) -> None:
        """Give new notes the old ones' slurs and fermatas, and at a kept onset their accents."""
        pitched = [note for note in notes if note.heads]
        for event in old:
            start, end = float(event.start), float(event.end)
            for mark in (m for note in event.notes for n in note.findall("notations") for m in n):
                heir = None
                if mark.tag == "slur" and mark.get("type") != "continue":
                    heir = _latest(pitched, end - 1e-9 if mark.get("type") == "stop" else start)
                elif mark.tag == "fermata":
                    heir = _latest(notes, end - 1e-9)
                elif mark.tag in _ONSET_MARKS or (mark.tag == "ornaments" and len(mark) == 1):
                    heir = None if _spanners(mark) else struck.get(start)
                if heir is None or self._line.part.partners.get(mark) in heir.marks:
                    self._dropped.update(_spanners(mark))
                elif mark.tag == "slur" or all(each.tag != mark.tag for each in heir.marks):
                    heir.marks.append(mark)

    def _lower_voice(self, index: int, old: Sequence[Event]) -> Iterator[NewNote]:
        """The notes beneath a melody that has been replaced, in a voice of their own."""
        bar, part, source = self._line.bar(index), self._line.part, self._patch.source
        if not any(bar.beneath(event)[1] for event in old):
            return
        used = {event.voice or "1" for event in part.events(index)}
        used.update(*(voices for staff, voices in part.voices.items() if staff != bar.staff))
        lowest = int(bar.voice) if bar.voice.isdecimal() and len(bar.voice) < 4 else 1
        voice = next(str(n) for n in range(lowest, lowest + len(used) + 1) if str(n) not in used)
        for event in old:
            first = event.notes[0]
            kind = "".join(source(child) for child in first if child.tag in ("type", "dot"))
            ratio = source(first.find("time-modification"))
            bracket = "".join(source(each) for note in event.notes for each in note.iter("tuplet"))
            heads = [read_head(note) for note in bar.beneath(event)[1]]
            place = voice, event.staff, event.setup
            note = NewNote(event.start, event.end, heads, kind, ratio, bracket, *place)
            note.attributes = "" if heads else ' print-object="no"'
            yield note

    def _rebeam(
        self, bar: Bar, fresh: Sequence[tuple[Item, NewNote]], changes: Changes
    ) -> list[Event]:
        """Beam the new notes together with those whose beam was cut, and give the latter."""
        cut = {each for event in changes.replaced for each in bar.beams.get(event, ())}
        loose = [event for event in bar.events if event in cut and event not in changes.replaced]
        owners: list[tuple[Item, NewNote | Event]] = [*fresh]
        owners += [(_as_item(bar, event, *fresh[0]), event) for event in loose]
        owners.sort(key=lambda owner: float(owner[1].start))
        runs = [[owners[0]]]
        for owner in owners[1:]:
            if float(owner[1].start) != float(runs[-1][-1][1].end):
                runs.append([])
            runs[-1].append(owner)
        for run in runs:
            groups = beam_groups([item for item, _ in run])
            beams = (b for g in groups for b in markup.beams(*(item.piece.flags for item in g)))
            for (_, target), beam in zip(run, beams, strict=True):
                if isinstance(target, NewNote):
                    target.beams = beam
                else:
                    self._patch.put(target.notes[0], "beam", beam)
        return loose

    def _set_lyrics(
        self, index: int, edit: MeasureEdit, fresh: Sequence[tuple[Item, NewNote]], changes: Changes
    ) -> None:
        assert edit.lyrics is not None
        bar = self._line.bar(index)
        new = {n.start: n for _, n in fresh if n.heads and not n.heads[0].ends_tie}
        kept = {n.start: bar.between(n.start, n.end) for n in edit.kept if not n.ends_tie}
        lyrics = {start: [*sung] for start, sung in edit.lyrics.items()}
        # A verse may have a syllable on the second of two tied notes, which the tune lacks.
        for event in changes.replaced:
            if event in bar.melody and not self._line.is_onset(index, event):
                for sung, _ in written_lyrics(event):
                    taken = [s for s, own in lyrics.items() if sung.verse in (e.verse for e in own)]
                    if free := [start for start in new if start not in taken]:
                        start = min(free, key=lambda start: abs(start - event.start))
                        lyrics.setdefault(start, []).append(sung)
        lyrics = dict(sorted(lyrics.items()))
        texts = self._lyrics.measure(bar.events, lyrics, sorted([*new, *kept]))
        for start, note in new.items():
            note.lyrics = texts.get(start, "")
        for start, events in kept.items():
            for event in events[:1]:
                old = {sung[:3] for sung, _ in written_lyrics(event)}
                if old != {sung[:3] for sung in lyrics.get(start, ())}:
                    self._patch.put(event.notes[0], "lyric", texts.get(start, ""))
                    self._patch.remove(*(e for n in event.notes[1:] for e in n.findall("lyric")))


def _is_plain_rest(event: Event) -> bool:
    return event.is_rest and event.notes[0].find("time-modification") is None


def _spanners(element: Element) -> list[Element]:
    return [
        each for each in element.iter() if each.tag in SPANNERS and each.get("type") != "single"
    ]


def _latest(notes: Sequence[NewNote], time: float) -> NewNote | None:
    """The last note that has started by a time, or else the first."""
    begun = bisect_right(notes, time, key=lambda note: float(note.start))
    return notes[max(begun - 1, 0)] if notes else None


def _as_item(bar: Bar, event: Event, like: Item, its_note: NewNote) -> Item:
    """A written event as `beam_groups` needs it. `like` is an item of the same measure."""
    start = (event.start + like.piece.start - its_note.start) % like.meter.length
    tuplet = None
    if group := next((group for group in bar.tuplets if event in group), None):
        actual, normal = (
            max(int(number(event.notes[0], f"time-modification/{name}-notes", 1)), 1)
            for name in ("actual", "normal")
        )
        tuplet = Tuplet(group[0].start, group[-1].end, actual, normal)
    length = event.end - event.start
    piece = Piece(start, length, bisect_right(beat_lines(like.meter), start), tuplet)
    return replace(like, piece=piece, note=None if event.is_rest else Note(0, start, length))
