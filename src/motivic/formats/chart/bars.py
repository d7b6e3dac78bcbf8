"""Lines of chords as bars, and those bars in playing order."""

from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from math import lcm

from motivic.errors import RequestError
from motivic.formats.chart.lines import METER, TIMES, barline_of, is_chord_like
from motivic.formats.chart.symbols import (
    REPEAT_BAR,
    REPEAT_TWO_BARS,
    Notation,
    chord,
    is_hold,
    without_marks,
    words,
)
from motivic.formats.notation.measures import Measure
from motivic.formats.notation.repeats import check_played, playing_order
from motivic.music import Chord, Key, Meter
from motivic.music.score import Score

_MOST_IN_BAR = 64
#: Every bar is a whole number of these parts of a quarter note.
_TICKS = 16
# Charts have their chords at the same few times.
_time = lru_cache(maxsize=4096)(Fraction)

#: Equal parts of a bar. None holds the chord before.
_Slots = tuple[Chord | None, ...]


@dataclass(slots=True)
class WrittenBar:
    meter: Meter
    key: Key | None
    slots: _Slots
    signs: Measure = field(default_factory=Measure)


class Bars:
    """A chart's bars so far, and the notation, meter and transposition that are in force."""

    def __init__(self, notation: Notation) -> None:
        self.notation, self.meter, self.transposition = notation, Meter(), 0
        self.written: list[WrittenBar] = []
        #: The words that are no chords, each with the chord that it was taken for, if any.
        self.odd_words: list[tuple[str, Chord | None]] = []
        #: The repeat sign and the ending of the next bar.
        self._signs = Measure()
        #: Whether the next bar, if it has no chords, is the second of a two-bar repeat.
        self._repeats_two = False

    def add_line(self, line: str) -> None:
        first = len(self.written)
        if times := TIMES.search(line, max(len(line) - 9, 0)):
            line = line[: times.start()]
        if len(pieces := barline_of(self.notation.system).split(line)) > 1:
            self._add_barred(pieces)
        else:
            self._add_unbarred(words(line.replace("~", " ")))
        if times and len(self.written) > first:
            count = int(times[1] or times[2])
            if self.written[-1].signs.times:
                self.written[-1].signs.times = count
            else:
                self.add_again(self.written[first:], count - 1)

    def add_again(self, bars: list[WrittenBar], times: int) -> None:
        check_played(len(self.written) + len(bars) * times)
        self.written += [replace(bar, signs=replace(bar.signs)) for bar in bars * times]

    def score(self) -> Score:
        """The chords with repeats played out. The last is an N.C. that ends the last bar."""
        score, now, meter, key = Score([]), 0, None, None
        for index in playing_order([bar.signs for bar in self.written]):
            bar = self.written[index]
            if bar.meter is not meter and bar.meter != meter:
                score.meters.append((_time(now, _TICKS), meter := bar.meter))
                length = int(meter.length * _TICKS)
            if bar.key and bar.key is not key and bar.key != key:
                start, key = _time(now if key else 0, _TICKS), bar.key
                score.signatures.append((start, (key.fifths, key.mode)))
            count = len(bar.slots)
            for place, slot in enumerate(bar.slots):
                if slot:
                    start = _time(now * count + length * place, _TICKS * count)
                    score.chords.append(Chord(start, slot.root, slot.tones, slot.bass))
            now += length
        score.chords.append(Chord(_time(now, _TICKS)))
        return score

    def _add_barred(self, pieces: list[str]) -> None:
        """`pieces` are a bar's text, the barline after it, and the ending that starts there."""
        texts, barlines, endings = pieces[::3], pieces[1::3], pieces[2::3]
        self._add_bar(words(texts[0]), closed=False)
        for barline, ending, text, after in zip(
            barlines, endings, texts[1:], [*barlines[1:], ""], strict=True
        ):
            if barline.startswith((":", "𝄇")) and self.written:
                self.written[-1].signs.times = 2
            if ending:
                self._signs.ending = frozenset([int(ending)])
            self._signs.starts_repeat |= barline.endswith((":", "𝄆"))
            if after or text.strip() != ".":  # ChordPro's last barline is |.
                self._add_bar(words(text) or ("/",) * (barline == after == "|"), closed=bool(after))

    def _add_unbarred(self, given: tuple[str, ...]) -> None:
        """A bar for each chord, unless slashes count out whole bars of beats."""
        if "/" in given and (slots := self._counted(given)):
            size = _counts(self.meter)
            for first in range(0, len(slots), size):
                self._append(self.meter, slots[first : first + size])
            return
        for word in given:
            if not is_hold(word):
                self._add_bar((word,), closed=False)

    def _counted(self, given: tuple[str, ...]) -> _Slots:
        """A slot for each beat of `C / / / G / F /`, or of `C//// G// F//`, if they fill bars."""
        if not all(word == "/" or chord(word, self.notation) for word in given):
            return ()
        slots, size = self._slots(given), _counts(self.meter)
        if not (marks_only := _marks_only(slots)):
            return ()
        longest = max(map(len, "".join("/" if word == "/" else " " for word in given).split()))
        readings = (marks_only, slots) if longest % size == 0 else (slots, marks_only)
        return next((reading for reading in readings if len(reading) % size == 0), ())

    def _add_bar(self, given: tuple[str, ...], *, closed: bool) -> None:
        """A `closed` bar has barlines on both sides, and counts even if it holds no chord."""
        meter = self.meter
        if not given:
            return
        stated = "/" in given[0] and METER.fullmatch(given[0])
        if stated and not chord(given[0], self.notation):  # In Nashville numbers, 5/4 is a chord.
            meter, given = Meter.parse(stated[2]), given[1:]
            if not stated[1] or not given:  # In brackets, it is for this bar only.
                self.meter = meter
        if not given:
            return
        if len(given) > _MOST_IN_BAR:
            raise RequestError(f"a bar has {len(given)} chords: the limit is {_MOST_IN_BAR}")
        second, self._repeats_two = self._repeats_two, given[0] in REPEAT_TWO_BARS
        back = 2 if self._repeats_two or (second and is_hold(given[0])) else given[0] in REPEAT_BAR
        if back and len(self.written) >= back and all(map(is_hold, given[1:])):
            self._append(meter, self.written[-back].slots)
        elif slots := self._slots(given) or (None,) * closed:
            if len(slots) > 2 and len(_marks_only(slots)) == (size := _counts(meter)):
                slots = _marks_only(slots) if len(slots) % size else slots
            self._append(meter, slots)

    def _append(self, meter: Meter, slots: _Slots) -> None:
        key = self.notation.key
        if key and self.transposition:
            key = key.transposed(self.transposition)
        self.written.append(WrittenBar(meter, key, slots, self._signs))
        self._signs = Measure()
        check_played(len(self.written))

    def _slots(self, given: tuple[str, ...]) -> _Slots:
        slots, odd_words = _read_slots(given, self.notation)
        self.odd_words += odd_words
        if self.transposition:
            return tuple(slot and slot.transposed(self.transposition) for slot in slots)
        return slots


@lru_cache(maxsize=8192)
def _read_slots(
    given: tuple[str, ...], notation: Notation
) -> tuple[_Slots, tuple[tuple[str, Chord | None], ...]]:
    """A bar's slots, and its odd words. Of those, only a misspelled chord keeps its slot."""
    cells, odd_words = [], []
    for joined in given:
        cell = []
        for word in filter(None, joined.split("~")[:4]):  # C~G shares one slot.
            found = chord(word, notation)
            if not (found or is_hold(word) or word in (*REPEAT_BAR, *REPEAT_TWO_BARS)):
                odd_words.append((word, found := chord(without_marks(word), notation)))
                if not (found or is_chord_like(word)):
                    continue
            cell.append(found)
        cells += [cell] * bool(cell)
    size = lcm(*map(len, cells))
    slots = (s for cell in cells for c in cell for s in (c, *[None] * (size // len(cell) - 1)))
    return tuple(slots), tuple(odd_words)


def _counts(meter: Meter) -> int:
    """The slashes that fill a bar."""
    return meter.numerator * max(4 // meter.denominator, 1)


def _marks_only(slots: _Slots) -> _Slots:
    """The slots if only the marks count as beats, or none if a chord has no mark after it."""
    if not slots[0] or slots[-1] or any(a and b for a, b in pairwise(slots)):
        return ()
    return (slots[0], *(slot for before, slot in pairwise(slots) if not before))
