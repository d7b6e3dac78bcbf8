"""Chords in time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import overload

import numpy as np

from motivic.arrays import Ints
from motivic.harmony import chord_ids
from motivic.harmony.spelling import spelled
from motivic.music import Chord, Key, Meter, value_at
from motivic.music.tune import ZERO

DEFAULT_TEMPO = 100.0


@dataclass(frozen=True, repr=False)
class Progression(Sequence[Chord]):
    """A sequence of chords, each of which lasts until the next starts, and the last until `end`.

    `meters`, `keys` and `tempos` are as a `Tune`'s, but `keys` is empty if none is known.
    """

    chords: tuple[Chord, ...]
    end: Fraction
    meters: tuple[tuple[Fraction, Meter], ...] = ((ZERO, Meter()),)
    keys: tuple[tuple[Fraction, Key], ...] = ()
    tempos: tuple[tuple[Fraction, float], ...] = ((ZERO, DEFAULT_TEMPO),)
    title: str = ""
    #: What a user should know about the reading, such as a word that was no chord.
    remarks: tuple[str, ...] = field(default=(), compare=False)

    @property
    def ids(self) -> Ints:
        return np.array([*map(chord_ids.of_chord, self.chords)], np.int64)

    @property
    def ends(self) -> list[Fraction]:
        return [*(chord.start for chord in self.chords[1:]), self.end]

    def in_key(self, key: str | Key | None) -> "Progression":
        """The same chords, spelled for a key and written in it, if one is given."""
        if key is None:
            return self
        key = Key.parse(key)
        return replace(self, chords=tuple(spelled(c, key) for c in self), keys=((ZERO, key),))

    def with_chord(self, index: int, chord: Chord) -> "Progression":
        """The same progression with another chord in the place of one."""
        chords = list(self.chords)
        chords[index] = replace(chord, start=chords[index].start)
        return replace(self, chords=tuple(chords))

    def followed_by(self, chords: Sequence[Chord]) -> "Progression":
        """The same progression and then a bar of each of these chords."""
        bar = value_at(self.meters, self.end).length
        added = (replace(chord, start=self.end + i * bar) for i, chord in enumerate(chords))
        return replace(self, chords=(*self.chords, *added), end=self.end + len(chords) * bar)

    def __len__(self) -> int:
        return len(self.chords)

    @overload
    def __getitem__(self, index: int) -> Chord: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Chord, ...]: ...
    def __getitem__(self, index: int | slice) -> Chord | tuple[Chord, ...]:
        return self.chords[index]

    def __iter__(self) -> Iterator[Chord]:
        return iter(self.chords)

    def __str__(self) -> str:
        return " ".join(map(str, self.chords))

    def __repr__(self) -> str:
        more = f" and {len(self) - 16} more" if len(self) > 16 else ""
        return f"Progression({' '.join(map(str, self.chords[:16]))}{more})"
