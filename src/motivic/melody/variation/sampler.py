"""Draws variations: adds noise to a source's latents, and decodes them under constraints."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from motivic.arrays import Bools, Floats, Ints
from motivic.concepts.repeats import Repeats
from motivic.concepts.symbols import HOLD, PITCH, merge_rests
from motivic.melody.decoding.constraints import Constraints
from motivic.melody.decoding.decoder import Sampling, batch_sizes
from motivic.melody.source import Source
from motivic.melody.vae.extres import ExtRes
from motivic.melody.vae.hyperparameters import MISMATCH_NOISE_LEVEL, TEMPERATURE, VariationSettings
from motivic.melody.vae.latents import Latents, Posterior, add_noise
from motivic.melody.variation.biases import label_biases, melody_biases
from motivic.melody.variation.request import Request
from motivic.music import Change

#: While there are too few variations, each round adds to the amount and scales the temperature.
_ROUNDS = ((0, 1), (0.05, 1), (0.15, 1), (0.3, 1), (0.6, 1.3), (1, 2), (1, 5), (1, 30), (1, 30))
#: Each round also doubles the rows, until their tunes would come to this many beats.
_RETRY_BEATS = 256
#: Where the amount chooses beats: the share that vary at an amount of 0.
_FEWEST_BEATS = 0.2


class Variation(NamedTuple):
    symbols: Ints
    change: Change
    #: How many labels of a kept concept are not the source's. Only a learned concept has any.
    wrong_labels: int


class VariationSampler:
    def __init__(
        self,
        model: ExtRes,
        settings: VariationSettings,
        source: Source,
        request: Request,
        conditioning: Floats,
        constraints: Constraints,
        varied: Bools,
        random: np.random.Generator,
    ) -> None:
        self.model, self.settings, self.source, self.request = model, settings, source, request
        self.conditioning, self.constraints = conditioning[None], constraints
        self.varied, self.random = varied, random
        self.ties = constraints.ties or Repeats.none(len(varied))
        self.labels = source.labels(model.concept)

    def distinct(self, n: int) -> list[Variation]:
        """Up to `n` variations that differ from the source and from each other.

        If too few keep a learned concept exactly, the closest of the others make up the number.
        """
        seen = set(self._identities(self.source.symbols[None]))
        found: list[Variation] = []
        inexact: list[Variation] = []
        beats = self.source.grid.beats
        # Few notes, or only splits and merges, give more duplicates. Spare rows cost little.
        spare = 48 // len(self.source.onsets) + 4 * bool(self.settings.copy_penalty)
        spare = min(spare, 8, _RETRY_BEATS // beats)
        for attempt, widening in enumerate(_ROUNDS):
            growth = min(2**attempt, max(_RETRY_BEATS // beats, 1))
            for rows in batch_sizes((n - len(found) + spare + 2 * bool(attempt)) * growth, beats):
                extra_amount, temperature_scale = (
                    (0, 1) if self.request.scales_covariance or inexact else widening
                )
                symbols, distances = self._draw(rows, extra_amount, TEMPERATURE * temperature_scale)
                shares = changed_share(self.source.symbols, symbols)
                identities = [*self._identities(symbols)]
                # Rows that went further than was asked are taken least changed first.
                for row in shares.argsort(kind="stable").tolist() if extra_amount else range(rows):
                    if identities[row] in seen or not self._is_valid(symbols[row]):
                        continue
                    seen.add(identities[row])
                    change = Change(float(shares[row]), *distances[row])
                    variation = Variation(symbols[row], change, self._wrong_labels(symbols[row]))
                    (inexact if variation.wrong_labels else found).append(variation)
                    if len(found) == n:
                        return found
        return found + sorted(inexact, key=lambda each: each.wrong_labels)[: n - len(found)]

    def _draw(
        self, rows: int, extra_amount: float, temperature: float
    ) -> tuple[Ints, list[list[float]]]:
        """Some melodies, and the Mahalanobis distance of each in both latent spaces."""
        model, request, settings = self.model, self.request, self.settings
        given = self.conditioning, [self.constraints]
        labels, distances = self.labels[None], np.zeros((rows, 2))
        if request.concept_amount is not None:
            posterior, amount = self._concept_posterior, request.concept_amount + extra_amount
            latents = self._noisy(posterior, settings.concept_noise, amount, rows)
            distances[:, 0] = posterior.distance(latents.values)
            biases = label_biases(model, self.constraints, request, settings)
            labels = model.decode_labels(
                latents, *given, biases, Sampling(self.random, temperature)
            )
        if request.keeps_pitches:
            symbols = self._with_repeats(labels)
            symbols[symbols >= PITCH] = np.tile(PITCH + self.source.pitches, rows)
            return merge_rests(symbols), distances.tolist()

        posterior = self._residual_posterior
        if request.residual_amount is None:
            latents, temperature = Latents.noiseless(posterior.mean[None].repeat(rows, 0)), 0
        else:
            amount = request.residual_amount + extra_amount
            latents = self._noisy(posterior, settings.residual_noise, amount, rows)
            distances[:, 1] = posterior.distance(latents.values)
        symbols = model.decode_melodies(
            latents.at_least(MISMATCH_NOISE_LEVEL) if request.changes_concept else latents,
            labels,
            *given,
            melody_biases(self.constraints, request, settings),
            Sampling(self.random, temperature),
        )
        if request.changes_concept:  # No label has to hold, so repeats can simply be copied.
            symbols = self._with_repeats(symbols)
        return merge_rests(symbols), distances.tolist()

    def _noisy(
        self, posterior: Posterior, levels: tuple[float, ...], amount: float, rows: int
    ) -> Latents:
        """Latents at an amount from the posterior's mean. Tied beats share their noise."""
        origin, random = self.ties.origin, self.random

        def noise() -> Floats:
            return random.standard_normal((rows, *posterior.mean.shape))[:, origin]

        if self.request.scales_covariance:
            return Latents.noiseless(posterior.sample(noise(), amount * self.varied[:, None]))
        jitter = 0.3 * max(min(amount, 1 - amount), 0)
        amounts = amount + random.uniform(-jitter, jitter, (rows, 1))
        level: Floats
        if levels:
            level = np.interp(amounts, np.arange(len(levels)) / (len(levels) - 1), levels)
        else:  # Whole pairs of beats are replaced, each with a probability set by the amount.
            draws = random.random((rows, len(origin)))[:, origin // 2]
            level = 1.0 * (draws < _FEWEST_BEATS + (1 - _FEWEST_BEATS) * amounts)
        level = level * self.varied
        return Latents(add_noise(posterior.mean, level, noise()), level)

    def _with_repeats(self, rows: Ints) -> Ints:
        """Each tied slot that is not locked takes what its first occurrence has."""
        locked = self.constraints.locked
        return rows[:, np.where(locked, np.arange(len(locked)), self.ties.slots)]

    def _identities(self, symbols: Ints) -> Iterator[bytes]:
        """Keys that are equal for the same melody, in any transposition unless those count."""
        if not self.request.allows_transposition:
            is_note = symbols >= PITCH
            first = symbols[np.arange(len(symbols)), is_note.argmax(1), None]
            symbols = symbols + is_note * (1000 - first)
        return map(np.ndarray.tobytes, symbols)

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
