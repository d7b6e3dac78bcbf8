"""Tunes as the plain arrays that training reads, with duplicates merged and a split by tune."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motivic.concepts import Grid
from motivic.concepts.cues import beat_cues, mark_ending
from motivic.concepts.symbols import PITCH, SLOTS
from motivic.melody.groups import Groups
from motivic.music import Tune

#: The paper's proportions (ExtRes section 4.1).
SPLITS = {"train": 0.85, "validation": 0.10, "test": 0.05}

_SHINGLE = 10  # intervals in a run that counts as shared material
_SHARED = 0.25  # the share of the shorter tune's runs that makes two tunes one
_COMMONPLACE = 30  # a run found in more tunes than this says nothing


def families(tunes: Sequence[Tune]) -> list[int]:
    """For each tune, the index of the first that is a version of it, in any key or rhythm.

    Versions share a title or much of their sequence of intervals, repeated notes aside.
    """
    related = Groups(len(tunes))
    runs = [_interval_runs(tune) for tune in tunes]
    holders: dict[tuple[int, ...], list[int]] = defaultdict(list)
    titled: dict[str, int] = {}
    for index, tune in enumerate(tunes):
        earlier = (holders[run] for run in runs[index])
        shared = Counter(other for held in earlier if len(held) <= _COMMONPLACE for other in held)
        versions = [
            other
            for other, count in shared.items()
            if count >= _SHARED * min(len(runs[index]), len(runs[other]))
        ]
        if title := "".join(filter(str.isalpha, tune.title.lower().replace("the", ""))):
            versions.append(titled.setdefault(title, index))
        for other in versions:
            related.join(index, other)
        for run in runs[index]:
            holders[run].append(index)
    return related.firsts()


def _interval_runs(tune: Tune) -> set[tuple[int, ...]]:
    pitches = [pitch for pitch, _ in groupby(note.pitch for note in tune.notes)]
    steps = [after - before for before, after in pairwise(pitches)]
    return {tuple(steps[i : i + _SHINGLE]) for i in range(max(len(steps) - _SHINGLE, 0) + 1)}


def split(tunes: Mapping[str, Tune]) -> dict[str, str]:
    """The split of each named tune. Versions of a tune share the one that their first name draws.

    Names decide, so that reading a tune a little differently doesn't move it to another split.
    """
    bounds = np.cumsum(list(SPLITS.values()))[:-1]
    names = list(tunes)

    def draw(name: str) -> str:
        chance = int.from_bytes(hashlib.sha256(name.encode()).digest()[:4]) / 2**32
        return list(SPLITS)[np.searchsorted(bounds, chance)]

    firsts = families(list(tunes.values()))
    return {name: draw(names[first]) for name, first in zip(names, firsts, strict=True)}


@dataclass(frozen=True)
class Corpus:
    """The beats of many tunes, end to end."""

    symbols: NDArray[np.uint8]  # beats x 6
    cues: NDArray[np.uint8]  # beats x CUES
    #: For each beat, the first beat of its bar, the first of its tune, and the one past its tune.
    bounds: NDArray[np.int32]
    #: How often a fragment around each beat is drawn.
    weights: NDArray[np.float32]

    @classmethod
    def of(cls, sources: Mapping[str, Iterable[Tune]], shares: Mapping[str, float]) -> "Corpus":
        """Join several sources of tunes, each to be drawn with its share."""
        symbols, cues, bounds, weights = [], [], [], []
        offset = 0
        for name, tunes in sources.items():
            novelty = []
            for tune in tunes:
                grid = Grid.of(tune.bars, tune.notes)
                tune_cues = beat_cues(grid, tune.keys, tune.chords)
                mark_ending(tune_cues, grid)
                beats = grid.symbols.reshape(-1, SLOTS)
                keep = _sung(grid)
                bar, count = grid.bar[keep], int(keep.sum())
                symbols.append(beats[keep])
                cues.append(tune_cues[keep])
                edges = np.broadcast_arrays(np.searchsorted(bar, bar), 0, count)
                bounds.append(offset + np.stack(edges, 1))
                novelty.append(_novelty(beats[keep]))
                offset += count
            joined = np.concatenate(novelty)
            weights.append(joined * shares[name] / joined.sum())
        return cls(
            np.concatenate(symbols).astype(np.uint8),
            np.concatenate(cues).astype(np.uint8),
            np.concatenate(bounds).astype(np.int32),
            np.concatenate(weights).astype(np.float32),
        )

    def save(self, path: Path) -> None:
        np.savez_compressed(path, **{item.name: getattr(self, item.name) for item in fields(self)})

    @classmethod
    def load(cls, path: Path) -> "Corpus":
        with np.load(path) as arrays:
            return cls(**arrays)


def _sung(grid: Grid) -> NDArray[np.bool_]:
    """Which beats to keep: a song's introduction goes, and an interlude shrinks to one bar."""
    events = grid.symbols.reshape(-1, SLOTS).max(1)
    has_note = np.bincount(grid.bar, events >= PITCH) > 0
    has_event = np.bincount(grid.bar, events > 0) > 0
    kept = (has_event | np.roll(has_note, 1)) & (np.cumsum(has_note) > 0)
    return kept[grid.bar]


def _novelty(beats: NDArray[Any]) -> NDArray[np.float64]:
    """Weights under which a passage counts once, however often its tune repeats it."""
    passages = [beats[max(beat - 4, 0) : beat + 4].tobytes() for beat in range(len(beats))]
    counts = Counter(passages)
    return np.array([1 / counts[passage] for passage in passages])
