"""Chords and progressions in all the forms in which users give them."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import islice, pairwise
from numbers import Integral, Real
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from motivic import remarks
from motivic.arrays import Ints
from motivic.chords import reading
from motivic.chords.progression import Progression
from motivic.errors import ReadError, RequestError
from motivic.formats.chart import read as chart
from motivic.harmony import chord_ids
from motivic.harmony.naming import name
from motivic.io.files import PathLike, expanded
from motivic.music import Chord, Tune
from motivic.music.score import MAX_BARS

#: A symbol, or MIDI pitches, of which the lowest is the bass.
ChordLike: TypeAlias = str | Chord | Iterable[int]
#: A list of chords, a text such as `"C Am | F G7"`, a tune, or a file's path.
ChordsLike: TypeAlias = Iterable[ChordLike] | Tune | PathLike

MOST_CHORDS = 1_000_000
_PITCHES = re.compile(r"\[? *[0-9]{1,3}(?:(?: *, *[0-9]{1,3})*|(?: +[0-9]{1,3})+) *\]?")
#: In a text, the pitches of one chord among others, or else any word.
_ITEM = re.compile(r"(\[[0-9, ]{1,99}\]|[0-9]{1,3}(?:,[0-9]{1,3})+(?!\S))|[^\s|]+")
#: The lowest key of a piano. Smaller numbers that are typed are more likely degrees.
_LOWEST_TYPED = 21
_FILE = re.compile(r".*\.[A-Za-z][A-Za-z0-9]{1,8}(?:#[0-9]+)?", re.DOTALL)


def id_of(value: ChordLike) -> int:
    if isinstance(value, Chord):
        return chord_ids.of_chord(value)
    if isinstance(value, str):
        if not _PITCHES.fullmatch(value):
            return chord_ids.of_symbol(value)
        text, value = value, [*map(int, re.findall("[0-9]+", value))]
        if max(value) < _LOWEST_TYPED:
            raise RequestError(f"{text!r} is not a chord: give letters, or pitches like 60,64,67")
    pitches = _as_list(value, "a chord: give a symbol, or MIDI pitches such as [60, 64, 67]")
    for pitch in pitches:
        if not (type(pitch) is int or isinstance(pitch, Integral)) or pitch not in range(128):
            raise RequestError(f"{pitch!r} is not a MIDI pitch: give whole numbers from 0 to 127")
    return (
        chord_ids.of_pitches(map(int, pitches), int(min(pitches)))
        if pitches
        else chord_ids.NO_CHORD
    )


def chord(value: ChordLike) -> Chord:
    if isinstance(value, str) and not _PITCHES.fullmatch(value):
        return Chord.parse(value)
    return value if isinstance(value, Chord) else name(id_of(value))


def ids_of(value: Any) -> tuple[bool, Ints]:
    """Whether this is one chord and not several, and the chord ids. An empty list is N.C."""
    if isinstance(value, Chord) or (isinstance(value, str) and _is_symbol(value)):
        return True, np.array([id_of(value)])
    if isinstance(value, str | os.PathLike | Tune | Progression):
        return False, progression(value, may_be_silent=True).ids
    items = _as_list(value, "a chord or a list of chords")
    one = not items or isinstance(items[0], Real)
    return one, np.array([id_of(items)] if one else [*map(id_of, items)], np.int64)


def progression(value: ChordsLike, *, may_be_silent: bool = False) -> Progression:
    """Chords with no times of their own get a bar each."""
    if isinstance(value, Progression):
        _check_has_chords(value, may_be_silent=may_be_silent)
        return value
    if isinstance(value, Tune):
        return reading.of_tune(value)
    if named := file_of(value):
        return _read(*named)
    if isinstance(value, str):
        return typed_progression(value, may_be_silent=may_be_silent)
    chords = [*map(chord, _chord_list([value] if isinstance(value, Chord) else value))]
    if len(chords) > MAX_BARS:
        raise RequestError(f"a progression has {len(chords):,} chords: the limit is {MAX_BARS:,}")
    _check_has_chords(chords, may_be_silent=may_be_silent)
    starts = [each.start for each in chords]
    if all(early < late for early, late in pairwise(starts)) and len(chords) > 1:
        return Progression(tuple(chords), (starts[-1] // 4 + 1) * Fraction(4))
    timed = tuple(replace(each, start=Fraction(4 * bar)) for bar, each in enumerate(chords))
    return Progression(timed, Fraction(4 * len(chords)))


def typed_progression(text: str, *, may_be_silent: bool = False) -> Progression:
    """The chords of a text, which is never taken for the path of a file.

    >>> typed_progression("C Am | 55,59,62")
    Progression(C Am G)
    """
    if _is_symbol(text):
        return progression([text], may_be_silent=may_be_silent)
    if any(_ITEM.findall(text)):
        return progression([item[0] for item in _ITEM.finditer(text)], may_be_silent=may_be_silent)
    if _PITCHES.fullmatch(text):  # These are too low to be pitches, as the error will say.
        return progression([text])
    try:
        typed = reading.of_chart(chart.parse_chords(text), "give at least one chord")
    except ReadError as error:
        raise RequestError(str(error)) from None
    for remark in typed.remarks:
        remarks.warn(remark)
    return typed


def file_of(value: ChordsLike) -> tuple[Path, int | None] | None:
    """The file that some chords are read from, if they are, and for `book.abc#2` the number."""
    if not (isinstance(value, os.PathLike) or (isinstance(value, str) and _is_file(value))):
        return None
    numbered = re.fullmatch(r"(.+)#([0-9]{1,6})", os.fspath(path := expanded(value)), re.DOTALL)
    if numbered and not os.path.lexists(path):
        return Path(numbered[1]), int(numbered[2])
    return path, None


def _check_has_chords(chords: Sequence[Chord], *, may_be_silent: bool) -> None:
    if not chords or not (may_be_silent or any(each.root for each in chords)):
        raise RequestError("give at least one chord" + " that is not N.C." * bool(chords))


def _read(path: Path, number: int | None) -> Progression:
    with remarks.collect() as collected:
        found = reading.read(path, part=number)
    for remark in collected:
        # Only these two take the options that a remark on the beat grid names.
        remarks.warn(remark + ", in `motivic chords show` or `chords.read`" * (" --" in remark))
    return found


def _chord_list(value: Any) -> Sequence[ChordLike]:
    chords = _as_list(value, 'a list of chords, such as ["Dm7", "G7"]')
    if chords and isinstance(chords[0], Integral):  # the pitches of one chord
        return [chords]
    return chords


def _as_list(value: Any, what: str) -> list[Any]:
    if not isinstance(value, Iterable) or isinstance(value, bytes):
        raise RequestError(f"{value!r:.60} is not {what}")
    items = value.tolist() if hasattr(value, "tolist") else [*islice(value, MOST_CHORDS + 1)]
    if len(items) > MOST_CHORDS:
        raise RequestError(f"there are more than {MOST_CHORDS:,} chords, which is the limit")
    return items


def _is_symbol(text: str) -> bool:
    """`A minor` and `C maj7` are one chord, but `C F` and `C-G` are not."""
    try:
        id_of(text)
    except RequestError:
        return False
    return not re.search(r"\S +[A-G]", text) or id_of(text) == chord_ids.NO_CHORD


def _is_file(text: str) -> bool:
    """A text that reads as chords is never a file, whatever files there are."""
    if _is_symbol(text):
        return False
    if _FILE.fullmatch(text):
        return True
    try:
        chart.parse_chords(text)
    except RequestError:
        return os.path.exists(text)  # noqa: PTH110 (which is also false where Path's raises)
    return False
