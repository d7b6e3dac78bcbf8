"""Remembers what each file held, by its content, so that a folder is parsed only once."""

import hashlib
import io
import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias
from zipfile import BadZipFile

import numpy as np
from platformdirs import user_cache_path

import motivic
from motivic.corpus.piece import Piece
from motivic.errors import WriteError
from motivic.formats.files import save

#: Each tune of a file, or why it was left out.
Contents: TypeAlias = list[Piece | str]

_ARRAYS = ("symbols", "cues", "bar")


def folder() -> Path:
    """A private folder, whose name changes with the code that reads tunes."""
    code, package = hashlib.sha256(), Path(motivic.__file__).parent
    for layer in ("music", "formats", "concepts", "corpus"):
        for path in sorted((package / layer).rglob("*.py")):
            code.update(path.read_bytes())
    home = Path(os.environ.get("MOTIVIC_CACHE") or user_cache_path("motivic"))
    path = home.absolute() / f"tunes-{code.hexdigest()[:12]}"
    with suppress(OSError):
        path.mkdir(0o700, parents=True, exist_ok=True)
    return path


def remembered(kept: Path, data: bytes, read: Callable[[], Contents]) -> Contents:
    """What `read` gives for a file of these bytes. A cache that can't be used only costs time."""
    path = kept / f"{hashlib.sha256(data).hexdigest()}.npz"
    with suppress(OSError, ValueError, LookupError, EOFError, BadZipFile):
        return _unpacked(path.read_bytes())
    contents = read()
    with suppress(WriteError):
        save(_packed(contents), path, force=True)
    return contents


def _packed(contents: Contents) -> bytes:
    words = [found if isinstance(found, str) else [found.title] for found in contents]
    arrays: dict[str, Any] = {
        f"{name}{index}": getattr(found, name)
        for index, found in enumerate(contents)
        if isinstance(found, Piece)
        for name in _ARRAYS
    }
    np.savez(written := io.BytesIO(), words=json.dumps(words), **arrays)
    return written.getvalue()


def _unpacked(data: bytes) -> Contents:
    arrays = np.load(io.BytesIO(data))
    return [
        word if isinstance(word, str) else Piece("", word[0], *(arrays[f"{n}{i}"] for n in _ARRAYS))
        for i, word in enumerate(json.loads(str(arrays["words"])))
    ]
