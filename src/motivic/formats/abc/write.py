"""Writing a tune as ABC."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache

from motivic.formats.abc import lyrics
from motivic.formats.abc.book import UTF8_DIRECTIVE
from motivic.formats.abc.fields import ACCIDENTALS
from motivic.formats.notation.layout import Item, WrittenBar, lay_out, uses_bass_clef
from motivic.formats.notation.rhythm import Piece, note_value
from motivic.io.text import one_line
from motivic.music import Key, Meter, Syllable, Tune

_UNIT = Fraction(1, 2)
_BARS_A_LINE = 4
_SIGNS = {alter: sign for sign, alter in ACCIDENTALS.items()}


def render(tune: Tune) -> bytes:
    """The melody, with its chords, as an ABC file in UTF-8.

    ABC can only mark things at a note, so one that a chord or tempo falls within is tied there.
    A tempo that falls between eighths waits for the next note instead.
    """
    breaks = [chord.start for chord in tune.chords]
    breaks += [start for start, _ in tune.tempos if start % _UNIT == 0]
    bars = lay_out(tune, breaks=breaks)
    title = re.sub(r"[\\%]|&(?=#?\w+;)", r"\\\g<0>", one_line(tune.title))
    lines = [
        "%abc-2.1",
        UTF8_DIRECTIVE,
        "X:1",
        f"T:{title}",
        f"M:{tune.meter}",
        f"L:{_UNIT / 4}",
        f"Q:{_tempo(tune.tempo, tune.meter)}",
        f"K:{_key(tune.key)}" + " clef=bass" * uses_bass_clef(tune),
    ]
    if tune.program:
        lines.append(f"%%MIDI program {tune.program}")

    tempo, row = tune.tempo, []
    waiting = tempo
    sung: list[Sequence[Syllable]] = []
    for bar in bars:
        marks: dict[Piece, str] = {}
        for item in bar.items:
            waiting = next((t for start, t in item.tempos[::-1] if start <= item.start), waiting)
            if waiting != tempo:
                marks[item.piece] = f"[Q:{_tempo(tempo := waiting, bar.meter)}]"
            waiting = item.tempos[-1][1] if item.tempos else waiting
        sung += [item.lyrics for item in bar.items if item.note]
        row.append(" ".join(_groups(bar, marks, is_first=bar is bars[0])))
        if bar is bars[-1] or (bar.number and bar.number % _BARS_A_LINE == 0):
            lines.append(" | ".join(row) + (" |]" if bar is bars[-1] else " |"))
            lines += lyrics.lines(sung)
            row, sung = [], []
    return "".join(line + "\n" for line in lines).encode()


def _groups(bar: WrittenBar, marks: dict[Piece, str], *, is_first: bool) -> Iterator[str]:
    """A bar's text, in the groups that spaces separate: notes within one are beamed."""
    if bar.shows_meter and not is_first:
        yield f"[M:{bar.meter}]"
    counts = Counter(item.piece.tuplet for item in bar.items if item.piece.tuplet)
    for beam in bar.beams:
        text = ""
        for item in beam:
            if item.key and not (is_first and item is bar.items[0]):
                text += f"[K:{_key(item.key)}]"
            text += marks.get(item.piece, "")
            if item.section:
                text += "[P:" + re.sub(r"[][%\\]", "", one_line(item.section)) + "]"
            if (tuplet := item.piece.tuplet) and item.piece.start == tuplet.start:
                numbers = f"({tuplet.actual}:{tuplet.normal}:{counts[tuplet]}"
                text += "(3" if numbers == "(3:2:3" else numbers
            text += "".join(f'"{chord}"' for chord in item.chords)
            text += f"!{item.dynamic}!" if item.dynamic else ""
            text += "Z" if bar.is_empty and not note_value(bar.meter.length) else _note(item)
        yield text


def _note(item: Item) -> str:
    length = _length(item.piece)
    if item.note is None:
        return "z" + length
    letter, octave = item.name.letter, item.name.octave(item.note.pitch)
    pitch = letter.lower() + "'" * (octave - 5) if octave > 4 else letter + "," * (4 - octave)
    accidental = _SIGNS[item.name.alter] if item.shows_accidental else ""
    return accidental + pitch + length + "-" * item.starts_tie


@lru_cache(maxsize=4096)
def _length(piece: Piece) -> str:
    units = piece.written / _UNIT
    count = str(units.numerator) if units.numerator > 1 else ""
    return count + {1: "", 2: "/2" if count else "/"}.get(
        units.denominator, f"/{units.denominator}"
    )


def _key(key: Key) -> str:
    return f"{key.tonic}" + {"major": "", "minor": "m"}.get(key.mode, key.mode[:3])


def _tempo(tempo: float, meter: Meter) -> str:
    """The tempo in the meter's beats where that is a whole number, and otherwise in quarters."""
    beat = meter.beats[0]
    if round(tempo / beat, 2) % 1:
        beat = Fraction(1)
    return f"{beat.numerator}/{4 * beat.denominator}={round(tempo / float(beat), 2):g}"
