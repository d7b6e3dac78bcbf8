"""The notes of a tune that are long enough to divide, each with what lies around it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from fractions import Fraction
from statistics import median_low
from typing import NamedTuple

from motivic.music import Chord, Key, Note, Tune, value_at
from motivic.music.note import Spelling

#: Semitones that added notes may go past the tune's range.
_MARGIN = 4
_SHORTEST = Fraction(1, 4)


class Point(NamedTuple):
    """A time at which a note may be added."""

    #: From the start of the note that is divided.
    offset: Fraction
    on_beat: bool
    #: The pitches that suit the key and the chord there, from the lowest up.
    scale: tuple[int, ...]
    #: The chord's pitch classes.
    chord: tuple[int, ...]


class Site(NamedTuple):
    """Equal sites get equal ornaments, so what a tune repeats stays repeated."""

    pitch: int
    duration: Fraction
    #: Where the note starts in its bar.
    position: Fraction
    #: The next note's pitch, or None before a rest.
    next_pitch: int | None
    points: tuple[Point, ...]


def find_sites(tune: Tune, chords: Sequence[Chord]) -> Iterator[tuple[int, Site]]:
    """The index and the site of each note with room for another. The last note stays whole."""
    notes, barlines = tune.notes, [bar.start for bar in tune.bars]
    starts, chord_starts = [note.start for note in notes], [chord.start for chord in chords]
    pitches = [note.pitch for note in notes]
    span = range(max(min(pitches) - _MARGIN, 0), min(max(pitches) + _MARGIN, 127) + 1)
    usual = median_low(note.duration for note in notes)
    scales: dict[object, tuple[int, ...]] = {}

    for index, note in enumerate(notes[:-1]):
        bar = tune.bars[bisect_right(barlines, note.start) - 1]
        beat, position = bar.meter.beats[0], note.start - bar.start
        # Eighths where the tune moves in quarters, and sixteenths where it moves faster.
        unit = 2 * _SHORTEST if usual >= 1 and beat >= 1 else _SHORTEST
        if position % unit or note.duration % unit or note.duration == unit:
            continue
        key = value_at(tune.keys, note.start)
        in_bar = pitches[bisect_left(starts, bar.start) : bisect_left(starts, bar.end)]
        accidentals = frozenset(key.spell(p) for p in in_bar if p % 12 not in key.scale)
        points = []
        for step in range(1, int(note.duration / unit)):
            at = bisect_right(chord_starts, note.start + step * unit) - 1
            names = chords[at].spellings if at >= 0 else ()
            if (around := (key, accidentals, names)) not in scales:
                classes = _scale(key, [*sorted(accidentals), *names])
                scales[around] = tuple(pitch for pitch in span if pitch % 12 in classes)
            on_beat = (position + step * unit) % beat == 0
            chord = tuple(name.pitch_class for name in names)
            points.append(Point(step * unit, on_beat, scales[around], chord))
        after = notes[index + 1]
        next_pitch = after.pitch if after.start == note.end else None
        yield index, Site(note.pitch, note.duration, position, next_pitch, tuple(points))


def _scale(key: Key, names: Sequence[Spelling]) -> set[int]:
    """The key's scale, in which each of some notes replaces the one of its letter."""
    own = [Spelling(key.fifths + step) for step in range(-1, 6)]
    if key.mode == "minor" and Spelling(key.fifths + 8) in names:
        own.append(Spelling(key.fifths + 6))  # The sixth rises with the leading note.
    return {name.pitch_class for name in {n.letter: n for n in (*own, *names)}.values()}


def divided(note: Note, added: Sequence[tuple[Fraction, int]]) -> Iterator[Note]:
    """A note, shortened, and then the notes that are added at some offsets."""
    offsets = [Fraction(0), *(offset for offset, _ in added), note.duration]
    for index, pitch in enumerate([note.pitch, *(pitch for _, pitch in added)]):
        start, length = note.start + offsets[index], offsets[index + 1] - offsets[index]
        yield Note(pitch, start, length, note.velocity)
