"""Finding a phrase's varied repeats among the labelled phrases of some songs.

Each phrase is a query. The phrases of its song with the same label are right, but for exact
copies, which are taken out of the list. A query with nothing right is not counted. Ties are broken
against the method.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from motivic.arrays import Bools, Floats, Ints
from motivic.concepts.named import CONCEPTS
from motivic.concepts.symbols import SLOTS
from motivic.evaluation.results import Table
from motivic.melody.vae.model import Model
from motivic.music import Tune
from motivic.similarity import distance
from motivic.similarity.bars import BarSymbols
from motivic.similarity.lines import line_of
from motivic.similarity.passages import (
    bar_similarity,
    diagonal_means,
    edit_distances,
    passage_similarity,
)

#: The slots of a beat that are not triplets.
_SIXTEENTHS = (0, 1, 3, 5)


class Phrase(NamedTuple):
    song: int
    label: str
    tune: Tune


def compare(phrases: Sequence[Phrase], model: Model) -> Table:
    """Mean average precision among a song's own phrases, and among those of all the songs."""
    tunes = [phrase.tune for phrase in phrases]
    sequences: dict[str, list[Sequence[object]]] = {
        "notes": [[(note.pitch, note.duration) for note in tune.notes] for tune in tunes],
        "pitches": [[note.pitch for note in tune.notes] for tune in tunes],
    }
    for name, concept in CONCEPTS.items():
        beats = (np.reshape(concept.of(tune), (-1, SLOTS)) for tune in tunes)
        sequences[name] = [each[:, _SIXTEENTHS].ravel().tolist() for each in beats]
    edits = {name: _edits(own) for name, own in sequences.items()}
    scores = {f"edit distance, {name}": -each for name, each in edits.items()}

    bars = np.array([len(tune.bars) for tune in tunes])
    scores["latents alone"] = _latent_similarity(
        bar_similarity([*map(BarSymbols.of, tunes)], model), bars
    )
    ratios = np.minimum(bars[:, None], bars) / np.maximum(bars[:, None], bars)
    scores["motifs"] = passage_similarity(scores["latents alone"], edits["pitches"], ratios)
    lines = [*map(line_of, tunes)]
    scores["distance"] = -np.array([distance.edit_distances(line, lines) for line in lines])
    table: Table = {}
    for name, own in scores.items():
        within, pooled = (precisions(own, phrases, pooled=pooled) for pooled in (False, True))
        table[name] = {"own song": float(np.mean(within)), "all songs": float(np.mean(pooled))}
        table[name]["queries"] = len(within)
    return table


def precisions(scores: Floats, phrases: Sequence[Phrase], *, pooled: bool) -> list[float]:
    """Each query's average precision."""
    songs, labels = np.array([p.song for p in phrases]), np.array([p.label for p in phrases])
    notes = np.array(_numbered([tuple(n[:3] for n in p.tune.notes) for p in phrases], {}))
    found = []
    for index, row in enumerate(scores):
        listed = (notes != notes[index]) & (pooled | (songs == songs[index]))
        right = ((songs == songs[index]) & (labels == labels[index]))[listed]
        if right.any():
            found.append(average_precision(row[listed], right))
    return found


def average_precision(scores: Floats, right: Bools) -> float:
    """Of a list in which the highest score comes first, and right answers last in a tie."""
    ranks = np.flatnonzero(right[np.lexsort((right, -scores))]) + 1
    return float(np.mean(np.arange(1, len(ranks) + 1) / ranks))


def _latent_similarity(similarity: Floats, lengths: Ints) -> Floats:
    """For every two phrases: that of the shorter one's bars, where they fit the longer best."""
    firsts, owner = np.cumsum(lengths) - lengths, np.repeat(np.arange(len(lengths)), lengths)
    left = (firsts + lengths)[owner] - np.arange(len(owner))
    scores = np.zeros((len(lengths), len(lengths)))
    for row, first, length in zip(scores, firsts.tolist(), lengths.tolist(), strict=True):
        (means,) = diagonal_means(
            np.pad(similarity[first : first + length], ((0, 0), (0, length - 1))), length
        )
        row[:] = np.maximum.reduceat(means * (left >= length), firsts)
    return np.maximum(scores, scores.T)


def _edits(items: Sequence[Sequence[object]]) -> Floats:
    numbers: dict[object, int] = {}
    sequences = [_numbered(each, numbers) for each in items]
    return edit_distances(sequences, sequences)


def _numbered(items: Sequence[object], numbers: dict[object, int]) -> list[int]:
    return [numbers.setdefault(item, len(numbers)) for item in items]
