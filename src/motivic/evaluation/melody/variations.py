"""Measures each mode of `vary` on eight-bar passages: detectability, motifs, rests and chords."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import starmap
from operator import attrgetter
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from motivic import remarks
from motivic.evaluation.language.baselines import TrigramWalk
from motivic.evaluation.language.detectability import detectability
from motivic.evaluation.melody import structure
from motivic.evaluation.melody.likeness import RESIDUAL_DISTANCES
from motivic.evaluation.melody.naturalness import IntervalTrigrams, nudged
from motivic.evaluation.melody.phrases import choose_phrases
from motivic.evaluation.results import Table
from motivic.melody.variation.request import DEFAULT_AMOUNT, Request
from motivic.melody.vary import variations, vary
from motivic.music import Tune

MODES: dict[str, dict[str, Any]] = {
    f"{verb} {name}": {verb: name}
    for verb in ("keep", "change")
    for name in ("rhythm", "contour", "skeleton", "pitches")
    if (verb, name) != ("change", "pitches")
}
#: So that a long song doesn't outweigh the rest.
_PER_TUNE = 3
_FEWEST_FOR_FOREST = 100
#: The other modes are slower, so their ablations take this part of the passages.
_SLOWER = 4
_AMOUNTS = (0.1, 0.25, DEFAULT_AMOUNT, 0.75, 1)


class Passage(NamedTuple):
    tune: Tune
    #: Numbers the whole tune that it is from.
    group: int


def passages(
    corpora: Mapping[str, Sequence[Tune]], most: int, random: np.random.Generator
) -> list[Passage]:
    """Up to `most` eight-bar passages, in random order."""
    tunes = (tune for each in corpora.values() for tune in each)
    found = [
        Passage(passage, group)
        for group, tune in enumerate(tunes)
        for passage in choose_phrases([tune], 8, _PER_TUNE, random)
    ]
    return [found[index] for index in random.permutation(len(found))[:most]]


def varied(sources: Sequence[Passage], mode: str, **overrides: Any) -> list[tuple[Passage, Tune]]:
    """Each passage with one of its eight default variations, taking every rank in turn.

    `overrides` replace fields of the `VariationSettings`, or with `ties_motifs` of the request.
    """
    request = Request.parse(**MODES[mode], ties_motifs=overrides.pop("ties_motifs", True))
    pairs = []
    with remarks.collect():
        for seed, each in enumerate(sources):
            if made := variations(
                each.tune, request, 8, np.random.default_rng(seed), None, overrides
            ):
                pairs.append((each, sorted(made, key=attrgetter("change"))[seed % len(made)]))
    return pairs


def naturalness(
    pairs: Sequence[tuple[Passage, Tune]], trigrams: IntervalTrigrams
) -> dict[str, float]:
    real, made = [each.tune for each, _ in pairs], [tune for _, tune in pairs]
    ours = trigrams.measure(made)
    row = {}
    if len(pairs) >= _FEWEST_FOR_FOREST:
        row["detectability"] = detectability(real, made, [each.group for each, _ in pairs])
    row |= {
        "cost": ours.cost / trigrams.measure(real).cost,
        "repeats": ours.repeats,
        "leaps": ours.leaps,
    }
    return row | _shares({"changed": [tune.change.share for tune in made if tune.change]})


def kept(pairs: Sequence[tuple[Passage, Tune]]) -> dict[str, float]:
    """What the variations keep of their sources. A measure with no cases is left out."""
    cases: dict[str, list[bool]] = defaultdict(list)
    for (source, _), variation in pairs:
        for kind, alike in structure.motifs_kept(source, variation):
            cases[kind].append(alike)
        cases["breaths"] += structure.breaths_kept(source, variation)
        cases["silent bars"] += structure.bars_silenced(source, variation)
        cases["stresses"] += structure.stresses_kept(source, variation)
    return _shares(cases)


def harmony(tunes: Sequence[Tune]) -> dict[str, float]:
    """How some tunes suit their chord symbols."""
    measures: dict[str, Callable[[Tune], Iterable[bool]]] = {
        "pushed chord tones": structure.pushed_chord_tones,
        "on the beat": structure.chord_tones_on_beats,
        "long chord tones": structure.long_chord_tones,
        "contradictions": structure.contradictions,
    }
    return _shares({name: [c for t in tunes for c in f(t)] for name, f in measures.items()})


def _shares(cases: Mapping[str, Sequence[float]]) -> dict[str, float]:
    return {name: fmean(values) for name, values in cases.items() if values}


def naturalness_tables(
    sources: Sequence[Passage], training: Sequence[Tune], random: np.random.Generator
) -> dict[str, Table]:
    """Each mode beside two baselines, and what each keeps of its source."""
    trigrams, walk = _trigrams(training), TrigramWalk(training)
    real = trigrams.measure(each.tune for each in sources)
    rows = {"real passages": {"repeats": real.repeats, "leaps": real.leaps}}
    baselines = {
        "trigram walk": [(each, walk.redrawn(each.tune, 2, random)) for each in sources],
        "random in-key changes": [(each, nudged(each.tune, 0.4, random)) for each in sources],
    }
    rows |= {name: naturalness(pairs, trigrams) for name, pairs in baselines.items()}
    made = {mode: varied(sources, mode) for mode in MODES}
    rows |= {mode: naturalness(pairs, trigrams) for mode, pairs in made.items()}
    return {"eight bars": rows, "kept": {mode: kept(pairs) for mode, pairs in made.items()}}


def chord_table(sources: Sequence[Passage]) -> Table:
    """How all eight variations of each passage suit its chord symbols."""
    tunes = [each.tune for each in sources]
    made = {mode: [new for _, new in _all_of(tunes, **each)] for mode, each in MODES.items()}
    return {name: harmony(each) for name, each in ({"real passages": tunes} | made).items()}


def amount_tables(sources: Sequence[Passage]) -> dict[str, Table]:
    """The share of notes that each amount changes, and how far a changed concept's residual is."""
    tunes, amounts, residuals = [each.tune for each in sources], {}, {}
    for mode, options in MODES.items():
        made = {amount: _all_of(tunes, amount=amount, **options) for amount in _AMOUNTS}
        amounts[mode] = {
            f"{amount:g}": fmean(new.change.share for _, new in pairs if new.change)
            for amount, pairs in made.items()
        }
        if (concept := options.get("change")) is not None:
            unrelated = _all_of(tunes, concept=concept, amount=(DEFAULT_AMOUNT, 1))
            residuals[mode] = {
                name: fmean(starmap(RESIDUAL_DISTANCES[concept], pairs))
                for name, pairs in (("distance", made[DEFAULT_AMOUNT]), ("if unrelated", unrelated))
            }
    return {"notes changed": amounts, "the residual": residuals}


def ablation_table(
    sources: Sequence[Passage],
    training: Sequence[Tune],
    ablations: Mapping[str, Sequence[Mapping[str, Any]]],
) -> Table:
    """Each mode as it is shipped, and with each of its `ablations`, as `varied` takes them."""
    table, trigrams = {}, _trigrams(training)
    for mode, changes in ablations.items():
        for overrides in ({}, *changes):
            some = sources if mode == "keep rhythm" else sources[: -(-len(sources) // _SLOWER)]
            pairs = varied(some, mode, **overrides)
            row = naturalness(pairs, trigrams) | harmony([tune for _, tune in pairs])
            if distance := RESIDUAL_DISTANCES.get(MODES[mode].get("change", "")):
                row["residual"] = fmean(distance(each.tune, tune) for each, tune in pairs)
            table[", ".join([mode, *(f"{k}={v}" for k, v in overrides.items())])] = row
    return table


def _all_of(tunes: Sequence[Tune], **options: Any) -> list[tuple[Tune, Tune]]:
    with remarks.collect():
        return [(t, new) for seed, t in enumerate(tunes) for new in vary(t, seed=seed, **options)]


def _trigrams(tunes: Sequence[Tune]) -> IntervalTrigrams:
    return IntervalTrigrams([note.pitch for note in tune.notes] for tune in tunes)
