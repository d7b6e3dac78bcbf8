"""Draws variations by turning a source's latents toward the prior."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from motivic.arrays import Floats, Ints
from motivic.concepts.conditioning import CHORD
from motivic.concepts.symbols import HOLD, PITCH
from motivic.melody.brief import Brief
from motivic.melody.decode import Decoder, Wrap, row_batches, tidy
from motivic.melody.gait import Gait
from motivic.melody.remains import Lean
from motivic.melody.retiming import Retiming, with_pitches
from motivic.melody.tuning import (
    FEWEST_BEATS,
    FOREIGN_BLUR,
    PLAIN,
    TEMPERATURE,
    blur_for,
    tuning_for,
)
from motivic.melody.vae.model import VaePair
from motivic.melody.vae.network import Posterior
from motivic.melody.walk import Latents, turn
from motivic.music import Change

#: While there are too few distinct variations, each round adds to the amount and the temperature.
_ROUNDS = ((0, 1), (0.05, 1), (0.15, 1), (0.3, 1), (0.6, 1.3), (1, 2), (1, 5), (1, 30), (1, 30))
#: Each round also doubles the rows, until their tunes would come to this many beats.
_RETRY_BEATS = 256


class Amounts(NamedTuple):
    """How far each space moves, or None where it stays."""

    concept: float | None
    rest: float | None
    #: Whether they scale the posteriors' covariances, which is the paper's way.
    scales: bool = False


class Draws:
    """Draws variations until it has enough that differ from the source and from each other."""

    def __init__(
        self, brief: Brief, amounts: Amounts, random: np.random.Generator, pair: VaePair
    ) -> None:
        self.brief, self.amounts, self.random = brief, amounts, random
        source, concept = brief.source, brief.concept
        self.extraction, self.residual = pair.extraction, pair.residual
        self.labels = source.labels(concept)
        self.tuning = PLAIN if amounts.scales else tuning_for(pair)
        leaps = self.tuning.varied_leaps
        gait = Gait([source.pitches], leaps=leaps) if leaps else None
        self.decoder = Decoder(concept, source.view, brief.repeats, random, gait=gait)
        if self.tuning.restlessness and not brief.moves:
            # The shorter the notes, the less the network wants to split them.
            busy = min(len(source.onsets) / source.grid.beats / 2, 1)
            nats = self.tuning.restlessness * (1 + 1.4 * busy**3)
            brief.wishes.discourage(source.symbols[: source.onsets[-1] + 1], nats)
        self.rest = source.encode(self.residual, source.view, concept, rest=True)
        if brief.moves:
            self.own = source.encode(self.extraction, source.view, concept, rest=False)

    def distinct(self, n: int, *, transposed: bool = False) -> list[tuple[Ints, Change]]:
        """Up to `n` variations. With `transposed`, a mere transposition counts as one.

        If a concept that is only learned slips in too many, the closest of those make up the rest.
        """
        identities = (lambda rows: (row.tobytes() for row in rows)) if transposed else _identities
        seen = set(identities(self.brief.source.symbols[None]))
        found: list[tuple[Ints, Change]] = []
        slipped: list[tuple[int, tuple[Ints, Change]]] = []
        beats = self.brief.source.grid.beats
        # Few notes, or only splits and merges, give more duplicates. Spare rows cost little.
        spare = min(48 // len(self.brief.source.onsets) + 4 * bool(self.tuning.restlessness), 8)
        spare = min(spare, _RETRY_BEATS // beats)
        for attempt, widening in enumerate(_ROUNDS):
            growth = min(2**attempt, max(_RETRY_BEATS // beats, 1))
            wanted = (n - len(found) + spare + 2 * bool(attempt)) * growth
            for rows in row_batches(wanted, beats):
                extra, heat = (0, 1) if self.amounts.scales or slipped else widening
                symbols, distances = self._draw(rows, extra, heat)
                shares = changed_share(self.brief.source.symbols, symbols)
                drawn = list(enumerate(identities(symbols)))
                if extra:  # These went further than was asked, so the least changed come first.
                    drawn = [drawn[row] for row in shares.argsort(kind="stable")]
                for row, identity in drawn:
                    if identity not in seen and self._moved(symbols[row]):
                        seen.add(identity)
                        variation = symbols[row], Change(float(shares[row]), *distances[row])
                        if slips := self.slips(symbols[row]):
                            slipped.append((slips, variation))
                        else:
                            found.append(variation)
                    if len(found) == n:
                        return found
        slipped.sort(key=lambda item: item[0])
        return found + [variation for _, variation in slipped[: n - len(found)]]

    def slips(self, symbols: Ints) -> int:
        """How many labels of a concept that was to be kept are not the source's."""
        if self.brief.moves or self.brief.concept.exact:
            return 0
        words = self.brief.concept.words(symbols)
        return sum(a != b for a, b in zip(words, self._source_words, strict=True))

    @cached_property
    def _source_words(self) -> list[str]:
        return self.brief.concept.words(self.brief.source.symbols)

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
            wrap = self._leaning(self.tuning.label_lean)
            if brief.retimes:
                wrap = lambda _: Retiming(brief, rows)  # noqa: E731
            labels = self.decoder.labels(
                self.extraction, latents, cues, wishes, temperature=temperature, wrap=wrap
            )
        if brief.retimes:
            symbols = with_pitches(labels[:, brief.copies], brief.source.pitches)
            return tidy(symbols), distances.tolist()
        if amounts.rest is None:
            latents = turn(self.rest.mean, np.zeros((rows, len(brief.chosen))), np.zeros(1))
            temperature = 0
        else:
            latents = self._turned(self.rest, self.tuning.rest_blurs, amounts.rest + extra, rows)
            distances[:, 1] = self.rest.distance(latents.values)
        if brief.moves:
            latents = latents._replace(blur=np.maximum(latents.blur, FOREIGN_BLUR))
        wrap = self._leaning(self.tuning.melody_lean)
        wishes = [brief.wishes.toward_chords(brief.cues[:, CHORD], self.tuning.discords)]
        symbols = self.decoder.melodies(
            self.residual, latents, labels, cues, wishes, temperature=temperature, wrap=wrap
        )
        if brief.moves:  # No label has to hold, so repeats can simply be copied.
            symbols = symbols[:, brief.copies]
        return tidy(symbols), distances.tolist()

    def _leaning(self, lean: tuple[type[Lean], float] | None) -> Wrap | None:
        """A lean for a moving concept, which fades as the rest is asked to move too."""
        if not lean or not self.brief.moves:
            return None
        kind, nats = lean
        return partial(kind, brief=self.brief, nats=nats * (1 - (self.amounts.rest or 0)) ** 2)

    def _turned(
        self, posterior: Posterior, blurs: tuple[float, ...], amount: float, rows: int
    ) -> Latents:
        brief = self.brief
        if self.amounts.scales:
            scale = amount * brief.chosen[:, None]
            return Latents.sharp(posterior.widened(scale, self._noise(rows, posterior)))
        leeway = 0.3 * max(min(amount, 1 - amount), 0)
        spread = amount + self.random.uniform(-leeway, leeway, (rows, 1))
        if blurs:
            blur = blur_for(spread, blurs) * brief.chosen
        else:
            lots = self.random.random((rows, len(brief.chosen)))[:, brief.repeats.origin // 2]
            blur = 1.0 * (lots < FEWEST_BEATS + (1 - FEWEST_BEATS) * spread) * brief.chosen
        return turn(posterior.mean, blur, self._noise(rows, posterior))

    def _noise(self, rows: int, posterior: Posterior) -> Floats:
        noise = self.random.standard_normal((rows, *posterior.mean.shape))
        return noise[:, self.brief.repeats.origin]

    def _moved(self, symbols: Ints) -> bool:
        """Whether a concept that was to move did, and left some notes."""
        if not self.brief.moves:
            return True
        return bool(
            symbols.max() >= PITCH and (self.brief.concept.extract(symbols) != self.labels).any()
        )


def _identities(symbols: Ints) -> Iterator[bytes]:
    """Keys that are equal for melodies that are the same but for a transposition."""
    struck = symbols >= PITCH
    first = symbols[np.arange(len(symbols)), struck.argmax(1), None]
    return map(np.ndarray.tobytes, symbols + struck * (1000 - first))


def changed_share(source: Ints, symbols: Ints) -> Floats:
    """For each row, the share of notes that it and the source don't have in common."""
    both = np.concatenate([source[None], symbols])
    starts = np.where(both > HOLD, np.arange(len(source)), len(source))
    ends = np.full(starts.shape, len(source))
    ends[:, :-1] = np.minimum.accumulate(starts[:, :0:-1], 1)[:, ::-1]
    is_note = both >= PITCH
    common = (is_note & (both == source) & (ends == ends[0])).sum(1)
    counts = is_note.sum(1)
    return 1 - (common / np.maximum(counts, counts[0]))[1:]
