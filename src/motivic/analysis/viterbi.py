"""The Viterbi algorithm: the sequence of states whose scores add up to the most.

Scores are log-probabilities, or negated costs. The number of states may differ from step to step.
Of equally good states, the one with the lowest index is taken.
"""

from collections.abc import Callable, Iterable

import numpy as np

from motivic.arrays import Floats, Ints

#: Gives the state from which a state is best reached.
Backpointer = Callable[[int], int]
#: A transition with some structure that is quicker than a full matrix. From the totals of the
#: earlier states, it gives the best total on arrival at each later state, and the backpointer.
Transition = Callable[[Floats], tuple[Floats, Backpointer]]


def viterbi(emissions: Iterable[Floats], transitions: Iterable[Floats | Transition]) -> Ints:
    """The best path, as one state for each step.

    `emissions` has the states' scores at each step, and `transitions` has one item for each step
    after the first: a matrix of scores as (from, to), or a `Transition`. Both may be generators,
    and `transitions` may be endless. Add any initial scores to the first emission.

    >>> heard = np.array([[2.0, 0], [0, 1], [2, 0], [0, 3]])
    >>> viterbi(heard, [switch(cost=1.5)] * 3).tolist()
    [0, 0, 0, 1]
    """
    steps = iter(emissions)
    totals = next(steps)
    backpointers: list[Backpointer] = []
    for emission, transition in zip(steps, transitions, strict=False):
        if isinstance(transition, np.ndarray):
            through = totals[:, None] + transition
            arrivals = through.max(axis=0)
            backpointers.append(through.argmax(axis=0).item)
        else:
            arrivals, backpointer = transition(totals)
            backpointers.append(backpointer)
        totals = arrivals + emission
    path = [int(totals.argmax())]
    for backpointer in reversed(backpointers):
        path.append(backpointer(path[-1]))
    return np.array(path[::-1])


def switch(cost: float, *, early: bool = True) -> Transition:
    """The transition in which staying is free and every change of state has the same cost.

    Where a change is as good at one step as at another, it is made `early`, or else late.
    """

    def transition(totals: Floats) -> tuple[Floats, Backpointer]:
        best = int(totals.argmax())
        changed = totals[best] - cost
        stays = totals >= changed if early else totals > changed
        return np.maximum(totals, changed), lambda state: state if stays[state] else best

    return transition
