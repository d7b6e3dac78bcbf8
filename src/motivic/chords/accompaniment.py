"""A plain accompaniment for a tune with chord symbols."""

from dataclasses import replace
from itertools import pairwise

from motivic.chords.voicing import UNDER_A_MELODY, voiced
from motivic.music import Note, Track, Tune

_VELOCITY = 56


def accompanied(tune: Tune) -> Tune:
    """The tune over a bass and block chords, struck anew in each bar. Only its drums stay."""
    barlines, end = [bar.start for bar in reversed(tune.bars)], tune.bars[-1].end
    spans = pairwise([*(chord.start for chord in tune.chords), end])
    bass: list[Note] = []
    hand: list[Note] = []
    for (start, stop), pitches in zip(spans, voiced(tune.chords, UNDER_A_MELODY), strict=True):
        strikes = [start]
        while barlines and barlines[-1] < stop:
            if (barline := barlines.pop()) > start:
                strikes.append(barline)
        for on, off in pairwise([*strikes, stop] if start < stop else ()):
            length = off - on
            notes = [Note(pitch, on, length, _VELOCITY) for pitch in pitches]
            bass += notes[:1]
            hand += notes[1:]
    drums = (track for track in tune.accompaniment if track.is_drum)
    return replace(
        tune, accompaniment=(Track(tuple(hand), "Chords"), Track(tuple(bass), "Bass"), *drums)
    )
