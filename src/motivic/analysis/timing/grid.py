"""Giving a score its beats and barlines: the file's own, the user's, or a guess."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from numbers import Real
from typing import NamedTuple

import numpy as np

from motivic.analysis.timing import tatums
from motivic.analysis.timing.downbeats import DownbeatTracker
from motivic.analysis.timing.file_grid import FileGrid
from motivic.analysis.timing.meters import between_barlines, check_length, on_barlines
from motivic.analysis.timing.tatums import FEWEST_ONSETS, GOOD_GAIN, MAX_OFFSET
from motivic.arrays import Floats
from motivic.errors import RequestError
from motivic.music import Meter
from motivic.music.clock import DEFAULT_TEMPO, Clock
from motivic.music.score import Score
from motivic.music.tune import ZERO, tidy

_OPTIONS = "--tempo, --meter and --downbeat"
#: The ticks in a quarter note of a new grid.
_TICKS = 1920
_QUARTER, _DOTTED_QUARTER = Fraction(1), Fraction(3, 2)


class Given(NamedTuple):
    """What a user says of the grid."""

    tempo: float | None = None
    meter: Meter | None = None
    downbeat: float | None = None

    @classmethod
    def checked(
        cls, tempo: float | None, meter: str | Meter | None, downbeat: float | None
    ) -> "Given":
        if tempo is not None and not (isinstance(tempo, Real) and 10 <= tempo <= 1000):
            raise RequestError(f"the tempo is {tempo!r}: give 10 to 1000 quarter notes a minute")
        if downbeat is not None and not (isinstance(downbeat, Real) and abs(downbeat) < 1e6):
            raise RequestError(f"the downbeat is {downbeat!r}: give the second when a bar starts")
        return cls(tempo and float(tempo), None if meter is None else Meter.parse(meter), downbeat)


class _Beats(NamedTuple):
    #: In seconds, from before the first onset to after the last.
    times: Floats
    #: The quarter notes in a beat, unless the bars have yet to show whether it is dotted.
    length: Fraction | None
    #: Whether the notes fit these beats.
    fit: bool = True


def align(score: Score, melody: int, given: Given) -> tuple[Score, str]:
    """The score timed from its first barline, and a warning if its grid had to be guessed.

    `melody` is the index of the melody's part. Every part keeps its notes, in the same order.
    """
    score = replace(score, remarks=list(score.remarks))
    if (tick := score.tick) is None:
        return _relabelled(score, given), ""
    grid = FileGrid(score, melody, tick, given.meter)
    keeps_tempo = grid.keeps_tempo(given.tempo, given.downbeat)
    if given.tempo and not grid.has_tempo(given.tempo):
        how = "keep their beats, at" if keeps_tempo else "were measured again against"
        score.remarks.append(f"the notes {how} {given.tempo:g} quarter notes a minute")
    if keeps_tempo and grid.keeps_beats(given.downbeat):
        return _on_own_grid(score, melody, grid, given), ""

    # Sequencers write 4/4 when nobody has set a meter.
    meter = given.meter or (None if grid.is_barless or grid.meter == Meter() else grid.meter)
    if keeps_tempo:
        beats = _shifted_beats(grid, meter, given.downbeat)
        score = _relabelled(score, Given(given.tempo))
    else:
        beats = _tracked_beats(grid, meter, given)
    length, barlines = _find_bars(grid, beats, meter, given)
    if not keeps_tempo:
        period = np.polyfit(np.arange(len(beats.times)), beats.times, 1)[0]
        tempo = given.tempo or round(float(60 * length / period), 1)
        tick *= Fraction(max(tempo / grid.tempos[0][1], 1.0))
        score = replace(score, tempos=[(ZERO, tempo)], tick=tick)
    usual = meter or _plain_meter(barlines, length)
    score = _on_new_grid(score, grid.quarters(beats.times), length, barlines, usual)

    if given.tempo and not beats.fit:
        return score, f"the notes fit no beat at a tempo of {given.tempo:g}: check {_OPTIONS}"
    if given.tempo or (keeps_tempo and given != Given()):
        if given.downbeat is None:
            score.remarks.append("the barlines are a guess: --downbeat sets them")
        return score, ""
    tempo = tidy(score.tempos, DEFAULT_TEMPO)[0][1]
    return score, (
        f"the file has no usable beat grid, so {usual} at {tempo:.0f} quarter "
        f"notes a minute and the barlines are a guess: {_OPTIONS} set them"
    )


def _beat_length(meter: Meter) -> Fraction:
    """The quarter notes in the unit that is tracked: the beat, or the eighth of 3/8 and 7/8."""
    beats = meter.beats
    return beats[0] if len(set(beats)) == 1 < len(beats) else Fraction(4, meter.denominator)


def _shifted_beats(grid: FileGrid, meter: Meter | None, downbeat: float | None) -> _Beats:
    """Beats at the file's own tempos, moved to where the notes or the user put them."""
    length = _beat_length(meter) if meter else _QUARTER
    quarters = grid.quarters(grid.tracker.onsets)
    near = None if downbeat is None else grid.clock.quarters(downbeat)
    offset = _steady_offset(grid, quarters / float(length), near and near / float(length))
    return _Beats(grid.beat_times(offset * length, float(length)), length)


def _steady_offset(grid: FileGrid, beats: Floats, near: float | None) -> float:
    """Where the beat falls among the onsets, given in beats, if not `near` some time."""
    spread = tatums.fit(beats, False, reach=0.5).spread
    near = grid.tracker.best_offset(beats, spread) if near is None else near
    return near + tatums.fit(beats - near, False).offset


def _tracked_beats(grid: FileGrid, meter: Meter | None, given: Given) -> _Beats:
    """The beats of notes that ignore the file's tempo: steady if that fits, else the player's."""
    tracker, onsets = grid.tracker, grid.tracker.onsets
    length, period = _beat_length(meter) if meter else None, None
    if given.tempo:
        is_dotted = abs(np.log(tracker.period * given.tempo / 90)) < 0.15 and tracker.is_ternary
        length = length or (_DOTTED_QUARTER if is_dotted else _QUARTER)
        period = 60 * float(length) / given.tempo
    elif length and length < 1:
        period = tracker.period / (3 if tracker.is_ternary else 2)
    if given.tempo and length and given.downbeat is not None:
        times = _counted_beats(grid, given.tempo, given.downbeat, float(length))
    elif period or given.downbeat is not None:
        times = tracker.track(period, given.downbeat)
    else:
        times = tracker.beats
    positions = np.interp(onsets, times, np.arange(len(times)))
    drifting = tatums.fit(positions, False)
    mean = np.polyfit(positions, onsets, 1)[0] if np.ptp(positions) > 1 else times[1] - times[0]
    period = period if period and given.tempo else mean

    near = None if given.downbeat is None else given.downbeat / period
    offset = _steady_offset(grid, onsets / period, near)
    steady = tatums.fit(onsets / period - offset, False)
    if steady.gain > GOOD_GAIN and (steady.spread < 0.04 or steady.gain > drifting.gain - 0.4):
        first, last = onsets[[0, -1]] // period
        return _Beats(period * (offset % 1 + np.arange(first - 2, last + 3)), length)
    fits = drifting.gain > 2 * GOOD_GAIN and abs(mean / period - 1) < 0.04
    return _Beats(times, length, fits or len(onsets) < FEWEST_ONSETS)


def _counted_beats(grid: FileGrid, tempo: float, downbeat: float, length: float) -> Floats:
    """The seconds of beats that are counted from a downbeat, and follow the player's drift."""
    quarters = (grid.tracker.onsets - downbeat) * tempo / 60
    check_length([(ZERO, grid.meter)], Fraction(np.ptp(quarters)))
    knots = np.arange(quarters[0] // 1 - 6, quarters[-1] + 7)
    written = knots - np.interp(knots, *tatums.drift(quarters, tempo, grid.eighths))
    beats = length * np.arange(written[0] // length + 1, written[-1] // length)
    return downbeat + np.interp(beats, written, knots) * 60 / tempo


def _find_bars(
    grid: FileGrid, beats: _Beats, meter: Meter | None, given: Given
) -> tuple[Fraction, list[Fraction]]:
    """The quarter notes in a beat, and the barlines in quarter notes from the first beat."""
    tracker = DownbeatTracker(grid.tracker.performance, beats.times)
    length = beats.length or (_DOTTED_QUARTER if tracker.is_compound else _QUARTER)
    usual = round(meter.length / length) if meter else tracker.bar_length
    if given.downbeat is None:
        downbeats = tracker.track(usual, regular=given.meter is not None).tolist() or [0]
    else:  # The user counts the bars from there, so they are all alike.
        numbers = np.arange(len(beats.times), dtype=np.float64)
        downbeats = [round(_extended(given.downbeat, beats.times, numbers))]
    return length, [number * length for number in (*downbeats, downbeats[-1] + usual)]


def _plain_meter(barlines: Sequence[Fraction], beat: Fraction) -> Meter:
    """The meter of the last bar, which has the usual length."""
    unit = 8 if beat == _DOTTED_QUARTER else 4
    return Meter(int((barlines[-1] - barlines[-2]) * unit / 4), unit)


def _on_new_grid(
    score: Score, beats: Floats, length: Fraction, barlines: list[Fraction], usual: Meter
) -> Score:
    """Move every note to its beat. `beats` are in the file's quarter notes."""
    written = np.arange(len(beats)) * float(length)
    entry = min(float(part.track.notes[0].start) for part in score.parts if part.track.notes)
    entry = _extended(entry, beats, written)
    origin, meters = between_barlines(barlines, usual, Fraction(entry + 1.5 * MAX_OFFSET))
    early = max(float(origin) - entry, 0.0)

    def move(time: Fraction) -> Fraction:
        beat = _extended(float(time), beats, written) - float(origin)
        if beat < early:  # Notes played ahead of the first barline are squeezed in after it.
            beat = (beat + early) / 2
        return Fraction(round(beat * _TICKS), _TICKS)

    parts = [replace(part, is_exact=False) for part in score.parts]
    return replace(replace(score, parts=parts).retimed(move), meters=meters)


def _extended(x: float, xs: Floats, ys: Floats) -> float:
    """Linear interpolation, in which the first and last segments go on for ever."""
    at = min(max(int(xs.searchsorted(x)), 1), len(xs) - 1)
    x0, x1, y0, y1 = xs.item(at - 1), xs.item(at), ys.item(at - 1), ys.item(at)
    return float(y0 + (x - x0) * (y1 - y0) / (x1 - x0))


def _on_own_grid(score: Score, melody: int, grid: FileGrid, given: Given) -> Score:
    if late := Fraction(round(grid.lateness * _TICKS), _TICKS):
        score = score.retimed(lambda time: time - late)
    if given.downbeat is None and not score.parts[melody].is_exact:
        score = score if given.meter else _with_padded_pickup(score)
        if barlines := grid.accented_barlines:
            entry = min(part.track.notes[0].start for part in score.parts if part.track.notes)
            origin, meters = between_barlines(barlines, grid.meter, entry)
            score = replace(score.retimed(lambda time: time - origin), meters=meters)
            score.remarks.append("the barlines follow the accents: --downbeat 0 keeps the file's")
    return _relabelled(score, given)


def _with_padded_pickup(score: Score) -> Score:
    """Notation programs write a pickup as one short bar with a time signature of its own."""
    meters = on_barlines(score.meters)
    if len(meters) < 2 or not meters[0][1].length == meters[1][0] < meters[1][1].length:
        return score
    if len(meters) > 2 and meters[2] == (meters[1][0] + meters[1][1].length, meters[0][1]):
        return score  # The two meters alternate.
    padding = meters[1][1].length - meters[0][1].length
    padded = replace(score, meters=list(meters[1:]), pickup=True)
    return padded.retimed(lambda start: start + padding)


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
