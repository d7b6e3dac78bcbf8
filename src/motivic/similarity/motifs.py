"""Finds the phrases that a piece repeats and varies."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from string import ascii_uppercase
from typing import Any

import numpy as np

from motivic import arguments
from motivic.arrays import Bools, Floats, Ints
from motivic.errors import RequestError
from motivic.io.files import PathLike, save_svg
from motivic.melody.vae.model import Model
from motivic.music import Note, Tune
from motivic.runtime.folder import Folder
from motivic.similarity.bars import BarSymbols
from motivic.similarity.occurrence import Occurrence, rhythm_of
from motivic.similarity.passages import (
    bar_similarity,
    blocks,
    diagonal_means,
    edit_distances,
    passage_similarity,
)
from motivic.similarity.picture import picture

MOST_BARS = 2000
#: A varied repeat lies this share of the way from the piece's usual similarity to an exact repeat.
#: Plain tunes are alike throughout, but the usual is taken to lie within these bounds.
_VARIED, _USUAL = 0.4, (0.2, 0.45)
#: On that scale: the least similarity that counts toward a motif, and that of an equal rhythm.
_NEAR, _SAME_RHYTHM = 0.3, 0.5
#: The gain for starting where a phrase would.
_ALIGNED = 1.3
#: An occurrence has this much of something in common with the first, or is alike only by chance.
_LEAST_SHARED = 0.5
_FEWEST_NOTES = 4
#: For each so many bars of a passage, its start may be out by one.
_LONG = 16


@dataclass(frozen=True)
class Motif:
    #: A letter, in the order in which the motifs first come.
    name: str
    #: In order. The others are described by how they differ from the first.
    occurrences: list[Occurrence]


@dataclass(frozen=True)
class Motifs(Sequence[Motif]):
    """A piece's motifs, as a sequence that can draw itself."""

    tune: Tune
    found: list[Motif]
    #: (bars, bars) How alike every two bars are, from 0 to 1.
    similarity: Floats = field(repr=False, compare=False)

    def __len__(self) -> int:
        return len(self.found)

    def __getitem__(self, index: Any) -> Any:
        return self.found[index]

    def __str__(self) -> str:
        lines = []
        for motif in self.found:
            for index, each in enumerate(motif.occurrences):
                where = (
                    "bars {}-{}".format(*each.bars)
                    if each.bars[0] != each.bars[1]
                    else f"bar {each.bars[0]}"
                )
                lines.append(f"{' ' if index else motif.name}  {where}" + f": {each}" * bool(index))
        return "\n".join(lines) or "no phrase comes twice"

    def svg(self) -> str:
        """A piano roll with the motifs marked, beside a plot of the similarity."""
        return picture(self.tune, {m.name: m.occurrences for m in self.found}, self.similarity)

    def _repr_svg_(self) -> str:
        return self.svg()

    def write(self, path: PathLike, *, force: bool = False) -> None:
        save_svg(self.svg(), path, force=force)


def motifs(tune: Tune, *, bars: int | None = None, model: Folder = None) -> Motifs:
    """A piece's repeated and varied phrases, with what each occurrence keeps and changes.

    Phrases start on barlines and don't overlap. Those that explain most are taken first, among
    the ones of 8, 4 and 2 bars, or of as many as `bars` gives.

    >>> import motivic
    >>> piece = motivic.compose(motivic.sample(n=1, seed=1)[0], "A B A", seed=1)
    >>> print(motivic.motifs(piece, bars=4))
    A  bars 1-4
       bars 9-12: the same
    """
    if (count := len(arguments.melody(tune).bars)) > MOST_BARS:
        raise RequestError(f"the tune has {count:,} bars: the limit for motifs is {MOST_BARS:,}")
    lengths = (
        [8, 4, 2, *[1] * (count < 12)] if bars is None else [arguments.whole("bars", bars, 1, 64)]
    )
    similarity = bar_similarity([BarSymbols.of(tune)], Model.open(model))
    finders = [_Finder(tune, similarity, length) for length in lengths if 2 * length <= count]
    free = np.ones(count, bool)
    found: list[list[Occurrence]] = []
    while finders and len(found) < len(ascii_uppercase):
        gain, first, finder = max(((*each.best(free), each) for each in finders), key=itemgetter(0))
        if gain <= 0:
            break
        if occurrences := finder.take(first, free):
            found.append(occurrences)
    found.sort(key=lambda occurrences: occurrences[0].indices)
    return Motifs(tune, [*map(Motif, ascii_uppercase, found)], similarity)


class _Finder:
    """The passages of one length, each known by its first bar."""

    def __init__(self, tune: Tune, similarity: Floats, length: int) -> None:
        self.tune, self.similarity, self.length = tune, similarity, length
        starts = [note.start for note in tune.notes]
        # In a tune with a pickup, every phrase is taken to have one.
        lead = tune.bars[1].start - starts[0] if tune.has_pickup else 0
        edges = np.array([*(bisect_left(starts, b.start - lead) for b in tune.bars), len(starts)])
        self.spans = [*zip(edges[:-length].tolist(), edges[length:].tolist(), strict=True)]
        pitches = [note.pitch for note in tune.notes]
        self.pitches = [pitches[first:stop] for first, stop in self.spans]
        self.has_notes = np.diff(edges) > 0
        self.usable = self.has_notes[: len(self.spans)] & (
            self._count(np.diff(edges)) >= _FEWEST_NOTES
        )
        self.usable &= self._count(self.has_notes) >= 0.7 * length
        self.usable[0] &= not tune.has_pickup
        kinds: dict[object, int] = {}
        self.rhythms = np.array(
            [
                kinds.setdefault(self._distinctive_rhythm(i) or i, len(kinds))
                for i in range(len(self.spans))
            ]
        )

        parts = blocks(len(self.spans))
        some = np.vstack([self._latent_similarity(rows)[::3, ::3].copy() for rows in parts])
        usual = np.float32(np.clip(np.median(some, overwrite_input=True), *_USUAL))
        #: For some passages at a time: the pairs in which a later one is alike, and their gains.
        self.pairs = [self._pairs(rows, usual) for rows in parts]
        self.untried = np.ones(len(self.spans), bool)

    def _latent_similarity(self, rows: slice) -> Floats:
        """The mean similarity, bar by bar, of some passages to all."""
        bars = self.similarity[rows.start : rows.stop + self.length - 1]
        if (half := self.length // 2) < 4:
            return diagonal_means(bars, self.length)
        # One half that comes again doesn't make a long phrase.
        halves, rest = diagonal_means(bars, half), self.length - half
        return np.minimum(halves[:-rest, :-rest], halves[rest:, rest:])

    def _pairs(self, rows: slice, usual: np.float32) -> tuple[Any, Any, Floats]:
        """The passages in `rows`, the later ones that are like them, and each pair's gain.

        Of later ones that overlap, only the nearest counts. Each costs about a bar of its gain,
        so that a phrase is not reported as two halves.
        """
        gains = np.maximum(
            (self._latent_similarity(rows) - usual) / (1 - usual),
            np.float32(_SAME_RHYTHM) * (self.rhythms[rows, None] == self.rhythms),
        )
        peaks = np.triu(gains > _NEAR, rows.start + self.length)
        for step in range(1, self.length):
            peaks[:, step:] &= gains[:, step:] >= gains[:, :-step]
            peaks[:, :-step] &= gains[:, :-step] >= gains[:, step:]
        firsts, laters = (each.astype(np.int16) for each in np.nonzero(peaks))
        return firsts + rows.start, laters, gains[peaks] * np.float32(max(self.length - 1.2, 0.3))

    def best(self, free: Bools) -> tuple[float, int]:
        """How much of the free bars the best passage explains, and which passage that is."""
        open_ = self._open(free)
        after_break = np.append(True, ~(free & self.has_notes))[: len(open_)]
        in_step = (np.arange(len(open_)) - self.tune.has_pickup) % self.length == 0
        gains = np.where(after_break | in_step, _ALIGNED, 1) * (open_ & self.untried)
        gains *= sum(
            np.bincount(firsts, each * open_[laters], len(open_))
            for firsts, laters, each in self.pairs
        )
        return float(gains.max()), int(gains.argmax())

    def take(self, first: int, free: Bools) -> list[Occurrence]:
        """The occurrences of a passage, if it has any but itself. Their bars are no longer free."""
        # Long passages that start a few bars apart are nearly the same, so one stands for them.
        near = self.length // _LONG
        self.untried[max(first - near, 0) : first + near + 1] = False
        others = np.flatnonzero(self._open(free))
        others = others[np.argsort(-self._latent_similarity(slice(first, first + 1))[0, others])]
        others = others[np.unique(others // (2 * near + 1), return_index=True)[1]]
        similarity = self._passage_similarity(first, others)
        usual = np.clip(np.quantile(similarity, 0.4), *_USUAL)
        fits = (similarity >= usual + _VARIED * (1 - usual)) | (
            self.rhythms[others] == self.rhythms[first]
        )
        taken = [first]
        for other in others[fits][np.argsort(-similarity[fits], kind="stable")].tolist():
            if all(abs(other - each) >= self.length for each in taken):
                taken.append(other)
        if len(taken) == 1:
            return []
        taken.sort()
        found, earliest = {}, self._notes(taken[0])
        for other, alike in zip(
            taken, self._passage_similarity(taken[0], np.array(taken)).tolist(), strict=True
        ):
            indices = (other, other + self.length - 1)
            occurrence = Occurrence.of(self.tune, indices, alike, earliest, self._notes(other))
            if max(occurrence.alike.values()) >= _LEAST_SHARED:
                found[other] = occurrence
        if len(found) == 1:
            return []
        for other in found:
            free[other : other + self.length] = False
        return [*found.values()]

    def _passage_similarity(self, first: int, others: Ints) -> Floats:
        latent = self._latent_similarity(slice(first, first + 1))[0, others]
        (edits,) = edit_distances([self.pitches[first]], [self.pitches[i] for i in others.tolist()])
        return passage_similarity(latent, edits)

    def _open(self, free: Bools) -> Bools:
        return self.usable & (self._count(free) == self.length)

    def _count(self, bars: Bools | Ints) -> Ints:
        return np.convolve(bars.astype(np.int64), np.ones(self.length, np.int64), "valid")

    def _notes(self, first: int) -> list[Note]:
        origin, notes = self.tune.bars[first].start, self.tune.notes[slice(*self.spans[first])]
        return [note._replace(start=note.start - origin) for note in notes]

    def _distinctive_rhythm(self, first: int) -> str:
        """A passage's rhythm, if it has three note lengths and so is seldom shared by chance."""
        notes = self._notes(first) if self.usable[first] and self.length > 1 else []
        if len({note.duration for note in notes}) < 3:
            return ""
        return " ".join(map(str, rhythm_of(notes)))
