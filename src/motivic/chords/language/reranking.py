"""The inputs of the reranker: what a song so far says about each likely next chord.

The context network copies a song's earlier chords where the chords before them match exactly. The
reranker also finds passages that return in another key, with other qualities or with a chord more
or less, and it knows the song's first chord and which notes and chords it favours. No feature
belongs to one chord of the vocabulary, so a reranker works with any.

Shapes: B rows, H earlier chords, V entries, K candidates, F features.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from motivic.arrays import Bools, Floats, Ints
from motivic.chords.language.vocabulary import Vocabulary
from motivic.harmony import chord_ids
from motivic.harmony.chord_ids import NO_CHORD

#: The most earlier changes that it reads.
HISTORY = 256
CANDIDATES = 48
FEATURES = 90
#: Two passages are compared over so many chords, each counting this much less than the next.
_COMPARED, _DECAY = 12, 0.8


class Candidates(NamedTuple):
    #: (B K) Entries, relative to the last bass.
    entries: Ints
    #: (B K F)
    features: Floats


def histories(changes: Ints, positions: Ints) -> Ints:
    """(B H) For each index into some changes, those before it, nearest first."""
    lags = np.arange(1, min(positions.max(), HISTORY) + 1)
    found = changes.take(positions[:, None] - lags, mode="clip")
    return np.where(lags <= positions[:, None], found, NO_CHORD)


def candidates(history: Ints, probabilities: Floats, vocabulary: Vocabulary) -> Candidates:
    """The candidates after (B H) chord ids, nearest first, given the context network's (B V)."""
    known = history != NO_CHORD
    size, length = len(vocabulary), known.sum(1, keepdims=True)
    history = chord_ids.transposed(history, -history[:, :1])
    earlier = vocabulary.entries(history)
    roots, note_sets = np.append(vocabulary.roots, 12), np.append(vocabulary.note_sets, size)
    # Each earlier chord relative to the bass before it, which is what it would be if it came next.
    previous = _shifted(history)
    moves = np.where(
        previous < 0, size, vocabulary.entries(chord_ids.transposed(history, -previous))
    )

    exact, by_root = _matches(earlier, known), _matches(roots[earlier], known)
    transposed = _matches(moves, moves < size)
    loose = (exact + by_root) / 2
    # The last chord may be one that the earlier passage lacked, or may replace one of its chords.
    older = _matches(_shifted(earlier, size), _shifted(history) >= 0)
    inserted = np.pad(older, ((0, 0), (1, 0)))[:, :-1]

    boost = _best(transposed, moves, size) > 1.5
    boost |= _best(loose, earlier, size) > 1.5
    ranking = (probabilities + 0.02 * boost[:, :-1]) * (probabilities > 0)
    entries = np.argpartition(-ranking, CANDIDATES, 1)[:, :CANDIDATES]

    def best(scores: Floats, values: Ints, wanted: Ints) -> Floats:
        return np.take_along_axis(_best(scores, values, size), wanted, 1)

    def count(weights: Floats | Bools, values: Ints, wanted: Ints) -> Floats:
        return np.take_along_axis(_totals(weights * known, values, size), wanted, 1)

    def vote(scores: Floats, values: Ints, wanted: Ints) -> Floats:
        weights = np.exp(2 * scores) * known
        return np.log(count(weights, values, wanted) / weights.sum(1, keepdims=True) + 1e-3) / 3

    lags, root = np.arange(history.shape[1]), roots[entries]
    recency, after_same = 0.9**lags * known, _shifted(earlier, size) == earlier[:, :1]
    same_root = roots[_shifted(earlier, size)] == roots[earlier[:, :1]]
    chance = np.take_along_axis(probabilities, entries, 1)
    own = [
        np.log(chance + 1e-6) / 3,
        chance,
        np.log(np.take_along_axis(_totals(probabilities, roots[None, :-1], 12), root, 1) + 1e-6)
        / 3,
        *(best(scores, earlier, entries) / 2 for scores in (exact, loose, inserted)),
        best(_shifted(loose, 0), earlier, entries) / 2,  # One chord was left out.
        best(loose, note_sets[earlier], note_sets[entries]) / 2,
        best(loose, roots[earlier], root) / 2,
        best(transposed, moves, entries) / 2,
        best(transposed, roots[moves], root) / 2,
        vote(loose, earlier, entries),
        vote(loose, roots[earlier], root),
        vote(transposed, moves, entries),
        best(known / np.sqrt(1 + lags), earlier, entries),
        best(known * (1 + lags) / length, earlier, entries),
        *(
            np.log1p(count(*each))
            for each in (
                (known, earlier, entries),
                (recency, earlier, entries),
                (after_same, earlier, entries),
                (same_root, earlier, entries),
                (same_root, roots[earlier], root),
                (known, note_sets[earlier], note_sets[entries]),
                (known, roots[earlier], root),
                (known, earlier // 12, entries // 12),
                (known, moves, entries),
                (known, roots[moves], root),
            )
        ),
        np.log(vocabulary.commonness[entries]) / 3,
        root != entries % 12,
    ]

    # How the candidate's notes lie among the song's.
    chroma = vocabulary.chroma
    tones, heard = chroma[entries], chroma[earlier]
    sizes = tones.sum(2)
    for weights in (known, recency):
        shares = (weights[:, None] @ heard) / weights.sum(1)[:, None, None]
        own += [(tones * shares).sum(2) / sizes, np.where(tones > 0, shares, 1).min(2)]
    own += [(tones * (shares == 0)).sum(2), sizes - 3]

    # A song's first chord is often its tonic.
    first = np.take_along_axis(earlier, length - 1, 1)
    tonic, rows = roots[first], np.arange(len(history))[:, None]
    is_minor = chroma[first, (tonic + 3) % 12]
    from_first = [
        np.take_along_axis(tones, (np.arange(12) + tonic[..., None]) % 12, 2),
        (root - tonic)[..., None] % 12 == np.arange(12),
        (root - roots[earlier[:, :1]])[..., None] % 12 == np.arange(12),
    ]
    own += [entries == first, tones[rows, np.arange(entries.shape[1]), (root + 3) % 12]]

    # These are the same for all of a row's candidates.
    is_new = known & (
        np.take_along_axis(_best(1.0 + lags * known, earlier, size), earlier, 1) == 1 + lags
    )
    shared = [
        np.log(length) / 2,
        1 / length,
        length % 2 * (length <= 16),
        length % 4 == 0,
        is_minor,
        first % 12 != tonic,
        earlier[:, :1] == first,
        is_new[:, :1],
        is_new.sum(1, keepdims=True) / length,
        (is_new * recency).sum(1, keepdims=True) / 5,
        *(scores.max(1, keepdims=True) / 2 for scores in (exact, loose, transposed, inserted)),
        probabilities.max(1, keepdims=True),
        (probabilities * np.log(probabilities + 1e-9)).sum(1, keepdims=True) / 3,
        heard.sum((1, 2))[:, None] / length - 3,
        (known & (roots[earlier] != earlier % 12)).sum(1, keepdims=True) / length,
    ]
    columns = np.stack(np.broadcast_arrays(*own, *shared), 2, dtype=np.float32)
    return Candidates(entries, np.concatenate([columns, *from_first], 2, dtype=np.float32))


def _shifted(values: NDArray[Any], padding: int = NO_CHORD) -> NDArray[Any]:
    """For each earlier chord, the value of the one before it."""
    return np.column_stack([values[:, 1:], np.full(len(values), padding, values.dtype)])


def _matches(values: Ints, known: Bools) -> Floats:
    """(B H) How well the values that led to each earlier one match the latest values."""
    scores = np.zeros(values.shape, np.float32)
    for back in range(min(_COMPARED, values.shape[1] - 1)):
        same = (values[:, back + 1 :] == values[:, back, None]) & known[:, back + 1 :]
        scores[:, : same.shape[1]] += np.float32(_DECAY**back) * same
    return scores


def _best(scores: Floats, values: Ints, size: int) -> Floats:
    """(B size+1) The highest score that each value has in its row, or 0."""
    found = np.zeros((len(values), size + 1), np.float32)
    places = values + (size + 1) * np.arange(len(values))[:, None]
    np.maximum.at(found.ravel(), places.ravel(), scores.astype(np.float32).ravel())
    return found


def _totals(weights: Floats, values: Ints, size: int) -> Floats:
    """(B size+1) The sum of each value's weights in its row."""
    places = values + (size + 1) * np.arange(len(weights))[:, None]
    totals = np.bincount(places.ravel(), weights.ravel(), len(weights) * (size + 1))
    return np.asarray(totals, np.float32).reshape(len(weights), -1)
