"""Written pieces played as a person might, with a made-up band if they have only chord symbols.

The true beats and bars of these performances are known, so they train and test the beat tracker.
"""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from corpora import pop_song

from motivic import formats
from motivic.analysis.timing.features import DRUM, MELODY, OTHER
from motivic.arrays import Floats, Ints
from motivic.errors import MotivicError
from motivic.formats import abc
from motivic.music import Tune
from motivic.music.track import pitched

#: Each source's files, and the range of its tempos in beats a minute.
SOURCES = {
    "pop909-structure": ("**/melody.txt", (54, 128)),
    "openewld": ("**/*.mxl", (70, 180)),
    "openscore-lieder": ("**/*.mxl", (52, 140)),
    "openhymnal": ("**/*.abc", (70, 140)),
    "english-tune-books": ("*.abc", (80, 170)),
    "openscore-quartets": ("**/*.mxl", (60, 150)),
}
#: The beats in a bar, and the quarter notes in a beat.
METERS = {
    **{"2/4": (2, 1), "3/4": (3, 1), "4/4": (4, 1), "2/2": (4, 1), "3/2": (3, 2), "4/2": (4, 2)},
    **{"3/8": (3, 0.5), "6/8": (2, 1.5), "9/8": (3, 1.5), "12/8": (4, 1.5), "6/4": (2, 3)},
}
#: The columns of an array of notes.
START, END, PITCH, VELOCITY, ROLE = range(5)


class Piece(NamedTuple):
    """A piece in one meter. Its times are in beats from the first barline."""

    notes: Floats
    #: Each chord's start, and its pitch classes from the bass up.
    chords: list[tuple[float, tuple[int, ...]]]
    bar: int
    compound: bool
    tempos: tuple[float, float]


class Take(NamedTuple):
    """A performance. Its times are in seconds."""

    notes: Floats
    pedals: Floats
    #: Each note's written time in beats.
    written: Floats
    beats: Floats
    #: The numbers of the beats that start a bar.
    downbeats: Ints


def split_of(source: str, number: int) -> str:
    """Which of training, validation and test a source's piece is for, by its number from 1."""
    if source.startswith("pop909"):
        return "test" if number % 5 else "training"
    return {0: "test", 1: "validation"}.get(number % 5, "training")


def pieces(data: Path, source: str, split: str, most: int) -> Iterator[Piece]:
    """Pieces from all over a source, each up to its first change of meter."""
    pattern, tempos = SOURCES[source]
    items: list[Path | bytes] = [*sorted((data / source).glob(pattern))]
    if source == "english-tune-books":
        items = [text for path in items for text in abc.split(Path(str(path)).read_bytes())]
    if source.startswith("pop909") and split == "validation":
        split = "training"  # It has too few songs outside its test split to part them.
    items = [item for number, item in enumerate(items, 1) if split_of(source, number) == split]
    for index in np.unique(np.linspace(0, len(items) - 1, most).astype(int)):
        item = items[index]
        try:
            if isinstance(item, bytes):
                tune = formats.parse(item)
            else:
                tune = pop_song(item) if item.suffix == ".txt" else formats.read(item)
        except MotivicError:
            continue
        if piece := piece_of(tune, tempos):
            yield piece


def piece_of(tune: Tune, tempos: tuple[float, float]) -> Piece | None:
    if str(tune.meter) not in METERS:
        return None
    bar, beat = METERS[str(tune.meter)]
    stop = tune.meters[1][0] if len(tune.meters) > 1 else np.inf
    parts = {MELODY: tune.notes, OTHER: pitched(tune.accompaniment)}
    rows = [
        (note.start / beat, note.end / beat, note.pitch, note.velocity, role)
        for role, notes in parts.items()
        for note in notes
        if note.start < stop
    ]
    if sum(row[ROLE] == MELODY for row in rows) < 24:
        return None
    chords = [
        (float(c.start / beat), ((c.bass or c.root).pitch_class, *c.pitch_classes))
        for c in tune.chords
        if c.root
    ]
    compound = beat in (1.5, 3)
    tempos = (0.85 * tempos[0], 0.72 * tempos[1]) if compound else tempos
    return Piece(np.array(rows, np.float64), chords, bar, compound, tempos)


def with_band(piece: Piece, random: np.random.Generator) -> Piece:
    """A lead sheet's melody over a keyboard or a rhythm section, which changes every 8 bars."""
    melody = piece.notes[piece.notes[:, ROLE] == MELODY]
    rows: list[tuple[float, ...]] = []
    is_section = random.random() < 0.45
    has_drums = random.random() < (0.85 if is_section else 0.1)
    layers: list[str | None] = [None]
    if is_section:
        layers = ["bass", *random.choice(["chord", "tone", "chord"], random.integers(1, 4))]
        speed = random.choice([1, 1.4])
        piece = piece._replace(tempos=(1.15 * speed * piece.tempos[0], 1.1 * piece.tempos[1]))
    for section in np.arange(0, melody[:, END].max(), 8 * piece.bar):
        bars = np.arange(section, section + 8 * piece.bar, piece.bar)
        for layer in layers:
            if not layer or random.random() < 0.85:
                rows += _accompaniment(piece, bars, layer, random)
        if has_drums and random.random() < 0.85:
            hits = _drum_pattern(piece, random)
            hits = [(bar + at, key) for bar in bars for at, key in hits]
            if random.random() < 0.5:  # A fill leads to a cymbal.
                fill = bars[-1] + piece.bar - np.arange(1, 7) / (3 if piece.compound else 4)
                hits += [(section, 49), *((at, 38) for at in fill[: random.integers(7)])]
            rows += [(at, at + 0.1, key, 90, DRUM) for at, key in hits]
    return piece._replace(notes=np.concatenate([melody, np.reshape(rows, (-1, 5))]))


def _accompaniment(
    piece: Piece, bars: Floats, layer: str | None, random: np.random.Generator
) -> Iterator[tuple[float, ...]]:
    """Some bars of a keyboard, or of one `layer` of a band: its bass, chords or single tones."""
    starts = np.array([start for start, _ in piece.chords])
    figure, top = (
        _figure(piece, layer, random),
        int(random.integers(55, 72)) + 8 * (layer == "tone"),
    )
    push = 0.0 if piece.compound else random.choice([0, 0.25, 0.5], p=[0.8, 0.07, 0.13])
    gate, velocity = random.choice([1, 0.5, 0.3]) if layer else 1, int(random.integers(55, 95))
    marks_changes = random.choice([0, 0.9]) if layer else 0.9
    for bar in bars:
        if random.random() < (0.05 if layer else 0.15):
            figure = _figure(piece, layer, random)
        changes = starts[(starts >= bar) & (starts < bar + piece.bar)].tolist()
        strokes = {bar + at: (length, kind) for at, length, kind in figure}
        if random.random() < marks_changes:
            strokes |= dict.fromkeys(changes, figure[0][1:])
        for at, (length, kind) in strokes.items():
            index = max(np.searchsorted(starts, at, "right") - 1, 0)
            bass, *tones = piece.chords[index][1]
            stop = min([at + gate * length, *starts[index + 1 : index + 2]])
            early = push if at in changes and at > 0 and random.random() < 0.5 else 0
            for pitch in _voiced(bass, tones, kind, top - 8 * (layer == "bass"), random):
                yield at - early, max(stop, at + 0.15), pitch, velocity, OTHER


def _figure(
    piece: Piece, layer: str | None, random: np.random.Generator
) -> list[tuple[float, float, str]]:
    """One bar of accompaniment: each stroke's time, length and kind."""
    parts = random.choice([1, 3, 3, 6] if piece.compound else [1, 2, 2, 2, 4, 4])
    times = np.arange(piece.bar * parts) / parts
    strength = np.where(times % 1 == 0, 1, np.where(times * 2 % 1 == 0, 0.5, 0))
    chance = random.uniform(0.15, 1) + random.uniform(-0.1, 0.6) * strength
    chance *= 1 - random.choice([0, 0.8]) * (times % 2 > 1)  # An arpeggio often comes to rest.
    plays = (random.random(len(times)) < chance) | (times == 0)
    if layer and parts > 1 and random.random() < 0.2:  # Off-beats, or threes across the beat.
        plays = [times % 1 == times[parts // 2], np.arange(len(times)) % 3 == 0][random.integers(2)]
    times = times[plays]
    styles = [(0.1, 0.85, 0.05, 0), (0.15, 0.1, 0.7, 0.05), (0.35, 0.3, 0.25, 0.1), (0, 0, 0, 1)]
    shares = styles[random.choice(4, p=[0.4, 0.25, 0.27, 0.08])]
    kinds = random.choice(["bass", "tone", "chord", "both"], len(times), p=shares)
    kinds[0] = random.choice(["bass", "both", "chord"], p=[0.45, 0.5, 0.05])
    if piece.bar == 4 and random.random() < 0.4:
        kinds[times == 2] = kinds[0]
    lengths = np.diff(times, append=piece.bar)
    if layer:
        kinds[:] = layer
    elif random.random() < 0.5:
        is_held = np.isin(kinds, ["bass", "both"]) | (random.random() < 0.4)
        lengths = np.where(is_held, piece.bar - times, lengths)
    return list(zip(times.tolist(), lengths.tolist(), kinds.tolist(), strict=True))


def _voiced(
    bass: int, tones: list[int], kind: str, top: int, random: np.random.Generator
) -> list[int]:
    low = top - 16 - (top - 16 - bass) % 12
    chord = [top - (top - tone) % 12 for tone in tones]
    if kind == "tone":
        passing = 2 * (random.random() < 0.12)
        return [chord[random.integers(len(chord))] + passing + 12 * (random.random() < 0.2)]
    if kind == "bass" and random.random() < 0.15:
        low += random.choice([7, -5, 12])
    return {"bass": [low], "chord": chord, "both": [low, *chord]}[kind]


def _drum_pattern(piece: Piece, random: np.random.Generator) -> list[tuple[float, int]]:
    """General MIDI's kick, snare, hi-hat and conga."""
    parts = 3 if piece.compound else random.choice([1, 2, 2, 4])
    times = np.arange(piece.bar * parts) / parts
    on_beats = random.choice([0.1, 1]) * (times % 1 == 0) + 0.6 * (times == 2)
    kicks = times[random.random(len(times)) < random.uniform(0, 0.3) + on_beats + (times == 0)]
    backbeats = (1, 2) if piece.bar == 3 else (2,) if random.random() < 0.1 else (1, 3)
    snares = times[
        np.isin(times, backbeats) | (random.random(len(times)) < random.choice([0, 0.15]))
    ]
    hats = times[times % 1 > 0] if random.random() < 0.15 else times
    kit = {36: kicks, 38: snares, 42: hats, 63: times[random.random(len(times)) < 0.3]}
    return [(at, key) for key, ats in kit.items() if random.random() < 0.85 for at in ats]


def perform(piece: Piece, random: np.random.Generator, *, drift: float, jitter: float) -> Take:
    """Play a piece. `drift` is the spread of the log tempo, and `jitter` that of onsets in seconds.

    Dynamics follow the meter only faintly, and not at all in a third of the takes.
    """
    notes = piece.notes[np.argsort(piece.notes[:, START], kind="stable")]
    written, count = notes[:, START].copy(), len(notes)
    numbers = np.arange(int(notes[:, END].max()) + 2)
    wander = np.convolve(random.normal(size=len(numbers) + 39), 0.9 ** np.arange(40), "valid")
    period = 60 / np.exp(random.uniform(*np.log(piece.tempos)))
    steps = np.diff(np.unique(written))
    period = max(period, 0.085 / np.quantile(steps, 0.25))  # Quick notes are not played too fast.
    beats = random.uniform(0.3, 2) + np.cumsum(period * np.exp(0.436 * drift * wander))

    times = notes[:, :2]
    if not piece.compound and random.random() < 0.15:  # The eighths swing, or else the sixteenths.
        parts = 1 if np.mean(written * 2 % 1 > 0) < 0.05 else 2 * (random.random() < 0.4)
        if parts:
            times = (
                times * parts // 1 + np.interp(times * parts % 1, [0, 0.5, 1], [0, 2 / 3, 1])
            ) / parts
        written = times[:, START]
    starts, ends = np.interp(times, numbers, beats).T
    lengths = (ends - starts) * random.uniform(0.55, 1.05) * random.lognormal(0, 8 * jitter, count)
    onsets = np.unique(written, return_inverse=True)[1]
    errors = 0.87 * random.normal(size=count)[onsets] + 0.5 * random.normal(size=count)
    starts = starts + jitter * errors
    stress = (written % 1 == 0) * random.uniform(0, 7)
    stress += (written % piece.bar == 0) * random.uniform(0, 5)
    velocities = notes[:, VELOCITY] + stress + random.normal(0, random.uniform(3, 10), count)
    if random.random() < 1 / 3:
        velocities = notes[:, VELOCITY]

    changes = np.array([start for start, _ in piece.chords])
    has_pedal = (notes[:, ROLE] == OTHER).any() and len(changes) > 0 and random.random() < 0.5
    pedals = np.interp(changes, numbers, beats) + random.uniform(0.02, 0.25) if has_pedal else []
    columns = (starts, starts + lengths, notes[:, PITCH], velocities.clip(1, 127), notes[:, ROLE])
    return Take(np.stack(columns, 1), np.array(pedals), written, beats, numbers[:: piece.bar])


def with_odd_bars(take: Take, random: np.random.Generator) -> Take:
    """The same with the last beats cut from a few bars, as songs have between their sections."""
    cut = np.zeros(len(take.beats), bool)
    for start, stop in pairwise(take.downbeats):
        if stop - start > 2 and random.random() < 0.025:
            cut[stop - random.choice([1, 2, 2] if stop - start == 4 else [1]) : stop] = True
    lost = np.cumsum(cut) - cut
    lost_time = np.append(0, np.cumsum(cut[:-1] * np.diff(take.beats)))
    beat = take.written.astype(int)
    notes = take.notes.copy()
    notes[:, :2] -= lost_time[beat, None]
    return Take(
        notes[~cut[beat]],
        take.pedals - np.interp(take.pedals, take.beats, lost_time),
        (take.written - lost[beat])[~cut[beat]],
        (take.beats - lost_time)[~cut],
        take.downbeats - lost[take.downbeats],
    )
