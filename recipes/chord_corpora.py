"""Reads the progressions behind the shipped chord model, and splits them by song.

    python recipes/chord_corpora.py DATA runs/corpus

Run recipes/corpora.py first. A song that has a melody keeps the split that it has there, so a
song that is held out from one shipped model is held out from both.
"""

import argparse
import json
import pickle
import re
from collections.abc import Iterator
from pathlib import Path

from corpora import readers

from motivic import formats, remarks
from motivic.chords import reading
from motivic.chords.progression import Progression
from motivic.chords.retrieval.songs import Song
from motivic.corpus.split import SPLITS, split
from motivic.errors import MotivicError

STYLES = {
    "pop": ("billboard", "pop909-structure"),
    "standards": ("openewld", "pdsa-subset"),
    "classical": ("openscore-lieder", "openhymnal"),
}
#: Each style's share of the training examples.
SHARES = (0.48, 0.24, 0.28)
FEWEST_CHANGES = 4


def billboard_song(path: Path) -> Progression:
    """A Billboard annotation, without the times, sections and instruments around its bars."""
    lines = []
    for line in path.read_text().splitlines():
        if bars := re.search(r"\|.*\|( x[0-9]+)?", line):
            lines.append(re.sub(r"&pause|(?<= )\*(?= )", "N", bars[0]))
        elif line.startswith("#"):
            lines.append(line)
    return reading.parse("\n".join(lines).encode())


def progressions(data: Path, source: str) -> Iterator[tuple[str, Progression]]:
    if source == "billboard":
        for path in sorted((data / source).glob("**/salami_chords.txt")):
            yield f"{source}/{path.parent.name}", billboard_song(path)
        return
    for name, read in readers(data, source):
        try:
            if source == "openscore-lieder":  # with its piano part
                yield name, reading.of_score(formats.read_score(*read.args))
            else:
                yield name, reading.of_tune(read())
        except MotivicError as error:
            print(f"skipped {name}: {error}", flush=True)


def load_songs(folder: Path, name: str) -> dict[str, list[Song]]:
    """The songs of one split, by style, as this recipe cached them."""
    return pickle.loads((folder / f"chords-{name}.pickle").read_bytes())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()

    with remarks.collect():
        songs = [
            song
            for sources in STYLES.values()
            for source in sources
            for name, progression in progressions(arguments.data, source)
            if len((song := Song.of(progression, name)).changes) >= FEWEST_CHANGES
        ]
    split_of = json.loads((arguments.out / "splits.json").read_text())
    titled = {
        normalized_title(song.title): split_of[song.name] for song in songs if song.name in split_of
    }
    for name, own in split([song for song in songs if song.name not in split_of]).items():
        split_of |= {song.name: titled.get(normalized_title(song.title), name) for song in own}
    for name in SPLITS:
        styles = {
            style: [s for s in songs if split_of[s.name] == name and s.name.startswith(sources)]
            for style, sources in STYLES.items()
        }
        (arguments.out / f"chords-{name}.pickle").write_bytes(pickle.dumps(styles))
        print(name, {k: (len(v), sum(len(s.changes) for s in v)) for k, v in styles.items()})


def normalized_title(title: str) -> str:
    return "".join(filter(str.isalpha, title.lower()))


if __name__ == "__main__":
    main()
