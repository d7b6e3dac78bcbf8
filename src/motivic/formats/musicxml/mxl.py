"""Writing compressed MusicXML."""

from motivic.formats.musicxml import write
from motivic.formats.musicxml.document import compressed
from motivic.music import Tune


def render(tune: Tune) -> bytes:
    """An .mxl file. If the tune came from one, all else in that archive stays."""
    return compressed(write.render(tune), tune.source.data if tune.source else b"")
