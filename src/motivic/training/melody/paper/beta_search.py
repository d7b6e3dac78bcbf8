"""The paper's search for the largest β that keeps a given accuracy (ExtRes section 4.2)."""

from collections.abc import Callable
from typing import TypeVar

BETAS = (0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
#: The most runs that a search makes.
MAX_TRIALS = len(BETAS).bit_length()

_Run = TypeVar("_Run")


def largest_beta(run: Callable[[float], _Run], is_accurate: Callable[[_Run], bool]) -> _Run:
    """Bisect `BETAS` for the largest whose run is accurate. If none is, return the smallest's."""
    low, high = 0, len(BETAS)
    accurate = []
    while low < high:
        middle = (low + high) // 2
        if is_accurate(latest := run(BETAS[middle])):
            accurate.append(latest)
            low = middle + 1
        else:
            high = middle
    return accurate[-1] if accurate else latest
