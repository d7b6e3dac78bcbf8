"""Chord recognition: the chords that played notes make.

Block chords are named exactly as they stand. In any other texture, the likeliest path through a
set of common chords is found, beat by beat, so that passing notes make no chord of their own.
"""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import accumulate, groupby
from operator import attrgetter, itemgetter
from statistics import fmean

import numpy as np

from motivic.analysis.viterbi import switch, viterbi
from motivic.arrays import Floats, Ints
from motivic.harmony import chord_ids
from motivic.harmony.naming import name
from motivic.music import Bar, Chord, Note, Track, Tune
from motivic.music.chord import Tone
from motivic.music.track import pitched

#: Notes are struck together if all start within `_TOGETHER` quarter notes. They are a strum if all
#: start within `_STRUM`, and each within `_STRUM_GAP` of the one before.
_TOGETHER, _STRUM, _STRUM_GAP = 0.12, 0.45, 0.08
#: The share of strikes that must be complete chords, in block chords.
_BLOCK_SHARE = 0.9
#: The shape of a power chord.
_FIFTH = 1 << 6
#: What each kind of chord costs on every beat, for being rare.
_QUALITIES = {
    **{"": 0, "m": 0, "7": 0.03, "m7": 0.1, "maj7": 0.2, "dim": 0.1, "dim7": 0.08, "m7b5": 0.1},
    **{"aug": 0.2, "sus4": 0.28, "sus2": 0.34, "7sus4": 0.4, "9": 0.42, "7b9": 0.4, "7b5": 0.4},
}
#: The cost of a chord tone that isn't played, and the gain if the bass is the root or another tone.
_MISSING_COST, _ROOT_BONUS, _INVERSION_BONUS = 0.4, 0.3, 0.1
#: How much a note counts while only the pedal holds it. It fades, and is often a passing note.
_PEDAL_WEIGHT = 0.03
#: How much the highest voice counts.
_TOP_WEIGHT = 0.25
#: The cost of a change on a bar's first beat, on its middle one, and on any other.
_CHANGE_COSTS = (0.1, 0.3, 0.6)


def chords_of(tune: Tune) -> Sequence[Chord]:
    """A tune's chord symbols, or else the chords that its other tracks play."""
    if any(chord.root for chord in tune.chords) or not pitched(tune.accompaniment):
        return tune.chords
    return recognize(tune)[0]


def recognize(tune: Tune, unsplit: Sequence[Track] = ()) -> tuple[list[Chord], Fraction]:
    """The chords that a tune and its other tracks make, and the end of their last bar.

    `unsplit` are the same tracks, from before a melody was lifted out of them.
    """
    backing = _as_played(tune.accompaniment)
    notes = [*tune.notes, *backing]
    lasts = [tune.notes[-1], *(note for track in tune.accompaniment for note in track.notes[-16:])]
    bars = replace(tune, notes=(max(lasts, key=attrgetter("end")),)).bars
    blocks = block_chords(_as_played(unsplit) or notes)
    if not blocks and backing and _mean_pitch(tune.notes) > _mean_pitch(backing):  # not a bass line
        blocks = block_chords(backing)
    found = [next(same) for _, same in groupby(blocks, chord_ids.of_chord)]
    if not found:
        pedalled = pitched([Track(tune.notes, events=tune.events), *tune.accompaniment])
        found = recognize_by_beat(notes, bars, pedalled)
    return found, bars[-1].end


def _as_played(tracks: Sequence[Track]) -> list[Note]:
    """The pitched notes, each only as long as its key is down."""
    return pitched(replace(track, events=()) for track in tracks)


def _mean_pitch(notes: Sequence[Note]) -> float:
    return fmean(note.pitch for note in notes)


def block_chords(notes: Sequence[Note]) -> list[Chord]:
    """The chords of notes that are struck a whole chord at a time, or else none."""
    strikes: list[list[Note]] = []
    first = last = -1.0
    for time, note in sorted(((float(note.start), note) for note in notes), key=itemgetter(0)):
        if time - first > (_STRUM if time - last <= _STRUM_GAP else _TOGETHER):
            strikes.append([])
            first = time
        strikes[-1].append(note)
        last = time
    if sum(len(strike) > 1 for strike in strikes) < _BLOCK_SHARE * len(strikes):
        return []
    held: list[Note] = []
    found: list[Chord] = []
    complete = bass = 0
    for strike in strikes:
        start = strike[0].start
        # A note is held over if it lasts for half of this chord. Less is only legato.
        until = start + min(note.duration for note in strike) * Fraction(2, 5)
        held = [*{note.pitch: note for note in (*held, *strike) if note.end >= until}.values()]
        pitches = [note.pitch for note in held]
        chord_id = chord_ids.of_pitches(pitches, min(pitches))
        if (chord_id // 12).bit_count() > 1 or chord_id // 12 == _FIFTH:
            complete += len(strike) > 1
            chord = _with_fifth(name(chord_id))
            # A hand that goes on after the bass has stopped plays no new inversion.
            if not (
                found
                and {*found[-1].pitch_classes} >= {*chord.pitch_classes}
                and min(pitches) > bass + 7
            ):
                found.append(replace(chord, start=Fraction(round(start * 12), 12)))
                bass = min(pitches)
    return found if complete >= _BLOCK_SHARE * len(strikes) else []


def _with_fifth(chord: Chord) -> Chord:
    """Players leave out a plain fifth, and the chord keeps its name."""
    lacks = all(tone.degree != 5 for tone in chord.tones)
    return replace(chord, tones=chord.tones | {Tone(5)}) if lacks else chord


def recognize_by_beat(
    notes: Sequence[Note], bars: Sequence[Bar], pedalled: Sequence[Note] = ()
) -> list[Chord]:
    """The chords of any texture, changing on beats. A single line has none.

    `pedalled` are the same notes, as long as the sustain pedal makes them.
    """
    starts: list[Fraction] = []
    costs: list[float] = []
    for bar in bars:
        beats = bar.meter.beats
        starts += accumulate(beats[:-1], initial=bar.start)
        costs += [_CHANGE_COSTS[min(2 * i % len(beats), 1) + bool(i)] for i in range(len(beats))]
    edges = np.array([*starts, bars[-1].end], np.float64)
    roll = sounding = piano_roll(notes, edges)
    if pedalled and pedalled != notes:
        sounding = piano_roll(pedalled, edges)
        roll = roll + _PEDAL_WEIGHT * (sounding - roll).clip(0)
    if sounding.reshape(len(roll), -1, 12).max(1).sum() < 1.25 * sounding.any(1).sum():
        return []

    # Passing notes are mostly in the top line.
    under = np.cumsum(roll[:, ::-1], 1)[:, ::-1] - roll
    weighted = roll * (_TOP_WEIGHT + (1 - _TOP_WEIGHT) * np.minimum(under, 1))
    classes = np.minimum(weighted.reshape(len(roll), -1, 12).sum(1), 1.5) ** 0.5
    lowest = (roll >= 0.4 * roll.max(1, keepdims=True)).argmax(1)
    tones, roots, rarity = _templates()
    weight = np.minimum(classes.sum(1, keepdims=True) / 3, 1)
    fit = classes @ (2 * tones.T - 1) / np.maximum(classes.sum(1, keepdims=True), 1e-6)
    # A tone that sounds just before or after, as in an arpeggio, is hardly missed.
    padded = np.pad(classes, ((1, 1), (0, 0)))
    near = np.minimum(1.5 * classes + 0.4 * np.maximum(padded[:-2], padded[2:]), 1)
    fit -= _MISSING_COST * (1 - near) @ tones.T + rarity
    fit += np.where(
        roots == lowest[:, None] % 12, _ROOT_BONUS, _INVERSION_BONUS * tones.T[lowest % 12]
    )
    path = viterbi(fit * weight, map(switch, costs[1:]))

    found = []
    changes = np.flatnonzero(np.diff(path, prepend=-1)).tolist()
    for first, stop in zip(changes, [*changes[1:], len(path)], strict=True):
        own = tones[path[first]]
        basses = [low for low in lowest[first:stop].tolist() if low and own[low % 12]]
        # The first bass stands, unless the line soon goes well below it.
        bass = min(basses[:2], key=lambda low: low + 7 * (low != basses[0]), default=0)
        chord_id = chord_ids.of_pitches(
            np.flatnonzero(own).tolist(), bass or int(roots[path[first]])
        )
        found.append(replace(name(chord_id), start=starts[first]))
    return found


def piano_roll(notes: Sequence[Note], edges: Floats) -> Floats:
    """(beats, 132) For what share of each beat each pitch sounds, given the beats' edges."""
    pitch = np.array([note.pitch for note in notes])
    times = np.array([(float(note.start), float(note.duration)) for note in notes]).cumsum(1)
    steps = np.zeros((len(edges) + 1, 132))
    for place, sign in zip(np.interp(times, edges, range(len(edges))).T, (1, -1), strict=True):
        beat, part = place.astype(int), place % 1
        np.add.at(steps, (beat, pitch), sign * (1 - part))
        np.add.at(steps, (beat + 1, pitch), sign * part)
    return steps.cumsum(0)[: len(edges) - 1].round(3).clip(0)


@cache
def _templates() -> tuple[Floats, Ints, Floats]:
    """Each chord's pitch classes, root and rarity."""
    plain = np.array([chord_ids.of_symbol(f"C{quality}") for quality in _QUALITIES])
    every = chord_ids.transposed(plain[:, None], np.arange(12)).ravel()
    return chord_ids.features(every)[:, 0], every % 12, np.repeat([*_QUALITIES.values()], 12)
