"""Plain ways to write the second half of eight bars, to set beside the language model."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from motivic.evaluation.language.measures import within
from motivic.music import Note, Tune


def repeated(passage: Tune) -> Tune:
    """Its first four bars, twice."""
    half = passage.excerpt(0, 4).notes
    later = (note._replace(start=note.start + passage.bars[4].start) for note in half)
    return replace(passage, notes=(*half, *later))


def spliced(passage: Tune, other: Tune, first: int, stop: int) -> Tune:
    """The passage with the notes of `other` in `bars[first:stop]`."""
    start, end = passage.bars[first].start, passage.bars[stop - 1].end
    before = passage.excerpt(0, first).notes
    new = [n._replace(duration=min(n.end, end) - n.start) for n in within(other, start, end)]
    return replace(passage, notes=(*before, *new, *(n for n in passage.notes if n.start >= end)))


class TrigramWalk:
    """Draws each interval given the last interval and the scale degree that it reached."""

    def __init__(self, tunes: Iterable[Tune]) -> None:
        self._counts: dict[tuple[int, ...], Counter[int]] = defaultdict(Counter)
        for tune in tunes:
            pitches = [note.pitch for note in tune.notes]
            for first, second, third in zip(pitches, pitches[1:], pitches[2:], strict=False):
                context = self._context(first, second, tune)
                for known in (context, context[:1], ()):
                    self._counts[known][third - second] += 1

    def redrawn(self, tune: Tune, kept: int, random: np.random.Generator) -> Tune:
        """The tune's rhythm with new pitches after its first `kept` notes, at least two."""
        notes: list[Note] = [*tune.notes[:kept]]
        for note in tune.notes[kept:]:
            context = self._context(notes[-2].pitch, notes[-1].pitch, tune)
            counts = self._counts.get(context) or self._counts.get(context[:1]) or self._counts[()]
            step = random.choice([*counts], p=np.array([*counts.values()]) / counts.total())
            notes.append(note._replace(pitch=int(np.clip(notes[-1].pitch + step, 0, 127))))
        return replace(tune, notes=tuple(notes))

    @staticmethod
    def _context(first: int, second: int, tune: Tune) -> tuple[int, int]:
        return (second - 7 * tune.key.fifths) % 12, second - first
