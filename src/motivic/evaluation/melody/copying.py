"""How often are four bars a copy of the training data?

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
    outlines = {
        name: [next(_outlines(Piece.of(tune)), b"") for tune in tunes]
        for name, tunes in phrases.items()
    }
    wanted = {outline for found in outlines.values() for outline in found}
    copied = {outline for piece in training for outline in _outlines(piece) if outline in wanted}
    return {name: float(np.mean([o in copied for o in found])) for name, found in outlines.items()}


def _outlines(piece: Piece) -> Iterator[bytes]:
    """Those of every four bars in a row that hold a note."""
    symbols = piece.symbols.ravel().astype(np.int64)
    onsets = np.flatnonzero(symbols >= PITCH)
    steps = np.diff(symbols[onsets])
    barlines = np.array([*np.unique(piece.bar), len(piece.bar)], np.int64) * SLOTS
    notes = np.searchsorted(onsets, barlines).tolist()
    for start, first, end in zip(barlines.tolist(), notes, notes[_BARS:], strict=False):
        if end > first:
            yield (onsets[first:end] - start).tobytes() + steps[first : end - 1].tobytes()
