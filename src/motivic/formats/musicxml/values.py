"""MusicXML's values: numbers, note lengths, pitches, syllables, loudness, meters and signs."""

import re
from fractions import Fraction
from functools import lru_cache
from xml.etree.ElementTree import Element

from motivic.errors import ReadError
from motivic.formats.notation.measures import (
    MAX_VERSES,
    Sign,
    Sung,
    ending_numbers,
    sign_named,
    written_meter,
)
from motivic.io.text import one_line, quoted
from motivic.music import Meter
from motivic.music.note import STEPS

_NAMES = "maxima long breve whole half quarter eighth 16th 32nd 64th 128th 256th 512th 1024th"
#: Each note type's length in quarter notes.
TYPES = {name: Fraction(32, 2**index) for index, name in enumerate(_NAMES.split())}
#: The `dynamics` attribute is a percentage of this MIDI velocity.
FORTE = 90
#: The attributes of `<sound>` that change the order of playing.
SOUND_SIGNS = {
    "segno": Sign.SEGNO,
    "coda": Sign.CODA,
    "tocoda": Sign.TO_CODA,
    "fine": Sign.FINE,
    "dacapo": Sign.DA_CAPO,
    "dalsegno": Sign.DAL_SEGNO,
}


def dotted(value: Fraction, dots: int) -> Fraction:
    return value * (2 - Fraction(1, 2 ** min(dots, 8)))


@lru_cache(maxsize=1024)
def decimal(text: str | None) -> Fraction | None:
    """A number of sensible size, or None for any other text."""
    match = re.fullmatch(
        r"\s*([+-]?(?:[0-9]{1,24}(?:\.[0-9]{0,18})?|\.[0-9]{1,18}))\s*", text or ""
    )
    return Fraction(match[1]) if match else None


_whole = lru_cache(Fraction)


def number(element: Element, path: str, default: int | None = None) -> Fraction:
    """The number in a child element. Without a default it must be there."""
    text = element.findtext(path)
    if (value := decimal(text)) is not None:
        return value
    if default is not None:
        return _whole(default)
    cause = f"has no <{path}>" if text is None else f"has {quoted(text)} for its <{path}>"
    raise ReadError(f"a <{element.tag}> {cause}")


def read_pitch(pitch: Element) -> int:
    """The MIDI number of a `<pitch>`. A quarter tone goes to the natural's side."""
    texts = pitch.findtext("step"), pitch.findtext("alter"), pitch.findtext("octave")
    if (found := _pitch(*texts)) is None:
        number(pitch, "octave")  # This raises if the octave is at fault.
        raise ReadError(f"a <pitch> has {quoted((texts[0] or '').strip().upper())} for its <step>")
    return found


@lru_cache(maxsize=1024)
def _pitch(step: str | None, alter: str | None, octave: str | None) -> int | None:
    semitones, octaves = STEPS.get((step or "").strip().upper()), decimal(octave)
    if semitones is None or octaves is None:
        return None
    return 12 * (int(octaves) + 1) + semitones + round(float(decimal(alter) or 0) * 0.999)


def read_lyric(lyric: Element, position: int) -> Sung | None:
    """A note's syllable, counted from 1. Two that are elided are one, with a space between."""
    numbered = re.search(r"[0-9]{1,4}$", lyric.get("number", ""))
    verse = max(int(numbered[0]), 1) if numbered else position
    text = one_line(" ".join(each.text or "" for each in lyric.findall("text")))
    if not text or verse > MAX_VERSES:
        return None
    kinds = [(each.text or "").strip() for each in lyric.findall("syllabic")]
    passes = ending_numbers(only) if (only := lyric.get("time-only")) else frozenset()
    return Sung(text, kinds[-1:] in (["begin"], ["middle"]), verse, passes)


def read_velocity(element: Element) -> int | None:
    percent = decimal(element.get("dynamics"))
    return None if percent is None else max(1, min(round(percent * FORTE / 100), 127))


def read_meter(time: Element) -> Meter | None:
    counts = (re.findall("[0-9]{1,4}", beats.text or "") for beats in time.findall("beats"))
    units = (int(decimal(unit.text) or 0) for unit in time.findall("beat-type"))
    return written_meter([(sum(map(int, c)), unit) for c, unit in zip(counts, units, strict=False)])


def read_tempo(direction: Element) -> Fraction | None:
    """The quarter notes a minute of a `<sound>`, or else of a metronome mark."""
    for sound in direction.iter("sound"):
        if tempo := decimal(sound.get("tempo")):
            return tempo
    for mark in direction.iter("metronome"):
        units = (mark, *mark.findall("beat-unit-tied"))
        beat = sum(
            dotted(value, len(unit.findall("beat-unit-dot")))
            for unit in units
            if (value := TYPES.get((unit.findtext("beat-unit") or "").strip()))
        )
        speed = re.search(r"[0-9]{1,4}([.,][0-9]{1,6})?", mark.findtext("per-minute") or "")
        if beat and speed:
            return beat * Fraction(speed[0].replace(",", "."))
    return None


def read_signs(direction: Element) -> list[Sign]:
    """The jumps and landmarks of a `<sound>`, or else the one that is printed."""
    sound = next(direction.iter("sound"), Element("sound"))
    if signs := [sign for name, sign in SOUND_SIGNS.items() if sound.get(name, "no") != "no"]:
        return signs
    words = " ".join(words.text or "" for words in direction.iter("words"))
    symbols = [each.tag for each in direction.iter() if each.tag in ("segno", "coda")]
    return [sign for text in (words, *symbols) if (sign := sign_named(text))][:1]
