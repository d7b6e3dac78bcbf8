"""A model folder: a manifest, each concept's two VAEs, and the concepts that users defined.

docs/training.md describes the format.
"""

import hashlib
import json
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from motivic.concepts import CONCEPTS, NAMED, NOTHING, Concept, stored
from motivic.errors import ModelError, MotivicWarning, RequestError
from motivic.melody.network import PARTS, Network

FORMAT = 2
MANIFEST = "model.json"
#: The fingerprints of the tunes that a model was trained or validated on.
SEEN = "seen.json"
#: Holds the checkpoints until training ends.
UNFINISHED = "motivic-checkpoints"
SHIPPED = Path(__file__).parent / "weights"
_PLAIN = re.compile(r"[A-Za-z][A-Za-z0-9_-]*(\.onnx|\.json)?")

Folder: TypeAlias = str | os.PathLike[str] | None


class Pair(NamedTuple):
    """A concept, with the labels that it was trained with, and its two VAEs."""

    concept: Concept
    extraction: Network
    residual: Network


class Model:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._name = "the shipped model" if folder == SHIPPED else f"the model in {folder}"
        if not (folder / MANIFEST).is_file():
            stopped = (folder / UNFINISHED).is_dir()
            why = "run the training again to finish it" if stopped else f"it has no {MANIFEST}"
            raise ModelError(f"{folder} is not a model folder: {why}")
        with self._reading(MANIFEST):
            manifest = json.loads(text := (folder / MANIFEST).read_bytes())
            #: Differs between models whose files do.
            self.identity = checksum(text)
            if manifest["format"] > FORMAT:
                raise ModelError(f"{self._name} needs a newer release of Motivic")
            if manifest["kind"] != "melody":
                raise ModelError(f"{self._name} is not a melody model")
            # Format 1 had no checksums, and so none of the files that only they list.
            self._checked = manifest["format"] > 1
            self._checksums = dict(manifest["files"]) if self._checked else {}
            if self._checked and manifest["sizes"] != sizes_checksum(manifest["networks"]):
                raise ValueError
            if any(
                not _PLAIN.fullmatch(name) for name in (*self._checksums, *manifest["networks"])
            ):
                raise ValueError
            self.networks = {
                name: Network(name, shape, self.read)
                for name, shape in manifest["networks"].items()
            }
        self._pairs: dict[str | Concept, Pair] = {}

    @property
    def concepts(self) -> list[str]:
        ending = "-extraction"
        return [name.removesuffix(ending) for name in self.networks if name.endswith(ending)]

    @property
    def files(self) -> list[str]:
        """All but the manifest."""
        graphs = [f"{name}-{part}.onnx" for name in self.networks for part in PARTS]
        return list(self._checksums or graphs)

    @property
    def baseline(self) -> Network | None:
        return self.networks.get(f"{NOTHING.name}-residual")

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

    def pair(self, concept: str | Concept) -> Pair:
        if not isinstance(concept, str | Concept):
            raise RequestError(f"{concept!r} is not a concept: give a name or a motivic.Concept")
        if concept not in self._pairs:
            trained = self._named(concept) if isinstance(concept, str) else self._bound(concept)
            with self._reading(MANIFEST):
                halves = [self.networks[f"{trained.name}-{s}"] for s in ("extraction", "residual")]
            self._pairs[concept] = Pair(trained, *halves)
        return self._pairs[concept]

    def usable(self) -> list[str]:
        """The concepts that a name alone finds. A warning names any that are defined in code."""
        for name in filter(self.needs_code, self.concepts):
            message = f"{name} is left out, since it is defined in code: give it as FILE.py:{name}"
            warnings.warn(message, MotivicWarning, stacklevel=3)
        return [name for name in self.concepts if not self.needs_code(name)]

    def needs_code(self, name: str) -> bool:
        return self._from_data(name) is None

    def knows(self, concept: Concept) -> bool:
        """Whether it was trained for this very definition of a concept."""
        if (data := self._data(concept.name)) is None:
            return concept.name in self.concepts and concept is CONCEPTS.get(concept.name)
        return data == stored.as_data(concept.with_labels(data["labels"]))

    def _named(self, name: str) -> Concept:
        if name not in (*self.concepts, *NAMED):
            raise RequestError(f"{name!r} is not a concept: choose from {self._choices}")
        self._check_has(name)
        if concept := self._from_data(name):
            return concept
        raise RequestError(
            f"{name} is defined in code, which a model never holds: "
            f"give the concept itself, or on the command line FILE.py:{name}"
        )

    def _bound(self, concept: Concept) -> Concept:
        self._check_has(name := concept.name)
        if not self.knows(concept):
            raise ModelError(f"{self._name} was trained for another definition of {name}")
        return concept.with_labels(data["labels"]) if (data := self._data(name)) else concept

    def _check_has(self, name: str) -> None:
        if name not in self.concepts:
            raise ModelError(
                f"{self._name} was not trained for {name}: it has {self._choices}, "
                "and `motivic train melody --concept` trains more"
            )

    @property
    def _choices(self) -> str:
        return ", ".join(self.concepts) or "only a baseline VAE"

    def _data(self, name: str) -> dict[str, Any] | None:
        """What is stored of a concept: nothing, for the shipped three."""
        with self._reading(file := concept_file(name)):
            return json.loads(self.read(file)) if file in self._checksums else None

    def _from_data(self, name: str) -> Concept | None:
        with self._reading(concept_file(name)):
            return stored.from_data(name, data) if (data := self._data(name)) else CONCEPTS[name]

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


def concept_file(name: str) -> str:
    return f"{name}-concept.json"


def open_model(folder: Folder = None) -> Model:
    """The model in a folder, by default the shipped one. It is read again only if it changes."""
    if folder is None:
        return _opened(SHIPPED, 0)
    manifest = Path(folder).expanduser().absolute() / MANIFEST
    return _opened(manifest.parent, manifest.stat().st_mtime_ns if manifest.is_file() else 0)


@lru_cache(maxsize=8)
def _opened(folder: Path, changed: int) -> Model:
    return Model(folder)


def load(concept: str | Concept, folder: Folder = None) -> Pair:
    return open_model(folder).pair(concept)
