"""MusicXML, plain or compressed."""

from motivic.formats.musicxml.read import parse
from motivic.formats.musicxml.write import render

__all__ = ["parse", "render"]
