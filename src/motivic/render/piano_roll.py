"""A melody as an SVG piano roll, in rows of bars of equal width."""

import math
from collections.abc import Callable, Iterator
from html import escape

import numpy as np

from motivic.io.text import one_line
from motivic.music import Tune

MARGIN, TOP = 30, 60
GREY = "#777"


def svg_page(title: str, width: int, height: int, body: str) -> str:
    """A white picture with a heading."""
    title = escape(one_line(title)[:100])
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12">'
        f'<title>{title}</title><rect width="100%" height="100%" fill="white"/>'
        f'<text x="{MARGIN}" y="34" font-size="20">{title}</text>{body}</svg>\n'
    )


class PianoRoll:
    """Each row has `above` pixels over its bars, which are `height` high. A pickup hangs first."""

    def __init__(
        self, tune: Tune, *, width: int, bars_a_row: int, row_height: int, above: int, height: int
    ) -> None:
        self.tune, self.row_height, self.above, self.height = tune, row_height, above, height
        full_bars = len(tune.bars) - tune.has_pickup
        self.columns = min(full_bars, bars_a_row)
        self.rows = -(-full_bars // self.columns)
        self.bar_width = width / (self.columns + tune.has_pickup)
        edges = [*(float(bar.start) for bar in tune.bars), float(tune.bars[-1].end)]
        times = [(float(note.start), float(note.end)) for note in tune.notes]
        #: Each note's start and end, in bars.
        self.spans: list[list[float]] = np.interp(times, edges, range(len(edges))).tolist()

    def corner(self, bar: int) -> tuple[float, int]:
        """The top left of a bar."""
        pickup = self.tune.has_pickup
        row, column = divmod(bar - pickup, self.columns) if bar >= pickup else (0, -1)
        return MARGIN + self.bar_width * (column + pickup), TOP + row * self.row_height + self.above

    def bar(self, bar: int, colour: str, number: int) -> str:
        """A bar's frame, with its number below."""
        x, y = self.corner(bar)
        return (
            f'<rect x="{x:.1f}" y="{y}" width="{self.bar_width:.1f}" height="{self.height}" '
            f'fill="{colour}" fill-opacity="0.13" stroke="#ddd"/>'
            f'<text x="{x + 2:.1f}" y="{y + self.height + 12}" fill="{GREY}" font-size="10">'
            f"{number}</text>"
        )

    def notes(self, colour_of_bar: Callable[[int], str]) -> Iterator[str]:
        low, high = (bound(note.pitch for note in self.tune.notes) for bound in (min, max))
        step = min((self.height - 4) / (high - low + 1), 8)
        for note, (start, end) in zip(self.tune.notes, self.spans, strict=True):
            for bar in range(int(start), math.ceil(end)):
                (x, y), on, off = self.corner(bar), max(start - bar, 0), min(end - bar, 1)
                top = y + self.height / 2 + step * ((high + low - 1) / 2 - note.pitch)
                length = max(self.bar_width * (off - on) - 0.7 * (end <= bar + 1), 0.7)
                yield (
                    f'<rect x="{x + self.bar_width * on:.1f}" y="{top:.1f}" width="{length:.1f}" '
                    f'height="{max(step, 2):.1f}" fill="{colour_of_bar(int(start))}"/>'
                )
