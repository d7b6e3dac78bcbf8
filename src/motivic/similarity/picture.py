"""Draws a piece's motifs on a piano roll, beside the similarity of its bars."""

import math
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from itertools import cycle

import numpy as np

from motivic.arrays import Floats
from motivic.io.text import one_line
from motivic.music import Tune
from motivic.render.colours import COLOURS
from motivic.similarity.occurrence import Occurrence

_MARGIN, _TOP, _ROLL, _PLOT = 30, 60, 860, 380
_BARS_A_ROW, _ROW, _LABEL = 16, 140, 22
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
    columns = min(len(tune.bars) - tune.has_pickup, _BARS_A_ROW)
    rows = -(-(len(tune.bars) - tune.has_pickup) // columns)
    width, height = 4 * _MARGIN + _ROLL + _PLOT, _TOP + max(rows * _ROW, _PLOT + 70) + 10
    title = escape(one_line(tune.title)[:100] or "Motifs")
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12">'
        f'<title>{title}</title><rect width="100%" height="100%" fill="white"/>'
        f'<text x="{_MARGIN}" y="34" font-size="20">{title}</text>'
        f"{''.join(_roll(tune, marks, columns))}"
        f'<g transform="translate({3 * _MARGIN + _ROLL} {_TOP + _LABEL})">'
        f"{''.join(_plot(_cells(similarity, tune), marks, tune))}</g></svg>\n"
    )


def _label(name: str, occurrence: Occurrence) -> str:
    shift = f" {occurrence.shift:+d}" * bool(occurrence.shift)
    if not occurrence.changes:
        return name + shift
    kept = [
        each for each in occurrence.keeps if each != "rhythm" or "contour" not in occurrence.keeps
    ]
    return f"{name}\u2032{shift}" + (f" keeps {kept[0]}" if kept else "")


def _roll(tune: Tune, marks: Mapping[int, tuple[str, str]], columns: int) -> Iterator[str]:
    """Rows of bars of equal width. A pickup hangs before the first."""
    span = _ROLL / (columns + tune.has_pickup)
    low, high = (bound(note.pitch for note in tune.notes) for bound in (min, max))
    room = _ROW - _LABEL - 22
    step = min(room / (high - low + 1), 8)

    def corner(bar: int) -> tuple[float, float]:
        row, column = divmod(bar - tune.has_pickup, columns) if bar >= tune.has_pickup else (0, -1)
        return _MARGIN + span * (column + tune.has_pickup), _TOP + row * _ROW + _LABEL

    for bar in range(len(tune.bars)):
        (x, y), (colour, label) = corner(bar), marks.get(bar, ("white", ""))
        yield (
            f'<rect x="{x:.1f}" y="{y}" width="{span:.1f}" height="{room + 4}" fill="{colour}" '
            'fill-opacity="0.13" stroke="#ddd"/>'
            f'<text x="{x + 2:.1f}" y="{y + room + 16}" fill="#777" font-size="10">'
            f"{tune.bar_number(tune.bars[bar].start)}</text>"
        )
        if label:
            yield f'<path d="M{x:.1f} {y - 16}v{room + 20}" stroke="{colour}" stroke-width="2"/>'
            place = f'x="{x + 5:.1f}" y="{y - 5}"'
            yield f'<text {place} fill="{colour}" font-weight="bold">{label}</text>'
    edges = [*(float(bar.start) for bar in tune.bars), float(tune.bars[-1].end)]
    times = np.interp(
        [(float(n.start), float(n.end)) for n in tune.notes], edges, range(len(edges))
    )
    for note, (start, end) in zip(tune.notes, times.tolist(), strict=True):
        colour = marks.get(int(start), ("#777", ""))[0]
        for bar in range(int(start), math.ceil(end)):
            (x, y), on, off = corner(bar), max(start - bar, 0), min(end - bar, 1)
            top = y + 2 + room / 2 + step * ((high + low - 1) / 2 - note.pitch)
            length = max(span * (off - on) - 0.7 * (end <= bar + 1), 0.7)
            yield (
                f'<rect x="{x + span * on:.1f}" y="{top:.1f}" width="{length:.1f}" '
                f'height="{max(step, 2):.1f}" fill="{colour}"/>'
            )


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
