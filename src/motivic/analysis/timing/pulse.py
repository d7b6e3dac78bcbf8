"""How well onsets fit a beat, and finding a beat where a file gives none.

The model: a note is meant for one of a few places in its quarter note, and is played near it
with a Gaussian error. A fit's *gain* is its log-likelihood per onset over that of random timing.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from motivic.analysis.viterbi import viterbi
from motivic.music import Meter

Floats = NDArray[np.float64]

#: Places are counted in 24ths of a quarter note, which holds 32nds and triplet 16ths.
PARTS = 24
PLACES = np.array([0, 12, 6, 18, 8, 16, 3, 9, 15, 21, 4, 20])
#: How often each place is used, in meters that count quarters and in those that count eighths.
USAGE = np.array(
    [
        [0.43, 0.30, 0.07, 0.11, 0.028, 0.032, 0.005, 0.005, 0.005, 0.007, 0.004, 0.004],
        [0.40, 0.40, 0.08, 0.08, 0.004, 0.004, 0.006, 0.006, 0.006, 0.006, 0.004, 0.004],
    ]
)
_SWUNG = np.array([0.5, 0.06, 0.01, 0.02, 0.04, 0.34, 0.001, 0.001, 0.02, 0.002, 0.003, 0.003])
#: How far ahead of the beat or behind it, in quarter notes, a player's feel can lie.
FEEL = 0.11

_BINS = 96
_SPREADS = np.array([0.01, 0.016, 0.024, 0.034, 0.046, 0.06, 0.08, 0.1])
_STRAYS = 0.02
_WINDOW = 16
_DRIFT = 0.035


class Fit(NamedTuple):
    """A gain, with the player's lateness and standard error in quarter notes."""

    gain: float
    offset: float
    spread: float


def around(phases: Floats) -> Floats:
    """Phases as distances from the nearest beat, from -1/2 to 1/2."""
    return (phases + 0.5) % 1 - 0.5


def in_eighths(meter: Meter) -> bool:
    return meter.denominator > 4


def locate(
    times: Floats, meters: Sequence[tuple[Fraction, Meter]]
) -> tuple[NDArray[np.intp], Floats, NDArray[np.intp]]:
    """For each time: which meter is in force, where that starts, and its row of `USAGE`."""
    starts = np.array([float(start) for start, _ in meters])
    which = np.maximum(np.searchsorted(starts, times + FEEL, side="right") - 1, 0)
    return which, starts[which], np.array([int(in_eighths(m)) for _, m in meters])[which]


@cache
def _log_density(eighths: bool, swung: bool = False) -> Floats:
    """The log-likelihood of an onset, as (spreads, onset's bin, offset's bin)."""
    bins = np.arange(_BINS)
    errors = around(bins[:, None] / _BINS - PLACES / PARTS) / _SPREADS[:, None, None]
    density = np.exp(-0.5 * errors**2) @ (_SWUNG if swung else USAGE[int(eighths)])
    density /= density.mean(axis=1, keepdims=True)
    table: Floats = np.log((1 - _STRAYS) * density + _STRAYS)
    return table[:, (bins[:, None] - bins) % _BINS]


def _histograms(quarters: Floats, groups: NDArray[np.intp]) -> Floats:
    """The count of onsets by their phase, as (groups, bins)."""
    cells = groups * _BINS + np.round(quarters * _BINS).astype(np.intp) % _BINS
    counts = np.bincount(cells, minlength=(groups.max() + 1) * _BINS)
    return counts.reshape(-1, _BINS).astype(np.float64)


def fit(quarters: Floats, eighths: bool, reach: float = FEEL) -> Fit:
    """The best fit of onsets to beats at whole numbers, moved by no more than `reach`."""
    counts = _histograms(quarters, np.zeros(len(quarters), np.intp))[0]
    offsets = around(np.arange(_BINS) / _BINS)
    gains = counts @ _log_density(eighths)
    if not eighths:  # Swing is the rarer reading, so it has to be clearly the better one.
        gains = np.maximum(gains, counts @ _log_density(eighths, swung=True) - 3)
    gains = gains / len(quarters) - 1e-3 * np.abs(offsets)
    gains[:, np.abs(offsets) > reach] = -np.inf
    spread, offset = np.unravel_index(gains.argmax(), gains.shape)
    return Fit(float(gains.max()), float(offsets[offset]), float(_SPREADS[spread]))


def has_period(quarters: Floats) -> bool:
    """Whether onsets gather on eighths or sixteenths more than by chance (Rayleigh's test).

    This sees a beat in loose playing whose use of the places is far from the usual.
    """
    strength = max(abs(np.exp(2j * np.pi * parts * quarters).mean()) for parts in (2, 4))
    return bool(strength > 0.15 and len(quarters) * strength**2 > 4)


def _table_at(tempo: float, eighths: bool) -> Floats:
    """The log-likelihoods for a player whose error is about 25 ms."""
    table: Floats = _log_density(eighths)[np.abs(_SPREADS - 0.025 * tempo / 60).argmin()]
    return table


def find_tempo(seconds: Floats, eighths: bool) -> float:
    """The tempo that best fits short runs of the onsets, leaning toward a moderate one."""
    starts = np.arange(0, max(len(seconds) - _WINDOW // 2, 1), _WINDOW)
    starts = starts[:: len(starts) // 24 + 1]
    runs = [seconds[start : start + _WINDOW] for start in starts]
    groups = np.repeat(np.arange(len(runs)), [len(run) for run in runs])
    times = np.concatenate(runs)

    def merit(tempo: float) -> float:
        gains = _histograms(times * tempo / 60, groups) @ _table_at(tempo, eighths)
        return float(gains.max(axis=1).sum() / len(times) - 0.7 * np.log(tempo / 102) ** 2)

    return float(max(np.geomspace(48, 210, 200), key=merit))


def follow(quarters: Floats, tempo: float, eighths: bool, anchored: bool) -> tuple[Floats, Floats]:
    """How late a drifting player's beat is: some times, and the lateness at each.

    This is the likeliest path (Viterbi) of a lateness that takes a random walk. If `anchored`, a
    beat is known to fall at about time 0.
    """
    quarters = np.append(quarters, [0.0] * anchored)
    beats, groups = np.unique(np.round(quarters), return_inverse=True)
    gains = _histograms(quarters, groups) @ _table_at(tempo, eighths)  # (beats, bins)
    bins = np.arange(_BINS)
    if anchored:
        gains[groups[-1]] -= 0.5 * (around(bins / _BINS) / 0.04) ** 2
    strain = around((bins - bins[:, None]) / _BINS) ** 2 / (2 * _DRIFT**2)
    path = viterbi(gains, (-strain / wait for wait in np.diff(beats)))
    lateness = np.unwrap(path / _BINS, period=1)
    return beats, np.convolve(np.pad(lateness, 1, mode="edge"), [0.25, 0.5, 0.25], "valid")
