"""Putting new notes and chord symbols into one written measure.

A note whose rhythm stays keeps its text but for its letter. Where the rhythm is new, the notes are
typed again, and the old notes' marks move to the new ones that sound at their times.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import accumulate, groupby

from motivic.formats.abc.editing.accidentals import (
    NewHead,
    mark_accidentals,
    respelled,
)
from motivic.formats.abc.editing.document import Document
from motivic.formats.abc.editing.marks import NewEvent, keep_lower_notes, move_marks
from motivic.formats.abc.editing.places import Event, Patch, deleted
from motivic.formats.abc.editing.style import can_beam
from motivic.formats.abc.tokens import multiplier
from motivic.formats.abc.typeset import Printed, length_text, typeset
from motivic.formats.notation.edits import CannotEditError, KeptNote, MeasureEdit, Span
from motivic.formats.notation.layout import Item
from motivic.music import Chord

_LOWER_NOTES = "some lower notes of double stops"


class MeasureEditor:
    """Works out a measure's `events` and `patches` when it is made."""

    def __init__(self, document: Document, index: int, edit: MeasureEdit) -> None:
        self._document = document
        old = document.voice.texts[index].events
        self._old = [event for event in old if event.layer == document.melody[1]]
        self._times = [event.time for event in self._old]
        self.patches: list[Patch] = []
        #: Nouns for what the new notes have no place for.
        self.left_out: set[str] = set()
        #: New text for chord symbols and grace notes, by where they start.
        self._retyped: dict[int, str] = {}

        by_host = {event: [self._kept(event)] for event in old}
        for note in edit.kept:
            self._change_pitch(note, [by_host[e][0] for e in self._within(note.start, note.end)])
        runs = [(*run, span.items) for span in edit.spans for run in self._runs(span)]
        for replaced, typed, _ in runs:
            by_host |= {event: [] for event in replaced} | {replaced[0]: typed}
        everything = [new for event in old for new in by_host[event]]
        #: The notes and rests of the melody's line.
        self.events = [new for new in everything if new.host.layer == document.melody[1]]

        heads = [head for new in everything for head in (*new.graces, *new.heads)]
        mark_accidentals(heads, old)
        if edit.chords is not None:
            self._change_chords(document.arrangement.measures[index].chords, edit.chords)
        for new in everything:
            self.patches += respelled(new.graces)
            if new.item is None:
                self._patch_kept(new)
        for run in runs:
            self._patch_run(*run)

    def _within(self, start: Fraction, end: Fraction) -> list[Event]:
        """The old events that fill a stretch of the measure."""
        time = float(start)
        first, stop = bisect_left(self._times, time), bisect_left(self._times, float(end))
        if first == stop or self._times[first] != time:
            raise CannotEditError("the melody doesn't follow one written voice")
        return self._old[first:stop]

    @staticmethod
    def _kept(event: Event) -> NewEvent:
        heads = [NewHead.kept(head, event) for head in event.heads]
        graces = [NewHead.kept(head, event) for head in event.graces]
        return NewEvent(event.offset, event, None, heads, graces)

    def _change_pitch(self, note: KeptNote, events: list[NewEvent]) -> None:
        is_tied = note.ends_tie or note.starts_tie
        for new in events:
            context, ends_tie = new.host.context, note.ends_tie or new is not events[0]
            same = [h for h in new.heads if h.pitch + context.shift == note.old_pitch]
            if not same:
                raise CannotEditError("the melody doesn't follow one written voice")
            head = old = same[0]
            new.melody, new.starts_tie = old.old, note.starts_tie or new is not events[-1]
            if note.pitch != note.old_pitch:
                head = self._document.speller.head(note.pitch, note.name, context, is_tied=is_tied)
                head.old = old.old
                top = head.pitch
                others = [h for h in new.heads if h is old or h.pitch < top]
                if len(others) < len(new.heads):
                    self.left_out.add(_LOWER_NOTES)
                new.heads = [head if each is old else each for each in others]
            head.is_tied = ends_tie
            head.stray_tie = None if new.host.time else new.host.tied.get(head.position)

    def _runs(self, span: Span) -> Iterator[tuple[list[Event], list[NewEvent]]]:
        """A span's old events and its new ones, cut at each line end or field."""
        old = self._within(span.start, span.end)
        offsets = accumulate((item.piece.duration for item in span.items), initial=span.start)
        new = [self._new(*each) for each in zip(offsets, span.items, strict=False)]
        if not move_marks(self._document, old, new):
            self.left_out.add("the ornaments of notes that are gone")
        if any(len(event.heads) > 1 for event in old) and not keep_lower_notes(old, new):
            self.left_out.add(_LOWER_NOTES)
        run_of = dict(zip(old, accumulate(event.gap is None for event in old), strict=True))
        new_runs = {run: [*group] for run, group in groupby(new, lambda each: run_of[each.host])}
        for run, replaced in groupby(old, run_of.__getitem__):
            yield [*replaced], new_runs.get(run, [])

    def _new(self, offset: Fraction, item: Item) -> NewEvent:
        host = self._old[bisect_right(self._times, time := float(offset)) - 1]
        new = NewEvent(offset, host, item)
        if item.note:
            is_tied = item.ends_tie or item.starts_tie
            head = self._document.speller.head(
                item.note.pitch, item.name, host.context, is_tied=is_tied
            )
            # A tie into the next measure must find its note there spelled as before.
            for old in self._old[-1].heads if item.starts_tie else ():
                if old.pitch == head.pitch:
                    head.position, head.alter = old.position, old.alter
            head.stray_tie = None if time else host.tied.get(head.position)
            new.heads = [head]
        return new

    def _change_chords(self, old: Sequence[Chord], new: Sequence[Chord]) -> None:
        """Retype, add or remove the symbol at each time where the chord is another."""
        was = {chord.start: chord for chord in reversed(old)}
        now = {chord.start: chord for chord in new}
        old_at = {event.offset: event for event in self._old}
        new_at = {event.offset: event for event in self.events}
        for time in {*was, *now}:
            if was.get(time) == now.get(time):
                continue
            event = old_at.get(time, Event(0))
            symbols = [symbol for symbol in event.directions if symbol.kind == "chord"]
            text = ""
            if time in now:
                if time not in new_at:
                    raise CannotEditError("a chord changes within a note")
                text = self._document.speller.chord(now[time], new_at[time].host.context)
                new_at[time].chords = "" if symbols else text
            for symbol in symbols:
                self._retyped[symbol.start] = text
                skip = "*" * (event.aligned == [symbol])  # An s: line needs a sign for each note.
                self.patches.append(Patch(symbol.start, symbol.stop, text or skip))
                text = ""

    def _patch_kept(self, new: NewEvent) -> None:
        event, melody = new.host, new.melody
        if new.chords:
            start = _opening(event, with_rhythm=False)
            self.patches.append(Patch(start, start, new.chords))
        has_tie = bool(melody and melody.note and melody.note.starts_tie)
        changes_tie = melody is not None and has_tie != new.starts_tie
        if changes_tie and has_tie and self._is_slur(new):
            changes_tie = False
        if len(event.heads) > 1 and (changes_tie or len(new.heads) < len(event.heads)):
            self._retype_chord(new)
            return
        self.patches += respelled(new.heads)
        if changes_tie:
            self.patches += deleted(event.ties) if has_tie else [Patch(event.stop, event.stop, "-")]

    def _is_slur(self, new: NewEvent) -> bool:
        """Whether an event's `-` joins two unchanged pitches, as where it is typed for a slur."""
        at = bisect_right(self.events, new.offset, key=lambda each: each.offset)
        pair = self.events[at - 1 : at + 1]
        return len(pair) == 2 and all(
            not each.item and all(head.is_kept for head in each.heads) for each in pair
        )

    def _retype_chord(self, new: NewEvent) -> None:
        """Type a chord again that has lost a note, or whose melody note is tied otherwise."""
        event, notes = new.host, list[str]()
        for head in new.heads:
            assert head.old and head.old.note
            is_tied = new.starts_tie if head.old is new.melody else head.old.note.starts_tie
            length = head.old.length if notes else event.heads[0].length
            if len(new.heads) == 1:
                units = multiplier(length) * multiplier(event.chord_length)
                length = length_text(units, Fraction(1), self._document.style.half)
            notes.append(head.text + length + "-" * is_tied)
        text = f"[{''.join(notes)}]{event.chord_length}" if len(notes) > 1 else notes[0]
        inner = "".join(self._document[mark] for mark in event.marks if mark.start > event.start)
        closing = ")" * sum(end.start < event.stop for end in event.slur_ends)
        self.patches += [
            Patch(event.start, event.stop, inner + text + closing),
            *deleted(event.ties),
        ]

    def _patch_run(self, old: Sequence[Event], new: Sequence[NewEvent], items: list[Item]) -> None:
        """Replace neighbouring events, and the space on both sides of them."""
        style, start = self._document.style, _opening(old[0], with_rhythm=True)
        notes = [self._printed(each) for each in new]
        text = typeset(notes, style, items)
        first, stop = (bisect_left(self._times, each.time) for each in (old[0], old[-1]))
        if notes and first and old[0].gap is not None and not old[0].is_joined:
            start, item = old[0].gap, notes[0].item
            text = self._gap(item, item.piece.start, self._old[first - 1]) + text
        self.patches.append(Patch(start, old[-1].stop, text))
        for event in old:
            self.patches += deleted([*event.rhythm, *event.ties, *event.slur_ends])
        for after in self._old[stop + 1 : stop + 2] if notes else ():
            if after.gap is not None:
                item = notes[-1].item
                gap = self._gap(item, item.piece.start + item.piece.duration, after)
                self.patches.append(Patch(after.gap, _opening(after, with_rhythm=True), gap))

    def _gap(self, item: Item, time: Fraction, neighbour: Event) -> str:
        """The space between a new note and an old one, which meet at a time in the bar."""
        beams = bool(item.note and item.piece.flags) and can_beam(neighbour)
        if beams and (item.piece.tuplet or neighbour.in_tuplet):
            return " "
        within_beat = time % item.meter.beats[0] != 0
        return self._document.style.gap(item.meter, time, can_beam=beams, shares_beam=within_beat)

    def _printed(self, new: NewEvent) -> Printed:
        assert new.item
        before = new.chords
        for mark in new.marks:
            text = self._retyped.get(mark.start, self._document[mark])
            for grace in reversed(new.graces) if mark.kind == "grace" else ():
                assert grace.old
                left, right = grace.old.start - mark.start, grace.old.stop - mark.start
                text = text[:left] + grace.text + grace.old.length + text[right:]
            is_last_before_space = text and self._document.text[mark.stop] == " "
            before += text + " " * bool(is_last_before_space and mark.kind in ("chord", "text"))
        pitches = [head.text for head in new.heads]
        ties = [*(head.is_held for head in new.heads[:-1]), new.item.starts_tie]
        return Printed(
            new.item, new.host.context.unit, pitches, "", before, ")" * new.slur_ends, ties
        )


def _opening(event: Event, *, with_rhythm: bool) -> int:
    """Where an event starts with its marks, and perhaps with the sign of its tuplet."""
    start = min([event.start, *(mark.start for mark in event.marks)])
    if with_rhythm and event.gap is not None:
        return min([start, *(sign.start for sign in event.rhythm)])
    return start
