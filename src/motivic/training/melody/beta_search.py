"""The paper's search for the largest β that keeps a given accuracy (ExtRes section 4.2)."""

from collections.abc import Callable
from typing import TypeVar

BETAS = (0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
#: The most runs that a search makes.
TRIALS = len(BETAS).bit_length()

_Run = TypeVar("_Run")


def largest_beta(run: Callable[[float], _Run], keeps: Callable[[_Run], bool]) -> _Run:
    """The run at the largest β that `keeps` the accuracy, by bisection, or else at the smallest."""
    low, high = 0, len(BETAS)
    kept = []
    while low < high:
        middle = (low + high) // 2
        if keeps(latest := run(BETAS[middle])):
            kept.append(latest)
            low = middle + 1
        else:
            high = middle
    return kept[-1] if kept else latest
