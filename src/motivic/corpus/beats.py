"""Many tunes concatenated, as the arrays from which training samples its fragments."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from motivic.arrays import Floats
from motivic.corpus.piece import Piece

#: The name of each field of a `Corpus` in its .npz file.
_STORED_NAMES = {
    "symbols": "symbols",
    "conditioning": "cues",
    "bounds": "bounds",
    "weights": "weights",
}


@dataclass(frozen=True)
class Corpus:
    symbols: NDArray[np.uint8]  # beats x 6
    conditioning: NDArray[np.uint8]  # beats x CONDITIONING_SIZE
    #: For each beat: the first beat of its bar, the first of its tune, and the one past its tune.
    bounds: NDArray[np.int32]  # beats x 3
    #: The probability of sampling a fragment around each beat.
    weights: NDArray[np.float32]

    @classmethod
    def of(cls, pieces: Sequence[Piece]) -> "Corpus":
        return cls.mixed({"": pieces}, {"": 1})

    @classmethod
    def mixed(cls, sources: Mapping[str, Sequence[Piece]], shares: Mapping[str, float]) -> "Corpus":
        """Join several sources of tunes. Each source gets its share of the samples."""
        pieces = [piece for source in sources.values() for piece in source]
        ends = np.cumsum([len(piece.bar) for piece in pieces])
        bounds = [
            np.stack(np.broadcast_arrays(piece.bar, 0, len(piece.bar)), 1) + end - len(piece.bar)
            for piece, end in zip(pieces, ends, strict=True)
        ]
        weights = []
        for name, source in sources.items():
            unscaled = np.hstack([_deduplicating_weights(piece) for piece in source])
            weights.append(shares[name] * unscaled / unscaled.sum())
        return cls(
            np.concatenate([piece.symbols for piece in pieces]),
            np.concatenate([piece.conditioning for piece in pieces]),
            np.concatenate(bounds).astype(np.int32),
            np.concatenate(weights).astype(np.float32),
        )

    def save(self, path: Path) -> None:
        arrays = {stored: getattr(self, name) for name, stored in _STORED_NAMES.items()}
        np.savez_compressed(path, **arrays)

    @classmethod
    def load(cls, path: Path) -> "Corpus":
        with np.load(path) as arrays:
            return cls(**{name: arrays[stored] for name, stored in _STORED_NAMES.items()})


def _deduplicating_weights(piece: Piece) -> Floats:
    """A weight for each beat, so that a passage counts once however often its tune repeats it."""
    beats = piece.symbols
    passages = [beats[max(beat - 4, 0) : beat + 4].tobytes() for beat in range(len(beats))]
    counts = Counter(passages)
    return np.array([1 / counts[passage] for passage in passages])
