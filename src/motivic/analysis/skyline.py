"""The skyline algorithm: the top line of a part that also holds chords or a second hand."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from motivic.music import Note

#: The longest wait, in quarter notes, between the notes of a chord that is played by hand.
_ROLL = 0.11
#: In one voice, notes that overlap for less than this are legato, and not a chord.
_LONG_CHORD = 0.3
#: One hand or one bowed instrument leaves no wider gap between the notes of a chord.
_WIDEST_GAP = 16
#: The registers of melody and accompaniment are judged in windows of so many quarter notes.
_WINDOW = 8


@dataclass(slots=True)
class _Onset:
    """A note, or the notes of a chord. The pitch and the end are the top note's."""

    start: float
    last_start: float
    end: float
    pitch: int
    #: Indexes into the part's notes.
    top: int
    members: list[int]
    pitches: list[int]


def top_line(notes: Sequence[Note], *, played: bool) -> dict[int, Note]:
    """The melody's notes in order, by their indexes in `notes`. Legato notes may still overlap.

    With `played`, notes that start almost together and are held together are one chord, and its
    top note starts where the chord does. Otherwise the part is one written voice, and only the
    notes under a higher one are left out.
    """
    ghosts = ghost_notes(notes) if played else {}
    timed = sorted(
        (float(note.start), float(note.duration), note.pitch, index)
        for index, note in enumerate(notes)
        if index not in ghosts
    )
    roll = _ROLL if played else 0.0
    line = _onsets(timed, roll, one_voice=True)
    if not played:
        line, _ = _uncovered(line)
    elif not _is_one_voice(line):
        line = _loud_voice(timed, notes) or _without_fills(
            *_uncovered(_onsets(timed, roll, one_voice=False))
        )
    melody = {}
    for onset in line:
        top, start = notes[onset.top], notes[onset.members[0]].start
        moved = onset.top != onset.members[0]
        melody[onset.top] = top._replace(start=start, duration=top.end - start) if moved else top
    return melody


def ghost_notes(notes: Sequence[Note]) -> dict[int, int]:
    """The index of each ghost note, and of the note during which it sounds.

    Audio-to-MIDI converters and guitar pickups add these to a single line: short, quiet notes
    above a much louder one, most often its overtones. The notes must be in order of time.
    """
    limit = 0.6 * _quantile([note.velocity for note in notes], 0.75)
    quiet = [index for index, note in enumerate(notes) if note.velocity < limit]
    if not quiet:
        return {}
    line = [(float(n.start), float(n.duration)) for n in notes if n.velocity >= limit]
    has_chords = sum(b[0] - a[0] < _ROLL / 2 for a, b in pairwise(line)) > 0.2 * len(line)
    if has_chords or sum(float(notes[i].duration) for i in quiet) > 0.6 * sum(n for _, n in line):
        return {}
    ghosts = {}
    for index in quiet:
        note = notes[index]
        start, length = float(note.start), float(note.duration)
        for other in range(max(index - 6, 0), min(index + 3, len(notes))):
            loud = notes[other]
            if note.pitch > loud.pitch and note.velocity < 0.6 * loud.velocity:
                wait = start - float(loud.start)
                if wait > -_ROLL and wait + 0.75 * length <= float(loud.duration):
                    ghosts[index] = other
    return ghosts


def _onsets(
    timed: list[tuple[float, float, int, int]], roll: float, *, one_voice: bool
) -> list[_Onset]:
    def joins(last: _Onset, start: float, end: float, pitch: int) -> bool:
        wait, overlap = start - last.last_start, min(last.end, end) - start
        if wait == 0:
            return True
        if one_voice and (overlap < _LONG_CHORD or abs(pitch - last.pitch) <= 2):
            return False
        in_time = wait <= roll and start - last.start <= 3 * roll
        return in_time and overlap > max(2 * wait, 0.4 * (end - start))

    onsets: list[_Onset] = []
    for start, length, pitch, index in timed:
        end = start + length
        if not onsets or not joins(last := onsets[-1], start, end, pitch):
            onsets.append(_Onset(start, start, end, pitch, index, [index], [pitch]))
            continue
        last.members.append(index)
        last.pitches.append(pitch)
        last.last_start = start
        if pitch >= last.pitch:
            last.end, last.pitch, last.top = end, pitch, index
    return onsets


def _is_one_voice(onsets: list[_Onset]) -> bool:
    """Whether almost no note starts while another is held, and almost no chord needs two hands."""
    clashes = sum(
        any(high - low > _WIDEST_GAP for low, high in pairwise(sorted(onset.pitches)))
        for onset in onsets
        if len(onset.pitches) > 1
    )
    for before, after in pairwise(onsets):
        overlap = before.end - after.start
        is_leap = abs(after.pitch - before.pitch) > 9
        hurried = not is_leap and overlap < _LONG_CHORD and after.start - before.start < 0.2
        if overlap > 0.25 * (before.end - before.start) and not hurried:
            clashes += overlap > (0.5 if is_leap else 0.8) * (after.end - after.start)
    return clashes <= 0.05 * len(onsets) and not _alternates_hands(onsets)


def _alternates_hands(onsets: list[_Onset]) -> bool:
    """Whether full chords often answer single notes from far below, as a left hand's do."""
    answers = sum(
        len(after.pitches) >= 3 and len(before.pitches) != len(after.pitches)
        for before, after in pairwise(onsets)
        if before.pitch - after.pitch > 7
    )
    return answers > 0.1 * len(onsets)


def _loud_voice(timed: list[tuple[float, float, int, int]], notes: Sequence[Note]) -> list[_Onset]:
    """A voice above the bass that is played clearly louder than all around it, or else nothing.

    That is how a tune is brought out when it lies under its accompaniment.
    """
    steps = pairwise(sorted({notes[index].velocity for *_, index in timed}))
    soft, loud = max(steps, key=lambda step: step[1] - step[0], default=(0, 0))
    if loud < max(soft + 20, 1.3 * soft):
        return []
    voice = [each for each in timed if notes[each[3]].velocity >= loud]
    line = _onsets(voice, _ROLL, one_voice=True)
    pitches = [onset.pitch for onset in line]
    if (
        len(line) < max(8, 0.9 * len(voice))
        or len(set(pitches)) < 4
        or _quantile(pitches, 0.5) < 55
    ):
        return []
    starts = [onset.start - _ROLL for onset in line]
    others = [start for start, *_, index in timed if notes[index].velocity < loud]
    places = ((bisect_left(starts, start) - 1, start) for start in others)
    accompanying = sum(at >= 0 and start < line[at].end for at, start in places)
    return line if accompanying > 0.7 * len(others) and _is_one_voice(line) else []


def _uncovered(onsets: list[_Onset]) -> tuple[list[_Onset], list[tuple[float, int]]]:
    """The onsets under no held higher note, and the start and pitch of every other note."""
    line: list[_Onset] = []
    beneath: list[tuple[float, int]] = []
    for onset in onsets:
        covered = False
        if line and onset.pitch < line[-1].pitch:
            held = line[-1].end - onset.start
            share = 0.75 if line[-1].pitch - onset.pitch <= 2 else 0.4
            covered = held > share * min(onset.end - onset.start, 1.0)
        if not covered:
            line.append(onset)
        beneath += [
            (onset.start, pitch)
            for index, pitch in zip(onset.members, onset.pitches, strict=True)
            if covered or index != onset.top
        ]
    return line, beneath


def _without_fills(line: list[_Onset], beneath: list[tuple[float, int]]) -> list[_Onset]:
    """Leave out what the accompaniment plays while the melody rests."""
    tops = [(onset.start, onset.pitch) for onset in line]
    overall = _quantile([pitch for _, pitch in tops], 0.7)
    chord_size = _quantile([len(onset.pitches) for onset in line], 0.45)
    block_chords = sum(len(onset.pitches) > 1 for onset in line) > 0.7 * len(line)
    voicings = {frozenset(onset.pitches) - {onset.pitch} for onset in line}

    @cache
    def registers(window: int) -> tuple[int, int]:
        """The melody's usual pitch, and the top of the accompaniment's range."""

        def near(points: list[tuple[float, int]]) -> list[int]:
            first, last = (bisect_left(points, ((window + n) * _WINDOW,)) for n in (-1, 2))
            return [pitch for _, pitch in points[first:last]]

        level = max(_quantile(near(tops), 0.7), overall - 3)
        return level, _quantile(near(beneath) or [pitch for _, pitch in beneath[:99]], 0.9)

    kept: list[_Onset] = []
    for onset in line:
        level, ceiling = registers(int(onset.start // _WINDOW))
        fall = (kept[-1].pitch if kept else level) - onset.pitch
        depth = level - onset.pitch
        in_accompaniment = onset.pitch <= ceiling + 2 or min(fall, depth) > 14
        low = in_accompaniment and depth >= 7 and (fall >= 5 or depth >= 12)
        if fall > 0 and len(pitches := frozenset(onset.pitches)) >= 3:
            low |= pitches in voicings  # Elsewhere this very chord lies under the melody.
        if not low or (block_chords and len(onset.pitches) >= chord_size and depth < 12):
            kept.append(onset)
    return kept or line


def _quantile(values: list[int], share: float) -> int:
    return sorted(values)[int(share * len(values))] if values else 0
