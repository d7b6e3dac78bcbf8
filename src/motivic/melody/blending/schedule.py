"""How far each beat of a blend has gone from the first tune to the second.

A concept's labels hardly change until their latent nears the middle of its line. If all the beats
moved together, most of the change would come in one step. So the half bars cross at different
places, and each step moves an equal share of the labels that differ.
"""

from collections import defaultdict

import numpy as np

from motivic.arrays import Bools, Floats, Ints
from motivic.concepts.symbols import PITCH, SLOTS
from motivic.melody.blending.alignment import BlendAlignment

#: The share that has crossed in the middle column, and the power law by which it gets there.
_REACH, _EASING = 0.57, 0.7
#: The share of the axis that a half bar takes to cross, or less near its ends.
_CROSSING = 0.4


def even_weights(alignment: BlendAlignment, positions: Floats, sides: Ints) -> Floats:
    """(positions, beats) From 0 for the first tune's latent to 1 for the second's.

    `sides` says which tune each position takes its ending from.
    """
    between = ((positions > 0) & (positions < 1))[:, None]
    weights = np.where(between & _has_no_goal(alignment), alignment.side, positions[:, None])
    return np.where(between & _cadence(alignment), sides[:, None], weights)


def staggered_weights(
    alignment: BlendAlignment, positions: Floats, order: Floats, differs: Bools
) -> Floats:
    """The same, with half bars that cross in an `order`, which has a number for each.

    `differs` marks the slots at which the two tunes' labels do.
    """
    side, half_bars = alignment.side, alignment.half_bars
    stays = _has_no_goal(alignment) | _cadence(alignment)
    sizes = np.bincount(
        half_bars, _by_beat(differs[alignment.first_times]) * ~stays + 1e-6, len(order)
    )
    ranked = (order + (1 - 2 * side) * _taken_already(alignment, order)).argsort()
    middles = np.empty(len(order))
    middles[ranked] = (sizes[ranked].cumsum() - sizes[ranked] / 2) / sizes.sum()
    middles = middles[half_bars]
    widths = np.minimum(_CROSSING, 2 * np.minimum(middles, 1 - middles))
    # The nearer tune's form holds a column back, so it goes further than its position.
    reached = abs(side - _REACH * (2 * abs(positions[:, None] - side)) ** _EASING)
    return np.where(stays, side, (0.5 + (reached - middles) / widths).clip(0, 1))


def _taken_already(alignment: BlendAlignment, order: Floats) -> Bools:
    """For each half bar: whether the farther tune has its rhythm in one that crosses before it.

    Those cross last, or the blend would have both tunes' repetitions, and be duller than either.
    """
    side, is_note = (
        alignment.side,
        alignment.symbols[1 - alignment.side].reshape(-1, SLOTS) >= PITCH,
    )
    firsts = alignment.first_times[::SLOTS] // SLOTS == np.arange(len(is_note))
    rhythms: dict[int, bytes] = defaultdict(bytes)
    for half_bar, beat in zip(alignment.half_bars[firsts].tolist(), is_note[firsts], strict=True):
        rhythms[half_bar] += beat.tobytes()
    taken, seen = np.zeros(len(order), bool), set[bytes]()
    for half_bar in sorted(rhythms, key=order.__getitem__, reverse=bool(side)):
        taken[half_bar] = rhythms[half_bar] in seen
        seen.add(rhythms[half_bar])
    return taken


def _cadence(alignment: BlendAlignment) -> Bools:
    """(beats,) From two beats before the last note on. A blend ends as its nearer tune does."""
    return np.arange(alignment.grid.beats) >= alignment.outer_notes[1] // SLOTS - 2


def _has_no_goal(alignment: BlendAlignment) -> Bools:
    """(beats,) Where the farther tune takes a long rest and the nearer doesn't."""
    return (
        _by_beat(alignment.breaths[1 - alignment.side] > alignment.breaths[alignment.side])
        > SLOTS / 2
    )


def _by_beat(slots: Bools) -> Ints:
    return slots.reshape(-1, SLOTS).sum(1)
