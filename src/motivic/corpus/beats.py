"""Many tunes end to end, as the arrays from which training draws its fragments."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from motivic.arrays import Floats
from motivic.corpus.piece import Piece


@dataclass(frozen=True)
class Corpus:
    symbols: NDArray[np.uint8]  # beats x 6
    cues: NDArray[np.uint8]  # beats x CONDITIONING_SIZE
    #: For each beat, the first beat of its bar, the first of its tune, and the one past its tune.
    bounds: NDArray[np.int32]
    #: How often a fragment around each beat is drawn.
    weights: NDArray[np.float32]

    @classmethod
    def of(cls, pieces: Sequence[Piece]) -> "Corpus":
        return cls.mixed({"": pieces}, {"": 1})

    @classmethod
    def mixed(cls, sources: Mapping[str, Sequence[Piece]], shares: Mapping[str, float]) -> "Corpus":
        """Join several sources of tunes, each to be drawn with its share."""
        pieces = [piece for source in sources.values() for piece in source]
        ends = np.cumsum([len(piece.bar) for piece in pieces])
        bounds = [
            np.stack(np.broadcast_arrays(piece.bar, 0, len(piece.bar)), 1) + end - len(piece.bar)
            for piece, end in zip(pieces, ends, strict=True)
        ]
        novelty = {name: np.hstack([*map(_novelty, source)]) for name, source in sources.items()}
        weights = [shares[name] * new / new.sum() for name, new in novelty.items()]
        return cls(
            np.concatenate([piece.symbols for piece in pieces]),
            np.concatenate([piece.cues for piece in pieces]),
            np.concatenate(bounds).astype(np.int32),
            np.concatenate(weights).astype(np.float32),
        )

    def save(self, path: Path) -> None:
        np.savez_compressed(path, **{item.name: getattr(self, item.name) for item in fields(self)})

    @classmethod
    def load(cls, path: Path) -> "Corpus":
        with np.load(path) as arrays:
            return cls(**arrays)


def _novelty(piece: Piece) -> Floats:
    """Weights under which a passage counts once, however often its tune repeats it."""
    beats = piece.symbols
    passages = [beats[max(beat - 4, 0) : beat + 4].tobytes() for beat in range(len(beats))]
    counts = Counter(passages)
    return np.array([1 / counts[passage] for passage in passages])
