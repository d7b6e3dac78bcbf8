"""Which notes suit the chords, slot by slot, given how long each note lasts."""

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from motivic.arrays import Bools, Ints
from motivic.concepts.grid import Grid
from motivic.concepts.symbols import HOLD, SLOTS
from motivic.harmony.scales import chord_scale
from motivic.melody.decoding.rules import Priority, Violations
from motivic.music import Chord, Key, value_at
from motivic.music.tune import ZERO

_CLASSES = frozenset(range(12))


class ChordScales(NamedTuple):
    """The chords over a grid.

    A note that starts at most an eighth before a chord and is held into it is *pushed*, and belongs
    to that chord. A pushed note, or one longer than a quarter, must be a tone of its chord. No note
    may contradict a chord that it sounds under.
    """

    #: (slots, 12) The chord's tones. With no chord, all are False.
    tones: Bools
    #: (slots, 12) The pitch classes that contradict the chord.
    clashes: Bools
    #: (slots,) Where the next chord starts, if a note here could be pushed. Otherwise the slot.
    ahead: Ints
    #: (slots,) The last slot at which a note that starts here can end without being long.
    short_until: Ints
    #: (slots, 12) The priority up to which the grid's own melody breaks these rules nearby.
    excused: Violations

    @classmethod
    def of(
        cls, grid: Grid, keys: Sequence[tuple[Fraction, Key]], chords: Sequence[Chord]
    ) -> "ChordScales":
        """If the grid holds a melody, what that does is allowed where it does it."""
        ticks, slots = np.array(grid.slot_ticks), np.arange(len(grid.symbols))
        starts = np.array([grid.slots_between(c.start, c.start).start for c in chords], np.int64)
        rows = [
            _rows(value_at(keys, c.start), Chord(ZERO, c.root, c.tones, c.bass)) for c in chords
        ]
        index = starts.searchsorted(slots, "right")
        tones, clashes = np.array([np.zeros((2, 12), bool), *rows]).swapaxes(0, 1)[:, index]
        following = np.append(starts, len(slots))[index]
        near = np.append(ticks, np.inf)[following] - ticks <= grid.resolution / 2
        short_until = np.append(ticks, grid.ticks[-1]).searchsorted(
            ticks + grid.resolution, "right"
        )
        excused = np.zeros(tones.shape, np.uint8)
        scales = cls(tones, clashes, np.where(near, following, slots), short_until - 1, excused)

        broken = scales.violations(grid.symbols[None])[grid.onsets, 0, grid.pitches % 12]
        for note in np.flatnonzero(broken).tolist():
            onset = grid.onsets[note]
            around = excused[max(onset - SLOTS, 0) : onset + SLOTS, grid.pitches[note] % 12]
            np.maximum(around, broken[note], out=around)
        return scales

    def violations(self, rhythms: Ints) -> Violations:
        """(slots, rhythms, 12) The priority that a note of each pitch class would break.

        The note lasts until the next slot of its row of `rhythms` that is not a hold.
        """
        count = rhythms.shape[1]
        slots = np.arange(count)[:, None]
        events = np.where(rhythms.T[1:] != HOLD, slots[1:], count)
        ends = np.full((count, len(rhythms)), count)
        ends[:-1] = np.minimum.accumulate(events[::-1])[::-1]
        pushed = (self.ahead[:, None] > slots) & (ends > self.ahead[:, None])
        under = np.where(pushed, self.ahead[:, None], slots)
        exposed = pushed | (ends > self.short_until[:, None])
        outside = self.tones < self.tones.any(1, keepdims=True)
        clashing = np.vstack([np.zeros(12, np.int32), self.clashes.cumsum(0, np.int32)])
        unsuited = (outside[under] & exposed[..., None]) | (clashing[ends] > clashing[under])
        table = np.maximum(
            np.uint8(Priority.CHORDS) * unsuited, np.uint8(Priority.KEY) * self.clashes[under]
        )
        return table * (table > self.excused[:, None])

    def suit_holding(self, onsets: Ints, pitch_classes: Ints, slot: int) -> Bools:
        """Whether some notes that started at `onsets` may still sound at a slot."""
        ahead = self.ahead[onsets]
        pushed = (onsets < ahead) & (ahead <= slot)
        tones = self.tones[np.where(pushed, ahead, onsets)]
        outside = tones.any(1) > tones[np.arange(len(tones)), pitch_classes]
        exposed = pushed | (slot >= self.short_until[onsets])
        unsuited = outside & exposed | self.clashes[slot, pitch_classes]
        return ~unsuited | (self.excused[onsets, pitch_classes] > 0)

    def scale(self, key: Bools) -> Bools:
        """(slots, 12) A scale for each beat, with the tones of the chords that a note may be in."""
        return key.repeat(SLOTS, 0) | self.tones | self.tones[self.ahead]


def with_leading_note(scales: Bools, grid: Grid, key: Key, last_beat: int) -> Bools:
    """(beats, 12) Scales in which a minor key has its leading note for a bar before a last note."""
    scales, tonic = scales.copy(), key.tonic.pitch_class
    if key.mode == "minor":
        cadence = slice(max(last_beat - grid.places[last_beat], 0), last_beat + 1)
        scales[cadence, tonic - 1], scales[cadence, tonic - 2] = True, False
    return scales


@lru_cache(maxsize=1024)
def _rows(key: Key, chord: Chord) -> Bools:
    """(2, 12) A chord's tones, and the pitch classes that contradict it."""
    allowed = chord_scale(key, chord, added=_CLASSES)
    return np.array([[(c in chord.pitch_classes), c not in allowed] for c in range(12)]).T
