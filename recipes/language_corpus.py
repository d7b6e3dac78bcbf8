"""Adds two corpora and POP909's sections to the splits of corpora.py, for the language model.

    python recipes/language_corpus.py DATA runs/corpus runs/language

Every tune of corpora.py keeps its split. An added tune joins its versions among those, and is left
out if any of them is held out.
"""

import argparse
import json
import pickle
import re
from collections import Counter, defaultdict
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from corpora import FEWEST_NOTES, first_voice, load_split, piece

from motivic import formats
from motivic.analysis.extract import to_tune
from motivic.corpus.split import SPLITS, families, split
from motivic.errors import MotivicError
from motivic.formats import abc
from motivic.music import Tune

#: The books of english-tune-books that hold songs. The others hold dances.
SONG_BOOKS = ("Butterworth", "Hammond", "RVW", "SBG")
#: A quartet is cut into passages of this many bars.
PASSAGE = 48


def english_tunes(data: Path) -> dict[str, Tune]:
    tunes = {}
    for path in sorted((data / "english-tune-books").iterdir()):
        if path.name != "LICENSE.txt":
            for number, text in enumerate(abc.split(path.read_bytes()), 1):
                try:
                    tunes[f"english-tune-books/{path.name}#{number}"] = first_voice(text)
                except MotivicError as error:
                    print(f"skipped {path.name}#{number}: {error}")
    return tunes


def first_violins(data: Path) -> dict[str, Tune]:
    tunes = {}
    for path in sorted((data / "openscore-quartets").glob("**/*.mxl")):
        try:
            score = formats.read_score(path)
            name = f"openscore-quartets/{path.parent.name}/{path.name}"
            tunes[name] = to_tune(replace(score, parts=score.parts[:1]))
        except MotivicError as error:
            print(f"skipped {path.name}: {error}")
    return tunes


def bare_title(name: str, tune: Tune) -> str:
    """A title without its catalogue number and its singer, so that versions share it."""
    if name.startswith("openscore-quartets"):
        return ""
    return re.split(r"\. | - ", re.sub(r"^\S*/\S* ", "", tune.title))[0]


def added_splits(old: dict[str, dict[str, list[Tune]]], added: dict[str, Tune]) -> dict[str, str]:
    """The split of each added tune that may be used."""
    placed = [
        (s, tune) for s, by_source in old.items() for each in by_source.values() for tune in each
    ]
    new = [piece(name, replace(t, title=bare_title(name, t))) for name, t in added.items()]
    firsts = families([*(piece("", tune) for _, tune in placed), *new])
    family_splits = defaultdict(set)
    for first, (place, _) in zip(firsts, placed, strict=False):
        family_splits[first].add(place)
    own = {each.name: place for place, pieces in split(new).items() for each in pieces}
    places, seen = {}, set()
    for first, each in zip(firsts[len(placed) :], new, strict=True):
        # A new family takes the split of its first tune.
        family = family_splits.setdefault(first, {own[each.name]})
        if each.fingerprint not in seen and (first >= len(placed) or family == {"train"}):
            (places[each.name],) = family
        seen.add(each.fingerprint)
    return places


def with_sections(tune: Tune, labels: str) -> Tune:
    """POP909's phrase labels, such as `i4A4B8`, as sections with model-labelled roles.

    Capitals have a melody. The first is taken for the verse, the other that fills the most bars for
    the chorus, and X, which never returns, for a bridge if it follows a chorus.
    """
    phrases = [(letter, int(bars)) for letter, bars in re.findall(r"([A-Za-z])(\d+)", labels)]
    bars_of: Counter[str] = Counter()
    for letter, bars in phrases:
        if letter.isupper() and letter != "X":
            bars_of[letter] += bars
    roles = dict.fromkeys([*bars_of][:1], "Verse")
    others = [letter for letter, _ in bars_of.most_common() if letter not in roles]
    roles |= dict.fromkeys(others[:1], "Chorus")
    sections, start = [], Fraction(0)
    for letter, bars in phrases:
        sections.append((start, roles.get(letter, letter)))
        if roles.get(letter) == "Chorus":
            roles["X"] = "Bridge"
        start += 4 * bars
    return replace(tune, sections=tuple(sections))


def passages(tune: Tune) -> list[Tune]:
    cut = (tune.excerpt(first, first + PASSAGE) for first in range(0, len(tune.bars), PASSAGE))
    return [passage for passage in cut if len(passage.notes) >= 2 * FEWEST_NOTES]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "corpus", "out"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    splits = {name: load_split(arguments.corpus, name) for name in SPLITS}
    names = json.loads((arguments.corpus / "splits.json").read_text())
    added = english_tunes(arguments.data) | first_violins(arguments.data)
    added = {n: replace(t, accompaniment=()) for n, t in added.items() if t.notes[FEWEST_NOTES:]}
    places = added_splits(splits, added)
    print(f"left out {len(added) - len(places)} of {len(added)} added tunes")

    arguments.out.mkdir(parents=True, exist_ok=True)
    for place, sources in splits.items():
        songs = [n.split("/")[1] for n, s in names.items() if s == place and n.startswith("pop909")]
        folder = arguments.data / "pop909-structure" / "POP909"
        sources["pop909-structure"] = [
            with_sections(tune, (folder / song / "human_label1.txt").read_text())
            for song, tune in zip(songs, sources["pop909-structure"], strict=True)
        ]
        for name in (name for name in places if places[name] == place):
            source, book, *_ = name.split("/")
            if source == "openscore-quartets":
                sources.setdefault(source, []).extend(passages(added[name]))
            else:
                kind = "english-songs" if book.startswith(SONG_BOOKS) else "english-dances"
                sources.setdefault(kind, []).append(added[name])
        (arguments.out / f"{place}.pickle").write_bytes(pickle.dumps(sources))
        print(place, {s: (len(t), sum(len(each.notes) for each in t)) for s, t in sources.items()})


if __name__ == "__main__":
    main()
