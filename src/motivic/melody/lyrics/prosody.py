"""How well a rhythm suits a line's syllables. All costs are in nats."""

from fractions import Fraction
from functools import cache
from itertools import accumulate, cycle, islice
from typing import NamedTuple

import numpy as np

from motivic.arrays import Floats, Ints
from motivic.melody.lyrics.layout import upbeats
from motivic.melody.lyrics.text.english import Stress
from motivic.melody.lyrics.text.lines import Line, Sung
from motivic.music import Meter

#: The metrical levels, from the weakest.
SIXTEENTH, EIGHTH, BEAT, HALF_BAR, DOWNBEAT = range(5)

#: For a stressed syllable on a weaker position than its neighbour: in one word, and in two.
_MISPLACED_IN_WORD, _MISPLACED = 4.0, 2.5
#: The share of that cost if both positions are equally strong.
_EQUAL = 0.15
#: For each metrical level that a stressed syllable lacks, or a weak one has.
_LEVEL = 0.4
#: For a weak syllable on a downbeat, and for one that lasts twice as long as it should.
_WEAK_DOWNBEAT, _DRAWLED = 3.0, 4.0
#: For a note that is held over a stronger position, by its own level.
_SYNCOPATION = np.array([3.5, 1.2, 0.6, 0.6, 0])
#: For a note that starts on a beat, and is held over a barline in the middle of its line.
_EMPTY_DOWNBEAT = 2.5
#: For a length that is twice or half of the line's usual one.
_UNEVEN = 1.0
#: For a line whose first or last stress is off its downbeat, and for a hurried last note.
_OPENING, _CLOSING, _HURRIED = 3.5, 3.0, 4.0
#: No single note costs more, so that every rhythm stays possible in floating point.
_MOST = 25.0


class Positions(NamedTuple):
    """Where the notes of a passage may start. Times are in quarter notes."""

    times: Floats
    levels: Ints
    #: The barlines that the first and the last stress aim at, and when the last note must end.
    first_bar: float
    last_bar: float
    end: float
    #: Whether this is the last passage.
    final: bool


@cache
def metrical_level(meter: Meter, offset: Fraction) -> int:
    """How strong the position is that lies `offset` quarter notes after a barline."""
    beats = [*accumulate(meter.beats, initial=Fraction(0))]
    if offset not in beats:
        return EIGHTH if offset % Fraction(1, 2) == 0 else SIXTEENTH
    count, index = len(meter.beats), beats.index(offset)
    group = 3 if count == 5 or (meter.numerator % 3 == 0 and meter.denominator == 4) else 2
    if index and (index % group or count <= 3):
        return BEAT
    return HALF_BAR if index else DOWNBEAT


def feet(line: Line) -> int:
    """About how many of a line's syllables fall on its main beats."""
    return min(sum(each.stress > Stress.WEAK for each in line), (len(line) + 1) // 2)


def slurred(line: Line, notes: int) -> list[Sung | None]:
    """What is sung on each note. None goes on with a syllable: a stressed one, where possible."""
    if not line:
        return [None] * notes
    stressed = [index for index, each in enumerate(line) if each.stress > Stress.WEAK]
    # No syllable takes over three more notes while others have none.
    takers = stressed if notes - len(line) <= 3 * len(stressed) else range(len(line))
    order = sorted(takers, key=lambda i: (i == len(line) - 1, -line[i].stress, -i))
    extra = [*islice(cycle(order), notes - len(line))]
    return [note for i, each in enumerate(line) for note in (each, *[None] * extra.count(i))]


def rhythm_costs(sung: list[Sung | None], at: Positions) -> Floats:
    """(notes, positions, positions + 1) The cost of each note at a position, after one at another.

    The last axis has the position of the note before, plus 1. For the first note it is 0.
    """
    times, levels, count = at.times, at.levels, len(sung)
    stresses = np.array([Stress.EITHER if each is None else each.stress for each in sung])
    # The usual length of a note, such that the last falls on the last downbeat if it can.
    brisk = min(0.5 * (count - 1), at.end - 0.5 - times[0])
    pace = max(max(at.last_bar - times[0], brisk) / max(count - 1, 1), 0.25)
    lengths = np.log2(np.maximum(times[:, None] - times, 0.25) / pace)
    # The strongest position that a note is held over, up to each later one.
    onward = np.tri(len(times), k=-1) * levels[:, None]
    passed = np.roll(np.maximum.accumulate(onward), 1, 0)
    rises = np.sign(levels[:, None] - levels)

    costs = np.zeros((count, len(times), len(times) + 1))
    costs -= _LEVEL * (stresses[:, None] * (levels - BEAT))[..., None]
    costs += _WEAK_DOWNBEAT * np.outer(stresses == Stress.WEAK, levels == DOWNBEAT)[..., None]
    costs[0] += (np.minimum((times - times[0]) / min(pace, 1), 6) ** 2 / 4)[:, None]
    for index in range(1, count):
        before, stress, into = sung[index - 1], stresses[index - 1], costs[index, :, 1:]
        pause = before is not None and before.pause
        excess = lengths - 0.25 * stress - 0.6 * pause + 0.4 * (sung[index] is None)
        into += _UNEVEN * excess**2 * np.where(pause & (excess > 0), 0.5, 1)
        into += (passed > levels) * (_SYNCOPATION[levels] + 2.0 * (stress == Stress.WEAK))
        into += _EMPTY_DOWNBEAT * ((passed == DOWNBEAT) & (levels >= BEAT)) * (not pause)
        if stress == Stress.WEAK and not pause:
            into += _DRAWLED * np.maximum(lengths + np.log2(pace / np.clip(1.3 * pace, 1, 2)), 0)
        if before and sung[index] and (step := int(stresses[index] - stress)):
            cost = (_MISPLACED_IN_WORD if before.hyphen else _MISPLACED) * abs(step) / 2
            into += cost * np.array([0, _EQUAL, 1])[1 - np.sign(step) * rises]
    costs += _edge_costs(sung, at)[..., None]
    return np.minimum(costs - costs.min((1, 2), keepdims=True), _MOST)


def _edge_costs(sung: list[Sung | None], at: Positions) -> Floats:
    """(notes, positions) The first and last stresses fall on downbeats, and the end is long."""
    costs, last = np.zeros((len(sung), len(at.times))), len(sung) - 1
    if syllables := [index for index, each in enumerate(sung) if each]:
        first = syllables[upbeats([each for each in sung if each])]
        costs[first] += _OPENING * ((at.times != at.first_bar) + 0.5 * (at.levels < BEAT))
    # A weak last syllable comes after the downbeat, unless it follows another weak one.
    weak = [each is not None and each.stress == Stress.WEAK for each in sung[-2:]]
    before = sung[last - 1] if last else None
    trochee = before is not None and before.hyphen and before.stress == Stress.STRONG
    accent = last - (before is not None and (weak == [False, True] or trochee))
    costs[accent] += _CLOSING * (
        (1 if at.final else 0.5) * (at.times != at.last_bar)
        + 0.6 * np.maximum(HALF_BAR - at.levels, 0)
    )
    late = at.times - at.last_bar
    costs[accent] += np.where(late < 0, -0.6, 1.0 * at.final) * late
    costs[last] += _HURRIED * np.maximum(-np.log2(at.end - at.times) - 0.5 * (accent < last), 0)
    return costs
