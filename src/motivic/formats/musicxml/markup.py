"""The text of MusicXML's elements, for writing a file and for editing one."""

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from html import escape

from motivic.formats.musicxml.harmony import KINDS, plain_alter
from motivic.formats.musicxml.values import FORTE, TYPES
from motivic.formats.notation.rhythm import Piece, note_value
from motivic.io.text import one_line
from motivic.music import Chord, Key, Meter
from motivic.music.chord import Tone, Tones, nearest_quality
from motivic.music.note import Spelling
from motivic.music.tune import ZERO

ACCIDENTALS = {-2: "flat-flat", -1: "flat", 0: "natural", 1: "sharp", 2: "double-sharp"}
FINAL_BARLINE = '<barline location="right"><bar-style>light-heavy</bar-style></barline>'
_TYPE_NAMES = {length: name for name, length in TYPES.items()}
_NOT_CREATORS = ("rights", "copyright", "encoder", "source")


def element(tag: str, *children: object, **attributes: object) -> str:
    """An element's text. Children and values must already be escaped."""
    opening = tag + "".join(f' {k.replace("_", "-")}="{v}"' for k, v in attributes.items())
    content = "".join(map(str, children))
    return f"<{opening}>{content}</{tag}>" if content else f"<{opening}/>"


def block(tag: str, children: Sequence[str], **attributes: object) -> str:
    """An element with each child on a line of its own."""
    return element(tag, "\n".join(["", *filter(None, children), ""]), **attributes)


def text(words: str) -> str:
    """A user's words as the content or the attribute of an element."""
    return escape(one_line(words))


def decimal_text(value: float | Fraction) -> str:
    return f"{float(value):.15f}".rstrip("0").rstrip(".")


def percent(velocity: int) -> str:
    return f"{100 * velocity / FORTE:.2f}"


def move(divisions: int | Fraction) -> str:
    """What moves the time within a measure forward, or back if negative."""
    if not divisions:
        return ""
    duration = element("duration", decimal_text(abs(float(divisions))))
    return element("forward" if divisions > 0 else "backup", duration)


@lru_cache(maxsize=1024)
def pitch(name: Spelling, number: int) -> str:
    return element("pitch", step(name), element("octave", name.octave(number)))


@lru_cache(maxsize=64)
def voice(name: str) -> str:
    return element("voice", text(name)) if name else ""


def accidental(name: Spelling) -> str:
    return f"<accidental>{ACCIDENTALS[name.alter]}</accidental>"


@lru_cache(maxsize=8)
def ties(tag: str, ends_tie: bool, starts_tie: bool) -> str:
    """A note's `<tie>` elements, which are heard, or its `<tied>` ones, which are printed."""
    return element(tag, type="stop") * ends_tie + element(tag, type="start") * starts_tie


@lru_cache(maxsize=4096)
def value(piece: Piece) -> tuple[str, str, str]:
    """A note's type and dots, its `<time-modification>`, and the end of a tuplet's bracket."""
    shown = note_value(piece.written)
    kind = element("type", _TYPE_NAMES[shown[0]]) + element("dot") * shown[1] if shown else ""
    if not (tuplet := piece.tuplet):
        return kind, "", ""
    counts = element("actual-notes", tuplet.actual), element("normal-notes", tuplet.normal)
    bracket = element("tuplet", type="start") * (piece.start == tuplet.start)
    bracket += element("tuplet", type="stop") * (piece.start + piece.duration == tuplet.end)
    return kind, element("time-modification", *counts), bracket


def syllabic(*, in_word: bool, hyphen: bool) -> str:
    return f"<syllabic>{[['single', 'begin'], ['end', 'middle']][in_word][hyphen]}</syllabic>"


def key(signature: Key) -> str:
    return element("key", element("fifths", signature.fifths), element("mode", signature.mode))


def time(meter: Meter) -> str:
    counts = element("beats", meter.numerator), element("beat-type", meter.denominator)
    return element("time", *counts)


def direction(mark: str, *others: str, placement: str = "above") -> str:
    return element("direction", element("direction-type", mark), *others, placement=placement)


def credited(credits: Sequence[tuple[str, str]]) -> dict[str, str]:
    """Credits as elements, by their tags."""
    found = dict.fromkeys(("creator", "rights", "encoder", "source"), "")
    for role, words in credits:
        if role not in _NOT_CREATORS:
            found["creator"] += element("creator", text(words), type=text(role))
        elif role != "source":
            tag = "rights" if role == "copyright" else role
            found[tag] += element(tag, text(words))
    if sources := [text(words) for role, words in credits if role == "source"]:
        found["source"] = element("source", "; ".join(sources))
    return found


def step(name: Spelling, prefix: str = "") -> str:
    alter = element(f"{prefix}alter", name.alter) if name.alter else ""
    return element(f"{prefix}step", name.letter) + alter


def metronome(tempo: float, meter: Meter) -> str:
    beat = Fraction(2) if meter.denominator == 2 else meter.beats[0]
    value, dots = note_value(beat) or (beat, 0)
    unit = element("beat-unit", _TYPE_NAMES[value]) + element("beat-unit-dot") * dots
    return element("metronome", unit, element("per-minute", round(tempo / beat)))


@lru_cache(maxsize=1024)
def beams(*flags: int) -> list[str]:
    """The beams of each note in a run, from the number of flags that each would have alone."""
    found = []
    for index, (before, own, after) in enumerate(
        zip((0, *flags), flags, (*flags[1:], 0), strict=False)
    ):
        kinds = [["backward hook" if index else "forward hook", "begin"], ["end", "continue"]]
        levels = range(1, own + 1) if len(flags) > 1 else ()
        found.append(
            "".join(element("beam", kinds[before >= n][after >= n], number=n) for n in levels)
        )
    return found


def harmony(chord: Chord, offset: str) -> str:
    return _harmony(chord.root, chord.tones, chord.bass, offset)


@lru_cache(maxsize=1024)
def _harmony(root: Spelling | None, tones: Tones, bass: Spelling | None, offset: str) -> str:
    chord = Chord(ZERO, root, tones, bass)
    if chord.root is None:
        unseen = element("root", element("root-step", "C", text=""))
        return element("harmony", unseen, element("kind", "none", text="N.C."), offset)
    kind = nearest_quality(chord.tones, KINDS)
    added, dropped = sorted(chord.tones - KINDS[kind]), KINDS[kind] - chord.tones
    degrees = []
    for tone in sorted(dropped):
        changed = next((each for each in added if each.degree == tone.degree), None)
        if changed:
            added.remove(changed)
            degrees.append(_degree(Tone(tone.degree, changed.alter - tone.alter), "alter"))
        else:
            degrees.append(_degree(Tone(tone.degree), "subtract"))
    degrees += [_degree(Tone(t.degree, t.alter - plain_alter(t.degree)), "add") for t in added]
    return element(
        "harmony",
        element("root", step(chord.root, "root-")),
        element("kind", kind, text=chord.quality),
        element("bass", step(chord.bass, "bass-")) if chord.bass else "",
        *degrees,
        offset,
    )


def _degree(tone: Tone, action: str) -> str:
    """A change to the chord's kind. It is not printed, since the kind's text has it already."""
    values = {"value": tone.degree, "alter": tone.alter, "type": action}
    children = (element(f"degree-{name}", value) for name, value in values.items())
    return element("degree", *children, print_object="no")
