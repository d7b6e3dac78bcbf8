"""Remembers what each file held, by its content, so that a folder is parsed only once."""

import hashlib
import io
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from motivic.errors import WriteError
from motivic.io.files import save

#: What is kept of one piece: its title and some arrays.
Digest: TypeAlias = tuple[str, Mapping[str, NDArray[Any]]]
#: Each piece of a file, or why it was left out.
Contents: TypeAlias = list[Digest | str]
_SEAL = hashlib.sha256().digest_size


def home() -> Path:
    return Path(os.environ.get("MOTIVIC_CACHE") or user_cache_path("motivic")).absolute()


def folder(kind: str) -> Path:
    """A private folder, whose name changes with Motivic's code."""
    code, package = hashlib.sha256(), Path(__file__).parents[1]
    for path in sorted(package.rglob("*.py")):
        code.update(path.read_bytes())
    return private(f"{kind}-{code.hexdigest()[:12]}")


def private(name: str) -> Path:
    """A folder of the cache that only this user can open."""
    path = home() / name
    with suppress(OSError):
        path.mkdir(0o700, parents=True, exist_ok=True)
    return path


def recall(kept: Path, data: bytes) -> Contents | None:
    """What a file of these bytes held. A cache that can't be used only costs time."""
    with suppress(OSError):
        held = (path := _path(kept, data)).read_bytes()
        if held[:_SEAL] == _seal(path, packed := held[_SEAL:]):
            return _unpacked(packed)
    return None


def remember(kept: Path, data: bytes, contents: Contents) -> None:
    path, packed = _path(kept, data), _packed(contents)
    with suppress(WriteError):
        save(_seal(path, packed) + packed, path, force=True)


def _seal(path: Path, packed: bytes) -> bytes:
    """Stands before the arrays, and tells if they were damaged or belong to another file."""
    return hashlib.sha256(path.name.encode() + packed).digest()


def _path(kept: Path, data: bytes) -> Path:
    return kept / hashlib.sha256(data).hexdigest()


def _packed(contents: Contents) -> bytes:
    words = [found if isinstance(found, str) else [found[0], *found[1]] for found in contents]
    arrays: dict[str, Any] = {
        f"{name}{index}": array
        for index, found in enumerate(contents)
        if not isinstance(found, str)
        for name, array in found[1].items()
    }
    np.savez(written := io.BytesIO(), words=json.dumps(words), **arrays)
    return written.getvalue()


def _unpacked(data: bytes) -> Contents:
    arrays = np.load(io.BytesIO(data))
    return [
        word if isinstance(word, str) else (word[0], {n: arrays[f"{n}{index}"] for n in word[1:]})
        for index, word in enumerate(json.loads(str(arrays["words"])))
    ]
