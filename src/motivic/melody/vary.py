"""Concept-aware variation (ExtRes section 2.3)."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from motivic.concepts import Concept, find_concept
from motivic.concepts.symbols import HOLD, PITCH, Floats, Ints
from motivic.errors import MotivicWarning, RequestError
from motivic.melody import arguments
from motivic.melody import model as models
from motivic.melody.brief import Brief, Options
from motivic.melody.decode import Decoder, Latents, row_batches, tidy, turn
from motivic.melody.source import Posterior, Source
from motivic.melody.tuning import FEWEST_BEATS, FOREIGN_BLUR, TEMPERATURE, TUNINGS, blur_for
from motivic.music import Change, Key, Tune

#: While there are too few distinct variations, each round adds to the amount and the temperature.
_ROUNDS = ((0, 1), (0.05, 1), (0.15, 1), (0.3, 1), (0.6, 1.3), (1, 2), (1, 5), (1, 30), (1, 30))
#: Each round also doubles the rows, until their tunes would come to this many beats.
_RETRY_BEATS = 256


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
    search = _Search(brief, amounts, arguments.generator(seed), model)

    found = search.distinct(n)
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


class _Amounts(NamedTuple):
    """How far each space moves, or None where it stays."""

    concept: float | None
    rest: float | None


def _movement(
    keep: str | None, change: str | None, concept: str | None, amount: object
) -> tuple[Concept, _Amounts]:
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
        return chosen, _Amounts(first, None)
    if concept is None or not first:
        return chosen, _Amounts(None, second)
    return chosen, _Amounts(first, second or None)


def _why_few(concept: Concept, moves: bool) -> str:
    held = "the " if moves else f"the {concept.name}, "
    return f"the tune leaves little room once {held}key, range and last pitch are held"


class _Search:
    """Draws variations until it has enough that differ from the source and from each other."""

    def __init__(
        self, brief: Brief, amounts: _Amounts, random: np.random.Generator, model: models.Folder
    ) -> None:
        self.brief, self.amounts, self.random = brief, amounts, random
        source, concept = brief.source, brief.concept
        self.extraction, self.residual = models.load(concept, model)
        self.decoder = Decoder(concept, source.view, brief.repeats, random)
        self.labels = concept.extract(source.symbols)
        self.tuning = TUNINGS[concept.name]
        if self.tuning.restlessness and not brief.moves:
            brief.wishes.discourage(
                source.symbols[: source.onsets[-1] + 1], self.tuning.restlessness
            )
        self.rest = source.encode(self.residual, source.view, concept, rest=True)
        if brief.moves:
            self.own = source.encode(self.extraction, source.view, concept, rest=False)

    def distinct(self, n: int) -> list[tuple[Ints, Change]]:
        seen = set(self._identities(self.brief.source.symbols[None]))
        found: list[tuple[Ints, Change]] = []
        beats = self.brief.source.grid.beats
        for attempt, (extra, heat) in enumerate(_ROUNDS):
            # A short tune repeats itself more often, and its spare rows cost little.
            missing = n - len(found)
            spare = 48 // len(self.brief.source.onsets) + (2 if attempt else 0)
            wanted = (missing + min(spare, 8)) * min(2**attempt, max(_RETRY_BEATS // beats, 1))
            for rows in row_batches(wanted, beats):
                symbols, distances = self._draw(rows, extra, heat)
                shares = changed_share(self.brief.source.symbols, symbols)
                for row, identity in enumerate(self._identities(symbols)):
                    if identity not in seen and self._moved(symbols[row]):
                        seen.add(identity)
                        found.append((symbols[row], Change(float(shares[row]), *distances[row])))
                    if len(found) == n:
                        return found
        return found

    def _draw(self, rows: int, extra: float, heat: float) -> tuple[Ints, list[list[float]]]:
        """Some melodies, and the two Mahalanobis distances of each."""
        brief, amounts = self.brief, self.amounts
        cues, wishes = brief.cues[None], [brief.wishes]
        labels, distances = self.labels[None], np.zeros((rows, 2))
        temperature = TEMPERATURE * heat
        if amounts.concept is not None:
            latents = self._turned(
                self.own, self.tuning.concept_blurs, amounts.concept + extra, rows
            )
            distances[:, 0] = self.own.distance(latents.values)
            labels = self.decoder.labels(
                self.extraction, latents, cues, wishes, temperature=temperature
            )
        if amounts.rest is None:
            latents = turn(self.rest.mean, np.zeros((rows, len(brief.chosen))), np.zeros(1))
            temperature = 0
        else:
            latents = self._turned(self.rest, self.tuning.rest_blurs, amounts.rest + extra, rows)
            distances[:, 1] = self.rest.distance(latents.values)
        if brief.moves:
            latents = latents._replace(blur=np.maximum(latents.blur, FOREIGN_BLUR))
        symbols = self.decoder.melodies(
            self.residual, latents, labels, cues, wishes, temperature=temperature
        )
        if brief.moves:  # No label has to hold, so repeats can simply be copied.
            symbols = symbols[:, brief.copies]
        return tidy(symbols), distances.tolist()

    def _turned(
        self, posterior: Posterior, blurs: tuple[float, ...], amount: float, rows: int
    ) -> Latents:
        brief = self.brief
        spread = amount + max(min(amount, 1 - amount), 0) * self.random.uniform(
            -0.3, 0.3, (rows, 1)
        )
        if blurs:
            blur = blur_for(spread, blurs) * brief.chosen
        else:
            lots = self.random.random((rows, len(brief.chosen)))[:, brief.repeats.origin // 2]
            blur = 1.0 * (lots < FEWEST_BEATS + (1 - FEWEST_BEATS) * spread) * brief.chosen
        noise = self.random.standard_normal((rows, *posterior.mean.shape))
        return turn(posterior.mean, blur, noise[:, brief.repeats.origin])

    def _moved(self, symbols: Ints) -> bool:
        """Whether a concept that was to move did, and left some notes."""
        if not self.brief.moves:
            return True
        return bool(
            symbols.max() >= PITCH and (self.brief.concept.extract(symbols) != self.labels).any()
        )

    @staticmethod
    def _identities(symbols: Ints) -> Iterator[bytes]:
        """Keys that are equal for melodies that are the same but for a transposition."""
        lowest = np.where(symbols >= PITCH, symbols, symbols.max()).min(1, keepdims=True)
        return (
            row.tobytes() for row in np.where(symbols >= PITCH, symbols - lowest + PITCH, symbols)
        )


def changed_share(source: Ints, symbols: Ints) -> Floats:
    """For each row, the share of notes that it and the source don't have in common."""
    both = np.vstack([source, symbols])
    starts = np.where(both > HOLD, np.arange(len(source)), len(source))
    ends = np.full_like(starts, len(source))
    ends[:, :-1] = np.minimum.accumulate(starts[:, :0:-1], 1)[:, ::-1]
    is_note = both >= PITCH
    common = (is_note & (both == source) & (ends == ends[0])).sum(1)
    counts = is_note.sum(1)
    return 1 - (common / np.maximum(counts, counts[0]))[1:]
