"""Adding bars at the end of a tune, with rests to match in its other voices."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise

from motivic.formats.abc.editing.accidentals import mark_accidentals
from motivic.formats.abc.editing.document import Document
from motivic.formats.abc.editing.places import Context, Patch, PlacedVoice
from motivic.formats.abc.lyrics import verse_lines
from motivic.formats.abc.typeset import Printed, length_text, typeset
from motivic.formats.notation.edits import CannotEditError
from motivic.formats.notation.layout import WrittenBar


def fill_last_measure(document: Document, bars: Sequence[WrittenBar]) -> Document:
    """Complete a short last measure with rest, so that new notes can go in it.

    `bars` are those after the tune's end. A measure that ends a repeat has to stay short.
    """
    first, last = bars[0].items, len(document.voice.texts) - 1
    if not first[0].piece.start or document.arrangement.measures[last].times:
        return document
    length, patches = sum((item.piece.duration for item in first), Fraction(0)), []
    for voice in _in_step(document).values():
        event = min(reversed(voice.texts[-1].events), key=lambda each: each.layer)
        stop = max([event.stop, *(each.stop for each in (*event.ties, *event.slur_ends))])
        rest = "z" + length_text(length, event.context.unit, document.style.half)
        patches.append(Patch(stop, stop, " " * document.style.spaced + rest))
    return document.patched(patches)


def append_bars(document: Document, bars: Sequence[WrittenBar]) -> list[Patch]:
    """New lines after the tune's last, and a plain barline in place of its final one.

    After a repeat that ends in a short measure, the first of `bars` completes that as a pickup.
    """
    melody, style, voices = document.voice, document.style, _in_step(document)
    if document.melody[1]:
        raise CannotEditError("its melody is an overlay, which can't go on alone")
    has_pickup = bars[0].items[0].piece.start > 0
    patches, closings = [], {}
    for voice in voices.values():
        patch, closings[voice] = _reopened(document, voice)
        patches.append(patch)

    lines: list[str] = []
    edges = [0, *range(style.bars_per_line + has_pickup, len(bars), style.bars_per_line), len(bars)]
    for first, stop in pairwise(edges):
        for name, voice in voices.items():
            row = [_bar_text(document, bar, voice) for bar in bars[first:stop]]
            closing = closings[voice] if stop == len(bars) else "|"
            music = style.barline.join(row) + style.barline.rstrip().replace("|", closing)
            lines += _with_voice(document, name, music)
            if voice is melody:
                lines += verse_lines([item for bar in bars[first:stop] for item in bar.items])
    ends = [voice.lines[-1] for voice in document.voices.values()]
    ends += [v.lines[-1] for voice in document.voices.values() for v in voice.underlay.verses[-1:]]
    return [*patches, document.lines_after(max(ends, key=lambda line: line.start), lines)]


def _in_step(document: Document) -> dict[str, PlacedVoice]:
    """The voices that have a measure for each of the melody's."""
    count = len(document.voice.texts)
    return {name: voice for name, voice in document.voices.items() if len(voice.texts) == count}


def _reopened(document: Document, voice: PlacedVoice) -> tuple[Patch, str]:
    """The patch that lets a voice go on after its last barline, and its new last barline."""
    text = voice.texts[-1]
    if not text.barlines:
        stop = max(symbol.stop for symbol in text.symbols if symbol.kind != "field")
        return Patch(stop, stop, document.style.barline.rstrip()), "|"
    last = text.barlines[-1]
    typed = document[last]
    if typed.startswith(":"):
        colons = len(typed) - len(typed.lstrip(":")) if "|" in typed else 1
        return Patch(last.start, last.stop, ":" * colons + "|"), "|]"
    if typed in ("|", "||"):
        return Patch(last.start, last.start), typed
    # A double bar also closes the bracket of a last ending.
    is_double = any(measure.ending for measure in voice.measures)
    return Patch(last.start, last.stop, "||" if is_double else "|"), "|]"


def _with_voice(document: Document, name: str, music: str) -> Iterator[str]:
    """A line of music, with a `V:` field in the file's manner if there are several voices."""
    if len(document.voices) == 1:
        yield music
    elif switch := [f for f in document.voices[name].fields if f.name == "V" and f.is_inline]:
        space = " " * (document.text[switch[-1].value[0]] == " ")
        yield f"[V:{space}{name}] {music}"
    else:
        yield from (f"V:{name}", music)


def _bar_text(document: Document, bar: WrittenBar, voice: PlacedVoice) -> str:
    """A new bar of the melody, or a rest of its length for another voice."""
    context: Context = voice.texts[-1].events[-1].context
    context = context._replace(
        unit=voice.settings.note_length, key=voice.settings.key or context.key
    )
    meter = f"[M:{bar.meter}] " if bar.shows_meter else ""
    if voice is not document.voice:
        length = sum((item.piece.duration for item in bar.items), Fraction(0))
        is_whole = length == bar.meter.length and context.meter == bar.meter
        return meter + ("Z" if is_whole else "z" + length_text(length, context.unit))
    heads = [
        [document.speller.head(i.note.pitch, i.name, context, is_tied=i.ends_tie or i.starts_tie)]
        if i.note
        else []
        for i in bar.items
    ]
    mark_accidentals(head for each in heads for head in each)
    notes = [
        Printed(item, context.unit, [head.text for head in each])
        for item, each in zip(bar.items, heads, strict=True)
    ]
    for note in notes:
        note.before = "".join(document.speller.chord(chord, context) for chord in note.item.chords)
    return meter + typeset(notes, document.style)
