"""Measures `search` and `distance` beside other methods: the figures of docs/results/search.md.

    python recipes/search_results.py DATA runs/corpus --split test

DATA holds `pop909-structure`, for its phrase labels. Settings are chosen on validation alone.
"""

import argparse
import json
import re
from collections.abc import Callable, Sequence, Sized
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import chain
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple, TypeAlias

import numpy as np
from corpora import load_split

import motivic
from motivic.arrays import Bools, Floats, Ints
from motivic.concepts.named import CONCEPTS
from motivic.evaluation.melody.naturalness import nudged
from motivic.evaluation.melody.phrases import choose_phrases, shuffled
from motivic.evaluation.motifs import Phrase, average_precision, compare
from motivic.evaluation.results import Table, as_text
from motivic.melody.vae.model import Model
from motivic.music import Meter, Tune
from motivic.music.tune import ZERO
from motivic.similarity import lines
from motivic.similarity.bars import BarSymbols, bar_vectors
from motivic.similarity.collection import Collection

#: `search` lists this many passages, and the other tunes come last.
_RESULTS = 20
#: Gives the distance from a query to the nearest passage of each tune.
Method: TypeAlias = Callable[[Tune], Floats]


class Query(NamedTuple):
    tune: Tune
    #: For each tune, whether it is a right answer, and whether it counts at all.
    right: Bools
    listed: Bools


def alignment(concept: str | None, tunes: Sequence[Tune]) -> Method:
    def notes(tune: Tune) -> lines.Records:
        return lines.records(lines.digest(tune), CONCEPTS.get(concept or ""))

    each = [*map(notes, tunes)]
    melodies = Collection(np.concatenate(each), [*map(len, each)])

    def method(query: Tune) -> Floats:
        distances = np.ones(len(tunes))
        for found in melodies.nearest(notes(query), _RESULTS):
            distances[found.piece] = min(distances[found.piece], found.distance)
        return distances

    return method


def latents(concept: str, tunes: Sequence[Tune]) -> Method:
    """The squared distance of the latent means, bar by bar from each barline."""
    pair = Model.open().pair(concept)
    each = [bar_vectors(BarSymbols.of(tune), pair) for tune in tunes]
    each = [np.vstack([bars, np.full_like(bars[:1], 100)]) for bars in each]
    vectors, firsts = np.vstack(each), _firsts(each)
    squares = np.square(vectors).sum(1)

    def method(query: Tune) -> Floats:
        rows = bar_vectors(BarSymbols.of(query), pair)
        totals = sum(np.roll(squares - 2 * vectors @ row, -bar) for bar, row in enumerate(rows))
        return np.minimum.reduceat(totals, firsts)

    return method


def edit_distance(tunes: Sequence[Tune], *, rhythm: bool) -> Method:
    """Levenshtein's, of intervals, to any passage. `rhythm` adds that of the ratios of lengths."""

    def sequences(tune: Tune) -> list[Ints]:
        line = lines.line_of(tune)
        ratios = np.rint(4 * np.diff(np.log2(np.diff(line.start)))).astype(np.int64)
        return [np.diff(line.pitch), np.append(0, ratios)[: line.notes - 1]][: 1 + rhythm]

    each = [np.pad(sequences(tune), ((0, 0), (1, 0)), constant_values=999) for tune in tunes]
    text, firsts = np.hstack(each).astype(np.int16), _firsts([own.T for own in each])

    def method(query: Tune) -> Floats:
        places, gap = (1 + rhythm) * np.arange(text.shape[1], dtype=np.int32), 1 + rhythm
        row = 0 * places
        for symbols in np.array(sequences(query), np.int16).T:
            wrong = (text != symbols[:, None]).sum(0, np.int32)
            row = np.minimum(np.roll(row, 1) + wrong, row + gap)
            row = np.minimum.accumulate(row - places) + places
        return np.minimum.reduceat(row, firsts) * 1.0

    return method


def interval_counts(tunes: Sequence[Tune]) -> Method:
    """The difference in how often each interval comes, in a whole tune and in any order."""

    def shares(tune: Tune) -> Floats:
        intervals = np.diff([note.pitch for note in tune.notes]).clip(-12, 12) + 12
        return np.bincount(intervals, minlength=25) / max(len(intervals), 1)

    table = np.array([*map(shares, tunes)])
    return lambda query: abs(table - shares(query)).sum(1)


METHODS: dict[str, Callable[[Sequence[Tune]], Method]] = {
    "search": partial(alignment, None),
    **{f"search, {name}": partial(alignment, name) for name in CONCEPTS},
    "edit distance, intervals": partial(edit_distance, rhythm=False),
    "edit distance, intervals and rhythm": partial(edit_distance, rhythm=True),
    **{f"latents, {name}": partial(latents, name) for name in CONCEPTS},
    "interval counts": interval_counts,
}


def _firsts(parts: Sequence[Sized]) -> Ints:
    return np.cumsum([0, *map(len, parts[:-1])])


def retimed(tune: Tune, delay: int = 0, speed: int = 1) -> Tune:
    notes = (
        note._replace(start=note.start / speed + delay, duration=note.duration / speed)
        for note in tune.notes
    )
    return replace(tune, notes=tuple(notes), chords=(), written_pickup=False)


DISGUISES: dict[str, Callable[[Tune], Tune]] = {
    "as written": retimed,
    "two beats later": partial(retimed, delay=2),
    "double time": partial(retimed, speed=2),
    "in 2/4": lambda tune: replace(retimed(tune), meters=((ZERO, Meter(2, 4)),)),
}


def retrieval(tunes: Sequence[Tune], queries: Sequence[Query]) -> Table:
    """Mean average precision, with each query transposed and in each disguise."""
    table: Table = {}
    asked = {n: [each(q.tune).transposed(2) for q in queries] for n, each in DISGUISES.items()}
    for name, make in METHODS.items():
        method = make(tunes)
        table[name] = {
            disguise: fmean(
                average_precision(-method(tune)[query.listed], query.right[query.listed])
                for tune, query in zip(own, queries, strict=True)
            )
            for disguise, own in asked.items()
        }
    return table


def varied_hooks(phrases: Sequence[Phrase]) -> list[Query]:
    """Each phrase's first two bars. Phrases that open with the very same notes don't count."""
    hooks = [phrase.tune.excerpt(0, 2) for phrase in phrases]
    labels = np.array([f"{phrase.song} {phrase.label}" for phrase in phrases])
    notes = np.array([hash(hook.notes) for hook in hooks])
    queries = (
        Query(hook, labels == labels[index], notes != notes[index])
        for index, hook in enumerate(hooks)
        if len(hook.notes) > 5
    )
    return [query for query in queries if (query.right & query.listed).any()]


def misremembered(tunes: Sequence[Tune], random: np.random.Generator) -> list[Query]:
    """Two bars of each tune in 4/4, with one note left out and a sixth of the others moved."""
    queries = []
    for index, tune in enumerate(tunes):
        for hook in choose_phrases([tune], 2, 1, random):
            if hook.meter == Meter() and len(hook.notes) >= 8:
                notes, gone = [*nudged(hook, 1 / 6, random).notes], random.integers(1, 7)
                length: Fraction = notes.pop(gone).end - notes[gone - 1].start
                notes[gone - 1] = notes[gone - 1]._replace(duration=length)
                own = np.arange(len(tunes)) == index
                queries.append(Query(replace(hook, notes=tuple(notes)), own, own | ~own))
    return queries


def labelled_phrases(data: Path, corpus: Path, split: str) -> list[Phrase]:
    """The sung phrases of POP909, by its authors' first labels. An X is like no other."""
    split_of = json.loads((corpus / "splits.json").read_text())
    names = [name for name, own in split_of.items() if own == split and name.startswith("pop909")]
    found = []
    for song, (name, tune) in enumerate(
        zip(names, load_split(corpus, split)["pop909-structure"], strict=True)
    ):
        labels = data / "pop909-structure" / "POP909" / name.split("/")[1] / "human_label1.txt"
        first = 0
        for label, bars in re.findall(r"([A-Za-z])([0-9]+)", labels.read_text()):
            if label.isupper() and label != "X" and first < len(tune.bars):
                found.append(Phrase(song, label, tune.excerpt(first, first + int(bars))))
            first += int(bars)
    return [phrase for phrase in found if phrase.tune.notes]


def distances(phrases: list[Tune], random: np.random.Generator) -> Table:
    """Median distances from four bars, as one note and then more are altered."""

    def altered(tune: Tune, count: int) -> Tune:
        """Notes moved by up to a third, and halved."""
        others, chosen = nudged(tune, 1, random).notes, random.permutation(len(tune.notes))[:count]
        notes = (
            other._replace(duration=other.duration / 2) if index in chosen else note
            for index, (note, other) in enumerate(zip(tune.notes, others, strict=True))
        )
        return replace(tune, notes=tuple(notes))

    partners = {f"{n} altered": [altered(tune, n) for tune in phrases] for n in (1, 2, 4)}
    partners["unrelated"] = phrases[1:] + phrases[:1]
    by_note = {
        name: median(map(motivic.distance, phrases, others)) for name, others in partners.items()
    }
    return {"no concept": by_note} | {
        f"{concept}, {space}": {
            name: median(
                motivic.distance(a, b, concept=concept, space=space)
                for a, b in zip(phrases, others, strict=True)
            )
            for name, others in partners.items()
        }
        for concept in CONCEPTS
        for space in ("concept", "residual")
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--split", choices=["validation", "test"], default="validation")
    parser.add_argument("--size", type=int, default=1000, help="The most tunes and phrases.")
    options = parser.parse_args()
    random = np.random.default_rng(0)
    tunes = shuffled([*chain(*load_split(options.corpus, options.split).values())], random)
    tunes = tunes[: options.size]
    phrases = labelled_phrases(options.data, options.corpus, options.split)[: options.size]

    hooks, hummed = varied_hooks(phrases), misremembered(tunes, random)
    tables = {
        f"{len(hooks)} varied hooks, {len(phrases)} phrases": retrieval(
            [phrase.tune for phrase in phrases], hooks
        ),
        f"{len(hummed)} misremembered hooks, {len(tunes)} tunes": retrieval(tunes, hummed),
        "varied repeats": compare(phrases, Model.open()),
        "distance": distances(choose_phrases(tunes, 4, min(options.size, 300), random), random),
    }
    print(*as_text(tables), sep="\n")


if __name__ == "__main__":
    main()
