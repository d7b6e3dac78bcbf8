"""Concept-aware variation (ExtRes section 2.3)."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from motivic import arguments
from motivic.arguments import FREE
from motivic.concepts import CONCEPTS, Concept
from motivic.errors import MotivicWarning, RequestError
from motivic.melody import model as models
from motivic.melody.brief import Brief, Options
from motivic.melody.draws import Amounts, Draws
from motivic.melody.source import Source
from motivic.models.folder import Folder
from motivic.music import Key, Tune

_AMOUNT = 0.5


def vary(
    tune: Tune,
    *,
    keep: str | Concept | None = None,
    change: str | Concept | None = None,
    concept: str | Concept | None = None,
    n: int = 8,
    amount: float | tuple[float, float] = _AMOUNT,
    scale: float | tuple[float, float] | None = None,
    seed: int | None = None,
    bars: str | int | range | Sequence[int] | None = None,
    key: str | Key | None = None,
    pitch_range: str | Sequence[int | str] | None = None,
    end: str | int | None = None,
    order: Literal["change", "distance"] = "change",
    model: Folder = None,
) -> list[Tune]:
    """Make `n` different variations of a tune, least changed first.

    Name one concept (`"rhythm"`, `"contour"`, `"skeleton"`, or one that `model` was trained for)
    to `keep`, or to `change` while the rest stays. With `concept` both move, by
    `amount=(concept, rest)`. The default is to keep the rhythm. If fewer than `n` are found, a
    `MotivicWarning` says so.

    Args:
        amount: How far to go, from 0 to 1.
        scale: Vary in the paper's way instead, by sampling from the posterior with its
            covariance multiplied by this. With `concept`, it may be `(concept, rest)`.
        seed: One seed gives one result. Without it, each call differs.
        bars: Vary only these, as `"5-8"`, `"1-2,7"`, `(5, 8)` or `[1, 2, 7]`. A pickup is bar 0.
        key: A key to stay in instead of the tune's, or `"free"`.
        pitch_range: A range such as `"C4-G5"` instead of one near the tune's, or `"free"`.
        end: A pitch to end on instead of the tune's last, or `"free"`.
        order: Sort by `result.change.share`, or by its two Mahalanobis distances together.
        model: A model folder instead of the shipped one.

    >>> import motivic
    >>> tune = motivic.read("examples/lanterns.abc")
    >>> first = motivic.vary(tune, keep="rhythm", seed=1)[0]
    >>> [note.start for note in first.notes] == [note.start for note in tune.notes]
    True
    """
    named, amounts = _movement(keep, change, concept, amount, scale)
    pair = models.load(named, model)
    n = arguments.whole("n", n, 1, arguments.MOST_RESULTS)
    if order not in ("change", "distance"):
        raise RequestError(f"order must be 'change' or 'distance', not {order!r}")
    source = Source(tune)
    arguments.check_size(n, source.grid.beats)
    chosen, moves = pair.concept.for_key(tune.key), amounts.concept is not None
    random = arguments.generator(seed)

    for freed, options in _fallbacks(Options(bars, key, pitch_range, end), chosen, amounts):
        brief = Brief(source, chosen, moves, options)
        draws = Draws(brief, amounts, random, pair)
        if found := draws.distinct(n, transposed=options.transposes):
            if freed:
                _warn(
                    f"keeping the {chosen.name} leaves no room, so the default {freed} were lifted"
                )
            break
    if len(found) < n:
        _warn(
            f"found only {len(found)} of the {n} variations asked for: {_why_few(chosen, amounts)}"
        )
    if not found:
        return []
    found.sort(key=lambda item: item[1] if order == "change" else np.hypot(*item[1][1:]))
    symbols = np.stack([row for row, _ in found])
    for wish in brief.unmet(symbols):
        _warn(f"the {wish} asked for had to give way to the chosen bars or the {chosen.name}")
    if slipped := sum(draws.slips(row) > 0 for row in symbols):
        _warn(f"{slipped} of the variations keep the {chosen.name} only nearly")
    melodies = source.grid.notes(symbols, source.velocities)
    return [
        replace(brief.template, notes=notes, change=distance)
        for notes, (_, distance) in zip(melodies, found, strict=True)
    ]


def _movement(
    keep: str | Concept | None,
    change: str | Concept | None,
    concept: str | Concept | None,
    amount: object,
    scale: object,
) -> tuple[str | Concept, Amounts]:
    names = [name for name in (keep, change, concept) if name is not None]
    if len(names) > 1:
        raise RequestError("give only one of keep, change and concept")
    named, scales = names[0] if names else "rhythm", scale is not None
    if scales and amount != _AMOUNT:
        raise RequestError("give only one of amount and scale")
    word, value, most = ("scale", scale, arguments.MOST_SCALE) if scales else ("amount", amount, 1)
    if isinstance(value, tuple | list):
        if concept is None:
            raise RequestError(f"a pair of {word}s, (concept, rest), goes with concept")
        first, second = arguments.pair(word, value, most)
    else:
        first = second = arguments.share(word, value, most)
    if change is not None:
        return named, Amounts(first, None, scales)
    if concept is None or not first:
        return named, Amounts(None, second, scales)
    return named, Amounts(first, second or None, scales)


def _fallbacks(
    options: Options, concept: Concept, amounts: Amounts
) -> Iterator[tuple[str, Options]]:
    """The options, and then ever looser defaults, each with what was set free.

    A concept such as the intervals leaves only transpositions, which the defaults rule out.
    """
    yield "", options
    if concept.name not in CONCEPTS and amounts.concept is None and not amounts.scales:
        end = FREE if options.end is None else options.end
        options = Options(options.bars, options.key, options.pitch_range or FREE, end, True)
        yield "last pitch and range", options
        if options.key is None:
            yield "last pitch, range and key", replace(options, key=FREE)


def _why_few(concept: Concept, amounts: Amounts) -> str:
    if amounts.scales:
        return "a larger scale gives more"
    held = "the " if amounts.concept is not None else f"the {concept.name}, "
    return f"the tune leaves little room once {held}key, range and last pitch are held"


def _warn(message: str) -> None:
    warnings.warn(message, MotivicWarning, stacklevel=3)
