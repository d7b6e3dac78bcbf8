"""Sorting a part's notes into lines of music.

Staff and voice numbers only suggest the lines: a melody may cross to the other staff, or pass to
voice 2 for a bar.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import pairwise
from typing import TypeVar
from xml.etree.ElementTree import Element

from motivic.formats.notation.measures import WrittenNote

K = TypeVar("K", bound=Hashable)


@dataclass(slots=True)
class Stem:
    """A note, a chord, or with no notes a printed rest."""

    measure: int
    start: Fraction
    end: Fraction
    staff: int
    voice: int
    notes: list[WrittenNote]
    has_lyrics: bool = False
    #: The `<note>` of each of `notes`.
    elements: list[Element] = field(default_factory=list)


def separate(stems: list[Stem]) -> dict[str, list[Stem]]:
    """The lines in score order, each under the words that tell it from the others."""
    if not _overlap(_sounding(stems)):
        return {"": _sounding(stems)}
    for voice in _grouped(_sounding(stems), lambda stem: stem.voice).values():
        staves = Counter(stem.staff for stem in voice)
        if len(staves) > 1 and not _overlap(voice):
            home = staves.most_common(1)[0][0]
            for stem in voice:
                stem.staff = home

    lines = {}
    by_staff = _grouped(stems, lambda stem: stem.staff)
    for staff in sorted(by_staff):
        voices = _staff_voices(by_staff[staff])
        for position, line in enumerate(voices, 1):
            labels = [f"staff {staff}"] * (len(by_staff) > 1) + [f"voice {position}"] * (
                len(voices) > 1
            )
            lines[", ".join(labels)] = line
    return lines


def _staff_voices(stems: list[Stem]) -> list[list[Stem]]:
    """A staff's voices. The first takes over from another wherever it is itself absent."""
    sounding = _sounding(stems)
    if not _overlap(sounding):
        return [sounding] if sounding else []
    first = min(stem.voice for stem in sounding)
    for measure in _grouped(stems, lambda stem: stem.measure).values():
        voices = _grouped(measure, lambda stem: stem.voice)
        main = voices.pop(first, [])
        for number in sorted(voices)[:4]:
            notes = _sounding(voices[number])
            sung = any(stem.has_lyrics for stem in notes)
            if not _overlap(notes + (_sounding(main) if sung else main)):
                main += notes
                for stem in notes:
                    stem.voice = first
    by_voice = _grouped(sounding, lambda stem: stem.voice)
    return [by_voice[number] for number in sorted(by_voice)]


def _sounding(stems: Iterable[Stem]) -> list[Stem]:
    return [stem for stem in stems if stem.notes]


def _overlap(stems: Iterable[Stem]) -> bool:
    return any(
        later.start < earlier.end
        for measure in _grouped(stems, lambda stem: stem.measure).values()
        for earlier, later in pairwise(sorted(measure, key=lambda stem: stem.start))
    )


def _grouped(stems: Iterable[Stem], key: Callable[[Stem], K]) -> dict[K, list[Stem]]:
    groups = defaultdict(list)
    for stem in stems:
        groups[key(stem)].append(stem)
    return groups
