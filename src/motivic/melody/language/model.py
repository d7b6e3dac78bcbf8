"""The language model's folder, and its three graphs."""

from functools import cached_property
from pathlib import Path

import numpy as np

from motivic.arrays import Floats, Ints
from motivic.concepts.symbols import REST
from motivic.io.files import expanded, shown, stamp
from motivic.melody.language.copies import CopyFilter
from motivic.melody.language.features import GAPS
from motivic.melody.language.tokens import HIDDEN
from motivic.melody.vae.model import Model
from motivic.runtime.folder import MANIFEST, Folder, ModelFolder
from motivic.runtime.graph import Graph

#: A melody model's folder holds its language model in a folder of this name.
SUBFOLDER = "language"
NETWORK = "language"
PARTS = ("transformer", "rhythm_head", "pitch_head")
COPIES = "passages"
#: Added to the attention score of a token that may not be seen.
MASKED = np.float32(-1e4)


class LanguageModel(ModelFolder):
    kind = "language"
    shipped = Path(__file__).parent / "weights"

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        with self._reading(MANIFEST):
            shape = self.shapes[NETWORK]
            self.layers, self.heads = int(shape["layers"]), int(shape["heads"])
            self.head_width, self.match_width = int(shape["width"]) // self.heads, shape["match"]
            #: Of the Transformer's first three outputs.
            self.output_widths = shape["width"], shape["rhythm"] + 2 * GAPS, 2 * shape["pointer"]
        self.transformer, self._rhythm_head, self._pitch_head = (
            Graph(self.read(f"{part}.onnx"), shown(folder / f"{part}.onnx")) for part in PARTS
        )

    @cached_property
    def copies(self) -> CopyFilter:
        """The passages of the tunes that the model was trained on."""
        with self._reading(COPIES):
            return CopyFilter.from_bytes(self.read(COPIES))

    def empty_cache(self, size: int) -> dict[str, Floats]:
        """The Transformer's cache, with room for some tokens, by the names of its inputs."""
        cache = {"matches": np.zeros((2, 1, size, self.match_width), np.float32)}
        for layer in range(self.layers):
            cache[f"keys{layer}"] = np.zeros((1, self.heads, self.head_width, size), np.float32)
            cache[f"values{layer}"] = np.zeros((1, self.heads, size, self.head_width), np.float32)
        return cache

    def read_sequence(self, notes: Ints, rotation: Floats, classes: Ints) -> list[Floats]:
        """The Transformer's outputs for one whole sequence."""
        # The graph always takes a cache, so it gets one token that nothing sees.
        seen = np.tri(len(notes), len(notes) + 1, 1, bool)
        seen[:, 0] = False
        padded = np.full((1, *seen.shape), HIDDEN)
        padded[0, :, 1:] = classes
        return self.transformer(
            notes=notes[None],
            rotation=rotation[None],
            classes=padded,
            mask=MASKED * ~seen,
            **self.empty_cache(1),
        )

    def events(self, rhythm: Floats, owners: Ints, slots: Ints) -> Floats:
        """(slots, 3) The logits of a hold, a rest and a note."""
        logits = np.zeros((len(slots), 3), np.float32)
        (logits[:, REST:],) = self._rhythm_head(rhythm=rhythm, owners=owners, slots=slots)
        logits[slots[:, 1] > GAPS, REST] = MASKED  # No rest starts during a rest.
        return logits

    def pitches(self, **inputs: Ints | Floats) -> Floats:
        """(notes, candidates) The logits of pitches, from the inputs of `PitchHead.forward`."""
        (logits,) = self._pitch_head(**{name: array[None] for name, array in inputs.items()})
        return logits[0]


def has_own(model: Folder) -> bool:
    """Whether a melody model's folder holds a language model."""
    return model is not None and stamp(expanded(model) / SUBFOLDER / MANIFEST) is not None


def load(model: Folder = None) -> LanguageModel:
    """The language model in a melody model's folder, or the shipped one if it has none."""
    if model is None:
        return LanguageModel.open()
    if has_own(model):
        return LanguageModel.open(expanded(model) / SUBFOLDER)
    Model.open(model)  # Any other folder is an error.
    return LanguageModel.open()


def log_softmax(logits: Floats) -> Floats:
    shifted = logits - logits.max(-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))
