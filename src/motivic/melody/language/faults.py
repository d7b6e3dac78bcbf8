"""What a musician would hold against a few new bars."""

from itertools import compress, pairwise

import numpy as np

from motivic.arrays import Bools, Ints
from motivic.concepts.symbols import PITCH
from motivic.melody.language.controls import runs_on
from motivic.melody.language.draft import Draft
from motivic.melody.language.features import comes_to_rest, onsets_of
from motivic.melody.language.timeline import QUARTER

_ENOUGH_PITCHES = 5
#: In a bar, on average.
_FEWEST_NOTES = 2.4
#: Most real songs reach their last tonic from one of these, in semitones above it.
_APPROACHES = {2, -1, 3, 4, 7, -5}
#: What a fault counts for if many real songs have it, and if it spoils the whole melody.
_SLIGHT, _GRAVE = 0.5, 3


class Faults:
    """Counts the faults of rows of symbols. What the tune itself does is no fault."""

    def __init__(self, draft: Draft) -> None:
        self._draft, self._runs_on = draft, runs_on(draft)
        self._own_bars = {*self._bars(draft.grid.symbols)}
        self._own_steps = {b.pitch - a.pitch for a, b in pairwise(draft.tune.notes)}
        self._classes = {note.pitch % 12 for note in draft.tune.notes}

    def __call__(self, symbols: Ints) -> float:
        onsets = onsets_of(symbols)
        pitches, new = symbols[onsets] - PITCH, self._draft.free[onsets]
        if not new.any():
            return np.inf
        found = self._of_line(onsets, pitches, new) | self._of_form(symbols)
        if self._draft.written[-1] and new[-1] and len(onsets) > 1:
            found |= self._of_cadence(onsets, pitches)
        return float(sum(found.values()))

    def _of_line(self, onsets: Ints, pitches: Ints, new: Bools) -> dict[str, float]:
        draft, line = self._draft, self._draft.timeline
        leaps, joined = abs(np.diff(pitches)), new[1:] | new[:-1]
        # After a long note, a singer can leap anywhere.
        wide = (leaps > leaps[~joined].max(initial=9)) & (np.diff(line.time[onsets]) < 2 * QUARTER)
        degrees = (pitches - line.tonic[onsets]) % 12
        augmented = (degrees[1:] + degrees[:-1] == 8 + 11) & (leaps == 3)
        sparse = not draft.kept and new.sum() < _FEWEST_NOTES * draft.written.sum()
        unharmonized_start = new[0] and not line.tones.any()
        return {
            "a leap of a seventh, or past an octave": (wide & joined & (leaps != 12)).any(),
            "an awkward join": wide[new[1:] != new[:-1]].any(),
            "an augmented second": augmented[joined].any() and not augmented[~joined].any(),
            "too few notes": _GRAVE * sparse,
            "too few pitches": len({*pitches[new].tolist()}) < min(new.sum() // 3, _ENOUGH_PITCHES),
            "a start off the tonic chord": unharmonized_start and degrees[0] not in (0, 3, 4, 7),
        }

    def _of_form(self, symbols: Ints) -> dict[str, float]:
        marks, bars = self._draft.written, self._bars(symbols)
        written = [*compress(bars, marks)]
        # A given bar counts both with and without a new pickup at its end.
        kept = {*compress(bars, ~marks), *self._own_bars}
        stutters = np.array([a == b and any(a) for a, b in pairwise(bars)], bool)
        beside = marks[1:] | marks[:-1]
        alternates = any(
            any(bar) and bar == bars[i + 2] == bars[i + 4] and marks[i : i + 5 : 2].any()
            for i, bar in enumerate(bars[:-4])
        )
        return {
            "a bar three times, every other bar": _SLIGHT * alternates,
            "nothing new at the end": len(written) > 1 and marks[-1] and kept >= {*written},
            "a bar that stutters": (stutters & beside).any() and not (stutters & ~beside).any(),
            "a loop": len(written) >= 4 and 2 * len({*written}) <= len(written),
        }

    def _of_cadence(self, onsets: Ints, pitches: Ints) -> dict[str, float]:
        """Of a melody that ends in new notes."""
        line, last = self._draft.timeline, onsets[-1]
        if not comes_to_rest(line.time[onsets], line.end - self._draft.pickup):
            return {"no cadence, unlike the tune": _SLIGHT * (not self._runs_on)}
        # The cadence is where the last pitch is reached, however often it then sounds.
        before = np.flatnonzero(pitches != pitches[-1]).max(initial=0)
        approach, tonic = int(pitches[before] - pitches[-1]), line.tonic[last]
        closed, on_barline = pitches[-1] % 12 == tonic, line.position[last] == 0
        modal = approach == -2 and (tonic - 2) % 12 in self._classes
        pentatonic = approach == -3 and 3 in self._own_steps
        barline = line.time_at(line.barlines[line.bar[last] + 1])
        pushed = barline - line.time[last] < QUARTER
        late = not (pushed or (line.position[onsets[before + 1 :]] == 0).any())
        return {
            "a leap to the last note": abs(pitches[-1] - pitches[-2]) > (7 if on_barline else 5),
            "an unprepared tonic": closed and not (approach in _APPROACHES or modal or pentatonic),
            # Dances end so, and songs seldom. Given notes tell the model which this is.
            "a cadence after the downbeat": _SLIGHT * (late and not self._draft.kept),
        }

    def _bars(self, symbols: Ints) -> list[bytes]:
        """The onsets and pitches of each bar."""
        notes, barlines = symbols * (symbols >= PITCH), self._draft.timeline.barlines.tolist()
        return [notes[start:stop].tobytes() for start, stop in pairwise(barlines)]
