"""Finds the phrases that return in a melody, and gives them their chords again."""

from collections.abc import Callable, Hashable

import numpy as np

from motivic.arrays import Floats, Ints
from motivic.chords.harmonization.features import HarmonizerInput
from motivic.concepts.repeats import Repeats, beat_contents, beat_onsets
from motivic.concepts.symbols import beat_slots

#: The lengths in bars of the phrases that are looked for, the longer first.
_PHRASE_BARS = (4, 2)
#: A phrase returns at least so many bars after it started. A riff that repeats sooner, and a
#: single bar, are often harmonized anew.
_NEAREST_RETURN = 4


def returning_beats(melody: HarmonizerInput, setting: Ints) -> Ints:
    """(beats,) The first beat that each beat repeats, or itself.

    A phrase returns where its notes, key and `setting` (a number for each beat) all do. So does a
    bar that a score's repeat sign plays again.
    """
    grid, names = melody.grid, dict[Hashable, int]()
    # A beat's contents leave out a note that is tied into it.
    sounding = melody.features[:, 12:24] @ np.arange(1, 13)
    others = np.column_stack([grid.place, grid.places, melody.tonics, sounding, setting]).tolist()
    beats = zip(beat_contents(grid), map(tuple, others), strict=True)
    content = tuple(names.setdefault(beat, len(names)) for beat in beats)
    notes, places = [0, *np.cumsum(beat_onsets(grid)).tolist()], grid.places.tolist()

    origin, firsts, copied_to = [*range(grid.beats)], dict[tuple[int, ...], int](), 0
    for start in np.flatnonzero(melody.strong).tolist():
        for bars in _PHRASE_BARS:
            end = start + bars * places[start]
            if end > grid.beats or notes[end] - notes[start] < bars:
                continue
            delay = start - firsts.setdefault(content[start:end], start)
            if delay >= _NEAREST_RETURN * places[start] and end > copied_to:
                beat = max(start, copied_to)
                while beat < grid.beats and content[beat] == content[beat - delay]:
                    origin[beat], beat = origin[beat - delay], beat + 1
                copied_to = beat
    phrases = Repeats(beat_slots(np.array(origin)))
    return phrases.joined(Repeats.written(grid, melody.tune.measures)).origin


def pooled(values: Floats, origin: Ints) -> Floats:
    """Each row replaced by the mean of all the rows with its origin."""
    totals = np.zeros_like(values)
    np.add.at(totals, origin, values)
    counts = np.bincount(origin)[origin]
    return totals[origin] / counts.reshape(-1, *[1] * (values.ndim - 1))


def tied_path(decode: Callable[[Floats], Ints], emissions: Floats, origin: Ints) -> Ints:
    """A path on which each step has the state of its origin.

    Where a first path differs from its own repeats, those are fixed as they first came, and the
    other steps are decoded again to lead into them and out of them.
    """
    path = decode(emissions)
    if (path == path[origin]).all():
        return path
    tied = np.bincount(origin)[origin] > 1
    others = np.arange(emissions.shape[1]) != path[origin, None]
    return decode(emissions - 1e6 * (tied[:, None] & others))
