"""Keeps a tune's words through a variation: each note keeps its syllable, and its stress."""

from dataclasses import replace

import numpy as np

from motivic.arrays import Ints
from motivic.melody.lyrics.prosody import metrical_level
from motivic.melody.source import Source
from motivic.music import Change, Note, Tune


def metrical_levels(source: Source) -> Ints:
    """(slots,) How strong each slot's place in its bar is."""
    grid, bars = source.grid, source.tune.bars
    of_slot = (bars[index] for index in grid.bar.repeat(len(grid.symbols) // grid.beats).tolist())
    places = zip(of_slot, grid.slot_ticks, strict=True)
    return np.array([metrical_level(bar.meter, grid.times[t] - bar.start) for bar, t in places])


def with_words(tune: Tune, notes: tuple[Note, ...], change: Change) -> Tune:
    """The tune with new notes. If they are as many as before, they take its syllables in order."""
    if not tune.lyrics or len(notes) != len(tune.notes):
        return tune.with_notes(notes, change)
    moved = {old.start: new.start for old, new in zip(tune.notes, notes, strict=True)}
    lyrics = tuple(each._replace(start=moved.get(each.start, each.start)) for each in tune.lyrics)
    return replace(tune, notes=notes, lyrics=lyrics, change=change)
