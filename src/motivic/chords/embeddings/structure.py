"""What a set of chord embeddings captures: fifths, relative keys, chord quality and inversions.

Any embedding of MIDI pitches can be measured. Chords are voiced as in a hymn: a bass from C3 up,
and the chord in close position above it, from middle C.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from motivic.arrays import Floats, Ints
from motivic.music import Chord

Embed: TypeAlias = Callable[[list[list[int]]], Floats]

_QUALITIES = ("", "m", "7", "m7", "maj7", "dim", "aug", "sus4")
_ROOTS = np.arange(12)


def in_every_key(embed: Embed, symbols: Sequence[str]) -> Floats:
    """Unit vectors, (symbols, 12, size), of some chords raised by 0 to 11 semitones."""
    chords = [Chord.parse(symbol).transposed(step) for symbol in symbols for step in range(12)]
    vectors = embed([*map(_voiced, chords)])
    vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    return vectors.reshape(len(symbols), 12, -1)


def measure(embed: Embed) -> dict[str, float]:
    """Four figures. A tie counts against the embedding.

    fifths: the correlation, over pairs of major triads, of cosine and nearness by fifths.
    relative's rank: where a triad's relative comes among the twelve of the other mode, from the
        nearest, on average. The best is 1, and chance is 6.5.
    quality: the share of chords of eight qualities that lie nearest their own quality's mean.
        Chance is 1/8.
    inversions: the share of inverted triads whose nearest triad is their own. Chance is 1/24.
    """
    kinds = in_every_key(embed, [f"C{quality}" for quality in _QUALITIES])
    major, minor = kinds[:2]
    one, other = np.triu_indices(12, 1)
    steps = 7 * (other - one) % 12
    fifths = np.corrcoef((major[one] * major[other]).sum(1), -np.minimum(steps, 12 - steps))[0, 1]

    across = major @ np.roll(minor, 3, 0).T
    nearness = -np.square(kinds.reshape(-1, 1, kinds.shape[2]) - kinds.mean(1)).sum(-1)

    inverted = in_every_key(embed, ["C/E", "Cm/Eb", "C/G", "Cm/G"]).reshape(48, -1)
    triads = inverted @ np.vstack([major, minor]).T
    return {
        "fifths": float(fifths),
        "relative's rank": float(_ranks(np.vstack([across, across.T]), np.tile(_ROOTS, 2)).mean()),
        "quality": float(np.mean(_ranks(nearness, np.arange(len(kinds)).repeat(12)) == 1)),
        "inversions": float(np.mean(_ranks(triads, np.arange(48) % 24) == 1)),
    }


def pitch_class_vectors(chords: list[list[int]]) -> Floats:
    """What to compare embeddings with: a 1 for each pitch class that sounds."""
    return np.array([np.isin(_ROOTS, np.array(pitches) % 12) for pitches in chords], float)


def _voiced(chord: Chord) -> list[int]:
    bass = chord.bass or chord.root
    assert bass
    return [48 + bass.pitch_class, *sorted(60 + each for each in chord.pitch_classes)]


def _ranks(nearness: Floats, wanted: Ints) -> Ints:
    return (nearness > np.take_along_axis(nearness, wanted[:, None], 1) - 1e-5).sum(1)
