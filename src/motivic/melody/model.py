"""A model folder: a manifest, and four ONNX graphs for each VAE, loaded when first needed."""

import json
import os
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeAlias

import onnxruntime
from numpy.typing import NDArray

from motivic.concepts import Concept
from motivic.errors import ModelError

FORMAT = 1
MANIFEST = "model.json"
SHIPPED = Path(__file__).parent / "weights"

Folder: TypeAlias = str | os.PathLike[str] | None
Graph: TypeAlias = Callable[..., list[NDArray[Any]]]


class Network:
    """One VAE. Its parts take the arguments of those in `motivic.training.network`, by name."""

    def __init__(self, folder: Path, name: str, shape: dict[str, int]) -> None:
        self._folder, self._name = folder, name
        self.width, self.latent = shape["width"], shape["latent"]

    @cached_property
    def encoder(self) -> Graph:
        return self._load("encoder")

    @cached_property
    def guide(self) -> Graph:
        return self._load("guide")

    @cached_property
    def recurrence(self) -> Graph:
        return self._load("recurrence")

    @cached_property
    def head(self) -> Graph:
        return self._load("head")

    def _load(self, part: str) -> Graph:
        path = self._folder / f"{self._name}-{part}.onnx"
        options = onnxruntime.SessionOptions()
        # The graphs are too small to gain from threads, and one thread gives one result.
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        try:
            session = onnxruntime.InferenceSession(
                path.read_bytes(), options, ["CPUExecutionProvider"]
            )
        except Exception as error:  # ONNX Runtime's errors have no common base of their own.
            raise ModelError(f"the model file {path} is missing or damaged") from error
        outputs = [output.name for output in session.get_outputs()]
        return lambda **inputs: session.run(outputs, inputs)


def load(concept: Concept, folder: Folder = None) -> tuple[Network, Network]:
    """A concept's extraction and residual VAEs, by default the shipped ones."""
    networks = _networks(SHIPPED if folder is None else Path(folder).absolute())
    try:
        return networks[f"{concept.name}-extraction"], networks[f"{concept.name}-residual"]
    except KeyError:
        raise ModelError(f"the model in {folder} was not trained for {concept.name}") from None


@cache
def _networks(folder: Path) -> dict[str, Network]:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["format"] > FORMAT:
            raise ModelError(f"the model in {folder} needs a newer release of Motivic")
        return {name: Network(folder, name, shape) for name, shape in manifest["networks"].items()}
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise ModelError(f"{folder} is not a model folder: no readable {MANIFEST}") from error
