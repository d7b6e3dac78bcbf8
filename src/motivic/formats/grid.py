"""Giving a score its beats and barlines: the file's own, the user's, or a guess."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from math import isfinite
from typing import NamedTuple

import numpy as np

from motivic.errors import RequestError
from motivic.formats import pulse
from motivic.formats.accents import accented_downbeat, guess_bars
from motivic.formats.changes import ZERO, on_barlines, tidy
from motivic.formats.clock import DEFAULT_TEMPO, Clock
from motivic.formats.exact import exact_onsets
from motivic.formats.pulse import Floats
from motivic.formats.score import Score
from motivic.music import Meter, value_at

_OPTIONS = "--tempo, --meter and --downbeat"
#: Gains (see `pulse`) above which a grid is surely right, and below which it is surely not.
_GOOD, _POOR = 0.25, 0.04
_FEWEST_ONSETS = 7
_SAMPLE = 3000
_TICKS = 960


class Given(NamedTuple):
    """What a user says of the grid."""

    tempo: float | None
    meter: Meter | None
    downbeat: float | None

    @classmethod
    def checked(
        cls, tempo: float | None, meter: str | Meter | None, downbeat: float | None
    ) -> "Given":
        if tempo is not None and not 10 <= tempo <= 1000:
            raise RequestError(f"the tempo is {tempo:g}: give 10 to 1000 quarter notes a minute")
        if downbeat is not None and not (isfinite(downbeat) and abs(downbeat) < 1e6):
            raise RequestError(f"the downbeat is {downbeat:g}: give the second when a bar starts")
        return cls(tempo and float(tempo), None if meter is None else Meter.parse(meter), downbeat)


def lay_grid(score: Score, melody: int, given: Given) -> tuple[Score, str]:
    """The score timed from its first barline, and a warning if its grid had to be guessed."""
    score = replace(score, remarks=list(score.remarks))
    if score.tick is None:
        return _relabelled(score, given), ""
    meters = on_barlines([(ZERO, given.meter)] if given.meter else score.meters)
    onsets = _onsets(score)
    meter = value_at(meters, Fraction(float(np.median(onsets))))
    eighths = pulse.in_eighths(meter)
    clock = Clock(score.tempos)
    part = score.parts[melody]
    exact = part.is_exact or bool(
        exact_onsets(sorted({float(note.start) for note in part.track.notes}), score.tick)
    )
    barless = meter.numerator == 1 and not given.meter and not part.is_exact
    if exact and not barless and not given.tempo and given.downbeat is None:
        return _on_own_grid(score, melody, given), ""

    beats = onsets - pulse.locate(onsets, meters)[1]
    own, moved = pulse.fit(beats, eighths), pulse.fit(beats, eighths, reach=0.5)
    seconds = np.array([clock.seconds(onset) for onset in onsets.tolist()])
    stated = tidy(score.tempos, DEFAULT_TEMPO)
    same_tempo = not given.tempo or all(abs(t / given.tempo - 1) < 0.002 for _, t in stated)
    # A groove may well favour the off-beats, so a fit that is half a beat away counts as own.
    displaced = (moved.gain - own.gain - 0.15) * len(onsets) > 4 and (
        abs(moved.offset) < 0.5 - pulse.FEEL
    )
    pulsed = exact or _has_pulse(moved if displaced else own, seconds, stated[0][1], eighths)
    on_grid = pulsed and (exact or not displaced)

    if given.tempo and not same_tempo and pulsed:
        other = pulse.fit(seconds * given.tempo / 60, eighths, reach=0.5)
        pulsed = other.gain < (moved.gain - 0.1 if given.downbeat is None else _GOOD)
        how = "keep their beats, at" if pulsed else "were measured again against"
        score.remarks.append(f"The notes {how} {given.tempo:g} quarter notes a minute.")
    if pulsed and on_grid and not barless:
        return _on_own_grid(score, melody, given), ""

    fits = True
    if pulsed:
        score = _relabelled(score, given._replace(meter=None, downbeat=None))

        def beat_at(second: float) -> float:
            return clock.quarters(second) - moved.offset

    else:
        beat_at, tempo, fits = _find_beats(seconds, given.tempo, eighths)
        tick = score.tick * Fraction(max(tempo / stated[0][1], 1.0))
        score = replace(score, tempos=[(ZERO, tempo)], tick=tick)
    score = _on_new_grid(score, clock, beat_at, None if barless else meter, given)
    return score, _verdict(score, given, pulsed=pulsed, fits=fits)


def _onsets(score: Score) -> Floats:
    """The first few thousand onsets of all the parts, counting a chord once."""
    starts = np.sort([float(n.start) for part in score.parts for n in part.track.notes[:_SAMPLE]])
    onsets: Floats = starts[np.diff(starts, prepend=-1.0) > 0.03][:_SAMPLE]
    return onsets


def _has_pulse(fit: pulse.Fit, seconds: Floats, tempo: float, eighths: bool) -> bool:
    """Whether onsets keep the file's tempo. In doubt they do, unless another fits much better."""
    if fit.gain > 2 * _GOOD or len(seconds) < _FEWEST_ONSETS:
        return True
    beat_at, found, _ = _find_beats(seconds, None, eighths)
    if min(abs(found / tempo / ratio - 1) for ratio in (0.5, 1, 2)) < 0.01:
        return fit.gain > _POOR or (fit.gain > -_GOOD and len(seconds) < 40)
    rival = pulse.fit(np.array([beat_at(second) for second in seconds.tolist()]), eighths)
    return fit.gain > _POOR and (rival.gain - fit.gain - 0.5) * len(seconds) < 3


def _find_beats(
    seconds: Floats, given: float | None, eighths: bool
) -> tuple[Callable[[float], float], float, bool]:
    """A map from seconds to beats, its mean tempo, and whether the onsets fit it."""
    tempo = given or pulse.find_tempo(seconds, eighths)
    times, lateness = pulse.follow(seconds * tempo / 60, tempo, eighths)
    mean = tempo * (1 - np.polyfit(times, lateness, 1)[0]) if len(times) > 2 else tempo
    steady_tempo = given or float(mean)
    steady = pulse.fit(seconds * steady_tempo / 60, eighths, reach=0.5)
    quarters = seconds * tempo / 60
    drifting = pulse.fit(quarters - np.interp(quarters, times, lateness), eighths)
    if steady.gain > _GOOD and (steady.spread < 0.04 or steady.gain > drifting.gain - 0.4):
        tempo, times, lateness = steady_tempo, np.zeros(1), np.array([steady.offset])

    def beat_at(second: float) -> float:
        return second * tempo / 60 - float(np.interp(second * tempo / 60, times, lateness))

    fits = max(steady.gain, drifting.gain - 0.2) > _GOOD and abs(mean / tempo - 1) < 0.04
    return beat_at, given or round(float(mean), 1), fits or len(seconds) < _FEWEST_ONSETS


def _on_new_grid(
    score: Score, clock: Clock, beat_at: Callable[[float], float], meter: Meter | None, given: Given
) -> Score:
    """Move every note to its beat. The file's barlines mean nothing there, so new ones are set."""
    notes = [note for part in score.parts for note in part.track.notes[:_SAMPLE]]
    beats = np.array([beat_at(clock.seconds(note.start)) for note in notes])
    meter, downbeat = guess_bars(notes, beats, meter)
    if given.downbeat is not None:
        downbeat = beat_at(given.downbeat)
        if abs(downbeat - round(2 * downbeat) / 2) < pulse.FEEL:  # It was timed by ear.
            downbeat = round(2 * downbeat) / 2
    length = float(meter.length)
    origin = downbeat + length * ((beats.min() + 1.5 * pulse.FEEL - downbeat) // length)

    def move(time: Fraction) -> Fraction:
        return Fraction(round((beat_at(clock.seconds(time)) - origin) * _TICKS), _TICKS)

    parts = [replace(part, is_exact=False) for part in score.parts]
    return replace(score, parts=parts, meters=[(ZERO, meter)]).retimed(move)


def _verdict(score: Score, given: Given, *, pulsed: bool, fits: bool) -> str:
    if given.tempo and not fits:
        return f"The notes fit no beat at a tempo of {given.tempo:g}: check {_OPTIONS}."
    if (given.tempo or pulsed) and any(value is not None for value in given):
        if given.downbeat is None:
            score.remarks.append("The barlines are a guess: --downbeat sets them.")
        return ""
    tempo = tidy(score.tempos, DEFAULT_TEMPO)[0][1]
    return (
        f"The file has no usable beat grid, so {score.meters[0][1]} at {tempo:.0f} quarter notes "
        f"a minute and the barlines are a guess: {_OPTIONS} set them."
    )


def _on_own_grid(score: Score, melody: int, given: Given) -> Score:
    if given.meter is None and given.downbeat is None and not score.parts[melody].is_exact:
        score = _with_padded_pickup(score)
        if beat := accented_downbeat(score, melody):
            second = Clock(score.tempos).seconds(beat)
            score.remarks.append(
                f"The accents suggest a pickup: if so, give --downbeat {second:.3f}."
            )
    return _relabelled(score, given)


def _with_padded_pickup(score: Score) -> Score:
    """Notation programs write a pickup as one short bar with a time signature of its own."""
    meters = on_barlines(score.meters)
    if len(meters) < 2 or not meters[0][1].length == meters[1][0] < meters[1][1].length:
        return score
    if len(meters) > 2 and meters[2] == (meters[1][0] + meters[1][1].length, meters[0][1]):
        return score  # The two meters alternate.
    return replace(score, meters=list(meters[1:])).with_downbeat(meters[1][0])


def _relabelled(score: Score, given: Given) -> Score:
    """Keep every note's beat, under another meter, other barlines or another tempo."""
    if given.meter and [given.meter] != [meter for _, meter in tidy(score.meters, Meter())]:
        score = replace(score, meters=[(ZERO, given.meter)])
    if given.downbeat is not None:
        beat = Fraction(round(Clock(score.tempos).quarters(given.downbeat) * 4), 4)
        score = score.with_downbeat(beat)
    if given.tempo:
        tempos = tidy(score.tempos, DEFAULT_TEMPO)
        scale = given.tempo / tempos[0][1]
        score = replace(score, tempos=[(at, round(tempo * scale, 3)) for at, tempo in tempos])
    return score
