"""The temporal model's features of a piece so far: its last steps, and its repeated passages.

Every feature of step t comes from the steps before t, so a likelihood that uses them is exact.
A *match* is an earlier step whose preceding steps resemble those that precede step t.
"""

from typing import NamedTuple

import numpy as np

from motivic.arrays import Floats
from motivic.papers.chord2vec.piano_rolls import Roll, transposed

#: How many steps back the recent chords lie.
_LAGS = (1, 2, 3, 4, 6, 8)
#: The lengths of the passages that are compared. Each is twice the one before.
_SPANS = (1, 2, 4, 8, 16, 32)
#: Three ways to score a match, as weights of each span's similarity: long, medium and short.
_SPAN_WEIGHTS = np.array(
    [(1, 1, 1, 2, 4, 6), (1, 2, 3, 3, 1, 0.5), (4, 4, 2, 1, 0.3, 0.2)], dtype=np.float32
)
#: How many steps back a match is looked for.
_MAX_DISTANCE = 2048
#: The periods, in steps, of the sinusoidal position encoding.
_PERIODS = np.array([2, 3, 4, 6, 8, 12, 16, 32])
#: The best match by each score, the second best by the first, and the best in another key.
_MATCHES = len(_SPAN_WEIGHTS) + 2
REFERENCES = len(_LAGS) + _MATCHES + 2 + 3
FEATURES = _MATCHES * (len(_SPANS) + 1) + 2 + 16 + 2 * len(_PERIODS) + 1


class History(NamedTuple):
    #: The recent chords, the matches, two weighted means of matches, and three pitch histograms.
    references: Floats  # steps x REFERENCES x notes
    #: How similar and how distant each match is, and the step's position in the piece.
    features: Floats  # steps x FEATURES


def history_of(roll: Roll, start: int, stop: int) -> History:
    """The history of each step from `start` up to `stop`, which may be one past the roll's end."""
    first = max(start - _MAX_DISTANCE, 0)
    # Row i of `past` is step first + i - margin. Steps before the piece's start are silent.
    margin, notes = _SPANS[-1], roll.shape[1]
    past = np.zeros((margin + stop - first, notes), np.float32)
    known = roll[max(first - margin, 0) : stop - 1]
    past[-1 - len(known) : -1] = known
    in_piece = (np.arange(len(past)) + first >= margin).astype(np.float32)
    steps, rows = np.arange(start, stop), np.arange(stop - start)
    now = steps - first + margin

    # Two chords' similarity is their squared Jaccard index.
    sizes, recent = past.sum(1) + 1e-3, slice(start - first, None)
    shared = past[recent] @ past.T + 1e-3
    jaccard = shared / (sizes[recent, None] + sizes - shared)
    similarity = jaccard**2 * in_piece[recent, None] * in_piece
    same_key = _passage_similarity(similarity)
    hashes = _transposition_invariant_hashes(past)
    is_transposed = (hashes[recent, None] == hashes) & (similarity < 0.99)
    other_key = _passage_similarity(is_transposed * in_piece[recent, None])

    # A small penalty prefers the nearest of equal matches, and a large one rules out the future.
    distance = steps[:, None] - np.arange(first, stop)
    in_reach = (distance > 0) & (distance <= _MAX_DISTANCE)
    penalty = np.where(in_reach, distance * np.float32(1e-4), np.float32(1e4))
    scores = np.tensordot(_SPAN_WEIGHTS, same_key, 1) - penalty.astype(np.float32)
    matches = [*scores.argmax(2)]
    without_best = scores[0].copy()
    without_best[rows, matches[0]] = -1e4
    matches.append(without_best.argmax(1))
    matches.append((np.tensordot(_SPAN_WEIGHTS[1], other_key, 1) - penalty).argmax(1))

    references = [past[now - lag] for lag in _LAGS]
    features = []
    for match, passages in zip(matches, [*[same_key] * (_MATCHES - 1), other_key], strict=True):
        found = in_reach[rows, match, None]
        references.append(past[match + margin] * found)
        log_distance = np.log1p(np.abs(distance[rows, match, None])) / 4
        features += [passages[:, rows, match].T * found, log_distance * found]
    shifts = past[now - 1].argmax(1) - past[matches[-1] + margin - 1].argmax(1)
    references[-1] = transposed(references[-1], shifts)

    # The mean of all earlier steps, weighted by a softmax of their scores.
    for score, inverse_temperature in ((scores[1], 1.0), (scores[2], 0.6)):
        weights = np.exp(np.maximum(inverse_temperature * score, -80)) * in_reach
        total = weights.sum(1, keepdims=True)
        references.append(weights @ past[margin:] / (total + 1e-6))
        features.append(np.log1p(total) / 6)

    # Histograms of the last 16 and 128 steps' pitches, and of their pitch classes.
    counts = np.cumsum(past, 0) - past
    short, long = (counts[now] - counts[np.maximum(now - span, 0)] for span in (16, 128))
    same_class = np.arange(notes) % 12 == np.arange(notes)[:, None] % 12
    for histogram in (short, long, (long + 4 * short) @ same_class):
        references.append(np.sqrt(histogram / np.maximum(histogram.max(1, keepdims=True), 4)))

    # The previous chord's similarity to the 16 before it, and the position in the piece.
    previous = rows[:, None] + margin - 1
    features.append(similarity[previous, np.maximum(now[:, None] - 2 - np.arange(16), 0)])
    angles = 2 * np.pi * steps[:, None] / _PERIODS
    features += [np.sin(angles), np.cos(angles), np.log1p(steps[:, None]) / 4]
    return History(np.stack(references, 1, dtype=np.float32), np.hstack(features, dtype=np.float32))


def _passage_similarity(similarity: Floats) -> Floats:
    """(spans, steps, earlier steps) The mean similarity of the passages that precede two steps."""
    margin = _SPANS[-1]
    rows, columns = similarity.shape
    means = np.empty((len(_SPANS), rows - margin, columns - margin), np.float32)
    sums = similarity[:-1, :-1].astype(np.float32)
    for mean, span in zip(means, _SPANS, strict=True):
        np.multiply(sums[margin - span :, margin - span :], 1 / span, out=mean)
        if span < margin:
            sums = sums[span:, span:] + sums[:-span, :-span]
    return means


def _transposition_invariant_hashes(chords: Floats) -> Floats:
    """A number for each chord's intervals above its bass, and the step that the bass just took."""
    bass = chords.argmax(1)
    voicings = transposed(chords, -bass) @ np.sqrt(np.arange(2.0, chords.shape[1] + 2))
    return (voicings + np.pi * np.diff(bass, prepend=0)).round(6)
