"""The chords that a model can predict: some shapes, each over all twelve basses."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np

from motivic.arrays import Bools, Floats, Ints
from motivic.harmony import chord_ids
from motivic.harmony.chord_ids import NO_CHORD, SHAPES
from motivic.harmony.functions import is_dominant_seventh
from motivic.harmony.naming import name

_MOST_SHAPES = 256
#: A shape is learned if this share of songs has it.
_COMMON = 0.001
#: How much each semitone above the root says about a chord: a third most, and a fifth least.
_WEIGHTS = (2, 1, 1, 2, 2, 1, 1, 0.5, 1, 1, 1.5, 1.5)
_ALWAYS = ("C", "Cm", "C7", "Cm7", "Cmaj7", "Cdim")
#: The chords that are written over another bass.
_SLASHED = ("", "m", "7", "m7", "maj7", "dim", "m7b5", "add9", "9", "7b9", "sus4")


def _is_usual(shape: int) -> bool:
    """Whether a lead sheet would have it. Fragments of chords, and clusters, are not suggested."""
    chord = name(12 * shape)
    if chord.bass:
        return chord.quality in _SLASHED
    return not re.search(r"no|^5.|^sus2.|add2|^m?6?b[569]", chord.quality)


class Vocabulary:
    """Entry `12 * i + bass` is the shape `shapes[i]` over that bass. `len(self)` is no chord."""

    def __init__(self, songs: Mapping[int, int]) -> None:
        """`songs` counts the songs that have each shape."""
        self.songs = dict(sorted(songs.items(), key=lambda item: (-item[1], item[0])))
        self.shapes = np.array(list(self.songs), np.int64)
        if not ((self.shapes >= 0) & (self.shapes < SHAPES)).all() or min(songs.values()) < 1:
            raise ValueError
        self.ids = (12 * self.shapes[:, None] + np.arange(12)).ravel()
        self.notes = chord_ids.notes(self.ids)
        by_shape = self.notes.reshape(-1, 12)
        #: Whether another entry of the same shape has the same notes, as for dim7 and aug.
        self.symmetric = (by_shape[:, 1:] == by_shape[:, :1]).any(1).repeat(12)
        self._nearest = np.full(SHAPES, -1)
        self._nearest[self.shapes] = range(len(self.shapes))
        self.commonness = np.repeat([*self.songs.values()], 12) / max(songs.values())

    @classmethod
    def of(cls, songs: Iterable[Ints], base: "Vocabulary | None" = None) -> "Vocabulary":
        """The shapes that are common in some songs' changes, and all of another vocabulary's."""
        held = [set((song // 12).tolist()) for song in songs]
        counts = Counter(shape for shapes in held for shape in shapes)
        kept = Counter(base.songs if base else [chord_ids.of_symbol(c) // 12 for c in _ALWAYS])
        for shape, count in counts.most_common():
            if shape in kept or (
                _is_usual(shape) and count >= _COMMON * len(held) and len(kept) < _MOST_SHAPES
            ):
                kept[shape] += count
        return cls(kept)

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def roots(self) -> Ints:
        over_c = [name(12 * shape).pitch_classes[0] for shape in self.songs]
        return (np.repeat(over_c, 12) + self.ids) % 12

    @cached_property
    def dominants(self) -> Bools:
        """Which entries are dominant sevenths in root position, with or without tensions."""
        chords = [name(12 * shape) for shape in self.songs]
        return np.repeat([is_dominant_seventh(c.tones) and not c.bass for c in chords], 12)

    @cached_property
    def note_sets(self) -> Ints:
        """A number below `len(self)` for each entry, which those with the same notes share."""
        return np.unique(self.notes, return_inverse=True)[1]

    @cached_property
    def chroma(self) -> Floats:
        """(entries + 1, 12) A 1 for each entry's pitch classes. The last row is for no chord."""
        return chord_ids.features(np.append(self.ids, NO_CHORD))[:, 0]

    def entries(self, ids: Ints) -> Ints:
        """The entry that is nearest to each chord id."""
        shapes = np.maximum(ids, 0) // 12
        for shape in {*shapes[self._nearest[shapes] < 0].tolist()}:
            self._nearest[shape] = self._find(shape)
        return np.where(ids == NO_CHORD, len(self), 12 * self._nearest[shapes] + ids % 12)

    def changes(self, ids: Ints) -> Ints:
        """The changes that are left when each chord is replaced by the nearest entry's."""
        return chord_ids.changes(self.ids[self.entries(ids[ids != NO_CHORD])])

    def _find(self, shape: int) -> int:
        """The shape with the same root, if there is one, whose notes differ least."""
        own, root = chord_ids.features(np.array(12 * shape))[0], name(12 * shape).pitch_classes[0]
        others = chord_ids.features(self.ids[::12])[:, 0]
        weights = np.roll(_WEIGHTS, root)
        weights[(root + 3) % 12] -= own[(root + 4) % 12]  # Beside a major third, it is a #9.
        # A note that is added counts for more than one that is left out.
        differ = np.maximum(own - others, 1.5 * (others - own)) @ weights
        return int((differ + 4 * (self.roots[::12] != root)).argmin())
