"""Logit biases that keep a language model from its usual faults: silence, loops, no ending, copies.

Each follows the rows as they are decoded. All are in nats.
"""

from collections.abc import Collection, Sequence

import numpy as np

from motivic.arrays import Bools, Floats, Ints
from motivic.concepts.symbols import HOLD, PITCH, REST
from motivic.melody.decoding.biases import Choices, LogitBias
from motivic.melody.language.copies import INTERVALS, CopyFilter, next_hashes
from motivic.melody.language.draft import Draft
from motivic.melody.language.features import Phrase, closing_rows
from motivic.melody.language.timeline import BAR, QUARTER

#: This outweighs the model, but no tie or rule.
_FORBIDDEN = np.float32(-25)
_LOOP_PENALTY = 3.0
#: For holding a pushed note into a chord that has it, and into one that does not.
_ANTICIPATION, _CLASH = 0.5, -2.5
#: With this, answers repeat a bar about as often as in real tunes.
_ANSWER_BONUS = 1.0
#: For each note that a row is behind its density, up to so many notes.
_NATS_A_NOTE, _MOST_BEHIND = 0.45, 7
#: Loops of this many bars are looked for.
_PERIODS = (8, 4, 2, 1)


class _Following(LogitBias):
    """Keeps each row's latest note."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft

    def start(self, choices: Choices) -> None:
        super().start(choices)
        self._nothing = np.zeros(len(choices.values), np.float32)
        #: For each row: that note's slot and choice, and the slot at which it ended, or -1.
        self._onset, self._choice, self._release = np.zeros((3, choices.rows), np.int64)
        self._onset -= 1

    def advance(self, slot: int, chosen: Ints) -> None:
        if chosen.any():
            notes = chosen >= PITCH
            self._release[(chosen == REST) & (self._release < 0)] = slot
            self._onset[notes], self._choice[notes], self._release[notes] = slot, chosen[notes], -1

    def _needing_a_note(self, rows: Bools) -> Floats:
        logits = np.zeros((len(rows), len(self._nothing)), np.float32)
        logits[rows, :PITCH] = _FORBIDDEN
        return logits


class SilencePenalty(_Following):
    """A note sounds in every written bar, and one starts in every gap's first bar or two."""

    def start(self, choices: Choices) -> None:
        super().start(choices)
        draft, barlines = self._draft, self._draft.timeline.barlines.tolist()
        #: For the slot by which a bar needs a note: its barline, and the earliest onset that does.
        self._deadlines: dict[int, tuple[int, int]] = {}
        for bar in np.flatnonzero(draft.written).tolist():
            low, high = draft.beats.searchsorted(barlines[bar : bar + 2])
            if high > low:
                opens = bar == 0 or not draft.written[bar - 1]
                # A first bar that started later would be taken for a pickup.
                beat = (low + high - 1) // 2 if bar == 0 and not draft.pickup else high - 1
                self._deadlines[int(draft.beats[beat])] = barlines[bar], barlines[bar - (not opens)]

    def logits(self, slot: int) -> Floats:
        if slot not in self._deadlines:
            return self._nothing
        barline, earliest = self._deadlines[slot]
        silent = (self._release >= 0) & (self._release <= barline) & (self._onset < barline)
        return self._needing_a_note(silent | (self._onset < earliest))


class CadenceBias(_Following):
    """A phrase's last note is one of some MIDI pitches, starts by the middle of its last bar.

    The model is told of the ending, and mostly gets there alone. This holds it to that, without
    fixing where the last note starts. No note may start after `deadline`.
    """

    def __init__(self, draft: Draft, phrase: Phrase, pitches: Bools) -> None:
        """`pitches` is (2, 128), for the rows that don't close and for those that do."""
        super().__init__(draft)
        line, self.pitches, self._stop = draft.timeline, pitches, phrase.stop
        self._barline = int(line.barlines[line.bar[phrase.stop - 1]])
        beats = draft.beats[(draft.beats >= self._barline) & (draft.beats < phrase.stop)]
        early = line.bar_time[beats] % BAR <= BAR // 2
        roomy = beats[early & (line.time[beats] + QUARTER <= line.time_at(phrase.stop))]
        self.deadline = int([self._barline, *beats[:1], *roomy][-1])
        if len(draft.bars) == 1:  # That would leave a whole melody too little room.
            self.deadline = int(
                beats[-1] or np.flatnonzero(~(draft.grid.sixteenths | draft.grid.triplets))[-1]
            )

    def start(self, choices: Choices) -> None:
        super().start(choices)
        by_row = self.pitches[1 * closing_rows(choices.rows)]
        self._suits = np.pad(by_row[:, choices.values[PITCH:] - PITCH], ((0, 0), (PITCH, 0)))

    def logits(self, slot: int) -> Floats:
        if not self._barline <= slot < self._stop:
            return self._nothing
        time = self._draft.timeline.time
        unfinished = ~self._suits[np.arange(len(self._suits)), self._choice]
        if slot == self.deadline:
            unfinished |= (self._release >= 0) & (self._release <= self._barline)
        logits = self._needing_a_note(unfinished & (slot == self.deadline))
        if slot == self.deadline:
            logits[:, PITCH:] = _FORBIDDEN * ~self._suits[:, PITCH:]
        short = time[slot] - time[self._onset] < QUARTER
        logits[short | (slot == self._barline), REST] = _FORBIDDEN
        return 3 * logits  # The ending is promised, however unlikely the model finds it.


class AnticipationBias(_Following):
    """A note that is pushed ahead of a chord is held into it more readily if it is a chord tone."""

    def start(self, choices: Choices) -> None:
        super().start(choices)
        tones = self._draft.timeline.tones
        self._changes = {*(1 + np.flatnonzero(np.diff(tones) * tones[1:].astype(bool))).tolist()}
        self._hold = choices.values == HOLD

    def logits(self, slot: int) -> Floats:
        if slot not in self._changes:
            return self._nothing
        line, classes = self._draft.timeline, (self.choices.values[self._choice] - PITCH) % 12
        pushed = (self._release < 0) & (line.time[slot] - line.time[self._onset] < QUARTER)
        fits = line.tones[slot] >> classes & 1
        return np.outer(pushed * np.where(fits, _ANTICIPATION, _CLASH), self._hold)


class DensityBias(LogitBias):
    """Favours notes in a row that has fallen behind its phrase's density, and holds if it is ahead.

    The model is told the density too, but follows the tune's own more than that.
    """

    def __init__(self, draft: Draft, phrases: Sequence[Phrase]) -> None:
        rates = np.zeros(len(draft.free))
        for phrase in phrases:
            rates[phrase.start : phrase.stop] = phrase.density or 0
        self._counted = draft.free & (rates > 0)
        quarters = np.diff(draft.starts, append=draft.timeline.end / QUARTER)
        self._due = np.cumsum(rates * quarters * self._counted)

    def start(self, choices: Choices) -> None:
        super().start(choices)
        self._is_note = choices.values >= PITCH
        self._notes = np.zeros(choices.rows)

    def logits(self, slot: int) -> Floats:
        behind = (self._due[slot] - self._notes).clip(-_MOST_BEHIND, _MOST_BEHIND)
        return np.outer(_NATS_A_NOTE * self._counted[slot] * behind, self._is_note)

    def advance(self, slot: int, chosen: Ints) -> None:
        self._notes += self._counted[slot] & (chosen >= PITCH)


class AnswerBias(LogitBias):
    """Favours a parallel period: the two halves of eight bars start alike, if their chords do.

    Where one half is given, a row is drawn to its notes until it departs from them, for two bars at
    most. The model needs no help to repeat what it wrote itself.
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

    def logits(self, slot: int) -> Floats:
        self._following |= slot in self._openings
        if (source := self._sources[slot]) < 0 or not self._following.any():
            return self._nothing
        same = self._chosen[:, source, None] == np.arange(len(self._nothing))
        return _ANSWER_BONUS * (same & self._following[:, None])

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


class TrainingCopyPenalty(LogitBias):
    """Rules out a note that would complete a training tune's passage, unless that was `given`."""

    def __init__(self, draft: Draft, copies: CopyFilter, given: Collection[int]) -> None:
        self._starts, self._copies, self._given = draft.starts, copies, given

    def start(self, choices: Choices) -> None:
        super().start(choices)
        self._nothing = np.zeros(len(choices.values), np.float32)
        self._candidates = np.arange(PITCH, len(choices.values))
        #: (2, rows, notes) The pitches and the starts of each row's latest notes.
        self._latest = np.zeros((2, choices.rows, INTERVALS))
        self._latest[1] = np.arange(-INTERVALS, 0)

    def logits(self, slot: int) -> Floats:
        pitches, starts = self._latest
        if starts[:, 0].max() < 0:
            return self._nothing
        hashes = next_hashes(pitches, starts, self._candidates, self._starts[slot])
        found = self._copies.holds(hashes)
        if not found.any():
            return self._nothing
        found[found] = [each not in self._given for each in hashes[found].tolist()]
        logits = np.zeros((len(found), len(self._nothing)), np.float32)
        logits[:, PITCH:] = _FORBIDDEN * found
        return logits

    def advance(self, slot: int, chosen: Ints) -> None:
        if len(rows := np.flatnonzero(chosen >= PITCH)):
            self._latest[:, rows, :-1] = self._latest[:, rows, 1:]
            self._latest[0, rows, -1], self._latest[1, rows, -1] = chosen[rows], self._starts[slot]
