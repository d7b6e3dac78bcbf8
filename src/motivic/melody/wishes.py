"""What a melody must and should do, as a weight for every symbol at every slot.

A weight of 1 leaves the choice to the network, and 0 forbids it. The ranks between are so far
apart that a wish gives way only to the kept concept or to a higher wish, never to the network.
"""

from copy import copy

import numpy as np

from motivic.arrays import Bools, Floats, Ints
from motivic.concepts.pitch_window import PitchWindow
from motivic.concepts.repeats import Repeats
from motivic.concepts.symbols import HOLD, PITCH, REST, SLOTS
from motivic.melody.source import Source

MUST = 0.0
KEY = 1e-95
RANGE = 1e-80
JOINS = 1e-72
CHORDS = 1e-65
ENDING = 1e-50
REPEATS = 1e-20

#: Semitones that a melody may go past its source's highest and lowest notes.
_MARGIN = 3
WIDEST_MARGIN = 5


def near_range(low: int, high: int) -> tuple[int, int]:
    """A source's range with some room, and more around a very narrow one."""
    margin = WIDEST_MARGIN if high - low < 5 else _MARGIN
    return max(low - margin, 0), min(high + margin, 127)


class Wishes:
    """Weights over the symbols in play: hold, rest, and the MIDI pitches `low` to `high`."""

    def __init__(self, usable: Bools, low: int, high: int) -> None:
        self.pitches = np.arange(low, high + 1)
        self.symbols: Ints = np.array([HOLD, REST, *range(PITCH + low, PITCH + high + 1)])
        self.weights: Floats = np.ones((len(usable), len(self.symbols)))
        self.weights[0, HOLD] = MUST
        self.weights[~usable, REST:] = MUST

    def copy(self) -> "Wishes":
        twin = copy(self)
        twin.weights = self.weights.copy()
        return twin

    def only_pitches(
        self, wanted: Bools, rank: float, slots: Ints | Bools | slice = slice(None)
    ) -> None:
        """Ask that any note starting at `slots` has one of the wanted pitches."""
        weights = self.weights[slots, PITCH:]
        self.weights[slots, PITCH:] = np.minimum(weights, np.where(wanted, 1, rank))

    def fix(self, slots: Bools, symbols: Ints, rank: float) -> None:
        """Ask for exactly these symbols at the marked slots."""
        if slots.any():
            wanted = (self.symbols == symbols[:, None]) | ~slots[:, None]
            np.minimum(self.weights, np.where(wanted, 1, rank), out=self.weights)

    def lock(self, slots: Bools, symbols: Ints) -> None:
        """Set the symbols at the marked slots, whatever was wished for them before."""
        self.weights[slots] = self.symbols == symbols[slots, None]

    def discourage(self, symbols: Ints, nats: float) -> None:
        """Lean a little away from one symbol at each of the first slots."""
        self.weights[: len(symbols)][self.symbols == symbols[:, None]] *= np.exp(-nats)

    def toward_chords(self, tones: Floats, nats: float) -> "Wishes":
        """A copy that leans toward each beat's chord tones, at its start."""
        if not (nats and tones.any()):
            return self
        twin, discords = self.copy(), tones[:, self.pitches % 12] < tones.max(1, keepdims=True)
        twin.weights[::SLOTS, PITCH:] *= np.exp(-nats * discords)
        return twin

    def in_key(self, palette: Bools) -> None:
        """Ask for pitch classes, given for each beat or once for all."""
        by_beat = self.weights.reshape(-1, SLOTS, len(self.symbols))[..., PITCH:]
        wanted = palette.take(self.pitches % 12, -1)[..., None, :]
        np.minimum(by_beat, np.where(wanted, 1, KEY), out=by_beat)

    def end_on(self, pitch: int, slot: int, rank: float) -> None:
        """Ask for one pitch from a slot on."""
        self.only_pitches(self.pitches == pitch, rank, slice(slot, None))

    def share_pitches(self, repeats: Repeats) -> None:
        """Give tied slots the pitch wishes of them all."""
        self.weights[:, PITCH:] = repeats.shared(self.weights[:, PITCH:], np.minimum)

    def in_range(self, low: int, high: int) -> None:
        if low > self.pitches[0] or high < self.pitches[-1]:
            self.only_pitches((low <= self.pitches) & (self.pitches <= high), RANGE)

    def in_register(
        self, source: Source, view: PitchWindow, slots: Ints | slice = slice(None)
    ) -> None:
        """Follow the source's octave where the view is too narrow to tell the networks it."""
        if not (view.shows(source.low) and view.shows(source.high)):
            sounding = source.pitches[source.note[slots]]
            self.only_pitches(abs(self.pitches - sounding[:, None]) <= 5, RANGE)
        elif not (view.shows(self.pitches[0]) and view.shows(self.pitches[-1])):
            self.only_pitches(view.shows(self.pitches), REPEATS)
