"""How alike are two melodies?"""

from collections.abc import Sequence
from itertools import pairwise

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
