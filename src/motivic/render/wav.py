"""A small synthesizer: a bell-like melody over soft chords or the tune's other tracks.

Each note is a wavetable under an envelope that starts and ends at zero, so nothing clicks. The
sound is made a few seconds at a time, so memory holds little more than the file itself.
"""

import io
import wave
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from motivic.errors import WriteError
from motivic.harmony.accompaniment import audible_tracks
from motivic.music import Note, Tune
from motivic.music.clock import Clock
from motivic.music.track import pitched, sustained

RATE = 32_000
MAX_MINUTES = 60

_BLOCK = 4 * RATE
_TABLE_BITS = 12
_MELODY_LEVEL = 0.5
#: The level of everything beneath the melody, shared among the notes that sound together.
_BACKING_LEVEL = 0.17

Samples = NDArray[np.float32]


class _Timbre(NamedTuple):
    """The strength of each harmonic, and an envelope in seconds that falls to `sustain`."""

    harmonics: tuple[float, ...]
    attack: float
    decay: float
    sustain: float
    release: float


_LEAD = _Timbre((1.0, 0.4, 0.16, 0.09, 0.03, 0.015), 0.008, 0.35, 0.35, 0.04)
_SOFT = _Timbre((1.0, 0.22, 0.06), 0.02, 0.7, 0.4, 0.09)


class _Tone(NamedTuple):
    """A note in samples. `stop` is the end of its release."""

    start: int
    stop: int
    pitch: int
    level: float
    timbre: _Timbre


def render(tune: Tune, *, downsampling: int = 1) -> bytes:
    """A 16-bit mono WAV file, at `RATE` divided by `downsampling`. Drums are left out."""
    clock = Clock(tune.tempos)
    tones = _tones(sustained(tune.notes, tune.events), clock, _LEAD, _MELODY_LEVEL)
    backing = _tones(pitched(audible_tracks(tune)), clock, _SOFT, _BACKING_LEVEL)
    polyphony = _polyphony(backing)
    tones += [tone._replace(level=tone.level / polyphony**0.5) for tone in backing]
    length = max((tone.stop for tone in tones), default=0) + RATE // 4
    length -= length % downsampling
    if length > MAX_MINUTES * 60 * RATE:
        minutes = length / RATE / 60
        raise WriteError(
            f"the tune lasts {minutes:.0f} minutes: the limit for WAV is {MAX_MINUTES}"
        )
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 2, RATE // downsampling, length // downsampling, "NONE", ""))
        for block in _blocks(sorted(tones, reverse=True), length):
            # The curve leaves a quiet signal as it is, and keeps a loud one from clipping.
            reduced = block.reshape(-1, downsampling).mean(1) if downsampling > 1 else block
            file.writeframesraw((np.tanh(reduced) * 32_000).astype(np.int16).tobytes())
    return buffer.getvalue()


def _tones(notes: Iterable[Note], clock: Clock, timbre: _Timbre, level: float) -> list[_Tone]:
    return [
        _Tone(
            round(clock.seconds(note.start) * RATE),
            round((clock.seconds(note.end) + timbre.release / 2) * RATE),
            note.pitch,
            level * (note.velocity / 127) ** 1.3,
            timbre,
        )
        for note in notes
    ]


def _polyphony(tones: list[_Tone]) -> float:
    """How many notes sound together in the busier passages."""
    if not tones:
        return 1.0
    starts, stops = np.sort([(tone.start, tone.stop) for tone in tones], axis=0).T
    sounding = np.searchsorted(starts, starts, "right") - np.searchsorted(stops, starts, "right")
    return max(float(np.quantile(sounding, 0.8)), 1.0)


def _blocks(waiting: list[_Tone], length: int) -> Iterator[Samples]:
    """Mix tones, which are given latest first."""
    sounding: list[_Tone] = []
    for start in range(0, length, _BLOCK):
        stop = min(start + _BLOCK, length)
        while waiting and waiting[-1].start < stop:
            sounding.append(waiting.pop())
        block = np.zeros(stop - start, np.float32)
        for tone in sounding:
            first, last = max(tone.start, start), min(tone.stop, stop)
            block[first - start : last - start] += _samples(tone, first, last)
        sounding = [tone for tone in sounding if tone.stop > stop]
        yield block


def _samples(tone: _Tone, first: int, last: int) -> Samples:
    """A tone's part of the samples from `first` to `last`."""
    timbre = tone.timbre
    ages = np.arange(first - tone.start, last - tone.start, dtype=np.uint32)
    # The phase is a 32-bit number that wraps once a cycle, so it never drifts.
    step = np.uint32(round(_frequency(tone.pitch) / RATE * 2**32))
    shape = _wavetable(tone.pitch, timbre.harmonics).take(ages * step >> 32 - _TABLE_BITS)
    seconds = ages.astype(np.float32) / RATE
    left = (tone.stop - tone.start) / RATE - seconds
    gate = np.clip(np.minimum(seconds / timbre.attack, left / timbre.release), 0, 1)
    body = timbre.sustain + (1 - timbre.sustain) * np.exp(-np.minimum(seconds / timbre.decay, 20))
    sound: Samples = tone.level * gate * body * shape
    return sound


def _frequency(pitch: int) -> float:
    return float(440 * 2 ** ((pitch - 69) / 12))


@cache
def _wavetable(pitch: int, harmonics: tuple[float, ...]) -> Samples:
    """One cycle, without the harmonics that are too high for the sample rate."""
    numbers = np.arange(1, len(harmonics) + 1)
    strengths = np.where(numbers * _frequency(pitch) < RATE / 2, harmonics, 0.0)
    angles = np.linspace(0, 2 * np.pi, 2**_TABLE_BITS, endpoint=False)
    cycle = np.sin(np.outer(angles, numbers)) @ strengths
    table: Samples = (cycle / np.abs(cycle).max()).astype(np.float32)
    return table
