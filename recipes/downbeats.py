"""Measure how well barlines are found in MIDI files, and that right ones are left alone.

    python recipes/downbeats.py DATA [--development] [--only WORD]

The score is the F1 of the melody notes that are put on a downbeat, averaged over pieces. The
figures come from pieces that nothing was trained or tuned on, or with `--development` from others.
The rows of pickups need the program abc2midi.
"""

import argparse
import subprocess
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from corpora import pop_song
from performances import METERS, Piece, Take, perform, pieces, split_of, with_band
from rapidfuzz.distance import Indel

from motivic import formats, remarks
from motivic.analysis.extract import to_tune
from motivic.analysis.timing.features import DRUM, MELODY, OTHER
from motivic.arrays import Bools
from motivic.errors import MotivicError
from motivic.formats import abc, midi
from motivic.music import Event, Meter, Note, Track, Tune
from motivic.music.clock import Clock
from motivic.music.score import Part, Score

TICKS = 480
PIECES = 60
#: A note of POP909 is on a downbeat if it starts within so many seconds of one.
TOLERANCE = 0.07
REFERENCES = ("beat_midi.txt", "beat_audio.txt", "Aligned by hand")


class Case(NamedTuple):
    """A file whose first part is the melody, and which of that part's notes are on a downbeat."""

    score: Score
    on_downbeat: Bools


Cases = Callable[[], Iterable[Case]]


def ticks(quarters: float) -> Fraction:
    return Fraction(round(quarters * TICKS), TICKS)


def pop_references(score: Score, folder: Path, transcribed: Tune) -> list[Bools]:
    """Which melody notes are on a downbeat by `beat_midi.txt`, `beat_audio.txt` and by hand."""
    beats, audio = (np.loadtxt(folder / f"beat_{kind}.txt") for kind in ("midi", "audio"))
    clock, notes = Clock(score.tempos), score.parts[0].track.notes
    seconds = np.array([clock.seconds(note.start) for note in notes])
    # The recording is not quite in time with the file, so its downbeats go to the nearest beat.
    nearest = np.abs(audio[audio[:, 1] == 1, :1] - beats[:, 0]).argmin(axis=1)
    timed = [
        (np.abs(seconds[:, None] - downbeats) < TOLERANCE).any(axis=1)
        for downbeats in (beats[beats[:, 2] == 1, 0], beats[nearest, 0])
    ]
    return [*timed, on_downbeats_of(transcribed, notes)]


def pop_songs(data: Path, development: bool, step: int = 1) -> Iterator[tuple[Score, list[Bools]]]:
    folders = sorted((data / "pop909").glob("*/[0-9][0-9][0-9]"))
    folders = [f for f in folders if (split_of("pop909", int(f.name)) != "test") == development]
    for folder in folders[::step]:
        score = formats.read_score(folder / f"{folder.name}.mid")
        transcribed = pop_song(data / "pop909-structure/POP909" / folder.name / "melody.txt")
        yield score, pop_references(score, folder, transcribed)


def without_tempos(score: Score) -> Score:
    """The file as a sequencer that was left at 120 would have recorded it."""
    clock = Clock(score.tempos)
    return replace(score.retimed(lambda time: ticks(2 * clock.seconds(time))), tempos=[], meters=[])


def pop_table(songs: Iterable[tuple[Score, list[Bools]]]) -> Iterator[str]:
    """Readings of POP909 against its three sets of barlines, which often disagree."""
    scores = np.array(  # (songs, readings, references)
        [
            [
                [f1(each, truth) for truth in truths]
                for each in (found(song), as_stated(song), *truths)
            ]
            for song, truths in songs
        ]
    )
    agreed = scores[scores[:, -1, 0] > 0.9]
    yield f"| {len(scores)} songs | {' | '.join(REFERENCES)} | The {len(agreed)} agreed |"
    yield "|---|---|---|---|---|"
    names = ("Motivic", "The file's barlines", *REFERENCES)
    for row, name in enumerate(names):
        cells = (*scores[:, row].mean(axis=0), agreed[:, row, 0].mean())
        yield f"| {name} | {' | '.join(f'{cell:.3f}' for cell in cells)} |"


def recorded(take: Take, piece: Piece, click: bool) -> Case:
    """A take as a MIDI file holds it: on the grid of its click, or else at 120 with no meter."""
    beat = 1.5 if piece.compound else 1.0
    rate = beat / (take.beats[1] - take.beats[0]) if click else 2.0
    notes = take.notes.copy()
    notes[:, :2] = (notes[:, :2] - click * take.beats[0]).clip(0) * rate
    order = np.argsort(notes[:, 0], kind="stable")
    notes, written = notes[order], take.written[order]
    pedals = tuple(
        Event(ticks(max(at - click * take.beats[0], 0) * rate), bytes((0xB0, 64, value)))
        for at in take.pedals
        for value in (0, 127)
    )
    parts = []
    for role in (MELODY, OTHER, DRUM):
        if rows := notes[notes[:, 4] == role].tolist():
            own = (Note(int(p), ticks(a), ticks(b - a + 0.01), int(v)) for a, b, p, v, _ in rows)
            events = pedals if role == OTHER else ()
            parts.append(Part(Track(tuple(own), is_drum=role == DRUM, events=events)))
    score = Score(parts, tempos=[(Fraction(0), 60 * rate)], tick=Fraction(1, TICKS))
    if click:
        meter = Meter(3 * piece.bar, 8) if piece.compound else Meter(piece.bar, 4)
        score.meters = [(Fraction(0), meter)]
    return Case(score, np.isin(written[notes[:, 4] == MELODY], take.downbeats))


def played(
    corpus: Iterable[Piece], *, alone: bool = False, click: bool = False, meter: str = ""
) -> Iterator[Case]:
    """Pieces played with errors of 15 ms, and a tempo that drifts by 3% unless there is a click."""
    random = np.random.default_rng(1)
    for piece in corpus:
        if meter and (piece.bar, piece.compound) != (METERS[meter][0], meter.endswith("8")):
            continue
        piece = piece._replace(notes=piece.notes[piece.notes[:, 0] < 400])
        if alone:
            piece = piece._replace(notes=piece.notes[piece.notes[:, 4] == MELODY])
        elif piece.chords and not (piece.notes[:, 4] == OTHER).any():
            piece = with_band(piece, random)
        if (piece.notes[:, 4] == MELODY).sum() >= 24:
            yield recorded(
                perform(piece, random, drift=0.03 * (not click), jitter=0.015), piece, click
            )


def dance_tunes(data: Path, development: bool, padded: bool) -> Iterator[Case]:
    """ABC tunes as abc2midi plays them, with any pickup at time 0 or else padded with a rest.

    The truth is the ABC text's own barlines.
    """
    books = sorted((data / "english-tune-books").glob("*.abc"))
    texts = [text for book in books for text in abc.split(book.read_bytes())]
    with TemporaryDirectory() as folder:
        source, out = Path(folder, "tune.abc"), Path(folder, "tune.mid")
        for text in texts[0 if development else 4 :: 5]:
            source.write_bytes(text)
            out.unlink(missing_ok=True)
            subprocess.run(
                ["abc2midi", source, "-NGRA", "-o", out], capture_output=True, check=False
            )
            try:
                tune, score = formats.parse(text), midi.parse(out.read_bytes())
            except (MotivicError, FileNotFoundError):
                continue
            notes = score.parts[0].track.notes if score.parts else ()
            if [n.pitch for n in notes] == [n.pitch for n in tune.notes] and len(tune.meters) == 1:
                rest = padded * (tune.notes[0].start - Fraction(round(notes[0].start * 8), 8))
                yield Case(score.retimed(rest.__add__), on_downbeats_of(tune, notes))


def on_downbeats_of(tune: Tune, notes: Sequence[Note]) -> Bools:
    """Which of some notes are in a tune, matched by their pitches, and on a downbeat there."""
    barlines, result = {bar.start for bar in tune.bars}, np.zeros(len(notes), bool)
    marks = [note.start in barlines for note in tune.notes]
    pitches = ([note.pitch for note in each] for each in (notes, tune.notes))
    for block in Indel.opcodes(*pitches).as_matching_blocks():
        result[block.a : block.a + block.size] = marks[block.b : block.b + block.size]
    return result


def found(score: Score) -> Bools:
    """Which of the first part's notes Motivic reads as melody notes on a downbeat."""
    with remarks.collect():
        return on_downbeats_of(to_tune(score, 1), score.parts[0].track.notes)


def as_stated(score: Score) -> Bools:
    """The trivial reading: the notes within a 32nd of the file's own barlines."""
    bar = score.meters[0][1].length if score.meters else 4
    starts = np.array([float(note.start) for note in score.parts[0].track.notes])
    return (starts + 0.125) % float(bar) < 0.25


def f1(guess: Bools, truth: Bools) -> float:
    total = guess.sum() + truth.sum()
    return float(2 * (guess & truth).sum() / total) if total else 1.0


def rows(data: Path, development: bool) -> dict[str, Cases]:
    @cache
    def read(source: str) -> list[Piece]:
        return list(pieces(data, source, "validation" if development else "test", PIECES))

    def of(source: str, alone: bool = False, click: bool = False, meter: str = "") -> Cases:
        return lambda: played(read(source), alone=alone, click=click, meter=meter)

    return {
        "No tempos: every ninth pop song": lambda: (
            Case(without_tempos(song), truths[-1])
            for song, truths in pop_songs(data, development, 9)
        ),
        "No click: Lieder with piano": of("openscore-lieder"),
        "No click: hymns": of("openhymnal"),
        "No click: string quartets": of("openscore-quartets"),
        "No click: lead sheets with a band": of("openewld"),
        "No click: lead sheets alone": of("openewld", alone=True),
        "No click: pop melodies alone": of("pop909-structure", alone=True),
        "No click: dance tunes in 6/8": of("english-tune-books", meter="6/8"),
        "No click: Lieder in 3/4": of("openscore-lieder", meter="3/4"),
        "To a click: Lieder with piano": of("openscore-lieder", click=True),
        "To a click: string quartets": of("openscore-quartets", click=True),
        "To a click: lead sheets with a band": of("openewld", click=True),
        "abc2midi: pickup at time 0": partial(dance_tunes, data, development, False),
        "abc2midi: pickup padded": partial(dance_tunes, data, development, True),
    }


def report(name: str, cases: Iterable[Case]) -> str:
    """A row of the table. A file is spoilt if its own barlines were right and ours are not."""
    scores = np.array(
        [[f1(read(score), truth) for read in (as_stated, found)] for score, truth in cases]
    )
    stated, ours = scores.T
    spoilt = ((stated > 0.9) & (ours < 0.7)).sum()
    cells = f"{stated.mean():.3f} | {ours.mean():.3f} | {(ours > 0.9).mean():.0%} | {spoilt}"
    return f"| {name} | {len(scores)} | {cells} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--development", action="store_true")
    parser.add_argument("--only", default="", help="a piece of the names of the rows to make")
    options = parser.parse_args()
    if options.only in "POP909":
        print(*pop_table(pop_songs(options.data, options.development)), "", sep="\n")
    print("| Files | Pieces | The file's barlines | Motivic | Pieces above 0.9 | Spoilt |")
    print("|---|---|---|---|---|---|")
    for name, cases in rows(options.data, options.development).items():
        if options.only in name:
            print(report(name, cases()), flush=True)


if __name__ == "__main__":
    main()
