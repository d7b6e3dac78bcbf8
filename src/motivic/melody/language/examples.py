"""A known melody as the network's inputs and targets, for training and for scoring."""

from typing import NamedTuple

import numpy as np

from motivic.arrays import Bools, Floats, Ints
from motivic.concepts.symbols import PITCH
from motivic.melody.language import tokens as tokenizer
from motivic.melody.language.features import Features, History, onsets_of

#: The target of a token that has no loss.
IGNORED = -100


class Example(NamedTuple):
    """One sequence of tokens."""

    notes: Ints
    rotation: Floats
    traits: Ints
    #: For each token: the slot features and references of the next note, and its pitch.
    next_slots: Ints
    references: Ints
    pitches: Ints
    #: The two arrays of `pair_classes`.
    before: Ints
    at_onset: Ints
    #: For each slot with a loss: its latest token, its features, and `HOLD`, `REST` or `PITCH`.
    owners: Ints
    slots: Ints
    events: Ints


def example(
    features: Features, symbols: Ints, start: int, stop: int, pitch: int, given: Bools
) -> Example:
    """The slots from `start` up to `stop`. Those that are `given` are shown ahead, with no loss."""
    ahead = onsets_of(symbols, given)
    tokens, after = tokenizer.sequence(features, symbols, start, stop, pitch, ahead)
    count = len(tokens.slot)
    skipped = count - len(after.onset)
    following = np.append(after.onset[1:], after.onset[-1])
    pitches = np.append(np.where(given[after.onset[1:]], IGNORED, after.pitch[1:]), IGNORED)

    slots = start + np.flatnonzero((features.timeline.usable & ~given)[start:stop])
    owners = after.onset[1:].searchsorted(slots)
    at_slots = History(*(each[owners] for each in after))
    resting = (at_slots.release < slots) | (owners == 0)
    at_slots = at_slots._replace(release=np.where(resting, at_slots.release, -1))
    events = np.minimum(symbols[slots], PITCH)
    events[(at_slots.release >= 0) & (events < PITCH)] = 0

    def padded(array: Ints, value: int = 0) -> Ints:
        return np.concatenate([np.full((skipped, *array.shape[1:]), value), array])

    return Example(
        tokens.features,
        tokenizer.rotation(tokens.bar_time, np.arange(count)),
        tokens.traits,
        padded(features.of_slots(following, after)),
        padded(features.references(following, after), -1),
        padded(pitches, IGNORED),
        *tokenizer.pair_classes(tokens, tokenizer.match_lengths(tokens.traits)),
        owners + skipped,
        features.of_slots(slots, at_slots),
        events,
    )
