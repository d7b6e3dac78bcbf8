"""Real tunes to time, taken at random from four corpora."""

import random
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import motivic
from motivic import Tune
from motivic.concepts.concept import to_c_major
from motivic.evaluation.melody.phrases import phrases

CORPORA = ("cre", "openewld", "openhymnal", "openscore-lieder")


@cache
def four_bars(data: Path, count: int = 200) -> list[Tune]:
    """One phrase in 4/4 from each of some files, taken at random."""
    rng, endings = random.Random(7), (".mid", ".mxl", ".abc")
    paths = sorted(p for name in CORPORA for p in (data / name).rglob("*") if p.suffix in endings)
    found: list[Tune] = []
    for path in rng.sample(paths, len(paths)):
        with suppress(motivic.MotivicError):
            common = [p for p in phrases(motivic.read(path)) if str(p.meter) == "4/4"]
            found += rng.sample(common, min(len(common), 1))
        if len(found) == count:
            break
    return found


def medley(data: Path, bars: int, seed: int) -> Tune:
    """Different phrases end to end, in one key signature and register, with chords."""
    notes = []
    for index, phrase in enumerate(random.Random(seed).sample(four_bars(data), bars // 4)):
        shift = to_c_major(phrase.key)
        shift += 12 * round((69 - shift - phrase.notes[0].pitch) / 12)
        notes += [
            n._replace(pitch=n.pitch + shift, start=n.start + 16 * index) for n in phrase.notes
        ]
    return replace(motivic.harmonize(Tune(tuple(notes)), n=1, seed=0)[0], accompaniment=())


def tenths(tune: Tune, bars: int) -> list[Tune]:
    """The first bars of each tenth of a tune."""
    step = round(len(tune.bars) / 10)
    return [tune.excerpt(index * step, index * step + bars) for index in range(10)]
