"""Chord symbols played as notes. MIDI, WAV and the studio all play them from here."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from motivic.harmony.voicing import UNDER_A_MELODY, Register, voiced
from motivic.music import Chord, Note, Track, Tune

_VELOCITY = 56
_NAMES = ("Chords", "Bass")


def block_chords(
    chords: Sequence[Chord],
    end: Fraction,
    register: Register,
    velocity: int,
    barlines: Sequence[Fraction] = (),
) -> Iterator[list[Note]]:
    """The notes of each chord, from its bass up. A chord is struck again at each of `barlines`."""
    spans = pairwise([*(chord.start for chord in chords), end])
    later_barlines = [*reversed(barlines)]
    for (start, stop), pitches in zip(spans, voiced(chords, register), strict=True):
        strikes = [start]
        while later_barlines and later_barlines[-1] < stop:
            if (barline := later_barlines.pop()) > start:
                strikes.append(barline)
        for on, off in pairwise([*strikes, stop] if pitches and start < stop else ()):
            length = off - on
            yield [Note(pitch, on, length, velocity) for pitch in pitches]


def chord_tracks(tune: Tune) -> tuple[Track, ...]:
    """A tune's chord symbols as two piano tracks, "Chords" and "Bass". Without symbols, none."""
    barlines = [bar.start for bar in tune.bars]
    struck = [*block_chords(tune.chords, _chords_end(tune), UNDER_A_MELODY, _VELOCITY, barlines)]
    if not struck:
        return ()
    hand = tuple(note for notes in struck for note in notes[1:])
    return tuple(map(Track, (hand, tuple(notes[0] for notes in struck)), _NAMES))


def _chords_end(tune: Tune) -> Fraction:
    """The tune's end. But its file's last chord doesn't sound on under bars that were added."""
    read = tune.source.reading if tune.source else tune
    if not tune.chords or tune.chords != read.chords or len(tune.bars) <= len(read.bars):
        return tune.bars[-1].end
    ends = (bar.end for bar in tune.bars[len(read.bars) - 1 :] if bar.end > tune.chords[-1].start)
    return next(ends, tune.bars[-1].end)


def audible_tracks(tune: Tune) -> tuple[Track, ...]:
    """What plays under the melody: its other tracks, and its chord symbols if only drums do."""
    if any(track.notes and not track.is_drum for track in tune.accompaniment):
        return tune.accompaniment
    return (*tune.accompaniment, *chord_tracks(tune))


def own_tracks(tune: Tune) -> tuple[Track, ...]:
    """The user's tracks: the accompaniment without any tracks that `chord_tracks` made.

    Those are known by their name and their one velocity, which survive transposing and MIDI.
    Notation has no velocities, so there they are known by their name and their notes.
    """
    if not tune.chords or not any(track.name in _NAMES for track in tune.accompaniment):
        return tune.accompaniment
    expected = {track.name: {note[:3] for note in track.notes} for track in chord_tracks(tune)}

    def is_generated(track: Track) -> bool:
        if track.name not in _NAMES or track.is_drum or track.program:
            return False
        same_notes = {note[:3] for note in track.notes} == expected.get(track.name)
        return same_notes or {note.velocity for note in track.notes} == {_VELOCITY}

    return tuple(track for track in tune.accompaniment if not is_generated(track))


def accompanied(tune: Tune) -> Tune:
    """The tune with its `chord_tracks` after the user's tracks, in place of any earlier ones."""
    return replace(tune, accompaniment=(*own_tracks(tune), *chord_tracks(tune)))
