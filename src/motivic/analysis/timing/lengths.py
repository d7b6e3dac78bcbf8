"""Written note lengths from sounding ones: telling articulation from rests.

Players and notation programs release notes early or late by habit. That habit, the *gate*, is
measured over the whole melody. A rest is written only where a note ends well before it predicts.
An *ioi* is an inter-onset interval: the time from a note's start to the next one's.
"""

from fractions import Fraction
from itertools import pairwise
from math import ceil, floor, log
from statistics import median
from typing import NamedTuple

from motivic.analysis.timing.exact import PLAIN, tolerance

#: The cost (a negative log-probability) of starting a rest, by the denominator of its time.
_REST_COSTS = {1: 2.0, 2: 2.8, 3: 3.0, 4: 4.5}
_FINE_REST_COST = 6.0
#: The cost of hearing a very short played note as a staccato, when no more than an eighth is free.
_STACCATO_COST = 4.0
#: The shares of their lengths for which notation programs play plain notes.
_PROGRAM_GATES = (0.95, 0.9)


class _Gate(NamedTuple):
    """The usual share of its length for which a note sounds, and how much that varies."""

    share: float
    spread: float
    #: The usual length. A longer note may lose only as much time as one of this length.
    length: float
    played: bool = False

    def cost(self, sound: float, length: float) -> float:
        """The cost of a note of some written length sounding for so long."""
        scaled = self.share * length
        low, high = sorted((scaled, length + (self.share - 1) * min(length, self.length)))
        tie_break = 0.1 * abs(log(sound / scaled))
        return 0.5 * (log(sound / min(max(sound, low), high)) / self.spread) ** 2 + tie_break


def written_lengths(
    onsets: list[Fraction], starts: list[float], ends: list[float], tick: Fraction | None
) -> list[Fraction]:
    """The lengths of notes written at `onsets`, which sounded from `starts` to `ends`.

    `tick` is the file's resolution if a program wrote the times, and None if they were played.
    """
    written_iois = [after - before for before, after in pairwise(onsets)]
    sounds = [max(end - start, 1e-3) for start, end in zip(starts, ends, strict=True)]
    played_iois = [max(after - before, 1e-3) for before, after in pairwise(starts)]
    gate = _measure_gate(sounds, played_iois, written_iois, tick)
    finest = min([*written_iois, Fraction(1, 4)])
    lengths: list[Fraction] = []
    for index, (onset, sound) in enumerate(zip(onsets, sounds, strict=True)):
        written_ioi = written_iois[index] if index < len(written_iois) else None
        before = written_iois[index - 1] if index else Fraction(1)
        length = None
        if (
            written_ioi
            and sound >= min(played_iois[index], float(written_ioi)) * min(gate.share, 1.0) - 0.003
        ):
            length = written_ioi
        elif tick and gate.share == 1:
            length = _exact_length(sound, tolerance(tick), onset.denominator, before.denominator)
            if length and written_ioi and written_ioi - length < finest:
                length = written_ioi
        elif (
            tick
            and written_ioi
            and written_ioi <= 1.5
            and abs(sound - written_ioi / 2) <= 2 * tolerance(tick)
        ):
            length = written_ioi  # A notation program plays a staccato for half of its length.
        if not length:
            played_ioi = played_iois[index] if written_ioi else None
            length = _likeliest_length(onset, sound, played_ioi, written_ioi, before, gate)
        lengths.append(length)
    return lengths


def _measure_gate(
    sounds: list[float],
    played_iois: list[float],
    written_iois: list[Fraction],
    tick: Fraction | None,
) -> _Gate:
    if not played_iois:
        return _Gate(1.0, 0.1, 1.0)
    shares = [sound / played_ioi for sound, played_ioi in zip(sounds, played_iois, strict=False)]
    usual = median(played_iois)
    # Notes before rests pull the shares down, so the habit is read from the fuller notes.
    least = 0.7 * min(sorted(shares)[len(shares) * 3 // 4], 1.0)
    full = [share for share in shares if share > least]
    share = min(median(full), 1.5)
    if tick:
        slack = 2 * tolerance(tick)
        for gate in _PROGRAM_GATES:  # These show in the lengths alone, however many rests follow.
            step = gate / 4
            fitting = [abs(sound - step * round(sound / step)) <= slack for sound in sounds]
            if share < 0.85 * gate and all(fitting):
                return _Gate(gate, 0.05, usual)
        touching = sum(abs(s - w) <= slack for s, w in zip(sounds, played_iois, strict=False))
        plain = sum(_exact_length(sound, slack / 2) is not None for sound in sounds)
        gated = {
            written_ioi
            for written_ioi, s in zip(written_iois, shares, strict=True)
            if abs(s - share) < 0.01
        }
        habitual = len(gated) > 1 and not touching and sum(abs(s - share) < 0.01 for s in shares)
        if habitual < 0.7 * len(shares) and (
            touching >= 0.3 * len(shares) or plain >= 0.9 * len(sounds)
        ):
            return _Gate(1.0, 0.12, usual)
    share = max(share, 0.2)
    scatter = median(abs(log(each / share)) for each in full)
    return _Gate(share, min(max(1.7 * scatter, 0.05 if tick else 0.08), 0.35), usual, not tick)


def _exact_length(sound: float, slack: float, *tuplets: int) -> Fraction | None:
    """The written length that a sounding one is, give or take a tick."""
    for division in (*PLAIN, *tuplets):
        steps = round(sound * division)
        if steps and abs(sound - steps / division) <= 1.05 * slack:
            return Fraction(steps, division)
    return None


def _likeliest_length(
    onset: Fraction,
    sound: float,
    played_ioi: float | None,
    written_ioi: Fraction | None,
    before: Fraction,
    gate: _Gate,
) -> Fraction:
    """Weigh holding a note until the next against each place where a rest could start."""
    options: list[tuple[float, Fraction]] = []
    if written_ioi and played_ioi:
        cost = min(gate.cost(sound, played_ioi), gate.cost(sound, float(written_ioi)))
        if cost < min(_REST_COSTS.values()):
            return written_ioi
        options.append(
            (min(cost, _STACCATO_COST) if gate.played and written_ioi <= 0.5 else cost, written_ioi)
        )
    division = 3 if onset.denominator == 3 else max(onset.denominator, 4)
    if not written_ioi and before.denominator > division:
        division = before.denominator
    for guess in (sound / gate.share, sound + (1 - gate.share) * gate.length):
        for parts in {1, 2 - division % 2, division}:
            place = (float(onset) + guess) * parts
            for end in {Fraction(floor(place), parts), Fraction(ceil(place), parts)}:
                if end > onset and not (written_ioi and end >= onset + written_ioi):
                    cost = _REST_COSTS.get(end.denominator, _FINE_REST_COST)
                    options.append((cost + gate.cost(sound, float(end - onset)), end - onset))
    return min(options)[1] if options else before
