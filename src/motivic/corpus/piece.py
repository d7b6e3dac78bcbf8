"""A tune as the few small arrays that training keeps of it."""

import hashlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from motivic.arrays import Bools, Ints
from motivic.concepts.conditioning import beat_conditioning, mark_ending
from motivic.concepts.grid import Grid
from motivic.concepts.symbols import PITCH, SLOTS
from motivic.music import Tune


@dataclass(frozen=True, eq=False)
class Piece:
    #: A name that lasts, such as the file's path within its folder.
    name: str
    title: str
    symbols: NDArray[np.uint8]  # beats x 6
    cues: NDArray[np.uint8]  # beats x CONDITIONING_SIZE
    #: For each beat, the first beat of its bar.
    bar: NDArray[np.int32]

    @classmethod
    def of(cls, tune: Tune, name: str = "") -> "Piece":
        grid = Grid.of(tune.bars, tune.notes)
        cues = beat_conditioning(grid, tune.keys, tune.chords)
        mark_ending(cues, grid)
        keep = _sung(grid)
        symbols, bar = grid.symbols.reshape(-1, SLOTS)[keep], grid.bar[keep]
        starts = np.searchsorted(bar, bar).astype(np.int32)
        return cls(name, tune.title, symbols.astype(np.uint8), cues[keep].astype(np.uint8), starts)

    @property
    def pitches(self) -> Ints:
        return self.symbols[self.symbols >= PITCH].astype(np.int64) - PITCH

    @property
    def moves(self) -> list[int]:
        """The intervals, repeated notes aside. They are raised, as Python hashes -1 like -2."""
        return [step + 128 for step in np.diff(self.pitches).tolist() if step]

    @property
    def fingerprint(self) -> str:
        """The same for any tune with these intervals, and of no use for getting them back."""
        return hashlib.sha256(np.diff(self.pitches).astype(np.int8).tobytes()).hexdigest()[:10]


def _sung(grid: Grid) -> Bools:
    """Which beats to keep: a song's introduction goes, and an interlude shrinks to one bar."""
    events = grid.symbols.reshape(-1, SLOTS).max(1)
    has_note = np.bincount(grid.bar, events >= PITCH) > 0
    has_event = np.bincount(grid.bar, events > 0) > 0
    kept = (has_event | np.roll(has_note, 1)) & (np.cumsum(has_note) > 0)
    return kept[grid.bar]
