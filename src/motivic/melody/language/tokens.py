"""A melody as one token a note, and how each token matches the earlier ones.

The matches tell the network where the melody has been before: for how many notes the pitches, the
scale steps and the rhythm have agreed, and how many bars ago that was.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from motivic.arrays import Floats, Ints
from motivic.concepts.symbols import PITCH, REST
from motivic.melody.language.features import AHEAD, NOTE, START, Features, History, onsets_of
from motivic.melody.language.timeline import BAR

#: The most tokens that the network sees at once, and the most of them that lie ahead.
CONTEXT = 640
MOST_AHEAD = 112
#: The pitch of the start token when nothing is known of the melody.
MIDDLE = 69

#: Matches are counted up to this many notes, and then put into classes.
LONGEST_MATCH = 12
_MATCH_CLASS = np.array([0, 1, 2, 3, 4, 4, 5, 5, 5, 5, 5, 5, 6], np.int16)
#: The classes of a pair of notes: three match lengths, the lag, and whether their gaps are equal.
PAIR_FACTORS = (7, 7, 7, 26, 2)
#: The class of a pair whose second note may not be looked at.
HIDDEN = int(np.prod(PAIR_FACTORS))
_MATCH_CODES = np.array([7 * 7 * 52, 7 * 52, 52], np.int16)[:, None] * _MATCH_CLASS
_FARTHEST = 64 * BAR + 1

# Rotary position embedding: some frequencies turn with time in bars, some with the token's index.
_BAR_PERIODS = np.array([0.5, 1, 1, 2, 2, 4, 8, 16, 32, 128, 1024]) * BAR
_INDEX_PERIODS = np.array([3.5, 7, 17, 50, 5000])
ROTARY = len(_BAR_PERIODS) + len(_INDEX_PERIODS)


class Tokens(NamedTuple):
    """Each array has one entry a token."""

    features: Ints  # tokens x NOTE_FEATURES
    slot: Ints
    bar_time: Ints
    #: (tokens, 3) What is matched: the pitch, the scale step and the gap since the last onset.
    traits: Ints

    @classmethod
    def of(
        cls, features: Features, slots: Ints, pitches: Ints, history: History, kinds: Ints | int
    ) -> "Tokens":
        line, traits = features.timeline, np.empty((len(slots), 3), np.int64)
        inputs = features.of_notes(slots, pitches, history, kinds)
        traits[:, 0], traits[:, 2] = pitches, inputs[:, 0]
        traits[:, 1] = features.steps(slots, pitches, history)
        return cls(inputs, slots, line.bar_time.take(slots), traits)


def passage(
    features: Features,
    symbols: Ints,
    onsets: Ints,
    start: int,
    pitch: int,
    kind: int = NOTE,
    variant: int = 0,
) -> tuple[Tokens, History]:
    """A start token at the slot `start`, then the notes at `onsets`, and the history after each."""
    slots, pitches = np.append(start, onsets), np.append(pitch, symbols[onsets] - PITCH)
    events = np.append(np.flatnonzero(symbols), len(symbols))
    ends = events[events.searchsorted(onsets, "right")]
    release = np.append(start, np.where(np.append(symbols, 0)[ends] == REST, ends, -1))
    mean = np.rint(pitches.cumsum() / np.arange(1, len(slots) + 1)).astype(np.int64)
    after = History(slots, pitches, release, mean, np.full(len(slots), variant))
    before = History(*(np.append(each[0], each[:-1]) for each in after))
    kinds = np.append(START, np.full(len(onsets), kind))
    return Tokens.of(features, slots, pitches, before, kinds), after


def sequence(
    features: Features,
    symbols: Ints,
    start: int,
    stop: int,
    pitch: int,
    ahead: Ints,
    variant: int = 0,
) -> tuple[Tokens, History]:
    """The notes at the slots `ahead`, and then those from `start` up to `stop`, with their history.

    So a causal network sees both sides of a gap: what follows it comes first, at its true time.
    """
    onsets = start + onsets_of(symbols[start:stop])
    tokens, history = passage(features, symbols, onsets, start, pitch, NOTE, variant)
    if len(ahead := ahead[:MOST_AHEAD]):
        shown, _ = passage(features, symbols, ahead, int(ahead[0]), pitch, AHEAD, variant)
        tokens = Tokens(*map(np.concatenate, zip(shown, tokens, strict=True)))
    return tokens, history


def rotation(bar_time: Ints, index: Ints) -> Floats:
    """(tokens, 2, ROTARY) The cosine and sine of each token's angles."""
    turns = np.concatenate([bar_time[:, None] / _BAR_PERIODS, index[:, None] / _INDEX_PERIODS], 1)
    angles = (2 * np.pi * (turns % 1)).astype(np.float32)
    return np.stack([np.cos(angles), np.sin(angles)], 1)


def match_lengths(traits: Ints) -> Ints:
    """(3, tokens, tokens) For how many notes each trait has agreed, up to and with a pair."""
    by_trait = np.ascontiguousarray(traits.T, np.int16)
    agreed = by_trait[:, :, None] == by_trait[:, None, :]
    lengths = agreed.astype(np.uint8)
    # Each round doubles the longest match that is counted.
    for reach in (1, 2, 4, 8):
        lengths[:, reach:, reach:] += (lengths[:, reach:, reach:] == reach) * lengths[
            :, :-reach, :-reach
        ]
    return np.minimum(lengths, LONGEST_MATCH)


def match_codes(lengths: Ints) -> Ints:
    """The part of a pair's class that comes from its three match lengths."""
    pitch, step, gap = _MATCH_CODES
    return pitch.take(lengths[0]) + step.take(lengths[1]) + gap.take(lengths[2])


def timing_codes(bar_time: Ints, gap: Ints, other_time: Ints, other_gap: Ints) -> Ints:
    """(notes, others) The part of a pair's class that comes from its lag and its gaps."""
    lags = (bar_time + _FARTHEST)[:, None] - other_time
    return _lag_codes().take(lags, mode="clip") + (gap[:, None] == other_gap)


@cache
def _lag_codes() -> Ints:
    lags = np.arange(-_FARTHEST, _FARTHEST + 1)
    bars = abs(lags) / BAR
    whole = [bars == 1, bars == 2, bars == 4, bars == 8, bars % 8 == 0, bars % 4 == 0]
    rules = [*whole, bars % 2 == 0, bars % 1 == 0, bars % 1 == 0.5, bars < 1, bars < 4, bars < 16]
    return (2 * (np.select(rules, range(12), 12) + 13 * (lags < 0))).astype(np.int16)


def pair_classes(tokens: Tokens, lengths: Ints) -> tuple[Ints, Ints]:
    """(tokens, tokens) each: how well token j would do as the note that follows token i.

    The first is known at token i. The second also uses the onset of token i + 1.
    """
    count, gaps = len(tokens.slot), tokens.traits[:, 2]
    matches = match_codes(lengths[:, :, :-1])
    timing = timing_codes(tokens.bar_time, gaps, tokens.bar_time, gaps)
    before, at_onset = np.full((2, count, count), HIDDEN, matches.dtype)
    visible = np.tri(count, count - 1, -1, bool)
    np.add(matches, timing[:, :-1], out=before[:, 1:], where=visible)
    np.add(matches[:-1], timing[1:, 1:], out=at_onset[:-1, 1:], where=visible[:-1])
    return before, at_onset
