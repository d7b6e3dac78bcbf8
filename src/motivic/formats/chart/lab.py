"""Chord annotations in .lab files: a start in seconds, perhaps an end, and a chord on each line."""

import re
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from math import floor, log2
from statistics import median

from motivic.formats.chart.symbols import chord
from motivic.formats.notation.repeats import check_played
from motivic.music import Chord, Meter
from motivic.music.score import Score

_SECONDS = r"([0-9]{1,6}(?:\.[0-9]{0,24})?(?:e-[0-9]{1,2})?)[\s,;]+"
_ROW = re.compile(rf"\s*{_SECONDS}(?:{_SECONDS})?\"?([A-GNX][^\s\"]{{0,79}})\"?\s*")
#: In Harte's syntax, a major chord needs no colon: A/3 is A:maj/3.
_BARE_INVERSION = re.compile(r"^([A-G][#b]*)(?=/[#b]*[0-9])")
_SLOWEST = 70


def parse(lines: Sequence[str]) -> tuple[Score, list[tuple[int, str]]] | None:
    """The score and the lines with odd labels, or None if these are not timed annotations.

    Such a file has no beats. They are set so that the usual chord lasts a bar of 4/4, or that
    doubled or halved until the tempo is moderate, and each chord starts on the nearest one.
    """
    rows, others = [], 0
    for number, line in enumerate(lines, 1):
        if row := _ROW.fullmatch(line):
            rows.append((number, float(row[1]), row[2], row[3]))
        elif line.strip() and not line.startswith("#") and (others := others + 1) > 1 + len(rows):
            return None
    is_timed = any(end or start % 1 for _, start, end, _ in rows)
    if not is_timed or others > 1 or any(a[1] > b[1] for a, b in pairwise(rows)):
        return None
    times = [*(row[1] for row in rows), *([float(rows[-1][2])] if rows[-1][2] else [])]
    lengths = [end - start for start, end in pairwise(times) if end - start > 0.01]
    tempo = 240 / median(lengths or [2.0])
    tempo /= 2 ** floor(log2(tempo / _SLOWEST))

    zero, beat, odd = Fraction(0), -1, []
    score = Score([], meters=[(zero, Meter())], tempos=[(zero, round(tempo, 2))])
    for number, start, _, label in rows:
        if not (
            found := Chord(zero) if label == "X" else chord(_BARE_INVERSION.sub(r"\1:", label))
        ):
            odd.append((number, label))
            continue
        beat = max(round((start - times[0]) * tempo / 60), beat + 1)
        score.chords.append(replace(found, start=Fraction(beat)))
    last = round((times[-1] - times[0]) * tempo / 60)
    check_played(bars := max(-(-last // 4), beat // 4 + 1))
    score.chords.append(Chord(Fraction(4 * bars)))
    return score, odd
