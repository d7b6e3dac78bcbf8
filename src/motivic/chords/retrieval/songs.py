"""A folder's progressions, each as the few numbers that search and training keep of it."""

import hashlib
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from motivic import remarks
from motivic.arrays import Floats, Ints
from motivic.chords import reading
from motivic.chords.progression import Progression
from motivic.harmony import chord_ids
from motivic.io.cache import Digest
from motivic.io.files import PathLike
from motivic.library.reading import Reader, read_all, top_of


@dataclass(frozen=True, eq=False)
class Song:
    #: The file's path within its folder.
    file: str
    #: Its place in an ABC book of several, from 1. Otherwise None.
    number: int | None
    title: str
    ids: Ints
    #: When each chord starts, and the last ends, in bars from 0.
    times: Floats

    @classmethod
    def of(cls, progression: Progression, file: str = "") -> "Song":
        marks = [*progression.meters, (progression.end + Fraction(1), None)]
        lengths = [
            (end - start) / meter.length for (start, meter), (end, _) in pairwise(marks) if meter
        ]
        quarters = [*(float(chord.start) for chord in progression), float(progression.end)]
        bars = np.cumsum([0, *map(float, lengths)])
        times = np.interp(quarters, [float(start) for start, _ in marks], bars)
        return cls(file, None, progression.title, progression.ids, times)

    @property
    def name(self) -> str:
        return f"{self.file}#{self.number}" if self.number else self.file

    @property
    def changes(self) -> Ints:
        return chord_ids.changes(self.ids)

    @property
    def moves(self) -> list[int]:
        """Each chord relative to the bass before it."""
        changes = self.changes
        moves: list[int] = chord_ids.transposed(changes[1:], -changes[:-1]).tolist()
        return moves

    @property
    def fingerprint(self) -> str:
        """The same for any song with these changes, and of no use for getting them back."""
        return hashlib.sha256(repr(self.moves).encode()).hexdigest()[:10]


class Songs(NamedTuple):
    songs: list[Song]
    #: Why each file or tune that was left out was.
    skipped: dict[str, str]


def read_songs(folder: PathLike, *, quiet: bool = True) -> Songs:
    """The progressions of every file under a folder."""
    reader = Reader("chords", _digest, takes_text=True)
    found, skipped = read_all(*top_of(folder), reader, quiet=quiet)
    songs = [Song(file, number, title, **arrays) for file, number, (title, arrays) in found]
    return Songs(songs, skipped)


def _digest(data: bytes) -> Digest:
    # Chords keep their order even where the beat is a guess.
    with remarks.collect():
        song = Song.of(reading.parse(data))
    return song.title, {"ids": song.ids, "times": song.times}
