"""Chord symbols as MusicXML's `<harmony>` element has them."""

from dataclasses import replace
from fractions import Fraction
from xml.etree.ElementTree import Element

from motivic.formats.musicxml.values import number
from motivic.music import Chord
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


def read_harmony(harmony: Element, start: Fraction) -> Chord | None:
    """The chord at written pitch, or None for a Roman numeral or an unknown kind."""
    kind = (harmony.findtext("kind") or "").strip()
    if kind == "none":
        return Chord(start)
    root = _spelling(harmony, "root")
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


def plain_alter(degree: int) -> int:
    """MusicXML counts an added degree's alteration from a dominant chord, whose seventh is flat."""
    return -1 if degree == 7 else 0


def _spelling(harmony: Element, name: str) -> Spelling | None:
    step = (harmony.findtext(f"{name}/{name}-step") or "").strip().upper()
    alter = int(number(harmony, f"{name}/{name}-alter", 0))
    if len(step) != 1 or step not in "ABCDEFG" or abs(alter) > 2:
        return None
    return Spelling(Spelling.parse(step).fifths + 7 * alter)
