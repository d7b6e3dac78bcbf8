"""Concepts: functions from a melody's symbols to an abstract sequence (ExtRes section 2.4).

Users' functions see a symbol as a MIDI pitch, `"_"` for a hold or `"r"` for a rest, and return
labels that are told apart by how they print. Inside, both are numbers.
"""

import re
import reprlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from functools import cached_property
from traceback import walk_tb
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from motivic.arrays import Ints
from motivic.concepts.grid import Grid
from motivic.concepts.symbols import HOLD, NO_PITCH, PITCH, REST, SYMBOLS, last_pitches
from motivic.errors import RequestError
from motivic.music import Key, Tune

MOST_LABELS = 512
#: Stands for any label that a sequence function didn't give in training.
UNSEEN = "?"

_WRITTEN: tuple[str | int, ...] = ("_", "r", *range(SYMBOLS - PITCH))

Function: TypeAlias = Callable[..., Any]
Rule: TypeAlias = Callable[[Any, Any], object]


class Concept:
    """Any function from a list of symbols to as many labels.

    With `in_key`, it sees each tune moved to the key signature of C major.

    >>> def upper_half(symbols):
    ...     middle = np.median([s for s in symbols if s not in ("_", "r")])
    ...     return [s if s in ("_", "r") else s > middle for s in symbols]
    >>> import motivic
    >>> Concept("height", upper_half).of(motivic.read("examples/harbour.abc"))[:2]
    ['r', '_']
    """

    def __init__(self, name: str, function: Function, *, in_key: bool = False) -> None:
        if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,39}", name):
            raise RequestError(
                f"{name!r} can't name a concept: use up to 40 letters, digits and hyphens"
            )
        self.name, self.in_key, self._function = name, in_key, function
        #: The semitones by which the function sees a melody moved.
        self._shift = 0

    @staticmethod
    def stepwise(name: str, rule: Rule, *, in_key: bool = False) -> "StepConcept":
        """A concept that is kept exactly: `rule(last, symbol)` gives each symbol's label.

        `last` is the latest pitch before the symbol, or None.
        """
        return StepConcept(name, rule, in_key=in_key)

    def __repr__(self) -> str:
        return f"<concept {self.name}>"

    def of(self, tune: Tune) -> list[str]:
        """A tune's abstract sequence: six labels a beat."""
        return self.for_key(tune.key).words(Grid.of(tune.bars, tune.notes).symbols)

    def for_key(self, key: Key) -> Self:
        """The concept as it reads a melody in `key`."""
        if not self.in_key:
            return self
        twin = copy(self)
        twin._shift = to_c_major(key)
        return twin

    def words(self, symbols: Ints) -> list[str]:
        """One melody's labels, as they print."""
        with self._running():
            written = [_WRITTEN[symbol] for symbol in self._moved(symbols).tolist()]
            words = [str(label) for label in self._function(written)]
        if len(words) != len(symbols):
            raise RequestError(
                f"the concept {self.name} must give one label for each symbol, "
                f"but gave {len(words)} for {len(symbols)}"
            )
        return words

    @cached_property
    def label_names(self) -> tuple[str, ...]:
        """How each label prints. For a sequence function, training finds them."""
        return (UNSEEN,)

    def with_labels(self, names: Iterable[str]) -> Self:
        twin = copy(self)
        twin.label_names = self._few_enough(tuple(dict.fromkeys(names)))
        return twin

    def extract(self, symbols: Ints) -> Ints:
        """The paper's f_ext along the last axis, as indices into `label_names`."""
        index = {name: number for number, name in enumerate(self.label_names)}
        rows = map(self.words, symbols.reshape(-1, symbols.shape[-1]))
        unseen = index[UNSEEN]
        return np.reshape(
            [[index.get(word, unseen) for word in row] for row in rows], symbols.shape
        )

    @property
    def exact(self) -> bool:
        """Whether keeping the concept is guaranteed."""
        return self.known is self

    @property
    def known(self) -> "StepConcept":
        """What can be known of the labels ahead, and so held by masks."""
        return NOTHING

    def _moved(self, symbols: Ints) -> Ints:
        return np.where(symbols >= PITCH, (symbols + self._shift).clip(PITCH, SYMBOLS - 1), symbols)

    def _few_enough(self, names: tuple[str, ...]) -> tuple[str, ...]:
        if len(names) > MOST_LABELS:
            raise RequestError(
                f"the concept {self.name} has {len(names):,} labels: the limit is {MOST_LABELS}"
            )
        return names

    @contextmanager
    def _running(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # whatever a user's function raises
            frame, line = [*walk_tb(error.__traceback__)][-1]
            given = frame.f_code.co_varnames[: frame.f_code.co_argcount]
            values = ", ".join(f"{name}={reprlib.repr(frame.f_locals.get(name))}" for name in given)
            where = f"in {frame.f_code.co_name}({values}) at line {line}"
            where = "" if frame.f_code.co_filename == __file__ else f" {where}"
            raise RequestError(f"the concept {self.name} failed with {error!r}{where}") from error


class _Table(NamedTuple):
    names: tuple[str, ...]
    labels: Ints
    first_note_label: int
    names_pitches: bool


class StepConcept(Concept):
    """A function of (last pitch, symbol), whose table serves extraction and exact control alike."""

    @classmethod
    def from_table(
        cls, name: str, labels: Sequence[str], table: Ints, *, in_key: bool
    ) -> "StepConcept":
        """The concept that has the given `label_names` and `table`."""
        words = np.array(labels)[table.reshape(SYMBOLS, SYMBOLS)].tolist()
        index = {symbol: number for number, symbol in enumerate(_WRITTEN)} | {None: NO_PITCH}
        return cls(name, lambda last, symbol: words[index[last]][index[symbol]], in_key=in_key)

    @cached_property
    def _tabled(self) -> _Table:
        with self._running():
            lasts = (None, None, *_WRITTEN[PITCH:])
            rows = [[str(self._function(last, symbol)) for symbol in _WRITTEN] for last in lasts]
        # Trained networks depend on this order. As with symbols, holds and rests come first.
        in_order = [rows[NO_PITCH], *reversed(rows)]
        waits = dict.fromkeys(word for row in in_order for word in row[:PITCH])
        names = tuple(waits | dict.fromkeys(word for row in in_order for word in row))
        own = tuple(map(str, _WRITTEN))
        pairs = (pair for row in rows for pair in zip(row, own, strict=True))
        pitched = len(names) > PITCH and not self.in_key and all(a in ("_", b) for a, b in pairs)
        names = own if pitched else names
        index = {name: number for number, name in enumerate(self._few_enough(names))}
        table = np.array([[index[word] for word in row] for row in rows])
        return _Table(names, table, max(index[word] for word in waits) + 1, pitched)

    @cached_property
    def label_names(self) -> tuple[str, ...]:
        return self._tabled.names

    @cached_property
    def table(self) -> Ints:
        """The label of each (last pitch, symbol)."""
        moved = self._moved(np.arange(SYMBOLS))
        return self._tabled.labels[np.ix_(moved, moved)]

    @property
    def first_note_label(self) -> int:
        """The labels from this one on can only start a note."""
        return self._tabled.first_note_label

    @property
    def names_pitches(self) -> bool:
        """Whether the labels are themselves symbols."""
        return self._tabled.names_pitches

    @cached_property
    def stateful(self) -> bool:
        """Whether a note's label depends on the note before."""
        return bool((self.table != self.table[NO_PITCH]).any())

    @cached_property
    def has_rhythm(self) -> bool:
        """Whether the labels say where all notes and rests start."""
        table = self.table
        apart = not np.intersect1d(table[:, HOLD], table[:, REST]).size
        return apart and bool(table[:, PITCH:].min() >= self.first_note_label)

    @cached_property
    def lets_notes_split(self) -> bool:
        return bool((self.table.diagonal() == self.table[:, HOLD])[PITCH:].all())

    @cached_property
    def ignores_octave(self) -> bool:
        """Whether moving a melody by an octave leaves its labels as they are."""
        table = self._tabled.labels
        low, high = (np.r_[HOLD, REST, first : first + 116] for first in (PITCH, PITCH + 12))
        return bool((table[np.ix_(low, low)] == table[np.ix_(high, high)]).all())

    def for_key(self, key: Key) -> Self:
        if not self.in_key:
            return self
        _ = self._tabled  # so that every key shares it
        twin = super().for_key(key)
        vars(twin).pop("table", None)
        return twin

    def with_labels(self, names: Iterable[str]) -> Self:
        return self  # The table has them all.

    def words(self, symbols: Ints) -> list[str]:
        return [self.label_names[label] for label in self.extract(symbols).tolist()]

    def extract(self, symbols: Ints) -> Ints:
        return self.table[last_pitches(symbols), symbols]

    @property
    def known(self) -> "StepConcept":
        return self


def to_c_major(key: Key) -> int:
    """The semitones, from -6 to 5, that take a key's signature to C major's."""
    return (6 - 7 * key.fifths) % 12 - 6


#: The baseline VAE's concept, which leaves everything to the residual.
NOTHING = StepConcept("baseline", lambda last, symbol: "_")
