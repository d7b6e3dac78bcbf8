"""How likely a chord model finds each chord straight after another."""

from functools import lru_cache

import numpy as np

from motivic.arrays import Floats, Ints
from motivic.chords.language.context import AFTER, BEFORE
from motivic.chords.language.model import ChordModel
from motivic.harmony import chord_ids
from motivic.harmony.chord_ids import NO_CHORD


def log_transitions(model: ChordModel, style: str | None, first: Ints, second: Ints) -> Floats:
    """log p(second | first) for chord ids, which broadcast. A style that it lacks is ignored."""
    entries = model.vocabulary.entries
    table = _table(model, style if style in model.styles else None)
    return table[entries(first) // 12, entries(chord_ids.transposed(second, -first))]


@lru_cache(maxsize=8)
def _table(model: ChordModel, style: str | None) -> Floats:
    """(shapes, entries) After each shape over C."""
    shapes = model.vocabulary.shapes
    before, after = (np.full((len(shapes), size), NO_CHORD) for size in (BEFORE, AFTER))
    before[:, 0] = 12 * shapes
    return np.log(model.probabilities(before, after, style)[0] + 1e-6)
