"""How well onsets fit a grid of tatums, the fine divisions of a beat.

The model: a note is meant for one of a few places in its quarter note, and is played near it with
a Gaussian error. A fit's *gain* is its log-likelihood ratio per onset, against random timing.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from typing import NamedTuple

import numpy as np

from motivic.analysis.viterbi import viterbi
from motivic.arrays import Floats, Ints
from motivic.music import Meter

#: Places are counted in 24ths of a quarter note, which holds 32nds and triplet 16ths.
PARTS = 24
PLACES = np.array([0, 12, 6, 18, 8, 16, 3, 9, 15, 21, 4, 20])
#: How often each place is used, in meters that count quarters and in those that count eighths.
PLACE_PRIORS = np.array(
    [
        [0.43, 0.30, 0.07, 0.11, 0.028, 0.032, 0.005, 0.005, 0.005, 0.007, 0.004, 0.004],
        [0.40, 0.40, 0.08, 0.08, 0.004, 0.004, 0.006, 0.006, 0.006, 0.006, 0.004, 0.004],
    ]
)
_SWUNG = np.array([0.5, 0.06, 0.01, 0.02, 0.04, 0.34, 0.001, 0.001, 0.02, 0.002, 0.003, 0.003])
#: How far ahead of the beat or behind it, in quarter notes, a player may usually be.
MAX_OFFSET = 0.11
#: Gains above which a grid is likely to be right, and below which it is not.
GOOD_GAIN, POOR_GAIN = 0.25, 0.04
#: Fewer onsets than this say nothing about a grid.
FEWEST_ONSETS = 7

_BINS = 96
_SPREADS = np.array([0.01, 0.016, 0.024, 0.034, 0.046, 0.06, 0.08, 0.1])
#: The share of onsets that are meant for no place.
_OUTLIERS = 0.02
#: The standard deviation of a player's drift in each quarter note, in quarter notes.
_DRIFT = 0.035


class Fit(NamedTuple):
    """A gain, with the mean and standard deviation of the player's errors in quarter notes."""

    gain: float
    offset: float
    spread: float


def around(phases: Floats) -> Floats:
    """Phases as distances from the nearest beat, from -1/2 to 1/2."""
    return (phases + 0.5) % 1 - 0.5


def nearest_places(beats: Floats) -> Ints:
    """The index in `PLACES` that is nearest to each time."""
    return np.abs(around(beats[..., None] - PLACES / PARTS)).argmin(axis=-1)


def in_eighths(meter: Meter) -> bool:
    return meter.denominator > 4


def locate(times: Floats, meters: Sequence[tuple[Fraction, Meter]]) -> tuple[Floats, Ints]:
    """For each time: where the meter in force starts, and its row of `PLACE_PRIORS`."""
    starts = np.array([float(start) for start, _ in meters])
    which = np.maximum(np.searchsorted(starts, times + MAX_OFFSET, side="right") - 1, 0)
    return starts[which], np.array([int(in_eighths(m)) for _, m in meters])[which]


@cache
def _log_density(eighths: bool, swung: bool = False) -> Floats:
    """The log-likelihood of an onset, as (spreads, onset's bin, offset's bin)."""
    bins = np.arange(_BINS)
    errors = around(bins[:, None] / _BINS - PLACES / PARTS) / _SPREADS[:, None, None]
    density = np.exp(-0.5 * errors**2) @ (_SWUNG if swung else PLACE_PRIORS[int(eighths)])
    density /= density.mean(axis=1, keepdims=True)
    table: Floats = np.log((1 - _OUTLIERS) * density + _OUTLIERS)
    return table[:, (bins[:, None] - bins) % _BINS]


def fit(quarters: Floats, eighths: bool, reach: float = MAX_OFFSET) -> Fit:
    """The best fit of onsets to beats at whole numbers, moved by no more than `reach`."""
    counts = np.bincount(np.round(quarters * _BINS).astype(int) % _BINS, minlength=_BINS) * 1.0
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


def drift(quarters: Floats, tempo: float, eighths: bool) -> tuple[Floats, Floats]:
    """How late a player is against a known tempo, with a beat at 0: some times, and that at each.

    The lateness takes a random walk, and single onsets have an error of about 25 ms.
    """
    quarters = np.append(quarters, 0.0)
    beats, groups = np.unique(np.round(quarters), return_inverse=True)
    counts = np.zeros((len(beats), _BINS))
    np.add.at(counts, (groups, np.round(quarters * _BINS).astype(int) % _BINS), 1)
    gains = counts @ _log_density(eighths)[np.abs(_SPREADS - 0.025 * tempo / 60).argmin()]
    phases = np.arange(_BINS) / _BINS
    gains[groups[-1]] -= 0.5 * (around(phases) / 0.04) ** 2
    steps = -0.5 * (around(phases - phases[:, None]) / _DRIFT) ** 2
    path = viterbi(gains, (steps / gap for gap in np.diff(beats)))
    lateness = np.unwrap(path / _BINS, period=1)
    lateness -= np.round(lateness[groups[-1]])
    return beats, np.convolve(np.pad(lateness, 1, mode="edge"), [0.25, 0.5, 0.25], "valid")
