"""MusicXML's values: numbers, the names of note lengths, and its scale of loudness."""

import re
from fractions import Fraction
from functools import lru_cache
from xml.etree.ElementTree import Element

from motivic.errors import ReadError
from motivic.io.text import quoted

_NAMES = "maxima long breve whole half quarter eighth 16th 32nd 64th 128th 256th 512th 1024th"
#: Each note type's length in quarter notes.
TYPES = {name: Fraction(32, 2**index) for index, name in enumerate(_NAMES.split())}
#: The `dynamics` attribute is a percentage of this MIDI velocity.
FORTE = 90


def dotted(value: Fraction, dots: int) -> Fraction:
    return value * (2 - Fraction(1, 2 ** min(dots, 8)))


@lru_cache(maxsize=1024)
def decimal(text: str | None) -> Fraction | None:
    """A number of sensible size, or None for any other text."""
    match = re.fullmatch(
        r"\s*([+-]?(?:[0-9]{1,24}(?:\.[0-9]{0,18})?|\.[0-9]{1,18}))\s*", text or ""
    )
    return Fraction(match[1]) if match else None


def number(element: Element, path: str, default: int | None = None) -> Fraction:
    """The number in a child element. Without a default it must be there."""
    text = element.findtext(path)
    if (value := decimal(text)) is not None:
        return value
    if default is not None:
        return Fraction(default)
    cause = f"has no <{path}>" if text is None else f"has {quoted(text)} for its <{path}>"
    raise ReadError(f"a <{element.tag}> {cause}")
