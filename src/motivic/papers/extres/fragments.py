"""The paper's test data (ExtRes section 4.1): one or four bars of 4/4, within MIDI 55 to 84."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from motivic.arrays import Ints
from motivic.concepts.concept import Concept
from motivic.concepts.grid import Grid
from motivic.concepts.pitch_window import PAPER_RANGE, PAPER_WINDOW
from motivic.concepts.symbols import SLOTS
from motivic.evaluation.melody.heldout import numbered
from motivic.evaluation.melody.phrases import choose_phrases
from motivic.melody.source import Source
from motivic.melody.vae.extres import Space, encoder_inputs
from motivic.melody.vae.network import Network
from motivic.music import Bar, Meter, Tune

#: The bars in a fragment of T symbols, for the paper's two values of T.
LENGTHS = {24: 1, 96: 4}


class Rows(NamedTuple):
    """Fragments as one network sees them, (rows, slots) each."""

    tokens: Ints
    labels: Ints
    #: The true symbols, which say where the notes are.
    symbols: Ints
    #: (rows,) The title of each one's tune.
    tunes: list[str]


def lengths_for(network: Network) -> list[int]:
    """The paper's model has one length, and the default one any."""
    return [network.fragment * SLOTS] if network.fragment else list(LENGTHS)


def empty_grid(length: int) -> Grid:
    return Grid.of([Bar(Fraction(4 * index), Meter()) for index in range(LENGTHS[length])])


def fragments(
    tunes: Iterable[Tune], length: int, most: int, random: np.random.Generator
) -> list[Source]:
    """Phrases that the paper's grid and range can hold, each in one of the keys that fit."""
    common = numbered(tune for tune in tunes if Meter() in dict(tune.meters).values())
    sources = []
    for phrase in choose_phrases(common, LENGTHS[length], most, random):
        pitches = [note.pitch for note in phrase.notes]
        shifts = range(PAPER_RANGE.start - min(pitches), PAPER_RANGE.stop - max(pitches))
        if shifts and phrase.meter == Meter():
            source = Source(phrase.transposed(shifts[random.integers(len(shifts))]))
            if source.grid.beats == 4 * len(phrase.bars):
                sources.append(source)
    return sources


def rows_for(network: Network, concept: Concept, sources: Sequence[Source], space: Space) -> Rows:
    """The concept's labels or, in the residual space, the melodies given them."""
    windows = [PAPER_WINDOW if network.fragment else source.window for source in sources]
    given = [
        encoder_inputs(source, concept.for_key(source.tune.key), window, space)
        for source, window in zip(sources, windows, strict=True)
    ]
    tokens, labels = np.stack(given, 1)
    symbols = np.stack([source.symbols for source in sources])
    return Rows(tokens, labels, symbols, [source.tune.title for source in sources])
