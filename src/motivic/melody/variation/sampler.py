"""Draws variations: adds noise to a source's latents, and decodes them under constraints."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from motivic.arrays import Floats, Ints
from motivic.concepts.conditioning import SCALE
from motivic.concepts.motifs import Motifs
from motivic.concepts.named import CONCEPTS
from motivic.concepts.repeats import Repeats
from motivic.concepts.symbols import HOLD, PITCH, merge_rests
from motivic.melody.decoding.constraints import Constraints
from motivic.melody.decoding.decoder import Sampling, batch_sizes, decode
from motivic.melody.source import Source
from motivic.melody.vae.extres import ExtRes
from motivic.melody.vae.hyperparameters import VariationSettings
from motivic.melody.vae.latents import Latents, Posterior, add_noise
from motivic.melody.vae.network import VaeConditioning
from motivic.melody.variation.biases import label_biases, melody_biases, pitch_biases
from motivic.melody.variation.ranking import changed_share, departure
from motivic.melody.variation.request import Request
from motivic.melody.variation.scope import Scope
from motivic.melody.variation.skeletons import SkeletonAsMelody
from motivic.music import Change

#: While there are too few variations, each round adds to the amount and scales the temperature.
_ROUNDS = ((0, 1), (0.1, 1), (0.3, 1.3), (0.6, 2), (1, 5), (1, 30), (1, 30))
#: Spare rows are drawn to choose among, while all the rows come to no more than this many beats.
_DRAW_BEATS = 2048
#: Later rounds draw more rows, up to this many beats.
_RETRY_BEATS = 512
#: Over this many beats, nearly every row has a note that leaves its motif, so none is drawn again.
_LONG_BEATS = 256


class Variation(NamedTuple):
    symbols: Ints
    change: Change
    #: How many labels of a kept concept are not the source's. Only a learned concept has any.
    wrong_labels: int = 0
    #: 1 if it changes much less than was asked for, and 2 if it changes only one note.
    slight: int = 0
    #: How many notes don't follow their motif.
    faults: int = 0
    #: See `ranking.departure`.
    departure: float = 0


class VariationSampler:
    def __init__(
        self,
        model: ExtRes,
        settings: VariationSettings,
        source: Source,
        request: Request,
        conditioning: Floats,
        constraints: Constraints,
        scope: Scope,
        motifs: Motifs | None,
        random: np.random.Generator,
    ) -> None:
        """Results are judged by how well they keep `motifs`, even if no constraint holds those."""
        self.model, self.settings, self.source, self.request = model, settings, source, request
        self.conditioning, self.constraints = conditioning[None], constraints
        self.scope, self.motifs, self.random = scope, motifs, random
        self.ties = constraints.ties or Repeats.none(source.grid.beats)
        self.labels = source.labels(model.concept)

    def distinct(
        self, n: int, taken: Sequence[Variation] = (), rounds: int | None = None
    ) -> list[Variation]:
        """Up to `n` variations that differ from the source, from `taken` and from each other.

        If too few are free of faults, or keep a learned concept exactly, the best of the others
        make up the number. With a limit of `rounds`, those that change only one note never do.
        """
        request, source, beats = self.request, self.source.symbols, self.source.grid.beats
        seen = set(self._identities(np.array([source, *(each.symbols for each in taken)])))
        found: list[Variation] = []
        flawed: list[Variation] = []
        if request.allows_source and not (request.amount or taken):
            found.append(Variation(source, Change(0, 0, 0)))
        is_long = self.scope.varied.sum() >= _LONG_BEATS
        for attempt, widening in enumerate(_ROUNDS[:rounds]):
            missing = n - len(found)
            usable = sum(not (each.wrong_labels or each.slight) for each in flawed)
            if missing <= (usable if attempt > 1 or is_long else 0):
                break
            count = max(missing, min(self.settings.draws * missing, _DRAW_BEATS // beats))
            count = max(count, min(3 * n << attempt, _RETRY_BEATS // beats) * bool(attempt))
            as_asked = request.scales_covariance or any(each.wrong_labels for each in flawed)
            extra_amount, warming = (0, 1) if as_asked else widening
            sound: list[Variation] = []
            for rows in batch_sizes(count, beats):
                drawn = self._draw(rows, extra_amount, warming)
                for each in self._judged(*drawn, seen):
                    is_flawed = each.wrong_labels or each.slight or each.faults
                    (flawed if is_flawed else sound).append(each)
            if extra_amount:  # These went further than was asked, so the least changed are taken.
                sound = sorted(sound, key=attrgetter("change"))[: 2 * missing]
            found += sound[:missing] if request.scales_covariance else _spread(sound, missing)
        flawed = [each for each in flawed if rounds is None or each.slight < 2]
        flawed.sort(key=attrgetter("wrong_labels", "slight", "faults", "departure"))
        return found + flawed[: n - len(found)]

    def _judged(self, symbols: Ints, distances: Floats, seen: set[bytes]) -> Iterator[Variation]:
        """The valid rows that have not been `seen`, which they are added to."""
        source, free = self.source, self.scope.free
        shares = changed_share(source.symbols, symbols, free)
        changes = np.column_stack([shares, distances]).tolist()
        scale, motifs = source.conditioning[:, SCALE] > 0, self.motifs
        departures = departure(source.grid, symbols, scale, self.constraints.harmony).tolist()
        faults = motifs.broken(symbols).tolist() if motifs else [0] * len(symbols)
        differs = symbols != source.symbols
        new = np.maximum((differs & (symbols >= PITCH)).sum(1), differs[:, source.onsets].sum(1))
        least = self.request.amount * self.settings.least_change * free[source.onsets].sum()
        slight = (np.where(new < 2, 2, new < least) * (not self.request.scales_covariance)).tolist()
        for row, identity in enumerate(self._identities(symbols)):
            if identity not in seen and self._is_valid(symbols[row]):
                seen.add(identity)
                scores = self._wrong_labels(symbols[row]), slight[row], faults[row], departures[row]
                yield Variation(symbols[row], Change(*changes[row]), *scores)

    def _draw(self, rows: int, extra_amount: float, warming: float) -> tuple[Ints, Floats]:
        """Some melodies, and the Mahalanobis distance of each in both latent spaces."""
        model, request, settings = self.model, self.request, self.settings
        given, sampling = (
            (self.conditioning, [self.constraints]),
            Sampling(self.random, settings.temperature * warming),
        )
        labels, distances = self.labels[None], np.zeros((rows, 2))
        if request.concept_amount is not None:
            posterior, amount = self._concept_posterior, request.concept_amount + extra_amount
            latents = self._noisy(posterior, settings.concept_noise, amount, rows)
            distances[:, 0] = posterior.distance(latents.values)
            if request.keeps_rests(model.concept):
                symbols = self._on_own_rhythm(latents, sampling)
                if request.residual_amount is None:
                    return symbols, distances
                labels = model.concept.extract(symbols)
            else:
                biases = label_biases(model, self.constraints, request, settings)
                cooled = sampling._replace(temperature=settings.label_temperature * warming)
                labels = model.decode_labels(latents, *given, biases, cooled)
        if request.keeps_pitches:
            symbols = self._with_repeats(labels)
            symbols[symbols >= PITCH] = np.tile(PITCH + self.source.pitches, rows)
            return merge_rests(symbols), distances

        posterior = self._residual_posterior
        if request.residual_amount is None:
            latents = Latents.noiseless(posterior.mean[None].repeat(rows, 0))
            sampling = sampling._replace(temperature=0)
        else:
            amount = request.residual_amount + extra_amount
            latents = self._noisy(posterior, settings.residual_noise, amount, rows)
            distances[:, 1] = posterior.distance(latents.values)
        symbols = model.decode_melodies(
            latents.at_least(settings.mismatch) if request.changes_concept else latents,
            labels,
            *given,
            melody_biases(model, self.constraints, request, settings),
            sampling,
        )
        if request.changes_concept:  # No label has to hold, so repeats can simply be copied.
            symbols = self._with_repeats(symbols)
        return merge_rests(symbols), distances

    def _on_own_rhythm(self, latents: Latents, sampling: Sampling) -> Ints:
        """Melodies with new skeletons, and the source's onsets and rests."""
        source, rhythm, tokens = self.source, CONCEPTS["rhythm"], self.model.window.tokens
        model = SkeletonAsMelody(
            self.model.extraction, -self.settings.new_repeats * (self.labels != HOLD)
        )
        groups, no_labels = np.zeros(len(latents.values), np.int64), 0 * source.symbols[None]
        given = VaeConditioning(latents, no_labels, self.conditioning, groups, tokens)
        constraints = self.constraints.keeping(rhythm, source.labels(rhythm)[None])
        biases = pitch_biases(self.settings)
        return decode(model, given, [constraints], biases, sampling)

    def _noisy(
        self, posterior: Posterior, levels: tuple[float, ...], amount: float, rows: int
    ) -> Latents:
        """Latents at an amount from the posterior's mean. Tied beats share their noise."""
        origin, random = self.ties.origin, self.random

        def noise() -> Floats:
            return random.standard_normal((rows, *posterior.mean.shape))[:, origin]

        if self.request.scales_covariance:
            return Latents.noiseless(posterior.sample(noise(), amount * self.scope.varied[:, None]))
        jitter = 0.3 * max(min(amount, 1 - amount), 0)
        amounts = amount + random.uniform(-jitter, jitter, (rows, 1))
        level = np.interp(amounts, np.arange(len(levels)) / (len(levels) - 1), levels)
        level = level * self.scope.varied
        return Latents(add_noise(posterior.mean, level, noise()), level)

    def _with_repeats(self, rows: Ints) -> Ints:
        """Each tied slot that is not locked takes what its first occurrence has."""
        locked = self.constraints.locked
        return rows[:, np.where(locked, np.arange(len(locked)), self.ties.slots)]

    def _identities(self, symbols: Ints) -> Iterator[bytes]:
        """Keys that are equal for the same onsets and pitches, however long the notes are.

        They are also equal for transpositions, unless those count as variations.
        """
        is_note = symbols >= PITCH
        if not self.request.allows_transposition:
            symbols = symbols + 1000 - symbols[np.arange(len(symbols)), is_note.argmax(1), None]
        return map(np.ndarray.tobytes, symbols * is_note)

    def _is_valid(self, symbols: Ints) -> bool:
        """Whether a written bar is alike on each pass, and a concept that was to change did."""
        if (repeats := self.source.written_repeats).runs:
            alike = self.source.symbols == self.source.symbols[repeats.slots]
            if (symbols != symbols[repeats.slots])[alike].any():
                return False
        if not self.request.changes_concept:
            return True
        labels = self.model.concept.extract(symbols)
        return bool(symbols.max() >= PITCH and (labels != self.labels).any())

    def _wrong_labels(self, symbols: Ints) -> int:
        if self.request.changes_concept or self.model.concept.exact:
            return 0
        words = self.model.concept.words(symbols)
        return sum(a != b for a, b in zip(words, self._source_words, strict=True))

    @cached_property
    def _source_words(self) -> list[str]:
        return self.model.concept.words(self.source.symbols)

    @cached_property
    def _concept_posterior(self) -> Posterior:
        return self.model.encode([self.source], "extraction")[0]

    @cached_property
    def _residual_posterior(self) -> Posterior:
        return self.model.encode([self.source], "residual")[0]


def _spread(variations: list[Variation], n: int) -> list[Variation]:
    """Divide some variations into `n` parts by how much they change, and take the best of each."""
    ordered = sorted(variations, key=attrgetter("change"))
    parts = min(n, len(ordered))
    edges = [len(ordered) * part // max(parts, 1) for part in range(parts + 1)]
    return [
        min(ordered[start:stop], key=attrgetter("departure")) for start, stop in pairwise(edges)
    ]
