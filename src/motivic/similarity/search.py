"""Finds the passages of a folder's tunes that are like a query, in melody or in one concept."""

import hashlib
import os
from pathlib import Path
from typing import NamedTuple

import numpy as np

from motivic import arguments, formats, remarks
from motivic.concepts.concept import Concept
from motivic.concepts.named import CONCEPTS
from motivic.errors import ModelError, ReadError, RequestError
from motivic.io import cache
from motivic.io.cache import Contents, Digest
from motivic.io.files import PathLike, expanded, shown, stamp
from motivic.library.files import files_under
from motivic.library.reading import Reader, read_each, top_of, warn_of
from motivic.melody.vae.model import Model
from motivic.music import Tune
from motivic.runtime.folder import Folder
from motivic.similarity import lines, store
from motivic.similarity.collection import Collection
from motivic.similarity.lines import RECORD
from motivic.similarity.store import Entry

MOST_BARS, MOST_NOTES = 64, 2000
MOST_RESULTS = 100_000


class Passage(NamedTuple):
    path: Path
    #: The tune's place in an ABC book of several, from 1. Otherwise None.
    part: int | None
    title: str
    #: The first bar and the last, numbered as in a score.
    bars: tuple[int, int]
    #: From 0 for the same notes to 1 for nothing in common.
    distance: float
    #: Where it starts in its first bar, from 1. Halfway through the third beat is 3.5.
    beat: float
    #: How many times as fast as the query it is, in note values.
    speed: float


class Index:
    """A folder's melodies, or one concept of them. Making it reads only files that have changed.

    `path` is the file that it is kept in. By default that is in the user's cache folder.
    """

    def __init__(
        self,
        folder: PathLike,
        *,
        concept: str | Concept | None = None,
        path: PathLike | None = None,
        model: Folder = None,
        quiet: bool = True,
    ) -> None:
        self._concept: Concept | None = None
        self._space = "notes"
        if isinstance(concept, str) and concept in CONCEPTS and model is None:
            self._concept, self._space = CONCEPTS[concept], f"notes: {concept}"
        elif concept is not None:
            opened = Model.open(model)
            self._concept = opened.pair(concept).concept
            self._space = f"notes: {self._concept.name} {opened.identity}"
        self.root, (self._top,) = top_of(folder)
        if path is None:
            name = hashlib.sha256(os.fsencode(self._top.resolve())).hexdigest()[:16]
            path = cache.private("indexes") / f"{name}.sqlite"
        self.path, self._quiet = expanded(path), quiet
        #: The files and tunes that are left out, each with the reason.
        self.skipped: dict[str, str] = {}
        #: The files that were new or changed at the last update.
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
            # These are read again, since a file may have failed for its permissions.
            failed = {file for file, e in stored.entries() if e.problem and not e.number}
            changed = [file for file in now if known.get(file) != stamps[file]]
            due = {now[file]: file for file in (*changed, *failed)}
            seen = stored.earlier_stamps() if changed else set()
            for path, contents in read_each([*due], Reader("notes", _digest), quiet=self._quiet):
                stored.put(due[path], stamps[due[path]], self._entries(contents))
            self.updated = [os.fsdecode(f) for f in changed if (f, stamps[f]) not in seen]
            self._load([(os.fsdecode(file), entry) for file, entry in stored.entries()])

    def search(
        self, query: Tune, n: int = 10, *, leave_out: PathLike | None = None
    ) -> list[Passage]:
        """The nearest passages, wherever they start and in any key, meter or note values.

        No two overlap. `leave_out` is a file not to list, such as the query's own.
        """
        n = arguments.whole("n", n, 1, MOST_RESULTS)
        bars = len(arguments.melody(query).bars) - query.has_pickup
        for count, most, unit in (
            (bars, MOST_BARS, "bars"),
            (len(query.notes), MOST_NOTES, "notes"),
        ):
            if count > most:
                raise RequestError(
                    f"the query has {count} {unit}, and the limit is {most}: "
                    "choose some with --bars"
                )
        wanted, passages = lines.records(lines.digest(query), self._concept), []
        for found in self._melodies.nearest(wanted, n, self._pieces_of(leave_out)):
            (file, entry), notes = self._pieces[found.piece], found.notes
            where = self.root / file, entry.number or None, entry.title
            span = int(notes["bar"][0]), int(notes["last_bar"][-1])
            figures = (round(float(x), 2) for x in (found.distance, notes["beat"][0], found.speed))
            passages.append(Passage(*where, span, *figures))
        return passages

    def _pieces_of(self, path: PathLike | None) -> list[int]:
        if path is None:
            return []
        own = os.path.relpath(expanded(path).resolve(), self.root.resolve())
        return [
            i
            for i, (file, entry) in enumerate(self._pieces)
            if Path(file) == Path(own) and not entry.number
        ]

    def _entries(self, contents: Contents) -> list[Entry]:
        return [
            Entry(number, problem=piece)
            if isinstance(piece, str)
            else Entry(number, piece[0], vectors=lines.records(piece[1], self._concept).tobytes())
            for number, piece in enumerate(contents, int(len(contents) > 1))
        ]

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
        blobs = [entry.vectors for _, entry in entries if not entry.problem]
        if not all(blob and not len(blob) % RECORD.itemsize for blob in blobs):
            raise ModelError(f"the index {shown(self.path)} is damaged: delete it")
        sizes = [len(blob) // RECORD.itemsize for blob in blobs]
        self._melodies = Collection(np.frombuffer(b"".join(blobs), RECORD), sizes)


def search(
    query: Tune | PathLike,
    folder: PathLike,
    *,
    concept: str | Concept | None = None,
    n: int = 10,
    index: PathLike | None = None,
    model: Folder = None,
) -> list[Passage]:
    """The passages under a folder that are most like a tune or a file, best first.

    With a `concept`, only that is compared. `index` is the file to keep the index in. A warning
    counts the files that could not be read. For many queries, make an `Index` once.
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
    return tune.title, lines.digest(tune)
