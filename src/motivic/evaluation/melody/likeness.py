"""Similarities and distances between melodies."""

from collections.abc import Sequence, Set
from itertools import combinations, pairwise
from statistics import fmean

from rapidfuzz.distance import Levenshtein

from motivic.music import Tune


def note_f1(first: Tune, second: Tune, *, lengths: bool = True) -> float:
    """The F1 score of notes matched exactly in pitch, start and, unless told not to, length."""
    fields = 3 if lengths else 2
    ours, theirs = ({note[:fields] for note in tune.notes} for tune in (first, second))
    return 2 * len(ours & theirs) / (len(ours) + len(theirs))


def backward_steps(path: Sequence[Tune]) -> int:
    """How many steps along a path go back toward its first tune, away from its last.

    A tune's progress is the share of notes (pitch and start) that it has in common with the
    last, less the share that it has in common with the first.
    """
    progress = [
        note_f1(tune, path[-1], lengths=False) - note_f1(tune, path[0], lengths=False)
        for tune in path
    ]
    return sum(after < before for before, after in pairwise(progress))


def diversity(tunes: Sequence[Tune]) -> float:
    """The share of notes that two of the tunes don't have in common, over all pairs."""
    return fmean(1 - note_f1(a, b) for a, b in combinations(tunes, 2))


def pitch_order_distance(first: Tune, second: Tune) -> float:
    """The edit distance between the sequences of pitches, as a share of the longer."""
    ours, theirs = ([note.pitch for note in tune.notes] for tune in (first, second))
    return Levenshtein.normalized_distance(ours, theirs)


def pitch_set_distance(first: Tune, second: Tune) -> float:
    """The Jaccard distance between the sets of pitches."""
    return _jaccard(*({note.pitch for note in tune.notes} for tune in (first, second)))


def rhythm_distance(first: Tune, second: Tune) -> float:
    """The Jaccard distance between the sets of (start, length)."""
    return _jaccard(*({note[1:3] for note in tune.notes} for tune in (first, second)))


def _jaccard(first: Set[object], second: Set[object]) -> float:
    return 1 - len(first & second) / len(first | second)


#: For each concept, a distance that stays small if only that concept changes.
RESIDUAL_DISTANCES = {
    "rhythm": pitch_order_distance,
    "contour": pitch_set_distance,
    "skeleton": rhythm_distance,
}
