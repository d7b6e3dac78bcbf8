"""Playing new notes as the notes around them are played: early or late, swung, legato or short."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache, cached_property
from operator import itemgetter
from statistics import median, mode

from motivic.music import Meter, Note, Tune

#: The feel at a note comes from about so many notes on each side of it.
_NEIGHBOURS = 24
#: Programs that play notation mark the beats with no more velocities than this.
_ACCENT_LEVELS = 4
_HALF = Fraction(1, 2)
#: Where in the beat an off-beat note falls, and where a swung eighth does.
_OFF_BEAT, _SWUNG = (0.19, 0.85), (0.55, 0.72)


class Feel:
    """How a melody's played ticks differ from its written times.

    `starts` and `ends` are the ticks of the notes of `reading`. `band` has the unquantized
    onsets of all parts, in order, and `tick` gives the tick of a written time.
    """

    def __init__(
        self,
        reading: Tune,
        starts: Sequence[float],
        ends: Sequence[float],
        band: Sequence[float],
        tick: Callable[[Fraction], float],
    ) -> None:
        self._notes, self._meters = reading.notes, reading.meters
        self._starts, self._ends, self._band, self._tick = starts, ends, band, tick
        self._times = [float(note.start) for note in reading.notes]
        self._delays: dict[int, dict[Fraction, list[float]]] = {}
        # The variations of a tune ask for the same times. Fractions are slow to hash.
        self._ticks: dict[tuple[float, bool], float] = {}
        self._gaps: dict[tuple[int, float], float] = {}
        self._gap = cache(self._gap_of)

    def nearest(self, time: Fraction) -> int:
        """The index of the note that sounds at a time, or else of the nearest."""
        start, times = float(time), self._times
        before = max(bisect_right(times, start) - 1, 0)
        if before + 1 == len(times):
            return before
        end = times[before] + float(self._notes[before].duration)
        return before + (times[before + 1] - start < start - end)

    def tick(self, time: Fraction, *, among_triplets: bool = False) -> float:
        """Where the player would put a written time. Among triplets, an eighth isn't swung."""
        key = float(time), among_triplets
        if key not in self._ticks:
            self._ticks[key] = self._place(time, among_triplets)
        return self._ticks[key]

    def _place(self, time: Fraction, among_triplets: bool) -> float:
        phase, delays = self._phase(time), self._delays_near(time)
        if len(delays.get(phase, ())) > 1:
            return self._tick(time) + median(delays[phase])
        on_beat = median(delays.get(Fraction(0)) or min(delays.values(), key=median))
        if not phase or phase.denominator.bit_count() > 1 or among_triplets:
            return self._tick(time) + on_beat
        if len(delays.get(_HALF, ())) > 1:
            off_beat = median(delays[_HALF])
        else:
            off_beat = self._band_swing(time - phase) or on_beat
        return self._tick(time) + on_beat + (off_beat - on_beat) * (1 - abs(2 * float(phase) - 1))

    def gap(self, note: Note) -> float:
        """How many ticks before its written end a note is released, by those of closest length."""
        window, wanted = key = self._window(note.start), float(note.duration)
        if key not in self._gaps:
            near = [self._gap(index) for index in self._neighbours(window)]
            closest = min({n for n, _ in near}, key=lambda n: (max(n / wanted, wanted / n), n))
            gap = median(gap for length, gap in near if length == closest)
            self._gaps[key] = max(gap, 0) * min(wanted / closest, 1)
        return self._gaps[key]

    def velocity(self, note: Note, index: int, kept: int | None) -> int:
        """The velocity of a new melody's note, given that of any old note on its onset.

        If a program set a few fixed accents, those go by the place in the bar, except that the
        piece's first note may have its own.
        """
        if self._accents and not index:
            return self._notes[0].velocity
        if kept or not self._accents:
            return kept or note.velocity
        return self._accents.get(self._place_in_bar(note.start), min(self._accents.values()))

    @cached_property
    def _accents(self) -> dict[tuple[Meter, Fraction], int]:
        if not 1 < len({note.velocity for note in self._notes}) <= _ACCENT_LEVELS:
            return {}
        at_place = defaultdict(list)
        for note in self._notes:
            at_place[self._place_in_bar(note.start)].append(note.velocity)
        usual = {place: mode(velocities) for place, velocities in at_place.items()}
        regular = sum(velocities.count(usual[place]) for place, velocities in at_place.items())
        return usual if regular > 0.85 * len(self._notes) else {}  # Else they are dynamics.

    def _gap_of(self, index: int) -> tuple[float, float]:
        """A note's written length, and its gap."""
        note = self._notes[index]
        if index + 1 < len(self._notes) and self._notes[index + 1].start == note.end:
            return float(note.duration), self._starts[index + 1] - self._ends[index]
        return float(note.duration), self.tick(note.end) - self._ends[index]

    def _phase(self, time: Fraction) -> Fraction:
        """The place of a time within its quarter note."""
        return (time - self._meter_at(time)[0]) % 1

    def _place_in_bar(self, time: Fraction) -> tuple[Meter, Fraction]:
        origin, meter = self._meter_at(time)
        return meter, (time - origin) % meter.length

    def _meter_at(self, time: Fraction) -> tuple[Fraction, Meter]:
        return self._meters[max(bisect_right(self._meters, time, key=itemgetter(0)) - 1, 0)]

    def _window(self, time: Fraction) -> int:
        """Notes are taken in groups of eight, which share their neighbours."""
        return min(bisect_left(self._times, float(time)), len(self._times) - 1) // 8

    def _neighbours(self, window: int) -> range:
        middle = 8 * window + 4
        return range(max(middle - _NEIGHBOURS, 0), min(middle + _NEIGHBOURS, len(self._notes)))

    def _delays_near(self, time: Fraction) -> dict[Fraction, list[float]]:
        """How many ticks late the nearby notes are, by their place in the beat."""
        window = self._window(time)
        if window not in self._delays:
            delays = defaultdict(list)
            for index in self._neighbours(window):
                start = self._notes[index].start
                delays[self._phase(start)].append(self._starts[index] - self._tick(start))
            self._delays[window] = dict(delays)
        return self._delays[window]

    def _band_swing(self, beat: Fraction) -> float | None:
        """How many ticks after the middle of a beat the band plays, if it swings."""
        at = bisect_left(self._band, float(beat))
        phases = [(time - float(beat)) % 1 for time in self._band[max(at - 96, 0) : at + 96]]
        off_beats = [phase for phase in phases if _OFF_BEAT[0] < phase < _OFF_BEAT[1]]
        swung = [phase for phase in off_beats if _SWUNG[0] < phase < _SWUNG[1]]
        if len(swung) < max(3, 0.8 * len(off_beats)):
            return None
        return self._tick(beat + Fraction(median(swung))) - self._tick(beat + _HALF)
