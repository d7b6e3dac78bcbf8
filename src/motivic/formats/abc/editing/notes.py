"""Finding what a tune changes in the written measures, and patching the text for it."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from motivic.formats.abc.editing.append import append_bars, fill_last_measure
from motivic.formats.abc.editing.document import Document
from motivic.formats.abc.editing.measure import MeasureEditor
from motivic.formats.abc.editing.pitches import pitch_patches
from motivic.formats.abc.editing.places import Event, deleted
from motivic.formats.abc.editing.repeats import separate_bars
from motivic.formats.abc.editing.verses import EditedMeasure, verse_patches
from motivic.formats.notation.edits import (
    CannotEditError,
    Edits,
    RepeatsDifferError,
    Span,
    find_edits,
)
from motivic.formats.notation.layout import lay_out_spans
from motivic.formats.notation.rhythm import beat_lines
from motivic.music import Tune
from motivic.music.tune import tidy

Stretch = tuple[Fraction, Fraction]


def with_notes(document: Document, tune: Tune) -> tuple[Document, set[str]]:
    """The text with a tune's melody, chords and lyrics, and nouns for what had to go."""
    if (letters := pitch_patches(document, tune)) is not None:
        return document.patched(letters), set()
    if tune.chords != document.reading.chords:
        document = _without_chords_of_other_voices(document)
    edits = _find(document, tune)
    if edits.appended and (filled := fill_last_measure(document, edits.appended)) is not document:
        _check(document, filled, document.reading)
        document, edits = filled, _find(filled, tune)
    if (separated := separate_bars(document, edits.measures)) is not document:
        document, edits = separated, _find(separated, tune)

    patches, measures, left_out = [], {}, set()
    for index, edit in sorted(edits.measures.items()):
        editor = MeasureEditor(document, index, edit)
        measures[index] = EditedMeasure(editor.events, edit.lyrics)
        patches += editor.patches
        left_out |= editor.left_out
    patches += verse_patches(document, measures, patches)
    if edits.appended:
        patches += append_bars(document, edits.appended)
    result = document.patched(patches)
    is_in_step = len(document.voice.texts) == len(document.arrangement.measures)
    firsts = (span.items[0].piece for edit in edits.measures.values() for span in edit.spans)
    cuts_tuplet = any(piece.tuplet and piece.tuplet.start < piece.start for piece in firsts)
    if edits.appended or document.voice.has_slips or cuts_tuplet or not is_in_step:
        _check(document, result, tune)
    return result, left_out


def _check(before: Document, after: Document, tune: Tune) -> None:
    """Read the text again. New bars, slips or uneven voices may have moved other notes."""
    if _music(after.reading) == _music(tune):
        return
    if len(before.passes) < len(before.reading.measures):
        raise RepeatsDifferError("the new notes don't fit them")
    raise CannotEditError("the new notes don't fit its bars")


def _music(tune: Tune) -> tuple[object, object]:
    """The notes, and each change of chord, however it is spelled."""
    chords = tidy(((chord.start, chord.pitch_classes) for chord in tune.chords), ())
    return [note[:3] for note in tune.notes], chords


def _without_chords_of_other_voices(document: Document) -> Document:
    """New chords go over the melody, since another voice may have no note at their time."""
    if any(measure.chords for measure in document.voice.measures):
        return document
    events = (e for voice in document.voices.values() for text in voice.texts for e in text.events)
    return document.patched(deleted(s for e in events for s in e.directions if s.kind == "chord"))


def _find(document: Document, tune: Tune) -> Edits:
    """The edits, with a new note starting wherever ABC can't mark something within one."""
    reading, texts = document.reading, document.voice.texts
    measures = document.arrangement.measures
    breaks = [*(chord.start for chord in tune.chords), *document.breaks]

    def melody(index: int) -> list[Event]:
        own = document.voice.measures[index : index + 1]
        if not own or (len(texts) != len(measures) and own[0].length != measures[index].length):
            raise CannotEditError("its voices have different barlines")
        return [event for event in texts[index].events if event.layer == document.melody[1]]

    def indivisible(index: int) -> list[Stretch]:
        """A dotted pair can only become a broken rhythm if its whole beat is typed again."""
        groups, meter = _groups(melody(index)), measures[index].meter
        if not (meter and document.style.broken_rhythm and measures[index].length == meter.length):
            return groups
        return [*groups, *pairwise(beat_lines(meter))]

    # Keys and tempos are edited apart from the notes.
    before = replace(reading, keys=tune.keys, tempos=tune.tempos)
    edits = find_edits(tune, before, measures, indivisible, breaks=breaks)

    cut = [
        (index, stretch)
        for index, edit in edits.measures.items()
        if edit.chords
        for stretch in _cut_by_chords(melody(index), [c.start for c in edit.chords], edit.spans)
    ]
    starts = [document.passes[index][0].start for index, _ in cut]
    played = [(at + start, at + end) for at, (_, (start, end)) in zip(starts, cut, strict=True)]
    for (index, (start, end)), bars in zip(
        cut, lay_out_spans(tune, played, breaks=breaks), strict=True
    ):
        edit = edits.measures[index]
        edit.spans.append(Span(start, end, [item for bar in bars for item in bar.items]))
        edit.kept = [note for note in edit.kept if not start <= note.start < end]
    return edits


def _groups(events: Sequence[Event]) -> list[Stretch]:
    """The stretches that can only be retyped whole: a note, a tuplet or a broken rhythm."""
    groups: list[Stretch] = []
    for event in events:
        start = groups.pop()[0] if event.is_joined and groups else event.offset
        groups.append((start, event.end))
    return groups


def _cut_by_chords(
    events: Sequence[Event], times: Sequence[Fraction], spans: Sequence[Span]
) -> Iterator[Stretch]:
    """The old notes and rests, with any tied to them, that a new chord starts within."""
    offsets = {event.offset for event in events}
    inside = [t for t in times if t not in offsets and not any(s.start <= t < s.end for s in spans)]
    if not inside or not events:
        return
    is_tied = {e.offset for e in events if any(head.position in e.tied for head in e.heads)}
    edges = [start for start, _ in _groups(events) if not start or start not in is_tied]
    edges = sorted({*edges, *(edge for span in spans for edge in span[:2]), events[-1].end})
    for at in sorted({bisect_right(edges, time) for time in inside if time < edges[-1]}):
        yield edges[at - 1], edges[at]
