"""The file that a tune came from, as it travels with the tune's JSON."""

import zlib
from base64 import b64decode, b64encode
from functools import lru_cache
from typing import Self

from pydantic import ConfigDict

from motivic import formats, remarks
from motivic.errors import ReadError
from motivic.io.files import MAX_BYTES
from motivic.music import Tune
from motivic.music.tune import SourceFile
from motivic.studio.fields import Data, Text


class FileData(Data):
    """A client passes this on unchanged. Exporting in the file's format then edits that file."""

    model_config = ConfigDict(frozen=True)

    #: The file's bytes, compressed by zlib and then in base 64.
    data: str
    part: int | Text | None = None
    tempo: float | None = None
    meter: Text | None = None
    downbeat: float | None = None
    #: A title that only stands in for one that the file lacks, and is not written into it.
    name: Text = ""

    @classmethod
    def of(cls, source: SourceFile) -> Self:
        options = {
            **source.options,
            "meter": source.options["meter"] and str(source.options["meter"]),
        }
        return cls(data=_packed(source.data), **options)

    def read(self) -> Tune:
        try:
            data = zlib.decompressobj().decompress(b64decode(self.data), MAX_BYTES + 1)
        except (ValueError, zlib.error):
            raise ReadError("the tune's file is damaged") from None
        with remarks.collect():  # They were made when the file was first read.
            return formats.parse(data, **self.model_dump(exclude={"data", "name"}))


@lru_cache(maxsize=4)  # A tune's variations all have the same file.
def _packed(data: bytes) -> str:
    return b64encode(zlib.compress(data)).decode()
