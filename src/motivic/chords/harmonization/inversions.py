"""Inverts a chord where that smooths the bass line, and the chord model finds it likely.

An inversion is considered in three places:

- its bass passes by step between two others, as in C G/B Am
- it is a cadential six-four, as in F C/G G7
- a diminished chord leads to its bass by a semitone, as in F#dim7 C/G
"""

from collections.abc import Sequence

import numpy as np

from motivic.arrays import Bools, Ints
from motivic.chords.harmonization.transitions import log_transitions
from motivic.chords.language.model import ChordModel
from motivic.harmony import chord_ids
from motivic.music import Chord

#: An inversion may be so many nats less likely than root position. For standards, this matches
#: the share of slash chords in the written chords of validation songs.
_ALLOWANCE = {None: 1.5, "pop": 1.5, "standards": 3.5}
_INVERTIBLE = ("", "m", "7")
_DIMINISHED = ("dim7", "m7b5")


def with_inversions(
    chords: Sequence[Chord],
    free: Bools,
    *,
    melody: Ints,
    downbeats: Bools,
    origin: Ints,
    model: ChordModel,
    style: str | None,
) -> list[Chord]:
    """The chords, with some of the `free` ones inverted, but never two in a row.

    Args:
        melody: The melody's pitch class as each chord starts. A third there is not doubled.
        downbeats: Whether each starts a bar.
        origin: The chord that each repeats. An inversion must suit all of its statements.
    """
    ids = np.array([*map(chord_ids.of_chord, chords)])
    before, after = np.roll(ids, 1), np.roll(ids, -1)
    qualities = [chord.quality for chord in chords]
    free = free & np.isin(qualities, _INVERTIBLE) & (before >= 0) & (after >= 0)
    # These have a row for the third in the bass, and one for the fifth.
    basses = (ids + np.where(np.equal(qualities, "m"), [[3], [7]], [[4], [7]])) % 12
    is_third = np.array([[True], [False]])
    arrival, departure = (basses - before + 6) % 12 - 6, (after - basses + 6) % 12 - 6
    passing = (arrival * departure > 0) & (np.maximum(abs(arrival), abs(departure)) <= 2)
    cadential = ~is_third & downbeats & (departure == 0) & np.isin(abs(arrival), (1, 2))
    cadential &= np.roll(after, -1) == ids
    led = np.roll(np.isin(qualities, _DIMINISHED), 1) & (arrival == 1)
    allowed = free & (passing | cadential | led) & ~(is_third & (basses == melody))

    ids, before, after = (each.clip(0) for each in (ids, before, after))
    options = np.vstack([ids, chord_ids.with_bass(ids, basses)])
    scores = log_transitions(model, style, before, options)
    scores += log_transitions(model, style, options, after)
    gains = np.where(allowed, scores[1:] - scores[0] + _ALLOWANCE[style], 0)
    np.minimum.at(gains.T, origin, gains.T.copy())
    gains = gains[:, origin]
    best = gains.max(0)
    beaten = (best <= 0) | (best <= np.roll(best, 1)) | (best < np.roll(best, -1))

    found = [*chords]
    for index in np.flatnonzero(np.bincount(origin, beaten)[origin] == 0).tolist():
        chord = chords[index]
        bass = chord.spellings[1 + gains[:, index].argmax()]
        found[index] = Chord(chord.start, chord.root, chord.tones, bass)
    return found
