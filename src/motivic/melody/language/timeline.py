"""What is known of each slot of a tune before its notes are: time, meter, key and chords."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, lru_cache

import numpy as np

from motivic.arrays import Bools, Ints
from motivic.concepts.grid import Grid
from motivic.concepts.symbols import SLOTS
from motivic.music import Bar, Chord, Key, Meter

#: Units of `Timeline.time` in a quarter note.
QUARTER = 12
#: Units of `Timeline.bar_time` in a bar of any meter.
BAR = 96
NO_ROOT = 12
#: A distance in time that stands for "never".
NEVER = 1 << 20

# In `Timeline.meter` and `Timeline.mode`, 0 stands for any other.
_METERS = (None, *map(Meter.parse, "4/4 2/2 2/4 3/4 3/8 6/8 9/8 12/8 6/4 3/2 4/2".split()))
_MODES = (None, "major", "minor", "dorian", "mixolydian")


@dataclass(frozen=True, eq=False)
class Timeline:
    """Every array has one entry a slot. They are narrow, since training keeps a whole corpus."""

    usable: Bools
    time: Ints
    bar_time: Ints
    meter: Ints
    #: The time since the barline.
    position: Ints
    #: The slot's index in its beat, plus 6 in a dotted beat.
    subdivision: Ints
    #: The whole beats that follow in the bar.
    beats_left: Ints
    #: The pitch class of the key signature's major tonic.
    signature: Ints
    tonic: Ints
    mode: Ints
    #: The chord's root as a pitch class, and its tones with one bit for each pitch class.
    root: Ints
    tones: Ints
    #: The time at which the last bar ends.
    end: int

    @classmethod
    def of(
        cls,
        grid: Grid,
        bars: Sequence[Bar],
        keys: Sequence[tuple[Fraction, Key]],
        chords: Sequence[Chord] = (),
    ) -> "Timeline":
        # An unusable slot takes the time of the slot before it.
        quarters = np.maximum.accumulate(np.array(grid.ticks, float)) / grid.resolution
        quarters, end = quarters[:-1], quarters[-1]

        def in_force(starts: Sequence[Fraction], values: Sequence[object]) -> Ints:
            latest = np.searchsorted([float(start) for start in starts], quarters + 1e-6) - 1
            return np.array(values, "i2")[np.maximum(latest, 0)].T

        bar = grid.bar.repeat(SLOTS)
        since = quarters - np.array([float(each.start) for each in bars])[bar]
        length = np.array([4 * each.meter.numerator / each.meter.denominator for each in bars])[bar]
        meter = np.array([_index(_METERS, each.meter) for each in bars], "i1")[bar]
        signature, tonic, mode = in_force(
            [start for start, _ in keys],
            [(k.fifths * 7 % 12, k.tonic.pitch_class, _index(_MODES, k.mode)) for _, k in keys],
        )
        root, tones = in_force(
            [Fraction(0), *(chord.start for chord in chords)],
            [(NO_ROOT, 0), *(_root_and_tones(c.root, c.tones, c.bass) for c in chords)],
        )
        return cls(
            usable=grid.usable,
            time=np.rint(quarters * QUARTER).astype("i4"),
            bar_time=(bar * BAR + np.minimum(np.rint(since / length * BAR), BAR - 1)).astype("i4"),
            meter=meter,
            position=np.rint(since * QUARTER).astype("i2"),
            subdivision=(grid.dotted[:, None] * SLOTS + np.arange(SLOTS)).astype("i1").ravel(),
            beats_left=(grid.places - grid.place - 1).astype("i2").repeat(SLOTS),
            signature=signature,
            tonic=tonic,
            mode=mode,
            root=root,
            tones=tones,
            end=round(end * QUARTER),
        )

    def __len__(self) -> int:
        return len(self.time)

    @cached_property
    def bar(self) -> Ints:
        return self.bar_time // BAR

    @cached_property
    def barlines(self) -> Ints:
        """The first slot of each bar, and then the number of slots."""
        return self.bar.searchsorted(np.arange(self.bar[-1] + 2))

    def time_at(self, slot: int) -> int:
        """The time of a slot, or of the end."""
        return int(self.time[slot]) if slot < len(self) else self.end

    def without_chords(self) -> "Timeline":
        return replace(self, root=np.full_like(self.root, NO_ROOT), tones=np.zeros_like(self.tones))

    def without_mode(self) -> "Timeline":
        return replace(self, mode=np.zeros_like(self.mode))

    def following(self, slots: Ints) -> tuple[Ints, Ints]:
        """For each slot: the first of `slots` from it on and the time to it, or -1 and `NEVER`."""
        found = np.append(slots, -1)[slots.searchsorted(np.arange(len(self)))]
        return found, np.where(found < 0, NEVER, self.time[found] - self.time)


def _index(known: Sequence[object], value: object) -> int:
    return known.index(value) if value in known else 0


@lru_cache(maxsize=1024)
def _root_and_tones(*chord: object) -> tuple[int, int]:
    classes = Chord(Fraction(0), *chord).pitch_classes  # type: ignore[arg-type]
    return classes[0] if classes else NO_ROOT, sum(1 << pitch_class for pitch_class in classes)
