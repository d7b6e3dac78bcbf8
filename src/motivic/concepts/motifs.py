"""Finds the bars and half bars of a melody that share a rhythm or a shape."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property
from itertools import pairwise

import numpy as np

from motivic.analysis.union_find import UnionFind
from motivic.arrays import Bools, Ints
from motivic.concepts.conditioning import in_force
from motivic.concepts.grid import Grid
from motivic.concepts.repeats import Repeats
from motivic.concepts.symbols import PITCH, SLOTS
from motivic.music import Key

#: A shape, or the rhythm of a half bar, needs this many notes to be heard as a motif.
_FEWEST_NOTES = 3
#: Two bars share all but their endings if this share of each one's notes match.
_OPENING = 2 / 3


@cache
def staff_steps(key: Key) -> Ints:
    """(128,) Each MIDI pitch's step on the staff, as the key spells it."""
    names = [key.spell(pitch) for pitch in range(128)]
    return np.array(["CDEFGAB".index(n.letter) + 7 * n.octave(p) for p, n in enumerate(names)])


@dataclass(frozen=True, eq=False)
class Motifs:
    """Ties slots of a grid to earlier ones, more loosely than `Repeats` alone does."""

    #: A tied slot starts a note if its first occurrence does.
    rhythm: Repeats
    #: A tied note is as many scale steps from its `reference` as its first occurrence is.
    shape: Repeats
    #: (slots,) The melody's own MIDI pitch at each slot, or the nearest in its half bar.
    reference: Ints
    keys: tuple[Key, ...]
    #: (slots,) Which of the keys is in force.
    key_index: Ints

    @classmethod
    def find(
        cls,
        grid: Grid,
        keys: Sequence[tuple[Fraction, Key]],
        among: Bools | None = None,
        repeats: Repeats | None = None,
    ) -> "Motifs":
        """The motifs that lie wholly within the slots `among`, and any exact `repeats`.

        Note lengths are ignored.

        >>> import motivic
        >>> tune = motivic.read("examples/lanterns.abc")
        >>> bool(Motifs.find(Grid.of(tune.bars, tune.notes), tune.keys).rhythm.runs)
        True
        """
        key_index = in_force(grid, [start for start, _ in keys[1:]]).repeat(SLOTS)
        steps = np.array([staff_steps(key) for _, key in keys])
        finder = _Finder(grid, steps[key_index[grid.onsets], grid.pitches].tolist())
        bars = [*(grid.downbeats * SLOTS).tolist(), len(grid.symbols)]
        halves = [*_halves(bars)]
        spans = {"half": halves, "bar": pairwise(bars), "two": zip(bars, bars[2:], strict=False)}
        for size, each in spans.items():
            for start, stop in each:
                if among is None or among[start:stop].all():
                    finder.add(size, start, stop)
        rhythm, shape = (Repeats(np.array(t.firsts())) for t in (finder.rhythm, finder.shape))
        reference = _reference(grid, bars, sorted({*bars, *(start for start, _ in halves)}))
        if repeats:
            shape, reference = shape.joined(repeats), reference[repeats.slots]
        return cls(rhythm.joined(shape), shape, reference, tuple(k for _, k in keys), key_index)

    @cached_property
    def copies(self) -> Ints:
        """The slots whose shape is tied to an earlier one."""
        return np.flatnonzero(self.shape.slots != np.arange(len(self.reference)))

    @cached_property
    def steps(self) -> Ints:
        """(slots,) The step on the staff of each slot's `reference`."""
        return self._tables[self.key_index, self.reference]

    def broken(self, symbols: Ints) -> Ints:
        """For each row of symbols, how many notes or gaps don't follow their first occurrences."""
        is_note, copies = symbols >= PITCH, self.copies
        steps = (self._tables[self.key_index, symbols - PITCH] - self.steps) * is_note
        wrong_rhythm = is_note != is_note[:, self.rhythm.slots]
        return wrong_rhythm.sum(1) + (steps[:, copies] != steps[:, self.shape.slots[copies]]).sum(1)

    def moved(self, pitches: Ints) -> tuple[Ints, Ints]:
        """What each of `copies` would be, if its first occurrence had each of some pitches.

        Gives two (copies, pitches) arrays: the MIDI pitch to prefer, and the other one on its step
        of the staff, or -1.
        """
        copies, firsts = self.copies, self.shape.slots[self.copies]
        own_key, first_key = self.key_index[copies, None], self.key_index[firsts, None]
        steps = (
            self._tables[first_key, pitches] + (self.steps[copies] - self.steps[firsts])[:, None]
        )
        natural, altered = (np.zeros_like(steps) for _ in range(2))
        for index, key in enumerate(self.keys):
            rows = own_key[:, 0] == index
            natural[rows], altered[rows] = _forms(key).take(steps[rows] + 7, 1, mode="clip")
        # An accidental stays where the source has it, and in a repeat at the same pitch.
        own, first = self.reference[copies, None], self.reference[firsts, None]
        swap = (altered == pitches + own - first) & ((own == first) | (pitches == first))
        return np.where(swap, altered, natural), np.where(swap, natural, altered)

    @cached_property
    def _tables(self) -> Ints:
        return np.array([staff_steps(key) for key in self.keys])


@cache
def _forms(key: Key) -> Ints:
    """(2, steps) The scale's pitch on each step from -7 up, and its altered form, or -1."""
    forms = np.full((2, 90), -1)
    for pitch, step in enumerate(staff_steps(key).tolist()):
        forms[int(pitch % 12 not in key.scale), step + 7] = pitch
    return forms


class _Finder:
    """Ties each span of slots to the first that it matches."""

    def __init__(self, grid: Grid, steps: list[int]) -> None:
        self.grid, self.steps, self.onsets = grid, steps, grid.onsets.tolist()
        self.rhythm, self.shape = UnionFind(len(grid.symbols)), UnionFind(len(grid.symbols))
        self._seen: dict[Hashable, tuple[int, int]] = {}

    def add(self, size: str, start: int, stop: int) -> None:
        grid, ticks = self.grid, self.grid.ticks
        low, high = grid.onsets.searchsorted((start, stop)).tolist()
        onsets, steps, count = self.onsets[low:high], self.steps[low:high], high - low
        span = size, stop - start, ticks[stop] - ticks[start], bool(grid.dotted[start // SLOTS])
        rhythm = tuple((slot - start, ticks[slot] - ticks[start]) for slot in onsets)
        shape = tuple(zip(rhythm, (step - steps[0] for step in steps), strict=True))
        if count >= (1 if size == "bar" else _FEWEST_NOTES) and size != "two":
            self._tie(self.rhythm, ("rhythm", span, rhythm), start, stop)
        if count < _FEWEST_NOTES:
            return
        self._tie(self.shape, ("shape", span, shape), start, stop)
        fewest = {"half": count - 1, "bar": int(np.ceil(_OPENING * count)), "two": count}[size]
        for notes in range(max(fewest, _FEWEST_NOTES), count + (size == "bar")):
            # Three notes of a half bar often match by chance, unless at the same pitch.
            opening = span, shape[:notes], steps[0] if size == "half" else None
            self._tie(self.shape, opening, start, [*onsets, stop][notes])

    def _tie(self, tied: UnionFind, content: Hashable, start: int, stop: int) -> None:
        first, end = self._seen.setdefault(content, (start, stop))
        for offset in range(min(stop - start, end - first) if first != start else 0):
            tied.join(first + offset, start + offset)


def _halves(bars: list[int]) -> Iterator[tuple[int, int]]:
    """The two halves of each bar that has an even number of beats."""
    for start, stop in pairwise(bars):
        if (stop - start) % (2 * SLOTS) == 0:
            yield from pairwise((start, (start + stop) // 2, stop))


def _reference(grid: Grid, bars: list[int], halves: list[int]) -> Ints:
    """(slots,) The latest pitch, or the next where only that is in the slot's half bar or bar."""
    slots, onsets = np.arange(len(grid.symbols)), grid.onsets
    after = onsets.searchsorted(slots, "right")
    notes = np.clip([after - 1, after], 0, len(onsets) - 1)
    nearness = sum(
        np.searchsorted(edges, onsets[notes], "right") == np.searchsorted(edges, slots, "right")
        for edges in (bars, halves)
    )
    return grid.pitches[notes[np.argmax(nearness, 0), slots]]
