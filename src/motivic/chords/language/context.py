"""What the context network is told about a place in a progression.

All chords are seen from the bass next to that place, so an answer is the same in every key.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from motivic.arrays import Ints
from motivic.chords.language.vocabulary import Vocabulary
from motivic.harmony import chord_ids
from motivic.harmony.chord_ids import NO_CHORD

#: The most changes that are seen before the place, and after it.
BEFORE, AFTER = 128, 4
#: The longest lead-up that is compared with the place's own.
MATCH_LENGTH = 10


class ChordContext(NamedTuple):
    """The network's inputs, with a row for each place. Chords are entries, nearest first."""

    before: Ints
    after: Ints
    #: For each chord before: how much of its lead-up is the place's own, without a break.
    run: Ints
    #: The same, breaks or not.
    shared: Ints
    #: The chord with the best such lead-up.
    echo: Ints
    #: 0 for any style.
    style: Ints


def context_windows(changes: Ints, places: Ints, befores: Ints, afters: Ints) -> tuple[Ints, Ints]:
    """For each index into some changes, so many before it and so many after it, nearest first."""

    def beside(direction: int, most: int, counts: Ints) -> Ints:
        steps = np.arange(1, most + 1)
        found = changes.take(places[:, None] + direction * steps, mode="clip")
        return np.where(steps <= counts[:, None], found, NO_CHORD)

    return beside(-1, BEFORE, befores), beside(1, AFTER, afters)


def window_between(before: Ints, after: Ints) -> tuple[Ints, Ints]:
    """The `context_windows` of one place, between two runs of changes."""
    place, changes = np.array([len(before)]), np.concatenate([before, [NO_CHORD], after])
    return context_windows(changes, place, place, np.array([len(after)]))


def build_context(
    before: Ints, after: Ints, vocabulary: Vocabulary, style: Ints
) -> tuple[ChordContext, Ints]:
    """The inputs for context windows, and the bass from which each row is seen."""
    bass = np.where(before[:, 0] == NO_CHORD, after[:, 0], before[:, 0]) % 12
    earlier = np.pad(before[:, 1:], ((0, 0), (0, MATCH_LENGTH)), constant_values=NO_CHORD)
    lead_ups = sliding_window_view(earlier, BEFORE, 1).transpose(1, 0, 2)
    run, shared = np.zeros((2, *before.shape), np.int8)
    unbroken = np.ones(before.shape, bool)
    for own, others in zip(before.T[:MATCH_LENGTH, :, None], lead_ups, strict=True):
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
