"""What a phrase keeps, and what it changes, when it comes again."""

from collections import Counter
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from itertools import pairwise

from rapidfuzz.distance import Levenshtein

from motivic.music import Note, Tune


@dataclass(frozen=True)
class Occurrence:
    #: The first bar and the last, numbered as in a score.
    bars: tuple[int, int]
    #: The similarity to the motif's first occurrence, from 0 to 1.
    likeness: float
    #: The semitones by which it is transposed.
    shift: int
    #: The share that it has in common with the first in rhythm, contour, skeleton and pitches.
    alike: dict[str, float]
    #: The indices of its first and last bar in `tune.bars`, where repeats are played out.
    indices: tuple[int, int]

    @classmethod
    def of(
        cls,
        tune: Tune,
        indices: tuple[int, int],
        similarity: float,
        first: Sequence[Note],
        notes: Sequence[Note],
    ) -> "Occurrence":
        """Both phrases' notes are timed from their first barlines."""
        earlier = {note.start: note.pitch for note in first}
        shifts = Counter(
            note.pitch - earlier[note.start] for note in notes if note.start in earlier
        )
        shift = next((s for s, count in shifts.most_common(1) if count > 0.6 * len(notes)), 0)
        moved = [note._replace(pitch=note.pitch - shift) for note in notes]
        alike = {name: _dice(feature(first), feature(moved)) for name, feature in _FEATURES.items()}
        edits = Levenshtein.normalized_distance(
            [note.pitch for note in first], [note.pitch for note in moved]
        )
        alike["pitches"] = round(1 - edits, 3)
        first_bar, last_bar = (tune.bar_number(tune.bars[index].start) for index in indices)
        return cls((first_bar, last_bar), round(similarity, 3), shift, alike, indices)

    @property
    def keeps(self) -> list[str]:
        """What is exactly the same, apart from a transposition."""
        return [name for name, share in self.alike.items() if share == 1]

    @property
    def changes(self) -> list[str]:
        return [name for name, share in self.alike.items() if share < 1]

    def __str__(self) -> str:
        said = [f"{'up' if self.shift > 0 else 'down'} {abs(self.shift)}"] * bool(self.shift)
        if not self.changes:
            said.insert(0, "the same")
        else:
            changes = (f"{name} ({min(self.alike[name], 0.99):.0%} alike)" for name in self.changes)
            said += [f"keeps {', '.join(self.keeps)}"] * bool(self.keeps)
            said.append(f"changes {', '.join(changes)}")
        return "; ".join(said)


def rhythm_of(notes: Sequence[Note]) -> list[object]:
    """Starts and lengths. How long the last note rings belongs to what follows."""
    return [*(note[1:3] for note in notes[:-1]), *(note.start for note in notes[-1:])]


def _contour(notes: Sequence[Note]) -> Set[object]:
    steps = {
        (b.start, (b.pitch > a.pitch) - (b.pitch < a.pitch), a[1:3]) for a, b in pairwise(notes)
    }
    return {*steps, notes[0].start}


def _skeleton(notes: Sequence[Note]) -> Set[object]:
    return {notes[0][:2], *(b[:2] for a, b in pairwise(notes) if a.pitch != b.pitch)}


_FEATURES: dict[str, Callable[[Sequence[Note]], Set[object]]] = {
    "rhythm": lambda notes: {*rhythm_of(notes)},
    "contour": _contour,
    "skeleton": _skeleton,
}


def _dice(one: Set[object], other: Set[object]) -> float:
    return round(2 * len(one & other) / (len(one) + len(other)), 3)
