"""A tune as the language model's training keeps it: its slots, its symbols and its phrases."""

from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise

import numpy as np

from motivic.arrays import Ints
from motivic.concepts.grid import Grid
from motivic.concepts.symbols import PITCH
from motivic.melody.language.features import ANY, ROLES, Phrase, comes_to_rest, onsets_of, quarters
from motivic.melody.language.timeline import QUARTER, Timeline
from motivic.music import Meter, Tune

#: For a meter, the factors by which its note values may be scaled, and the meter that results.
RESCALINGS = {
    Meter(4, 4): [(Fraction(2), Meter(4, 4)), (Fraction(1, 2), Meter(2, 4))],
    Meter(2, 2): [(Fraction(1, 2), Meter(2, 4)), (Fraction(1), Meter(4, 4))],
    Meter(2, 4): [(Fraction(2), Meter(4, 4))],
    Meter(3, 4): [(Fraction(1, 2), Meter(3, 8))],
    Meter(3, 8): [(Fraction(2), Meter(3, 4))],
    Meter(6, 8): [(Fraction(2), Meter(3, 4))],
    Meter(3, 2): [(Fraction(1, 2), Meter(3, 4))],
    Meter(4, 2): [(Fraction(1, 2), Meter(4, 4))],
}


@dataclass(frozen=True, eq=False)
class Melody:
    timeline: Timeline
    symbols: Ints
    #: The slots at which phrases start, and then the number of slots.
    boundaries: list[int]
    #: The same, with each pickup left to the phrase before it.
    barlines: list[int]
    #: The role of each phrase, if it is known.
    roles: list[str | None]
    style: str | None

    @classmethod
    def of(cls, tune: Tune, style: str | None = None) -> "Melody":
        grid = Grid.of(tune.bars, tune.notes)
        line = Timeline.of(grid, tune.bars, tune.keys, tune.chords)
        symbols = grid.symbols
        sections = {
            int(line.time.searchsorted(round(start * QUARTER))): name.lower()
            for start, name in tune.sections
        }
        starts = _phrase_starts(line, symbols, list(sections), tune.has_pickup)
        roles = [sections.get(barline) for barline in starts.values()]
        known = [role if role in ROLES else None for role in roles]
        boundaries, barlines = [*starts, len(line)], [*starts.values(), len(line)]
        return cls(line, symbols, boundaries, [boundaries[0], *barlines[1:]], known, style)

    def phrase(self, first: int, stop: int, *, by_barlines: bool = False) -> Phrase:
        """The true description of the phrases from `first` up to `stop`, taken as one."""
        edges = self.barlines if by_barlines else self.boundaries
        start, end = edges[first], edges[stop]
        onsets = start + onsets_of(self.symbols[start:end])
        if not len(onsets):
            return Phrase(start, end)
        pitches = self.symbols[onsets] - PITCH
        closed = pitches[-1] % 12 == self.timeline.tonic[onsets[-1]]
        ending = ("final" if end == len(self.symbols) else "closed") if closed else "open"
        rests = comes_to_rest(self.timeline.time[onsets], self.timeline.time_at(end))
        ending = ending if rests or ending == "final" else ANY
        density = len(onsets) / max(quarters(self.timeline, start, end), 1)
        role = self.roles[first] if len({*self.roles[first:stop]}) == 1 else None
        return Phrase(start, end, ending, density, float(pitches.mean()), role)


def _phrase_starts(
    line: Timeline, symbols: Ints, sections: list[int], pickup: bool
) -> dict[int, int]:
    """The slot at which each phrase starts, with its pickup, and the barline that it belongs to.

    Phrases end where sections do. Without sections they end on a long note, at a multiple of four
    bars if the tune's length is one.
    """
    onsets, barlines = onsets_of(symbols), line.barlines.tolist()
    gaps = np.diff(line.time[onsets], append=line.end)
    long_gap, first = 2 * np.median(gaps), int(line.bar[onsets[0]])
    square = (len(barlines) - 1 - first - pickup) % 4 == 0
    starts = {barlines[first]: barlines[first + pickup]}
    latest = first + pickup
    for bar, (before, barline) in enumerate(pairwise(barlines[:-1]), 1):
        low, high = onsets.searchsorted([before, barline])
        if not 0 < high < len(onsets):
            continue
        low = max(low - 1, 0) if low == high or not symbols[before] else low
        cadence = high - 1 - int(gaps[low:high][::-1].argmax())
        count, is_long = bar - first - pickup, gaps[cadence] >= long_gap
        resumes = onsets[high] < barlines[bar + 1]
        if sections:
            ends = barline in sections
        elif square:
            ends = count > 0 and (count % 8 == 0 or (count % 4 == 0 and is_long))
        else:
            ends = bar - latest >= 3 and resumes and gaps[cadence] >= 1.5 * long_gap
        if ends:
            start = min(int(onsets[cadence + 1]), barline) if is_long else barline
            starts[start], latest = barline, bar
    return dict(sorted(starts.items()))


def rescaled(tune: Tune, factor: Fraction, meter: Meter) -> Tune:
    """A tune of one meter with its note values multiplied."""
    return Tune(
        tuple(n._replace(start=n.start * factor, duration=n.duration * factor) for n in tune.notes),
        tuple(replace(chord, start=chord.start * factor) for chord in tune.chords),
        ((Fraction(0), meter),),
        tuple((start * factor, key) for start, key in tune.keys),
        sections=tuple((start * factor, name) for start, name in tune.sections),
    )


def without_repeats(tune: Tune) -> Tune:
    """A tune without the passages of eight or four bars that repeat the passage before them."""
    if len(tune.meters) > 1 or len(tune.keys) > 1 or tune.chords:
        return tune
    length = tune.meter.length
    bars: list[list[tuple[int, Fraction, Fraction]]] = [[] for _ in tune.bars]
    for note in tune.notes:
        bar, offset = divmod(note.start, length)
        bars[bar].append((note.pitch, offset, note.duration))
    index = int(tune.has_pickup)
    while index < len(bars):
        # The last bar may differ, as a second ending does. The second ending is the one kept.
        if len(bars) >= index + 16 and bars[index : index + 7] == bars[index + 8 : index + 15]:
            del bars[index : index + 8]
            index += 8
        else:
            index += 4
    first = tune.notes[0]
    notes = [
        first._replace(pitch=pitch, start=bar * length + offset, duration=duration)
        for bar, held in enumerate(bars)
        for pitch, offset, duration in held
    ]
    overlaps = any(note.end > after.start for note, after in pairwise(notes))
    return tune if overlaps else replace(tune, notes=tuple(notes), lyrics=())
