"""The four octaves that the networks have tokens for, into which any register is moved."""

from functools import cache
from typing import Any

import numpy as np

from motivic.arrays import Ints
from motivic.concepts.concept import Concept
from motivic.concepts.symbols import PITCH, SYMBOLS

#: Pitches in a window. The lowest is a C.
SPAN = 48
TOKENS = PITCH + SPAN
#: How many earlier pitches the decoder sees directly.
RECENT = 3


@cache
def _tokens(lowest: int) -> Ints:
    pitches = np.arange(SYMBOLS - PITCH) - lowest
    folded = np.minimum(np.maximum(pitches, pitches % 12), SPAN - 12 + pitches % 12)
    return np.concatenate([np.arange(PITCH), PITCH + folded])


class PitchWindow:
    """The four octaves around a MIDI pitch.

    Pitches beyond them fold into the outer two. Only the networks see that: concepts and
    constraints are held on the true pitches.
    """

    def __init__(self, centre: float) -> None:
        self.lowest = 12 * round((centre - SPAN / 2) / 12)
        #: The token of every symbol.
        self.tokens = _tokens(self.lowest)

    def symbols(self, tokens: Ints) -> Ints:
        """The symbol that each token stands for."""
        return tokens + self.lowest * (tokens >= PITCH)

    def label_tokens(self, concept: Concept) -> Ints:
        """The token of every label of a concept."""
        return self.tokens if concept.known.names_pitches else np.arange(len(concept.label_names))

    def contains(self, pitches: Any) -> Any:
        """Whether a pitch is in the window, or each of an array's."""
        return (self.lowest <= pitches) & (pitches < self.lowest + SPAN)


#: The MIDI pitches that the paper's model is trained on (ExtRes section 4.1), and its window.
PAPER_RANGE = range(55, 85)
PAPER_WINDOW = PitchWindow(72)
