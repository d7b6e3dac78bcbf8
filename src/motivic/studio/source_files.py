"""The files that tunes refer to: their source files, and bands that no source file holds.

A file is known by a hash of its content, so a project holds it once however many tunes have it,
and a request or a reply needs only its id.
"""

import hashlib
import time
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from threading import Lock
from typing import Annotated, Any, Self
from weakref import WeakValueDictionary

from pydantic import ConfigDict, Field, model_validator

from motivic import formats, remarks
from motivic.errors import ReadError, WriteError
from motivic.io import cache
from motivic.io.files import MAX_BYTES, load, save
from motivic.music import Tune
from motivic.music.tune import SourceFile
from motivic.studio.fields import Data, Text

FileId = Annotated[str, Field(pattern="^[0-9a-f]{32}$")]
#: A file's bytes, compressed by zlib and then in base 64.
Packed = Annotated[str, Field(pattern="^[A-Za-z0-9+/]*=*$")]

#: The most that is held in memory of files that no open project has.
_MOST_RECENT_BYTES = 128 * 2**20
_SET_ASIDE_SECONDS = 7 * 24 * 3600


@dataclass(frozen=True, eq=False, repr=False)
class StoredFile:
    id: str
    packed: str

    def data(self) -> bytes:
        with suppress(ValueError, zlib.error):
            unpacker = zlib.decompressobj()
            data = unpacker.decompress(b64decode(self.packed), MAX_BYTES + 1)
            if unpacker.eof or len(data) > MAX_BYTES:
                return data
        raise ReadError("the tune's file is damaged")


class _Store:
    """Finds a file by its id while a project holds it, or it is recent, or it was set aside."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._known: WeakValueDictionary[str, StoredFile] = WeakValueDictionary()
        self._recent: dict[str, StoredFile] = {}
        self._recent_bytes = 0

    def add(self, data: bytes) -> StoredFile:
        return self.add_packed(_packed(data))

    def add_packed(self, packed: str) -> StoredFile:
        id = hashlib.sha256(packed.encode()).hexdigest()[:32]
        with self._lock:
            return self._used(self._known.setdefault(id, StoredFile(id, packed)))

    def find(self, id: str) -> StoredFile | None:
        with self._lock:
            if file := self._known.get(id):
                return self._used(file)
        with suppress(ReadError, UnicodeError):
            file = self.add_packed(load(cache.home() / "studio" / id).decode("ascii"))
        return file if file and file.id == id else None

    def data(self, id: str) -> bytes:
        if file := self.find(id):
            return file.data()
        raise ReadError("the studio no longer has the tune's file: bring that file in again")

    def set_aside(self, files: Iterable[StoredFile]) -> None:
        """Keep for a week files that a project lacks, but an open page may bring back by Undo."""
        for file in files:
            with suppress(WriteError):
                path = cache.private("studio") / file.id
                save(file.packed.encode(), path, force=True, private=True)

    def delete_expired(self) -> None:
        with suppress(OSError):
            for path in (cache.home() / "studio").iterdir():
                if path.stat().st_mtime < time.time() - _SET_ASIDE_SECONDS:
                    path.unlink()

    def _used(self, file: StoredFile) -> StoredFile:
        if not self._recent.pop(file.id, None):
            self._recent_bytes += len(file.packed)
        self._recent[file.id] = file
        while self._recent_bytes > _MOST_RECENT_BYTES:
            self._recent_bytes -= len(self._recent.pop(next(iter(self._recent))).packed)
        return file


store = _Store()


@lru_cache(maxsize=4)  # A tune's variations all have the same file.
def _packed(data: bytes) -> str:
    return b64encode(zlib.compress(data)).decode()


class FileData(Data):
    """A client passes this on unchanged. Exporting in the file's format then edits that file."""

    model_config = ConfigDict(frozen=True)

    #: The server fills it in if there is `data`.
    id: FileId
    #: The file itself. It may be left out while the server has it.
    data: Packed | None = None
    part: int | Text | None = None
    tempo: float | None = None
    meter: Text | None = None
    downbeat: float | None = None
    #: A title that only stands in for one that the file lacks, and is not written into it.
    name: Text = ""

    @model_validator(mode="before")
    @classmethod
    def _stored(cls, given: Any) -> Any:
        if isinstance(given, dict) and isinstance(data := given.get("data"), str):
            return {**given, "id": store.add_packed(data).id}
        return given

    @classmethod
    def of(cls, source: SourceFile, *, with_data: bool) -> Self:
        file, meter = store.add(source.data), source.options["meter"]
        options = {**source.options, "meter": meter and str(meter)}
        return cls(id=file.id, data=file.packed if with_data else None, **options)

    def read(self) -> Tune:
        return _read(self.id, self.part, self.tempo, self.meter, self.downbeat)


@lru_cache(maxsize=4)
def _read(
    id: str, part: int | str | None, tempo: float | None, meter: str | None, downbeat: float | None
) -> Tune:
    with remarks.collect():  # They were made when the file was first read.
        return formats.parse(store.data(id), part=part, tempo=tempo, meter=meter, downbeat=downbeat)
