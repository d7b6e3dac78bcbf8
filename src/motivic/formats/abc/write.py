"""Writing a tune as a new ABC file, or as an edit of the one that it came from."""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise

from motivic.formats.abc.book import MELODY_DIRECTIVE, UTF8_DIRECTIVE
from motivic.formats.abc.fields import read_credit
from motivic.formats.abc.lyrics import verse_lines
from motivic.formats.abc.typeset import (
    SIGNS,
    Printed,
    Style,
    field_text,
    key_text,
    pitch_text,
    tempo_text,
    typeset,
)
from motivic.formats.notation.layout import Item, Notehead, WrittenBar, uses_bass_clef
from motivic.formats.notation.parts import WrittenPart, lay_out_score
from motivic.io.text import one_line
from motivic.music import Tune
from motivic.remarks import warn

_UNIT = Fraction(1, 2)
#: The field of each role in the credits, and the words before the name. Others go in `C:` too.
_CREDITS = {
    "composer": "C:",
    "lyricist": "C:Words: ",
    "encoder": "Z:",
    "source": "S:",
    "rights": "Z:abc-copyright ",
    "copyright": "Z:abc-copyright ",
}


def render(tune: Tune) -> bytes:
    """A tune as an ABC file: the one that it was read from with its changes, or else a new one."""
    if tune.source and tune.source.format == "abc":
        from motivic.formats.abc.editing.edit import edited

        return edited(tune, tune.source)
    music, left_out = music_lines(tune)
    if tune.source and tune.source.format == "musicxml":
        from motivic.formats.musicxml.write import lost_marks

        left_out = [*left_out, *lost_marks(tune)]
    if left_out:
        warn(f"left out of the ABC file: {', '.join(left_out)}")
    header = ["%abc-2.1", UTF8_DIRECTIVE, "X:1", f"T:{field_text(tune.title)}"]
    lines = [*header, *map(credit_line, tune.credits), *music]
    return "".join(line + "\n" for line in lines).encode()


def credit_line(credit: tuple[str, str]) -> str:
    role, text = credit[0], field_text(credit[1])
    if role == "composer" and read_credit("C", text) != (role, one_line(credit[1])):
        return f"C:Music: {text}"  # The name itself starts with words such as "arr."
    return _CREDITS.get(role, f"C:{field_text(role).capitalize()}: ") + text


def music_lines(tune: Tune) -> tuple[list[str], list[str]]:
    """A tune's lines from its `M:` field on, and nouns for what they leave out.

    ABC can only mark things at a note, so one that a chord or tempo falls within is tied there.
    A tempo that falls between eighths waits for the next note instead.
    """
    breaks = [chord.start for chord in tune.chords]
    breaks += [start for start, _ in tune.tempos if start % _UNIT == 0]
    melody, parts, left_out = lay_out_score(tune, breaks=breaks)
    lines = [f"M:{tune.meter}", f"L:{_UNIT / 4}", f"Q:{tempo_text(tune.tempo, tune.meter)}"]
    key, clef = f"K:{key_text(tune.key)}", " clef=bass" * uses_bass_clef(tune)
    program = [f"%%MIDI program {tune.program}"] * bool(tune.program)
    voices = [melody]
    if parts:
        staves, declared = _voice_fields(parts)
        lines += [f"%%score 1 {staves}", f"V:1{_name(tune.part or 'Melody')}{clef}", *program]
        lines += [*declared, f"%%{MELODY_DIRECTIVE} 1", key]
        voices += [voice for part in parts for staff in part.staves for voice in staff.voices]
    else:
        lines += [key + clef, *program]

    style, tempos = Style(), _tempo_fields(melody, tune.tempo)
    ends = [i for i, bar in enumerate(melody, 1) if bar.number and bar.number % 4 == 0]
    edges = sorted({0, *ends, len(melody)})
    for first, stop in pairwise(edges):
        for number, voice in enumerate(voices, 1):
            bars = (_bar_text(voice[i], tempos, style, is_first=not i) for i in range(first, stop))
            closing = " |]" if stop == len(melody) else " |"
            lines.append(f"[V:{number}] " * bool(parts) + style.barline.join(bars) + closing)
            if voice is melody:
                lines += verse_lines([item for bar in melody[first:stop] for item in bar.items])
    return lines, left_out


def _name(name: str) -> str:
    return ' name="{}"'.format(field_text(name).replace('"', "\\u0022")) if name else ""


def _voice_fields(parts: Sequence[WrittenPart]) -> tuple[str, list[str]]:
    """How `%%score` groups the voices after the melody, and the lines that declare them."""
    groups, lines, number = [], [], 1
    for part in parts:
        staves, name = [], _name(part.name)
        for staff in part.staves:
            ids = range(number + 1, (number := number + len(staff.voices)) + 1)
            staves.append(f"({' '.join(map(str, ids))})" if len(ids) > 1 else str(number))
            for voice_id in ids:
                lines.append(f"V:{voice_id}{name} clef={'bass' if staff.is_bass else 'treble'}")
                lines.append(f"%%MIDI program {part.program}")
                name = ""
        groups.append(f"{{{' | '.join(staves)}}}" if len(staves) > 1 else staves[0])
    return " ".join(groups), lines


def _tempo_fields(bars: Sequence[WrittenBar], tempo: float) -> dict[int, str]:
    """The inline field of each change of tempo, by the `id` of the item that it stands before."""
    found, waiting = {}, tempo
    for item in (item for bar in bars for item in bar.items):
        waiting = next((t for start, t in item.tempos[::-1] if start <= item.start), waiting)
        if waiting != tempo:
            found[id(item)] = f"[Q:{tempo_text(tempo := waiting, item.meter)}]"
        waiting = item.tempos[-1][1] if item.tempos else waiting
    return found


def _bar_text(bar: WrittenBar, tempos: dict[int, str], style: Style, *, is_first: bool) -> str:
    notes = []
    for item in bar.items:
        note = Printed(item, _UNIT, [*_pitches(item)])
        if item.key and not (is_first and item is bar.items[0]):
            note.fields = f"[K:{key_text(item.key)}]"
        note.fields += tempos.get(id(item), "")
        if item.section:
            note.fields += "[P:" + re.sub(r"[][%\\]", "", one_line(item.section)) + "]"
        note.before = "".join(f'"{chord}"' for chord in item.chords)
        note.before += f"!{item.dynamic}!" if item.dynamic else ""
        notes.append(note)
    meter = f"[M:{bar.meter}] " if bar.shows_meter and not is_first else ""
    return meter + typeset(notes, style)


def _pitches(item: Item) -> Iterator[str]:
    if item.note:
        top = Notehead(item.note.pitch, item.name, item.shows_accidental)
        for pitch, name, shows_accidental in (*reversed(item.beneath), top):
            sign = SIGNS[name.alter] if shows_accidental else ""
            yield sign + pitch_text(name.letter, name.octave(pitch))
