"""Measures what a variation keeps of its source's motifs and rests, and how it suits the chords.

Each function lists cases, as True or False. A measure is the share that are True.
"""

from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations, pairwise

from motivic.melody.lyrics.prosody import metrical_level
from motivic.music import Chord, Note, Tune, value_at

#: A bar or a half bar with fewer notes is no motif.
_FEWEST_NOTES = 3
#: A note that starts this close before a chord, and is held into it, is pushed.
_PUSH = Fraction(1, 2)

#: Each note's offset from the start of its bar or half bar, and its step on the staff.
_Figure = tuple[tuple[Fraction, int], ...]


def _figures(tune: Tune, spans: Sequence[tuple[Fraction, Fraction]]) -> list[_Figure]:
    def step(note: Note) -> int:
        name = value_at(tune.keys, note.start).spell(note.pitch)
        return "CDEFGAB".index(name.letter) + 7 * name.octave(note.pitch)

    steps = [(note.start, step(note)) for note in tune.notes]
    return [tuple((at - start, s) for at, s in steps if start <= at < end) for start, end in spans]


def _rhythm(figure: _Figure) -> Hashable:
    return tuple(offset for offset, _ in figure)


def _shape(figure: _Figure) -> Hashable:
    return tuple((offset, step - figure[0][1]) for offset, step in figure)


def motifs_kept(source: Tune, variation: Tune) -> Iterator[tuple[str, bool]]:
    """For pairs of bars or half bars that were alike, and of which one changed: are they still?

    They may have shared their `rhythm`, their `shape` at another pitch, or `all but the last note`.
    """
    bars = [(bar.start, bar.end) for bar in source.bars]
    even = [bar for bar in source.bars if len(bar.meter.beats) % 2 == 0]
    halves = [span for b in even for span in pairwise((b.start, (b.start + b.end) / 2, b.end))]
    for spans in (bars, halves):
        both = zip(_figures(source, spans), _figures(variation, spans), strict=True)
        motifs = [pair for pair in both if len(pair[0]) >= _FEWEST_NOTES]
        for (a, new_a), (b, new_b) in combinations(motifs, 2):
            kinds: dict[str, Callable[[_Figure], Hashable]] = {"rhythm": _rhythm}
            if a != b:
                kinds["shape"] = _shape
                if len(a) > _FEWEST_NOTES:
                    kinds["all but the last note"] = lambda figure: figure[:-1]
            for kind, part in kinds.items():
                if part(a) == part(b) and (part(a), part(b)) != (part(new_a), part(new_b)):
                    yield kind, part(new_a) == part(new_b)


def breaths_kept(source: Tune, variation: Tune) -> Iterator[bool]:
    """For each rest of a beat or more between two notes: is there still a beat of rest in it?"""
    rests = [(a.end, b.start) for a, b in pairwise(variation.notes)]
    for before, after in pairwise(source.notes):
        beat = value_at(source.meters, before.end).beats[0]
        if after.start - before.end >= beat:
            yield any(min(end, after.start) - max(at, before.end) >= beat for at, end in rests)


def bars_silenced(source: Tune, variation: Tune) -> Iterator[bool]:
    """For each bar in which the source sounds: is the variation silent?"""
    for bar in source.bars:
        old, new = (
            any(note.start < bar.end and note.end > bar.start for note in tune.notes)
            for tune in (source, variation)
        )
        if old:
            yield not new


def stresses_kept(source: Tune, variation: Tune) -> Iterator[bool]:
    """For two syllables in a row, one on a stronger place: is the other still not the stronger?

    Where a variation has other syllables than its source, all of its cases are False.
    """

    def levels(tune: Tune) -> list[int]:
        barlines = [bar.start for bar in tune.bars]
        starts = sorted({syllable.start for syllable in tune.lyrics})
        bars = (tune.bars[bisect_right(barlines, start) - 1] for start in starts)
        return [metrical_level(b.meter, at - b.start) for b, at in zip(bars, starts, strict=True)]

    old, new = levels(source), levels(variation)
    for index, (a, b) in enumerate(pairwise(old)):
        if a != b:
            yield len(old) == len(new) and (b - a) * (new[index + 1] - new[index]) >= 0


def _chords_under(tune: Tune) -> Iterator[tuple[Note, Chord, bool]]:
    """Each note that has a chord, that chord, and whether the note is pushed ahead of it."""
    starts = [chord.start for chord in tune.chords]
    for note in tune.notes:
        at = bisect_right(starts, note.start)
        pushed = at < len(starts) and starts[at] - _PUSH <= note.start and starts[at] < note.end
        if at + pushed and (chord := tune.chords[at + pushed - 1]).root:
            yield note, chord, pushed


def pushed_chord_tones(tune: Tune) -> Iterator[bool]:
    """For each pushed note: is it a tone of the chord that it anticipates?"""
    for note, chord, pushed in _chords_under(tune):
        if pushed:
            yield note.pitch % 12 in chord.pitch_classes


def chord_tones_on_beats(tune: Tune) -> Iterator[bool]:
    """For each note that starts on a beat: is it a tone of its chord?"""
    for note, chord, _ in _chords_under(tune):
        if note.start % value_at(tune.meters, note.start).beats[0] == 0:
            yield note.pitch % 12 in chord.pitch_classes


def long_chord_tones(tune: Tune) -> Iterator[bool]:
    """For each note longer than a quarter note: is it a tone of its chord?"""
    for note, chord, _ in _chords_under(tune):
        if note.duration > 1:
            yield note.pitch % 12 in chord.pitch_classes


def contradictions(tune: Tune) -> Iterator[bool]:
    """For each note under a chord from outside the key: is it the key's form of a chord tone?"""
    for note, chord, _ in _chords_under(tune):
        key = value_at(tune.keys, note.start)
        if altered := {n.letter for n in chord.spellings if n.pitch_class not in key.scale}:
            in_key = note.pitch % 12 in key.scale - {*chord.pitch_classes}
            yield in_key and key.spell(note.pitch).letter in altered
