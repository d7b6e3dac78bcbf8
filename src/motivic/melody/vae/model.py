"""A melody model: each concept's two VAEs, and the concepts that users defined."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from motivic import remarks
from motivic.concepts import stored
from motivic.concepts.concept import NOTHING, Concept
from motivic.concepts.named import CONCEPTS, NAMED
from motivic.errors import ModelError, RequestError
from motivic.melody.vae.network import Network
from motivic.runtime.folder import MANIFEST, Folder, ModelFolder


class VaePair(NamedTuple):
    """A concept, with the labels that it was trained with, and its two VAEs."""

    concept: Concept
    extraction: Network
    residual: Network


class Model(ModelFolder):
    kind = "melody"
    shipped = Path(__file__).parent / "weights"

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        with self._reading(MANIFEST):
            self.networks = {
                name: Network(name, shape, self.read) for name, shape in self.shapes.items()
            }
        self._pairs: dict[str | Concept, VaePair] = {}

    @property
    def concepts(self) -> list[str]:
        ending = "-extraction"
        return [name.removesuffix(ending) for name in self.networks if name.endswith(ending)]

    @property
    def baseline(self) -> Network | None:
        return self.networks.get(f"{NOTHING.name}-residual")

    def pair(self, concept: str | Concept) -> VaePair:
        if not isinstance(concept, str | Concept):
            raise RequestError(f"{concept!r} is not a concept: give a name or a motivic.Concept")
        if concept not in self._pairs:
            trained = self._named(concept) if isinstance(concept, str) else self._bound(concept)
            with self._reading(MANIFEST):
                halves = [self.networks[f"{trained.name}-{s}"] for s in ("extraction", "residual")]
            self._pairs[concept] = VaePair(trained, *halves)
        return self._pairs[concept]

    def usable(self) -> list[str]:
        """The concepts that a name alone finds. A warning names any that are defined in code."""
        for name in filter(self.needs_code, self.concepts):
            message = f"{name} is left out, since it is defined in code: give it as FILE.py:{name}"
            remarks.warn(message)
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
            choices = f"choose from {self._choices}; vary can also keep pitches"
            raise RequestError(f"{name!r} is not a concept: {choices}")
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
            raise ModelError(f"{self.name} was trained for another definition of {name}")
        return concept.with_labels(data["labels"]) if (data := self._data(name)) else concept

    def _check_has(self, name: str) -> None:
        if name not in self.concepts:
            raise ModelError(
                f"{self.name} was not trained for {name}: it has {self._choices}, "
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


def concept_file(name: str) -> str:
    return f"{name}-concept.json"


def load(concept: str | Concept, folder: Folder = None) -> VaePair:
    return Model.open(folder).pair(concept)
