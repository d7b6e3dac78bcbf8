"""The paper's concepts (ExtRes section 2.5), each a function of the last pitch and a symbol.

The function's table serves extraction, exact control and look-ahead alike.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from motivic.concepts.symbols import (
    HOLD,
    NO_PITCH,
    PITCH,
    REST,
    SYMBOLS,
    Ints,
    last_pitches,
)
from motivic.errors import RequestError


@dataclass(frozen=True)
class Concept:
    """A rule that turns a melody's symbols into an abstract sequence of labels."""

    name: str
    #: (last pitch, symbol) -> label.
    rule: Callable[[int, int], int]
    #: How each label is printed. Empty if the labels are themselves pitch symbols.
    label_names: tuple[str, ...] = ()

    @property
    def names_pitches(self) -> bool:
        return not self.label_names

    @cached_property
    def table(self) -> Ints:
        """The label of each (last pitch, symbol)."""
        symbols = range(SYMBOLS)
        return np.array([[self.rule(last, symbol) for symbol in symbols] for last in symbols])

    @cached_property
    def remembers(self) -> bool:
        """Whether a note's label depends on the note before."""
        return bool((self.table != self.table[NO_PITCH]).any())

    @cached_property
    def has_rests(self) -> bool:
        """Whether the labels say where the rests are."""
        return bool(self.table[NO_PITCH, REST] != self.table[NO_PITCH, HOLD])

    def extract(self, symbols: Ints) -> Ints:
        """The paper's f_ext, along the last axis."""
        return self.table[last_pitches(symbols), symbols]


def _rhythm(last: int, symbol: int) -> int:
    return min(symbol, PITCH)


def _contour(last: int, symbol: int) -> int:
    if symbol < PITCH or last == NO_PITCH:
        return min(symbol, PITCH)
    return PITCH + 2 + (symbol > last) - (symbol < last)


def _skeleton(last: int, symbol: int) -> int:
    return HOLD if symbol < PITCH or symbol == last else symbol


CONCEPTS = {
    concept.name: concept
    for concept in (
        Concept("rhythm", _rhythm, ("_", "r", "x")),
        Concept("contour", _contour, ("_", "r", "x", "-", "=", "+")),
        Concept("skeleton", _skeleton),
    )
}


def find_concept(name: str) -> Concept:
    if not isinstance(name, str) or name not in CONCEPTS:
        raise RequestError(f"{name!r} is not a concept: choose from {', '.join(CONCEPTS)}")
    return CONCEPTS[name]
