"""Beat tracking: the times of the beats in a performance.

A network gives each onset a probability for each place in the beat, and for each beat period. A
hidden Markov model over (place, period) then finds the reading that also fits the inter-onset
intervals, with a tempo that changes slowly.
"""

from functools import cache, cached_property, partial

import numpy as np

from motivic.analysis.timing import network
from motivic.analysis.timing.features import Performance
from motivic.analysis.timing.tatums import PARTS, PLACE_PRIORS, PLACES, around
from motivic.analysis.viterbi import Backpointer, viterbi
from motivic.arrays import Floats
from motivic.errors import ReadError
from motivic.music.score import MAX_QUARTERS

_PHASES = PLACES / PARTS
#: The ratio between neighbouring beat periods.
_TEMPO_STEP = 1.02
#: How many steps the tempo may stray from a guessed one, and from a given one.
_GUESSED_RANGE, _GIVEN_RANGE = 30, 7
#: The steps by which the tempo may move from one onset to the next, and the cost of each.
_MOVES = np.array([0, -1, 1, -3, 3])
_MOVE_COSTS = np.array([0, 2.5, 2.5, 6, 6])
#: The standard deviation of an inter-onset interval: in seconds, and as a share of its length.
_JITTER, _STRETCH = 0.014, 0.016
#: Beats can't be counted across a silence of more seconds than this.
_LONGEST_GAP = 8
#: The cost of giving two onsets one place, as in a rolled chord.
_SAME_PLACE = 3.0
#: Neighbouring onsets repeat the network's evidence for a period, so each counts for little.
_PERIOD_WEIGHT = 0.2
#: The share of the place priors in the network's probabilities, which may be wrongly sure.
_PRIOR_SHARE = 0.03
#: The standard deviation, in beats, of the window over which the beats' times are averaged.
_SMOOTHING = 0.8


class BeatTracker:
    """Finds the beats of one performance."""

    def __init__(self, performance: Performance) -> None:
        self.performance = performance
        self.onsets = performance.onsets

    @cached_property
    def _outputs(self) -> list[Floats]:
        return network.predict("onsets", self.performance.onset_features)

    @cached_property
    def _places(self) -> Floats:
        """(onsets, places) The probability of each place."""
        return (1 - _PRIOR_SHARE) * np.exp(self._outputs[0]) + _PRIOR_SHARE * PLACE_PRIORS[0]

    @property
    def period(self) -> float:
        """About how many seconds a beat lasts."""
        return float(network.PERIODS[np.exp(self._outputs[1]).sum(axis=0).argmax()])

    @property
    def is_ternary(self) -> bool:
        """Whether the beat is mostly divided in three."""
        shares = self._places.sum(axis=0)
        return bool(shares[PLACES == 8].sum() > shares[PLACES == 12].sum())

    def likelihood(self, beats: Floats, spread: float) -> float:
        """The log-likelihood that the onsets lie at these times in beats, give or take `spread`."""
        errors = around(beats[:, None] - _PHASES) / spread
        return float(np.log((self._places * np.exp(-0.5 * errors**2)).sum(axis=1) + 1e-3).sum())

    def best_offset(self, beats: Floats, spread: float) -> float:
        """Where the beat falls, from -1/2 to 1/2, among onsets that keep a known tempo."""
        sample = slice(None, None, len(beats) // 1000 + 1)
        offsets = around(np.arange(2 * PARTS) / (2 * PARTS))
        errors = around(beats[sample, None] - offsets[:, None, None] - _PHASES) / max(spread, 0.03)
        fits = np.log((self._places[sample] * np.exp(-0.5 * errors**2)).sum(axis=2) + 1e-3)
        return float(offsets[fits.sum(axis=1).argmax()])

    @cached_property
    def beats(self) -> Floats:
        """What `track` finds when nothing is known."""
        return self.track()

    def track(self, period: float | None = None, anchor: float | None = None) -> Floats:
        """The seconds of all beats, from before the first onset to after the last.

        `period` is about the length of a beat, and `anchor` is a time at which there is one.
        """
        reach = _GIVEN_RANGE if period else _GUESSED_RANGE
        periods = (period or self.period) * _TEMPO_STEP ** np.arange(-reach, reach + 1)
        if np.ptp(self.onsets) > MAX_QUARTERS * periods[reach]:
            raise ReadError(f"the piece lasts more than the limit of {MAX_QUARTERS:,} beats")
        if period:
            tempo_scores = np.tile(-60 * np.log(periods / period) ** 2, (len(self.onsets), 1))
        else:
            periods = periods[(periods >= network.PERIODS[0]) & (periods <= network.PERIODS[-1])]
            known = np.log(network.PERIODS)
            mixes = [np.interp(np.log(periods), known, row) for row in np.eye(len(known))]
            tempo_scores = _PERIOD_WEIGHT * self._outputs[1] @ np.array(mixes)
        times, place_scores = self.onsets, np.log(self._places)
        if anchor is not None and times[0] - _LONGEST_GAP < anchor < times[-1] + _LONGEST_GAP:
            # It takes the place of any onset that it is meant for.
            kept = np.abs(times - anchor) > 0.07
            anchor = anchor if kept.all() else float(times[np.abs(times - anchor).argmin()])
            at = np.searchsorted(times[kept], anchor)
            times = np.insert(times[kept], at, anchor)
            place_scores = np.insert(place_scores[kept], at, -1e3 * (PLACES > 0), axis=0)
            tempo_scores = np.insert(tempo_scores[kept], at, 0, axis=0)
        positions, period = _decode(times, place_scores, tempo_scores, periods)
        return _beat_times(positions, times, period)


def _decode(
    times: Floats, place_scores: Floats, tempo_scores: Floats, periods: Floats
) -> tuple[Floats, float]:
    """Each onset's position in beats on the best path, and the path's median period."""
    count = len(periods)
    sources = np.clip(np.arange(count) + _MOVES[:, None], 0, count - 1)  # (moves, periods)
    gaps = (_PHASES - _PHASES[:, None]) % 1  # (from, to)

    @cache
    def interval_scores(centiseconds: int) -> Floats:
        """(from, to, periods) The errors follow Student's t, to allow for outliers."""
        seconds = centiseconds / 100
        lengths = _lengths(gaps[..., None], seconds / periods)
        errors = (seconds - lengths * periods) / np.hypot(_JITTER, _STRETCH * seconds)
        return -4 * np.log1p(errors**2 / 7) - _SAME_PLACE * (lengths == 0)

    def transition(centiseconds: int, totals: Floats) -> tuple[Floats, Backpointer]:
        """The tempo moves, and then the place."""
        totals, scores = totals.reshape(-1, count), interval_scores(centiseconds)
        moved = (totals[:, sources] - _MOVE_COSTS[:, None]).max(axis=1)

        def backpointer(state: int) -> int:
            place, period = divmod(state, count)
            through = totals[:, sources[:, period]] - _MOVE_COSTS + scores[:, place, period, None]
            before, move = divmod(int(through.argmax()), len(_MOVES))
            return before * count + int(sources[move, period])

        return (moved[:, None] + scores).max(axis=0).ravel(), backpointer

    intervals = np.round(np.diff(times).clip(max=_LONGEST_GAP) * 100).astype(int).tolist()
    emissions = (
        np.add.outer(*pair).ravel() for pair in zip(place_scores, tempo_scores, strict=True)
    )
    places, tempos = np.divmod(
        viterbi(emissions, (partial(transition, n) for n in intervals)), count
    )
    lengths = _lengths(gaps[places[:-1], places[1:]], np.diff(times) / periods[tempos[1:]])
    positions = _PHASES[places[0]] + np.append(0, np.cumsum(lengths))
    return np.round(positions * PARTS) / PARTS, float(np.median(periods[tempos]))


def _lengths(gaps: Floats, beats: Floats) -> Floats:
    """Steps from place to place, with as many whole beats as bring them nearest to `beats`."""
    return gaps + np.maximum(np.round(beats - gaps), 0)


def _beat_times(positions: Floats, times: Floats, period: float) -> Floats:
    """A smooth curve through the onsets, so that a single early note doesn't move a beat."""
    positions, firsts = np.unique(positions, return_index=True)
    lateness = times[firsts] - positions * period
    reach = round(3 * _SMOOTHING * PARTS)
    grid = np.arange(-PARTS - reach, (int(positions[-1]) + 2) * PARTS + reach + 1) / PARTS
    window = np.exp(-0.5 * (np.arange(-reach, reach + 1) / PARTS / _SMOOTHING) ** 2)
    smooth = np.convolve(np.interp(grid, positions, lateness), window / window.sum(), "valid")
    return (grid[reach:-reach] * period + smooth)[::PARTS]
