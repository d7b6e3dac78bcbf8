"""The same pitches in a new rhythm: steers the rhythm's decoder to exactly as many notes."""

from itertools import pairwise

import numpy as np

from motivic.arrays import Bools, Floats, Ints
from motivic.concepts.conditioning import CHORD
from motivic.concepts.symbols import HOLD, PITCH, REST, SLOTS
from motivic.melody.brief import Brief

#: How likely a note is at each slot of a plain beat and of a dotted one, relative to one another.
_ODDS = np.array([[1, 0.08, 0.05, 0.5, 0.05, 0.15], [1, 0.05, 0.3, 0.05, 0.5, 0.08]])
#: Nats against a note on the beat that is not in its chord.
_DISCORD = 1.0


class Retiming:
    """Steering in which every stretch between two anchors has as many notes as the source's.

    Anchors are barlines, so that notes stay over their chords, or every other one in a tune with
    no chords; and the edges of what is locked or repeated.
    """

    def __init__(self, brief: Brief, rows: int) -> None:
        source, weights = brief.source, brief.wishes.weights
        self.choices = np.array([HOLD, REST, PITCH])
        self._can = np.column_stack([weights[:, :PITCH] > 0, weights[:, PITCH:].any(1)])
        self.open = self._can.sum(1) > 1
        self.forced = np.broadcast_to(self._can.argmax(1), (rows, len(weights)))
        struck = source.symbols >= PITCH
        self._played = np.zeros(rows, np.int64)

        odds = _ODDS[1 * source.grid.dotted].ravel() * self._can[:, PITCH]
        must = self._can[:, PITCH] & ~self.open
        #: For each slot: the notes due by the next anchor, and the log-chance of each number of
        #: notes after the slot.
        self._ahead: list[tuple[int, Floats]] = []
        total = 0
        for start, stop in pairwise([*np.flatnonzero(_anchors(brief)).tolist(), len(struck)]):
            total += (count := int(struck[start:stop].sum()))
            chances = _chances(odds[start:stop], must[start:stop], count)
            self._ahead += [(total, after) for after in _counts(chances, count)]
        tones, self._classes = brief.cues[:, CHORD], source.pitches % 12
        self._discords = _DISCORD * ((tones == 0) & tones.any(1, keepdims=True))

    def bias(self, slot: int) -> Floats:
        due, after = self._ahead[slot]
        left = due - self._played
        note = after[left]
        if slot % SLOTS == 0:
            note = (
                note - self._discords[slot // SLOTS, self._classes.take(self._played, mode="clip")]
            )
        return np.log(self._can[slot]) + np.column_stack([after[left + 1], after[left + 1], note])

    def advance(self, slot: int, chosen: Ints) -> None:
        self._played = self._played + (chosen == PITCH)


def with_pitches(rhythms: Ints, pitches: Ints) -> Ints:
    """Symbols for rows of rhythm labels, each with one note for each pitch."""
    symbols = rhythms.copy()
    symbols[rhythms >= PITCH] = np.tile(PITCH + pitches, len(rhythms))
    return symbols


def _anchors(brief: Brief) -> Bools:
    grid, tune = brief.source.grid, brief.source.tune
    anchors = brief.locked | np.roll(brief.locked, 1)
    barlines = np.flatnonzero(np.diff(grid.bar, prepend=-1)) * SLOTS
    anchors[barlines if brief.cues[:, CHORD].any() else barlines[tune.has_pickup :: 2]] = True
    edges = [slot for start, end in brief.repeats.runs for slot in (start, end)]
    edges += [brief.repeats.slots[end - 1] + 1 for _, end in brief.repeats.runs]
    anchors[[0, *(slot for slot in edges if slot < len(anchors))]] = True
    return brief.repeats.shared(anchors, np.logical_or)


def _chances(odds: Floats, must: Bools, count: int) -> Floats:
    """A chance of a note at each slot, with about `count` notes in all."""
    scales = np.geomspace(0.01, 100, 25)[:, None] * odds
    chances = np.where(must, 1, scales / (1 + scales))
    return chances[np.abs(chances.sum(1) - count).argmin()]


def _counts(chances: Floats, most: int) -> Floats:
    """(slots, most + 2) The log-chance of -1, 0, 1 and more notes after each slot."""
    after = np.zeros((len(chances), most + 2))
    after[-1, 1] = 1
    for slot in range(len(chances) - 1, 0, -1):
        after[slot - 1] = (1 - chances[slot]) * after[slot]
        after[slot - 1, 1:] += chances[slot] * after[slot, :-1]
    with np.errstate(divide="ignore"):
        return np.log(after)
