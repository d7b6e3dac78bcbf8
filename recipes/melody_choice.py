"""Measure the choice of the melody among parts, and fit its weights.

    python recipes/melody_choice.py DATA [--fit]

DATA holds the folders `pop909`, `openhymnal` and `openscore-lieder`. The weights are fitted to
the odd-numbered pieces of each, and the even-numbered ones are held out. `--fit` prints the
weights for `motivic.formats.choice.WEIGHTS`, and measures with them.
"""

import argparse
import random
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from motivic import formats
from motivic.errors import ReadError
from motivic.formats import Score, choice
from motivic.music import Note, Track

Floats = NDArray[np.float64]
PENALTY = 0.002


class Piece(NamedTuple):
    """The measures of a piece's parts, the melody's first, and whether `choose` finds it."""

    measures: Floats
    chosen: bool | None
    held_out: bool


def named_melody(score: Score) -> int | None:
    return next((i for i, part in enumerate(score.parts) if part.track.name == "MELODY"), None)


def first_sung(score: Score) -> int | None:
    return next((i for i, part in enumerate(score.parts) if part.has_lyrics), None)


CORPORA: dict[str, tuple[str, Callable[[Score], int | None]]] = {
    "POP909": ("pop909/POP909/*/[0-9][0-9][0-9].mid", named_melody),
    "Open Hymnal": ("openhymnal/**/*.abc", lambda score: 0),
    "Lieder": ("openscore-lieder/**/*.mxl", first_sung),
}


def band(tracks: list[Track], rng: random.Random) -> list[Track]:
    """A song for a band: the piano's notes also give a bass, an arpeggio, a pad and a riff."""
    piano = max(tracks[1:], key=lambda track: len(track.notes))
    bass, arpeggio, pad, riff = (list[Note]() for _ in range(4))
    figure = [Fraction(n, 4) for n in sorted(rng.sample(range(8), rng.randint(3, 5)))]
    step, is_drone = Fraction(1, rng.choice((2, 4))), rng.random() < 0.5
    octave, velocity = rng.choice((48, 60, 72)), rng.randint(60, 110)
    for half, notes in groupby(piano.notes, key=lambda note: note.start // 2):
        pitches = sorted({note.pitch for note in notes})
        tones = sorted({octave + pitch % 12 for pitch in pitches[:4]})
        start = Fraction(2 * half)
        walk = [36 + pitches[0] % 12, 36 + rng.choice(pitches) % 12]
        bass += [Note(pitch, start + i, Fraction(1), velocity) for i, pitch in enumerate(walk)]
        for i in range(int(2 / step)):
            arpeggio.append(Note(tones[i % len(tones)], start + i * step, step, velocity))
        pad.append(Note(tones[-1], start, Fraction(2), velocity))
        pitch = pad[0 if is_drone else -1].pitch
        riff += [Note(pitch, start + offset, Fraction(1, 4), velocity) for offset in figure]
    if rng.random() < 0.25:  # The tune is given to a flute or a piccolo.
        lift = rng.choice((12, 24))
        high = tuple(note._replace(pitch=note.pitch + lift) for note in tracks[0].notes)
        tracks = [Track(high), *tracks[1:]]
    return [*tracks, *(Track(tuple(notes)) for notes in (bass, arpeggio, pad, riff))]


def pieces(data: Path, corpus: str) -> Iterator[tuple[str, Piece]]:
    pattern, answer = CORPORA[corpus]
    rng = random.Random(0)
    for number, path in enumerate(sorted(data.glob(pattern)), 1):
        try:
            score = formats.read_score(path)
        except ReadError as error:
            print(error)
            continue
        melody = answer(score)
        others = [p.track for i, p in enumerate(score.parts) if i != melody]
        others = [track for track in others if track.notes and not track.is_drum]
        if melody is None or not others or not score.parts[melody].track.notes:
            continue
        tracks = [score.parts[melody].track, *others]
        chosen, held_out = choice.choose(score) == melody, number % 2 == 0
        yield corpus, Piece(choice.measure(tracks), chosen, held_out)
        if corpus == "POP909":
            measures = choice.measure(band(tracks, rng))
            yield "POP909 with a made-up band", Piece(measures, None, held_out)
        unsung = [p.track for p in score.parts if p.track.notes and not p.has_lyrics]
        if corpus == "Lieder" and len(unsung) > 1:
            yield "Lieder, piano alone", Piece(choice.measure(unsung), None, held_out)


def fit(corpora: dict[str, list[Piece]]) -> Floats:
    """Softmax regression over each piece's parts by Newton's method, each corpus counting alike."""
    weights = np.zeros(len(choice.WEIGHTS))
    for _ in range(15):
        gradient, curvature = PENALTY * weights, PENALTY * np.eye(len(weights))
        for corpus in corpora.values():
            fitted = [piece.measures for piece in corpus if not piece.held_out]
            for measures in fitted:
                odds = np.exp(measures @ weights - (measures @ weights).max())
                shares = odds / odds.sum()
                centred = measures - shares @ measures
                gradient -= centred[0] / len(fitted)
                curvature += centred.T * shares @ centred / len(fitted)
        weights -= np.linalg.solve(curvature, gradient)
    return weights.round(2)


def share(flags: list[bool]) -> str:
    return f"{sum(flags) / len(flags):.1%} of {len(flags)}" if flags else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--fit", action="store_true")
    options = parser.parse_args()
    corpora: dict[str, list[Piece]] = {}
    for source in CORPORA:
        for name, piece in pieces(options.data, source):
            corpora.setdefault(name, []).append(piece)
    weights = fit(corpora) if options.fit else np.array(list(choice.WEIGHTS.values()))
    print(dict(zip(choice.WEIGHTS, weights.tolist(), strict=True)))
    print("| Corpus | Notes alone, held out | Notes alone, all | With names, lyrics and order |")
    print("|---|---|---|---|")
    for name, corpus in corpora.items():
        merits = [piece.measures @ weights for piece in corpus]
        right = [bool(merit[0] > merit[1:].max()) for merit in merits]
        held_out = [flag for flag, piece in zip(right, corpus, strict=True) if piece.held_out]
        hinted = share([piece.chosen for piece in corpus if piece.chosen is not None])
        print(f"| {name} | {share(held_out)} | {share(right)} | {hinted} |")


if __name__ == "__main__":
    main()
