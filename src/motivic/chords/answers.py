"""From a score for each entry of a vocabulary to a list that a musician can read."""

from typing import NamedTuple

import numpy as np

from motivic import arguments
from motivic.arrays import Floats, Ints
from motivic.chords.language.vocabulary import Vocabulary
from motivic.harmony import chord_ids
from motivic.harmony.naming import name
from motivic.harmony.spelling import spelled
from motivic.music import Chord, Key

#: What a likeness loses for each better answer on the same root.
_SAME_ROOT = 0.09


class Suggestion(NamedTuple):
    chord: Chord
    score: float

    def __repr__(self) -> str:
        return f"({self.chord}, {self.score:.3f})"


def best(
    scores: Floats,
    vocabulary: Vocabulary,
    *,
    bass: int,
    asked: Ints,
    key: Key,
    n: int,
    inversions: bool,
    chances: bool,
) -> list[Suggestion]:
    """The `n` best entries, which are as seen from `bass`, but for the sounds `asked`.

    Unless `inversions` are wanted, chords with the same notes are one answer, named as the best
    of them. If the scores are `chances`, theirs add up, and all are shares of what is left.
    """
    n = arguments.whole("n", n, 1, arguments.MOST_RESULTS)
    own = chord_ids.transposed(asked, -bass)
    # Turning a chord such as dim7 onto itself changes only its name, so it is no inversion.
    plain, own_plain = vocabulary.notes, chord_ids.notes(own)
    kinds = np.where(vocabulary.symmetric | (not inversions), -plain, vocabulary.ids)
    allowed = (
        (kinds != -own_plain[:, None]).all(0)
        & (vocabulary.ids != own[:, None]).all(0)
        & ((scores > 0) | (not chances))
    )
    order = np.flatnonzero(allowed)
    order = order[np.argsort(-scores[order], kind="stable")]
    _, firsts, groups = np.unique(kinds[order], return_index=True, return_inverse=True)
    merits = scores[order[firsts]]
    if chances:
        merits = np.bincount(groups, scores[order]) / scores[order].sum()
    else:
        turn = np.argsort(firsts)
        roots = vocabulary.roots[order[firsts[turn]], None] == np.arange(12)
        merits[turn] -= _SAME_ROOT * (roots.cumsum(0)[roots] - 1)
    top = np.lexsort((firsts, -merits))[:n]
    found = chord_ids.transposed(vocabulary.ids[order[firsts[top]]], bass)
    return [
        Suggestion(spelled(name(sound), key), merit)
        for sound, merit in zip(found.tolist(), merits[top].tolist(), strict=True)
    ]
