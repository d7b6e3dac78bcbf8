"""Vary and blend your own melodies, keeping their rhythm, contour or skeleton."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from motivic.errors import MotivicError, MotivicWarning
from motivic.music import Chord, Key, Meter, Note, Tune

if TYPE_CHECKING:
    from motivic.formats import read
    from motivic.melody.blend import blend, blend_at
    from motivic.melody.reconstruct import reconstruct
    from motivic.melody.sample import sample
    from motivic.melody.vary import vary

__all__ = [
    "Chord",
    "Key",
    "Meter",
    "MotivicError",
    "MotivicWarning",
    "Note",
    "Tune",
    "blend",
    "blend_at",
    "read",
    "reconstruct",
    "sample",
    "vary",
]

# These bring in NumPy and ONNX Runtime, so they load when first used.
_HOMES = {
    "read": "motivic.formats",
    "vary": "motivic.melody.vary",
    "blend": "motivic.melody.blend",
    "blend_at": "motivic.melody.blend",
    "sample": "motivic.melody.sample",
    "reconstruct": "motivic.melody.reconstruct",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'motivic' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
