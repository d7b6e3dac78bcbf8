"""Splitting the time between a bar's onsets into note values that show where the beats are."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise
from math import lcm
from operator import attrgetter
from typing import NamedTuple

from motivic.music import Meter
from motivic.music.tune import ZERO

#: A 1024th note. Anything finer is left as one piece, exact in length but with no note value.
_SHORTEST = Fraction(1, 256)
_SHORTEST_TUPLET = Fraction(1, 4)
#: A dotted breve.
_LONGEST = 12


class Tuplet(NamedTuple):
    """`actual` notes in the time of `normal`, over a span of the bar."""

    start: Fraction
    end: Fraction
    actual: int
    normal: int

    @property
    def stretch(self) -> Fraction:
        """Written length over sounding length."""
        return Fraction(self.actual, self.normal)


@dataclass(frozen=True, eq=False)
class Piece:
    """One note or rest as written, timed from its barline. Bars of one rhythm share them."""

    start: Fraction
    duration: Fraction
    #: The beat in which it starts, from 1.
    beat: int
    tuplet: Tuplet | None = None

    @cached_property
    def written(self) -> Fraction:
        """The length that its notehead and dots show."""
        return self.duration * self.tuplet.stretch if self.tuplet else self.duration

    @cached_property
    def is_eighth(self) -> bool:
        return not self.tuplet and self.duration == Fraction(1, 2)

    @cached_property
    def flags(self) -> int:
        """How many flags or beams it has: 1 for an eighth, 2 for a sixteenth."""
        numerator, denominator = self.written.as_integer_ratio()
        return min(((denominator - 1) // numerator).bit_length(), 8)


def note_value(length: Fraction) -> tuple[Fraction, int] | None:
    """A length as a plain value and 0 or 1 dots, if one note up to a breve can show it."""
    dots = int(length.numerator % 3 == 0)
    plain = length * Fraction(2, 3) if dots else length
    if _odd_part(plain.numerator * plain.denominator) == 1 and _SHORTEST <= plain <= 8:
        return plain, dots
    return None


@lru_cache(maxsize=256)
def beat_lines(meter: Meter) -> tuple[Fraction, ...]:
    """The start of each beat, and the end of the bar."""
    return tuple(accumulate(meter.beats, initial=ZERO))


def split_bar(meter: Meter, cuts: Sequence[Fraction], rests: Sequence[bool]) -> Iterator[Piece]:
    """Write out a bar. `cuts` run from 0 to its length, and `rests` has an entry for each gap."""
    if len(rests) == 1 and rests[0]:
        yield Piece(ZERO, meter.length, 1)
        return
    is_plain = all(_odd_part(cut.denominator) == 1 for cut in cuts)
    tuplets = [] if is_plain else list(_tuplets(meter, cuts))
    edges = sorted({*cuts, *(edge for tuplet in tuplets for edge in tuplet[:2])})
    for start, end in pairwise(edges):
        latest = bisect_right(tuplets, start, key=attrgetter("start"))
        tuplet = tuplets[latest - 1] if latest and start < tuplets[latest - 1].end else None
        is_rest = rests[bisect_right(cuts, start) - 1]
        yield from _pieces(meter, start, end, tuplet, is_rest=is_rest)


@lru_cache(maxsize=4096)
def _pieces(
    meter: Meter, start: Fraction, end: Fraction, tuplet: Tuplet | None, *, is_rest: bool
) -> tuple[Piece, ...]:
    """One note or rest, or as much of it as lies in one tuplet, in values that can be written."""
    if tuplet:
        written = [(time - tuplet.start) * tuplet.stretch for time in (start, end)]
        lengths = [part / tuplet.stretch for part in _subdivide(*written, step=Fraction(8))]
    else:
        lengths = list(_plain(meter, start, end, is_rest=is_rest))
    return tuple(
        Piece(time, length, bisect_right(beat_lines(meter), time), tuplet)
        for time, length in zip(accumulate(lengths, initial=start), lengths, strict=False)
    )


def _odd_part(number: int) -> int:
    return number // (number & -number)


def _holds(times: Sequence[Fraction], time: Fraction) -> bool:
    return time in times[(at := bisect_left(times, time)) : at + 1]


def _inside(times: Sequence[Fraction], start: Fraction, end: Fraction) -> Sequence[Fraction]:
    return times[bisect_right(times, start) : bisect_left(times, end)]


def _grid(cuts: Sequence[Fraction], start: Fraction, end: Fraction) -> int:
    """Into how many equal steps a span must be divided to meet its cuts. 1 if plain notes do."""
    inner = _inside(cuts, start, end)
    if all(_odd_part(cut.denominator) == 1 for cut in inner):
        return 1
    return lcm(*(((cut - start) / (end - start)).denominator for cut in inner))


def _tuplets(meter: Meter, cuts: Sequence[Fraction]) -> Iterator[Tuplet]:
    """The spans that need tuplets: a beat or part of one, or for slow ones, two beats or four."""
    lines, beat = beat_lines(meter), 0
    while beat < len(lines) - 1:
        start, count = lines[beat], 1
        for span in (4, 2):
            end = lines[min(beat + span, len(lines) - 1)]
            even = end - start == span * (lines[beat + 1] - start)
            bounded = [t for t in lines[beat : beat + span + 1] if _holds(cuts, t)] == [start, end]
            if even and bounded and _grid(cuts, start, end) in (3, 5, 7):
                yield _tuplet(cuts, start, end)
                count = span
                break
        else:
            yield from _beat_tuplets(cuts, start, lines[beat + 1])
        beat += count


def _beat_tuplets(cuts: Sequence[Fraction], start: Fraction, end: Fraction) -> Iterator[Tuplet]:
    actual = _odd_part(_grid(cuts, start, end))
    if actual == 1:
        return
    count = 3 if (end - start).numerator % 3 == 0 else 2
    lines = [start + (end - start) * index / count for index in range(count + 1)]
    simpler = all(_odd_part(_grid(cuts, *span)) < actual for span in pairwise(lines))
    if end - start > _SHORTEST_TUPLET and (simpler or all(_holds(cuts, t) for t in lines[1:-1])):
        for span in pairwise(lines):
            yield from _beat_tuplets(cuts, *span)
    else:
        yield _tuplet(cuts, start, end)


def _tuplet(cuts: Sequence[Fraction], start: Fraction, end: Fraction) -> Tuplet:
    actual = _odd_part(_grid(cuts, start, end))
    normal = _odd_part((end - start).numerator)
    while 2 * normal < actual:
        normal *= 2
    return Tuplet(start, end, actual, normal)


def _plain(meter: Meter, start: Fraction, end: Fraction, *, is_rest: bool) -> Iterator[Fraction]:
    """The lengths of a note or rest outside tuplets, each as long as the beats allow."""
    lines = beat_lines(meter)
    while start < end:
        beat = bisect_right(lines, start) - 1
        stops = [end, *reversed(_inside(lines, start, min(end, start + _LONGEST + 1)))]
        stop = next(s for s in stops if s <= lines[beat + 1] or _may_span(meter, start, s, is_rest))
        length = lines[beat + 1] - lines[beat]
        if stop - start == length or stop > lines[beat + 1]:
            yield stop - start
        else:
            step = length / _odd_part(length.numerator)
            yield from _subdivide(
                start - lines[beat], stop - lines[beat], step=step, aligned=is_rest
            )
        start = stop


def _may_span(meter: Meter, start: Fraction, end: Fraction, is_rest: bool) -> bool:
    """Whether one note may cross a beat from `start` to `end` without hiding the meter."""
    lines, length = beat_lines(meter), end - start
    value = note_value(length)
    if value is None:
        return False
    on_beats = _holds(lines, start) and _holds(lines, end)
    simple = lines[1] == lines[-1] - lines[-2] == 1
    if is_rest:
        return on_beats and start % length == 0 and not (simple and value[1] and len(lines) < 7)
    count = len(lines) - 1
    middle = lines[count // 2] if count >= 4 and count % 2 == 0 else ZERO
    if start and start < middle < end:
        return on_beats and simple and count == 4
    if simple and length in (1, 1.5):
        return start.denominator <= 2
    return on_beats


def _subdivide(
    start: Fraction, end: Fraction, *, step: Fraction, aligned: bool = False
) -> Iterator[Fraction]:
    """Cut a span at multiples of `step`, then of its halves, until each piece is one value.

    Pieces that are `aligned`, as rests are, start on a multiple of their own value.
    """
    value = note_value(end - start)
    if step < _SHORTEST or (value and not (aligned and start % (value[0] * (1 + value[1])))):
        yield end - start
        return
    cut = (start // step + 1) * step if start % step else -(-end // step + 1) * step
    if start < cut < end:
        yield from _subdivide(start, cut, step=step, aligned=aligned)
        yield from _subdivide(cut, end, step=step, aligned=aligned)
    else:
        yield from _subdivide(start, end, step=step / 2, aligned=aligned)
