"""Logit biases that keep a language model from its usual faults: silence, no ending, copies.

Each follows the rows as they are decoded. All are in nats.
"""

from collections.abc import Collection, Sequence

import numpy as np

from motivic.arrays import Bools, Floats, Ints
from motivic.concepts.symbols import HOLD, PITCH, REST
from motivic.melody.decoding.biases import Choices, LogitBias
from motivic.melody.language.copies import INTERVALS, CopyFilter, next_hashes
from motivic.melody.language.draft import Draft
from motivic.melody.language.features import Phrase
from motivic.melody.language.timeline import BAR, QUARTER

#: This outweighs the model, but no tie or rule.
_FORBIDDEN = np.float32(-25)
#: For a note next to the last tonic, and for the step from it.
_APPROACH, _RESOLUTION = 1.5, 1.5
#: For holding a pushed note into a chord that has it, and into one that does not.
_ANTICIPATION, _CLASH = 0.5, -5.0
#: For each note that a row is behind its density, up to so many notes.
_NATS_A_NOTE, _MOST_BEHIND = 0.45, 7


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
    """A phrase's last note is one of some MIDI pitches, and starts by the middle of its last bar.

    The model is told of the ending, and mostly gets there alone. This holds it to that, without
    fixing where the last note starts.
    """

    def __init__(self, draft: Draft, phrase: Phrase, pitches: Bools) -> None:
        """The rows take the (endings, 128) `pitches` in turn. One that has none may run on."""
        super().__init__(draft)
        line, self.pitches, self._stop = draft.timeline, pitches, phrase.stop
        self._barline = int(line.barlines[line.bar[phrase.stop - 1]])
        beats = draft.beats[(draft.beats >= self._barline) & (draft.beats < phrase.stop)]
        early = line.bar_time[beats] % BAR <= BAR // 2
        roomy = beats[early & (line.time[beats] + QUARTER <= line.time_at(phrase.stop))]
        self._deadline = int([self._barline, *beats[:1], *roomy][-1])
        if len(draft.bars) == 1:  # That would leave a whole melody too little room.
            self._deadline = int(
                beats[-1] or np.flatnonzero(~(draft.grid.sixteenths | draft.grid.triplets))[-1]
            )

    def start(self, choices: Choices) -> None:
        super().start(choices)
        by_row = self.pitches[np.arange(choices.rows) % len(self.pitches)]
        self._bound = by_row.any(1, keepdims=True)
        self._suits = np.pad(by_row[:, choices.values[PITCH:] - PITCH], ((0, 0), (PITCH, 0)))

    def logits(self, slot: int) -> Floats:
        if not self._barline <= slot < self._stop:
            return self._nothing
        time = self._draft.timeline.time
        unfinished = ~self._suits[np.arange(len(self._suits)), self._choice]
        if slot == self._deadline:
            unfinished |= (self._release >= 0) & (self._release <= self._barline)
        logits = self._needing_a_note(unfinished & (slot == self._deadline))
        if slot == self._deadline:
            logits[:, PITCH:] = _FORBIDDEN * ~self._suits[:, PITCH:]
        elif slot > self._deadline:
            logits[:, PITCH:] = _FORBIDDEN
        short = time[slot] - time[self._onset] < QUARTER
        logits[short | (slot == self._barline), REST] = _FORBIDDEN
        # The ending is promised, however unlikely the model finds it.
        return 3 * logits * self._bound


class ApproachBias(_Following):
    """Favours a step to the last tonic, from the second degree or the leading note, on a downbeat.

    Most real songs close so. The model, told only of the tonic, often gets there by chance.
    """

    def __init__(self, draft: Draft, phrase: Phrase, closes: Sequence[bool]) -> None:
        """The rows take `closes` in turn."""
        super().__init__(draft)
        line, self._closes = draft.timeline, closes
        self._tonic = int(line.tonic[phrase.stop - 1])
        self._barline = int(line.barlines[line.bar[phrase.stop - 1]])
        self._first = (line.barlines[max(line.bar[self._barline] - 1, 0)] + self._barline) // 2

    def start(self, choices: Choices) -> None:
        super().start(choices)
        self._rows = np.resize(self._closes, (choices.rows, 1))
        degrees = np.where(choices.values < PITCH, -1, (choices.values - PITCH - self._tonic) % 12)
        self._leads, self._is_tonic = np.isin(degrees, (2, 11)), degrees == 0

    def logits(self, slot: int) -> Floats:
        if not self._first <= slot <= self._barline:
            return self._nothing
        values, waiting = self.choices.values, self._rows & ~self._leads[self._choice, None]
        # The other pitches lose what these gain, so that the rhythm stays.
        logits = _APPROACH * waiting * (self._leads - 0.3 * (values >= PITCH))
        if slot == self._barline:
            step = abs(values - values[self._choice, None]) <= 2
            logits += _RESOLUTION * (self._rows & ~waiting & step & self._is_tonic)
        return np.asarray(logits)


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
