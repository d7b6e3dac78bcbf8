"""What a piece's earlier steps say about the next: the last few, and what followed them before.

Everything for step t is worked out from the steps before t, so a likelihood that uses it is exact.
"""

from typing import NamedTuple

import numpy as np

from motivic.arrays import Floats
from motivic.corpus.piano_rolls import Roll

_LAGS = (1, 2, 3, 4, 6, 8)
#: The lengths of the passages that are compared. Each is twice the one before.
_SPANS = (1, 2, 4, 8, 16, 32)
#: For each echo, the weight of each span's likeness.
_ECHOES = np.array(
    [(1, 1, 1, 2, 4, 6), (1, 2, 3, 3, 1, 0.5), (4, 4, 2, 1, 0.3, 0.2)], dtype=np.float32
)
#: How far back an echo is looked for.
_REACH = 2048
_PERIODS = np.array([2, 3, 4, 6, 8, 12, 16, 32])
_FOUND = len(_ECHOES) + 2
GUIDES = len(_LAGS) + _FOUND + 2 + 3
FACTS = _FOUND * (len(_SPANS) + 1) + 2 + 16 + 2 * len(_PERIODS) + 1


class Memory(NamedTuple):
    guides: Floats  # steps x GUIDES x notes
    #: How alike each echo's lead-up is, how far back it lies, and the step's place in the piece.
    facts: Floats  # steps x FACTS


def recall(roll: Roll, start: int, stop: int) -> Memory:
    """The memory of the steps from `start` up to `stop`, which may be one past the roll's end."""
    first = max(start - _REACH, 0)
    # Row i of `heard` is step first + i - lead, so every step has a whole lead-up, if silent.
    lead, notes = _SPANS[-1], roll.shape[1]
    heard = np.zeros((lead + stop - first, notes), np.float32)
    known = roll[max(first - lead, 0) : stop - 1]
    heard[-1 - len(known) : -1] = known
    played = (np.arange(len(heard)) + first >= lead).astype(np.float32)
    steps, rows = np.arange(start, stop), np.arange(stop - start)
    now = steps - first + lead

    sizes, recent = heard.sum(1) + 1e-3, slice(start - first, None)
    shared = heard[recent] @ heard.T + 1e-3
    alike = (shared / (sizes[recent, None] + sizes - shared)) ** 2 * played[recent, None] * played
    same = _lead_ups(alike)
    moves = _moves(heard)
    moved = _lead_ups(((moves[recent, None] == moves) & (alike < 0.99)) * played[recent, None])

    back = steps[:, None] - np.arange(first, stop)
    cost = np.where((back > 0) & (back <= _REACH), back * np.float32(1e-4), np.float32(1e4))
    merits = np.tensordot(_ECHOES, same, 1) - cost.astype(np.float32)
    picks = [*merits.argmax(2)]
    second = merits[0].copy()
    second[rows, picks[0]] = -1e4
    picks += [second.argmax(1), (np.tensordot(_ECHOES[1], moved, 1) - cost).argmax(1)]
    guides = [heard[now - lag] for lag in _LAGS]
    facts = []
    for pick, likeness in zip(picks, [*[same] * (_FOUND - 1), moved], strict=True):
        found = (cost[rows, pick] < 1e3)[:, None]
        guides.append(heard[pick + lead] * found)
        lag = np.log1p(np.abs(back[rows, pick, None])) / 4
        facts += [likeness[:, rows, pick].T * found, lag * found]
    guides[-1] = _shifted(guides[-1], heard[now - 1].argmax(1) - heard[pick + lead - 1].argmax(1))

    # What followed on average, with the more alike passages counting for more.
    for merit, sharpness in ((merits[1], 1.0), (merits[2], 0.6)):
        weights = np.exp(np.maximum(sharpness * merit, -80)) * (merit > -1e3)
        total = weights.sum(1, keepdims=True)
        guides.append(weights @ heard[lead:] / (total + 1e-6))
        facts.append(np.log1p(total) / 6)

    counts = np.cumsum(heard, 0) - heard
    lately, longer = (counts[now] - counts[np.maximum(now - span, 0)] for span in (16, 128))
    octaves = np.arange(notes) % 12 == np.arange(notes)[:, None] % 12
    guides += [np.sqrt(_scaled(seen)) for seen in (lately, longer, (longer + 4 * lately) @ octaves)]

    angles = 2 * np.pi * steps[:, None] / _PERIODS
    last = rows[:, None] + lead - 1
    facts += [alike[last, np.maximum(now[:, None] - 2 - np.arange(16), 0)]]
    facts += [np.sin(angles), np.cos(angles), np.log1p(steps[:, None]) / 4]
    return Memory(np.stack(guides, 1, dtype=np.float32), np.hstack(facts, dtype=np.float32))


def _lead_ups(alike: Floats) -> Floats:
    """From the likeness of every two steps, that of the passages of each span that precede them."""
    lead = _SPANS[-1]
    means = np.empty((len(_SPANS), len(alike) - lead, alike.shape[1] - lead), np.float32)
    sums = alike[:-1, :-1].astype(np.float32)
    for mean, span in zip(means, _SPANS, strict=True):
        np.multiply(sums[lead - span :, lead - span :], 1 / span, out=mean)
        if span < lead:
            sums = sums[span:, span:] + sums[:-span, :-span]
    return means


def _moves(heard: Floats) -> Floats:
    """A number for each step's shape and its bass's move, the same in every key."""
    bass = heard.argmax(1)
    shapes = _shifted(heard, -bass) @ np.sqrt(np.arange(2.0, heard.shape[1] + 2))
    return (shapes + np.pi * np.diff(bass, prepend=0)).round(6)


def _shifted(chords: Floats, shifts: np.ndarray) -> Floats:
    notes = chords.shape[1]
    padded = np.pad(chords, ((0, 0), (notes, notes)))
    windows = np.lib.stride_tricks.sliding_window_view(padded, notes, 1)
    return windows[np.arange(len(chords)), notes - shifts]


def _scaled(counts: Floats) -> Floats:
    return counts / np.maximum(counts.max(1, keepdims=True), 4)
