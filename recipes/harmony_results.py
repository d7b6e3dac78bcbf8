"""Measures `harmonize` beside written chords: the figures of docs/results/chords.md.

    python recipes/harmony_results.py DATA runs/corpus --split test --release OLD/src

DATA holds `pop909`, for its bands. `--release` is the source folder of another version of Motivic,
which is measured too. Settings are chosen on the validation split alone.
"""

import argparse
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

from harmonizer import lead_sheets

import motivic
from motivic import remarks
from motivic.evaluation.chords import style as measures
from motivic.evaluation.chords.harmony import Hmm, agreement, chord_tone_share
from motivic.evaluation.results import Table, as_text
from motivic.music import Tune
from motivic.music.track import pitched

AMOUNTS = (0.2, 0.5, 0.9)
#: Gives each tune's results, for the options of `harmonize`.
Harmonize: TypeAlias = Callable[..., list[list[Tune]]]
_WORKER = """
import pickle, sys, motivic
tunes, options = pickle.load(sys.stdin.buffer)
found = [[each.chords for each in motivic.harmonize(tune, seed=0, **options)] for tune in tunes]
pickle.dump(found, sys.stdout.buffer)
"""


def harmonize_here(tunes: Sequence[Tune], **options: Any) -> list[list[Tune]]:
    with remarks.collect():
        return [motivic.harmonize(tune, seed=0, **options) for tune in tunes]


def harmonize_with(source: Path, tunes: Sequence[Tune], **options: Any) -> list[list[Tune]]:
    """The same, by the version of Motivic in another folder."""
    done = subprocess.run(
        [sys.executable, "-W", "ignore", "-c", _WORKER],
        input=pickle.dumps(([replace(tune, source=None) for tune in tunes], options)),
        env={**os.environ, "PYTHONPATH": str(source)},
        stdout=subprocess.PIPE,
        check=True,
    )
    found = zip(tunes, pickle.loads(done.stdout), strict=True)
    return [[replace(tune, chords=chords) for chords in results] for tune, results in found]


def harmonizing(
    versions: dict[str, Harmonize], tunes: list[Tune], style: str, rivals: dict[str, Hmm]
) -> dict[str, Table]:
    """The first result with no style given, and the first and fourth in the tunes' own style."""
    bare = [replace(tune, chords=()) for tune in tunes]
    rows = {"as written": tunes} | {n: [*map(hmm.harmonize, bare)] for n, hmm in rivals.items()}
    for version, harmonize in versions.items():
        styled = harmonize(bare, style=style)
        rows[f"{version}, no style"] = [each[0] for each in harmonize(bare, n=1)]
        rows[f"{version}, first"] = [each[0] for each in styled]
        rows[f"{version}, fourth"] = [each[-1] for each in styled]
    fit = {
        name: {
            "agreement": agreement(own, tunes),
            "chord tones": chord_tone_share(own),
            **{f"{bars} bars return": measures.returning_phrases(own, bars) for bars in (2, 4)},
            "tonic endings": measures.tonic_endings(own),
            **measures.contradictions(own),
        }
        for name, own in rows.items()
    }
    colour = {
        name: {**measures.colour(own), "resolved": measures.resolutions(own)}
        for name, own in rows.items()
    }
    return {f"fit, {len(tunes)} {style}": fit, f"colour, {style}": colour}


def reharmonizing(versions: dict[str, Harmonize], tunes: list[Tune]) -> Table:
    table = {}
    for version, harmonize in versions.items():
        for amount in AMOUNTS:
            own = [each[0] for each in harmonize(tunes, n=1, amount=amount, style="standards")]
            table[f"{version}, {amount}"] = {
                **measures.replacements(own, tunes),
                "chromatic": measures.colour(own)["chromatic"],
                "resolved": measures.resolutions(own),
                "chord tones": chord_tone_share(own),
                "4 bars return": measures.returning_phrases(own, 4),
            }
    return table


def band_fit(versions: dict[str, Harmonize], data: Path, split: str) -> Table:
    """POP909's arrangements, harmonized with their bands and from their melodies alone."""
    files = sorted((data / "pop909" / "POP909").glob("*/[0-9]*.mid"))[10 * (split == "test") :: 80]
    with remarks.collect():
        songs = [motivic.read(file, part="MELODY") for file in files]
    bands, table = [pitched(song.accompaniment) for song in songs], {}
    alone = [replace(song, accompaniment=()) for song in songs]
    for version, harmonize in versions.items():
        for name, given in {"with the band": songs, "melody alone": alone}.items():
            found = harmonize(given)
            table[f"{version}, {name}"] = {
                "first": measures.band_fit([each[0] for each in found], bands),
                "fourth": measures.band_fit([each[-1] for each in found], bands),
                "songs": len(songs),
            }
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--split", choices=["validation", "test"], default="validation")
    parser.add_argument("--release", type=Path)
    options = parser.parse_args()
    versions: dict[str, Harmonize] = {"Motivic": harmonize_here}
    if options.release:
        versions["release"] = partial(harmonize_with, options.release)

    splits = ("train", "validation", options.split)
    train, validation, measured = (lead_sheets(options.corpus, name) for name in splits)
    both = Hmm(chain(*train.values()))
    tables: dict[str, Table] = {}
    for style, tunes in measured.items():
        hmms = {"HMM, both styles": both, "HMM, this style": Hmm(train[style])}
        rivals = {name: hmm.tuned(validation[style]) for name, hmm in hmms.items()}
        tables |= harmonizing(versions, tunes, style, rivals)
    tables["reharmonizing"] = reharmonizing(versions, measured["standards"])
    tables["band fit"] = band_fit(versions, options.data, options.split)
    print(*as_text(tables), sep="\n")


if __name__ == "__main__":
    main()
