"""Judging whether a MIDI file's notes keep to its beats, and finding their own if not."""

from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from numbers import Real
from typing import NamedTuple

import numpy as np

from motivic.analysis.timing import pulse
from motivic.analysis.timing.accents import bass_phase
from motivic.analysis.timing.exact import exact_onsets
from motivic.analysis.timing.meters import on_barlines
from motivic.analysis.timing.pulse import Floats
from motivic.errors import RequestError
from motivic.music import Meter, value_at
from motivic.music.clock import DEFAULT_TEMPO, Clock
from motivic.music.score import Score
from motivic.music.tune import ZERO, tidy

#: Gains (see `pulse`) above which a grid is likely to be right, and below which it is not.
_GOOD, _POOR = 0.25, 0.04
_FEWEST_ONSETS = 7
#: How many notes of each part are heard.
_SAMPLE = 3000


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


class Beats(NamedTuple):
    """A map from seconds to quarter notes, its mean tempo, and whether the notes fit it."""

    at: Callable[[float], float]
    tempo: float
    fit: bool


class Timing:
    """What a MIDI file's onsets show of its grid."""

    def __init__(self, score: Score, melody: int, tick: Fraction, given: Given) -> None:
        self.given = given
        self.clock = Clock(score.tempos)
        self.tempos = tidy(score.tempos, DEFAULT_TEMPO)
        self.notes = [note for part in score.parts for note in part.track.notes[:_SAMPLE]]
        starts = np.array([float(note.start) for note in self.notes])
        ordered = np.sort(starts)
        self._onsets = ordered[np.diff(ordered, prepend=-1.0) > 0.03][:_SAMPLE]  # A chord is one.
        meters = on_barlines([(ZERO, given.meter)] if given.meter else score.meters)
        self.meter = value_at(meters, Fraction(self._onsets[len(self._onsets) // 2]))
        self.eighths = pulse.in_eighths(self.meter)
        self._beats = self._onsets - pulse.locate(self._onsets, meters)[1]
        self._own = pulse.fit(self._beats, self.eighths)
        self._moved = pulse.fit(self._beats, self.eighths, reach=0.5)

        part = score.parts[melody]
        line = sorted({float(note.start) for note in part.track.notes[:_SAMPLE]})
        exact = exact_onsets(line, tick)
        self._exact = part.is_exact or (exact is not None and abs(exact[1]) < 0.02)
        self._bass = None
        if not (self.eighths or part.is_exact):
            self._bass = bass_phase(self.notes, starts - pulse.locate(starts, meters)[1])
        #: Whether the file marks every beat as a bar, as programs do that know of no meter.
        self.barless = self.meter.numerator == 1 and not (given.meter or part.is_exact)
        #: How late the melody and a band are together, in quarter notes.
        self.lateness = 0.0
        if len(self.notes) > len(line) and not self._exact and abs(self._own.offset) > 0.03:
            alone = pulse.fit(np.array(line), self.eighths).offset
            together = self._own.spread < 0.02 and abs(alone - self._own.offset) < 0.02
            self.lateness = self._own.offset if together else 0.0

    @cached_property
    def seconds(self) -> Floats:
        return np.array([self.clock.seconds(onset) for onset in self._onsets.tolist()])

    @property
    def is_new_tempo(self) -> bool:
        """Whether the user gives a tempo other than the file's."""
        given = self.given.tempo
        return given is not None and any(abs(t / given - 1) > 0.002 for _, t in self.tempos)

    @property
    def _displaced(self) -> bool:
        """Whether the beats that are played lie beside the file's."""
        if self._bass is not None:
            return abs(self._bass) > 1.5 * pulse.FEEL
        own, moved = self._own, self._moved
        # A groove may well favour the off-beats, so a better fit half a beat away says nothing.
        groove = abs(moved.offset) > 1 / 3 and own.gain > _GOOD
        better = (moved.gain - own.gain - 0.15) * len(self._onsets) > 4
        return better and not (groove or self._exact)

    def keeps_tempo(self) -> bool:
        """Whether the file's quarter notes are as long as the music's."""
        if not (self._exact or self._has_pulse()):
            return False
        if not (self.given.tempo and self.is_new_tempo):
            return True
        other = pulse.fit(self.seconds * self.given.tempo / 60, self.eighths, reach=0.5)
        if self.given.downbeat is None:
            return other.gain < self._moved.gain - 0.1
        return other.gain < _GOOD and self._own.gain > 2 * _GOOD

    def keeps_beats(self) -> bool:
        """Whether, given the tempo, the file's beats and bars can stay where they are."""
        if self.barless or self._displaced:
            return False
        if self.given.downbeat is None or self._exact:
            return True
        sixteenths = 4 * self.clock.quarters(self.given.downbeat)
        return abs(sixteenths - round(sixteenths)) < 2 * pulse.FEEL

    def shifted_beats(self) -> Beats:
        """Beats at the file's own tempos, moved to where the notes or the user put them."""
        offset, downbeat = self._moved.offset, self.given.downbeat
        near = self._bass if downbeat is None else self.clock.quarters(downbeat)
        if near is not None:
            offset = near + pulse.fit(self._onsets - near, self.eighths).offset
        return Beats(lambda second: self.clock.quarters(second) - offset, self.tempos[0][1], True)

    def _has_pulse(self) -> bool:
        """Whether onsets keep the file's tempo. In doubt they do, unless another fits well."""
        gain, count = (self._moved if self._displaced else self._own).gain, len(self._onsets)
        if gain > 2 * _GOOD or count < _FEWEST_ONSETS:
            return True
        tempo, few = self.tempos[0][1], count < 40
        # Few notes give little evidence, and whoever set a tempo most likely heard its click.
        clicked = few and tempo != DEFAULT_TEMPO
        plausible = gain > _POOR or clicked or pulse.has_period(self._beats)
        found = find_beats(self.seconds, Given(), self.eighths)
        if min(abs(found.tempo / tempo / ratio - 1) for ratio in (0.5, 1, 2)) < 0.01:
            return plausible or few
        rival = pulse.fit(np.array([found.at(s) for s in self.seconds.tolist()]), self.eighths)
        return plausible and (rival.gain - gain - 0.5) * count < 3


def find_beats(seconds: Floats, given: Given, eighths: bool) -> Beats:
    """The beats of onsets that ignore the file's tempo: steady if that fits, else the player's."""
    tempo = given.tempo or pulse.find_tempo(seconds, eighths)
    anchor, anchored = given.downbeat or 0.0, given.downbeat is not None
    minutes = (seconds - anchor) / 60
    times, lateness = pulse.follow(minutes * tempo, tempo, eighths, anchored)
    drifting = pulse.fit(minutes * tempo - np.interp(minutes * tempo, times, lateness), eighths)
    mean = float(tempo * (1 - np.polyfit(times, lateness, 1)[0])) if len(times) > 2 else tempo
    steady = pulse.fit(minutes * (given.tempo or mean), eighths, pulse.FEEL if anchored else 0.5)
    if steady.gain > _GOOD and (steady.spread < 0.04 or steady.gain > drifting.gain - 0.4):
        tempo, times, lateness = given.tempo or mean, np.zeros(1), np.array([steady.offset])

    def beat_at(second: float) -> float:
        quarters = (second - anchor) * tempo / 60
        return quarters - float(np.interp(quarters, times, lateness))

    fits = steady.gain > _GOOD or (drifting.gain > 2 * _GOOD and abs(mean / tempo - 1) < 0.04)
    return Beats(beat_at, given.tempo or round(mean, 1), fits or len(seconds) < _FEWEST_ONSETS)
