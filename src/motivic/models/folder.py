"""A model folder: a manifest, and the files whose checksums it lists.

docs/training.md describes the format.
"""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, ClassVar, Self, TypeAlias

from motivic.errors import ModelError
from motivic.formats.files import expanded, save_together

FORMAT = 2
MANIFEST = "model.json"
#: The fingerprints of the tunes that a model was trained or validated on.
SEEN = "seen.json"
#: Holds the checkpoints until training ends.
UNFINISHED = "motivic-checkpoints"
_PLAIN = re.compile(r"[A-Za-z][A-Za-z0-9_-]*(\.onnx|\.json)?")

Folder: TypeAlias = str | os.PathLike[str] | None


class ModelFolder:
    kind: ClassVar[str]
    shipped: ClassVar[Path]

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.name = "the shipped model" if folder == self.shipped else f"the model in {folder}"
        if not (folder / MANIFEST).is_file():
            stopped = (folder / UNFINISHED).is_dir()
            why = "run the training again to finish it" if stopped else f"it has no {MANIFEST}"
            raise ModelError(f"{folder} is not a model folder: {why}")
        with self._reading(MANIFEST):
            manifest = json.loads(text := (folder / MANIFEST).read_bytes())
            #: Differs between models whose files do.
            self.identity = checksum(text)
            if manifest["format"] > FORMAT:
                raise ModelError(f"{self.name} needs a newer release of Motivic")
            if manifest["kind"] != self.kind:
                raise ModelError(f"{self.name} is not a {self.kind} model")
            #: The sizes of each network.
            self.shapes: dict[str, dict[str, Any]] = dict(manifest["networks"])
            # Format 1 had no checksums, and so none of the files that only they list.
            self._checked = manifest["format"] > 1
            self._checksums = dict(manifest["files"]) if self._checked else {}
            if self._checked and manifest["sizes"] != sizes_checksum(self.shapes):
                raise ValueError
            if any(not _PLAIN.fullmatch(name) for name in (*self._checksums, *self.shapes)):
                raise ValueError

    @classmethod
    def open(cls, folder: Folder = None) -> Self:
        """The model in a folder, or the shipped one. It is read again only if it changes."""
        if folder is None:
            return _opened(cls, cls.shipped, 0)
        manifest = expanded(folder).absolute() / MANIFEST
        changed = manifest.stat().st_mtime_ns if manifest.is_file() else 0
        return _opened(cls, manifest.parent, changed)

    @classmethod
    def write(cls, folder: Path, shapes: Mapping[str, object], files: Mapping[str, bytes]) -> None:
        """Write a model. If the folder held another, its files go, and all others stay."""
        checksums = {name: checksum(data) for name, data in files.items()}
        manifest = {"format": FORMAT, "kind": cls.kind, "networks": shapes}
        manifest |= {"sizes": sizes_checksum(shapes), "files": checksums}
        try:
            replaced = {*cls(folder).files} - {*files}
        except ModelError:
            replaced = set()
        save_together({**files, MANIFEST: json.dumps(manifest, indent=2).encode() + b"\n"}, folder)
        for name in replaced:
            (folder / name).unlink(missing_ok=True)

    @property
    def files(self) -> list[str]:
        """All but the manifest."""
        return list(self._checksums)

    @cached_property
    def seen(self) -> frozenset[str]:
        with self._reading(SEEN):
            return frozenset(json.loads(self.read(SEEN)) if SEEN in self._checksums else ())

    def read(self, name: str) -> bytes:
        with self._reading(name):
            data = (self.folder / name).read_bytes()
            if self._checked and self._checksums[name] != checksum(data):
                raise ValueError
        return data

    @contextmanager
    def _reading(self, file: str) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise ModelError(
                f"the model file {self.folder / file} is missing or damaged"
            ) from error


def checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def sizes_checksum(networks: object) -> str:
    return checksum(json.dumps(networks, sort_keys=True).encode())


_opened: Callable[[type, Path, int], Any] = lru_cache(8)(lambda kind, folder, changed: kind(folder))
