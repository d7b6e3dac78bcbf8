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
    #: A stable name, such as the file's path within its folder.
    name: str
    title: str
    symbols: NDArray[np.uint8]  # beats x 6
    conditioning: NDArray[np.uint8]  # beats x CONDITIONING_SIZE
    #: For each beat, the first beat of its bar.
    bar: NDArray[np.int32]

    @classmethod
    def of(cls, tune: Tune, name: str = "") -> "Piece":
        grid = Grid.of(tune.bars, tune.notes)
        conditioning = beat_conditioning(grid, tune.keys, tune.chords)
        mark_ending(conditioning, grid)
        keep = _beats_to_keep(grid)
        symbols, bar = grid.symbols.reshape(-1, SLOTS)[keep], grid.bar[keep]
        starts = np.searchsorted(bar, bar).astype(np.int32)
        return cls(
            name, tune.title, symbols.astype(np.uint8), conditioning[keep].astype(np.uint8), starts
        )

    @property
    def pitches(self) -> Ints:
        return self.symbols[self.symbols >= PITCH].astype(np.int64) - PITCH

    @property
    def moves(self) -> list[int]:
        """The intervals other than unisons, plus 128 because Python hashes -1 like -2."""
        return [step + 128 for step in np.diff(self.pitches).tolist() if step]

    @property
    def fingerprint(self) -> str:
        """A hash of the intervals. It is the same in any key, and doesn't reveal the notes."""
        return hashlib.sha256(np.diff(self.pitches).astype(np.int8).tobytes()).hexdigest()[:10]


def _beats_to_keep(grid: Grid) -> Bools:
    """Drop the empty bars before the first note, and all but one bar of each interlude."""
    events = grid.symbols.reshape(-1, SLOTS).max(1)
    has_note = np.bincount(grid.bar, events >= PITCH) > 0
    has_event = np.bincount(grid.bar, events > 0) > 0
    kept = (has_event | np.roll(has_note, 1)) & (np.cumsum(has_note) > 0)
    return kept[grid.bar]
