"""MusicXML's names for note values, and its scale of loudness."""

from fractions import Fraction

_NAMES = "maxima long breve whole half quarter eighth 16th 32nd 64th 128th 256th 512th 1024th"
#: Each note type's length in quarter notes.
TYPES = {name: Fraction(32, 2**index) for index, name in enumerate(_NAMES.split())}
#: The `dynamics` attribute is a percentage of this MIDI velocity.
FORTE = 90


def dotted(value: Fraction, dots: int) -> Fraction:
    return value * (2 - Fraction(1, 2 ** min(dots, 8)))
