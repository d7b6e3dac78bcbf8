"""Lining up ABC voices, each of which has barlines of its own."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate

from motivic.formats.notation.measures import Measure
from motivic.music.tune import ZERO


class Merger:
    """Gathers voices into the measures of a leading one.

    A voice with as many measures is matched bar by bar, so that a slip in one bar moves nothing
    after it. Any other is matched by time.
    """

    def __init__(self, leader: Sequence[Measure]) -> None:
        self.measures = [replace(measure, notes=[]) for measure in leader]
        self._starts = list(accumulate((measure.length for measure in leader), initial=ZERO))
        self._has_chords = any(measure.chords for measure in leader)

    def add(self, own: Sequence[Measure], voices: range) -> None:
        """Add a voice's marks and notes. `voices` numbers it and the overlays to keep."""
        by_bar = len(own) == len(self._starts) - 1
        time = ZERO
        for position, measure in enumerate(own):
            if by_bar:
                time = self._starts[position]
            elif time >= self._starts[-1]:  # This voice goes on after the others.
                self.measures.append(Measure(measure.length, measure.meter))
                self._starts.append(self._starts[-1] + measure.length)
            here = (self.measures[position], ZERO) if by_bar else self._locate(time)
            self._add_marks(measure, *here)
            for note in measure.notes:
                if by_bar and note.voice < len(voices) and voices[note.voice] == note.voice:
                    here[0].notes.append(note)
                elif note.voice < len(voices):
                    at = (here[0], note.offset) if by_bar else self._locate(time + note.offset)
                    at[0].notes.append(replace(note, voice=voices[note.voice], offset=at[1]))
            time += measure.length
        self._has_chords |= any(measure.chords for measure in own)

    def _locate(self, time: Fraction) -> tuple[Measure, Fraction]:
        index = bisect_right(self._starts, time, hi=len(self.measures)) - 1
        return self.measures[index], time - self._starts[index]

    def _add_marks(self, own: Measure, shared: Measure, offset: Fraction) -> None:
        """Repeats and tempos may be marked in any voice. Chords come from the first with some."""
        shared.tempos = shared.tempos or [(offset + start, tempo) for start, tempo in own.tempos]
        if not self._has_chords:
            shared.chords = shared.chords + [replace(c, start=offset + c.start) for c in own.chords]
        if not offset and own.length == shared.length:
            shared.take_repeats(own)
