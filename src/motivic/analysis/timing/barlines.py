"""The former name of `grid.align`."""

from motivic.analysis.timing.beats import Given
from motivic.analysis.timing.grid import align
from motivic.music.score import Score


def lay_grid(score: Score, melody: int, given: Given) -> tuple[Score, str]:
    aligned = align(score, melody, given)
    return aligned.score, aligned.warning
