"""The user's other tracks, carried through a composed piece."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from motivic.harmony.accompaniment import chord_tracks
from motivic.music import Event, Note, Track, Tune
from motivic.music.track import EARLY, pitched


class Band:
    """Collects each section's tracks. Those of one instrument become one track."""

    def __init__(self) -> None:
        self._parts: dict[tuple[Track, int], tuple[list[Note], list[Event]]] = {}

    def add(
        self, tune: Tune, start: Fraction, end: Fraction, shift: Fraction, *, rings_on: bool
    ) -> None:
        """Add the notes that a tune's tracks start from `start` to `end`.

        They are cut at the end, unless the section `rings_on`.
        """
        seen = Counter[Track]()
        for track in tune.accompaniment:
            seen[instrument := replace(track, notes=(), events=())] += 1
            notes, events = self._parts.setdefault((instrument, seen[instrument]), ([], []))
            for note in _starting_within(track, start, end):
                length = note.duration if rings_on else min(note.duration, end - note.start)
                notes.append(note._replace(start=note.start + shift, duration=length))
            events += events_within(track.events, start, end, shift)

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


def events_within(
    events: Sequence[Event], start: Fraction, end: Fraction, shift: Fraction
) -> list[Event]:
    """A section's MIDI messages. Earlier ones set the instrument up, and its pedal is lifted."""
    kept = [Event(max(time, start) + shift, message) for time, message in events if time < end]
    pedals = [event.message for event in kept if event.is_pedal]
    return kept + [Event(end + shift, message[:2] + b"\0") for message in pedals[-1:] if message[2]]


def _starting_within(track: Track, start: Fraction, end: Fraction) -> list[Note]:
    return [note for note in track.notes if start - EARLY <= note.start < end - EARLY]


def looped_drums(
    tune: Tune, start: Fraction, end: Fraction, span: tuple[Fraction, Fraction]
) -> tuple[Track, ...]:
    """What a tune's drums play from `start` to `end`, repeated over a span of another tune."""
    found = []
    for track in (track for track in tune.accompaniment if track.is_drum):
        loop = _starting_within(track, start, end)
        turns = range(math.ceil((span[1] - span[0]) / (end - start)))
        shifts = (span[0] - start + turn * (end - start) for turn in turns)
        notes = (
            note._replace(start=max(note.start + shift, span[0]))
            for shift in shifts
            for note in loop
        )
        found.append(replace(track, notes=tuple(n for n in notes if n.start < span[1]), events=()))
    return tuple(found)


def with_chord_tracks(piece: Tune) -> Tune:
    """The piece with its chords played in any bar where the user's pitched tracks are silent."""
    barlines = [bar.start for bar in piece.bars]
    played = {bisect_right(barlines, note.start + EARLY) for note in pitched(piece.accompaniment)}
    added = (
        replace(
            track,
            notes=tuple(n for n in track.notes if bisect_right(barlines, n.start) not in played),
        )
        for track in chord_tracks(piece)
    )
    return replace(piece, accompaniment=(*piece.accompaniment, *(t for t in added if t.notes)))
