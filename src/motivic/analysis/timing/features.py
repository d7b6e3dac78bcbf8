"""What the beat and downbeat networks hear of a performance.

The features are the cues that a musician uses: inter-onset intervals, long, low and loud notes,
changes of harmony, the sustain pedal and the drums.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from motivic.arrays import Bools, Floats, Ints
from motivic.music.clock import Clock
from motivic.music.score import Score

#: The roles of notes.
MELODY, OTHER, DRUM = range(3)
#: A note belongs to the onset of the note before it if it starts within so many seconds of that
#: note, and within twice as many of the onset.
_TOGETHER = 0.04
#: General MIDI's kicks, snares and crash cymbals.
_KIT = ((35, 36), (37, 38, 39, 40), (49, 52, 55, 57))


class Performance:
    """Notes in seconds, grouped into onsets. A chord is one onset."""

    def __init__(self, notes: Floats, pedals: Floats) -> None:
        """`notes` has the columns start, end, pitch, velocity and role. `pedals` are presses."""
        notes = notes[np.argsort(notes[:, 0], kind="stable")]
        self.starts, self.ends, self.pitches, self.velocities, self.roles = notes.T
        self.pedals = np.sort(pedals)
        firsts: list[int] = []
        first = last = -np.inf
        for index, start in enumerate(self.starts.tolist()):
            if start - last > _TOGETHER or start - first > 2 * _TOGETHER:
                firsts.append(index)
                first = start
            last = start
        self._firsts = np.array(firsts)
        self._sizes = np.diff(self._firsts, append=len(notes))
        #: The time of each onset.
        self.onsets: Floats = np.add.reduceat(self.starts, self._firsts) / self._sizes

    @classmethod
    def of_score(cls, score: Score, melody: int) -> "Performance":
        rows, pedals = [], []
        for index, part in enumerate(score.parts):
            track, was_down = part.track, False
            role = MELODY if index == melody else DRUM if track.is_drum else OTHER
            rows += [(n.start, n.duration, n.pitch, n.velocity, role) for n in track.notes]
            for start, message in (event for event in track.events if event.is_pedal):
                if message[2] >= 64 and not was_down:
                    pedals.append(start)
                was_down = message[2] >= 64
        seconds = np.vectorize(Clock(score.tempos).seconds, [np.float64])
        notes = np.array(rows, np.float64)
        notes[:, :2] = seconds(notes[:, :2].cumsum(axis=1))
        return cls(notes, seconds(np.array(pedals, np.float64)))

    def of_first_notes(self, values: Floats) -> Floats:
        """For each onset, the value of its first note, given values in order of start."""
        return values[self._firsts]

    @cached_property
    def onset_features(self) -> Floats:
        """(onsets, features)"""
        log_intervals = np.log(_intervals(self.onsets))
        before, after = log_intervals[:-1], log_intervals[1:]
        columns = [
            *(after + 1.2, before + 1.2, np.tanh(3 * (after - before))),
            *np.exp(-(((after - np.linspace(-2.4, 0.4, 9)[:, None]) / 0.3) ** 2)),
            *self._voice_features(self.roles == MELODY),
            *self._voice_features(self.roles == OTHER),
            *self._bass_features(),
            *(self._most(np.isin(self.pitches, keys), self.roles == DRUM) for keys in _KIT),
            self._most(1.0, self.roles == DRUM),
            *self._pedal_features(),
        ]
        for seconds in (0.4, 0.9, 1.8):
            times = self.onsets - _TOGETHER
            columns += self._harmonic_change(times - seconds, times, times + seconds)
        return np.stack(columns, axis=1).astype(np.float32)

    def beat_features(self, beats: Floats) -> Floats:
        """(beats, features) The onsets in each quarter of a beat, and the changes at its start."""
        count, numbers = len(beats), np.arange(len(beats))
        positions = np.interp(self.onsets, beats, numbers)
        slots = np.minimum(np.round(positions * 4).astype(int), 4 * count - 1)
        onsets = self.onset_features[:, 12:-9]
        pooled = np.zeros((4 * count, onsets.shape[1]), np.float32)
        pooled[slots[::-1]] = onsets[::-1]  # Of two onsets in a slot, the first stays.
        pooled = pooled.reshape(count, -1)

        def later(by: int) -> Floats:
            return beats[np.clip(numbers + by, 0, count - 1)] - _TOGETHER

        columns = [2 * np.log(np.gradient(beats) / 0.6)]
        for width in (1, 2, 3, 4):
            columns += self._harmonic_change(later(-width), later(0), later(width))
        # How much each beat's rhythm and pitches are like those of a beat one or two bars away.
        for pattern in (pooled - pooled.mean(axis=0), self._chroma(0, later(0), later(1))):
            pattern = _unit(pattern)
            columns += [(pattern * np.roll(pattern, lag, 0)).sum(1) for lag in (2, 3, 4, 6, 8)]
        return np.column_stack([pooled, *columns]).astype(np.float32)

    def _most(self, values: Floats | Bools | float, chosen: Bools, empty: float = 0.0) -> Floats:
        """The greatest value among each onset's chosen notes."""
        most = np.maximum.reduceat(np.where(chosen, values, -np.inf), self._firsts)
        return np.where(np.isfinite(most), most, empty)

    def _voice_features(self, chosen: Bools) -> Floats:
        """(features, onsets) How many, long, loud and high the chosen notes are."""
        counts = np.add.reduceat(chosen, self._firsts, dtype=np.int64)
        features = np.zeros((8, len(self.onsets)))
        if not (plays := counts > 0).any():
            return features
        lengths = np.log((self.ends - self.starts).clip(0.05, 4))
        length, velocity, pitch = (
            self._most(values, chosen)[plays] for values in (lengths, self.velocities, self.pitches)
        )
        intervals = np.log(_intervals(self.onsets[plays]))
        features[:, plays] = (
            np.ones(len(length)),
            np.log(counts[plays].clip(max=8)),
            length + 1,
            length - _around(length, 6).mean(axis=1),
            np.tanh((velocity - _around(velocity, 6).mean(axis=1)) / 15),
            np.tanh(np.diff(pitch, prepend=pitch[0]) / 4),
            intervals[:-1] + 1,
            intervals[1:] + 1,
        )
        return features

    def _bass_features(self) -> Iterator[Floats]:
        """How low each onset's lowest note is, beside those around it, and how long."""
        is_pitched = self.roles != DRUM
        lowest = -self._most(-self.pitches, is_pitched, -100)
        yield np.tanh((56 - lowest) / 12)
        for reach in (2, 8):
            yield np.exp((_around(lowest, reach).min(axis=1) - lowest) / 4)
        is_lowest = is_pitched & (self.pitches == np.repeat(lowest, self._sizes))
        yield self._most(np.log1p((self.ends - self.starts).clip(0, 4)), is_lowest)

    def _pedal_features(self) -> Iterator[Floats]:
        """Whether the pedal is pressed just after an onset, as it is at a new chord."""
        presses = np.append(self.pedals, np.inf)
        wait = presses[np.searchsorted(presses, self.onsets - 0.08)] - self.onsets
        yield np.clip(2 - 5 * wait, 0, 1)

    @cached_property
    def _sounded(self) -> list[list[tuple[Floats, Floats]]]:
        """How long each pitch class has sounded by each time, as the knots of a rising line.

        The first twelve lines count every note, and the second twelve mostly the low ones.
        """
        lengths = (self.ends - self.starts).clip(0.2, 2)
        weights = np.where(self.roles == MELODY, 0.5, 1), 2 ** ((40 - self.pitches.clip(36)) / 5)
        lines: list[list[tuple[Floats, Floats]]] = [[], []]
        for pitch_class in range(12):
            own = (self.pitches % 12 == pitch_class) & (self.roles != DRUM)
            times = np.concatenate([[0], self.starts[own], (self.starts + lengths)[own]])
            order = np.argsort(times)
            for line, weight in zip(lines, weights, strict=True):
                level = np.concatenate([[0], weight[own], -weight[own]])[order].cumsum()
                area = np.append(0, np.cumsum(level[:-1] * np.diff(times[order])))
                line.append((times[order], area))
        return lines

    def _chroma(self, kind: int, starts: Floats, stops: Floats) -> Floats:
        """(windows, 12) How much each pitch class sounds in some windows of time."""
        lines = self._sounded[kind]
        return np.stack([np.interp(stops, *at) - np.interp(starts, *at) for at in lines], 1).clip(0)

    def _harmonic_change(self, starts: Floats, times: Floats, stops: Floats) -> list[Floats]:
        """How the pitches after each time differ from those before it: all, new ones, the bass."""
        before, after, bass_before, bass_after = (
            _unit(self._chroma(kind, *window))
            for kind in (0, 1)
            for window in ((starts, times), (times, stops))
        )
        return [
            ((after - before) ** 2).sum(axis=1) - 0.7,
            2 * (after**2 * (before < 0.05)).sum(axis=1) - 0.5,
            ((bass_after - bass_before) ** 2).sum(axis=1) - 0.7,
        ]


def _intervals(onsets: Floats) -> Floats:
    """The inter-onset intervals, with a long one at each end."""
    return np.diff(onsets, prepend=-np.inf, append=np.inf).clip(0.05, 3)


def _around(values: Floats | Ints, reach: int) -> Floats:
    return sliding_window_view(np.pad(values, reach, mode="edge"), 2 * reach + 1)


def _unit(rows: Floats) -> Floats:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-6)
