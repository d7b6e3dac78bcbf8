"""A shortcut for the commonest edit: new pitches in the same rhythm, where only letters change."""

from bisect import bisect_right
from operator import itemgetter

from motivic.formats.abc.editing.accidentals import NewHead, mark_accidentals, respelled
from motivic.formats.abc.editing.document import Document
from motivic.formats.abc.editing.places import Event, Head, Patch
from motivic.formats.notation.spelling import spell_notes
from motivic.music import Tune

_RHYTHM = itemgetter(1, 2)


def pitch_patches(document: Document, tune: Tune) -> list[Patch] | None:
    """The patches for a tune's pitches, or None if it needs more than new letters."""
    reading = document.reading
    if (tune.chords, tune.lyrics, tune.meters) != (reading.chords, reading.lyrics, reading.meters):
        return None
    if [*map(_RHYTHM, tune.notes)] != [*map(_RHYTHM, reading.notes)]:
        return None
    keys = [float(start) for start, _ in tune.keys]
    chords = [float(chord.start) for chord in tune.chords]
    names = spell_notes(
        [
            (
                note.pitch,
                tune.keys[max(bisect_right(keys, time) - 1, 0)][1],
                tune.chords[at - 1] if (at := bisect_right(chords, time)) else None,
            )
            for note, time in zip(tune.notes, document.onsets, strict=True)
        ]
    )

    wanted: dict[Head, int] = {}
    changed: dict[Head, NewHead] = {}
    measures = set()
    for note, name, written in zip(tune.notes, names, document.noteheads, strict=True):
        if not written:
            return None
        for measure, event, head in written:
            context = event.context
            if wanted.setdefault(head, note.pitch) != note.pitch:  # The passes of a repeat differ.
                return None
            if note.pitch - context.shift == head.pitch:
                continue
            new = document.speller.head(note.pitch, name, context, is_tied=len(written) > 1)
            if not _is_plain(event, head, new, written):
                return None
            new.old, changed[head] = head, new
            measures.add(measure)

    patches: list[Patch] = []
    for measure in measures:
        events = document.voice.texts[measure].events
        letters = [(head, event) for event in events for head in (*event.graces, *event.heads)]
        heads = [changed[head] for head, _ in letters if head in changed]
        if any(head.accidental for head, _ in letters) or not all(map(_is_in_key, heads)):
            heads = [changed.get(head) or NewHead.kept(head, event) for head, event in letters]
            mark_accidentals(heads, events)
        patches += respelled(heads)
    return patches


def _is_in_key(head: NewHead) -> bool:
    key = head.context.key
    return head.alter == (key.alters.get(head.position[0], 0) if key else 0)


def _is_plain(
    event: Event, head: Head, new: NewHead, written: list[tuple[int, Event, Head]]
) -> bool:
    """Whether a new letter stays on top of its chord, and meets no tie but its own note's."""
    if len(event.heads) > 1 and any(h is not head and h.pitch >= new.pitch for h in event.heads):
        return False
    last = written[-1][2].note
    return not written[0][1].tied and not (last and last.starts_tie)
