"""Training examples: excerpts of melodies, each with a random part of what may be known of it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from motivic.arrays import Bools, Ints
from motivic.concepts.symbols import PITCH, sounding_pitches
from motivic.melody.language.examples import IGNORED, Example, example
from motivic.melody.language.features import ANY, Features, Phrase, Variant, onsets_of, relations
from motivic.melody.language.timeline import Timeline
from motivic.melody.language.tokens import CONTEXT, HIDDEN, MIDDLE, MOST_AHEAD
from motivic.training.language.melodies import Melody

#: Padded tokens in a batch. Small batches stay in the processor's cache.
_BATCH_TOKENS = 2000
#: The usual triads of a key: each root in semitones above the major tonic, and its third.
_TRIADS = np.array([(0, 4), (7, 4), (5, 4), (9, 3), (2, 3), (4, 3), (4, 4)])


class Batch(NamedTuple):
    notes: Tensor
    rotation: Tensor
    traits: Tensor
    next_slots: Tensor
    relations: Tensor
    #: As indices into `candidates`.
    pitches: Tensor
    before: Tensor
    at_onset: Tensor
    owners: Tensor
    slots: Tensor
    events: Tensor
    candidates: Tensor


def causal_example(melody: Melody) -> Example:
    """A melody's opening as `surprise` sees it: with no chords, style or look-ahead."""
    onsets, line = onsets_of(melody.symbols), melody.timeline.without_chords()
    stop = int(onsets[CONTEXT - 1]) if len(onsets) >= CONTEXT else len(line)
    nothing = np.zeros(len(line), bool)
    return example(Features(line), melody.symbols, melody.boundaries[0], stop, MIDDLE, nothing)


def random_example(melody: Melody, random: np.random.Generator) -> Example:
    line, symbols = melody.timeline, melody.symbols.copy()
    first, stop = _excerpt(melody, random)
    symbols[:first] = 0
    start = int(line.barlines[line.bar[onsets_of(symbols)[0]]])
    given = np.zeros(len(line), bool)
    if random.random() < 0.1:
        line = line.without_mode()
    if random.random() < 0.25:  # with no look-ahead at all
        return example(Features(line.without_chords()), symbols, start, stop, MIDDLE, given)

    if not line.tones.any():
        line = _with_triads(line, symbols, random) if random.random() < 0.2 else line
    elif random.random() < 0.2:
        line = line.without_chords()
    if random.random() < 0.45:
        stop = _give(given, line, symbols, start, stop, random)
    style = melody.style if random.random() < 0.5 else None
    features = Features(line, _phrases(melody, random), [Variant(style)], symbols * given)
    mean = melody.symbols[melody.symbols >= PITCH].mean() - PITCH
    pitch = round(float(mean) + random.normal(0, 1.5))
    return example(features, symbols, start, stop, min(max(pitch, 0), 127), given)


def _excerpt(melody: Melody, random: np.random.Generator) -> tuple[int, int]:
    """Most excerpts are short, since those cost less and are what users most often bring."""
    line, onsets = melody.timeline, onsets_of(melody.symbols)
    length = int(random.choice([64, 128, 256, CONTEXT - 1], p=[0.3, 0.35, 0.23, 0.12]))
    first = np.clip(random.integers(-length // 2, max(len(onsets) - length // 2, 1)), 0, None)
    starts = np.array(melody.boundaries[:-1])
    start = starts[max(starts.searchsorted(onsets[first], "right") - 1, 0)]
    if onsets.searchsorted(start) < first - length // 2:
        start = onsets[first]
    last = onsets.searchsorted(start) + length
    return int(start), int(onsets[last]) if last < len(onsets) else len(line)


def _give(
    given: Bools, line: Timeline, symbols: Ints, start: int, stop: int, random: np.random.Generator
) -> int:
    """Mark bars or notes as given, and return the slot at which the example then stops."""
    onsets = start + onsets_of(symbols[start:stop])
    if len(onsets) > CONTEXT - MOST_AHEAD - 2:
        stop = int(onsets[CONTEXT - MOST_AHEAD - 2])
    barlines, first, last = line.barlines, int(line.bar[start]), int(line.bar[stop - 1])
    if last - first < 3:
        return stop
    kind = random.random()
    if kind < 0.55:  # one gap, with what follows it
        end = int(random.integers(first + 1, last + 1))
        bars = random.choice([1, 2, 2, 4, 4, 8, 16])
        given[barlines[end] : barlines[min(end + bars, len(barlines) - 1)]] = True
        return int(barlines[end])
    if kind < 0.8:  # several gaps
        bar = first + int(random.integers(1, 5))
        while bar <= last:
            end = min(bar + int(random.integers(1, 3)), last + 1)
            given[barlines[bar] : barlines[end]] = True
            bar = end + int(random.integers(1, 5))
    else:  # single notes
        given[onsets[random.random(len(onsets)) < 0.1]] = True
    return stop


def _phrases(melody: Melody, random: np.random.Generator) -> list[Phrase]:
    """The melody's phrases, some joined, with some of their description left out."""
    count = len(melody.roles)
    cuts = [0, *(index for index in range(1, count) if random.random() < 0.7), count]
    phrases = []
    rate, by_barlines = random.choice([0.2, 0.5, 0.8]), random.random() < 0.5
    for first, stop in pairwise(cuts):
        true = melody.phrase(first, stop, by_barlines=by_barlines)
        told = random.random(4) < (0.85, rate, rate, 0.7)
        density = true.density and true.density * np.exp(random.normal(0, 0.06))
        register = true.register and min(true.register + random.normal(0, 0.5), 127)
        values = (true.ending if random.random() < 0.7 else ANY, density, register, true.role)
        kept = [value if keep else None for value, keep in zip(values, told, strict=True)]
        phrases.append(Phrase(true.start, true.stop, *kept))  # type: ignore[arg-type]
    return phrases


def _with_triads(line: Timeline, symbols: Ints, random: np.random.Generator) -> Timeline:
    """Give each bar the triad that suits it, so that styles without chords learn to follow them."""
    classes = (sounding_pitches(symbols.astype(np.int64)) - PITCH - line.signature) % 12
    weights = 1.0 + 2 * (line.subdivision % 6 == 0) + 3 * (line.position == 0)
    heard = np.zeros((line.bar[-1] + 1, 12))
    np.add.at(heard, (line.bar, classes), weights)
    roots, thirds = _TRIADS.T
    members = np.stack([roots, roots + thirds, roots + 7], 1) % 12
    fit = heard[:, members].sum(2) / heard.sum(1, keepdims=True)
    fit += random.normal(0, 0.06, fit.shape) - 0.025 * np.arange(len(roots))
    fit[:, -1] -= heard[:, 8] == 0  # The dominant of a minor key needs its leading note.
    chosen = (members[fit.argmax(1)][line.bar] + line.signature[:, None]) % 12
    return replace(line, root=chosen[:, 0], tones=(1 << chosen).sum(1))


def collate(examples: Sequence[Example]) -> Batch:
    length = max(len(each.notes) for each in examples)

    def stacked(name: str, fill: int = 0, square: bool = False) -> Ints:
        arrays = [getattr(each, name) for each in examples]
        shape = (length,) if square else arrays[0].shape[1:]
        dtype = np.float32 if name == "rotation" else np.int64
        out = np.full((len(arrays), length, *shape), fill, dtype)
        for row, array in zip(out, arrays, strict=True):
            row[tuple(map(slice, array.shape))] = array
        return out

    spans = np.array([(e.traits[:, 0].min(), e.traits[:, 0].max()) for e in examples], np.int64)
    count = min(max(48, int(np.ptp(spans, axis=1).max()) + 4), 128)
    lowest = np.clip((spans.sum(1) - count + 1) // 2, 0, 128 - count)
    scored = [
        relations()[:, low : low + count][references]
        for low, references in zip(lowest, stacked("references", -1), strict=True)
    ]
    pitches = stacked("pitches", IGNORED)
    arrays = (
        *map(stacked, ("notes", "rotation", "traits", "next_slots")),
        np.array(scored, np.int64),
        np.where(pitches == IGNORED, IGNORED, pitches - lowest[:, None]),
        stacked("before", HIDDEN, square=True),
        stacked("at_onset", HIDDEN, square=True),
        np.concatenate([each.owners + row * length for row, each in enumerate(examples)]),
        np.concatenate([each.slots for each in examples]),
        np.concatenate([each.events for each in examples], dtype=np.int64),
        lowest[:, None] + np.arange(count),
    )
    return Batch(*map(torch.from_numpy, arrays))


def batches(examples: Sequence[Example]) -> list[Batch]:
    """The examples in batches of like lengths, so that little is padding."""
    groups: list[list[Example]] = []
    for each in sorted(examples, key=lambda each: -len(each.notes)):
        longest = len(groups[-1][0].notes) if groups else 0
        padding = longest - len(each.notes)
        if not groups or padding > 45 or longest * (len(groups[-1]) + 1) > _BATCH_TOKENS:
            groups.append([])
        groups[-1].append(each)
    return [*map(collate, groups)]
