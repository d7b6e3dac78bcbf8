"""Which of a measure's written verses are sung on which pass through it."""

from collections import defaultdict
from collections.abc import Sequence

from motivic.formats.notation.measures import Measure, Sung

#: Syllables by tick, each as its text, its hyphen and its verse.
Words = list[tuple[int, tuple[str, bool, int]]]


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


def can_share_measure(old: Sequence[Words], new: Sequence[Words], *, is_tied: bool) -> bool:
    """Whether one written measure can hold new words for each pass through it.

    Its only line of words would be sung on every pass. And if a tie leads into it on some pass,
    its first note can't take a new syllable on another.
    """
    if any(new) and not all(new) and [*map(bool, new)] != [*map(bool, old)]:
        return False
    added = (each for was, now in zip(old, new, strict=True) for each in {*now} - {*was})
    return not is_tied or all(tick for tick, _ in added)


def in_written_verses(sung: Sequence[Words], verses: Sequence[list[int]]) -> dict[int, list[Sung]]:
    """The syllables of all passes by tick, in the written verses that they were read from.

    If those can't hold them, the passes take new verses in rotation.
    """
    shared: dict[tuple[int, ...], Words] = {}
    fits = all(
        shared.setdefault(tuple(own), words) == words and all(s[2] <= len(own) for _, s in words)
        for words, own in zip(sung, verses, strict=True)
    )
    period = 1 if all(words == sung[0] for words in sung) else len(sung)
    found: dict[int, dict[int, Sung]] = defaultdict(dict)
    for turn, words in enumerate(sung):
        for tick, (text, hyphen, line) in words:
            verse = verses[turn][line - 1] if fits else (line - 1) * period + turn % period + 1
            found[tick][verse] = Sung(text, hyphen, verse)
    return {tick: [found[tick][verse] for verse in sorted(found[tick])] for tick in sorted(found)}
