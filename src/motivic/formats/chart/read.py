"""Chord charts in plain text: bars between `|`, chords over lyrics, or ChordPro's `[C]`.

docs/chords.md says what is read.
"""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise

from motivic.errors import ReadError, RequestError
from motivic.formats.chart.lines import AGAIN, BARLINE, TIMES, chord, is_hold, music_in, words
from motivic.formats.notation.measures import Measure
from motivic.formats.notation.repeats import check_played, playing_order
from motivic.io.text import decode, one_line
from motivic.music import Chord, Key, Meter
from motivic.music.score import Score

_FIELD = re.compile(r"[#{ \t]{0,9}([A-Za-z][A-Za-z ]{0,30})[:=](.*)")
#: As in "Hey monkey: [C]la", which is no key.
_SUNG_CHORD = re.compile(r"\[[A-G][^\[\] ]{0,20}\]\w")
_METER = re.compile(r"(\(?)([0-9]{1,2}/[0-9]{1,2})\)?")
_MOST_IN_BAR = 64
MAX_BYTES = 4 * 2**20
#: Every bar is a whole number of these parts of a quarter note.
_TICKS = 16
# Charts have their chords at the same few times.
_time = lru_cache(maxsize=4096)(Fraction)


def parse(data: bytes) -> Score:
    """A file's chords, as a score with no parts. The last is an N.C. that ends the last bar."""
    if len(data) > MAX_BYTES:
        raise ReadError(
            f"this is not MIDI, MusicXML or ABC, and a chord chart has {MAX_BYTES >> 20} MB at most"
        )
    chart = _Chart()
    lines = enumerate(map(str.strip, decode(data).splitlines()), 1)
    filled = [(number, line) for number, line in lines if line]
    for (number, line), (_, following) in pairwise([*filled, (0, "")]):
        try:
            if not chart.takes_field(line):
                chart.read(music_in(line, following))
        except RequestError as error:
            raise ReadError(f"line {number}: {error}") from None
    return chart.score()


def parse_chords(text: str) -> Score:
    """The same for a text that holds nothing but chords and barlines.

    >>> [str(chord) for chord in parse_chords("C-Am7 | F, G7(b9, #11)").chords]
    ['C', 'Am7', 'F', 'G7b9#11', 'N.C.']
    """
    chart = _Chart()
    for line in text.splitlines():
        chart.read(line.strip())
    return chart.score()


@dataclass(slots=True)
class _Bar:
    meter: Meter
    #: They share the bar equally. None holds the chord before.
    slots: tuple[Chord | None, ...]
    signs: Measure = field(default_factory=Measure)


@lru_cache(maxsize=8192)
def _slots(given: tuple[str, ...]) -> tuple[Chord | None, ...]:
    return tuple(None if is_hold(word) else chord(word) for word in given)


class _Chart:
    def __init__(self) -> None:
        self.title, self.meter = "", Meter()
        self.key: Key | None = None
        self.bars: list[_Bar] = []
        #: The repeat sign and the ending of the next bar.
        self.signs = Measure()

    def read(self, line: str) -> None:
        first = len(self.bars)
        if times := TIMES.search(line, max(len(line) - 9, 0)):
            line = line[: times.start()]
        if BARLINE.search(line):
            self._barred(BARLINE.split(line))
        else:
            for word in words(line):
                if not is_hold(word):
                    self._bar((word,))
        if times and len(self.bars) > first:
            self._repeat(first, int(times[1] or times[2]))

    def score(self) -> Score:
        score, now, meter = Score([], self.title), 0, None
        score.signatures = [(Fraction(0), (self.key.fifths, self.key.mode))] if self.key else []
        for index in playing_order([bar.signs for bar in self.bars]):
            bar = self.bars[index]
            if bar.meter is not meter and bar.meter != meter:
                score.meters.append((_time(now, _TICKS), meter := bar.meter))
                length = int(meter.length * _TICKS)
            count = len(bar.slots)
            for place, slot in enumerate(bar.slots):
                if slot:
                    start = _time(now * count + length * place, _TICKS * count)
                    score.chords.append(Chord(start, slot.root, slot.tones, slot.bass))
            now += length
        score.chords.append(Chord(_time(now, _TICKS)))
        return score

    def takes_field(self, line: str) -> bool:
        """Take in a line such as `Title = Home` or `{key: G}`, if it is one."""
        if not (found := _FIELD.fullmatch(line)) or _SUNG_CHORD.search(line):
            return False
        name, value = found[1].lower().replace(" ", ""), found[2].strip(" \t}")
        if name in ("title", "t"):
            self.title = self.title or one_line(value)
        elif name.endswith(("key", "keysig")):
            with suppress(RequestError):
                self.key = self.key or Key.parse(value)
        elif name in ("time", "timesig", "timesignature", "meter", "metre"):
            with suppress(RequestError):  # "Time: 3:45" is a song's length.
                self.meter = Meter.parse(re.sub(r"(?<=[0-9]) +(?=[0-9])", "/", value))
        else:
            return False
        return True

    def _barred(self, pieces: list[str]) -> None:
        """`pieces` are a bar's text, the barline after it, and the ending that starts there."""
        texts, barlines, endings = pieces[::3], pieces[1::3], pieces[2::3]
        self._bar(words(texts[0]))
        for barline, ending, text, after in zip(
            barlines, endings, texts[1:], [*barlines[1:], ""], strict=True
        ):
            if barline.startswith(":") and self.bars:
                self.bars[-1].signs.times = 2
            if ending:
                self.signs.ending = frozenset([int(ending)])
            self.signs.starts_repeat |= barline.endswith(":")
            self._bar(words(text) or ("/",) * (barline == after == "|"))

    def _bar(self, given: tuple[str, ...]) -> None:
        meter = self.meter
        if given and "/" in given[0] and (stated := _METER.fullmatch(given[0])):
            meter, given = Meter.parse(stated[2]), given[1:]
            if not stated[1] or not given:  # In brackets, it is for this bar only.
                self.meter = meter
        if not given:
            return
        if len(given) > _MOST_IN_BAR:
            raise RequestError(f"a bar has {len(given)} chords: the limit is {_MOST_IN_BAR}")
        if len(given) == 1 and given[0] in AGAIN and self.bars:
            slots = self.bars[-1].slots
        else:
            slots = _slots(given)
        self.bars.append(_Bar(meter, slots, self.signs))
        self.signs = Measure()
        check_played(len(self.bars))

    def _repeat(self, first: int, times: int) -> None:
        if self.bars[-1].signs.times:
            self.bars[-1].signs.times = times
        else:
            check_played(first + (len(self.bars) - first) * times)
            self.bars += [_Bar(bar.meter, bar.slots) for bar in self.bars[first:] * (times - 1)]
