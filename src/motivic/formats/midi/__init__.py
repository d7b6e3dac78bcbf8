"""Standard MIDI Files."""

from typing import TYPE_CHECKING

from motivic import lazy

if TYPE_CHECKING:
    from motivic.formats.midi.read import parse
    from motivic.formats.midi.write import render

__all__ = ["parse", "render"]

__getattr__ = lazy.exports(
    __name__,
    {
        "parse": "read",
        "render": "write",
    },
)
