"""Chord symbols as MusicXML's `<harmony>` element has them."""

import re
from dataclasses import replace
from fractions import Fraction
from xml.etree.ElementTree import Element

from motivic.formats.musicxml.values import number
from motivic.formats.notation.measures import Signature
from motivic.music import Chord, Key
from motivic.music.chord import Tone, parse_quality, qualities, without
from motivic.music.note import Spelling

_KIND_QUALITIES = {
    "major": "",
    "minor": "m",
    "dominant": "7",
    "minor-seventh": "m7",
    "major-seventh": "maj7",
    "major-sixth": "6",
    "minor-sixth": "m6",
    "diminished": "dim",
    "diminished-seventh": "dim7",
    "half-diminished": "m7b5",
    "augmented": "aug",
    "augmented-seventh": "7#5",
    "major-minor": "m(maj7)",
    "dominant-ninth": "9",
    "minor-ninth": "m9",
    "major-ninth": "maj9",
    "dominant-11th": "11",
    "minor-11th": "m11",
    "major-11th": "maj11",
    "dominant-13th": "13",
    "minor-13th": "m13",
    "major-13th": "maj13",
    "suspended-fourth": "sus4",
    "suspended-second": "sus2",
    "power": "5",
}
KINDS = dict(zip(_KIND_QUALITIES, qualities(*_KIND_QUALITIES.values()).values(), strict=True))
#: Kinds that are read but never written. The last three are outside the standard.
_OTHER_KINDS = {
    "Neapolitan": "",
    "Italian": "no5add#6",
    "French": "no5add#4add#6",
    "German": "add#6",
    "Tristan": "no3no5add#4add#6add#9",
    "pedal": "no3no5",
    "dominant-seventh": "7",
    "augmented-ninth": "9#5",
    "minor-major": "m(maj7)",
}
_ROMAN = ("I", "II", "III", "IV", "V", "VI", "VII")
_NUMERAL = re.compile(r"([b#]?)([1-7]|(?i:VII|VI|IV|V|III|II|I))([o°ø0+]?)([0-9]{0,2})")


def read_harmony(harmony: Element, start: Fraction, signature: Signature | None) -> Chord | None:
    """The chord at written pitch, or None for an unknown kind. Numerals are read in the key."""
    kind = (harmony.findtext("kind") or "").strip()
    root = _spelling(harmony, "root")
    if numeral := root is None and (
        harmony.findtext("function") or harmony.findtext("numeral/numeral-root")
    ):
        fifths, mode = signature or (0, None)
        key = Key(fifths, mode or "major")
        if (stated := harmony.find("numeral/numeral-key")) is not None:
            is_minor = "minor" in stated.findtext("numeral-mode", "")
            key = Key(int(number(stated, "numeral-fifths", 0)), "minor" if is_minor else "major")
        root, kind = _numbered(numeral.strip(), kind, key)
        root = root and Spelling(root.fifths + 7 * int(number(harmony, "numeral/numeral-alter", 0)))
        if root is None or abs(root.alter) > 2:
            return None
    if kind == "none":
        return Chord(start)
    shown = next((element.get("text", "") for element in harmony.iter("kind")), "")
    quality = _OTHER_KINDS.get(kind, shown if kind in ("", "other") else kind)
    tones = KINDS.get(kind) or parse_quality(quality[:80])
    if root is None or tones is None:
        return None
    if kind == "other" and not shown and harmony.find("degree") is not None:
        tones = frozenset()
    for element in harmony.findall("degree")[:20]:
        degree = int(number(element, "degree-value", 0))
        alter = int(number(element, "degree-alter", 0))
        action = (element.findtext("degree-type") or "").strip()
        if action == "subtract":
            tones = without(tones, degree)
        elif 1 < degree <= 13 and abs(alter) <= 2:
            tone = Tone(degree, alter + plain_alter(degree))
            if action == "alter":
                before = next((t.alter for t in tones if t.degree == degree), plain_alter(degree))
                tone, tones = Tone(degree, before + alter), without(tones, degree)
            tones |= {Tone(degree, max(-2, min(tone.alter, 2)))}
    chord = Chord(start, root, tones)
    bass = _spelling(harmony, "bass")
    inversion = int(number(harmony, "inversion", 0))
    if bass is None and 0 < inversion < len(chord.spellings):
        bass = chord.spellings[inversion]
    return replace(chord, bass=None if bass == root else bass)


def _numbered(numeral: str, kind: str, key: Key) -> tuple[Spelling | None, str]:
    """The root and kind of a Roman or Nashville numeral, such as `bVII`, `ii65`, `V7/V` or `4`."""
    numeral, _, target = numeral.partition("/")
    if target and (tonic := _numbered(target[:8], "none", key)[0]):
        key = Key(tonic.fifths - 3, "minor") if target.islower() else Key(tonic.fifths)
    if not (match := _NUMERAL.fullmatch(numeral)):
        return None, kind
    sign, name, mark, figures = match.groups("")
    degree = int(name) if name.isdecimal() else _ROMAN.index(name.upper()) + 1
    if kind in ("", "none"):
        triad = {"o": "dim", "°": "dim", "+": "aug"}.get(mark, "m" if name.islower() else "")
        is_seventh = figures in ("7", "65", "43", "42", "2")
        kind = "m7b5" if mark in ("ø", "0") else triad + "7" * is_seventh or "major"
    # The scale's notes are seven neighbours on the line of fifths. A flat counts from major.
    lowest = (key.tonic.fifths if sign == "b" else key.fifths) - 1
    fifths = lowest + (key.tonic.fifths + 2 * (degree - 1) - lowest) % 7
    is_raised = key.mode == "minor" and degree == 7 and ("dim" in kind or kind == "m7b5")
    return Spelling(fifths + 7 * {"b": -1, "#": 1}.get(sign, is_raised)), kind


def plain_alter(degree: int) -> int:
    """MusicXML counts an added degree's alteration from a dominant chord, whose seventh is flat."""
    return -1 if degree == 7 else 0


def _spelling(harmony: Element, name: str) -> Spelling | None:
    if (named := harmony.find(name)) is None:
        return None
    step = named.findtext(f"{name}-step", "").strip().upper()
    alter = int(number(named, f"{name}-alter", 0))
    if len(step) != 1 or step not in "ABCDEFG" or abs(alter) > 2:
        return None
    return Spelling(Spelling.parse(step).fifths + 7 * alter)
