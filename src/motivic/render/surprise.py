"""Draws each note's cost in bits under a piano roll."""

import math
from collections.abc import Iterator, Sequence

from motivic.music import Tune
from motivic.render.colours import COLOURS
from motivic.render.piano_roll import GREY, MARGIN, TOP, PianoRoll, svg_page

_WIDTH, _ROLL, _CHART = 1000, 110, 70
#: From the bottom of a row's piano roll to its chart's base line.
_BASE = _CHART + 22
_PITCH, _RHYTHM = COLOURS[:2]


def picture(tune: Tune, bits: Sequence[tuple[float, float]]) -> str:
    """`bits` has the cost of each note's rhythm and of its pitch."""
    row = _ROLL + _BASE + 24
    roll = PianoRoll(tune, width=_WIDTH, bars_a_row=8, row_height=row, above=6, height=_ROLL)
    most = 4 * max(math.ceil(max(map(sum, bits)) / 4), 2)
    bars = (roll.bar(i, "white", tune.bar_number(bar.start)) for i, bar in enumerate(tune.bars))
    legend = (
        f'<text x="{MARGIN}" y="54" fill="#555">Surprise in bits: '
        f'<tspan fill="{_PITCH}">■ pitch</tspan> <tspan fill="{_RHYTHM}">■ rhythm</tspan></text>'
    )
    body = [legend, *bars, *roll.notes(lambda bar: "#333"), *_chart(roll, bits, most)]
    height = TOP + roll.rows * row
    return svg_page(tune.title or "Surprise", _WIDTH + 2 * MARGIN, height, "".join(body))


def _chart(roll: PianoRoll, bits: Sequence[tuple[float, float]], most: int) -> Iterator[str]:
    scale = _CHART / most
    for row in range(roll.rows):
        base = roll.corner(row * roll.columns + roll.tune.has_pickup)[1] + _ROLL + _BASE
        for level in (0, most // 2, most):
            y = base - level * scale
            yield (
                f'<path d="M{MARGIN} {y:.1f}h{_WIDTH}" stroke="#e5e5e5"/><text x="{MARGIN - 5}" '
                f'y="{y + 3:.1f}" text-anchor="end" font-size="10" fill="{GREY}">{level}</text>'
            )
    for (start, end), (rhythm, pitch) in zip(roll.spans, bits, strict=True):
        left, top = roll.corner(int(start))
        x, y = left + roll.bar_width * (start % 1), float(top + _ROLL + _BASE)
        width = min(max(roll.bar_width * (end - start) - 1, 1), 10)
        for cost, colour in ((pitch, _PITCH), (rhythm, _RHYTHM)):
            y -= cost * scale
            yield (
                f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{cost * scale:.1f}" '
                f'fill="{colour}"/>'
            )
