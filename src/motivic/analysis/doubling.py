"""Finding the notes of another part that double a melody, in unison, in octaves or as an echo."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import itemgetter

from motivic.music import Note, Track, Tune

#: How far apart, in quarter notes, two players may start the same note.
_TOGETHER = 0.13
#: An echo follows within so many quarter notes.
_LONGEST_ECHO = 1.05
#: The fewest notes in a row that count as doubling: alone, and among a part's other notes.
_SHORTEST_ALONE, _SHORTEST_IN_CHORDS = 6, 12


def with_doublings_updated(tune: Tune) -> Tune:
    """The tune, with the notes that doubled its file's melody now doubling its own.

    This is for writing a variation in another format. An edit of the file does it by itself.
    """
    old = tune.source.reading if tune.source else tune
    if not tune.accompaniment or tune.notes == old.notes:
        return tune
    tracks = (
        following(track, old.notes, tune.notes)
        if not track.is_drum and track in old.accompaniment
        else track
        for track in tune.accompaniment
    )
    return replace(tune, accompaniment=tuple(tracks))


def following(track: Track, old: Sequence[Note], new: Sequence[Note]) -> Track:
    """The track, doubling the melody `new` wherever it doubled `old`."""
    partners = defaultdict(list)
    for index, other in doubles(old, track.notes):
        partners[index].append(other)
    if not partners:
        return track
    unchanged = set(old) & set(new)
    stale = {at for index in partners if old[index] not in unchanged for at in partners[index]}
    notes = [note for at, note in enumerate(track.notes) if at not in stale]
    for note in (note for note in new if note not in unchanged):
        index = max(bisect_right(old, note.start, key=itemgetter(1)) - 1, 0)
        for double in (track.notes[at] for at in partners.get(index, ())):
            pitch = note.pitch + double.pitch - old[index].pitch
            start = note.start + max(double.start - old[index].start, -note.start)
            pitch = pitch if 0 <= pitch <= 127 else note.pitch
            notes.append(Note(pitch, start, note.duration, double.velocity))
    return replace(track, notes=tuple(sorted(notes, key=itemgetter(1))))


def doubles(
    melody: Sequence[Note], others: Sequence[Note], *, same_part: bool = False
) -> Iterator[tuple[int, int]]:
    """Pairs of indexes: a note of the melody, and a note of `others` that doubles it.

    A doubling is a passage of several notes at one interval, so a chord that happens to hold the
    melody's note is none. Both lists must be in order of time.
    """
    starts, times = ([float(note.start) for note in notes] for notes in (melody, others))
    lag = 0.0
    matches = _matches(melody, starts, others, times, lag)
    if sum(map(len, matches.values())) < len(others) / 2 and not same_part:
        lag = _echo(melody, starts, others, times)
        matches = _matches(melody, starts, others, times, lag) if lag else matches
    matched = sorted(index for pairs in matches.values() for index in pairs.values())

    def is_doubling(passage: list[int], pairs: dict[int, int]) -> bool:
        first, last = pairs[passage[0]], pairs[passage[-1]]
        among = bisect_left(matched, last + 1) - bisect_left(matched, first)
        pitches = len({melody[index].pitch for index in passage})
        if len(passage) < 0.75 * (passage[-1] - passage[0] + 1):
            return False
        if same_part or among >= 0.7 * (last - first + 1):
            is_whole = len(passage) == len(melody) > 2
            return is_whole or (len(passage) >= _SHORTEST_ALONE and pitches >= 3)
        return not lag and len(passage) >= _SHORTEST_IN_CHORDS and pitches >= 4

    for pairs in matches.values():
        found = [i for passage in _passages(pairs) if is_doubling(passage, pairs) for i in passage]
        if len(found) > 0.6 * len(melody) or len(pairs) > max(0.9 * len(others), 4):
            found = list(pairs)
        yield from ((index, pairs[index]) for index in found)


def _matches(
    melody: Sequence[Note],
    starts: list[float],
    others: Sequence[Note],
    times: list[float],
    lag: float,
) -> dict[int, dict[int, int]]:
    """For each interval of whole octaves, the melody's notes that have a partner at it."""
    matches: dict[int, dict[int, int]] = defaultdict(dict)
    for other, (note, time) in enumerate(zip(others, times, strict=True)):
        first = bisect_left(starts, time - lag - _TOGETHER)
        for index in range(first, min(first + 3, len(starts))):
            interval = note.pitch - melody[index].pitch
            if starts[index] > time - lag + _TOGETHER:
                break
            if interval % 12 == 0 and index not in matches[interval]:
                matches[interval][index] = other
                break
    return matches


def _echo(
    melody: Sequence[Note], starts: list[float], others: Sequence[Note], times: list[float]
) -> float:
    """The delay at which most of the other notes repeat the melody's, or else 0."""
    sample = range(0, len(others), len(others) // 64 + 1)
    votes = Counter(
        round(24 * (times[other] - starts[index])) / 24
        for other in sample
        for index in range(
            bisect_left(starts, times[other] - _LONGEST_ECHO),
            bisect_left(starts, times[other] - _TOGETHER),
        )
        if (others[other].pitch - melody[index].pitch) % 12 == 0
    )
    return next((lag for lag, count in votes.most_common(1) if count > 0.6 * len(sample)), 0.0)


def _passages(pairs: dict[int, int]) -> list[list[int]]:
    """Runs of the melody's indexes that skip no more than one note at a time."""
    passages: list[list[int]] = []
    for index in sorted(pairs):
        if not passages or index - passages[-1][-1] > 2:
            passages.append([])
        passages[-1].append(index)
    return passages
