"""The context network's inputs for a position in a progression.

All chords are relative to the bass next to that position, so predictions are the same in every key.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from motivic.arrays import Ints
from motivic.chords.language.vocabulary import Vocabulary
from motivic.harmony import chord_ids
from motivic.harmony.chord_ids import NO_CHORD

#: The most changes in the window before the position, and after it.
BEFORE, AFTER = 128, 4
#: An earlier chord is likely to come again if the same chords led to it. So many are compared.
MATCH_LENGTH = 10


class ChordContext(NamedTuple):
    """The network's inputs, a row for each position. Chords are entries, nearest first."""

    before: Ints
    after: Ints
    #: For each earlier chord: how many of those that led to it match, until the first that doesn't.
    run: Ints
    #: How many of them match in all.
    shared: Ints
    #: The earlier chord with the best match.
    echo: Ints
    #: 0 for any style.
    style: Ints


def context_windows(
    changes: Ints, positions: Ints, befores: Ints, afters: Ints
) -> tuple[Ints, Ints]:
    """For each index into some changes, so many before it and so many after it, nearest first."""

    def window(direction: int, most: int, counts: Ints) -> Ints:
        steps = np.arange(1, most + 1)
        found = changes.take(positions[:, None] + direction * steps, mode="clip")
        return np.where(steps <= counts[:, None], found, NO_CHORD)

    return window(-1, BEFORE, befores), window(1, AFTER, afters)


def window_between(before: Ints, after: Ints) -> tuple[Ints, Ints]:
    """The `context_windows` of one position, between two runs of changes."""
    position, changes = np.array([len(before)]), np.concatenate([before, [NO_CHORD], after])
    return context_windows(changes, position, position, np.array([len(after)]))


def build_context(
    before: Ints, after: Ints, vocabulary: Vocabulary, style: Ints
) -> tuple[ChordContext, Ints]:
    """The inputs for context windows, and the bass to which each row is relative."""
    bass = np.where(before[:, 0] == NO_CHORD, after[:, 0], before[:, 0]) % 12
    earlier = np.pad(before[:, 1:], ((0, 0), (0, MATCH_LENGTH)), constant_values=NO_CHORD)
    histories = sliding_window_view(earlier, BEFORE, 1).transpose(1, 0, 2)
    run, shared = np.zeros((2, *before.shape), np.int8)
    unbroken = np.ones(before.shape, bool)
    for own, others in zip(before.T[:MATCH_LENGTH, :, None], histories, strict=True):
        same = (others == own) & (own != NO_CHORD)
        unbroken &= same
        run += unbroken
        shared += same
    before, after = (
        vocabulary.entries(chord_ids.transposed(s, -bass[:, None])) for s in (before, after)
    )
    best = (2 * run + shared * (run > 0)).argmax(1)[:, None]
    echo = np.where(run.any(1), np.take_along_axis(before, best, 1)[:, 0], len(vocabulary))
    return ChordContext(
        before, after, run.astype(np.int64), shared.astype(np.int64), echo, style
    ), bass
