"""Measures each mode of `vary` on eight-bar passages: detectability, motifs, rests and chords."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from motivic import remarks
from motivic.evaluation.language.detectability import detectability
from motivic.evaluation.melody import structure
from motivic.evaluation.melody.naturalness import IntervalTrigrams
from motivic.evaluation.melody.phrases import choose_phrases
from motivic.melody.vary import vary
from motivic.music import Tune

MODES: dict[str, dict[str, Any]] = {
    f"{verb} {name}": {verb: name}
    for verb in ("keep", "change")
    for name in ("rhythm", "contour", "skeleton", "pitches")
    if (verb, name) != ("change", "pitches")
}
#: So that a long song doesn't outweigh the rest.
_PER_TUNE = 3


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


def varied(sources: Sequence[Passage], **options: Any) -> list[tuple[Passage, Tune]]:
    """Each passage with one of its eight variations, taking every rank in turn."""
    with remarks.collect():
        made = ((each, vary(each.tune, seed=seed, **options)) for seed, each in enumerate(sources))
        return [(each, new[i % len(new)]) for i, (each, new) in enumerate(made) if new]


def naturalness(
    pairs: Sequence[tuple[Passage, Tune]], trigrams: IntervalTrigrams
) -> dict[str, float]:
    real, made = [each.tune for each, _ in pairs], [tune for _, tune in pairs]
    ours = trigrams.measure(made)
    row = {
        "detectability": detectability(real, made, [each.group for each, _ in pairs]),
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
    return _shares(cases)


def harmony(tunes: Sequence[Tune]) -> dict[str, float]:
    """How some tunes suit their chord symbols."""
    measures: dict[str, Callable[[Tune], Iterable[bool]]] = {
        "pushed chord tones": structure.pushed_chord_tones,
        "long chord tones": structure.long_chord_tones,
        "contradictions": structure.contradictions,
    }
    return _shares({name: [c for t in tunes for c in f(t)] for name, f in measures.items()})


def _shares(cases: Mapping[str, Sequence[float]]) -> dict[str, float]:
    return {name: fmean(values) for name, values in cases.items() if values}
