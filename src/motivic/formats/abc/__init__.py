"""ABC notation, after version 2.1 of its standard."""

from motivic.formats.abc.read import parse, split

__all__ = ["parse", "split"]
