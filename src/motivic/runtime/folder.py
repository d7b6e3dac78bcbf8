"""A model folder: a manifest, and the files whose checksums it lists.

docs/files.md describes the format.
"""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, ClassVar, Self, TypeAlias

from motivic.errors import ModelError
from motivic.io.files import DRAFT, expanded, filling, save, save_together, shown, stamp

FORMAT = 2
MANIFEST = "model.json"
#: The fingerprints of the tunes that a model was trained or validated on.
SEEN = "seen.json"
#: Holds the checkpoints until training ends.
UNFINISHED = "motivic-checkpoints"
#: Before a manifest's checksum, names the folder in which that model's files wait for their place.
_WAITING = f"{DRAFT}model-"
_PLAIN = re.compile(r"[A-Za-z][A-Za-z0-9_-]*(\.onnx|\.json)?")
_DAMAGE = (
    OSError,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    OverflowError,
    RecursionError,
)

Folder: TypeAlias = str | os.PathLike[str] | None


class ModelFolder:
    kind: ClassVar[str]
    shipped: ClassVar[Path]

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.name = (
            "the shipped model" if folder == self.shipped else f"the model in {shown(folder)}"
        )
        if stamp(folder / MANIFEST) is None:
            why = f"it has no {MANIFEST}"
            if not os.access(folder, os.X_OK):
                why = "it does not exist, or can't be opened"
            elif (folder / UNFINISHED).is_dir():
                why = "run the training again to finish it"
            raise ModelError(f"{shown(folder)} is not a model folder: {why}")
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
            self._checksums = dict(manifest["files"])
            if manifest["sizes"] != sizes_checksum(self.shapes):
                raise ValueError
            if any(not _PLAIN.fullmatch(name) for name in (*self._checksums, *self.shapes)):
                raise ValueError

    @classmethod
    def open(cls, folder: Folder = None) -> Self:
        """The model in a folder, or the shipped one. It is read again only if it changes."""
        if folder is None:
            return _opened(cls, cls.shipped, None)
        manifest = expanded(folder).absolute() / MANIFEST
        return _opened(cls, manifest.parent, stamp(manifest))

    @classmethod
    def write(cls, folder: Path, shapes: Mapping[str, object], files: Mapping[str, bytes]) -> None:
        """Write a model. If the folder held another, its files go, and all others stay.

        Replacing the manifest is the one step that changes the model. Stopped at any moment, the
        folder holds the old one whole, or the new.
        """
        checksums = {name: checksum(data) for name, data in files.items()}
        manifest = {"format": FORMAT, "kind": cls.kind, "networks": shapes}
        manifest |= {"sizes": sizes_checksum(shapes), "files": checksums}
        try:
            replaced = {*cls(folder).files} - {*files}
        except ModelError:
            replaced = set()
        text = json.dumps(manifest, indent=2).encode() + b"\n"
        with filling(folder):
            try:
                save_together(files, folder / (_WAITING + checksum(text)[:12]))
                save(text, folder / MANIFEST, force=True)
            finally:
                _settle(folder)
        for name in replaced:
            with suppress(OSError):
                (folder / name).unlink()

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
            waiting = self.folder / (_WAITING + self.identity[:12]) / name
            data = (waiting if waiting.exists() else self.folder / name).read_bytes()
            if self._checksums[name] != checksum(data):
                raise ValueError
        return data

    @contextmanager
    def _reading(self, file: str) -> Iterator[None]:
        try:
            yield
        except PermissionError as error:
            raise ModelError(f"{shown(self.folder / file)}: permission denied") from error
        except _DAMAGE as error:
            raise ModelError(
                f"the model file {shown(self.folder / file)} is missing or damaged"
            ) from error


def _settle(folder: Path) -> None:
    """Move the files that wait for the folder's manifest into their places, and drop any others."""
    with suppress(OSError):
        manifest = folder / MANIFEST
        current = _WAITING + checksum(manifest.read_bytes() if manifest.exists() else b"")[:12]
        for path in [*folder.glob(f"{current}/[!.]*")]:
            path.replace(folder / path.name)
        for waiting in folder.glob(f"{_WAITING}*"):
            shutil.rmtree(waiting)
        for draft in folder.glob(f"{DRAFT}*"):
            draft.unlink()


def checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def sizes_checksum(networks: object) -> str:
    return checksum(json.dumps(networks, sort_keys=True).encode())


_opened: Callable[[type, Path, Any], Any] = lru_cache(8)(lambda kind, folder, changed: kind(folder))
