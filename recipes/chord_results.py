"""Measures a chord model: the figures of docs/results/chords.md.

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
from motivic.evaluation.chords.prediction import baseline, score_songs, summary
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
    ways: dict[str, tuple[slice, dict[str, Any]]] = {
        "similarity alone": (slice(2, 3), {"varied": False}),
        "both sides": (slice(0, 5), {"varied": False, "similarity_weight": 0}),
        "both sides, and similarity": (slice(0, 5), {"varied": False}),
        "with varied roots, as shipped": (slice(0, 5), {}),
    }
    table, vocabulary = {}, model.vocabulary
    for name, (seen, options) in ways.items():
        rows = []
        for case in map(np.array, sorted(cases)):
            ids, shares = suggest.substitutes(model, case[seen], 2 - seen.start, **options)
            asked, wanted = chord_ids.notes(case[[2, 5]])
            rank = (shares >= shares[chord_ids.notes(ids) == wanted].sum()).sum()
            top = ids[np.argsort(-shares)[:5]]
            own, other, *roots = vocabulary.roots[vocabulary.entries(np.append(case[[2, 5]], top))]
            rows += [(rank, own != other, len({*roots}))] * int(asked != wanted)
        ranks, on_another_root, distinct = np.array(rows).T
        table[name] = {
            **{f"top-{n}": float(np.mean(ranks <= n)) for n in (1, 5)},
            "top-5, another root": float(np.mean(ranks[on_another_root > 0] <= 5)),
            "three roots in five": float(np.mean(distinct >= 3)),
            "cases": len(ranks),
            "on another root": int(on_another_root.sum()),
        }
    return table


def tritone_substitutes(songs: list[Song], model: ChordModel) -> Table:
    """For dominant sevenths that fall a fifth: is one a tritone away among eight substitutes?"""
    vocabulary, cases = model.vocabulary, set()
    for song in songs:
        changes = vocabulary.changes(song.ids)
        entries = vocabulary.entries(changes)
        falls = vocabulary.dominants[entries[:-1]] & (np.diff(vocabulary.roots[entries]) % 12 == 5)
        for index in np.flatnonzero(falls[1:]) + 1:
            cases.add((*chord_ids.transposed(changes[index - 1 : index + 2], -changes[index]),))
    offered = []
    for case in sorted(cases):
        found, shares = suggest.substitutes(model, np.array(case), 1, "standards")
        top = found[np.argsort(-shares)[:8]]
        offered.append((vocabulary.dominants[vocabulary.entries(top)] & (top % 12 == 6)).any())
    return {"standards": {"in eight": sum(offered) / max(len(cases), 1), "cases": len(cases)}}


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
    rival, every = baseline(model, *seen), [*chain(*styles.values())]
    jazz = read_songs(options.data / "jazz-chords" / "SongDB").songs
    groups = {**styles, "jazz-chords": jazz[options.split == "test" :: 10]}
    scores = {name: score_songs(model, rival, songs) for name, songs in groups.items()}
    tables = {"next, all": summary(*(scores[style] for style in styles))}
    tables |= {f"next, {name}": summary(own) for name, own in scores.items()}
    tables["substitutes"] = substitutes(model, every)
    tables["tritone substitutes"] = tritone_substitutes(styles["standards"], model)
    tables |= searches(model, options.data, options.split, styles["standards"])
    tables["chord recognition"] = recognition(options.data, options.split)
    tables["captures"] = {
        "pitch classes": structure.measure(structure.pitch_class_vectors),
        "embeddings": chords.map(model=options.model).captures,
    }
    print(*as_text(tables), sep="\n")


if __name__ == "__main__":
    main()
