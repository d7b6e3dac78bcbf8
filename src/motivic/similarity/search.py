"""Finds the passages of a folder's tunes whose rhythm, contour or skeleton is like a query's."""

import hashlib
import os
from bisect import bisect_right
from collections import defaultdict
from itertools import accumulate
from pathlib import Path
from struct import unpack_from
from typing import NamedTuple

import numpy as np

from motivic import arguments, formats, remarks
from motivic.arrays import Floats
from motivic.concepts.concept import Concept
from motivic.errors import ModelError, ReadError, RequestError
from motivic.io import cache
from motivic.io.cache import Contents, Digest
from motivic.io.files import PathLike, expanded, shown, stamp
from motivic.library.files import files_under
from motivic.library.reading import Reader, read_each, top_of, warn_of
from motivic.melody.vae.model import Model
from motivic.music import Tune
from motivic.runtime.folder import Folder
from motivic.similarity import store
from motivic.similarity.bars import BEATS, BarSymbols, bar_vectors
from motivic.similarity.store import Entry

MOST_BARS = 64
MOST_RESULTS = 100_000
#: The distance of a semitone's difference in a bar's step, and the widest step that counts.
_STEP, _WIDEST = 0.7, 7
#: The squared length of the bar that stands between two pieces, so that no passage spans it.
_SEPARATOR = 1e12


class Passage(NamedTuple):
    path: Path
    #: The tune's place in an ABC book of several, from 1. Otherwise None.
    part: int | None
    title: str
    #: The first bar and the last, numbered as in a score.
    bars: tuple[int, int]
    #: In the concept's latent space, for each beat. 0 is the same.
    distance: float


class Index:
    """A folder's bars as vectors, for one concept. Making it reads only files that have changed.

    `path` is the file that it is kept in. By default that is in the user's cache folder.
    """

    def __init__(
        self,
        folder: PathLike,
        *,
        concept: str | Concept = "rhythm",
        path: PathLike | None = None,
        model: Folder = None,
        quiet: bool = True,
    ) -> None:
        opened = Model.open(model)
        self._pair = opened.pair(concept)
        self._space = f"{self._pair.concept.name} {opened.identity}"
        self.root, (self._top,) = top_of(folder)
        if path is None:
            name = hashlib.sha256(os.fsencode(self._top.resolve())).hexdigest()[:16]
            path = cache.private("indexes") / f"{name}.sqlite"
        self.path, self._quiet = expanded(path), quiet
        #: The files and tunes that are left out, each with the reason.
        self.skipped: dict[str, str] = {}
        #: The files that the last update read.
        self.updated: list[str] = []
        self.update()

    def update(self) -> None:
        """Read the files that are new or changed, and forget those that are gone."""
        own = {f"{self.path.absolute()}{ending}" for ending in ("", "-wal", "-shm", "-journal")}
        paths = (path for path in files_under(self._top) if str(path.absolute()) not in own)
        now = {os.fsencode(path.relative_to(self.root).as_posix()): path for path in paths}
        stamps = {file: repr(stamp(path)) for file, path in now.items()}
        with store.opened(self.path, self._space) as stored:
            known = stored.stamps()
            stored.drop(known.keys() - now.keys())
            # These are read again: a file may have failed for its permissions, and the rows of an
            # earlier release have no bar numbers.
            incomplete = {
                file
                for file, entry in stored.entries()
                if (not entry.number if entry.problem else not entry.numbers)
            }
            changed = [file for file in now if known.get(file) != stamps[file]]
            due = {now[file]: file for file in (*changed, *incomplete)}
            for path, contents in read_each([*due], Reader("bars", _digest), quiet=self._quiet):
                stored.put(due[path], stamps[due[path]], self._entries(contents))
            self.updated = [*map(os.fsdecode, changed)]
            self._load([(os.fsdecode(file), entry) for file, entry in stored.entries()])

    def search(
        self, query: Tune, n: int = 10, *, leave_out: PathLike | None = None
    ) -> list[Passage]:
        """The nearest passages with as many bars as the query, apart from its pickup.

        No two overlap. `leave_out` is a file not to list, such as the query's own.
        """
        n = arguments.whole("n", n, 1, MOST_RESULTS)
        return self.nearest(*self.encode(query), n, leave_out)

    def encode(self, query: Tune) -> tuple[Floats, int]:
        """A row for each of the query's bars, and the number of its beats.

        A row's product with a column of `vectors` is the squared distance between the two bars.
        """
        if (count := len(arguments.melody(query).bars) - query.has_pickup) > MOST_BARS:
            raise RequestError(
                f"the query has {count} bars, and the limit is {MOST_BARS}: choose some with --bars"
            )
        melody = BarSymbols.of(query)
        rows = self._vectors(melody)[query.has_pickup :].astype(np.float32)
        rows[0, -1] = 0  # No step leads into the first bar.
        ones = np.ones(count, np.float32)
        columns = [-2 * rows, ones, np.arange(count) > 0, np.square(rows).sum(1)]
        return np.column_stack(columns), int(melody.lengths[query.has_pickup :].sum())

    def nearest(
        self, rows: Floats, beats: int, n: int, leave_out: PathLike | None = None
    ) -> list[Passage]:
        """The second half of `search`, given what `encode` returns."""
        count, squares = len(rows), rows @ self.vectors
        totals = squares[0, : max(squares.shape[1] - count + 1, 0)]
        for bar in range(1, count):
            totals += squares[bar, bar : bar + len(totals)]
        for index in self._pieces_of(leave_out):
            totals[self._firsts[index] : self._firsts[index + 1]] = _SEPARATOR
        # Each passage that is taken rules out fewer than twice its bars' worth of others, unless
        # the score repeats its bars.
        wanted = 2 * n * count
        while len(found := self._best(totals, wanted, count, beats, n)) < n and wanted < len(
            totals
        ):
            wanted *= 4
        return found

    def _best(self, totals: Floats, wanted: int, count: int, beats: int, n: int) -> list[Passage]:
        """Of the `wanted` nearest passages, up to `n` that share no written bar."""
        if not (wanted := min(wanted, len(totals))):
            return []
        starts = np.flatnonzero(totals <= np.partition(totals, wanted - 1)[wanted - 1])
        found: list[Passage] = []
        taken: dict[int, set[int]] = defaultdict(set)
        for start in starts[np.argsort(totals[starts], kind="stable")].tolist():
            if len(found) == n or totals[start] > _SEPARATOR / 2:
                break
            index = bisect_right(self._firsts, start) - 1
            file, entry = self._pieces[index]
            bars = unpack_from(f"<{count}i", entry.numbers, 4 * (start - self._firsts[index]))
            if taken[index].isdisjoint(bars):
                taken[index].update(bars)
                distance = round((max(float(totals[start]), 0) / beats) ** 0.5, 2)
                path, part = self.root / file, entry.number or None
                found.append(Passage(path, part, entry.title, (bars[0], bars[-1]), distance))
        return found

    def _pieces_of(self, path: PathLike | None) -> list[int]:
        if path is None:
            return []
        own = os.path.relpath(expanded(path).resolve(), self.root.resolve())
        return [
            i
            for i, (file, entry) in enumerate(self._pieces)
            if Path(file) == Path(own) and not entry.number
        ]

    def _vectors(self, melody: BarSymbols) -> Floats:
        latents, steps = bar_vectors(melody, self._pair)
        return np.column_stack([latents, _STEP * steps.clip(-_WIDEST, _WIDEST)]).astype("<f2")

    def _entries(self, contents: Contents) -> list[Entry]:
        entries = []
        for number, piece in enumerate(contents, int(len(contents) > 1)):
            if isinstance(piece, str):
                entries.append(Entry(number, problem=piece))
            else:
                title, arrays = piece[0], dict(piece[1])
                numbers = arrays.pop("numbers")
                vectors = self._vectors(BarSymbols(**arrays))
                blobs = vectors.tobytes(), numbers.tobytes()
                entries.append(Entry(number, title, "", int(numbers[0]), len(vectors), *blobs))
        return entries

    def _load(self, entries: list[tuple[str, Entry]]) -> None:
        self.skipped = {
            f"{file}#{e.number}" if e.number else file: e.problem
            for file, e in entries
            if e.problem
        }
        self._pieces = [(file, e._replace(vectors=b"")) for file, e in entries if not e.problem]
        if not self._pieces:
            why = next((f"; {shown(name)}: {why}" for name, why in self.skipped.items()), "")
            raise ReadError(f"{shown(self._top)}: no tune could be read{why}")
        self._firsts = [0, *accumulate(entry.bars + 1 for _, entry in self._pieces)]
        size = BEATS * (1 + self._pair.extraction.latent) + 1
        held = b"".join(e.vectors + bytes(2 * size) for _, e in entries if not e.problem)
        numbered = all(len(entry.numbers) == 4 * entry.bars for _, entry in self._pieces)
        if len(held) != 2 * size * self._firsts[-1] or not numbered:
            raise ModelError(f"the index {shown(self.path)} is damaged: delete it")
        #: A column for each bar: its vector, the squares of its latents and of its step, and a 1.
        self.vectors = np.ones((size + 3, self._firsts[-1]), np.float32)
        self.vectors[:size] = np.frombuffer(held, "<f2").reshape(-1, size).T
        self.vectors[size] = np.einsum("ij,ij->j", *[self.vectors[: size - 1]] * 2)
        self.vectors[size + 1] = np.square(self.vectors[size - 1])
        self.vectors[size, np.array(self._firsts[1:]) - 1] = _SEPARATOR


def search(
    query: Tune | PathLike,
    folder: PathLike,
    *,
    concept: str | Concept = "rhythm",
    n: int = 10,
    index: PathLike | None = None,
    model: Folder = None,
) -> list[Passage]:
    """The passages under a folder that are most like a tune or a file in one concept, best first.

    `index` is the file to keep the index in. A warning counts the files that could not be read.
    For many queries, make an `Index` once.
    """
    own = query if isinstance(query, str | os.PathLike) else None
    tune = query if own is None else formats.read(own)
    assert not isinstance(tune, str | os.PathLike)
    made = Index(folder, concept=concept, path=index, model=model)
    warn_of(made.skipped)
    return made.search(tune, n, leave_out=own)


def _digest(data: bytes) -> Digest:
    # A file whose beats are a guess is indexed by that guess, as `inspect` shows it.
    with remarks.collect():
        tune = formats.parse(data)
    melody = BarSymbols.of(tune)
    small = {"symbols": melody.symbols.astype(np.uint8), "meter": melody.meter.astype(np.uint8)}
    numbers = np.array([tune.bar_number(bar.start) for bar in tune.bars]).clip(-(2**31), 2**31 - 1)
    return tune.title, melody._asdict() | small | {"numbers": numbers.astype("<i4")}
