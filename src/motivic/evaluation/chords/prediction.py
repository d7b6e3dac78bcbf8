"""How well the next chord is predicted in held-out songs.

Only changes count: a chord that is held or written again is one chord, and N.C. is none. A chord
outside the vocabulary is replaced, for every model alike, by the nearest one in it. An inversion
is a chord of its own, and a tie counts against the model.
"""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from motivic.arrays import Floats, Ints
from motivic.chords.language.model import ChordModel
from motivic.chords.retrieval.songs import Song
from motivic.evaluation.chords.ngram import CachedFourGram, FourGram
from motivic.evaluation.results import Table

#: By model: for each song, the -log p and the rank of each change.
Scores: TypeAlias = dict[str, list[tuple[Floats, Ints]]]
#: The changes at a song's start that are also measured apart.
OPENING = 8


def baseline(
    model: ChordModel, train: Sequence[Song], validation: Sequence[Song]
) -> CachedFourGram:
    held_out = _changes(model, validation)
    four_gram = FourGram.tuned(_changes(model, train), held_out, model.vocabulary)
    return CachedFourGram.tuned(four_gram, held_out)


def prediction(model: ChordModel, rival: CachedFourGram, songs: Sequence[Song]) -> Table:
    """Perplexity, top-1 and top-5 over whole songs, and perplexity over their first changes."""
    return summary(score_songs(model, rival, songs))


def score_songs(model: ChordModel, rival: CachedFourGram, songs: Sequence[Song]) -> Scores:
    scorers = {"4-gram": rival.four_gram.nll, "4-gram and cache": rival.nll, "model": model.nll}
    return {name: [*map(scorer, _changes(model, songs))] for name, scorer in scorers.items()}


def summary(*groups: Scores) -> Table:
    """The table of `prediction`, for the songs of several groups together."""
    table: Table = {}
    for name in groups[0]:
        scored = [song for group in groups for song in group[name]]
        nlls, ranks = (np.concatenate(part) for part in zip(*scored, strict=True))
        openings = np.concatenate([own[:OPENING] for own, _ in scored])
        table[name] = {
            "perplexity": float(np.exp(nlls.mean())),
            "top-1": float(np.mean(ranks == 1)),
            "top-5": float(np.mean(ranks <= 5)),
            f"first {OPENING}": float(np.exp(openings.mean())),
            "changes": len(ranks),
        }
    return table


def _changes(model: ChordModel, songs: Sequence[Song]) -> list[Ints]:
    return [model.vocabulary.changes(song.ids) for song in songs]
