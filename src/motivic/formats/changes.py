"""A score's meters, keys and tempos, made into the tidy lists that a `Tune` holds."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import ceil
from operator import attrgetter
from typing import TypeVar

from motivic.errors import ReadError
from motivic.formats.score import MAX_BARS, Score
from motivic.music import Key, Meter, Note, estimate_key

T = TypeVar("T")
ZERO = Fraction(0)

#: How many notes of the accompaniment are heard when a key is judged.
_KEY_SAMPLE = 1500


def tidy(changes: Iterable[tuple[Fraction, T]], default: T) -> tuple[tuple[Fraction, T], ...]:
    """One value a time, none repeating the one before it, and the first at 0."""
    kept: list[tuple[Fraction, T]] = []
    for start, value in dict(changes).items():
        if not kept or value != kept[-1][1]:
            kept.append((start if kept else ZERO, value))
    return tuple(kept) or ((ZERO, default),)


def on_barlines(meters: Iterable[tuple[Fraction, Meter]]) -> tuple[tuple[Fraction, Meter], ...]:
    """Meters that change only on barlines. A bar that a change cuts short gets its own meter."""
    first, *changes = tidy(meters, Meter())
    kept = [first]
    for start, meter in changes:
        origin, current = kept[-1]
        if start.denominator not in (1, 2, 4, 8, 16):
            start = Fraction(round(start * 4), 4)
        start = max(start, origin)
        if short := (start - origin) % current.length:
            denominator = max(4 * short.denominator, current.denominator)
            kept.append((start - short, Meter(int(short * denominator / 4), denominator)))
        kept.append((start, meter))
    return tidy(kept, Meter())


def check_length(meters: Sequence[tuple[Fraction, Meter]], end: Fraction) -> None:
    """Refuse a piece of more than `MAX_BARS` bars."""
    stops = [start for start, _ in meters[1:]] + [end]
    bars = sum(
        ceil((min(stop, end) - start) / meter.length)
        for (start, meter), stop in zip(meters, stops, strict=True)
        if start < end
    )
    if bars > MAX_BARS:
        raise ReadError(f"the piece has {bars:,} bars: the limit is {MAX_BARS:,}")


def find_keys(
    score: Score, melody: Sequence[Note], others: Sequence[Note], *, written: bool
) -> tuple[tuple[tuple[Fraction, Key], ...], bool]:
    """The keys, and whether the first was found from the notes and not from a signature.

    Sequencers write C major, or a template's key, when nobody has set one. So unless the score
    is `written` and names the mode, a signature has to agree with the notes.
    """
    signatures = tidy(score.signatures, (0, None))
    stops = [start for start, _ in signatures[1:]]
    others = sorted(others[:: len(others) // _KEY_SAMPLE + 1], key=attrgetter("start"))
    unset = not score.signatures or (not written and signatures == ((ZERO, (0, None)),))
    keys, estimated = [], []
    for (start, (fifths, mode)), stop in zip(signatures, [*stops, None], strict=True):
        line, around = _between(melody, start, stop), _between(others, start, stop)
        key = Key(fifths, mode) if mode else estimate_key(line, around, fifths=fifths)
        doubted = False
        if not (written and mode) and (line or around):
            heard = estimate_key(line, around)
            doubted = unset or _contradict([*line, *around], key, heard)
            key = heard if doubted else key
        keys.append((start, key))
        estimated.append(doubted)
    return tidy(keys, Key()), estimated[0]


def _between(notes: Sequence[Note], start: Fraction, stop: Fraction | None) -> Sequence[Note]:
    first = bisect_left(notes, start, key=attrgetter("start"))
    return notes[
        first : None if stop is None else bisect_left(notes, stop, key=attrgetter("start"))
    ]


def _contradict(notes: Sequence[Note], stated: Key, heard: Key) -> bool:
    """Whether many notes lie outside the stated key, and few outside the one that is heard."""

    def strays(key: Key) -> int:
        leading = {(key.tonic.pitch_class - 1) % 12} if key.mode == "minor" else set()
        allowed = key.scale | leading
        return sum(note.pitch % 12 not in allowed for note in notes)

    return strays(stated) >= max(3, 0.12 * len(notes), 4 * strays(heard))
