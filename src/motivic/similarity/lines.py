"""What is kept of a melody for searching it: a record for each note, under one concept or none."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from motivic.arrays import Ints
from motivic.concepts.concept import Concept
from motivic.concepts.grid import Grid
from motivic.concepts.symbols import PITCH, SLOTS
from motivic.music import Key, Tune
from motivic.similarity.alignment import Line

#: `Line` explains the first four. `bar` and `last_bar` are the score's numbers of the bars in which
#: the note starts and ends, and `beat` is where it starts in its bar, from 1.
RECORD = np.dtype(
    [
        ("start", "<f8"),
        ("pitch", "<i2"),
        ("label", "<i2"),
        ("after_rest", "?"),
        ("duration", "<f4"),
        ("bar", "<i4"),
        ("last_bar", "<i4"),
        ("beat", "<f4"),
    ]
)
Records: TypeAlias = NDArray[np.void]


def digest(tune: Tune) -> dict[str, NDArray[Any]]:
    """All that `records` needs, for any concept."""
    grid = Grid.of(tune.bars, tune.notes)
    ticks, onsets = np.array(grid.ticks, float), grid.onsets
    beats = onsets // SLOTS
    # The parts of a split beat share its place in the bar.
    places = grid.bar * (grid.place.max() + 1) + grid.place
    opens, closes = (
        ticks[SLOTS * places.searchsorted(places[beats], s)] for s in ("left", "right")
    )
    line = line_of(tune)
    durations = [float(note.duration) for note in tune.notes]
    ends = line.start + durations - 1e-9
    measures = tune.numbered_measures
    numbers = np.array([measure.number for measure in measures]).clip(-(2**31), 2**31 - 1)
    barlines = [float(measure.start) for measure in measures[1:]]

    notes = np.zeros(len(onsets), RECORD)
    notes["start"], notes["pitch"], notes["after_rest"] = line.start, line.pitch, line.after_rest
    notes["duration"] = durations
    notes["bar"] = numbers[np.searchsorted(barlines, line.start, "right")]
    notes["last_bar"] = numbers[np.searchsorted(barlines, ends, "right")]
    notes["beat"] = 1 + grid.place[beats] + (ticks[onsets] - opens) / (closes - opens)
    symbols = grid.symbols.astype(np.uint8)
    return {"notes": notes, "symbols": symbols, "fifths": np.array(tune.key.fifths)}


def records(digested: Mapping[str, NDArray[Any]], concept: Concept | None = None) -> Records:
    """A melody's notes, with only what the concept keeps of them."""
    notes = digested["notes"].copy()
    if concept is None:
        return notes
    symbols, known = digested["symbols"].astype(np.int64), concept.known
    labels = concept.for_key(Key(int(digested["fifths"]))).extract(symbols)[symbols >= PITCH]
    changes = np.diff(notes["pitch"], prepend=-1) != 0
    notes["after_rest"] &= known.has_rhythm
    if not known.names_pitches:
        notes["pitch"], notes["label"] = 0, labels
    if concept.exact and known.lets_notes_split:  # Repeated notes count as one.
        notes["last_bar"][changes] = notes["last_bar"][np.roll(changes, -1)]
        return notes[changes]
    return notes


def as_line(notes: Records, firsts: Ints | Sequence[int] = (0,)) -> Line:
    """Records for aligning. `firsts` has the index of each melody's first note."""
    first = np.zeros(len(notes), bool)
    first[np.array(firsts)] = True
    start, pitch, label, after_rest = (notes[name].copy() for name in Line._fields[:-1])
    return Line(start, pitch, label, after_rest, first)


def line_of(tune: Tune) -> Line:
    """A tune's pitches and times, for aligning."""
    starts, lengths = np.array([(float(n.start), float(n.duration)) for n in tune.notes]).T
    pitches = np.array([note.pitch for note in tune.notes])
    after_rest = np.append(False, np.diff(starts) > lengths[:-1] + 1e-9)
    return Line(starts, pitches, 0 * pitches, after_rest, np.arange(len(starts)) == 0)
