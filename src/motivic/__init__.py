"""Vary, blend and harmonize your own melodies, and find chords."""

from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from motivic.errors import MotivicError, MotivicWarning
from motivic.music import Chord, Key, Meter, Note, Tune

if TYPE_CHECKING:
    from motivic import chords
    from motivic.chords.harmonizing import harmonize
    from motivic.concepts import Concept
    from motivic.evaluation.melody import evaluate_melody
    from motivic.form.composing import compose
    from motivic.formats import read
    from motivic.melody.blend import blend, blend_at
    from motivic.melody.reconstruct import reconstruct
    from motivic.melody.sample import sample
    from motivic.melody.vary import vary
    from motivic.similarity.distance import distance
    from motivic.similarity.motifs import motifs
    from motivic.similarity.search import Index, search
    from motivic.training.chord2vec.table import evaluate_chords
    from motivic.training.chords.train import train_chords
    from motivic.training.melody import train_melody

__all__ = [
    "Chord",
    "Concept",
    "Index",
    "Key",
    "Meter",
    "MotivicError",
    "MotivicWarning",
    "Note",
    "Tune",
    "blend",
    "blend_at",
    "chords",
    "compose",
    "distance",
    "evaluate_chords",
    "evaluate_melody",
    "harmonize",
    "motifs",
    "read",
    "reconstruct",
    "sample",
    "search",
    "train_chords",
    "train_melody",
    "vary",
]

# These bring in NumPy and ONNX Runtime, so they load when first used.
_HOMES = {
    "Concept": "motivic.concepts",
    "read": "motivic.formats",
    "vary": "motivic.melody.vary",
    "blend": "motivic.melody.blend",
    "blend_at": "motivic.melody.blend",
    "sample": "motivic.melody.sample",
    "harmonize": "motivic.chords.harmonizing",
    "compose": "motivic.form.composing",
    "distance": "motivic.similarity.distance",
    "motifs": "motivic.similarity.motifs",
    "search": "motivic.similarity.search",
    "Index": "motivic.similarity.search",
    "reconstruct": "motivic.melody.reconstruct",
    "train_melody": "motivic.training.melody",
    "train_chords": "motivic.training.chords.train",
    "evaluate_chords": "motivic.training.chord2vec.table",
    "evaluate_melody": "motivic.evaluation.melody",
}


def __getattr__(name: str) -> Any:
    if name == "chords":
        return import_module("motivic.chords")
    if name not in _HOMES:
        raise AttributeError(f"module 'motivic' has no attribute {name!r}")
    try:
        return getattr(import_module(_HOMES[name]), name)
    except ModuleNotFoundError as error:
        if not name.startswith(("train_", "evaluate_")):
            raise
        return partial(_refuse, error.name)  # so that `help` and `import *` work without it


def _refuse(missing: str | None, /, *_: object, **__: object) -> None:
    raise MotivicError(f'{missing} is not installed: in a clone, run pip install ".[train]"')


def __dir__() -> list[str]:
    return __all__
