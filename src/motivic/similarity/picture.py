"""Draws a piece's motifs on a piano roll, beside the similarity of its bars."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle

import numpy as np

from motivic.arrays import Floats
from motivic.io.text import one_line
from motivic.music import Tune
from motivic.render.colours import COLOURS
from motivic.render.piano_roll import GREY, MARGIN, TOP, PianoRoll, svg_page
from motivic.similarity.occurrence import Occurrence

#: The widths of the piano roll and of the plot.
_ROLL, _PLOT = 860, 380
#: The heights of a row, of its labels and of its bars.
_ROW, _LABEL, _BAR = 140, 22, 100
_BARS_A_ROW = 16
#: The plot has at most so many cells across, and so many shades.
_CELLS, _SHADES = 128, 8
#: The most bars from which the usual similarity is judged.
_SAMPLE = 300


def picture(tune: Tune, motifs: Mapping[str, Sequence[Occurrence]], similarity: Floats) -> str:
    #: For each bar that is in an occurrence: its colour, and its label if it is the first.
    marks: dict[int, tuple[str, str]] = {}
    for (name, occurrences), colour in zip(motifs.items(), cycle(COLOURS[:6]), strict=False):
        for each in occurrences:
            first, last = each.indices
            marks |= dict.fromkeys(range(first, last + 1), (colour, ""))
            marks[first] = (colour, _label(name, each))
    roll = PianoRoll(
        tune, width=_ROLL, bars_a_row=_BARS_A_ROW, row_height=_ROW, above=_LABEL, height=_BAR
    )
    width, height = 4 * MARGIN + _ROLL + _PLOT, TOP + max(roll.rows * _ROW, _PLOT + 70) + 10
    body = (
        f"{''.join(_marked_roll(roll, marks))}"
        f'<g transform="translate({3 * MARGIN + _ROLL} {TOP + _LABEL})">'
        f"{''.join(_plot(_cells(similarity, tune), marks, tune))}</g>"
    )
    return svg_page(one_line(tune.title) or "Motifs", width, height, body)


def _label(name: str, occurrence: Occurrence) -> str:
    shift = f" {occurrence.shift:+d}" * bool(occurrence.shift)
    if not occurrence.changes:
        return name + shift
    kept = [
        each for each in occurrence.keeps if each != "rhythm" or "contour" not in occurrence.keeps
    ]
    return f"{name}\u2032{shift}" + (f" keeps {kept[0]}" if kept else "")


def _marked_roll(roll: PianoRoll, marks: Mapping[int, tuple[str, str]]) -> Iterator[str]:
    for index, bar in enumerate(roll.tune.bars):
        (x, y), (colour, label) = roll.corner(index), marks.get(index, ("white", ""))
        yield roll.bar(index, colour, roll.tune.bar_number(bar.start))
        if label:
            yield f'<path d="M{x:.1f} {y - 16}v{_BAR + 16}" stroke="{colour}" stroke-width="2"/>'
            place = f'x="{x + 5:.1f}" y="{y - 5}"'
            yield f'<text {place} fill="{colour}" font-weight="bold">{label}</text>'
    yield from roll.notes(lambda bar: marks.get(bar, (GREY, ""))[0])


def _cells(similarity: Floats, tune: Tune) -> Floats:
    """White for the piece's usual similarity, and for bars in which no note starts."""
    barlines, has_notes = [float(bar.start) for bar in tune.bars], np.zeros(len(similarity), bool)
    has_notes[
        np.searchsorted(barlines, [float(note.start) for note in tune.notes], "right") - 1
    ] = True
    some = np.flatnonzero(has_notes)[:: 1 + has_notes.sum() // _SAMPLE]
    usual = min(float(np.median(similarity[np.ix_(some, some)])), 0.6)
    firsts = np.arange(0, len(has_notes), size := -(-len(has_notes) // _CELLS))
    groups = (slice(first, first + size) for first in firsts)
    rows = (
        np.array([(similarity[each] * has_notes[each, None]).max(0) for each in groups]) * has_notes
    )
    return ((np.maximum.reduceat(rows, firsts, 1) - usual) / (1 - usual)).clip(0, 1)


def _plot(cells: Floats, marks: Mapping[int, tuple[str, str]], tune: Tune) -> Iterator[str]:
    bars, first = len(tune.bars), tune.first_bar
    shades = np.round(_SHADES * cells)
    yield '<text y="-6" fill="#555">Bar against bar: darker is more alike</text>'
    yield f'<g transform="scale({_PLOT / len(cells):.4f})" shape-rendering="crispEdges">'
    for shade in range(1, _SHADES + 1):
        squares = "".join(f"M{x} {y}h1v1h-1z" for y, x in np.argwhere(shades == shade).tolist())
        yield f'<path d="{squares}" fill="#14213d" fill-opacity="{shade / _SHADES}"/>'
    yield f'</g><rect width="{_PLOT}" height="{_PLOT}" fill="none" stroke="#bbb"/>'
    span = _PLOT / bars
    for bar, (colour, label) in marks.items():
        x, length = (bar + 0.15 * bool(label)) * span, (1 - 0.15 * bool(label)) * span + 0.3
        yield f'<rect x="{x:.1f}" y="{_PLOT + 4}" width="{length:.1f}" height="7" fill="{colour}"/>'
    for bar in range(1 - first, bars, 4 * -(-bars // 40)):
        middle = (bar + 0.5) * span
        number = f'fill="#777">{tune.bar_number(tune.bars[bar].start)}</text>'
        yield f'<text x="{middle:.1f}" y="{_PLOT + 26}" text-anchor="middle" {number}'
        yield f'<text x="-5" y="{middle + 4:.1f}" text-anchor="end" {number}'
