"""Measures how well new melodies suit their words, beside the songs that the words come from.

    python recipes/lyrics_results.py runs/corpus runs/lyrics [--split validation]

It reads the tunes that recipes/corpora.py cached, and writes results.md and results.json.
"""

import argparse
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from corpora import load_split

import motivic
from motivic import remarks
from motivic.arrays import Floats
from motivic.errors import RequestError
from motivic.evaluation.results import Table, as_files, as_text
from motivic.melody.lyrics.prosody import metrical_level
from motivic.melody.lyrics.text.english import Dictionary, Stress
from motivic.melody.lyrics.text.lines import read_lines
from motivic.music import Tune
from motivic.music.lyrics import Syllable

SOURCES = {"openewld": "Lead sheets", "openhymnal": "Hymns", "pdsa-subset": "Lead sheets"}
BARS, RESULTS = 16, 4
COLUMNS = ("Stronger", "Weaker", "Stronger or longer", "Stronger, between words")

Word = list[Syllable]


class Passage(NamedTuple):
    """Some bars of a song, and the lines that are mostly sung in them."""

    bars: Tune
    lines: list[list[Word]]

    @property
    def text(self) -> str:
        """As a user would type it, with no hyphens."""
        return "\n".join(" ".join(map(spelling, line)) for line in self.lines)


def words_of(lyrics: Sequence[Syllable]) -> list[Word]:
    """The first verse, without its number."""
    words: list[Word] = []
    for each in (each for each in lyrics if each.verse == 1):
        if not (words and words[-1][-1].hyphen):
            words.append([])
        words[-1].append(each._replace(text=re.sub(r"^\d+\.\s*|[-_]", "", each.text)))
    return words


def spelling(word: Word) -> str:
    return "".join(each.text for each in word)


def letters(word: Word) -> str:
    return re.sub(r"^\W+|\W+$", "", spelling(word))


def passages(song: Tune) -> Iterator[Passage]:
    """Scores don't mark lines, so one ends at punctuation or a long note, after four syllables."""
    words, lines = words_of(song.lyrics), list[list[Word]]([[]])
    gap = 2 * np.median(np.diff([float(each.start) for word in words for each in word]))
    for word, after in pairwise(words):
        lines[-1].append(word)
        pause = re.search(r"[,.;:!?]\W*$", spelling(word)) or after[0].start - word[-1].start > gap
        if pause and sum(map(len, lines[-1])) >= 4:
            lines.append([])
    lines[-1].append(words[-1])
    barlines = [bar.start for bar in song.bars]
    first = bisect_right(barlines, words[0][0].start + song.meter.length / 2) - 1

    def block(line: list[Word]) -> int:
        return max(bisect_right(barlines, line[len(line) // 2][0].start) - 1 - first, 0) // BARS

    for index, group in groupby(lines, block):
        bars = song.excerpt(first + index * BARS, first + (index + 1) * BARS)
        if len(bars.bars) >= 4:
            yield Passage(replace(bars, lyrics=(), written_pickup=False), [*group])


def score(tune: Tune, words: Sequence[Word], dictionary: Dictionary) -> Floats:
    """(columns, 2) Hits and pairs. A pair is a stressed syllable and an unstressed neighbour."""
    barlines = [bar.start for bar in tune.bars]
    starts = [each.start for word in words for each in word]
    lengths = np.diff([*starts, max(tune.bars[-1].end, starts[-1])])
    bars = (tune.bars[bisect_right(barlines, start) - 1] for start in starts)
    levels = [metrical_level(b.meter, t - b.start) for b, t in zip(bars, starts, strict=True)]
    stresses: list[Stress] = []
    for word in words:
        known = [vowel.stress for vowel in dictionary.vowels(letters(word), count=len(word))]
        single = dictionary.stresses([letters(word)])
        stresses += single if len(word) == 1 else known or [Stress.EITHER] * len(word)
    inside = [index < len(word) for word in words for index in range(1, len(word) + 1)]
    counts = np.zeros((len(COLUMNS), 2))
    for index, pair in enumerate(pairwise(stresses)):
        if {*pair} == {Stress.STRONG, Stress.WEAK}:
            strong, weak = (index, index + 1)[:: pair[0]]
            stronger = levels[strong] > levels[weak]
            if inside[index]:
                longer = lengths[strong] > lengths[weak]
                counts[:3, 0] += stronger, levels[strong] < levels[weak], stronger or longer
                counts[:3, 1] += 1
            else:
                counts[3] += stronger, 1
    return counts


def placed(words: Sequence[Word], starts: Sequence[Fraction]) -> list[Word]:
    """The words on these onsets, as far as they go."""
    syllables = (each for word in words for each in word)
    moved = [each._replace(start=start) for each, start in zip(syllables, starts, strict=False)]
    return words_of(moved)


def measure(song: Tune, random: np.random.Generator) -> dict[str, Floats]:
    """The counts for each way of setting a song's words."""
    dictionary = Dictionary(map(letters, words_of(song.lyrics)))
    totals: dict[str, Floats] = {}
    for passage in passages(song):
        bars, words = passage.bars, [word for line in passage.lines for word in line]
        seed, every = int(random.integers(2**32)), f"1-{len(bars.bars)}"
        try:
            # Over a song's chords, filling every bar is what `topline` does.
            sung = motivic.fill(bars, bars=every, lyrics=passage.text, n=RESULTS, seed=seed)
        except RequestError as error:
            print(f"skipped bars of {song.title}: {error}")
            continue
        count = sum(map(len, read_lines(passage.text)))
        assert all(len(tune.lyrics) == count for tune in sung)
        wordless = motivic.fill(bars, bars=every, n=RESULTS, seed=seed)
        eighths = [Fraction(index, 2) for index in range(int(2 * bars.bars[-1].end))]
        drawn = [sorted(random.permutation(len(eighths))[:count]) for _ in range(RESULTS)]
        settings = {
            "The song itself": [(song, words)],
            "Motivic": [(tune, words_of(tune.lyrics)) for tune in sung],
            "Motivic, not told the words": [
                (tune, placed(words, [note.start for note in tune.notes])) for tune in wordless
            ],
            "Random placement": [(bars, placed(words, [eighths[i] for i in d])) for d in drawn],
        }
        for name, results in settings.items():
            counts = np.mean([score(*each, dictionary) for each in results], 0)
            totals[name] = totals.get(name, 0) + counts
    return totals


def table(songs: Sequence[dict[str, Floats]], random: np.random.Generator) -> Table:
    """Shares of the pairs, with the standard error of the first from a bootstrap over songs."""
    rows: Table = {}
    for name in songs[0]:
        counts = np.array([song[name] for song in songs])
        hits, pairs = counts.sum(0).T
        again = counts[random.integers(len(songs), size=(1000, len(songs))), 0].sum(1)
        rows[name] = dict(zip(COLUMNS, (hits / np.maximum(pairs, 1)).tolist(), strict=True))
        rows[name]["Error of the first"] = float(np.std(again[:, 0] / np.maximum(again[:, 1], 1)))
        rows[name]["Pairs in words"] = round(pairs[0])
    return rows


def is_english(song: Tune) -> bool:
    words = [*map(letters, words_of(song.lyrics))]
    dictionary = Dictionary(words)
    return len(words) >= 16 and sum(word in dictionary for word in words) >= 0.9 * len(words)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--split", default="test", choices=("validation", "test"))
    arguments = parser.parse_args()

    tunes, random = load_split(arguments.corpus, arguments.split), np.random.default_rng(0)
    groups: dict[str, list[dict[str, Floats]]] = {"All": []}
    with remarks.collect():
        for source, group in SOURCES.items():
            for song in filter(is_english, tunes.get(source, [])):
                if totals := measure(song, random):
                    groups["All"].append(totals)
                    groups.setdefault(group, []).append(totals)
    tables = {f"{name}, {len(each)} songs": table(each, random) for name, each in groups.items()}
    arguments.out.mkdir(parents=True, exist_ok=True)
    for name, content in as_files(tables).items():
        (arguments.out / name).write_bytes(content)
    print(*as_text(tables), sep="\n")


if __name__ == "__main__":
    main()
