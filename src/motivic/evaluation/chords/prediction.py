"""How well the next chord is predicted in held-out songs.

Only changes count: a chord that is held or written again is one chord, and N.C. is none. A chord
outside the vocabulary is replaced, for every model alike, by the nearest one in it. An inversion
is a chord of its own, and a tie counts against the model.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from motivic.arrays import Floats, Ints
from motivic.chords.language.model import ChordModel
from motivic.chords.retrieval.songs import Song
from motivic.evaluation.chords.ngram import ORDER, FourGram
from motivic.evaluation.results import Table


def baseline(model: ChordModel, train: Sequence[Song], validation: Sequence[Song]) -> FourGram:
    return FourGram.tuned(_changes(model, train), _changes(model, validation), model.vocabulary)


def prediction(model: ChordModel, four_gram: FourGram, songs: Sequence[Song]) -> Table:
    """Perplexity, top-1 and top-5, with all of each song so far, and with the 4-gram's context."""
    scorers: dict[str, Callable[[Ints], tuple[Floats, Ints]]] = {
        "4-gram": four_gram.nll,
        f"model, last {ORDER - 1} chords": partial(model.nll, history=ORDER - 1),
        "model": model.nll,
    }
    table: Table = {}
    for name, scorer in scorers.items():
        scored = [scorer(changes) for changes in _changes(model, songs)]
        nlls, ranks = (np.concatenate(part) for part in zip(*scored, strict=True))
        table[name] = {
            "perplexity": float(np.exp(nlls.mean())),
            "top-1": float(np.mean(ranks == 1)),
            "top-5": float(np.mean(ranks <= 5)),
            "changes": len(ranks),
        }
    return table


def _changes(model: ChordModel, songs: Sequence[Song]) -> list[Ints]:
    return [model.vocabulary.changes(song.ids) for song in songs]
