"""Makes the tracks that doubled a melody double a new one."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter

from motivic.analysis.doubling import doubles
from motivic.music import Note, Track


def following(
    tracks: Sequence[Track], old: Sequence[Note], new: Sequence[Note]
) -> tuple[Track, ...]:
    """The tracks, with each note that doubled a changed note of `old` replaced by one for `new`."""
    before, after = ({note[:3] for note in notes} for notes in (old, new))
    added = [note for note in new if note[:3] not in before]
    if before <= after:
        return tuple(tracks)
    starts = [note.start for note in old]

    def followed(track: Track) -> Track:
        pairs = [] if track.is_drum else [*doubles(old, track.notes)]
        partners: dict[int, list[Note]] = {}
        for index, other in pairs:
            partners.setdefault(index, []).append(track.notes[other])
        stale = {other for index, other in pairs if old[index][:3] not in after}
        if not stale:
            return track
        notes = [note for index, note in enumerate(track.notes) if index not in stale]
        for note in added:
            index = max(bisect_right(starts, note.start) - 1, 0)
            notes += [
                Note(pitch, note.start, note.duration, partner.velocity)
                for partner in partners.get(index, ())
                if 0 <= (pitch := note.pitch + partner.pitch - old[index].pitch) < 128
            ]
        return replace(track, notes=tuple(sorted(notes, key=attrgetter("start"))))

    return tuple(map(followed, tracks))
