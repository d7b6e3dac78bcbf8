"""A vector for each bar of a melody, in a concept's latent space.

Each bar is encoded alone, so equal bars have equal vectors wherever they stand. A concept that
names pitches is encoded from the bar's median pitch, so that it is the same in every key.
"""

from typing import NamedTuple

import numpy as np

from motivic.arrays import Floats, Ints
from motivic.concepts.conditioning import CONDITIONING_SIZE, METER, beat_conditioning
from motivic.concepts.grid import Grid
from motivic.concepts.pitch_window import PitchWindow
from motivic.concepts.symbols import HOLD, PITCH, REST, SLOTS, sounding_pitches
from motivic.melody.vae.model import VaePair
from motivic.music import Key, Tune

#: The beats of a bar that count.
BEATS = 6
_CENTRE = 72
_WINDOW = PitchWindow(_CENTRE)
#: How far a plain beat is from none, and twice as far as from a dotted one.
_METER = 5.0
_BATCH = 2048


class BarSymbols(NamedTuple):
    """A melody's symbols and bars: all that its vectors are made from."""

    symbols: Ints  # beats x 6
    meter: Floats  # beats x the meter's conditioning
    #: The first beat of each bar.
    firsts: Ints
    key: Key

    @classmethod
    def of(cls, tune: Tune) -> "BarSymbols":
        grid = Grid.of(tune.bars, tune.notes)
        firsts = np.flatnonzero(np.diff(grid.bar, prepend=-1))
        return cls(
            grid.symbols.reshape(-1, SLOTS), beat_conditioning(grid)[:, METER], firsts, tune.key
        )

    @property
    def lengths(self) -> Ints:
        return np.minimum(np.diff(self.firsts, append=len(self.symbols)), BEATS)

    def by_bar(self, values: Ints, fill: int = HOLD) -> Ints:
        """(bars, BEATS x 6) Values for each slot, with a short bar filled out."""
        beats = values.reshape(-1, SLOTS).take(self.firsts[:, None] + range(BEATS), 0, mode="clip")
        inside = np.arange(BEATS) < self.lengths[:, None]
        return np.where(inside[..., None], beats, fill).reshape(len(beats), -1)


def bar_vectors(melody: BarSymbols, pair: VaePair) -> Floats:
    """A row for each bar. For each of `BEATS` beats: a number for its kind, and its latent mean."""
    concept, network = pair.concept.for_key(melody.key), pair.extraction
    symbols = melody.symbols.ravel().astype(np.int64)
    # A bar that opens in silence is the same whether or not the rest began before it.
    opening = SLOTS * melody.firsts
    latest = symbols[symbols > HOLD][np.cumsum(symbols > HOLD) - 1]
    symbols[opening] = np.where(latest[opening] == REST, REST, symbols[opening])
    labels = melody.by_bar(concept.extract(symbols))
    if concept.known.names_pitches:
        held = sounding_pitches(symbols)
        held = np.where(held >= PITCH, held, symbols[symbols >= PITCH][0])
        ordered = np.sort(melody.by_bar(held, 999), 1)
        medians = ordered[np.arange(len(opening)), SLOTS * melody.lengths // 2]
        labels[:, 0] = held[opening]
        moved = (labels - medians[:, None] + PITCH + _CENTRE).clip(PITCH, PITCH + 127)
        labels = np.where(labels >= PITCH, moved, labels)
    tokens = _WINDOW.label_tokens(concept)[labels]

    latents = np.zeros((len(opening), BEATS, 1 + network.latent), np.float32)
    for length in np.unique(melody.lengths).tolist():
        bars = np.flatnonzero(melody.lengths == length)
        for batch in np.array_split(bars, len(bars) // _BATCH + 1):
            conditioning = np.zeros((len(batch), length, CONDITIONING_SIZE), np.float32)
            conditioning[..., METER] = melody.meter[melody.firsts[batch, None] + range(length)]
            own = tokens[batch, : SLOTS * length]
            latents[batch, :length, 1:] = network.encode(own, 0 * own, conditioning).mean
            latents[batch, :length, 0] = _METER * (1 - conditioning[..., 0] / 2)
    return latents.reshape(len(opening), -1)
