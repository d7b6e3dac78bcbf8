"""A plain accompaniment for a tune with chord symbols."""

from bisect import bisect_left, bisect_right
from dataclasses import replace
from itertools import pairwise

from motivic.chords.voicing import UNDER_A_MELODY, voiced
from motivic.music import Note, Track, Tune

_VELOCITY = 56


def accompanied(tune: Tune) -> Tune:
    """The tune over a bass and block chords, struck anew in each bar. Only its drums stay."""
    barlines, end = [bar.start for bar in tune.bars], tune.bars[-1].end
    spans = pairwise([*(chord.start for chord in tune.chords), end])
    bass: list[Note] = []
    hand: list[Note] = []
    for (start, stop), pitches in zip(spans, voiced(tune.chords, UNDER_A_MELODY), strict=True):
        inside = barlines[bisect_right(barlines, start) : bisect_left(barlines, stop)]
        for on, off in pairwise([start, *inside, stop] if start < stop else ()):
            notes = [Note(pitch, on, off - on, _VELOCITY) for pitch in pitches]
            bass += notes[:1]
            hand += notes[1:]
    drums = (track for track in tune.accompaniment if track.is_drum)
    return replace(
        tune, accompaniment=(Track(tuple(hand), "Chords"), Track(tuple(bass), "Bass"), *drums)
    )
