"""Engraving with Verovio: one tune, or a blend's grid of them, as one self-contained picture.

Verovio is given only MusicXML that we wrote, in which the user's words are escaped text.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from html import escape
from importlib.resources import files
from threading import Lock
from typing import NamedTuple

from motivic.errors import RequestError, WriteError
from motivic.formats.musicxml.write import lost_marks, new_score
from motivic.harmony.accompaniment import own_tracks
from motivic.io.text import one_line
from motivic.music import Tune
from motivic.remarks import warn

#: Lengths are in Verovio's units, tenths of a millimetre. This many pixels go to each.
_SCALE = 0.45
_PAGE_WIDTH = 2100
_TITLE_SIZE = 56
_CREDIT_SIZE = 30
_CAPTION_SIZE = 76
_AXIS_WIDTH = 190
_GAP = 24
#: More of each tune in a grid would be too small to read.
_GRID_BARS = 16
#: Other parts with more notes than this would take many seconds to engrave.
_MOST_ACCOMPANYING_NOTES = 4000
#: The credits that a page prints, with what comes before each.
_CREDITS = {"composer": "", "lyricist": "Words: ", "arranger": "Arranged: "}
_RIGHTS = ("rights", "copyright")
_OPTIONS = {
    "adjustPageHeight": True,
    "pageHeight": 60_000,
    "pageMarginTop": 20,
    "pageMarginBottom": 20,
    "pageMarginLeft": 50,
    "pageMarginRight": 30,
    "header": "none",
    "footer": "none",
    "smuflTextFont": "embedded",
    "lyricSize": 4.8,
    "lyricWordSpace": 2,
    "spacingSystem": 2,
    "spacingStaff": 8,
    "svgFormatRaw": True,
}
_FONT_STYLE = re.compile(r"<style[^>]*>\s*@font-face.*?</style>", re.DOTALL)
#: Verovio keeps some of its state for the whole process.
_ONE_AT_A_TIME = Lock()
_SYLLABLE_SIZE = re.compile(r'(class="syl"><text [^>]*><tspan [^>]*><tspan font-size=")([0-9]+)')
_SIGNS = str.maketrans("b#", "♭♯")
_SPACE = "\N{NO-BREAK SPACE}"
_SIZE = re.compile(r'width="([0-9]+)px" height="([0-9]+)px"')


class _Engraving(NamedTuple):
    markup: str
    height: int
    left_out: Sequence[str] = ()


def render(tune: Tune, *, width: int | None = None) -> bytes:
    """The tune on one page, as tall as it needs to be.

    With a `width` it is only the melody with its chords and words, to be shown within a page.
    """
    if width is not None:
        music = _Engraver(width, tempo_marks=False).engrave(replace(tune, accompaniment=()))
        return _document([_moved(music.markup, 0, 0)], width, music.height, "")
    left_out = lost_marks(tune)
    if sum(len(track.notes) for track in own_tracks(tune)) > _MOST_ACCOMPANYING_NOTES:
        tune, left_out = replace(tune, accompaniment=()), ["the other parts", *left_out]
    music = _Engraver(_PAGE_WIDTH, tempo_marks=True).engrave(tune)
    if left_out := [*music.left_out, *left_out]:
        warn(f"left out of the picture: {', '.join(left_out)}")
    title, middle, line = one_line(tune.title), _PAGE_WIDTH / 2, round(1.3 * _CREDIT_SIZE)
    body = [_text(title, middle, 1.4 * _TITLE_SIZE, _TITLE_SIZE, _PAGE_WIDTH)]
    top = 2 * _TITLE_SIZE if title else 0
    for words in (_CREDITS[role] + text for role, text in tune.credits if role in _CREDITS):
        top += line
        body.append(_text(words, _PAGE_WIDTH - 40, top - 8, _CREDIT_SIZE, _PAGE_WIDTH - 80, "end"))
    body.append(_moved(music.markup, 0, top))
    top += music.height
    for words in (text for role, text in tune.credits if role in _RIGHTS):
        top += line
        body.append(_text(words, middle, top - 14, 0.8 * _CREDIT_SIZE, _PAGE_WIDTH))
    return _document(body, _PAGE_WIDTH, top, title)


def render_grid(grid: Sequence[Sequence[Tune]], *, columns: str, rows: str) -> bytes:
    """A grid of tunes, with a caption for what changes across its `columns` and down its `rows`.

    The first and last cells, a blend's two inputs, are tinted.
    """
    if not grid or not all(grid):
        raise RequestError("there is nothing to draw: the grid is empty")
    if any(len(tune.bars) - tune.has_pickup > _GRID_BARS for row in grid for tune in row):
        grid = [[tune.excerpt(0, _GRID_BARS + tune.has_pickup) for tune in row] for row in grid]
        columns += f" (the first {_GRID_BARS} bars)"
    tunes = [tune for row in grid for tune in row]
    # Longer tunes get wider cells, which keeps the whole picture about as wide as it is tall.
    width = min(max(round(210 * max(len(tune.notes) for tune in tunes) ** 0.5), 800), _PAGE_WIDTH)
    engraver = _Engraver(width, tempo_marks=False)
    count = max(map(len, grid))
    body, top = [], _AXIS_WIDTH
    for row, row_tunes in enumerate(grid):
        cells = [engraver.engrave(replace(tune, lyrics=(), accompaniment=())) for tune in row_tunes]
        height = max(cell.height for cell in cells)
        for column, cell in enumerate(cells):
            is_input = (row, column) in ((0, 0), (len(grid) - 1, len(cells) - 1))
            frame = (
                f'<rect width="{width}" height="{height}" rx="16" stroke="#bbb" stroke-width="3" '
                f'fill="{"#fdf3d8" if is_input else "none"}"/>'
            )
            body.append(_moved(frame + cell.markup, _AXIS_WIDTH + column * (width + _GAP), top))
        body.append(_text(str(row + 1), _AXIS_WIDTH - 40, top + height / 2 + 18, 52, _AXIS_WIDTH))
        top += height + _GAP
    right = _AXIS_WIDTH + count * (width + _GAP)
    for column in range(count):
        middle = _AXIS_WIDTH + column * (width + _GAP) + width / 2
        body.append(_text(str(column + 1), middle, _AXIS_WIDTH - 24, 52, width))
    body.append(_text(columns, (_AXIS_WIDTH + right) / 2, 90, _CAPTION_SIZE, right - _AXIS_WIDTH))
    # Turned clockwise, the caption reads downward, the way that the rows go.
    caption = _text(rows, (_AXIS_WIDTH + top) / 2, -50, _CAPTION_SIZE, top - _AXIS_WIDTH)
    body.append(f'<g transform="rotate(90)">{caption}</g>')
    return _document(body, right, top, f"{columns}; {rows}")


class _Engraver:
    """Engraves tunes at one width, each with element ids of its own."""

    def __init__(self, width: int, *, tempo_marks: bool) -> None:
        import verovio

        verovio.enableLog(verovio.LOG_OFF)
        # Verovio's default path to its fonts is known only to the thread that imported it.
        self._toolkit = verovio.toolkit(False)
        self._toolkit.setResourcePath(str(files("verovio") / "data"))
        self._toolkit.setOptions(_OPTIONS | {"pageWidth": width})
        self._tempo_marks = tempo_marks
        self._count = 0

    def engrave(self, tune: Tune) -> _Engraving:
        self._count += 1
        plain = replace(tune, title="", credits=())
        score, left_out = new_score(plain, tempo_marks=self._tempo_marks)
        with _ONE_AT_A_TIME:
            return self._pages(score)._replace(left_out=left_out)

    def _pages(self, score: bytes) -> _Engraving:
        toolkit = self._toolkit
        toolkit.resetXmlIdSeed(self._count)
        if not toolkit.loadData(_with_room(_with_plain_chords(score.decode()))):
            raise WriteError("Verovio could not engrave this tune")
        pages, top = [], 0
        for number in range(1, toolkit.getPageCount() + 1):
            page = _with_smaller_words(toolkit.renderToSVG(number))
            size = _SIZE.search(page)
            assert size
            pages.append(_moved(page, 0, top))
            top += int(size[2])
        return _Engraving("".join(pages), top)


def _with_plain_chords(score: str) -> str:
    """Leave each chord symbol as its text alone, since Verovio prints even hidden degrees."""
    score = re.sub(r"<degree .*?</degree>", "", score)
    return re.sub(r'(?<=<kind text=")[^"]*', lambda text: text[0].translate(_SIGNS), score)


def _with_room(score: str) -> str:
    """Pad tempos and chords, which Verovio measures in Times. A viewer's serif may be far wider."""
    score = score.replace("</per-minute>", 4 * _SPACE + "</per-minute>")
    return re.sub(r'(?<=<kind text=")[^"]{3,}', lambda t: t[0] + len(t[0]) // 2 * _SPACE, score)


def _with_smaller_words(page: str) -> str:
    """Draw the lyrics smaller than Verovio has spaced them, for the same reason."""
    return _SYLLABLE_SIZE.sub(lambda found: f"{found[1]}{0.8 * int(found[2]):.0f}", page)


def _moved(markup: str, x: float, y: float) -> str:
    return f'<g transform="translate({x} {y})">{markup}</g>'


def _text(
    text: str, x: float, baseline: float, size: float, room: float, anchor: str = "middle"
) -> str:
    """A line of text, made smaller if it would not fit in its `room`."""
    text = one_line(text)
    size = min(size, 1.9 * room / max(len(text), 1))
    place = f'x="{x:.0f}" y="{baseline:.0f}" font-size="{size:.0f}"'
    return f'<text {place} font-family="Times, serif" text-anchor="{anchor}">{escape(text)}</text>'


def _document(parts: Sequence[str], width: int, height: int, label: str) -> bytes:
    body = "\n".join(parts)
    fonts = "".join(dict.fromkeys(_FONT_STYLE.findall(body)))  # Every engraving brings a copy.
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" viewBox="0 0 {width} {height}" '
        f'width="{width * _SCALE:.0f}" height="{height * _SCALE:.0f}">\n'
        f"<title>{escape(one_line(label) or 'Melody')}</title>{fonts}\n"
        f'<rect width="{width}" height="{height}" fill="white"/>\n'
        f"{_FONT_STYLE.sub('', body)}\n</svg>\n"
    ).encode()
