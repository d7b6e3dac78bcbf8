"""A tune with the backing that a listener chose: its other tracks, its chords, both or nothing."""

from dataclasses import replace
from fractions import Fraction
from typing import Literal

from motivic.analysis.doubling import doubles
from motivic.harmony.accompaniment import chord_tracks, own_tracks
from motivic.music import Note, Track, Tune
from motivic.music.track import cached_by_identity, sustained

Backing = Literal["tracks", "chords", "both", "none"]


def with_backing(tune: Tune, backing: Backing, *, plays_chords: bool) -> Tune:
    """The tune to write. A tune without pitched tracks has its chords in their place.

    MIDI and WAV `plays_chords` as tracks. In notation they are symbols, whatever the backing.
    """
    own = own_tracks(tune)
    if backing == "none":
        return replace(tune, accompaniment=(), chords=() if plays_chords else tune.chords)
    if backing == "chords":
        own = tuple(track for track in own if track.is_drum)
    elif backing == "tracks":
        source = tune.source
        is_as_read = source is not None and tune.chords == source.reading.chords
        # The writers play chords only as far as the melody's last bar.
        runs_on = plays_chords and _last_chord(tune) >= tune.bars[-1].end
        is_untouched_midi = source is not None and source.format == "mid" and tune == source.reading
        if band_end(tune) or is_untouched_midi or (is_as_read and not runs_on):
            return tune
    return replace(tune, accompaniment=own + (every_chord(tune) if plays_chords else ()))


def every_chord(tune: Tune) -> tuple[Track, ...]:
    """Like `chord_tracks`, with the chords that come after the melody's last bar too."""
    return chord_tracks(reaching(tune, _last_chord(tune)))


def _last_chord(tune: Tune) -> Fraction:
    return next((chord.start for chord in reversed(tune.chords) if chord.root), Fraction(0))


def reaching(tune: Tune, time: Fraction) -> Tune:
    """The tune with `bars` as far as a time, by a last note that stands in for the empty ones."""
    if time < tune.bars[-1].end:
        return tune
    notes = (*tune.notes, Note(60, time, Fraction(1, 1000)))
    return replace(tune, notes=notes, written_pickup=tune.has_pickup)


def band_end(tune: Tune) -> Fraction:
    """Where the user's pitched tracks end, or 0 if there are none."""
    ends = (_end(track) for track in own_tracks(tune) if not track.is_drum)
    return max(ends, default=Fraction(0))


@cached_by_identity
def _end(track: Track) -> Fraction:
    return max((note.end for note in track.notes), default=Fraction(0))


def tracks_under_any_melody(tune: Tune) -> list[Track]:
    """The other tracks as they sound, without the notes that only double the file's melody."""
    read = tune.source.reading if tune.source else tune
    doubled = {
        (track.name, track.channel, track.notes[index].start, index)
        for track in read.accompaniment
        if not track.is_drum
        for _, index in doubles(read.notes, track.notes)
    }
    found = []
    for track in tune.accompaniment if band_end(tune) else own_tracks(tune):
        played = track.notes if track.is_drum else sustained(track.notes, track.events)
        notes = (
            note
            for index, note in enumerate(played)
            if (track.name, track.channel, note.start, index) not in doubled
        )
        found.append(replace(track, notes=tuple(notes), events=()))
    return found
