"""Immutable musical values. Times are exact fractions of a quarter note from the first barline."""

from motivic.music.chord import Chord
from motivic.music.key import Key, estimate_key
from motivic.music.lyrics import Syllable
from motivic.music.meter import Bar, Meter
from motivic.music.note import Note
from motivic.music.track import Event, Track
from motivic.music.tune import Change, Tune, value_at

__all__ = [
    "Bar",
    "Change",
    "Chord",
    "Event",
    "Key",
    "Meter",
    "Note",
    "Syllable",
    "Track",
    "Tune",
    "estimate_key",
    "value_at",
]
