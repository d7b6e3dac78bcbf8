"""The files under a folder, and the pieces in a file."""

import os
from collections.abc import Iterator
from pathlib import Path

from motivic import formats
from motivic.formats import abc
from motivic.runtime.folder import MANIFEST, SEEN, UNFINISHED


def files_under(top: Path) -> Iterator[Path]:
    """All but hidden files and a model's. A folder that can't be listed comes as a file."""
    if not top.is_dir():
        yield top
    unlisted: list[OSError] = []
    for parent, folders, files in os.walk(top, onerror=unlisted.append if top.is_dir() else None):
        if UNFINISHED in folders or (MANIFEST in files and SEEN in files):
            files = [name for name in files if not name.endswith((".onnx", ".json", ".png"))]
        folders[:] = sorted(name for name in folders if name[0] != "." and name != UNFINISHED)
        links = [name for name in folders if Path(parent, name).is_symlink()]
        yield from (
            Path(parent, name) for name in sorted(files + links) if not name.startswith(".")
        )
    yield from (Path(error.filename) for error in unlisted)


def pieces_in(data: bytes) -> list[bytes]:
    """Each tune of an ABC book as a file of its own. Any other file is one piece."""
    return abc.split(data) if formats.detect(data) == "abc" else [data]
