"""Gives each line exactly its notes as the melody is decoded, in a rhythm that suits its words."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from motivic.arrays import Bools, Floats, Ints
from motivic.concepts.symbols import HOLD, PITCH, REST, SLOTS
from motivic.melody.decoding import rules
from motivic.melody.decoding.biases import Choices, LogitBias
from motivic.melody.decoding.note_count import ODDS, count_messages, note_probabilities
from motivic.melody.language.draft import Draft
from motivic.melody.lyrics.layout import BREATH, Passage, upbeats
from motivic.melody.lyrics.prosody import (
    BEAT,
    EIGHTH,
    Positions,
    feet,
    metrical_level,
    rhythm_costs,
    slurred,
)
from motivic.melody.lyrics.text.lines import Sung

#: Nats that outweigh the model and the other biases, but no rule.
_FIRM = 80.0
#: Nats against a line that ends off its chord, and against a slur that repeats a pitch or leaps.
_OFF_CHORD, _POOR_SLUR = 3.0, 3.0
#: Nats against the cadence's pitch in the last bar while several notes are due.
_TOO_SOON = 3.0
#: The most nats that a note gains for being due in its phrase's last bar.
_MOST_URGENT = 10.0
#: Nats for each semitone past a major third from the last note but one to the cadence's pitch.
_APPROACH = 0.7
#: A line's last note may give way to a rest on a beat once it has lasted this many quarter notes.
_HELD = 2
#: The most onsets that a line chooses among. The backward pass grows with their square.
_MOST_SLOTS = 160


class Setting(NamedTuple):
    """A passage with its notes counted out."""

    passage: Passage
    #: What is sung on each note.
    sung: list[Sung | None]
    #: The slots at which those notes may start.
    slots: Ints
    #: The slot by which the breath starts, or the end of the tune.
    breath: int

    @classmethod
    def of(cls, passage: Passage, notes: int, draft: Draft) -> "Setting":
        slots, breath = passage.slots[:-BREATH], int(passage.slots[-BREATH])
        if passage.stop == len(draft.free):
            breath = passage.stop
        if upbeats(passage.line) and slots[0] == passage.first_bar and len(slots) > notes:
            slots = slots[1:]  # With no room for a pickup, a weak opening follows the downbeat.
        # A slow line has no use for the finest positions.
        for level, choice in ((EIGHTH, 1.5), (BEAT, 2.2)):
            stronger = slots[_levels(draft, slots) >= level]
            slots = stronger if len(stronger) >= choice * notes else slots
        slots = slots[:: -(-len(slots) // _MOST_SLOTS)]
        return cls(passage, slurred(passage.line, notes), slots, breath)


def timing_rules(settings: Sequence[Setting], draft: Draft, opened: Bools) -> list[rules.Rule]:
    """Notes start only where a line may have them, and each line ends in a breath."""
    notes, breaths, beats = np.zeros((3, len(opened)), bool)
    for each in settings:
        notes[each.slots], breaths[each.breath : each.breath + 1] = True, True
    beats[::SLOTS] = True
    if draft.ties:  # No new note is held over a repeat sign.
        breaths[[edge for edge in draft.ties.edges if edge < len(opened)]] = True
    return [
        rules.forbid_note(opened & ~notes),
        rules.forbid_rest(opened & ~(notes | breaths | beats | draft.note_ends)),
        rules.forbid_hold(breaths),
    ]


class SyllableMask(LogitBias):
    """Rules out every choice after which a line could not have exactly its notes.

    A backward pass over the notes still due also weighs each choice by how well the rest of the
    line can then be set. `cadence` has the MIDI pitches that may end the last line, as for
    `CadenceBias`.
    """

    def __init__(self, settings: Sequence[Setting], draft: Draft, cadence: Bools | None) -> None:
        self._settings, self._draft, self._cadence = settings, draft, cadence
        #: (slots,) The index of the setting that each slot belongs to, or -1.
        self._owner = np.full(len(draft.free), -1)
        for index, each in enumerate(settings):
            self._owner[each.passage.slots[0] : each.passage.stop] = index
        self._origins = draft.ties.slots if draft.ties else np.arange(len(draft.free))

    def start(self, choices: Choices) -> None:
        super().start(choices)
        self._index, self._pitches = -1, choices.values[PITCH:] - PITCH
        #: (slots, rows) Whether each row held, rested or began a note.
        self._kinds = np.zeros((len(self._owner), choices.rows), np.int8)
        #: For each row: the notes still due, the state of the backward pass, and the latest pitch.
        self._due, self._state, self._pitch = np.zeros((3, choices.rows), np.int64)

    def logits(self, slot: int) -> Floats:
        logits = np.zeros((self.choices.rows, len(self.choices.values)))
        if (origin := self._origins[slot]) != slot:  # A repeated bar has the same rhythm.
            kinds = np.minimum(np.arange(logits.shape[1]), PITCH)
            return -_FIRM * (kinds != self._kinds[origin, :, None])
        if (index := self._owner[slot]) < 0:
            logits[:, PITCH:] = -np.inf
            return logits
        if index != self._index:
            self._begin(index)
        logits[:, :PITCH] = self._wait_logits(slot)
        if (place := self._places.get(slot)) is not None:
            due, state = self._due, self._state
            note = self._after[place, due, place + 1] + self._weights[place, due - 1, state]
            wait = self._after[place, due + 1, state]
            if slot >= self._setting.passage.last_bar:
                # The model expects a phrase to be over by now, so notes that are due count double.
                note = note + np.clip(note - wait, 0, _MOST_URGENT)
            logits[:, PITCH:] = self._pitch_logits(slot) + note[:, None]
            logits[:, :PITCH] += wait[:, None]
            logits -= np.maximum(note, wait)[:, None]
        return logits

    def advance(self, slot: int, chosen: Ints) -> None:
        self._kinds[slot], notes = np.minimum(chosen, PITCH), chosen >= PITCH
        self._pitch[notes] = self.choices.values[chosen[notes]] - PITCH
        if self._index >= 0 and (place := self._places.get(slot)) is not None:
            self._due[notes] -= 1
            self._state[notes] = place + 1

    def _begin(self, index: int) -> None:
        """Run the backward pass for a line."""
        draft, setting = self._draft, self._settings[index]
        passage, sung, slots, breath = self._setting = setting
        self._index, self._due[:], self._state[:] = index, len(sung), 0
        self._places = {slot: place for place, slot in enumerate(slots.tolist())}
        self._is_last = index == len(self._settings) - 1
        #: By the number of notes that are due: whether the next is slurred, or follows punctuation.
        self._slurs = np.array([False, *(each is None for each in reversed(sung))])
        self._slurs &= bool(passage.line)
        self._pauses = np.array([*(bool(each and each.pause) for each in reversed(sung)), False])

        end = draft.starts[breath] if breath < len(draft.starts) else float(draft.bars[-1].end)
        first, last = draft.starts[[passage.first_bar, passage.last_bar]].tolist()
        bar = float(draft.bars[draft.timeline.bar[passage.last_bar]].meter.length)
        # A short line in a long phrase ends a bar early, and holds its last note.
        if (
            not self._is_last
            and None not in sung
            and last - first >= max(feet(passage.line), 3) * bar
        ):
            last -= bar
        at = Positions(draft.starts[slots], _levels(draft, slots), first, last, end, self._is_last)
        weights = -rhythm_costs(sung, at)[::-1].swapaxes(0, 1)
        if self._is_last and slots[-1] >= passage.last_bar:
            weights[slots < passage.last_bar, 0] = -np.inf
        odds = ODDS[1 * draft.grid.dotted[slots // SLOTS], slots % SLOTS]
        chances = note_probabilities(odds, np.zeros(len(slots), bool), len(sung))
        self._weights, self._after = weights, count_messages(chances, len(sung), np.exp(weights))

    def _wait_logits(self, slot: int) -> Floats:
        """(rows, 2) A line has no rests but after punctuation, and its last note is held."""
        starts, (passage, _, slots, breath) = self._draft.starts, self._setting
        held = starts[slot] - starts[slots[self._state - 1]]
        logits = np.zeros((len(held), PITCH))
        if slot >= breath:
            return logits
        begun, done = self._state > 0, self._due == 0
        logits[begun & ~(self._pauses[self._due] & (held >= 1) & ~done), REST] = -_FIRM
        # The breath starts on the last beat before it must, if the note has been held long enough.
        near = breath < len(starts) and breath - slot < SLOTS and slot > passage.last_bar
        if near and slot % SLOTS == 0:
            logits[done & (held >= _HELD), HOLD] = -2 * _FIRM
        return logits

    def _pitch_logits(self, slot: int) -> Floats:
        """(rows, pitches)"""
        pitches, due = self._pitches, self._due[:, None]
        steps = abs(pitches - self._pitch[:, None])
        logits = -_POOR_SLUR * (self._slurs[due] & ((steps == 0) | (steps > 5)))
        if self._is_last and self._cadence is not None:
            suits = self._cadence[np.arange(len(due)) % len(self._cadence)][:, pitches]
            # On its last pitch too soon, the model would take the tune to be over.
            logits -= _TOO_SOON * suits * (due > 2) * (slot >= self._setting.passage.last_bar)
            away = np.where(suits[:, None], abs(pitches - pitches[:, None]), 12).min(2)
            return (
                logits - _FIRM * (due == 1) * ~suits - _APPROACH * (due == 2) * (away - 4).clip(0)
            )
        # The last note is long, so it should suit the chords until the breath.
        tones = self._draft.timeline.tones[slot : self._setting.breath, None]
        off_chord = ((tones > 0) & (tones >> pitches % 12 & 1 == 0)).mean(0)
        return logits - _OFF_CHORD * (due == 1) * off_chord


def _levels(draft: Draft, slots: Ints) -> Ints:
    bars = [draft.bars[index] for index in draft.timeline.bar[slots].tolist()]
    times = map(Fraction, draft.starts[slots].tolist())
    pairs = zip(bars, times, strict=True)
    return np.array([metrical_level(bar.meter, time - bar.start) for bar, time in pairs], int)
