"""Logit biases about repetition: a motif should return, and no bars loop. All are in nats."""

import numpy as np

from motivic.arrays import Floats, Ints
from motivic.concepts.symbols import HOLD, PITCH
from motivic.melody.decoding.biases import Choices, LogitBias
from motivic.melody.language.draft import Draft
from motivic.melody.language.selection import CONTRAST

#: For each slot of an answer that is still like its phrase, and of a motif's returning rhythm.
_ANSWER_BONUS = 1.0
_MOTIF_BONUS = 2.5
#: The rows take these in turn: the bars of a phrase, from 0, that have the rhythm of its opening.
#: They make a sentence, a period, or neither.
_RETURNS = ({2, 3, 4}, {4, 5}, {2, 4, 5}, {4, 5}, set[int]())
_LOOP_PENALTY = 3.0
#: Loops of this many bars are looked for.
_PERIODS = (8, 4, 2, 1)


class MotifBias(LogitBias):
    """Brings back the rhythm of the first two bars, for a tune too short to show its own form.

    With the rhythm in place, the model repeats or sequences the pitches by itself.
    """

    def __init__(self, draft: Draft) -> None:
        barlines, first = draft.timeline.barlines, int(draft.pickup > 0)
        self._known = draft.grid.symbols >= PITCH
        #: For a slot: the slot whose rhythm it takes, and its bar in the phrase.
        self._sources: dict[int, tuple[int, int]] = {}
        for bar in range(2, min(6, len(draft.bars) - 1 - first)):
            call, echo = (range(*barlines[first + each :][:2]) for each in (bar % 2, bar))
            if len(call) == len(echo):
                self._sources |= {
                    slot: (source, bar) for slot, source in zip(echo, call, strict=True)
                }

    def start(self, choices: Choices) -> None:
        super().start(choices)
        self._nothing = np.zeros(len(choices.values), np.float32)
        self._is_note = choices.values >= PITCH
        self._onsets = np.tile(self._known, (choices.rows, 1))
        returns = np.array([[bar in each for bar in range(6)] for each in _RETURNS])
        self._bonus = _MOTIF_BONUS * returns[np.arange(choices.rows) % len(returns)]

    def logits(self, slot: int) -> Floats:
        if slot not in self._sources:
            return self._nothing
        source, bar = self._sources[slot]
        return self._bonus[:, bar, None] * (self._onsets[:, source, None] == self._is_note)

    def advance(self, slot: int, chosen: Ints) -> None:
        self._onsets[:, slot] = chosen >= PITCH


class AnswerBias(LogitBias):
    """Favours a parallel period: the two halves of eight bars start alike, if their chords do.

    Where one half is given, a row is drawn to its notes until it departs from them, for two bars at
    most. The model needs no help to repeat what it wrote itself. Contrasting rows get none.
    """

    def __init__(self, draft: Draft) -> None:
        line, barlines = draft.timeline, draft.timeline.barlines
        self._known = draft.grid.symbols
        #: (slots,) The slot that each answers, or -1.
        self._sources = np.full(len(line), -1)
        self._openings = set()
        for first in range(int(draft.pickup > 0), len(draft.bars) - 6, 8):
            call, answer = (np.arange(*barlines[[bar, bar + 2]]) for bar in (first, first + 4))
            if len(call) != len(answer) or draft.written[first] == draft.written[first + 4]:
                continue
            if draft.written[first]:
                call, answer = answer, call
            alike = np.logical_and.accumulate(line.root[call] == line.root[answer])
            self._sources[answer[alike]] = call[alike]
            self._openings.add(int(answer[0]))

    def start(self, choices: Choices) -> None:
        super().start(choices)
        self._nothing = np.zeros(len(choices.values), np.float32)
        self._chosen = np.tile(choices.values.searchsorted(self._known), (choices.rows, 1))
        self._following = np.zeros(choices.rows, bool)
        self._bonus = _ANSWER_BONUS * (np.arange(1, choices.rows + 1)[:, None] % CONTRAST > 0)

    def logits(self, slot: int) -> Floats:
        self._following |= slot in self._openings
        if (source := self._sources[slot]) < 0 or not self._following.any():
            return self._nothing
        same = self._chosen[:, source, None] == np.arange(len(self._nothing))
        return self._bonus * (same & self._following[:, None])

    def advance(self, slot: int, chosen: Ints) -> None:
        self._chosen[:, slot] = chosen
        if (source := self._sources[slot]) >= 0:
            other = self._chosen[:, source]
            self._following |= slot in self._openings
            self._following &= (chosen == other) | (np.maximum(chosen, other) < PITCH)


class LoopPenalty(LogitBias):
    """Where some bars have just come twice running, discourages a third time until it differs."""

    def __init__(self, draft: Draft) -> None:
        self._barlines = draft.timeline.barlines.tolist()
        self._bar_at = {self._barlines[bar]: bar for bar in np.flatnonzero(draft.written).tolist()}

    def start(self, choices: Choices) -> None:
        super().start(choices)
        self._nothing = np.zeros(len(choices.values), np.float32)
        self._notes = np.zeros((choices.rows, self._barlines[-1]), np.int16)
        #: For each row that is in a loop, its length in slots.
        self._loops: dict[int, int] = {}

    def logits(self, slot: int) -> Floats:
        if (bar := self._bar_at.get(slot)) is not None:
            self._loops = {}
            for period in (period for period in _PERIODS if 2 * period <= bar):
                length = slot - self._barlines[bar - period]
                if 2 * length <= slot:
                    first, second = np.split(self._notes[:, slot - 2 * length : slot], 2, 1)
                    looping = np.flatnonzero((first == second).all(1))
                    self._loops |= dict.fromkeys(looping.tolist(), length)
        if not self._loops:
            return self._nothing
        logits = np.zeros((len(self._notes), len(self._nothing)), np.float32)
        for row, length in self._loops.items():
            if (again := self._notes[row, slot - length]) != HOLD:
                # The other pitches gain what it loses, so that the rhythm stays.
                logits[row, PITCH:], logits[row, again] = _LOOP_PENALTY, 0
        return logits

    def advance(self, slot: int, chosen: Ints) -> None:
        self._notes[:, slot] = notes = chosen * (chosen >= PITCH)
        self._loops = {r: n for r, n in self._loops.items() if notes[r] == self._notes[r, slot - n]}
