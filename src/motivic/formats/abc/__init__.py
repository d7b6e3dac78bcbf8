"""ABC notation, after version 2.1 of its standard."""

from motivic.formats.abc.read import parse, split
from motivic.formats.abc.write import render

__all__ = ["parse", "render", "split"]
