"""The harmonizer's input and labels: a melody beat by beat, in the key signature of C major."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from motivic.arrays import Bools, Floats, Ints
from motivic.concepts.conditioning import METER, beat_conditioning, in_force
from motivic.concepts.grid import Grid
from motivic.concepts.symbols import PITCH, SLOTS
from motivic.harmony import chord_ids
from motivic.harmony.chord_ids import NO_CHORD
from motivic.harmony.spelling import tonic_chord
from motivic.music import Chord, Key, Tune
from motivic.music.chord import Tone, nearest_quality, qualities

#: The harmonizer's chords are these on each root: chord `12 * i + root` has the quality `i`.
QUALITIES = qualities("", "m", "7", "m7", "maj7", "6", "m6", "dim7", "m7b5", "aug", "sus4", "7sus4")
CHORDS = [
    Chord.parse(f"C{quality}").transposed(root) for quality in QUALITIES for root in range(12)
]
CHORD_IDS = np.array([*map(chord_ids.of_chord, CHORDS)])
#: (chords, 12) A 1 for each chord's pitch classes.
TONES = chord_ids.features(CHORD_IDS)[:, 0]
DIMINISHED = np.array([Tone(5, -1) in chord.tones for chord in CHORDS])
#: Three rows of twelve pitch classes, the meter, and five for density, mode and place in the tune.
FEATURES = 36 + METER.stop + 5


def triad(chord: Chord) -> int:
    """A number for the root, and for major, minor, diminished, augmented or with no third."""
    if chord.root is None:
        return NO_CHORD
    if Tone(3) in chord.tones:
        kind = 3 if Tone(5, 1) in chord.tones and Tone(5) not in chord.tones else 0
    elif Tone(3, -1) in chord.tones:
        kind = 2 if Tone(5, -1) in chord.tones else 1
    else:
        kind = 4
    return 12 * kind + chord.root.pitch_class


TRIADS = np.array([*map(triad, CHORDS)])
SAME_TRIAD = TRIADS[:, None] == TRIADS


def label(chord: Chord) -> int:
    """The nearest of `CHORDS` with the same triad, or `NO_CHORD`."""
    if chord.root is None:
        return NO_CHORD
    kinds = zip(QUALITIES.items(), TRIADS[::12] // 12, strict=True)
    alike = {name: tones for (name, tones), kind in kinds if kind == triad(chord) // 12}
    return 12 * [*QUALITIES].index(nearest_quality(chord.tones, alike)) + chord.root.pitch_class


@dataclass(frozen=True)
class HarmonizerInput:
    """A tune's melody as features for the network, and its own chords as labels."""

    tune: Tune

    @cached_property
    def grid(self) -> Grid:
        return Grid.of(self.tune.bars, self.tune.notes)

    @cached_property
    def tonics(self) -> Ints:
        """(beats,) The major tonic of the key signature."""
        return np.array([7 * key.fifths % 12 for key in self._plain_keys])[self.key]

    @cached_property
    def key(self) -> Ints:
        """(beats,) An index into the tune's keys."""
        return in_force(self.grid, [start for start, _ in self.tune.keys]) - 1

    @cached_property
    def minor(self) -> Bools:
        """(beats,) Whether the key counts as minor."""
        return np.array([key.mode == "minor" for key in self._plain_keys])[self.key]

    @cached_property
    def strong(self) -> Bools:
        """(beats,) Which beats start a half bar. A bar of an odd number of beats has no middle."""
        place = self.grid.place
        first = (np.diff(place, prepend=-1) != 0) | (np.diff(self.grid.bar, prepend=-1) != 0)
        return (2 * place % self.grid.places == 0) & first

    def is_modal(self, key: Key) -> bool:
        """Whether a key is another mode than major or minor, and the tune ends on its tonic."""
        closes = self.tune.notes[-1].pitch % 12 == key.tonic.pitch_class
        return closes and key.mode not in ("major", "minor")

    @cached_property
    def _plain_keys(self) -> list[Key]:
        """A mode counts as the major or minor key on its tonic, as the corpora have few modes."""
        return [
            Key.parse(str(tonic_chord(key))) if self.is_modal(key) else key
            for _, key in self.tune.keys
        ]

    @cached_property
    def written(self) -> Ints:
        """(beats,) The index of the tune's own chord, or -1 before the first."""
        return in_force(self.grid, [chord.start for chord in self.tune.chords]) - 1

    @cached_property
    def labels(self) -> Ints:
        """(beats,) The tune's own chords, as `label`s in C."""
        own = np.array([*map(label, self.tune.chords), NO_CHORD])[self.written]
        return chord_ids.transposed(own, -self.tonics)

    def start(self, beat: int) -> Fraction:
        return Fraction(self.grid.ticks[SLOTS * beat], self.grid.resolution)

    @cached_property
    def features(self) -> Floats:
        """(beats, FEATURES) The pitch classes during each beat, at its start, and struck there."""
        grid, symbols = self.grid, self.grid.symbols
        sounding = symbols[symbols > 0][np.cumsum(symbols > 0) - 1].reshape(-1, SLOTS)
        classes = (sounding - PITCH - self.tonics[:, None])[..., None] % 12 == np.arange(12)
        classes &= sounding[..., None] >= PITCH
        edges = np.maximum.accumulate([tick / grid.resolution for tick in grid.ticks])
        lengths = np.diff(edges).reshape(-1, SLOTS, 1)
        through = (classes * lengths).sum(1) / lengths.sum(1)
        struck = (symbols >= PITCH).reshape(-1, SLOTS)
        bars = grid.bar[struck.any(1)]
        opening = grid.bar == bars[0] + self.tune.has_pickup
        more = [struck.sum(1) / 2, self.minor, grid.bar <= bars[0], opening, grid.bar >= bars[-1]]
        parts = [
            through,
            classes[:, 0],
            classes[:, 0] & struck[:, :1],
            beat_conditioning(grid)[:, METER],
        ]
        return np.column_stack([*parts, *more]).astype(np.float32)
