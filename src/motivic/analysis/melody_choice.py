"""Choosing which part of a score is the melody.

Each part is described by a few features of its notes, and the highest weighted sum wins. Names,
lyrics and order are further evidence.
"""

import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from motivic.errors import ReadError
from motivic.music import Track
from motivic.music.score import Part, Score
from motivic.music.track import UNPITCHED_PROGRAMS, cached_by_identity

#: The weight of each feature, as `recipes/melody_choice.py` fits them.
WEIGHTS = {
    "chords": -5.26,
    "on top": 4.4,
    "low": -3.64,
    "high": -2.86,
    "wide": -1.16,
    "repeats": 0.16,
    "steps": 1.95,
    "leaps": -1.5,
    "long": -1.24,
    "variety": 1.3,
    "rhythm": 1.72,
    "loudness": 4.48,
}

_MELODY_WORDS = r"melod|mélod|vocal|\bvox\b|\bsopran|\bgesang|singstimme|メロ|旋律|멜로디"
_BACKING_WORDS = r"back|harmon[yi]|accomp|counter|chord|\bbass\b|\bpad\b|\bbgv"
_EFFECT_WORDS = r"\bs?fx\b|effect|noise|riser|sweep|\bclick\b|metronom|key ?switch"
#: Notes that start within so many quarter notes are a chord.
_TOGETHER = 0.06
#: The number of moments at which the parts are compared, to see which is on top.
_SLICES = 256
#: A part that plays in a smaller share of the busiest part's bars is marked down.
_SPARSE = 0.3


def choose(
    score: Score, part: str | int | None = None, edited: Mapping[int, "Line"] | None = None
) -> int:
    """The index of the melody's part: the one asked for, or else the most tune-like.

    `edited` gives other notes for some parts, to see what would be chosen after an edit.
    """
    parts = score.parts
    pitched = [i for i, p in enumerate(parts) if p.track.notes and not p.track.is_drum]
    if not pitched:
        if score.chords:
            raise ReadError("the file has chord symbols, but no melody")
        drums = any(p.track.notes for p in parts)
        raise ReadError("the file has only drums, no melody" if drums else "the file has no notes")
    if part is not None:
        index = _find(parts, str(part).strip())
        if index not in pitched:
            fault = "is drums, which have no melody" if parts[index].track.notes else "has no notes"
            raise ReadError(f"part {label(parts, index)} {fault}")
        return index
    pitched = [i for i in pitched if parts[i].is_melody] or pitched
    pitched = [i for i in pitched if not _is_effect(parts[i])] or pitched
    if len(pitched) == 1:
        return pitched[0]
    lines = [edited[i] if edited and i in edited else _line(parts[i].track) for i in pitched]
    merit = _features(lines) @ np.array(list(WEIGHTS.values())) - _sparseness(lines)
    merit += _hints([parts[i] for i in pitched], notated=score.tick is None)
    return pitched[int(merit.argmax())]


def _is_effect(part: Part) -> bool:
    track = part.track
    named = track.program in UNPITCHED_PROGRAMS or re.search(_EFFECT_WORDS, track.name.casefold())
    return bool(named) and not part.has_lyrics


def _sparseness(lines: Sequence["Line"]) -> NDArray[np.float64]:
    """A penalty for parts that seldom play, which a few tuneful notes can't outweigh."""
    bars = np.array([len(np.unique(line.starts // 4)) for line in lines])
    few_notes = np.array([len(line.starts) < 8 for line in lines]) & (bars <= bars.max() / 2)
    return 6 * np.maximum(np.log(_SPARSE * bars.max() / bars), 0) + 15 * few_notes


def label(parts: Sequence[Part], index: int) -> str:
    """A part's number and name, such as `2 (Flute)`."""
    name = parts[index].track.name
    return f"{index + 1} ({name})" if name else str(index + 1)


def _find(parts: Sequence[Part], wanted: str) -> int:
    if re.fullmatch("[0-9]{1,6}", wanted) and 1 <= int(wanted) <= len(parts):
        return int(wanted) - 1
    names = [(p.track.name or f"part {i + 1}").casefold() for i, p in enumerate(parts)]
    text = wanted.casefold()
    if text in names:
        return names.index(text)
    partial = [index for index, name in enumerate(names) if text in name]
    if len(partial) == 1 and text and not text.isdigit():
        return partial[0]
    choices = ", ".join(label(parts, index) for index in range(min(len(parts), 40)))
    raise ReadError(f"there is no part {wanted!r}: choose from {choices}")


def _hints(parts: list[Part], *, notated: bool) -> NDArray[np.float64]:
    """The evidence of names, lyrics and order. In notation the melody is nearly always on top."""
    hints = np.zeros(len(parts))
    for index, part in enumerate(parts):
        name = part.track.name.casefold()
        if re.search(_BACKING_WORDS, name):
            hints[index] -= 2
        elif re.search(_MELODY_WORDS, name):
            hints[index] += 8
        elif re.search(r"\blead\b", name):  # As often a guitar or a synthesizer's patch.
            hints[index] += 3
    sung = [index for index, part in enumerate(parts) if part.has_lyrics]
    if notated:
        most = max(len(parts[index].track.notes) for index in sung or [0])
        first = next(i for i in sung or [0] if len(parts[i].track.notes) >= most / 4)
        hints[first] += 20 if sung else 3
    else:
        hints[sung] += 9
        hints[0] += 0.5
    return hints


def measure(tracks: Sequence[Track]) -> NDArray[np.float64]:
    """The features named in `WEIGHTS`, for tracks that all have notes: (tracks, features)."""
    return _features([_line(track) for track in tracks])


def _features(lines: Sequence["Line"]) -> NDArray[np.float64]:
    times = np.linspace(
        min(line.starts[0] for line in lines), max(line.ends.max() for line in lines), _SLICES + 1
    )
    sounding = np.array([line.pitch_at((times[:-1] + times[1:]) / 2) for line in lines])
    highest = sounding.max(axis=0)
    loudest = max(line.velocity for line in lines)
    rows = []
    for line, pitches in zip(lines, sounding, strict=True):
        moves = np.abs(np.diff(line.pitches))
        level = line.pitches.mean()
        features = {
            "chords": line.chords**0.5,
            "on top": _share((pitches > 0) & (pitches == highest)),
            "low": max(62 - level, 0) / 12,
            "high": min(max(level - 76, 0) / 12, 1.0),
            "wide": min(max(np.ptp(line.pitches) - 19, 0) / 12, 1.0),
            "repeats": min(_share(moves == 0), 0.3),
            "steps": _share((moves > 0) & (moves <= 2)),
            "leaps": _share(moves > 5),
            "long": _share(line.ends - line.starts > 1.5),
            "variety": min(_entropy(line.pitches), 1.8),
            "rhythm": min(_entropy(np.round(2 * np.log2(np.diff(line.starts)))), 1.0),
            "loudness": max(np.log(line.velocity / loudest), -0.5),
        }
        rows.append([features[name] for name in WEIGHTS])
    return np.array(rows)


class Line:
    """A part's highest note at each onset, from each note's start, length, pitch and velocity."""

    def __init__(self, notes: Iterable[tuple[float, float, int, int]]) -> None:
        starts, lengths, pitches, velocities = np.array(sorted(notes)).T
        onsets = np.flatnonzero(np.diff(starts, prepend=-1.0) > _TOGETHER)
        self.starts = starts[onsets]
        self.ends = np.maximum.reduceat(starts + lengths, onsets)
        self.pitches = np.maximum.reduceat(pitches, onsets)
        # A line in octaves is still a line, so each pitch class of a chord counts once.
        chord = np.searchsorted(onsets, np.arange(len(starts)), side="right")
        self.chords = 1 - len(onsets) / len(np.unique(12 * chord + pitches % 12))
        self.velocity = max(float(velocities.mean()), 1.0)

    def pitch_at(self, times: NDArray[np.float64]) -> NDArray[np.float64]:
        """The pitch at each time, or 0 more than a beat into a rest."""
        index = np.searchsorted(self.starts, times, side="right") - 1
        return np.where((index >= 0) & (times < self.ends[index] + 1), self.pitches[index], 0.0)


@cached_by_identity
def _line(track: Track) -> Line:
    return Line((float(n.start), float(n.duration), n.pitch, n.velocity) for n in track.notes)


def _share(flags: NDArray[np.bool_]) -> float:
    return float(flags.mean()) if len(flags) else 0.0


def _entropy(values: NDArray[np.float64]) -> float:
    shares = np.unique(values, return_counts=True)[1] / max(len(values), 1)
    return float(-(shares * np.log(shares)).sum())
