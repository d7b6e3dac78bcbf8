"""Makes the later occurrences of a motif follow the first, and the first suit them all."""

from typing import Protocol

import numpy as np

from motivic.arrays import Bools, Floats, Ints
from motivic.concepts.concept import StepConcept
from motivic.concepts.motifs import Motifs
from motivic.concepts.symbols import HOLD, NO_PITCH, PITCH
from motivic.melody.decoding.rules import WEIGHTS, Priority
from motivic.melody.decoding.transitions import TransitionTable

_BROKEN = WEIGHTS[Priority.MOTIFS]
#: Nats for the choice that keeps a tie.
TIE_BONUS = float(-np.log(_BROKEN))
#: How many slots back a label tie looks for the note before.
_LOOK_BACK = 48


class Ties(Protocol):
    def add_to(self, scores: Floats, slot: int, chosen: Ints) -> bool:
        """Add to (rows, choices) scores, given the (slots, rows) choices. True if it is tied."""


class RhythmTies:
    """A tied slot starts a note if its first occurrence did.

    It also rests or holds with it, where the source has the same at both.
    """

    def __init__(self, motifs: Motifs, source: Ints, is_note: Bools) -> None:
        self._firsts = motifs.rhythm.slots.tolist()
        kinds = np.minimum(source, PITCH)
        self._alike = (kinds == kinds[motifs.rhythm.slots]).tolist()
        same_kind = is_note[:, None] == is_note
        same_wait = np.where(is_note[:, None], is_note, np.eye(len(is_note), dtype=bool))
        self._bonus = np.float32(TIE_BONUS / 2) * (1.0 * same_kind + [same_kind, same_wait])

    def add_to(self, scores: Floats, slot: int, chosen: Ints) -> bool:
        if (first := self._firsts[slot]) != slot:
            scores += self._bonus[int(self._alike[slot])].take(chosen[first], 0)
        return first != slot


class LabelTies:
    """Labels that depend on the last pitch, such as a contour's, repeat inside a tied shape."""

    def __init__(self, motifs: Motifs, is_note: Bools) -> None:
        self._firsts, self._is_note = motifs.shape.slots, is_note

    def add_to(self, scores: Floats, slot: int, chosen: Ints) -> bool:
        if (first := self._firsts[slot]) == slot:
            return False
        # The label of a motif's first note depends on what came before it, and so is free.
        earlier = [max(each - _LOOK_BACK, 0) for each in (first, slot)]
        before = [
            stop - 1 - self._is_note[chosen[start:stop]][::-1].argmax(0) if stop else -1
            for start, stop in zip(earlier, (first, slot), strict=True)
        ]
        inside = self._firsts[before[0]] == self._firsts[before[1]]
        inside &= first - before[0] == slot - before[1]
        scores[np.arange(len(scores)), chosen[first]] += TIE_BONUS * inside
        return True


class ShapeTies:
    """A tied note is its first occurrence, moved by as many scale steps as in the source.

    `weights`, (slots, groups, symbols), are the mask's. A first occurrence takes on those of its
    copies, in place, so that it is chosen to suit all their keys, chords and ranges.
    """

    def __init__(self, motifs: Motifs, symbols: Ints, weights: Floats) -> None:
        self.motifs, copies = motifs, motifs.copies
        firsts, pitches = motifs.shape.slots[copies], symbols[PITCH:] - PITCH
        # A pitch that is not in play becomes a hold, which is then given no weight.
        forms = np.array(motifs.moved(pitches)) - pitches[0] + PITCH
        forms *= (forms >= PITCH) & (forms < len(symbols))
        found = weights[copies[:, None], :, forms] * (forms > HOLD)[..., None]
        second = found[1].max(-1) > found[0].max(-1) / _BROKEN**0.5
        #: (slots, symbols) What each slot has, if its first occurrence has each symbol.
        self.moved = np.tile(np.arange(len(symbols)), (len(weights), 1))
        self.moved[copies, PITCH:] = np.where(second, forms[1], forms[0])

        found = np.where(second[..., None], found[1], found[0]).swapaxes(1, 2)
        found /= np.maximum(weights[copies, :, PITCH:].max(2, keepdims=True), 1e-300)
        order = firsts.argsort(kind="stable")
        origins, starts = np.unique(firsts[order], return_index=True)
        shared = np.maximum(np.multiply.reduceat(found[order], starts), _BROKEN)
        own = weights[origins, :, PITCH:]
        weights[origins, :, PITCH:] = np.where(own > _BROKEN, own * shared, own)
        #: The slots that are tied to each first occurrence.
        self.copies_of = dict(
            zip(origins.tolist(), np.split(copies[order], starts[1:]), strict=True)
        )
        self._firsts = motifs.shape.slots.tolist()

    def add_to(self, scores: Floats, slot: int, chosen: Ints) -> bool:
        if (first := self._firsts[slot]) != slot:
            wanted = self.moved[slot].take(chosen[first])
            scores[np.arange(len(scores)), wanted] += TIE_BONUS * (wanted >= PITCH)
        return first != slot


class Joins:
    """Chooses each note to lead well into, and out of, the tied notes that are already settled.

    The mask's backward pass can't, since those differ from row to row. `labels`, (slots, groups),
    must say where the notes are, as `is_note` does.
    """

    def __init__(
        self,
        ties: ShapeTies,
        table: TransitionTable,
        labels: Ints,
        is_note: Bools,
        weights: Floats,
        groups: Ints,
    ) -> None:
        count, firsts, steps = len(labels), ties.motifs.shape.slots, ties.motifs.steps
        slots = np.arange(count)[:, None]
        # The slot past the last stands for no note, and is never settled.
        before, after = np.full((2, *labels.shape), -1)
        before[1:] = np.maximum.accumulate(np.where(is_note, slots, -1))[:-1]
        after[:-1] = np.minimum.accumulate(np.where(is_note, slots, count)[::-1])[::-1][1:]
        # The model has chosen the interval into a note, if its first occurrence has the same one.
        join = firsts[before] * 256 + steps[:, None] - steps[before]
        new = is_note & (join != join[firsts]) & (before >= 0)
        tied = firsts != slots[:, 0]
        pending = is_note & (after >= 0) & (after < count)
        pending &= tied[:, None] | tied[after % count]
        pending &= tied[:, None] <= (join != join[firsts])[after % count, np.arange(join.shape[1])]
        self._before = np.where(new, before, -1).take(groups, 1)  # slots x rows
        self._after = np.where(pending, after, -1).take(groups, 1)
        self._labels = labels.take(groups, 1)
        self._next_labels = np.take_along_axis(labels, after % count, 0).take(groups, 1)
        self._needed = np.bincount(firsts, (new | pending).any(1), count).tolist()

        notes = weights[..., PITCH:]
        best = notes > notes.max(2, keepdims=True) * _BROKEN**0.5
        fixed = (best.sum(2) == 1) * (PITCH + best.argmax(2))
        #: (slots + 1, rows) Each note's symbol, once it is known.
        self._settled = np.vstack([fixed.take(groups, 1), np.full(len(groups), NO_PITCH)])
        self._ties, self._table, self._rows = ties, table.join_nats, np.arange(len(groups))

    def logits(self, slot: int) -> Floats | float:
        if not self._needed[slot]:
            return 0.0
        copies = self._ties.copies_of.get(slot)
        slots = np.array([slot]) if copies is None else np.append(slot, copies)
        notes, rows = self._ties.moved[slots, None], self._rows
        before, after = (self._settled[e[slots], rows, None] for e in (self._before, self._after))
        nats = self._table[self._labels[slots, :, None], before, notes]
        nats += self._table[self._next_labels[slots, :, None], notes, after]
        return nats.min(0)

    def advance(self, slot: int, chosen: Ints) -> None:
        self._settled[slot] = chosen
        if (copies := self._ties.copies_of.get(slot)) is not None:
            self._settled[copies] = self._ties.moved[copies].take(chosen, 1)


def label_ties(motifs: Motifs, source: Ints, concept: StepConcept, labels: Ints) -> list[Ties]:
    """The ties that hold while a concept's labels are decoded."""
    if not concept.has_rhythm:
        return []
    is_note = labels >= concept.first_note_label
    rhythm = RhythmTies(motifs, source, is_note)
    return [rhythm, LabelTies(motifs, is_note)] if concept.stateful else [rhythm]
