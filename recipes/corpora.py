"""Reads the corpora behind the shipped weights, and writes their splits as training arrays.

    python recipes/corpora.py DATA runs/corpus

DATA holds one unpacked folder for each source in docs/model-card.md.
"""

import argparse
import json
import pickle
import re
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from importlib.resources import files
from pathlib import Path

from motivic import formats, remarks
from motivic.analysis.extract import to_tune
from motivic.analysis.keys import keys_from_notes
from motivic.corpus import seen
from motivic.corpus.beats import Corpus
from motivic.corpus.folder import TUNE_BOOKS
from motivic.corpus.piece import Piece
from motivic.corpus.split import split
from motivic.errors import MotivicError
from motivic.formats import abc
from motivic.music import Chord, Note, Tune

#: Each source's share of the training fragments. Dance tunes are held to a fifth.
SHARES = {
    "pop909-structure": 0.28,
    "openscore-lieder": 0.27,
    "openewld": 0.19,
    "openhymnal": 0.04,
    "pdsa-subset": 0.03,
    "cre": 0.07,
    "tune-books": 0.12,
}
FEWEST_NOTES = 16


def pop_song(melody: Path) -> Tune:
    """A song of pop909-structure: a pitch and a length on each line, and the chords beside it."""
    notes, chords = [], []
    now = Fraction(0)
    for line in melody.read_text().splitlines():
        pitch, sixteenths = map(int, line.split())
        if pitch and sixteenths:
            notes.append(Note(pitch, now, Fraction(sixteenths, 4)))
        now += Fraction(sixteenths, 4)
    now = Fraction(0)
    for line in melody.with_name("finalized_chord.txt").read_text().strip().split("\n"):
        # A few names are cut short or hold stray bytes, so only what is whole is read.
        name = re.match(r"N|[A-G][#b]?:\w+(\([^)\s]*\))?", line)
        assert name, line
        chords.append(Chord.parse(name[0], now))
        now += int(line.split()[-1])
    # The one key given for each song misses its modulations, so the keys are found from the notes.
    tune = Tune(tuple(notes), tuple(chords))
    return replace(tune, keys=keys_from_notes(tune))


def song_voice(path: Path) -> Tune:
    score = formats.read_score(path)
    sung = [part for part in score.parts if part.has_lyrics]
    return to_tune(replace(score, parts=sung[:1]))


def first_voice(text: bytes) -> Tune:
    return to_tune(abc.parse(text), 1)


def readers(data: Path, source: str) -> Iterator[tuple[str, partial[Tune]]]:
    """A stable name for each tune of a source, and the call that reads it."""
    root = data / source
    if source == "tune-books":
        root = Path(str(files("music21") / "corpus"))
    pattern, read = {
        "pop909-structure": ("**/melody.txt", pop_song),
        "openscore-lieder": ("**/*.mxl", song_voice),
        "openewld": ("**/*.mxl", formats.read),
        "cre": ("**/*.mid", formats.read),
    }.get(source, ("**/*.abc", None))
    for folder in TUNE_BOOKS if source == "tune-books" else ["."]:
        for path in sorted((root / folder).glob(pattern)):
            name = f"{source}/{path.parent.name}/{path.name}"
            if read:
                yield name, partial(read, path)
            else:
                for number, text in enumerate(abc.split(path.read_bytes()), 1):
                    yield f"{name}#{number}", partial(first_voice, text)


def read_source(data: Path, source: str) -> dict[str, Tune]:
    tunes = {}
    for name, read in readers(data, source):
        try:
            with remarks.collect():
                tune = read()
        except MotivicError as error:
            print(f"skipped {name}: {error}", flush=True)
            continue
        if len(tune.notes) >= FEWEST_NOTES:
            tunes[name] = replace(tune, accompaniment=())
    return tunes


def load_split(folder: Path, name: str) -> dict[str, list[Tune]]:
    """The tunes of one split, by source, as this recipe cached them."""
    return pickle.loads((folder / f"{name}.pickle").read_bytes())


def piece(name: str, tune: Tune) -> Piece:
    """In these corpora, a number in a title tells only the settings of one tune apart."""
    return Piece.of(replace(tune, title=re.sub(r"\d", "", tune.title)), name)


def fingerprints(folder: Path) -> list[str]:
    """The fingerprints of the tunes that a model trained on this corpus has seen."""
    known = (load_split(folder, name).values() for name in ("train", "validation"))
    tunes = (tune for sources in known for tunes in sources for tune in tunes)
    return seen.fingerprints(map(Piece.of, tunes))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)

    tunes: dict[str, Tune] = {}
    for source in SHARES:
        tunes |= read_source(arguments.data, source)
    splits = split([piece(name, tune) for name, tune in tunes.items()])
    split_of = {p.name: name for name, pieces in splits.items() for p in pieces}
    (arguments.out / "splits.json").write_text(json.dumps(split_of, indent=0))
    for name, pieces in splits.items():
        sources = {s: [p for p in pieces if p.name.startswith(f"{s}/")] for s in SHARES}
        whole = {source: [tunes[p.name] for p in found] for source, found in sources.items()}
        (arguments.out / f"{name}.pickle").write_bytes(pickle.dumps(whole))
        corpus = Corpus.mixed(sources, SHARES)
        corpus.save(arguments.out / f"{name}.npz")
        counts = {source: len(found) for source, found in sources.items()}
        print(name, len(corpus.symbols), "beats", json.dumps(counts))


if __name__ == "__main__":
    main()
