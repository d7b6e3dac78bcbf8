"""Lifting a melody out of a part that also holds chords or a second hand."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from motivic.music import Note

#: The longest wait, in quarter notes, between the notes of a chord that is played by hand.
_ROLL = 0.11
#: In one voice, a step, or a pair held together for less than this, is hurried, not a chord.
_LONG_CHORD = 0.3
#: How many quarter notes make a stretch whose registers are judged together.
_STRETCH = 8


@dataclass(slots=True)
class _Strike:
    """Notes struck together. The pitch and the end are the top note's."""

    start: float
    last_start: float
    end: float
    pitch: int
    top: Note
    notes: list[Note]


def top_line(notes: Sequence[Note], *, played: bool) -> tuple[list[Note], list[Note]]:
    """The melody, and the notes left over. Legato notes of the melody may still overlap.

    With `played`, notes that are struck almost together and held together are one chord.
    """
    roll = _ROLL if played else 0.0
    line = strikes = _strikes(notes, roll, one_voice=True)
    if not _is_one_voice(strikes):
        strikes = _strikes(notes, roll, one_voice=False)
        line = _without_dips(*_unshadowed(strikes))
    chosen = {id(strike) for strike in line}
    melody, others = [], []
    for strike in strikes:
        rest = list(strike.notes)
        if id(strike) in chosen:
            top, start = strike.top, strike.notes[0].start
            rest.remove(top)
            melody.append(top._replace(start=start, duration=top.end - start) if rest else top)
        others += rest
    return melody, others


def _strikes(notes: Sequence[Note], roll: float, *, one_voice: bool) -> list[_Strike]:
    def joins(last: _Strike, start: float, end: float, pitch: int) -> bool:
        wait, overlap = start - last.last_start, min(last.end, end) - start
        if wait == 0:
            return True
        if one_voice and (overlap < _LONG_CHORD or abs(pitch - last.pitch) <= 2):
            return False
        in_time = wait <= roll and start - last.start <= 3 * roll
        return in_time and overlap > max(2 * wait, 0.4 * (end - start))

    strikes: list[_Strike] = []
    for start, length, note in sorted((float(n.start), float(n.duration), n) for n in notes):
        end = start + length
        if not strikes or not joins(last := strikes[-1], start, end, note.pitch):
            strikes.append(_Strike(start, start, end, note.pitch, note, [note]))
            continue
        last.notes.append(note)
        last.last_start = start
        if note.pitch >= last.pitch:
            last.end, last.pitch, last.top = end, note.pitch, note
    return strikes


def _is_one_voice(strikes: list[_Strike]) -> bool:
    """Whether chords, and notes that sound against another, are no more than slips."""
    clashes = sum(len(strike.notes) > 1 for strike in strikes)
    for before, after in pairwise(strikes):
        overlap = before.end - after.start
        is_leap = abs(after.pitch - before.pitch) > 9
        hurried = not is_leap and overlap < _LONG_CHORD and after.start - before.start < 0.2
        if overlap > 0.25 * (before.end - before.start) and not hurried:
            clashes += overlap > (0.5 if is_leap else 0.8) * (after.end - after.start)
    return clashes <= 0.05 * len(strikes)


def _unshadowed(strikes: list[_Strike]) -> tuple[list[_Strike], list[tuple[float, int]]]:
    """The strikes under no held higher note, and the start and pitch of all that lies beneath."""
    line: list[_Strike] = []
    beneath: list[tuple[float, int]] = []
    for strike in strikes:
        shadowed = False
        if line and strike.pitch < line[-1].pitch:
            held = line[-1].end - strike.start
            share = 0.75 if line[-1].pitch - strike.pitch <= 2 else 0.4
            shadowed = held > share * min(strike.end - strike.start, 1.0)
        if not shadowed:
            line.append(strike)
        beneath += [
            (strike.start, note.pitch)
            for note in strike.notes
            if shadowed or note is not strike.top
        ]
    return line, beneath


def _without_dips(line: list[_Strike], beneath: list[tuple[float, int]]) -> list[_Strike]:
    """Leave out what the accompaniment plays while the melody rests."""
    tops = [(strike.start, strike.pitch) for strike in line]
    overall = _quantile([pitch for _, pitch in tops], 0.7)
    thickness = _quantile([len(strike.notes) for strike in line], 0.45)
    block_chords = sum(len(strike.notes) > 1 for strike in line) > 0.7 * len(line)
    voicings = {frozenset(n.pitch for n in strike.notes if n is not strike.top) for strike in line}

    @cache
    def registers(stretch: int) -> tuple[int, int]:
        """The melody's level, and the accompaniment's ceiling."""

        def near(points: list[tuple[float, int]]) -> list[int]:
            first, last = (bisect_left(points, ((stretch + n) * _STRETCH,)) for n in (-1, 2))
            return [pitch for _, pitch in points[first:last]]

        level = max(_quantile(near(tops), 0.7), overall - 3)
        return level, _quantile(near(beneath) or [pitch for _, pitch in beneath[:99]], 0.9)

    kept: list[_Strike] = []
    for strike in line:
        level, ceiling = registers(int(strike.start // _STRETCH))
        fall = (kept[-1].pitch if kept else level) - strike.pitch
        depth = level - strike.pitch
        among = strike.pitch <= ceiling + 2 or min(fall, depth) > 14
        low = among and depth >= 7 and (fall >= 5 or depth >= 12)
        if fall > 0 and len(pitches := frozenset(note.pitch for note in strike.notes)) >= 3:
            low |= pitches in voicings  # Elsewhere this very chord lies under the melody.
        if not low or (block_chords and len(strike.notes) >= thickness and depth < 12):
            kept.append(strike)
    return kept or line


def _quantile(values: list[int], share: float) -> int:
    return sorted(values)[int(share * len(values))] if values else 0
