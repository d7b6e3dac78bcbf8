"""An index on the disk: each file's notes, in SQLite. docs/files.md has the format.

Each file is written in a transaction of its own, so a build that is stopped loses only the file
that it was at.
"""

import sqlite3
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from motivic.errors import ModelError
from motivic.io.files import make_folder, shown

FORMAT = 1
#: "Motv", which tells an index from any other database.
_APPLICATION = 0x4D6F7476
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS pieces (
    space TEXT, file BLOB, number INTEGER, stamp TEXT, title TEXT, problem TEXT,
    first_bar INTEGER, bars INTEGER, vectors BLOB,
    PRIMARY KEY (space, file, number)
);
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {FORMAT};
COMMIT;
"""
#: One statement, so that its answers are from one moment even if another process makes the index.
_HEADER = """
SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)
FROM pragma_application_id, pragma_user_version
"""
#: The seconds to wait for another process.
_TIMEOUT = 60


class Entry(NamedTuple):
    """One piece of a file, or why it was left out."""

    #: Its place in an ABC book of several, from 1. Otherwise 0.
    number: int
    title: str = ""
    problem: str = ""
    #: A `lines.RECORD` for each note.
    vectors: bytes = b""


_TYPES = [*Entry.__annotations__.values()]


class Store:
    """The part of an index that holds one `space`: the melodies, or one concept of them."""

    def __init__(self, connection: sqlite3.Connection, space: str) -> None:
        self._connection, self._space = connection, space

    def stamps(self) -> dict[bytes, str]:
        """Each file's stamp, which is empty if its rows are damaged, so that it is read again."""
        found = {}
        for file, group in groupby(self._rows(), itemgetter(0)):
            rows = [*group]
            stamp, _, checksum = str(rows[0][1]).partition(" #")
            found[file] = stamp if checksum == _checksum([row[2] for row in rows]) else ""
        return found

    def earlier_stamps(self) -> set[tuple[bytes, str]]:
        """Each file with its stamp, from the rows of latents that release 0.1 wrote."""
        query = "SELECT DISTINCT file, stamp FROM pieces WHERE bars IS NOT NULL"
        rows = self._connection.execute(query)
        return {(file, str(stamp).partition(" #")[0]) for file, stamp in rows}

    def entries(self) -> Iterator[tuple[bytes, Entry]]:
        return ((file, entry) for file, _, entry in self._rows())

    def _rows(self) -> Iterator[tuple[bytes, str, Entry]]:
        columns = f"file, stamp, {', '.join(Entry._fields)}"
        query = f"SELECT {columns} FROM pieces WHERE space = ? ORDER BY file, number"
        for file, stamp, *entry in self._connection.execute(query, (self._space,)):
            if not isinstance(file, bytes) or [*map(type, entry)] != _TYPES:
                raise sqlite3.DatabaseError
            yield file, stamp, Entry(*entry)

    def put(self, file: bytes, stamp: str, entries: Sequence[Entry]) -> None:
        columns = f"space, file, stamp, {', '.join(Entry._fields)}"
        stamp += f" #{_checksum(entries)}"
        rows = [(self._space, file, stamp, *entry) for entry in entries]
        with self._connection:
            self._delete([file])
            self._connection.executemany(
                f"INSERT INTO pieces ({columns}) VALUES (?{', ?' * 6})", rows
            )

    def drop(self, files: Iterable[bytes]) -> None:
        with self._connection:
            self._delete(files)

    def _delete(self, files: Iterable[bytes]) -> None:
        query = "DELETE FROM pieces WHERE space = ? AND file = ?"
        self._connection.executemany(query, [(self._space, file) for file in files])


def _checksum(entries: Sequence[Entry]) -> str:
    return str(zlib.crc32(b"".join(ascii(e[:-1]).encode() + e.vectors for e in entries)))


def _use_write_ahead_log(connection: sqlite3.Connection) -> None:
    """With a write-ahead log, a transaction needn't wait for the disk.

    SQLite doesn't wait for another process before it changes the journal mode, so this does.
    """
    deadline = time.monotonic() + _TIMEOUT
    while True:
        try:
            connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode % 256 != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.005)
        else:
            return


@contextmanager
def opened(path: Path, space: str) -> Iterator[Store]:
    """The index at a path, which is made if there is none. Any other file there is left alone."""
    make_folder(path.parent)
    try:
        with closing(sqlite3.connect(path, timeout=_TIMEOUT)) as connection:
            kind, version, tables = connection.execute(_HEADER).fetchone()
            if not (kind or tables):
                connection.executescript(_SCHEMA)
            elif kind != _APPLICATION:
                raise ModelError(f"{shown(path)} is not a Motivic index")
            elif version > FORMAT:
                raise ModelError(f"the index {shown(path)} needs a newer release of Motivic")
            elif connection.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
                raise sqlite3.DatabaseError
            _use_write_ahead_log(connection)
            yield Store(connection, space)
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        # SQLITE_ERROR is for a query that doesn't fit the tables.
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR)
        if isinstance(error, sqlite3.OperationalError) and code != sqlite3.SQLITE_ERROR:
            hint = ": the disk may be full" * (code % 256 == sqlite3.SQLITE_IOERR)
            raise ModelError(f"can't use the index {shown(path)}: {error}{hint}") from error
        raise ModelError(
            f"{shown(path)} is not an index, or is a damaged one: name another file, or delete it"
        ) from error
