"""The ABC text of notes, keys, tempos and words, for a new file or for new bars in an old one."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise

from motivic.formats.abc.fields import ACCIDENTALS
from motivic.formats.notation.layout import Item, beam_groups
from motivic.formats.notation.rhythm import note_value
from motivic.io.text import one_line
from motivic.music import Key, Meter

SIGNS = {alter: sign for sign, alter in ACCIDENTALS.items()}
#: The broken rhythm that makes one note so many times as long as the next.
_ARROWS = {Fraction(3): ">", Fraction(1, 3): "<"}


@dataclass(slots=True)
class Style:
    """How a file spells the things that ABC has several spellings for."""

    #: The length of half a unit.
    half: str = "/"
    #: Whether `A3/2B/` is written `A>B`.
    broken_rhythm: bool = False
    #: Whether any notes are beamed, and whether a space parts those that can't be.
    beamed: bool = True
    spaced: bool = True
    #: Whether two notes are typed without a space between them: by the meter, the second one's
    #: time in the bar, and whether both are short enough for a beam.
    joins: dict[tuple[Meter, Fraction, bool], bool] = field(default_factory=dict)
    #: Whether a chord is `[C2E2]` and not `[CE]2`.
    lengths_in_chords: bool = False
    barline: str = " | "
    bars_per_line: int = 4

    def gap(self, meter: Meter, time: Fraction, *, can_beam: bool, shares_beam: bool) -> str:
        """What stands between two notes or rests. `shares_beam` is the usual way to print them."""
        is_joined = shares_beam and self.beamed if can_beam else not self.spaced
        if self.joins:
            beamed_here = self.joins.get((meter, time, True), is_joined)
            usual = beamed_here and (can_beam or is_joined)
            is_joined = self.joins.get((meter, time, can_beam), usual)
        return "" if is_joined else " "


@dataclass(slots=True)
class Printed:
    """A note, chord or rest of a layout, with the text that goes with it."""

    item: Item
    #: The length of a plain note, in quarter notes.
    unit: Fraction
    #: Each note's accidental, letter and octave. Empty for a rest.
    pitches: Sequence[str]
    #: Inline fields; then chord symbols, decorations and grace notes; and the ends of slurs.
    fields: str = ""
    before: str = ""
    after: str = ""
    #: Which notes of a chord are tied to the next, if that is not all or none as the item says.
    ties: Sequence[bool] = ()


def typeset(notes: Sequence[Printed], style: Style, around: Sequence[Item] = ()) -> str:
    """The text of a run of notes. If the run cuts a tuplet, `around` has all of its items."""
    items = [note.item for note in notes]
    beam_starts = {id(beam[0]) for beam in beam_groups(items)}
    in_tuplet = Counter((i.barline, i.piece.tuplet) for i in around or items if i.piece.tuplet)
    lengths = [length_text(note.item.piece.written, note.unit, style.half) for note in notes]
    arrows = dict(_broken_pairs(notes)) if style.broken_rhythm else {}
    for index in arrows:
        mean = (items[index].piece.written + items[index + 1].piece.written) / 2
        lengths[index] = lengths[index + 1] = length_text(mean, notes[index].unit, style.half)

    texts = []
    for index, (note, item) in enumerate(zip(notes, items, strict=True)):
        piece, text = item.piece, ""
        if index and index - 1 not in arrows:
            last, is_beamed = items[index - 1], id(item) not in beam_starts
            can_beam = bool(item.note and last.note and piece.flags and last.piece.flags)
            if can_beam and (piece.tuplet or last.piece.tuplet):
                text = "" if is_beamed and style.beamed else " "
            else:
                text = style.gap(item.meter, piece.start, can_beam=can_beam, shares_beam=is_beamed)
        text += note.fields
        if (tuplet := piece.tuplet) and piece.start == tuplet.start:
            numbers = f"({tuplet.actual}:{tuplet.normal}:{in_tuplet[item.barline, tuplet]}"
            text += "(3" if numbers == "(3:2:3" else numbers
        tie = "-" * item.starts_tie
        if len(note.pitches) > 1:
            inner, outer = (lengths[index], "") if style.lengths_in_chords else ("", lengths[index])
            ties = note.ties or [False] * len(note.pitches)
            members = (p + inner + "-" * tied for p, tied in zip(note.pitches, ties, strict=True))
            body, tie = f"[{''.join(members)}]{outer}", "" if note.ties else tie
        elif note.pitches:
            body = note.pitches[0] + lengths[index]
        else:
            is_whole_bar = piece.duration == item.meter.length and not note_value(piece.duration)
            body = "Z" if is_whole_bar else "z" + lengths[index]
        texts.append(text + note.before + body + tie + note.after + arrows.get(index, ""))
    return "".join(texts)


def _broken_pairs(notes: Sequence[Printed]) -> Iterator[tuple[int, str]]:
    """The index and arrow of each dotted pair whose lengths would otherwise be fractions."""
    free = 0
    for index, (note, following) in enumerate(pairwise(notes)):
        first, second = note.item.piece, following.item.piece
        if (
            index < free
            or first.tuplet
            or second.tuplet
            or not (note.pitches and following.pitches)
        ):
            continue
        arrow = _ARROWS.get(first.duration / second.duration)
        is_short = min(first.duration, second.duration) < note.unit == following.unit
        total = first.duration + second.duration
        on_beat = first.start % (Fraction(3, 2) if note.item.meter.beats[0] == 1.5 else total) == 0
        if arrow and is_short and on_beat and not note.item.starts_tie:
            free = index + 2
            yield index, arrow


def pitch_text(letter: str, octave: int) -> str:
    """A note without its accidental and length: C in octave 6 is `c'`."""
    return letter.lower() + "'" * (octave - 5) if octave > 4 else letter + "," * (4 - octave)


@lru_cache(maxsize=4096)
def length_text(length: Fraction, unit: Fraction, half: str = "/") -> str:
    """A length in quarter notes, as it follows a note."""
    count, divisor = (length / unit).as_integer_ratio()
    if divisor == 1:
        return str(count) if count > 1 else ""
    if count == 1:
        return half if divisor == 2 else f"/{divisor}"
    return f"{count}/{divisor}"


def key_text(key: Key) -> str:
    return f"{key.tonic}" + {"major": "", "minor": "m"}.get(key.mode, key.mode[:3])


def tempo_text(tempo: float, meter: Meter) -> str:
    """The tempo in the meter's beats where that is a whole number, and otherwise in quarters."""
    beat = meter.beats[0]
    if round(tempo / beat, 2) % 1:
        beat = Fraction(1)
    return f"{beat.numerator}/{4 * beat.denominator}={round(tempo / float(beat), 2):g}"


def field_text(text: str) -> str:
    """A title or name, escaped so that it reads back as it is."""
    return re.sub(r"[\\%]|&(?=#?\w+;)", r"\\\g<0>", one_line(text))
