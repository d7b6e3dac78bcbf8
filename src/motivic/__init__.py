"""Vary, continue, blend and harmonize your own melodies, and find chords."""

from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from motivic import lazy
from motivic.errors import MotivicError, MotivicWarning
from motivic.music import Chord, Key, Meter, Note, Tune

if TYPE_CHECKING:
    from motivic import chords
    from motivic.chords.harmonization.harmonize import harmonize
    from motivic.concepts.concept import Concept
    from motivic.form.composing import compose
    from motivic.formats import read
    from motivic.melody.blend import blend, blend_at
    from motivic.melody.extend import extend
    from motivic.melody.fill import fill
    from motivic.melody.ornament import ornament
    from motivic.melody.reconstruct import reconstruct
    from motivic.melody.sample import sample
    from motivic.melody.simplify import simplify
    from motivic.melody.surprise import surprise
    from motivic.melody.topline import topline
    from motivic.melody.vary import vary
    from motivic.papers.chord2vec.table import evaluate_chords
    from motivic.papers.extres.evaluate import evaluate_melody
    from motivic.similarity.distance import distance
    from motivic.similarity.motifs import motifs
    from motivic.similarity.search import Index, search
    from motivic.training.chords.train import train_chords
    from motivic.training.melody.train import train_melody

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
    "extend",
    "fill",
    "harmonize",
    "motifs",
    "ornament",
    "read",
    "reconstruct",
    "sample",
    "search",
    "simplify",
    "surprise",
    "topline",
    "train_chords",
    "train_melody",
    "vary",
]

# These bring in NumPy and ONNX Runtime, so they load when first used.
_load = lazy.exports(
    __name__,
    {
        "Concept": "concepts.concept",
        "read": "formats",
        "vary": "melody.vary",
        "blend": "melody.blend",
        "blend_at": "melody.blend",
        "extend": "melody.extend",
        "fill": "melody.fill",
        "topline": "melody.topline",
        "surprise": "melody.surprise",
        "ornament": "melody.ornament",
        "simplify": "melody.simplify",
        "sample": "melody.sample",
        "harmonize": "chords.harmonization.harmonize",
        "compose": "form.composing",
        "distance": "similarity.distance",
        "motifs": "similarity.motifs",
        "search": "similarity.search",
        "Index": "similarity.search",
        "reconstruct": "melody.reconstruct",
        "train_melody": "training.melody.train",
        "train_chords": "training.chords.train",
        "evaluate_chords": "papers.chord2vec.table",
        "evaluate_melody": "papers.extres.evaluate",
    },
)


def __getattr__(name: str) -> Any:
    if name in ("chords", "formats"):
        return import_module(f"motivic.{name}")
    try:
        return _load(name)
    except ModuleNotFoundError as error:
        if not name.startswith(("train_", "evaluate_")):
            raise
        return partial(_refuse, error.name)  # so that `help` and `import *` work without it


def _refuse(missing: str | None, /, *_: object, **__: object) -> None:
    raise MotivicError(f'{missing} is not installed: in a clone, run pip install ".[train]"')


def __dir__() -> list[str]:
    return __all__
