"""Measures the language model and its verbs: the tables of docs/results/new-melody.md.

    python recipes/language_results.py runs/language --split test --released ../motivic-0.1.0/src

`--released` is the source of release 0.1.0, whose `compose` and `sample` are then measured too.
Settings are chosen on validation alone.
"""

import argparse
import os
import pickle
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
from corpora import load_split

from motivic import remarks
from motivic.corpus.split import SPLITS
from motivic.evaluation.language import measures, study
from motivic.evaluation.language.study import Trial, Writer
from motivic.evaluation.melody.phrases import choose_phrases
from motivic.evaluation.results import Table, as_text
from motivic.music import Meter, Tune

CORPORA = {
    "POP909": ["pop909-structure"],
    "lead sheets": ["openewld", "pdsa-subset"],
    "Lieder": ["openscore-lieder"],
    "folk songs": ["english-songs"],
    "dance books": ["tune-books", "english-dances"],
    "Irish dances": ["cre"],
    "hymns": ["openhymnal"],
    "quartets": ["openscore-quartets"],
}
#: The verbs are measured on these, and `topline` on the first two.
WRITTEN = [*CORPORA][:5]
STYLES = dict(zip(WRITTEN, ("pop", "jazz", "lied", "folk", "dance"), strict=True))
#: The most tunes of a corpus that are scored, that tune the PPM, and the most passages.
SCORED, TUNING, PASSAGES = 40, 15, 80
OPENINGS = 12

_RELEASED = """
import pickle, sys, motivic
def made(tune, seed):
    try:
        piece = motivic.compose(tune.excerpt(0, 4), "A B", seed=seed)
    except motivic.MotivicError:
        piece = tune.excerpt(0, 4)
    drawn = motivic.sample(n=1, bars=8, key=tune.key, meter=tune.meter, seed=seed)[0]
    return piece.notes, drawn.notes
tunes = pickle.load(sys.stdin.buffer)
pickle.dump([made(tune, seed) for seed, tune in enumerate(tunes)], sys.stdout.buffer)
"""


def by_corpus(folder: Path, split: str) -> dict[str, list[Tune]]:
    sources = load_split(folder, split)
    found = {name: [*chain(*(sources.get(s, []) for s in own))] for name, own in CORPORA.items()}
    return {name: tunes for name, tunes in found.items() if tunes}


def spread(tunes: list[Tune], most: int) -> list[Tune]:
    return tunes[:: max(len(tunes) // most, 1)][:most]


def released(source: Path, passages: list[Tune]) -> tuple[Writer, Writer]:
    """That release's `compose` with the form "A B", and its `sample`."""
    bare = pickle.dumps([Tune(p.notes, p.chords, p.meters, p.keys) for p in passages])
    command, environment = (
        [sys.executable, "-c", _RELEASED],
        os.environ | {"PYTHONPATH": str(source)},
    )
    done = subprocess.run(command, input=bare, env=environment, capture_output=True, check=True)
    made = dict(zip(map(id, passages), pickle.loads(done.stdout), strict=True))
    return (
        lambda passage, _: [replace(passage, notes=made[id(passage)][0])],
        lambda passage, _: [replace(passage, notes=made[id(passage)][1])],
    )


def verb_tables(
    train: list[Tune], held_out: dict[str, list[Tune]], model: Path | None, source: Path | None
) -> Iterator[tuple[str, Table]]:
    random = np.random.default_rng(0)
    corpora = {n: study.passages(t, PASSAGES, random) for n, t in held_out.items() if n in WRITTEN}
    real = [passage for tunes in corpora.values() for own in tunes for passage in own]
    with_chords = {n: t for n, t in corpora.items() if n in WRITTEN[:2]}
    verbs, rivals, old_sample = study.verbs(model), study.rivals(train), {}
    if source:
        rivals["compose 0.1.0"], old_sample["sample 0.1.0"] = released(source, real)
    added = {name: Trial(corpora, w) for name, w in ({"extend": verbs["extend"]} | rivals).items()}
    filled = {"fill": Trial(corpora, verbs["fill"])}
    filled |= {f"fill by {name}": Trial(corpora, study.as_filler(w)) for name, w in rivals.items()}
    fresh = {"topline": Trial(with_chords, verbs["topline"])}
    fresh |= {n: Trial(corpora, w) for n, w in ({"sample": verbs["sample"]} | old_sample).items()}
    for verb, chosen in (("topline", with_chords), ("sample", corpora)):
        told = {name: study.verbs(model, STYLES[name])[verb] for name in chosen}
        fresh[f"{verb}, told the style"] = Trial(chosen, told)
    trials = added | filled | fresh

    yield "Passages", {"all": {name: len(made) for name, made in added["extend"].made.items()}}
    yield "Note F1, bars 5-8", {name: trial.f1(4, 8) for name, trial in added.items()}
    yield "Note F1, bars 5-6", {name: trial.f1(4, 6) for name, trial in filled.items()}
    yield (
        "Chord tones",
        study.chord_tones(fresh["topline"], {name: held_out[name] for name in with_chords}),
    )
    made = {name: trial.tunes for name, trial in trials.items()} | {"real passages": real}
    known = measures.passages_of(train)
    yield "Results", {name: measures.repetition(t, known, real) for name, t in made.items()}
    yield "Detectability", {name: trial.detectability() for name, trial in trials.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--split", choices=SPLITS, default="validation")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--released", type=Path)
    parser.add_argument("--only", choices=["bits", "verbs", "controls"])
    arguments = parser.parse_args()
    model, held_out = arguments.model, by_corpus(arguments.corpus, arguments.split)

    def show(title: str, table: Table) -> None:
        print(*as_text({title: table}), sep="\n", flush=True)

    if arguments.only in (None, "controls"):
        songs = [t for name in WRITTEN[:4] for t in held_out.get(name, []) if t.meter == Meter()]
        openings = choose_phrases(songs, 4, OPENINGS, np.random.default_rng(0))
        show("Control", study.controls([replace(each, chords=()) for each in openings], model))
    if arguments.only == "controls":
        return
    train = by_corpus(arguments.corpus, "train")
    if arguments.only in (None, "bits"):
        tuning = by_corpus(arguments.corpus, "validation")
        rows = {
            name: study.bits(train[name], spread(tuning[name], TUNING), spread(t, SCORED), model)
            for name, t in held_out.items()
        }
        show("Bits per pitch", rows)
    if arguments.only in (None, "verbs"):
        with remarks.collect():
            for table in verb_tables(
                [*chain(*train.values())], held_out, model, arguments.released
            ):
                show(*table)


if __name__ == "__main__":
    main()
