"""Judging whether a MIDI file's notes keep to its own tempo, beats and barlines.

In doubt they do. Above all, one part's off-beats or syncopation never outvote the melody.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from motivic.analysis.timing import tatums
from motivic.analysis.timing.beats import BeatTracker
from motivic.analysis.timing.downbeats import DownbeatTracker, accented_barlines
from motivic.analysis.timing.exact import exact_onsets
from motivic.analysis.timing.features import Performance
from motivic.analysis.timing.meters import on_barlines
from motivic.analysis.timing.tatums import FEWEST_ONSETS, GOOD_GAIN, MAX_OFFSET, POOR_GAIN
from motivic.arrays import Floats
from motivic.music import Meter, Note, value_at
from motivic.music.clock import DEFAULT_TEMPO, Clock
from motivic.music.score import Score
from motivic.music.tune import ZERO, tidy

#: How many notes of each part are fitted to the tatums.
_SAMPLE = 3000
#: The log-likelihood ratios that overrule a file: for each onset its beats, for each bar its bars.
_OTHER_BEATS, _OTHER_BARS = 1.0, 4.0
#: The velocities with which abc2midi plays a bar's first note, its other beats, and the rest.
_ABC_VELOCITIES = {105, 95, 80}


class FileGrid:
    """What a MIDI file's notes show of its grid, with `meter` if given in place of its own."""

    def __init__(self, score: Score, melody: int, tick: Fraction, meter: Meter | None) -> None:
        self._score, self._melody = score, melody
        self.clock = Clock(score.tempos)
        self.tempos = tidy(score.tempos, DEFAULT_TEMPO)
        starts = np.sort([float(n.start) for p in score.parts for n in p.track.notes[:_SAMPLE]])
        self._onsets = starts[np.diff(starts, prepend=-1.0) > 0.03][:_SAMPLE]  # A chord is one.
        self._meters = on_barlines([(ZERO, meter)] if meter else score.meters)
        #: The meter that is stated for most of the notes.
        self.meter = value_at(self._meters, Fraction(self._onsets[len(self._onsets) // 2]))
        self.eighths = tatums.in_eighths(self.meter)
        self._beats = self._onsets - tatums.locate(self._onsets, self._meters)[0]
        self._own = tatums.fit(self._beats, self.eighths)
        self._moved = tatums.fit(self._beats, self.eighths, reach=0.5)

        part = score.parts[melody]
        line = sorted({float(note.start) for note in part.track.notes[:_SAMPLE]})
        exact = exact_onsets(line, tick)
        #: Whether a program wrote the melody's times.
        self.is_exact = part.is_exact or (exact is not None and abs(exact[1]) < 0.02)
        self._is_accompanied = len(starts) > 1.3 * len(line) or len(starts) > 1.3 * len(
            self._onsets
        )
        #: Whether the file marks every beat as a bar, as programs do that know of no meter.
        self.is_barless = self.meter.numerator == 1 and not (meter or part.is_exact)
        #: How late the melody and a band are together, in quarter notes.
        self.lateness = 0.0
        if len(starts) > len(line) and not self.is_exact and abs(self._own.offset) > 0.03:
            alone = tatums.fit(np.array(line), self.eighths).offset
            together = self._own.spread < 0.02 and abs(alone - self._own.offset) < 0.02
            self.lateness = self._own.offset if together else 0.0

    @cached_property
    def tracker(self) -> BeatTracker:
        return BeatTracker(Performance.of_score(self._score, self._melody))

    @cached_property
    def _melody_tracker(self) -> BeatTracker:
        alone = replace(self._score, parts=[self._score.parts[self._melody]])
        return BeatTracker(Performance.of_score(alone, 0))

    def quarters(self, seconds: Floats) -> Floats:
        return np.array([self.clock.quarters(second) for second in seconds.tolist()])

    def seconds(self, quarters: Floats) -> Floats:
        return np.array([self.clock.seconds(quarter) for quarter in quarters.tolist()])

    def beat_times(self, offset: float, beat: float = 1.0) -> Floats:
        """The seconds of beats that keep the file's tempo, one of them `offset` quarters in."""
        first, last = (self.quarters(self.tracker.onsets[[0, -1]]) - offset) // beat
        return self.seconds(offset + beat * np.arange(first - 1, last + 3))

    def has_tempo(self, tempo: float) -> bool:
        return all(abs(own / tempo - 1) <= 0.002 for _, own in self.tempos)

    def keeps_tempo(self, tempo: float | None, downbeat: float | None) -> bool:
        """Whether the file's quarter notes are the music's, in view of what the user gives."""
        if not (self.is_exact or self._has_pulse()):
            return False
        if not tempo or self.has_tempo(tempo):
            return True
        other = tatums.fit(self.seconds(self._onsets) * tempo / 60, self.eighths, reach=0.5)
        if downbeat is None:
            return other.gain < self._moved.gain - 0.1
        return other.gain < GOOD_GAIN and self._own.gain > 2 * GOOD_GAIN

    def keeps_beats(self, downbeat: float | None) -> bool:
        """Whether, given that the tempo is kept, the file's beats and bars can stay."""
        if self.is_barless or self._misses_tatums:
            return False
        if downbeat is None:
            return bool(self.accented_barlines) or not (
                self._is_off_beat() or self._has_other_bars()
            )
        sixteenths = 4 * self.clock.quarters(downbeat)
        return self.is_exact or abs(sixteenths - round(sixteenths)) < 2 * MAX_OFFSET

    @cached_property
    def accented_barlines(self) -> list[Fraction]:
        """The barlines that the melody's accents show, if they are not the file's."""
        if not self.is_exact or len(self._meters) > 1:
            return []
        notes = self._score.parts[self._melody].track.notes
        barlines = accented_barlines(notes, self.meter)
        if not any(barline % self.meter.length for barline in barlines):
            return []
        if {note.velocity for note in notes} <= _ABC_VELOCITIES and notes[0].velocity == 105:
            return barlines
        # Other accents may be syncopation, so the notes have to agree without their help.
        heard = Performance.of_score(self._score, self._melody)
        heard.velocities[:] = 0
        beat, count = float(self.meter.beats[0]), len(self.meter.beats)

        def evidence(barline: Fraction) -> float:
            beats = self.beat_times(float(barline), beat)
            numbers = np.round((self.quarters(beats) - float(barline)) / beat)
            return float(DownbeatTracker(heard, beats).log_odds[numbers % count == 0].mean())

        place = Counter(barline % self.meter.length for barline in barlines).most_common(1)[0][0]
        if self._onsets[0] > 0.02 or 2 * place == self.meter.length:  # Half bars sound too alike.
            return []
        return barlines if evidence(place) > max(evidence(ZERO), 0) + 1 else []

    @property
    def _misses_tatums(self) -> bool:
        """Whether the onsets fit the tatums much better once these are moved."""
        own, moved = self._own, self._moved
        # A groove may well favour the off-beats, so a better fit half a beat away says nothing.
        is_groove = abs(moved.offset) > 1 / 3 and own.gain > GOOD_GAIN
        is_better = (moved.gain - own.gain - 0.15) * len(self._onsets) > 4
        return is_better and not (is_groove or self.is_exact)

    @property
    def _may_be_overruled(self) -> bool:
        """One line says too little, and whoever changes meter or counts eighths knows the bars."""
        is_plain = len({meter for _, meter in self._meters if meter.numerator > 1}) == 1
        is_own_file = self._score.parts[self._melody].is_exact
        return self._is_accompanied and is_plain and not (self.eighths or is_own_file)

    def _is_off_beat(self) -> bool:
        """Whether the band, and the melody by itself, both put the beat between the file's."""
        if not self._may_be_overruled:
            return False
        if self.is_exact and any(_keeps_beat(part.track.notes) for part in self._score.parts):
            return False
        own, spread = self._own.offset, max(self._own.spread, 0.04)
        offset = self.tracker.best_offset(self.quarters(self.tracker.onsets), spread)

        def advantage(tracker: BeatTracker) -> float:
            beats = self.quarters(tracker.onsets)
            ratio = tracker.likelihood(beats - offset, spread) - tracker.likelihood(
                beats - own, spread
            )
            return ratio / (len(beats) + 20)

        return (
            abs(offset) > 1.5 * MAX_OFFSET
            and advantage(self.tracker) > _OTHER_BEATS
            and advantage(self._melody_tracker) > 0
        )

    def _has_other_bars(self) -> bool:
        """Whether the band, and the melody by itself, both start the bars on other beats."""
        count = len(self.meter.beats)
        if self.is_exact or not self._may_be_overruled or count not in (2, 3, 4):
            return False
        beats = self.beat_times(self._own.offset)
        stated = np.flatnonzero(np.round(self.quarters(beats)) % count == 0)
        band = DownbeatTracker(self.tracker.performance, beats)
        found = band.track(count, regular=False)

        def advantage(tracker: DownbeatTracker) -> float:
            ratio = tracker.log_odds[found].sum() - tracker.log_odds[stated].sum()
            return float(ratio / (len(found) + 8))

        return (
            not np.isin(found[:4], stated).any()
            and advantage(band) > _OTHER_BARS
            and advantage(DownbeatTracker(self._melody_tracker.performance, beats)) > 0
        )

    def _has_pulse(self) -> bool:
        """Whether onsets keep the file's tempo. In doubt they do, unless another fits well."""
        gain, count = (self._moved if self._misses_tatums else self._own).gain, len(self._onsets)
        if gain > 2 * GOOD_GAIN or count < FEWEST_ONSETS:
            return True
        tempo, are_few = self.tempos[0][1], count < 40
        # Few notes give little evidence, and whoever set a tempo most likely heard its click.
        was_clicked = are_few and tempo != DEFAULT_TEMPO
        is_plausible = gain > POOR_GAIN or was_clicked or tatums.has_period(self._beats)
        found = self.tracker.beats
        # A tracker that finds the file's own tempo, or its half or double, confirms it.
        ratio = np.polyfit(np.arange(len(found)), self.quarters(found), 1)[0]
        ratios = (1, 1.5, 3) if self.eighths else (0.5, 1, 2)
        if min(abs(ratio / each - 1) for each in ratios) < 0.01:
            return is_plausible or are_few
        beats = np.interp(self.seconds(self._onsets), found, np.arange(len(found)))
        return is_plausible and (tatums.fit(beats, False).gain - gain - 0.7) * count < 3


def _keeps_beat(notes: Sequence[Note]) -> bool:
    """Whether a part starts as many notes on the beat as at any other sixteenth."""
    counts = Counter(round(float(note.start) * 4) % 4 for note in notes[:_SAMPLE])
    return 0 < counts[0] == max(counts.values())
