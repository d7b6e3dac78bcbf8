"""The order in which a player takes written measures: repeats, endings, D.C., D.S. and codas."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from motivic.formats.notation.measures import Measure, Sign, check_limit
from motivic.music.score import MAX_BARS


@dataclass(slots=True)
class _Ending:
    span: range
    turns: frozenset[int]


@dataclass(slots=True)
class _Section:
    """The measures that one repeat covers, with their endings."""

    start: int
    endings: list[_Ending] = field(default_factory=list)

    @property
    def turns(self) -> list[int]:
        return sorted({1}.union(*(ending.turns for ending in self.endings)))


def playing_order(measures: Sequence[Measure], *, follow_jumps: bool = True) -> list[int]:
    """The indexes of the measures as they are played.

    After a D.C. or D.S., the last ending is played, and only the repeats that are marked so.
    """
    if not measures:
        return []
    signs = _Signs(measures)
    sections = _sections(measures)
    stops = [section.start for section in sections[1:]] + [len(measures)]
    repeated: list[int] = []
    once: list[int] = []
    unclosed: list[int] = []  # Where in `repeated` each repeat opens that is not yet closed.
    for section, stop in zip(sections, stops, strict=True):
        body = range(section.start, section.endings[0].span.start if section.endings else stop)
        opens = measures[section.start].starts_repeat
        closes = bool(section.endings or measures[stop - 1].times)
        if opens and not closes:
            unclosed.append(len(repeated))
        # A closing sign with no partner in its own section closes a repeat around the ones before.
        enclosed = repeated[unclosed.pop() :] if closes and not opens and unclosed else []
        first = len(repeated)
        for passage in _passages(measures, section, body, signs):
            if passage is body and len(repeated) > first:
                repeated += enclosed
            repeated += passage
            check_played(len(repeated))
        if any(measure.repeats_after_jump for measure in measures[section.start : stop]):
            once += repeated[first:]
            continue
        once += body
        leaving = [ending for ending in section.endings if signs.leaves_in(ending.span)]
        if leaving or (section.endings and not _lacks_last_ending(measures, section)):
            once += (leaving or section.endings)[-1].span
    return _with_jumps(repeated, once, signs) if follow_jumps else repeated


def check_played(bars: int) -> None:
    """Refuse a piece that its repeats make too long."""
    check_limit(bars, MAX_BARS, "bars with its repeats played out")


def _sections(measures: Sequence[Measure]) -> list[_Section]:
    """Cut the piece wherever a repeat sign would send the player back to."""
    sections = [_Section(0)]
    index = 0
    while index < len(measures):
        measure, section = measures[index], sections[-1]
        if index > section.start:
            previous = measures[index - 1]
            unopened = not measures[section.start].starts_repeat
            closed = previous.times or section.endings or (previous.ends_section and unopened)
            if measure.starts_repeat or (closed and not measure.ending):
                sections.append(section := _Section(index))
        if measure.ending:
            check_limit(len(section.endings), 99, "endings to one repeat")
            section.endings.append(_ending_at(measures, index, section))
            index = section.endings[-1].span.stop
        else:
            index += 1
    return sections


def _ending_at(measures: Sequence[Measure], start: int, section: _Section) -> _Ending:
    """Find how far an ending reaches, since its bracket is often left open."""
    turns = measures[start].ending
    if section.endings and turns <= set(section.turns):  # Numbered like an earlier one by mistake.
        turns = frozenset({section.turns[-1] + 1})
    stop = start + 1
    while stop < len(measures) and not (
        measures[stop - 1].times or measures[stop].ending or measures[stop].starts_repeat
    ):
        stop += 1
    followed = stop < len(measures) and min(measures[stop].ending, default=0) > 1
    if section.endings and len(turns) == 1 and min(turns) > section.turns[-1] and not followed:
        usual = min(stop, start + len(section.endings[-1].span))
        stop = next((i + 1 for i in range(start, stop) if measures[i].ends_section), usual)
    return _Ending(range(start, stop), turns)


def _lacks_last_ending(measures: Sequence[Measure], section: _Section) -> bool:
    """Whether the section has only a first ending, and runs straight on after its last turn."""
    return len(section.endings) == 1 and measures[section.endings[0].span[-1]].times > 0


def _passages(
    measures: Sequence[Measure], section: _Section, body: range, signs: "_Signs"
) -> Iterator[range]:
    """A section's body and endings, turn by turn."""
    if not section.endings:
        yield from [body] * max(measures[body[-1]].times, 1)
        return
    replayed = False
    for turn in section.turns:
        span = next((ending.span for ending in section.endings if turn in ending.turns), range(0))
        if not replayed:
            yield body
        yield span
        # An ending that closes with a jump, and no repeat sign, leaves the next turn to the jump.
        replayed = bool(span) and not measures[span[-1]].times and signs.jumps_at(span.stop)
    if _lacks_last_ending(measures, section):
        yield body


class _Signs:
    """Where each sign stands, in order, as the index of the measure after its barline."""

    def __init__(self, measures: Sequence[Measure]) -> None:
        found: dict[Sign, set[int]] = {sign: set() for sign in Sign}
        for index, measure in enumerate(measures):
            for offset, sign in measure.signs:
                before = (sign is Sign.SEGNO and offset < measure.length) or (
                    sign is Sign.CODA and 2 * offset < measure.length
                )
                found[sign].add(index if before else index + 1)
        self._barlines = {sign: sorted(barlines) for sign, barlines in found.items()}

    def between(self, sign: Sign, first: int, last: int = MAX_BARS) -> list[int]:
        """The barlines from `first` to `last` that have the sign."""
        barlines = self._barlines[sign]
        return barlines[bisect_left(barlines, first) : bisect_right(barlines, last)]

    def jumps_at(self, barline: int) -> bool:
        return any(self.between(sign, barline, barline) for sign in (Sign.DA_CAPO, Sign.DAL_SEGNO))

    def leaves_in(self, span: range) -> bool:
        """Whether a replay would stop, or leave for the coda, within these measures."""
        return any(self.between(s, span.start + 1, span.stop) for s in (Sign.FINE, Sign.TO_CODA))


def _with_jumps(repeated: list[int], once: list[int], signs: _Signs) -> list[int]:
    """Insert the passage that each D.C. or D.S. replays, after the last playing of its measure."""
    last_played = {index: position for position, index in enumerate(repeated)}
    targets = dict.fromkeys(signs.between(Sign.DA_CAPO, 0), 0)
    to_segno = signs.between(Sign.DAL_SEGNO, 0)
    check_limit(len(targets) + len(to_segno), 1000, "D.C. and D.S. signs")
    for barline in to_segno:
        if segnos := signs.between(Sign.SEGNO, 0, barline - 1):
            targets[barline] = segnos[-1]

    # A replay starts at the first playing of a measure, and stops at the last.
    highest, lowest = [*accumulate(once, max)], [*accumulate(reversed(once), min)][::-1]
    order: list[int] = []
    resume = 0
    for position, index in enumerate(repeated):
        if index < resume:
            continue
        order.append(index)
        jump = index + 1
        if jump not in targets or last_played[index] != position:
            continue
        target = targets[jump]
        exits = signs.between(Sign.TO_CODA, target + 1, jump - 1)
        codas = signs.between(Sign.CODA, jump)
        if codas and not exits:
            exits = signs.between(Sign.CODA, target + 1, jump - 1)
        if exits and codas:
            resume = codas[0]
        stop = (exits or signs.between(Sign.FINE, target + 1, jump) or [jump])[0]
        order += once[bisect_left(highest, target) : bisect_left(lowest, stop)]
        check_played(len(order))
    return order
