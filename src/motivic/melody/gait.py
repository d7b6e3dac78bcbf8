"""How a melody moves: by repeated notes, steps or leaps.

Halfway between two latents the decoder falls back on the average tune. A gait leans it toward
the intervals of the tunes at hand, so that two hymns blend by step and two reels by arpeggio.
"""

from collections.abc import Sequence

import numpy as np

from motivic.arrays import Floats, Ints
from motivic.concepts.concept import MOST_LABELS, StepConcept
from motivic.concepts.pitch_window import TOKENS
from motivic.concepts.symbols import PITCH

#: The widest interval, in semitones, of each class but the last.
_WIDEST = np.array([0, 2, 4, 7])
#: Each class's share of the intervals in the training tunes.
_USUAL = np.array([0.18, 0.48, 0.19, 0.11, 0.04])
#: How many usual intervals are counted along with the tunes' own.
_PRIOR = 10
_STRENGTH = 0.7

_TOKENS = np.arange(TOKENS)
# The class of the interval between two tokens, and a class past the last if either has no pitch.
_CLASSES = np.where(
    np.minimum(_TOKENS[:, None], _TOKENS) >= PITCH,
    np.searchsorted(_WIDEST, abs(_TOKENS[:, None] - _TOKENS)),
    len(_USUAL),
)


class Gait:
    """Nats for or against each class of interval.

    `repeats` and `leaps` are extra nats for those, and `notes` for any label that starts a note.
    """

    def __init__(
        self, melodies: Sequence[Ints], *, leaps: float, repeats: float = 0, notes: float = 0
    ) -> None:
        sizes = np.concatenate([abs(pitches[1:] - pitches[:-1]) for pitches in melodies])
        counts = np.bincount(_WIDEST.searchsorted(sizes), minlength=len(_USUAL))
        shares = (counts + _PRIOR * _USUAL) / (len(sizes) + _PRIOR)
        nats = _STRENGTH * np.log(shares / _USUAL) + (repeats, 0, leaps, leaps, leaps)
        self._nats, self._notes = np.array([*(nats - shares @ nats), 0], np.float32), notes

    def of_pitches(self, tokens: Ints) -> Floats:
        """(last token, tokens) The lean toward each of some pitch tokens."""
        return self._nats.take(_CLASSES.take(tokens, 1))

    def of_labels(self, concept: StepConcept, tokens: Ints) -> Floats:
        """The same for label tokens. One that names no pitch has the mean of its intervals."""
        if concept.names_pitches:
            return self.of_pitches(tokens) + np.float32(self._notes) * (tokens >= PITCH)
        middle = TOKENS // 2
        classes = _CLASSES[middle, PITCH:]
        usual = _USUAL[classes] / np.bincount(classes)[classes]
        emits = (concept.table[middle, PITCH:TOKENS] == tokens[:, None]) * usual
        lean = emits @ self._nats[classes] / np.maximum(emits.sum(1), 1e-9)
        lean += self._notes * (tokens >= concept.first_note_label)
        return lean.astype(np.float32)[None].repeat(MOST_LABELS, 0)
