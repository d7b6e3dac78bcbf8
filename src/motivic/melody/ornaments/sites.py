"""The notes of a tune that are long enough to divide, each with what lies around it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from fractions import Fraction
from statistics import median_low
from typing import NamedTuple

from motivic.harmony.scales import chord_scale
from motivic.music import Chord, Note, Tune, value_at

#: Semitones that added notes may go past the tune's range.
_MARGIN = 4
_UNITS = (Fraction(1, 2), Fraction(1, 4), Fraction(1, 8))
#: A tune has room enough with this many points for each note.
_ROOM = 0.45


class Point(NamedTuple):
    """A time at which a note may be added."""

    #: From the start of the note that is divided.
    offset: float
    on_beat: bool
    #: The pitches that suit the key and the chord there, from the lowest up.
    scale: tuple[int, ...]
    #: The chord's pitch classes.
    chord: tuple[int, ...]


class Site(NamedTuple):
    """Equal sites get equal ornaments, so what a tune repeats stays repeated.

    Its times are in quarter notes. They are multiples of a power of two, so floats are exact.
    """

    pitch: int
    duration: float
    #: Where the note starts in its bar.
    position: float
    #: The length of a beat, and of the shortest note that may be added.
    beat: float
    unit: float
    #: The next note's pitch, or None before a rest.
    next_pitch: int | None
    points: tuple[Point, ...]

    @property
    def is_syncopated(self) -> bool:
        return self.points[0].offset > self.unit


def find_sites(tune: Tune, chords: Sequence[Chord]) -> dict[int, Site]:
    """The site of each note with room for another, by its index. The last note stays whole.

    Added notes are eighths where the tune moves in quarters, and sixteenths where it moves faster.
    They are shorter if that would leave too little room.
    """
    lengths = [note.duration for note in tune.notes]
    is_slow = max(median_low(lengths), sum(lengths) / len(lengths)) >= 1
    for unit in _UNITS[not is_slow :]:
        sites = dict(_sites(tune, chords, unit))
        if sum(len(site.points) for site in sites.values()) >= _ROOM * (len(lengths) - 1):
            break
    return sites


def _sites(tune: Tune, chords: Sequence[Chord], longest: Fraction) -> Iterator[tuple[int, Site]]:
    notes, barlines = tune.notes, [bar.start for bar in tune.bars]
    starts, chord_starts = [note.start for note in notes], [chord.start for chord in chords]
    pitches = [note.pitch for note in notes]
    span = range(max(min(pitches) - _MARGIN, 0), min(max(pitches) + _MARGIN, 127) + 1)
    scales: dict[object, tuple[int, ...]] = {}

    for index, note in enumerate(notes[:-1]):
        bar = tune.bars[bisect_right(barlines, note.start) - 1]
        beat, position = bar.meter.beats[0], note.start - bar.start
        unit = longest if beat > longest else longest / 2
        if position % unit or note.duration % unit or note.duration == unit:
            continue
        key = value_at(tune.keys, note.start)
        in_bar = pitches[bisect_left(starts, bar.start) : bisect_left(starts, bar.end)]
        altered = frozenset(pitch % 12 for pitch in in_bar) - key.scale
        # A syncopated note is held over its beat, or the syncopation would be lost.
        to_beat = -position % beat
        held = to_beat if 0 < to_beat < note.duration else 0
        points = []
        for step in range(int(held / unit) + 1, int(note.duration / unit)):
            at = bisect_right(chord_starts, note.start + step * unit) - 1
            chord = chords[at] if at >= 0 else None
            if (around := (key, altered, at)) not in scales:
                classes = chord_scale(key, chord, altered=altered, melodic=True)
                scales[around] = tuple(pitch for pitch in span if pitch % 12 in classes)
            on_beat = (position + step * unit) % beat == 0
            tones = tuple(chord.pitch_classes) if chord else ()
            points.append(Point(float(step * unit), on_beat, scales[around], tones))
        after = notes[index + 1]
        next_pitch = after.pitch if after.start == note.end else None
        if points:
            length, place = float(note.duration), float(position)
            site = Site(note.pitch, length, place, float(beat), float(unit), next_pitch, (*points,))
            yield index, site


def divided(note: Note, added: Sequence[tuple[float, int]]) -> Iterator[Note]:
    """A note, shortened, and then the notes that are added at some offsets."""
    if not added:
        yield note
        return
    offsets = [Fraction(0), *(Fraction(offset) for offset, _ in added), note.duration]
    for index, pitch in enumerate([note.pitch, *(pitch for _, pitch in added)]):
        start, length = note.start + offsets[index], offsets[index + 1] - offsets[index]
        yield Note(pitch, start, length, note.velocity)
