"""From the times at which a melody was played to those that a musician would write."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import groupby, pairwise
from math import floor, log, log1p
from typing import NamedTuple

import numpy as np

from motivic.analysis.timing.exact import exact_onsets
from motivic.analysis.timing.lengths import written_lengths
from motivic.analysis.timing.tatums import PARTS, PLACE_PRIORS, PLACES, around, fit, locate
from motivic.analysis.viterbi import viterbi
from motivic.arrays import Floats, Ints
from motivic.music import Meter, Note

# Costs are negative log-probabilities.
_COLLISION = 16.0
_MIXED_TUPLETS = 4.0
_BROKEN_RUN = 2.0
#: The steps from place to place, in 24ths, that carry on a run of triplets or 32nds.
_RUNS = {(8, 16), (16, 0), (16, 8), (8, 0), (4, 8), (20, 0), (3, 6), (9, 12), (15, 18), (21, 0)}


class _TimingModel(NamedTuple):
    """The mean and spread of a player's errors, and the places that the melody uses."""

    offset: float
    spread: float
    #: The correlation of one note's error with the next one's.
    correlation: float
    #: The cost of each of `PLACES`, for each row of `PLACE_PRIORS`.
    costs: list[list[float]]


class _Candidate(NamedTuple):
    """Where an onset might be written, in 24ths, with its error and the cost of its place."""

    position: float
    error: float
    cost: float


def quantize(
    notes: Sequence[Note],
    meters: Sequence[tuple[Fraction, Meter]],
    tick: Fraction,
    *,
    alone: bool = True,
) -> tuple[list[Note], str]:
    """A melody in written time, note for note, and a remark if its timing was changed.

    Swing is written as even eighths. But where the melody is not `alone`, a triplet swing is
    written as triplets, so that it stays in time with the band.
    """
    starts = np.array([float(note.start) for note in notes])
    ends = starts + [float(note.duration) for note in notes]
    origins, rows = locate(starts, meters)
    exact = exact_onsets(starts.tolist(), tick)
    remark = "" if exact else "the played timing was quantized"
    late, swing = _swing(starts - origins) if not rows.any() else (0.0, None)
    if swing and not (exact and abs(swing - 2 / 3) < 0.012):
        even = alone or swing < 0.62
        remark = f"the swing was written as {'even eighths' if even else 'triplets'}"
        starts, ends = (_unswing(t - late, swing, 1 / 2 if even else 2 / 3) for t in (starts, ends))
        exact = exact_onsets(starts.tolist(), tick)
    known, late = exact or ([None] * len(notes), 0.0)
    onsets = [onset for onset in known if onset is not None]
    if len(onsets) < len(notes):
        onsets = _likeliest_onsets(starts - late, origins, rows, known)
    onsets = _spread_out(onsets)
    lengths = written_lengths(onsets, starts.tolist(), ends.tolist(), tick if exact else None)
    written = zip(notes, onsets, lengths, strict=True)
    return [
        Note(note.pitch, start, length, note.velocity) for note, start, length in written
    ], remark


def _swing(times: Floats) -> tuple[float, float | None]:
    """How late the beats are played, and where the off-beat eighths fall, if they are swung."""
    on_beats = around(times)[np.abs(around(times)) < 0.16]
    if len(on_beats) < 3:
        return 0.0, None
    late = float(np.median(on_beats))
    phases = (times - late) % 1
    is_off_beat = (phases > 0.41) & (phases < 0.85)
    off_beats = phases[is_off_beat]
    # Swing has one note between beats, and none early in the beat.
    extra = len(off_beats) - len(np.unique(np.floor(times - late)[is_off_beat]))
    extra += int(np.count_nonzero((phases > 0.19) & (phases <= 0.41)))
    if len(off_beats) < max(3, 4 * extra, len(times) // 10):
        return late, None
    swing = float(np.median(off_beats))
    scatter = float(np.median(np.abs(on_beats - late)))
    margin = 5 * scatter / len(off_beats) ** 0.5
    agreed = np.quantile(np.abs(off_beats - swing), 0.75) <= 0.03 + 2 * scatter
    return late, swing if agreed and 0.54 + margin < swing < min(0.71, 0.75 - margin) else None


def _unswing(times: Floats, swing: float, target: float) -> Floats:
    return np.floor(times) + np.interp(times % 1, [0, swing, 1], [0, target, 1])


def _fit_model(times: Floats, rows: Ints) -> _TimingModel:
    """Fit the model to a melody's onsets by expectation-maximization."""
    _, offset, spread = fit(times, bool(rows.mean() > 0.5))
    priors = PLACE_PRIORS
    for _ in range(8):
        errors = around(times[:, None] - offset - PLACES / PARTS)  # (notes, places)
        shares = priors[rows] * np.exp(-0.5 * (errors / spread) ** 2)
        shares /= shares.sum(axis=1, keepdims=True) + 1e-5
        mass = shares.sum()
        offset += (shares * errors).sum() / (mass + 1)
        spread = max(
            float(np.sqrt(((shares * errors**2).sum() + 2 * 0.035**2) / (mass + 2))), 0.008
        )
        priors = 8 * PLACE_PRIORS + [
            shares[rows == row].sum(axis=0) for row in range(len(PLACE_PRIORS))
        ]
        priors /= priors.sum(axis=1, keepdims=True)
    deviations = (shares * errors).sum(axis=1)
    correlation = float(
        np.clip(
            deviations[1:] @ deviations[:-1] / (deviations @ deviations + 5 * spread**2), 0, 0.85
        )
    )
    return _TimingModel(offset, spread, correlation, (-np.log(priors)).tolist())


def _candidates(time: float, origin: float, row: int, model: _TimingModel) -> list[_Candidate]:
    time -= model.offset
    reach = max(3.5 * model.spread, 0.14)
    candidates = []
    for place, cost in zip(PLACES.tolist(), model.costs[row], strict=True):
        position = origin * PARTS + place + PARTS * floor(time - origin - place / PARTS + 0.5)
        error = time - position / PARTS
        if abs(error) <= reach and position >= 0:
            candidates.append(_Candidate(position, error, cost))
    return candidates or [_Candidate(0.0, 0.0, 0.0)]


def _step_cost(before: _Candidate, after: _Candidate, model: _TimingModel) -> float:
    """The cost of one onset after another: of its place, its error and the step between them."""
    residual = (after.error - model.correlation * before.error) / model.spread
    cost = 4.5 * log1p(residual**2 / (1 - model.correlation**2) / 8)  # Student's t, for outliers.
    step = after.position - before.position
    if step <= 0:
        return cost + after.cost + _COLLISION * (1 - step)
    place, next_place = before.position % PARTS, after.position % PARTS
    if step < PARTS and (place, next_place) in _RUNS:
        return cost + min(after.cost, log(2.5))
    if step < PARTS and step % 3 and step % 4:
        cost += _MIXED_TUPLETS
    # Fine places mostly come in runs, so a step that enters or leaves one otherwise is unusual.
    if (place % 6 or next_place % 6) and not (place == 0 and step in (3, 4, 8, 16)):
        cost += _BROKEN_RUN
    return cost + after.cost


def _likeliest_onsets(
    times: Floats, origins: Floats, rows: Ints, known: Sequence[Fraction | None]
) -> list[Fraction]:
    """The likeliest rising sequence of written onsets (Viterbi), through those that are known."""
    model = _fit_model(times - origins, rows)
    lattice = [
        _candidates(time, origin, row, model)
        if at is None
        else [_Candidate(float(at * PARTS), 0, 0)]
        for time, origin, row, at in zip(
            times.tolist(), origins.tolist(), rows.tolist(), known, strict=True
        )
    ]
    steps = [[_Candidate(-PARTS, 0.0, 0.0)], *lattice]
    transitions = (
        np.array([[-_step_cost(before, after, model) for after in later] for before in earlier])
        for earlier, later in pairwise(steps)
    )
    path = viterbi((np.zeros(len(candidates)) for candidates in steps), transitions)[1:]
    return [
        Fraction(candidates[index].position) / PARTS if at is None else at
        for candidates, index, at in zip(lattice, path.tolist(), known, strict=True)
    ]


def _spread_out(onsets: list[Fraction]) -> list[Fraction]:
    """Give each note its own time where a flourish is faster than the finest place."""
    groups = [(onset, len(list(same))) for onset, same in groupby(sorted(onsets))]
    stops = [onset for onset, _ in groups[1:]] + [groups[-1][0] + 1]
    spread = []
    for (onset, count), stop in zip(groups, stops, strict=True):
        spread.append(onset)
        if count > 1:
            step = min(stop - onset, Fraction(1, 4)) / 2 ** (count - 1).bit_length()
            spread += [onset + n * step for n in range(1, count)]
    return spread
