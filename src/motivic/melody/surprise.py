"""How unexpected each note of a tune is: its information content, as IDyOM gives it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from motivic import arguments
from motivic.arrays import Floats
from motivic.concepts.grid import Grid
from motivic.melody.language.features import Features
from motivic.melody.language.model import load
from motivic.melody.language.scoring import log_probabilities
from motivic.melody.language.timeline import Timeline
from motivic.music import Note, Tune
from motivic.runtime.folder import Folder

#: With no key given, the chance at each step that the key changes.
_KEY_CHANGE = 0.002
#: Music often moves to the dominant or subdominant under one key signature. These are the chances
#: of each key by its semitones above the written one, and of a new choice among them at each step.
_NEAR_KEYS, _MODULATION = {0: 0.8, 7: 0.12, 5: 0.08}, 0.05


class Surprise(NamedTuple):
    """The cost of a note in bits, given all before it."""

    note: Note
    #: Of when the note starts, and of any rest before it.
    rhythm: float
    #: Of its pitch, given when it starts.
    pitch: float

    @property
    def bits(self) -> float:
        return self.rhythm + self.pitch


def surprise(tune: Tune, *, model: Folder = None) -> list[Surprise]:
    """One entry a note. The model knows the meter and the key, but no chords and no later notes.

    The prediction is a mixture over the key and its two neighbours, weighted by the notes so far.
    A key that was found from the notes would tell of later ones, so then it is over all twelve,
    for the first 639 notes.

    >>> import motivic
    >>> pitches = [60, 62, 64, 65, 67, 69, 71, 78]
    >>> scale = motivic.Tune([motivic.Note(p, beat, 1) for beat, p in enumerate(pitches)])
    >>> max(motivic.surprise(scale)[1:], key=lambda each: each.pitch).note.pitch
    78
    """
    language, grid = load(model), Grid.of(arguments.melody(tune).bars, tune.notes)
    line = Timeline.of(grid, tune.bars, tune.keys)
    modeless = line.without_mode()
    if tune.key_estimated:
        lines = [replace(modeless, signature=np.full(len(line), each)) for each in range(12)]
        prior, change = np.full(12, 1 / 12), _KEY_CHANGE
    else:
        near = [replace(modeless, signature=(line.signature + up) % 12) for up in _NEAR_KEYS if up]
        lines, prior, change = [line, *near], np.array([*_NEAR_KEYS.values()]), _MODULATION
    by_key = []
    for each in lines:
        is_near = np.isin((each.signature - line.signature) % 12, [*_NEAR_KEYS])
        by_key.append(log_probabilities(language, Features(each), grid.symbols, is_near))
    nats = _mixed(np.stack(by_key, -1), prior, change)
    bits = (-nats / np.log(2)).tolist()
    return [Surprise(note, *costs) for note, costs in zip(tune.notes, bits, strict=True)]


def _mixed(by_key: Floats, prior: Floats, change: float) -> Floats:
    """(notes, 2, keys) to (notes, 2). The forward algorithm, with the key as the hidden state."""
    belief, mixed = prior, []
    for nats in by_key.reshape(-1, len(prior)):  # a note's rhythm, its pitch, and the next note's
        joint = belief * np.exp(nats - nats.max())
        mixed.append(np.log(joint.sum()) + nats.max())
        belief = (1 - change) * joint / joint.sum() + change * prior
    return np.reshape(mixed, (-1, 2))
