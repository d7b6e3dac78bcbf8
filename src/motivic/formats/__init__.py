"""Reading and writing tunes as MIDI, MusicXML and ABC, and reading chord charts."""

from typing import TYPE_CHECKING

from motivic import lazy

if TYPE_CHECKING:
    from motivic.analysis.extract import to_tune
    from motivic.formats.detection import detect
    from motivic.formats.reading import naming, parse, parse_score, played, read, read_score
    from motivic.formats.writing import FORMATS, format_named, render, write
    from motivic.io.files import save

__all__ = [
    "FORMATS",
    "detect",
    "format_named",
    "naming",
    "parse",
    "parse_score",
    "played",
    "read",
    "read_score",
    "render",
    "save",
    "to_tune",
    "write",
]

__getattr__ = lazy.exports(
    __name__,
    {
        "FORMATS": "writing",
        "format_named": "writing",
        "render": "writing",
        "write": "writing",
        "detect": "detection",
        "parse": "reading",
        "parse_score": "reading",
        "played": "reading",
        "read": "reading",
        "read_score": "reading",
        "naming": "reading",
        "to_tune": "reading",
        "save": "writing",
    },
)
