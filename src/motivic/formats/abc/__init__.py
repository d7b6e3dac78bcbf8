"""ABC notation, after version 2.1 of its standard."""

from typing import TYPE_CHECKING

from motivic import lazy

if TYPE_CHECKING:
    from motivic.formats.abc.read import parse, split
    from motivic.formats.abc.write import render

__all__ = ["parse", "render", "split"]

__getattr__ = lazy.exports(
    __name__,
    {
        "parse": "read",
        "split": "read",
        "render": "write",
    },
)
