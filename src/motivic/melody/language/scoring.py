"""The probability that the language model gives to each note of a melody."""

from collections.abc import Iterator

import numpy as np

from motivic.arrays import Bools, Floats, Ints
from motivic.melody.language.examples import Example, example
from motivic.melody.language.features import Features, onsets_of, relations
from motivic.melody.language.model import LanguageModel, log_softmax
from motivic.melody.language.tokens import CONTEXT, MIDDLE

#: The network is a little too sure of its pitches in tunes that it has not learned from.
PITCH_TEMPERATURE = 1.07
#: Past the first context, each window scores this many more notes.
_STRIDE = 192


def log_probabilities(
    model: LanguageModel, features: Features, symbols: Ints, wanted: Bools | None = None
) -> Floats:
    """(notes, 2) In nats, of each note's rhythm and of its pitch, given the notes before it.

    A note's rhythm is all that happens from the onset before it up to its own: whether and where
    a rest starts, and where the note does. Past the first context, a window with no slot that is
    `wanted` is not read, and its notes get minus infinity.
    """
    onsets, line = onsets_of(symbols), features.timeline
    nothing, scored = np.zeros(len(symbols), bool), []
    for first, done, stop in _windows(len(onsets)):
        if done and wanted is not None and not wanted[onsets[done:stop]].any():
            scored.append(np.full((stop - done, 2), -np.inf))
            continue
        window = symbols.copy()
        window[: onsets[first]] = 0
        start = int(line.bar.searchsorted(line.bar[onsets[first]]))
        sequence = example(features, window, start, int(onsets[stop - 1]) + 1, MIDDLE, nothing)
        scored.append(_score(model, sequence, done - first))
    return np.concatenate(scored)


def _windows(count: int) -> Iterator[tuple[int, int, int]]:
    """Each window's first note, the first that it scores, and the one past its last."""
    first = done = 0
    while done < count:
        stop = min(first + CONTEXT - 1, count)
        yield first, done, stop
        first, done = first + _STRIDE, stop


def _score(model: LanguageModel, sequence: Example, first: int) -> Floats:
    """(notes, 2) The notes before the one at `first` are only context."""
    state, rhythm, keys, *_ = model.read_sequence(
        sequence.notes, sequence.rotation, sequence.before
    )
    events = log_softmax(model.events(rhythm[0], sequence.owners, sequence.slots).astype(float))
    by_slot = events[np.arange(len(events)), sequence.events]
    scored = slice(first, -1)  # The last token has no note after it.
    pitches = model.pitches(
        state=state[0, scored],
        slots=sequence.next_slots[scored],
        relations=relations()[sequence.references[scored]].astype(np.int64),
        candidates=np.arange(128),
        keys=keys[0],
        traits=sequence.traits,
        classes=sequence.at_onset[scored].astype(np.int64),
    )
    by_pitch = log_softmax(pitches.astype(float) / PITCH_TEMPERATURE)
    by_note = by_pitch[np.arange(len(pitches)), sequence.pitches[scored]]
    return np.stack([np.bincount(sequence.owners, by_slot)[first:], by_note], 1)
