"""Penalties for chords that are at odds with the melody's notes.

There are two kinds of dissonance. In a *false relation*, the note is another form of one of the
chord's tones, or lies outside the key and a semitone from one: G sharp under G major. An *avoid
note* is any other that lies a semitone above a chord tone: F under C major.
"""

import numpy as np

from motivic.arrays import Bools, Floats
from motivic.chords.harmonization.features import CHORDS, DIMINISHED, TONES, HarmonizerInput
from motivic.concepts.symbols import HOLD, SLOTS
from motivic.harmony.scales import chord_scale
from motivic.music import Chord, Key
from motivic.music.chord import Tone

#: The penalty for a chord that is ruled out. It is far more than all other scores on a beat.
FORBIDDEN = 1e3
#: A note of so many quarter notes is held.
HELD = 1.5
#: In nats: against an accented avoid note that doesn't resolve by step, against a false relation
#: for each beat that it lasts, and against one that resolves by a semitone into the chord.
_UNRESOLVED, _FALSE_RELATION, _CHROMATIC_PASSING = 1.5, 6.0, 2.0
#: A chromatic note that is left by leap is heard as a chord tone, however short it is.
_LEFT_BY_LEAP = 20.0
#: For each beat of a held or accented note that is not in the chord: a held one, and any under a
#: diminished chord, which has no usual tensions.
_HELD_TENSION, _DIMINISHED_TENSION = 1.0, 1.5

#: The semitones above the root at which each chord tone has its other form.
_OTHER_FORM = {
    Tone(3): 3,
    Tone(3, -1): 4,
    Tone(4): 4,
    Tone(5, -1): 7,
    Tone(5, 1): 7,
    Tone(7): 10,
    Tone(7, -1): 11,
}


def _false_relations(chord: Chord) -> list[bool]:
    """Whether each pitch class, in C, is another form of one of a chord's tones."""
    root = chord.pitch_classes[0]
    forms = {(root + _OTHER_FORM[tone]) % 12 for tone in chord.tones if tone in _OTHER_FORM}
    allowed = chord_scale(Key(), chord, added=set(range(12)))
    return [pitch in forms or pitch not in allowed for pitch in range(12)]


# These are (12, chords), for each pitch class.
_IN_CHORD = TONES.T > 0
_ABOVE = np.roll(_IN_CHORD, 1, 0) & ~_IN_CHORD
_BELOW = np.roll(_IN_CHORD, -1, 0) & ~_IN_CHORD
_FALSE = np.array([*map(_false_relations, CHORDS)]).T
#: A major seventh chord under its own root sets that a semitone above the seventh.
_CROWDED = np.roll(_IN_CHORD, 1, 0) & _IN_CHORD


def dissonance(melody: HarmonizerInput) -> tuple[Floats, Bools]:
    """(beats, chords) The penalties, and (beats,) where a note may need a chord of its own.

    A held note may be neither kind of dissonance, and an accented one no false relation. A note
    that is pushed ahead of a beat counts from that beat.
    """
    grid = melody.grid
    times = np.array([*grid.slot_ticks, grid.ticks[-1]], np.float64) / grid.resolution
    edges, events = times[::SLOTS], np.append(np.flatnonzero(grid.symbols != HOLD), len(times) - 1)
    starts, ends = times[grid.onsets], times[events[events.searchsorted(grid.onsets, "right")]]

    # There is a row for each note in each beat that it spans.
    firsts, lasts = grid.onsets // SLOTS, edges.searchsorted(ends) - 1
    firsts += (starts > edges[firsts]) & (lasts > firsts)
    note = np.arange(len(starts)).repeat(lasts - firsts + 1)
    beat = firsts[note] + np.arange(len(note)) - note.searchsorted(note)
    sounding = np.minimum(ends[note], edges[beat + 1]) - np.maximum(starts[note], edges[beat])
    share = (sounding / np.diff(edges)[beat])[:, None]
    held = (ends - starts >= HELD)[note]
    accented = melody.strong[beat] & (beat == firsts[note]) & (starts[note] <= edges[beat])

    pitch = grid.pitches[note]
    following = np.append(grid.pitches[1:], grid.pitches[-1])[note]
    scales = np.array([[each in key.scale for each in range(12)] for _, key in melody.tune.keys])
    chromatic = ~scales[melody.key[beat], pitch % 12]
    own, step = (pitch - melody.tonics[beat]) % 12, np.abs(following - pitch)[:, None]
    resolves = _IN_CHORD[(following - melody.tonics[beat]) % 12] & (step > 0)
    false = _FALSE[own] | chromatic[:, None] & (_ABOVE[own] | _BELOW[own])

    # For a whole beat, a chord tone's other form is heard against it even if it resolves.
    passing = resolves & (step == 1) & ~(_FALSE[own] & (share == 1))
    penalties = false * share * np.where(passing, _CHROMATIC_PASSING, _FALSE_RELATION)
    unresolved = _ABOVE[own] & ~(resolves & (step <= 2)) | _CROWDED[own]
    penalties += _UNRESOLVED * (unresolved & (accented | held)[:, None])
    tensions = _HELD_TENSION * held[:, None] + _DIMINISHED_TENSION * DIMINISHED
    penalties += tensions * (~_IN_CHORD[own] & (accented | held)[:, None])
    penalties += _LEFT_BY_LEAP * (_FALSE[own] & chromatic[:, None] & (step > 2))
    penalties[false & (accented | held)[:, None] | _ABOVE[own] & held[:, None]] = FORBIDDEN
    totals = np.zeros((grid.beats, len(CHORDS)))
    np.add.at(totals, beat, penalties)
    prominent = (beat == firsts[note]) & chromatic & (share[:, 0] == 1)
    return totals, np.bincount(beat[prominent], minlength=grid.beats) > 0
