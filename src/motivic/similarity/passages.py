"""How alike two passages are, from 0 to 1: the measure behind `motifs`.

It joins the similarity of their bars in the three concepts' latent spaces with the edit distance of
their pitches, which alone finds the same notes in other places. The weights were chosen on the
validation songs.
"""

from collections.abc import Hashable, Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from motivic.arrays import Floats
from motivic.melody.vae.model import Model
from motivic.similarity.bars import BarSymbols, bar_vectors

_CONCEPTS = {"rhythm": 0.3, "contour": 0.4, "skeleton": 0.3}
#: The squared distance a beat at which two bars are half alike.
_HALF = 6.0
#: The weight of the pitches beside the latents, and the most that a difference in length costs.
_PITCHES, _LENGTH = 0.5, 0.15
#: A multiple of 3, since `motifs` samples every third row.
_ROWS = 48


def bar_similarity(tunes: Sequence[BarSymbols], model: Model) -> Floats:
    """The latent similarity of every two bars of some tunes, which are taken end to end."""
    beats = np.concatenate([tune.lengths for tune in tunes]).astype(np.float32)
    spaces = [
        np.vstack([bar_vectors(tune, model.pair(name)) for tune in tunes]) for name in _CONCEPTS
    ]
    similarity = np.zeros((len(beats), len(beats)), np.float32)
    for latents, weight in zip(spaces, _CONCEPTS.values(), strict=True):
        own = np.square(latents).sum(1)
        for rows in blocks(len(beats)):
            squares = (own[rows, None] + own - 2 * latents[rows] @ latents.T).clip(0)
            scale = -1 / (_HALF * np.maximum(beats[rows, None], beats))
            similarity[rows] += weight * np.exp2(squares * scale)
    return similarity


def blocks(count: int) -> list[slice]:
    """The rows of a square matrix, a few at a time, so that working on it takes little memory."""
    return [slice(first, min(first + _ROWS, count)) for first in range(0, count, _ROWS)]


def diagonal_means(similarity: Floats, length: int) -> Floats:
    """The mean similarity, bar by bar, of the passages of a length that start at each two bars."""
    rows, columns = (size - length + 1 for size in similarity.shape)
    steps = (similarity[bar : bar + rows, bar : bar + columns] for bar in range(length))
    return sum(steps, np.zeros((rows, columns), np.float32)) / length


def edit_distances(
    rows: Sequence[Sequence[Hashable]], columns: Sequence[Sequence[Hashable]]
) -> Floats:
    """The edit distance of every row to every column, as a share of the longer one's length."""
    return cdist(rows, columns, scorer=Levenshtein.normalized_distance, dtype=np.float64)


def passage_similarity(latent: Floats, edits: Floats, lengths: Floats | float = 1) -> Floats:
    """From the bars' latent similarity, the pitches' edit distance and the ratio of lengths."""
    return (1 - _PITCHES) * latent + _PITCHES * (1 - edits) - _LENGTH * (1 - lengths)
