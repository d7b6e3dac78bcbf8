"""MusicXML, plain or compressed."""

from motivic.formats.musicxml.read import parse

__all__ = ["parse"]
