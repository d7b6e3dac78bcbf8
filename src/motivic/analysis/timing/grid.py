"""Giving a score its beats and barlines: the file's own, the user's, or a guess."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from motivic.analysis.timing.accents import accented_downbeat, guess_bars
from motivic.analysis.timing.beats import Given as Given
from motivic.analysis.timing.beats import Timing, find_beats
from motivic.analysis.timing.meters import on_barlines
from motivic.analysis.timing.pulse import FEEL
from motivic.analysis.timing.time_map import TimeMap
from motivic.music import Meter
from motivic.music.clock import DEFAULT_TEMPO, Clock
from motivic.music.score import Score
from motivic.music.tune import ZERO, tidy

_OPTIONS = "--tempo, --meter and --downbeat"
#: The ticks in a quarter note of a new grid.
_TICKS = 1920


class Alignment(NamedTuple):
    """A score timed from its first barline. Every part has the same notes, in the same order."""

    score: Score
    time_map: TimeMap
    #: What to tell the user if the grid had to be guessed, or else nothing.
    warning: str


def align(score: Score, melody: int, given: Given) -> Alignment:
    """Give a score its beats and barlines. `melody` is the index of the melody's part."""
    aligned, warning = _aligned(score, melody, given)
    pairs = {
        old.start: new.start
        for before, after in zip(score.parts, aligned.parts, strict=True)
        for old, new in zip(before.track.notes, after.track.notes, strict=True)
    }
    knots = sorted({new: old for old, new in sorted(pairs.items())}.items())
    if len({new - old for new, old in knots[1:]}) <= 1:
        knots = knots[-1:]
    written, played = zip(*knots, strict=True)
    return Alignment(aligned, TimeMap(played, written), warning)


def _aligned(score: Score, melody: int, given: Given) -> tuple[Score, str]:
    """The score timed from its first barline, and a warning if its grid had to be guessed."""
    score = replace(score, remarks=list(score.remarks))
    if (tick := score.tick) is None:
        return _relabelled(score, given), ""
    timing = Timing(score, melody, tick, given)
    keeps_tempo = timing.keeps_tempo()
    if timing.is_new_tempo:
        how = "keep their beats, at" if keeps_tempo else "were measured again against"
        score.remarks.append(f"the notes {how} {given.tempo:g} quarter notes a minute")
    if keeps_tempo and timing.keeps_beats():
        if late := Fraction(round(timing.lateness * _TICKS), _TICKS):
            score = score.retimed(lambda time: time - late)
        return _on_own_grid(score, melody, given), ""

    if keeps_tempo:
        beats = timing.shifted_beats()
        score = _relabelled(score, Given(given.tempo))
    else:
        beats = find_beats(timing.seconds, given, timing.eighths)
        tick *= Fraction(max(beats.tempo / timing.tempos[0][1], 1.0))
        score = replace(score, tempos=[(ZERO, beats.tempo)], tick=tick)
    score = _on_new_grid(score, timing, beats.at)
    if given.tempo and not beats.fit:
        return score, f"the notes fit no beat at a tempo of {given.tempo:g}: check {_OPTIONS}"
    if given.tempo or (keeps_tempo and given != Given()):
        if given.downbeat is None:
            score.remarks.append("the barlines are a guess: --downbeat sets them")
        return score, ""
    return score, (
        f"the file has no usable beat grid, so {score.meters[0][1]} at {beats.tempo:.0f} quarter "
        f"notes a minute and the barlines are a guess: {_OPTIONS} set them"
    )


def _on_new_grid(score: Score, timing: Timing, beat_at: Callable[[float], float]) -> Score:
    """Move every note to its beat. The file's barlines mean nothing there, so new ones are set."""
    clock = timing.clock
    beats = np.array([beat_at(clock.seconds(note.start)) for note in timing.notes])
    meter, downbeat = guess_bars(timing.notes, beats, None if timing.barless else timing.meter)
    if timing.given.downbeat is not None:
        downbeat = beat_at(timing.given.downbeat)
        if abs(downbeat - round(2 * downbeat) / 2) < FEEL:  # It was timed by ear.
            downbeat = round(2 * downbeat) / 2
    length = float(meter.length)
    origin = downbeat + length * ((beats.min() + 1.5 * FEEL - downbeat) // length)
    early = max(origin - beats.min(), 0.0)

    def move(time: Fraction) -> Fraction:
        beat = beat_at(clock.seconds(time)) - origin
        if beat < early:  # Notes played ahead of the first barline are squeezed in after it.
            beat = (beat + early) / 2
        return Fraction(round(beat * _TICKS), _TICKS)

    parts = [replace(part, is_exact=False) for part in score.parts]
    return replace(score, parts=parts, meters=[(ZERO, meter)]).retimed(move)


def _on_own_grid(score: Score, melody: int, given: Given) -> Score:
    if given.meter is None and given.downbeat is None and not score.parts[melody].is_exact:
        score = _with_padded_pickup(score)
        if beat := accented_downbeat(score, melody):
            second = Clock(score.tempos).seconds(beat)
            score.remarks.append(
                f"the accents suggest a pickup: if so, give --downbeat {second:.3f}"
            )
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
