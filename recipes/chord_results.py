"""Measures a chord model: the figures of docs/chord-results.md.

    python recipes/chord_results.py DATA runs/corpus --split test

DATA holds `jazz-chords` and `pop909`. Settings are chosen on the validation split alone.
"""

import argparse
import csv
from collections import defaultdict
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from itertools import chain, permutations
from pathlib import Path
from typing import Any

import numpy as np
from chord_corpora import load_songs, normalized_title

from motivic import Chord, Meter, Note, chords, formats
from motivic.chords import suggest
from motivic.chords.embeddings import structure
from motivic.chords.language.model import ChordModel
from motivic.chords.retrieval.alignment import Collection, pitch_classes, with_pitch_classes
from motivic.chords.retrieval.songs import Song, read_songs
from motivic.evaluation.chords.prediction import baseline, prediction
from motivic.evaluation.results import Table, as_text
from motivic.harmony import chord_ids
from motivic.harmony.recognition import recognize_by_beat
from motivic.music import Bar
from motivic.music.clock import Clock

#: Model-labelled contrafacts of each original, for validation. None is in the corpus's own list.
CONTRAFACTS = {
    "AllTheThingsYouAre": "Ablution",
    "BlueSkies": "InWalkedBud",
    "ButNotForMe": "TaddsDelight",
    "Cherokee": "KoKo",
    "Confirmation": "26-2",
    "HoneysuckleRose": "ScrappleFromTheApple Marmaduke",
    "HowHighTheMoon": "Ornithology",
    "IGotRhythm": "Anthropology MooseTheMooche Cottontail SteepleChase SaltPeanuts "
    "DizzyAtmosphere EternalTriangle SerpentsTooth",
    "Indiana": "DonnaLee",
    "ItCouldHappenToYou": "FriedBananas",
    "JaDa": "Doxy",
    "JustYouJustMe": "Evidence",
    "LadyBeGood": "Hackensack",
    "LoverComeBackToMe": "Quicksilver BirdGetsTheWorm",
    "PenniesFromHeaven": "LenniesPennies",
    "Rosetta": "YardbirdSuite",
    "SoWhat": "Impressions",
    "SweetGeorgiaBrown": "BrightMississippi",
    "TuneUp": "Countdown",
    "WhatIsThisThingCalledLove": "SubconsciousLee FifthHouse",
    "YoureDrivingMeCrazy": "MotenSwing",
}


def substitutes(model: ChordModel, songs: list[Song]) -> Table:
    """Where a song has two chords between the same two pairs, how well each suggests the other."""
    cases = set()
    for song in songs:
        changes, found = model.vocabulary.changes(song.ids), defaultdict(set)
        for first in range(len(changes) - 4):
            five = chord_ids.transposed(changes[first : first + 5], -changes[0]).tolist()
            found[*five[:2], *five[3:]].add(five[2])
        for sides, middles in found.items():
            cases |= {(*sides[:2], a, *sides[2:], b) for a, b in permutations(middles, 2)}
    ways = {
        "similarity alone": (slice(2, 3), suggest.SIMILARITY_WEIGHT),
        "the chords before, and similarity": (slice(0, 3), suggest.SIMILARITY_WEIGHT),
        "both sides": (slice(0, 5), 0),
        "both sides, and similarity": (slice(0, 5), suggest.SIMILARITY_WEIGHT),
    }
    table = {}
    for name, (seen, weight) in ways.items():
        ranks = []
        for case in map(np.array, sorted(cases)):
            scores, bass = suggest.substitute_scores(
                model, case[seen], 2 - seen.start, similarity_weight=weight
            )
            asked, wanted = chord_ids.notes(chord_ids.transposed(case[[2, 5]], -bass))
            totals = np.bincount(model.vocabulary.notes, scores)
            totals[asked] = 0
            ranks += [(totals >= totals[wanted]).sum()] * int(asked != wanted)
        shares = {f"top-{n}": float(np.mean(np.array(ranks) <= n)) for n in (1, 5)}
        table[name] = shares | {"cases": len(ranks)}
    return table


def searches(model: ChordModel, data: Path, split: str, sheets: list[Song]) -> dict[str, Table]:
    """The rank of the right song among all the others. A tie counts against it."""
    songs = read_songs(data / "jazz-chords" / "SongDB").songs
    named = {Path(song.file).stem: song for song in songs}
    pairs = [(one, original) for original, many in CONTRAFACTS.items() for one in many.split()]
    if split == "test":
        with (data / "jazz-chords" / "contrafacts.csv").open() as file:
            pairs = [(Path(one).stem, Path(other).stem) for one, other in [*csv.reader(file)][1:]]
    titled = {normalized_title(song.title): song for song in songs}
    tasks = {
        "contrafacts": [(named[one], named[original]) for one, original in pairs],
        "another edition": [
            (s, titled[normalized_title(s.title)])
            for s in sheets
            if normalized_title(s.title) in titled
        ],
    }
    tables: dict[str, Table] = {task: {} for task in tasks}
    for name, embed in {
        "pitch classes": pitch_classes,
        "embeddings": model.embed,
        "both, as shipped": with_pitch_classes(model.embed),
    }.items():
        collection = Collection(songs, embed)
        for task, queries in tasks.items():
            ranks = []
            for query, wanted in queries:
                scores = collection.align(query)[0]
                others = np.array([song is not query for song in songs])
                ranks.append((scores[others] >= scores[songs.index(wanted)]).sum())
            tables[task][name] = {
                "median rank": float(np.median(ranks)),
                "geometric mean": float(np.exp(np.log(ranks).mean())),
                "top-10": float(np.mean(np.array(ranks) <= 10)),
                "pairs": len(ranks),
            }
    return tables


def recognition(data: Path, split: str) -> Table:
    """Chords recognized in POP909's arrangements, given its beats, against its chord labels."""
    agreed = []
    folders = sorted((data / "pop909" / "POP909").glob("[0-9]*"))[10 * (split == "test") :: 20]
    for folder in folders:
        score, beats = (
            formats.read_score(folder / f"{folder.name}.mid"),
            np.loadtxt(folder / "beat_midi.txt"),
        )
        seconds, clock = beats[beats[:, 2].argmax() :, 0], Clock(score.tempos)
        beat_at: Callable[..., Any] = partial(np.interp, xp=seconds, fp=range(len(seconds)))
        notes = []
        for note in (note for part in score.parts for note in part.track.notes):
            start, end = beat_at([clock.seconds(note.start), clock.seconds(note.end)])
            notes.append(Note(note.pitch, start, end - start))
        recognized = recognize_by_beat(
            notes, [Bar(Fraction(4 * bar), Meter()) for bar in range(len(seconds) // 4)]
        )
        starts = [float(chord.start) for chord in recognized]
        for line in (folder / "chord_midi.txt").read_text().splitlines():
            *span, symbol = line.split()
            label = Chord.parse(symbol).pitch_classes
            for beat in range(*beat_at([*map(float, span)]).round().astype(int)) if label else ():
                own = recognized[np.searchsorted(starts, beat, "right") - 1].pitch_classes
                agreed.append((own[:2] == label[:2], set(own) == set(label)))
    third, notes = np.mean(agreed, 0).tolist()
    return {"POP909": {"root and third": third, "all notes": notes, "songs": len(folders)}}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--split", choices=["validation", "test"], default="validation")
    parser.add_argument("--model", type=Path)
    options = parser.parse_args()
    model = ChordModel.open(options.model)

    styles = load_songs(options.corpus, options.split)
    seen = ([*chain(*load_songs(options.corpus, n).values())] for n in ("train", "validation"))
    four_gram, every = baseline(model, *seen), [*chain(*styles.values())]
    jazz = read_songs(options.data / "jazz-chords" / "SongDB").songs
    groups = {"all": every, **styles, "jazz-chords": jazz[options.split == "test" :: 10]}
    tables = {
        f"next, {name}": prediction(model, four_gram, songs) for name, songs in groups.items()
    }
    tables["substitutes"] = substitutes(model, every)
    tables |= searches(model, options.data, options.split, styles["standards"])
    tables["chord recognition"] = recognition(options.data, options.split)
    tables["captures"] = {
        "pitch classes": structure.measure(structure.pitch_class_vectors),
        "embeddings": chords.map(model=options.model).captures,
    }
    print(*as_text(tables), sep="\n")


if __name__ == "__main__":
    main()
