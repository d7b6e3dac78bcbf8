"""Writing out what ABC abbreviates, where an edit needs each bar or pass on its own."""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

from motivic.formats.abc.book import Line
from motivic.formats.abc.editing.document import Document
from motivic.formats.abc.editing.places import SEVERAL_BARS, Context, Patch, PlacedVoice, Symbol
from motivic.formats.abc.fields import WrittenKey, key_signature, read_part_order
from motivic.formats.abc.typeset import SIGNS, key_text
from motivic.formats.notation.edits import CannotEditError
from motivic.music import Key


def separate_bars(document: Document, edited: Collection[int]) -> Document:
    """Give each edited measure its own text, where a `Z4` or `/` stands for it or copies it."""
    voice, patches = document.voice, []
    shared = (i for i, text in enumerate(voice.texts) if text.events[-1].kind in SEVERAL_BARS)
    for _, group in groupby(shared, lambda index: voice.texts[index].events[-1].start):
        indexes = [*group]
        event = voice.texts[indexes[0]].events[-1]
        if event.kind == "bar_repeat":
            if not any(i in edited or i - len(indexes) in edited for i in indexes):
                continue
            bars = [_copied(document, voice, index) for index in indexes]
        else:
            bars = []
            for is_edited, run in groupby(indexes, edited.__contains__):
                count, letter = len([*run]), document.text[event.start]
                bars += [letter] * count if is_edited or count == 1 else [f"{letter}{count}"]
        if len(bars) > 1 or event.kind == "bar_repeat":
            patches.append(Patch(event.start, event.stop, document.style.barline.join(bars)))
    return document.patched(patches)


def write_out_repeats(document: Document) -> Document:
    """Put every voice's measures in playing order, without repeat signs, endings or jumps.

    Verses are removed, since each pass has its own. Editing the result for the tune restores them.
    """
    order, voices = document.arrangement.order, document.voices
    if any(len(voice.texts) != len(document.arrangement.measures) for voice in voices.values()):
        raise CannotEditError("its voices have different barlines, and its repeats differ")
    written: dict[Line, list[str]] = {}
    for name, voice in voices.items():
        switches = [field for field in voice.fields if field.name == "V" and field.is_inline]
        prefix = f"[V:{name}] " if len(voices) > 1 else ""
        rows = [*_rows(document, voice, order)]
        opening = document[switches[0].symbol] + " " if switches else prefix
        written.setdefault(voice.lines[0], []).append(opening + rows[0])
        written[voice.lines[0]] += (prefix + row for row in rows[1:])

    music = {line.start for line in document.reader.music}
    music |= {
        field.symbol.start
        for voice in voices.values()
        for field in voice.fields
        if field.name in "KLMQws" and (field.measure < len(voice.texts) or field.name in "ws")
    }
    patches = []
    for line in document.entry.lines:
        if line in written:
            patches.append(
                Patch(line.start, line.stop, document.line_break(line).join(written[line]))
            )
        elif line.start in music or (line.name == "P" and read_part_order(line.value)):
            patches.append(document.without(line))
    return document.patched(patches)


def _rows(document: Document, voice: PlacedVoice, order: Sequence[int]) -> Iterator[str]:
    """A voice's lines of music, broken where the file breaks them and at each jump."""
    before, _, after = document.style.barline.partition("|")
    row = ""
    for previous, index, following in zip([-1, *order], order, [*order[1:], None], strict=False):
        text = voice.texts[index]
        if index != previous + 1:
            left, here = voice.texts[previous].events[-1].context, text.events[0].context
            own = _measure_text(document, voice, index)
            row += "".join(field for field in _restoring(left, here) if not own.startswith(field))
        is_plain = all(document[symbol] == "|" for symbol in text.barlines)
        row += _measure_text(document, voice, index) + before
        row += "|]" if following is None else "|" if is_plain else "||"
        if following == index + 1 and voice.texts[following].events[0].line == text.events[0].line:
            row += after
        else:
            yield row
            row = ""


def _restoring(left: Context, here: Context) -> Iterator[str]:
    """The inline fields that bring back a passage's own meter, unit and key after a jump."""
    if here.meter != left.meter:
        yield f"[M:{here.meter or 'none'}]"
    if here.unit != left.unit:
        yield f"[L:{here.unit.numerator}/{4 * here.unit.denominator}]"
    if here.key != left.key:
        key = here.key or WrittenKey()
        name = key_text(Key(key.fifths, key.mode or "major"))
        if key.alters != key_signature(key.fifths, None).alters:
            name += " exp " + " ".join(SIGNS[a] + note.lower() for note, a in key.alters.items())
        yield f"[K:{name}]"


def _copied(document: Document, voice: PlacedVoice, index: int) -> str:
    """The text of the measure that a bar-repeat sign plays again."""
    while (event := voice.texts[index].events[-1]).kind == "bar_repeat":
        index = max(index - (event.stop - event.start), 0)
    return _measure_text(document, voice, index)


def _measure_text(document: Document, voice: PlacedVoice, index: int) -> str:
    """A measure on one line, without barlines and signs such as D.C."""
    typed = voice.texts[index]
    aligned = {event.start: event.aligned for event in typed.events}
    fields = [symbol for symbol in typed.symbols if symbol.kind == "field"]
    text, last_stop = "", None
    for symbol in typed.symbols:
        if symbol.kind in ("sign", "named_ending"):
            continue
        text += " " * (last_stop is not None and last_stop < symbol.start)
        text += "".join(
            document[mark] for mark in aligned.get(symbol.start, ()) if mark.kind != "sign"
        )
        if symbol in fields:
            text += _inline(document, symbol)
        elif symbol.kind == "bar_repeat":
            text += _copied(document, voice, index)
        else:
            text += document[symbol][: 1 if symbol.kind == "bars_rest" else None]
        last_stop = symbol.stop
    return text


def _inline(document: Document, field: Symbol) -> str:
    text = document[field]
    return text if text.startswith("[") else f"[{text.partition('%')[0].strip()}]"
