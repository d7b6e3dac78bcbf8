"""The probability that the language model gives to each note of a melody."""

from collections.abc import Iterator

import numpy as np

from motivic.arrays import Floats, Ints
from motivic.melody.language.examples import Example, example
from motivic.melody.language.features import Features, onsets_of, relations
from motivic.melody.language.model import LanguageModel, log_softmax
from motivic.melody.language.tokens import CONTEXT, MIDDLE

#: The network is a little too sure of its pitches in tunes that it has not learned from.
PITCH_TEMPERATURE = 1.07
#: Past the first context, each window scores this many more notes.
_STRIDE = 192


def log_probabilities(model: LanguageModel, features: Features, symbols: Ints) -> Floats:
    """(notes, 2) In nats, of each note's rhythm and of its pitch, given the notes before it.

    A note's rhythm is all that happens from the onset before it up to its own: whether and where
    a rest starts, and where the note does.
    """
    onsets, line = onsets_of(symbols), features.timeline
    nothing, scored = np.zeros(len(symbols), bool), []
    for first, done, stop in _windows(len(onsets)):
        window = symbols.copy()
        window[: onsets[first]] = 0
        start = int(line.bar.searchsorted(line.bar[onsets[first]]))
        sequence = example(features, window, start, int(onsets[stop - 1]) + 1, MIDDLE, nothing)
        scored.append(_score(model, sequence)[done - first :])
    return np.concatenate(scored)


def _windows(count: int) -> Iterator[tuple[int, int, int]]:
    """Each window's first note, the first that it scores, and the one past its last."""
    first = done = 0
    while done < count:
        stop = min(first + CONTEXT - 1, count)
        yield first, done, stop
        first, done = first + _STRIDE, stop


def _score(model: LanguageModel, sequence: Example) -> Floats:
    state, rhythm, keys, *_ = model.read_sequence(
        sequence.notes, sequence.rotation, sequence.before
    )
    events = log_softmax(model.events(rhythm[0], sequence.owners, sequence.slots).astype(float))
    by_slot = events[np.arange(len(events)), sequence.events]
    pitches = model.pitches(
        state=state[0],
        slots=sequence.next_slots,
        relations=relations()[sequence.references].astype(np.int64),
        candidates=np.arange(128),
        keys=keys[0],
        traits=sequence.traits,
        classes=sequence.at_onset.astype(np.int64),
    )
    notes = np.arange(len(pitches) - 1)
    by_note = log_softmax(pitches.astype(float) / PITCH_TEMPERATURE)[notes, sequence.pitches[:-1]]
    return np.stack([np.bincount(sequence.owners, by_slot), by_note], 1)
