"""Keeping `w:` and `s:` lines in step with edited measures."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from motivic.formats.abc.book import Line
from motivic.formats.abc.editing.document import Document
from motivic.formats.abc.editing.marks import NewEvent
from motivic.formats.abc.editing.places import Event, Patch
from motivic.formats.abc.lyrics import (
    Piece,
    Verse,
    reaching_back,
    read_syllable,
    skip_text,
    syllable_text,
)
from motivic.formats.notation.measures import Sung


class EditedMeasure(NamedTuple):
    events: Sequence[NewEvent]
    #: All of its syllables by offset, or None if they stay on their notes.
    lyrics: Mapping[Fraction, list[Sung]] | None


class _Note(NamedTuple):
    """A note of the edited voice, as a verse sees it."""

    #: The old event at its time, and whether it is that event.
    host: Event
    is_kept: bool
    #: Its syllables, or None if it keeps those of its host.
    sung: list[Sung] | None
    #: Whether it comes straight after another note, so that a syllable can be held into it.
    is_legato: bool


def verse_patches(
    document: Document, edited: Mapping[int, EditedMeasure], others: Sequence[Patch]
) -> list[Patch]:
    """Rewrite the verses under each line of music whose notes or words have changed.

    `others` are the patches so far, which may change the chord symbols of an `s:` line.
    """
    voice = document.voice
    changed = {
        new.host.line
        for measure in edited.values()
        for new in measure.events
        if measure.lyrics is not None or (new.item and voice.underlay.verses)
    }
    if not changed or document.melody[1]:
        return []
    notes = _notes_by_line(document, edited)
    under: dict[range, list[Verse]] = defaultdict(list)
    for verse in voice.underlay.verses:
        under[verse.music].append(verse)
    covered = {line for music in under for line in music}
    under |= {range(line, line + 1): [] for line in changed - covered}

    patches, symbols = [], {patch.start: patch for patch in others}
    for music, verses in under.items():
        if changed.isdisjoint(music):
            continue
        row = [note for line in music for note in notes[line]]
        for verse in verses:
            texts = _retyped(document, _with_symbols(verse, symbols), row)
            if len(music) > 1 and verse is verses[0] and verse.kind == "w" and len(texts) == 1:
                texts = {x: reaching_back(texts[x].rstrip(), len(notes[music[-1]])) for x in texts}
            for line in verse.lines:
                start, stop = line.value_span
                runs_on = "\\" if line.value.endswith("\\") else ""
                patches.append(Patch(start, stop, texts[line].rstrip() + runs_on))
        had = sum(verse.kind == "w" for verse in verses)
        needed = max((each.verse for note in row for each in note.sung or ()), default=0)
        last = max(
            [voice.line_ends[music[-1]], *(verse.lines[-1] for verse in verses)],
            key=lambda line: line.start,
        )
        added = (Verse("w", number, music, [last]) for number in range(had + 1, needed + 1))
        lines = ["w:" + _retyped(document, verse, row)[last].rstrip() for verse in added]
        patches.append(document.lines_after(last, lines))
    return patches


def _notes_by_line(
    document: Document, edited: Mapping[int, EditedMeasure]
) -> dict[int, list[_Note]]:
    found: dict[int, list[_Note]] = defaultdict(list)
    is_legato = False
    for index, text in enumerate(document.voice.texts):
        if (measure := edited.get(index)) is None:
            for event in text.events:
                if event.heads and not event.layer:
                    found[event.line].append(_Note(event, True, None, is_legato))
                is_legato = bool(event.heads)
            continue
        words = _words(text.events, measure)
        for new in measure.events:
            if new.heads:
                found[new.host.line].append(_Note(new.host, not new.item, words[new], is_legato))
            is_legato = bool(new.heads)
    return found


def _words(old: Sequence[Event], measure: EditedMeasure) -> dict[NewEvent, list[Sung] | None]:
    """Each new note's syllables, or None if it keeps those of its host.

    A syllable that is typed under the second note of a tie is no part of the tune. It stays on its
    note if that is still tied, and otherwise goes to the new note that sounds at its time.
    """
    unsung = {
        e.offset: e for e in old if not e.layer and any(h.position in e.tied for h in e.heads)
    }
    notes = [new for new in measure.events if new.heads]
    words: dict[NewEvent, list[Sung] | None] = {}
    for new in notes:
        is_tied = new.item.ends_tie if new.item else any(head.is_tied for head in new.heads)
        words[new] = (measure.lyrics or {}).get(new.offset, [])
        if new.offset == new.host.offset and (
            measure.lyrics is None or (is_tied and new.offset in unsung)
        ):
            words[new] = None
            unsung.pop(new.offset, None)
    for offset, event in unsung.items() if notes else ():
        new = notes[max(bisect_right(notes, offset, key=lambda each: each.offset) - 1, 0)]
        if typed := _sung(event):
            own = words[new]
            verses = {each.verse: each for each in (_sung(new.host) if own is None else own)}
            for each in typed:
                before = verses.get(each.verse)
                lead = before.text + " " * (not before.hyphen) if before else ""
                verses[each.verse] = each._replace(text=lead + each.text)
            words[new] = [*verses.values()]
    return words


def _sung(event: Event) -> Sequence[Sung]:
    return event.heads[0].note.lyrics if event.heads and event.heads[0].note else ()


def _retyped(document: Document, verse: Verse, notes: Sequence[_Note]) -> dict[Line, str]:
    """The new value of each of a verse's lines."""
    texts = dict.fromkeys(verse.lines, "")
    waiting = ""  # Skips that are only needed if something follows them.
    for typed, line, is_needed in _pieces(document, verse, notes):
        if typed.startswith("|") and not is_needed:
            waiting = ""
        elif not is_needed:
            waiting += typed
            continue
        before = texts[line]
        ends_word = before[-1:] not in ("", " ", "-", "|", "*", "_") or before.endswith("\\-")
        new = waiting + typed
        texts[line] += " " * (ends_word and new[0] not in "|*_") + new
        waiting = ""
    return texts


def _pieces(
    document: Document, verse: Verse, notes: Sequence[_Note]
) -> Iterator[tuple[str, Line, bool]]:
    """The text and line of each piece of a verse, and whether it has to be written.

    For a `|`, the flag says instead whether the skips before it have to be.
    """
    voice = document.voice
    old = {voice.event_of(piece.slot.note): piece for piece in verse.pieces if piece.slot}
    barlines = [piece for piece in reversed(verse.pieces) if piece.typed[0] == "|"]
    as_typed = {read_syllable(piece.text): piece.typed for piece in verse.pieces if piece.text}
    signs = {piece.typed[0] for piece in verse.pieces}
    draws_lines = verse.kind == "w" and ("_" in signs or "*" not in signs)
    line, last, last_bar = verse.lines[0], "", None
    for note in notes:
        while barlines and barlines[-1].bar < note.host.bar:
            piece = barlines.pop()
            yield piece.typed, (line := piece.line), piece.bar != last_bar
        own = old.get(note.host)
        line = own.line if own else line
        wanted = [each for each in note.sung or () if each.verse == verse.number]
        if own and (note.is_kept if verse.kind == "s" else _stays(own, note, wanted)):
            text, is_needed = own.typed, True
        elif wanted and verse.kind == "w":
            text = as_typed.get(wanted[0][:2]) or syllable_text(
                wanted[0].text, hyphen=wanted[0].hyphen
            )
            is_needed = True
        else:
            is_held = draws_lines and note.is_legato and last[:1] != "*"
            text = skip_text(last.rstrip(), is_held=is_held and note.sung is not None)
            text = "* " if text == "-" and last.endswith(" ") else text
            is_needed = text != "* "
        last_bar = note.host.bar if is_needed else last_bar
        last = text
        yield text, line, is_needed
    unused = {piece.start for piece in barlines}
    for piece in verse.pieces:
        if not piece.slot and (piece.typed[0] != "|" or piece.start in unused):
            yield piece.typed, piece.line, piece.typed[0] != "|"


def _stays(piece: Piece, note: _Note, wanted: Sequence[Sung]) -> bool:
    """Whether a piece of a `w:` line is still right for its note."""
    if note.sung is None:
        return True
    if not note.is_kept:
        return False
    if piece.text:
        return bool(wanted) and read_syllable(piece.text) == wanted[0][:2]
    return not wanted and piece.typed[0] != "-"


def _with_symbols(verse: Verse, patches: Mapping[int, Patch]) -> Verse:
    """An `s:` line with its changed chord symbols."""
    if verse.kind != "s":
        return verse
    pieces = []
    for piece in verse.pieces:
        typed, end = piece.typed, piece.start + len(piece.typed)
        for start in reversed(range(piece.start, end)):
            if patch := patches.get(start):
                typed = (
                    typed[: start - piece.start] + patch.text + typed[patch.stop - piece.start :]
                )
        pieces.append(piece._replace(typed=typed))
    return replace(verse, pieces=pieces)
