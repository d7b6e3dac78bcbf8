"""How closely each of many songs follows a query's harmony, in the best key.

Each bar is a vector. Every bar of the query is aligned with one of the song's, and gains their
cosine. The next should be aligned with the song's next. Staying, skipping one, or jumping to
another section each has a cost, and so has starting or ending away from the song's own start or
end. The best total is found by dynamic programming, for all songs at once.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from motivic.arrays import Floats, Ints
from motivic.chords.retrieval.songs import Song
from motivic.harmony import chord_ids
from motivic.harmony.chord_ids import NO_CHORD

#: A vector for each chord id, which transposing the chord rotates by twelfths.
Embed: TypeAlias = Callable[[Ints], Floats]

#: The costs, in bars that match perfectly, of staying or skipping, of a jump, and of an edge.
_WARP_COST, _JUMP_COST, _EDGE_COST = 0.8, 3.0, 1.5
#: A query with fewer bars than this is a passage, whose edges cost less.
_FULL_SONG = 32
#: The moments in a bar at which its chord is sampled.
_SAMPLES = 4
#: A passage is tried in every key. A whole song is tried in so many: those in which the two
#: songs' means are most alike.
_KEYS = 4
#: A bar is one number, whose digits in this base are the chord ids at those moments.
_BASE = 12 * chord_ids.SHAPES


class Collection:
    def __init__(self, songs: Sequence[Song], embed: Embed) -> None:
        self._embed = embed
        bars = [_bars(song) for song in songs]
        kinds, kind = np.unique(np.concatenate(bars), return_inverse=True)
        self._vectors = self._bar_vectors(kinds)
        self._lengths = np.array([len(each) for each in bars])
        firsts = np.cumsum(self._lengths) - self._lengths
        self._means = np.array([self._vectors[own].mean(0) for own in np.split(kind, firsts[1:])])
        # Two separators stand before each song, so that no step leads in from the song before.
        self._kind = np.insert(kind, firsts.repeat(2), len(kinds))
        self._separators = firsts + 2 * np.arange(len(songs))

    def align(self, query: Song) -> tuple[Floats, Ints]:
        """For each song: its score, at most 1, and the semitones from the query up to it."""
        query_bars = self._bar_vectors(_bars(query))
        parts = query_bars.reshape(len(query_bars), 12, -1)
        transposed = np.stack(
            [np.roll(parts, key, 1).reshape(query_bars.shape) for key in range(12)], 1
        )
        keys = np.argsort(-(transposed.mean(0) @ self._means.T), 0, kind="stable")
        keys = keys[:_KEYS] if len(query_bars) >= _FULL_SONG else keys
        widths = self._lengths + 2
        lookup = 12 * self._kind + keys.repeat(widths, 1)
        gains = np.full((len(self._vectors) + 1, 12), -np.inf, np.float32)

        edge = _EDGE_COST * min(len(query_bars) / _FULL_SONG, 1) ** 2
        totals: Floats = np.full(lookup.shape, -edge, np.float32)
        totals[:, self._separators + 2] = 0
        for index, bar in enumerate(transposed):
            if index:
                before = totals
                totals = (np.maximum.reduceat(before, self._separators, 1) - _JUMP_COST).repeat(
                    widths, 1
                )
                onward = totals[:, 2:]
                np.maximum(onward, before[:, 1:-1], out=onward)
                np.maximum(
                    onward, np.maximum(before[:, 2:], before[:, :-2]) - _WARP_COST, out=onward
                )
            gains[:-1] = self._vectors @ bar.T
            totals += gains.take(lookup)
        anywhere = np.maximum.reduceat(totals, self._separators, 1) - edge
        ends = np.maximum(anywhere, totals[:, self._separators + widths - 1])
        best = ends.argmax(0)[None]
        return ends.max(0) / len(query_bars), np.take_along_axis(keys, best, 0)[0]

    def _bar_vectors(self, bars: Ints) -> Floats:
        vectors = sum(self._embed(bars // _BASE**sample % _BASE) for sample in range(_SAMPLES))
        return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)


def pitch_classes(ids: Ints) -> Floats:
    """The plain vectors that the embeddings are compared with: a 1 for each of a chord's notes."""
    notes = chord_ids.features(ids)[:, 0]
    return notes / np.sqrt(np.maximum(notes.sum(1, keepdims=True), 1))


def with_pitch_classes(embed: Embed) -> Embed:
    """Embeddings and pitch classes side by side, so that a cosine is the mean of their two."""

    def both(ids: Ints) -> Floats:
        parts = [vectors(ids).reshape(len(ids), 12, -1) for vectors in (embed, pitch_classes)]
        return np.concatenate(parts, 2).reshape(len(ids), -1)

    return both


def _bars(song: Song) -> Ints:
    """A number for each bar from the first chord on. A chord lasts through an N.C."""
    ids, starts = (each[song.ids != NO_CHORD] for each in (song.ids, song.times[:-1]))
    first = np.floor(starts[0] + 0.5)  # A pickup's chord is left out.
    count = max(int(np.ceil(song.times[-1] - first - 1e-6)), 1)
    moments = first + (np.arange(count * _SAMPLES) + 0.5) / _SAMPLES
    sampled = ids[np.maximum(np.searchsorted(starts, moments, "right") - 1, 0)]
    return sampled.reshape(count, _SAMPLES) @ _BASE ** np.arange(_SAMPLES)
