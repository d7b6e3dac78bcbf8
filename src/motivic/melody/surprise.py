"""How unexpected each note of a tune is: its information content, as IDyOM gives it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from motivic import arguments
from motivic.arrays import Floats
from motivic.concepts.grid import Grid
from motivic.melody.language.features import Features
from motivic.melody.language.model import LanguageModel, load
from motivic.melody.language.scoring import log_probabilities
from motivic.melody.language.timeline import Timeline
from motivic.music import Note, Tune
from motivic.runtime.folder import Folder

#: With no key given, the chance at each note that the key changes.
_KEY_CHANGE = 0.002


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

    A key that was found from the notes would tell of later ones. So for such a tune the prediction
    is a mixture over the twelve key signatures, weighted by the notes so far.

    >>> import motivic
    >>> pitches = [60, 62, 64, 65, 67, 69, 71, 78]
    >>> scale = motivic.Tune([motivic.Note(p, beat, 1) for beat, p in enumerate(pitches)])
    >>> max(motivic.surprise(scale)[1:], key=lambda each: each.pitch).note.pitch
    78
    """
    language, grid = load(model), Grid.of(arguments.melody(tune).bars, tune.notes)
    if tune.key_estimated:
        nats = _over_keys(language, tune, grid)
    else:
        features = Features(Timeline.of(grid, tune.bars, tune.keys))
        nats = log_probabilities(language, features, grid.symbols)
    bits = (-nats / np.log(2)).tolist()
    return [Surprise(note, *costs) for note, costs in zip(tune.notes, bits, strict=True)]


def _over_keys(model: LanguageModel, tune: Tune, grid: Grid) -> Floats:
    """(notes, 2) The forward algorithm, with the key signature as the hidden state."""
    line = Timeline.of(grid, tune.bars, tune.keys).without_mode()
    lines = (replace(line, signature=np.full(len(line), signature)) for signature in range(12))
    by_key = np.stack(
        [log_probabilities(model, Features(each), grid.symbols) for each in lines], -1
    )
    belief, mixed = np.full(12, 1 / 12), []
    for nats in by_key.reshape(-1, 12):  # a note's rhythm, then its pitch, then the next note's
        joint = belief * np.exp(nats - nats.max())
        mixed.append(np.log(joint.sum()) + nats.max())
        belief = (1 - _KEY_CHANGE) * joint / joint.sum() + _KEY_CHANGE / 12
    return np.reshape(mixed, (-1, 2))
