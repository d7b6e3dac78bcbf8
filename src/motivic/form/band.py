"""The user's other tracks, carried through a composed piece."""

import math
from bisect import bisect_right
from collections import Counter
from dataclasses import replace
from fractions import Fraction

from motivic.harmony.accompaniment import chord_tracks
from motivic.music import Event, Note, Track, Tune
from motivic.music.track import pitched


class Band:
    """Collects each section's tracks. Those of one instrument become one track."""

    def __init__(self) -> None:
        self._parts: dict[tuple[Track, int], tuple[list[Note], list[Event]]] = {}

    def add(self, tune: Tune, start: Fraction, end: Fraction | None, shift: Fraction) -> None:
        """Add what a tune's tracks play from `start` to `end`, or to their own end."""
        seen = Counter[Track]()
        for track in tune.accompaniment:
            seen[instrument := replace(track, notes=(), events=())] += 1
            notes, events = self._parts.setdefault((instrument, seen[instrument]), ([], []))
            for note in track.notes:
                if note.start >= start and (end is None or note.start < end):
                    length = note.duration if end is None else min(note.duration, end - note.start)
                    notes.append(note._replace(start=note.start + shift, duration=length))
            # Earlier messages set the instrument up, and later ones lift its pedal.
            for time, message in track.events:
                time = max(time, start) if end is None else min(max(time, start), end)
                events.append(Event(time + shift, message))

    def tracks(self) -> tuple[Track, ...]:
        """An instrument leaves a channel that another has, as when two motifs both use it."""
        programs: dict[int | None, int] = {}
        found = []
        for (track, _), (notes, events) in self._parts.items():
            is_free = (
                track.is_drum or programs.setdefault(track.channel, track.program) == track.program
            )
            channel = track.channel if is_free else None
            found.append(replace(track, notes=tuple(notes), events=tuple(events), channel=channel))
        return tuple(track for track in found if track.notes)


def looped_drums(
    tune: Tune, start: Fraction, end: Fraction, span: tuple[Fraction, Fraction]
) -> tuple[Track, ...]:
    """What a tune's drums play from `start` to `end`, repeated over a span of another tune."""
    found = []
    for track in (track for track in tune.accompaniment if track.is_drum):
        loop = [note for note in track.notes if start <= note.start < end]
        turns = range(math.ceil((span[1] - span[0]) / (end - start)))
        shifts = (span[0] - start + turn * (end - start) for turn in turns)
        notes = (note._replace(start=note.start + shift) for shift in shifts for note in loop)
        found.append(replace(track, notes=tuple(n for n in notes if n.start < span[1]), events=()))
    return tuple(found)


def with_chord_tracks(piece: Tune) -> Tune:
    """The piece with its chords played in any bar where the user's pitched tracks are silent."""
    barlines = [bar.start for bar in piece.bars]
    played = {bisect_right(barlines, note.start) for note in pitched(piece.accompaniment)}
    added = (
        replace(
            track,
            notes=tuple(n for n in track.notes if bisect_right(barlines, n.start) not in played),
        )
        for track in chord_tracks(piece)
    )
    return replace(piece, accompaniment=(*piece.accompaniment, *(t for t in added if t.notes)))
