"""Measures how often four bars are a copy of the training data.

A copy has the same onsets and intervals as four bars of a training tune, in any key and whatever
the notes' lengths.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from motivic.concepts.symbols import PITCH, SLOTS
from motivic.corpus.piece import Piece
from motivic.music import Tune

_BARS = 4


def copy_rates(
    phrases: Mapping[str, Sequence[Tune]], training: Iterable[Piece]
) -> dict[str, float]:
    """For each set of four-bar phrases, the share that are copies."""
    signatures = {
        name: [next(_signatures(Piece.of(tune)), b"") for tune in tunes]
        for name, tunes in phrases.items()
    }
    wanted = {signature for found in signatures.values() for signature in found}
    copied = {
        signature for piece in training for signature in _signatures(piece) if signature in wanted
    }
    return {
        name: float(np.mean([o in copied for o in found])) for name, found in signatures.items()
    }


def _signatures(piece: Piece) -> Iterator[bytes]:
    """The onsets and intervals of every four consecutive bars that hold a note."""
    symbols = piece.symbols.ravel().astype(np.int64)
    onsets = np.flatnonzero(symbols >= PITCH)
    intervals = np.diff(symbols[onsets])
    barlines = np.array([*np.unique(piece.bar), len(piece.bar)], np.int64) * SLOTS
    notes = np.searchsorted(onsets, barlines).tolist()
    for start, first, end in zip(barlines.tolist(), notes, notes[_BARS:], strict=False):
        if end > first:
            yield (onsets[first:end] - start).tobytes() + intervals[first : end - 1].tobytes()
