"""The exported network that predicts a melody's chords."""

from functools import cached_property
from pathlib import Path

import numpy as np

from motivic.arrays import Floats
from motivic.chords.harmonization.features import HarmonizerInput
from motivic.errors import RequestError
from motivic.runtime.folder import ModelFolder
from motivic.runtime.graph import Graph

GRAPH = "harmonizer.onnx"
STYLES = ("pop", "standards")


class Harmonizer(ModelFolder):
    kind = "harmonizer"
    shipped = Path(__file__).parent / "weights"

    def predict(self, melody: HarmonizerInput, style: str | None) -> tuple[Floats, Floats]:
        """For each beat: the log-probabilities of `CHORDS` in C, and the log-odds of a change."""
        if style is not None and style not in STYLES:
            raise RequestError(f"{style!r} is not a style to harmonize in: choose pop or standards")
        number = np.array([0 if style is None else 1 + STYLES.index(style)])
        (chords,), (change,) = self._graph(features=melody.features[None], style=number)
        return chords, change

    @cached_property
    def _graph(self) -> Graph:
        return Graph(self.read(GRAPH), GRAPH)
