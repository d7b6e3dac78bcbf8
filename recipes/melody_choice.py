"""Measure the choice of the melody among parts, and fit its weights.

    python recipes/melody_choice.py DATA [--fit] [--every N]

The weights are fitted to the odd-numbered pieces of Open Hymnal and Lieder, and of the
`pop909-structure` and `openewld` melodies with a band made up from their chords. The MIDI files of
`pop909` are only measured. `--fit` prints the weights for `melody_choice.WEIGHTS`, and
measures with them.
"""

import argparse
import random
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import numpy as np
from corpora import read_source
from numpy.typing import NDArray

from motivic import formats
from motivic.analysis import melody_choice
from motivic.errors import ReadError
from motivic.music import Note, Track, Tune
from motivic.music.score import Score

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


def band(tune: Tune, rng: random.Random) -> list[Track]:
    """A lead sheet for a band: the melody first, then some parts that play from its chords."""
    parts = {name: list[Note]() for name in ("piano", "bass", "arpeggio", "pad", "riff", "fills")}
    figure = [Fraction(n, 4) for n in sorted(rng.sample(range(8), rng.randint(3, 5)))]
    step, is_drone = Fraction(1, rng.choice((2, 4))), rng.random() < 0.5
    octave, lift = rng.choice((48, 60, 72)), rng.choice((0, 0, 0, 0, 0, 0, 12, 24))
    sung = {note.start // 2 for note in tune.notes}
    chords = {chord.start // 2: chord.pitch_classes for chord in tune.chords}
    classes: tuple[int, ...] = (0, 4, 7)
    for half in range(max(sung) + 1):
        start, classes = Fraction(2 * half), chords.get(half) or classes
        tones = sorted(octave + pitch for pitch in classes)
        walk = [36 + classes[0], 36 + rng.choice(classes)]
        parts["bass"] += [Note(pitch, start + i, Fraction(1)) for i, pitch in enumerate(walk)]
        parts["piano"] += [Note(p, start, Fraction(2)) for p in (walk[0], *tones)]
        parts["piano"] += [Note(rng.choice(tones), start + at, step) for at in figure[1:]]
        for i in range(int(2 / step)):
            parts["arpeggio"].append(Note(tones[i % len(tones)], start + i * step, step))
        parts["pad"].append(Note(tones[-1], start, Fraction(2)))
        pitch = parts["pad"][0 if is_drone else -1].pitch
        parts["riff"] += [Note(pitch, start + at, Fraction(1, 4)) for at in figure]
        if half not in sung or rng.random() < 0.15:  # A scrap of the tune, played in a gap.
            first = rng.randrange(len(tune.notes))
            scrap = zip(figure, tune.notes[first:], strict=False)
            parts["fills"] += [Note(n.pitch + octave - 60, start + at, step) for at, n in scrap]

    def track(notes: Sequence[Note], softest: int, lift: int = 0) -> Track:
        velocity = rng.randint(softest, softest + 45)
        return Track(tuple(n._replace(pitch=n.pitch + lift, velocity=velocity) for n in notes))

    playing = rng.sample(list(parts.values()), rng.randint(2, len(parts)))
    return [track(tune.notes, 75, lift), *(track(notes, 55) for notes in playing if notes)]


def bands(data: Path, every: int) -> Iterator[Piece]:
    rng = random.Random(0)
    for source in ("pop909-structure", "openewld"):
        for number, tune in [*enumerate(read_source(data, source).values(), 1)][::every]:
            yield Piece(melody_choice.measure(band(tune, rng)), None, number % 2 == 0)


def pieces(data: Path, corpus: str, every: int) -> Iterator[tuple[str, Piece]]:
    pattern, answer = CORPORA[corpus]
    for number, path in [*enumerate(sorted(data.glob(pattern)), 1)][::every]:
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
        chosen, held_out = (
            melody_choice.choose(score) == melody,
            number % 2 == 0 or corpus == "POP909",
        )
        yield corpus, Piece(melody_choice.measure(tracks), chosen, held_out)
        unsung = [p.track for p in score.parts if p.track.notes and not p.has_lyrics]
        if corpus == "Lieder" and len(unsung) > 1:
            yield "Lieder, piano alone", Piece(melody_choice.measure(unsung), None, held_out)


def fit(corpora: dict[str, list[Piece]]) -> Floats:
    """Softmax regression over each piece's parts by Newton's method, each corpus counting alike."""
    weights = np.zeros(len(melody_choice.WEIGHTS))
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
    parser.add_argument("--every", type=int, default=1, help="take only every Nth piece (odd N)")
    options = parser.parse_args()
    corpora: dict[str, list[Piece]] = {}
    for source in CORPORA:
        for name, piece in pieces(options.data, source, options.every):
            corpora.setdefault(name, []).append(piece)
    corpora["Lead sheets with a made-up band"] = list(bands(options.data, options.every))
    weights = fit(corpora) if options.fit else np.array(list(melody_choice.WEIGHTS.values()))
    print(dict(zip(melody_choice.WEIGHTS, weights.tolist(), strict=True)))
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
