"""Measure how well played-in MIDI is read, on written tunes with a player's errors added.

    python recipes/played_timing.py DATA

DATA holds the folders `cre`, `openewld` and `pop909-structure`. Every other tune of each is kept
for work on the quantizer (`--development`), and the figures come from the rest.
"""

import argparse
import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from corpora import pop_song

from motivic import formats, remarks
from motivic.analysis.extract import to_tune
from motivic.music import Track, Tune
from motivic.music.score import Part, Score

TICKS = 480
TUNES = 100
NOTES = 128


class Player(NamedTuple):
    """Errors in seconds, and whether a click was heard. Without one the tempo drifts."""

    name: str
    jitter: float
    swing: float = 0.5
    click: bool = True
    tell_grid: bool = False


PLAYERS = (
    Player("exact onsets", 0.0),
    Player("tight, 10 ms", 0.010),
    Player("average, 20 ms", 0.020),
    Player("loose, 35 ms", 0.035),
    Player("swung, 15 ms", 0.015, swing=0.63),
    Player("no click, grid given", 0.015, click=False, tell_grid=True),
    Player("no click", 0.015, click=False),
)


def first_barline(tune: Tune) -> Fraction:
    """The start of the bar in which the melody enters."""
    return next(bar.start for bar in tune.bars if bar.end > tune.notes[0].start)


def perform(tune: Tune, player: Player, rng: random.Random) -> tuple[Score, float, float]:
    """A performance, its tempo, and the second at which the first note's bar starts."""
    tempo = rng.uniform(80, 130)
    jitter, gate = player.jitter * tempo / 60, rng.uniform(0.8, 1.05)
    feel = rng.uniform(-1.5, 1.5) * jitter
    wait = 0.0 if player.click else rng.uniform(0.5, 2.0)
    file_tempo = tempo if player.click else 120.0
    beats, pace = [wait * file_tempo / 60], 0.0
    for _ in range(int(tune.notes[-1].end) + 1):
        pace = 0.0 if player.click else 0.9 * pace + rng.gauss(0, 0.005)
        beats.append(beats[-1] + (1 + pace) * file_tempo / tempo)

    def place(time: Fraction) -> float:
        beat, phase = divmod(float(time), 1)
        early, late = min(2 * phase, 1), max(2 * phase - 1, 0)
        phase = player.swing * early + (1 - player.swing) * late
        return beats[int(beat)] + phase * (beats[int(beat) + 1] - beats[int(beat)])

    notes, last = [], -1
    for note in tune.notes:
        start = max(round((place(note.start) + feel + rng.gauss(0, jitter)) * TICKS), last + 1)
        held = (place(note.end) - place(note.start)) * gate * rng.lognormvariate(0, 2 * jitter)
        length = Fraction(max(round(held * TICKS), 1), TICKS)
        notes.append(note._replace(start=Fraction(start, TICKS), duration=length))
        last = start
    score = Score([Part(Track(tuple(notes)))], meters=list(tune.meters), tick=Fraction(1, TICKS))
    score.tempos = [(Fraction(0), file_tempo)]
    return score, tempo, place(first_barline(tune)) * 60 / file_tempo


def tunes(data: Path, development: bool) -> Iterator[Tune]:
    for pattern in ("cre/**/*.mid", "openewld/**/*.mxl", "pop909-structure/**/melody.txt"):
        paths = sorted(data.glob(pattern))[not development :: 2]
        for path in random.Random(0).sample(paths, TUNES):
            tune = pop_song(path) if path.suffix == ".txt" else formats.read(path)
            # A tune written in triplet swing would rightly come back in even eighths.
            if sum(note.start.denominator % 3 == 0 for note in tune.notes) < len(tune.notes) / 4:
                yield replace(tune, notes=tune.notes[:NOTES])


def measure(sources: list[Tune], player: Player) -> Counter[str]:
    rng, count = random.Random(1), Counter[str]()
    for tune in sources:
        fine = any(2 % note.start.denominator for note in tune.notes)
        if player.swing != 0.5 and (fine or tune.meter.denominator > 4):
            continue
        score, tempo, downbeat = perform(tune, player, rng)
        with remarks.collect() as heard:
            if player.tell_grid:
                read = to_tune(score, tempo=tempo, meter=tune.meter, downbeat=downbeat)
            else:
                read = to_tune(score)
        count.update(tunes=1, notes=len(tune.notes), warned=len(heard))
        count["lost"] += len(tune.notes) - len(read.notes)
        # Without a click, the number of empty bars before the first note can't be known.
        lead = 0 if player.click else first_barline(tune)
        found = {(note.start + lead, note.pitch): note.duration for note in read.notes}
        count["onsets"] += sum((note.start, note.pitch) in found for note in tune.notes)
        count["both"] += sum(found.get((n.start, n.pitch)) == n.duration for n in tune.notes)
    return count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--development", action="store_true")
    options = parser.parse_args()
    sources = list(tunes(options.data, options.development))
    print("| Playing | Tunes | Onset right | Onset and length right | Notes lost | Warned of |")
    print("|---|---|---|---|---|---|")
    for player in PLAYERS:
        count = measure(sources, player)
        onsets, both = count["onsets"] / count["notes"], count["both"] / count["notes"]
        cells = (
            f"{count['tunes']} | {onsets:.1%} | {both:.1%} | {count['lost']} | {count['warned']}"
        )
        print(f"| {player.name} | {cells} |")


if __name__ == "__main__":
    main()
