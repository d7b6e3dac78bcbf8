"""Concept-aware variation (ExtRes section 2.3)."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Literal

import numpy as np

from motivic import arguments, remarks
from motivic.arguments import FREE, Bars
from motivic.concepts.concept import Concept
from motivic.concepts.named import CONCEPTS
from motivic.concepts.symbols import PITCH
from motivic.errors import RequestError
from motivic.melody.brief import Brief, Options
from motivic.melody.draws import Amounts, Draws
from motivic.melody.locks import Notes
from motivic.melody.source import Source
from motivic.melody.vae import model as models
from motivic.music import Key, Tune
from motivic.render.notebook import Tunes
from motivic.runtime.folder import Folder

_AMOUNT = 0.5
#: Can be kept like a concept, though it is none: its sequence has no times.
PITCHES = "pitches"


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
    bars: Bars | None = None,
    lock_bars: Bars | None = None,
    lock_notes: Notes | None = None,
    key: str | Key | None = None,
    pitch_range: str | Sequence[int | str] | None = None,
    end: str | int | None = None,
    order: Literal["change", "distance"] = "change",
    model: Folder = None,
) -> list[Tune]:
    """Make `n` different variations of a tune, least changed first.

    Name one concept (`"rhythm"`, `"contour"`, `"skeleton"`, or one that `model` was trained for)
    to `keep`, or to `change` while the rest stays. With `concept` both move, by
    `amount=(concept, rest)`. The default is to keep the rhythm. `keep="pitches"` gives the very
    same notes, in their order, in a new rhythm.

    Locks and a range hold exactly, or a `RequestError` names the conflict. If fewer than `n`
    variations are found, a `MotivicWarning` says so.

    Args:
        amount: How far to go, from 0 to 1.
        scale: Vary in the paper's way instead, by sampling from the posterior with its
            covariance multiplied by this. With `concept`, it may be `(concept, rest)`.
        seed: One seed gives one result. Without it, each call differs.
        bars: Vary only these, as `"5-8"`, `"1-2,7"`, `(5, 8)` or `[1, 2, 7]`. A pickup is bar 0.
        lock_bars: Bars that stay as they are, given in the same way.
        lock_notes: Notes that stay: indices into `tune.notes`, the notes themselves, or a text
            such as `"4:1,8:2-3"`, for bar 4's first note and bar 8's second and third.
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
    if order not in ("change", "distance"):
        raise RequestError(f"order must be 'change' or 'distance', not {order!r}")
    options = Options(bars, key, pitch_range, end, lock_bars, lock_notes)
    named, amounts = movement(keep, change, concept, amount, scale)
    found = variations(tune, named, amounts, options, n, arguments.generator(seed), model, _warn)
    if order == "change":
        return Tunes(sorted(found, key=attrgetter("change")))
    return Tunes(sorted(found, key=lambda each: math.hypot(*(each.change or ())[1:])))


def variations(
    tune: Tune,
    named: str | Concept,
    amounts: Amounts,
    options: Options,
    n: int,
    random: np.random.Generator,
    model: Folder,
    warn: Callable[[str], None],
) -> list[Tune]:
    """The work of `vary`, in the order drawn."""
    if named == PITCHES:
        if options.key not in (None, FREE):
            raise RequestError("a key doesn't go with keeping the pitches, which stay as they are")
        named, options = "rhythm", replace(options, retimes=True)
    pair = models.load(named, model)
    n = arguments.whole("n", n, 1, arguments.MOST_RESULTS)
    source = Source(tune)
    arguments.check_size(n, source.grid.beats)
    chosen, moves = pair.concept.for_key(tune.key), amounts.concept is not None

    for freed, looser in _fallbacks(options, chosen, amounts):
        brief = Brief(source, chosen, moves, looser)
        draws = Draws(brief, amounts, random, pair)
        if found := draws.distinct(n, transposed=looser.transposes):
            if freed:
                warn(f"keeping the {chosen.name} leaves no room, so the default {freed} gave way")
            break
    if len(found) < n:
        why = _why_few(chosen, amounts, options)
        warn(f"found only {len(found)} of the {n} variations asked for: {why}")
    if not found:
        return []
    symbols = np.array([row for row, _ in found])
    for wish in brief.unmet(symbols):
        warn(f"the {wish} asked for had to give way to the chosen bars or the {chosen.name}")
    if slipped := sum(draws.slips(row) > 0 for row in symbols):
        warn(f"{slipped} of the variations keep the {chosen.name} only nearly")
    velocities = source.velocities
    if options.retimes:  # Each note takes its velocity along.
        velocities = velocities[source.onsets][np.maximum(np.cumsum(symbols >= PITCH, 1) - 1, 0)]
    melodies = zip(source.grid.notes(symbols, velocities), found, strict=True)
    return [brief.template.with_notes(notes, change) for notes, (_, change) in melodies]


def movement(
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
    if named == PITCHES and keep is None:
        raise RequestError("the pitches can only be kept: to change them, keep the rhythm")
    if change is not None or named == PITCHES:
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
    if amounts.concept is not None or amounts.scales:
        return
    if concept.name in CONCEPTS:
        if options.end is None:  # as in a motif that repeats two notes, which pins them both
            yield "last pitch", replace(options, end=FREE)
    else:
        end = FREE if options.end is None else options.end
        options = replace(
            options, pitch_range=options.pitch_range or FREE, end=end, transposes=True
        )
        yield "last pitch and range", options
        if options.key is None:
            yield "last pitch, range and key", replace(options, key=FREE)


def _why_few(concept: Concept, amounts: Amounts, options: Options) -> str:
    if amounts.scales:
        return "a larger scale gives more"
    held = "the " if amounts.concept is not None else f"the {concept.name}, "
    held = "the pitches, " if options.retimes else held
    held += "locks, " * (options.lock_bars is not None or options.lock_notes is not None)
    return f"the tune leaves little room once {held}key, range and last pitch are held"


def _warn(message: str) -> None:
    remarks.warn(message)
