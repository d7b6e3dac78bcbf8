"""Which of a measure's written verses are sung on which pass through it."""

from motivic.formats.notation.measures import Measure


def verses_by_pass(measure: Measure, passes: int, *, has_repeats: bool) -> list[list[int]]:
    """For each pass, the written verses that become the tune's verses 1, 2 and so on.

    A measure that is played twice has its second verse the second time. With more verses than
    passes, the passes take them in rotation. A verse may also name its own passes.
    """
    named = {each.verse: each.passes for note in measure.notes for each in note.lyrics}
    if not named:
        return [[] for _ in range(passes)]
    if passes > 1 and any(named.values()):
        return [
            [verse for verse in sorted(named) if not named[verse] or turn in named[verse]]
            for turn in range(1, passes + 1)
        ]
    # In a piece with repeats, a second ending's words stand in the second verse's line.
    first, last = min(named) if has_repeats else 1, max(named)
    period = min(passes, last - first + 1)
    return [[*range(first + turn % period, last + 1, period)] for turn in range(passes)]
