"""Measures what a user gets from `vary`, `blend`, `sample` and `reconstruct`, by default."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from statistics import fmean
from typing import Any

import numpy as np

from motivic.concepts.concept import Concept
from motivic.errors import RequestError
from motivic.evaluation.intervals import bootstrap, mean
from motivic.evaluation.melody import likeness
from motivic.evaluation.melody.copying import copy_rates
from motivic.evaluation.melody.heldout import HeldOut
from motivic.evaluation.melody.naturalness import IntervalTrigrams, in_key_share, nudged
from motivic.evaluation.melody.phrases import choose_phrases, partners, shuffled
from motivic.evaluation.results import Table
from motivic.melody.blend import blend
from motivic.melody.reconstruct import reconstructed_notes
from motivic.melody.sample import sample
from motivic.melody.vary import vary
from motivic.music import Meter, Tune
from motivic.runtime.folder import Folder

_AMOUNTS = (0.1, 0.25, 0.5, 0.75, 1)
#: The share of notes that random changes move: about what a default variation does.
_RANDOM_CHANGE_SHARE = 0.4

#: The rows that no model has a part in.
REFERENCE_ROWS = {"real phrases", "random in-key changes", "held-out phrases"}

#: Some real phrases, and the melodies generated from them.
_Results = Sequence[tuple[Sequence[Tune], Sequence[Tune]]]


class Features:
    """Gathers tables on four-bar phrases, of which `size` are taken in all."""

    def __init__(
        self, held_out: HeldOut, model: Folder, size: int, random: np.random.Generator
    ) -> None:
        self.held_out, self.model, self.size, self.random = held_out, model, size, random
        each = -(-size // len(held_out.corpora))
        corpora = {name: choose_phrases(t, 4, each, random) for name, t in held_out.corpora.items()}
        self.corpora = {name: phrases for name, phrases in corpora.items() if phrases}
        self.phrases = shuffled(list(chain(*self.corpora.values())), random)
        if not self.phrases:
            raise RequestError("the held-out tunes have no four-bar phrase of eight notes or more")
        self.pairs = {name: partners(phrases, random) for name, phrases in self.corpora.items()}
        self.trigrams = IntervalTrigrams(piece.pitches for piece in held_out.reference)
        self.tables: dict[str, Table] = defaultdict(dict)
        self.common = [p for p in self.phrases if p.meter == Meter()] or self.phrases
        self._copy_candidates = {"held-out phrases": self.phrases}

        self._naturalness("real phrases", [(group, group) for group in _in_eights(self.phrases)])
        changed = [
            ([p], [nudged(p, _RANDOM_CHANGE_SHARE, random) for _ in range(8)]) for p in self.phrases
        ]
        self._naturalness("random in-key changes", changed)
        self._whole_tunes = {
            name: shuffled(tunes, random)[: size // 4 + 1]
            for name, tunes in held_out.corpora.items()
        }
        self._first_seed = self._seed()

    def measure(self, concept: Concept) -> None:
        """Every concept has the same tunes and the same seeds, whichever others are measured."""
        self.random = np.random.default_rng(self._first_seed)
        for verb in ("keep", "change"):
            row = f"{verb} {concept.name}"
            results = {name: self._varied(p, **{verb: concept}) for name, p in self.corpora.items()}
            self._by_corpus(row, results)
            self.tables["notes changed at amount"][row] = {
                f"{amount:g}": mean(
                    (variation.title, variation.change.share)
                    for _, variations in self._varied(
                        self._subset(), amount=amount, **{verb: concept}
                    )
                    for variation in variations
                    if variation.change
                )
                for amount in _AMOUNTS
            }
        self._changed_concept(concept)
        self._blends(concept)
        self._note_f1(concept)
        count = min(2 * self.size, 1000)
        samples = sample(n=count, concept=concept, seed=self._seed(), model=self.model)
        self._copy_candidates[f"samples, {concept.name} first"] = samples
        self._naturalness(f"samples, {concept.name} first", [([], g) for g in _in_eights(samples)])

    def finish(self) -> dict[str, Table]:
        if self.held_out.learned:
            self.tables["copies of training bars"] = {
                name: {"phrases": len(self._copy_candidates[name]), "copied": rate}
                for name, rate in copy_rates(self._copy_candidates, self.held_out.reference).items()
            }
        return {
            title: {
                row: {column: value for column, value in cells.items() if not math.isnan(value)}
                for row, cells in table.items()
            }
            for title, table in self.tables.items()
        }

    def _seed(self) -> int:
        return int(self.random.integers(2**32))

    def _subset(self) -> list[Tune]:
        return self.phrases[: -(-self.size // 3)]

    def _varied(self, phrases: Sequence[Tune], **options: Any) -> _Results:
        return [([p], vary(p, seed=self._seed(), model=self.model, **options)) for p in phrases]

    def _compare(self, results: _Results) -> dict[str, float]:
        """The cost is relative to the sources or, for samples, to the real phrases in 4/4."""
        if not (groups := [(real, new) for real, new in results if new]):
            return {}
        if not any(real for real, _ in groups):
            groups += [([phrase], []) for phrase in self.common]
        # Each group of samples counts as a tune.
        tunes = [real[0].title if real else index for index, (real, _) in enumerate(groups)]
        totals = [(self._totals(new), self._totals(real)) for real, new in groups]

        def sums(measure: int) -> Iterator[tuple[str | int, Sequence[float]]]:
            for tune, ((ours, count), (theirs, real_count)) in zip(tunes, totals, strict=True):
                yield tune, (ours[measure], count, theirs[measure], real_count)

        in_key = (
            (tune, (in_key_share([each]) * len(each.notes), len(each.notes)))
            for tune, (_, new) in zip(tunes, groups, strict=True)
            for each in new
            if each.notes
        )
        return {
            "cost": bootstrap(sums(0), lambda a, b, c, d: (a / b) / (c / d)),
            "repeats": bootstrap(sums(1), lambda a, b, *_: a / b),
            "leaps": bootstrap(sums(2), lambda a, b, *_: a / b),
            "in key": bootstrap(in_key, np.divide),
        }

    def _totals(self, tunes: Sequence[Tune]) -> tuple[list[float], int]:
        """The sum of each of the trigram model's measures, and the number of intervals."""
        count = sum(len(tune.notes[1:]) for tune in tunes)
        return [count * each for each in self.trigrams.measure(tunes)] if count else [0] * 3, count

    def _naturalness(
        self, row: str, results: _Results, sets: Iterable[Sequence[Tune]] = ()
    ) -> None:
        sets = sets or (new for _, new in results)
        spread = mean(
            (tunes[0].title or index, likeness.diversity(tunes))
            for index, tunes in enumerate(sets)
            if len(tunes) > 1
        )
        self.tables["naturalness"][row] = self._compare(results) | {"diversity": spread}

    def _by_corpus(
        self, row: str, results: dict[str, _Results], sets: Iterable[Sequence[Tune]] = ()
    ) -> None:
        self._naturalness(row, list(chain(*results.values())), sets)
        compared = {name: self._compare(found) for name, found in results.items()}
        self.tables["cost by corpus"][row] = {n: c["cost"] for n, c in compared.items() if c}

    def _changed_concept(self, concept: Concept) -> None:
        """The baseline moves the residual by an amount of 1, which samples it from the prior."""
        own = self._varied(self._subset(), change=concept)
        unrelated = self._varied(self._subset(), concept=concept, amount=(0.5, 1))
        distance = likeness.RESIDUAL_DISTANCES.get(
            concept.name, lambda a, b: 1 - likeness.note_f1(a, b)
        )

        def moved(source: Tune, variation: Tune) -> float:
            labels = list(zip(concept.of(source), concept.of(variation), strict=False))
            return fmean([a != b for a, b in labels if (a, b) != ("_", "_")] or [0])

        self.tables["a changed concept"][concept.name] = {
            "labels changed": mean((p.title, moved(p, v)) for (p,), new in own for v in new),
            "rest's distance": mean((p.title, distance(p, v)) for (p,), new in own for v in new),
            "if unrelated": mean((p.title, distance(p, v)) for (p,), new in unrelated for v in new),
        }

    def _blends(self, concept: Concept) -> None:
        by_corpus = {
            name: [blend(*p, concept=concept, seed=self._seed(), model=self.model) for p in pairs]
            for name, pairs in self.pairs.items()
        }
        if not (grids := list(chain(*by_corpus.values()))):
            return
        centres: dict[str, _Results] = {
            name: [([g[0][0], g[4][4]], [g[2][2]]) for g in found]
            for name, found in by_corpus.items()
        }
        inner = [[cell for row in grid[1:4] for cell in row[1:4]] for grid in grids]
        self._by_corpus(f"centre of a {concept.name} blend", centres, inner)

        def new(*cells: tuple[int, int]) -> float:
            results = ((g[0][0], g[4][4], g[r][c].notes) for g in grids for r, c in cells)
            return mean((a.title, notes not in (a.notes, b.notes)) for a, b, notes in results)

        self.tables["blends"][concept.name] = {
            "backward steps": mean(
                (g[0][0].title, likeness.backward_steps([g[i][i] for i in range(5)]) / 4)
                for g in grids
            ),
            "notes at the centre": mean(
                (g[0][0].title, 2 * len(g[2][2].notes) / len(g[0][0].notes + g[4][4].notes))
                for g in grids
            ),
            "new centres": new((2, 2)),
            "new corners": new((0, 4), (4, 0)),
        }

    def _note_f1(self, concept: Concept) -> None:
        """Reconstruction is measured on whole tunes, since a few phrases could be easy ones."""
        scores: dict[str, list[float]] = defaultdict(list)
        for name, tunes in self._whole_tunes.items():
            for tune in tunes:
                again = replace(tune, notes=reconstructed_notes(tune, concept, self.model))
                score = likeness.note_f1(tune, again)
                meter = str(tune.meter) if len(tune.meters) == 1 else "changing"
                for row in ("all tunes", f"corpus {name}", f"meter {meter}"):
                    scores[row].append(score)
        for row in sorted(scores):
            cells = self.tables["note F1"].setdefault(row, {"tunes": len(scores[row])})
            cells[concept.name] = mean(enumerate(scores[row]))


def _in_eights(tunes: Sequence[Tune]) -> list[Sequence[Tune]]:
    return [tunes[first : first + 8] for first in range(0, len(tunes), 8)]
