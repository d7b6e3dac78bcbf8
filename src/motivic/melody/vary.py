"""Concept-aware variation (ExtRes section 2.3)."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from motivic.concepts import Concept, find_concept
from motivic.errors import MotivicWarning, RequestError
from motivic.melody import arguments
from motivic.melody import model as models
from motivic.melody.brief import Brief, Options
from motivic.melody.draws import Amounts, Draws
from motivic.melody.source import Source
from motivic.music import Key, Tune


def vary(
    tune: Tune,
    *,
    keep: str | None = None,
    change: str | None = None,
    concept: str | None = None,
    n: int = 8,
    amount: float | tuple[float, float] = 0.5,
    seed: int | None = None,
    bars: str | int | range | Sequence[int] | None = None,
    key: str | Key | None = None,
    pitch_range: str | Sequence[int | str] | None = None,
    end: str | int | None = None,
    order: Literal["change", "distance"] = "change",
    model: models.Folder = None,
) -> list[Tune]:
    """Make `n` different variations of a tune, least changed first.

    Name one concept (`"rhythm"`, `"contour"` or `"skeleton"`) to `keep` exactly, or to `change`
    while the rest stays. With `concept` both move, by `amount=(concept, rest)`. The default is
    to keep the rhythm. If fewer than `n` are found, a `MotivicWarning` says so.

    Args:
        amount: How far to go, from 0 to 1.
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
    chosen, amounts = _movement(keep, change, concept, amount)
    n = arguments.whole("n", n, 1, arguments.MOST_RESULTS)
    if order not in ("change", "distance"):
        raise RequestError(f"order must be 'change' or 'distance', not {order!r}")
    source = Source(tune)
    arguments.check_size(n, source.grid.beats)
    moves = amounts.concept is not None
    brief = Brief(source, chosen, moves, Options(bars, key, pitch_range, end))
    draws = Draws(brief, amounts, arguments.generator(seed), model)

    found = draws.distinct(n)
    if len(found) < n:
        message = (
            f"found only {len(found)} of the {n} variations asked for: {_why_few(chosen, moves)}"
        )
        warnings.warn(message, MotivicWarning, stacklevel=2)
    if not found:
        return []
    found.sort(key=lambda item: item[1] if order == "change" else np.hypot(*item[1][1:]))
    symbols = np.stack([row for row, _ in found])
    for wish in brief.unmet(symbols):
        message = f"the {wish} asked for had to give way to the chosen bars or the {chosen.name}"
        warnings.warn(message, MotivicWarning, stacklevel=2)
    melodies = source.grid.notes(symbols, source.velocities)
    return [
        replace(brief.template, notes=notes, change=distance)
        for notes, (_, distance) in zip(melodies, found, strict=True)
    ]


def _movement(
    keep: str | None, change: str | None, concept: str | None, amount: object
) -> tuple[Concept, Amounts]:
    names = [name for name in (keep, change, concept) if name is not None]
    if len(names) > 1:
        raise RequestError("give only one of keep, change and concept")
    chosen = find_concept(names[0] if names else "rhythm")
    if isinstance(amount, tuple | list):
        if concept is None:
            raise RequestError("a pair of amounts, (concept, rest), goes with concept")
        first, second = arguments.pair("amount", amount)
    else:
        first = second = arguments.share("amount", amount)
    if change is not None:
        return chosen, Amounts(first, None)
    if concept is None or not first:
        return chosen, Amounts(None, second)
    return chosen, Amounts(first, second or None)


def _why_few(concept: Concept, moves: bool) -> str:
    held = "the " if moves else f"the {concept.name}, "
    return f"the tune leaves little room once {held}key, range and last pitch are held"
