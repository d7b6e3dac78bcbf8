"""From written measures to a score: full bars on one timeline, with ties merged."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate, pairwise
from math import lcm
from operator import attrgetter, itemgetter
from typing import TypeVar

from motivic.errors import ReadError
from motivic.formats.notation.measures import (
    MAX_NOTES,
    Measure,
    Voice,
    check_division,
    check_limit,
    meter_of,
)
from motivic.formats.notation.repeats import check_played
from motivic.formats.notation.verses import verses_by_pass
from motivic.music import Chord, Meter, Note, Syllable, Track
from motivic.music.meter import PlayedMeasure
from motivic.music.score import Part, Score
from motivic.music.tune import ZERO, tidy

T = TypeVar("T")
#: Without a meter, a measure of more quarter notes than this is a phrase, and is cut into bars.
_LONGEST_IMPLIED_BAR = 8
#: How many short measures in a row may add up to one bar.
_MOST_PIECES = 4


def assemble(measures: Sequence[Measure], order: Sequence[int], voices: Sequence[Voice]) -> Score:
    """Play the measures in the given order. The score has a part for each voice with notes."""
    order = [index for index in order if measures[index].length]
    played = [measures[index] for index in order]
    events = sum(
        sum(1 + len(note.lyrics) // 4 for note in m.notes)
        + len(m.chords)
        + len(m.tempos)
        + len(m.signatures)
        for m in played
    )
    check_limit(events, MAX_NOTES, "notes with its repeats played out")
    denominators = {time.denominator for measure in measures for time in measure.times_in()}
    for division in accumulate(denominators, lcm):
        check_division(division)
    sounding = {note.voice for measure in played for note in measure.notes}
    if all(voices[index].is_drum for index in sounding) and not any(m.chords for m in played):
        held = "only percussion" if sounding else "only rests" if played else "no music"
        raise ReadError(f"no pitched notes: it holds {held}")

    remarks = []
    implied = _implied_meter(played)
    if all(measure.meter is None for measure in played):
        remarks.append(f"no meter is written: read in {implied}, following the barlines")
    starts, meters, irregular = _place(played, implied)
    if irregular:
        bars = "1 bar does not fit" if irregular == 1 else f"{irregular} bars do not fit"
        remarks.append(f"{bars} the meter, which changes there to keep the barlines in place")

    lines = zip(
        voices,
        _notes(played, starts, len(voices)),
        _lyrics(played, starts, len(voices)),
        strict=True,
    )
    parts = [
        Part(Track(notes, voice.name, voice.program, voice.is_drum), voice.has_lyrics, lyrics=words)
        for voice, notes, words in lines
        if notes
    ]
    numbers = _numbers(measures, implied, has_pickup=starts[0] > 0)
    return Score(
        parts,
        chords=_chords(played, starts),
        meters=meters,
        signatures=_replayed([measure.signatures for measure in measures], order, starts),
        tempos=_replayed([measure.tempos for measure in measures], order, starts),
        pickup=starts[0] > 0,
        closing_rest=not played[-1].notes,
        remarks=remarks,
        measures=tuple(
            PlayedMeasure(start, start + measures[index].length, index, numbers[index])
            for index, start in zip(order, starts, strict=True)
        ),
    )


def _numbers(measures: Sequence[Measure], implied: Meter, *, has_pickup: bool) -> list[int]:
    """Each written measure's bar number: the file's own if they rise, and otherwise counted.

    In counting, a pickup is bar 0, and a measure that completes a short one shares its number.
    """
    stated = [measure.number for measure in measures if measure.number is not None]
    rising = all(a <= b for a, b in pairwise(stated)) and 2 * len({*stated}) > len(measures)
    numbers: list[int] = []
    number, filled = -1 if has_pickup and not rising else 0, ZERO
    for measure in measures:
        full = (measure.meter or implied).length
        if rising:
            number = number if measure.number is None else measure.number
        elif filled and not measure.ending and filled + measure.length <= full:
            filled = (filled + measure.length) % full
        elif measure.length:
            number += 1
            filled = measure.length if number and measure.length < full else ZERO
        numbers.append(max(number, 0))
    return numbers


def _implied_meter(played: Sequence[Measure]) -> Meter:
    """The meter of measures that state none: their usual length."""
    free = [measure.length for measure in played if measure.meter is None]
    counts = Counter(free[1:-1] or free)
    usual = max(counts, key=lambda length: (counts[length], length), default=ZERO)
    return meter_of(usual) if len(free) > 1 and 1 <= usual <= _LONGEST_IMPLIED_BAR else Meter()


def _place(
    played: Sequence[Measure], implied: Meter
) -> tuple[list[Fraction], list[tuple[Fraction, Meter]], int]:
    """Each measure's start, the changes of meter, and the number of irregular bars."""
    starts: list[Fraction] = []
    meters: list[tuple[Fraction, Meter]] = []
    time, bars, irregular = ZERO, 0, 0
    while (index := len(starts)) < len(played):
        meter = played[index].meter or implied
        pieces = _pieces(played, index, meter) if index else [played[0].length]
        length, is_last = sum(pieces, ZERO), index + len(pieces) == len(played)
        whole, over = divmod(length, meter.length)
        check_played(bars := bars + whole + bool(over))
        meters.append((time, meter))
        start, time = time, time + length
        if over and index == 0 and not whole and not is_last:  # A pickup.
            start, time = meter.length - length, meter.length
        elif over and not is_last:
            regular = whole * meter.length if whole > 1 else ZERO
            odd = meter_of(length - regular, max(meter.denominator, 4))
            meters.append((start + regular, odd))
            time = start + regular + odd.length
            irregular += 1
        for piece in pieces:
            starts.append(start)
            start += piece
    return starts, list(tidy(meters, implied)), irregular


def _pieces(played: Sequence[Measure], index: int, meter: Meter) -> list[Fraction]:
    """The lengths of the measures from `index` that make one bar, such as a close and a pickup."""
    lengths = [played[index].length]
    for measure in played[index + 1 : index + _MOST_PIECES]:
        if sum(lengths) >= meter.length or measure.length == (measure.meter or meter).length:
            break
        lengths.append(measure.length)
    return lengths if sum(lengths) == meter.length else lengths[:1]


def _replayed(
    written: Sequence[list[tuple[Fraction, T]]], order: Sequence[int], starts: Sequence[Fraction]
) -> list[tuple[Fraction, T]]:
    """Keys or tempos in playing order. A jump restores the one in force where it lands."""
    inherited: list[list[tuple[Fraction, T]]] = [[]]
    for changes in written:
        last = sorted(changes, key=itemgetter(0))[-1:]
        inherited.append([(ZERO, value) for _, value in last] or inherited[-1])
    values = [
        (start + offset, value)
        for index, start in zip(order, starts, strict=True)
        for offset, value in inherited[index] + written[index]
    ]
    return list(tidy(sorted(values, key=itemgetter(0)), values[0][1])) if values else []


def _chords(played: Sequence[Measure], starts: Sequence[Fraction]) -> list[Chord]:
    """The chords in playing order. Of several at one time, the first is meant."""
    chords: dict[Fraction, Chord] = {}
    for measure, start in zip(played, starts, strict=True):
        for chord in measure.chords:
            time = max(start + chord.start, ZERO)
            chords.setdefault(time, replace(chord, start=time))
    return sorted(chords.values(), key=attrgetter("start"))


def _lyrics(
    played: Sequence[Measure], starts: Sequence[Fraction], voices: int
) -> list[tuple[Syllable, ...]]:
    """Each voice's syllables, with the verses that each pass through a measure takes."""
    passes = Counter(map(id, played))
    has_repeats = len(passes) < len(played)
    verses: dict[int, Iterator[list[int]]] = {}
    found: list[dict[tuple[float, int], Syllable]] = [{} for _ in range(voices)]
    for measure, start in zip(played, starts, strict=True):
        if not (sung := [(note, each) for note in measure.notes for each in note.lyrics]):
            continue
        if (key := id(measure)) not in verses:
            verses[key] = iter(verses_by_pass(measure, passes[key], has_repeats=has_repeats))
        lines = {verse: line for line, verse in enumerate(next(verses[key]), 1)}
        for note, each in sung:
            if line := lines.get(each.verse):
                syllable = Syllable(start + note.offset, each.text, each.hyphen, line)
                found[note.voice].setdefault((float(syllable.start), line), syllable)
    return [tuple(words[place] for place in sorted(words)) for words in found]


def _notes(
    played: Sequence[Measure], starts: Sequence[Fraction], voices: int
) -> list[tuple[Note, ...]]:
    """Each voice's notes in order, with tied ones joined."""
    notes: list[list[Note]] = [[] for _ in range(voices)]
    ties: dict[tuple[int, Fraction], dict[int, tuple[int, int]]] = {}  # By pitch, end and voice.
    for measure, measure_start in zip(played, starts, strict=True):
        for written in sorted(measure.notes, key=lambda note: float(note.offset)):
            start = measure_start + written.offset
            waiting = ties.get((written.pitch, start), {}) if ties else {}
            source = written.voice
            if written.ends_tie and source not in waiting:
                source = min(waiting, key=lambda voice: abs(voice - written.voice), default=source)
            if source in waiting:
                voice, index = waiting.pop(source)
                held = notes[voice][index]
                notes[voice][index] = held._replace(duration=held.duration + written.duration)
            else:
                voice, index = written.voice, len(notes[written.voice])
                notes[voice].append(Note(written.pitch, start, written.duration, written.velocity))
            if written.starts_tie:
                end = start + written.duration
                ties.setdefault((written.pitch, end), {})[written.voice] = (voice, index)
    return [tuple(line) for line in notes]
