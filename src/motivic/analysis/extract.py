"""From a score to a tune: one part's top line, in written time, with the rest kept beside it."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import groupby, pairwise
from operator import itemgetter
from typing import Any

from motivic.analysis.skyline import top_line
from motivic.analysis.timing.meters import check_length, on_barlines
from motivic.music import Event, Key, Meter, Note, Syllable, Track, Tune
from motivic.music.clock import DEFAULT_TEMPO
from motivic.music.score import Part, Score
from motivic.music.track import pitched, sustained
from motivic.music.tune import tidy
from motivic.remarks import warn


@dataclass(frozen=True)
class Extraction:
    """Where in a score the melody is. A writer needs this to edit the score's file."""

    #: The score timed from its first barline. Its parts have the same notes, in the same order.
    score: Score
    #: What to tell the user if the beats had to be guessed.
    warning: str
    #: The index of the melody's part.
    part: int
    #: The melody's notes as they sound, in order, by their indexes in that part.
    line: dict[int, Note]

    @property
    def tick(self) -> Fraction | None:
        """The resolution of the melody's times, or None if they are the written ones."""
        return None if self.score.parts[self.part].is_exact else self.score.tick

    def others(self) -> list[tuple[int, list[int]]]:
        """Each track of the accompaniment, as the index of its part and those of its notes."""
        others = []
        for index, part in enumerate(self.score.parts):
            taken = self.line if index == self.part else {}
            if notes := [at for at in range(len(part.track.notes)) if at not in taken]:
                others.append((index, notes))
        return others

    def sung_notes(self) -> list[int]:
        """For each syllable of a played part, the place in the melody of the nearest note."""
        starts = [float(note.start) for note in self.line.values()]
        borders = [(before + after) / 2 for before, after in pairwise(starts)]
        return [bisect_left(borders, float(s.start)) for s in self.score.parts[self.part].lyrics]


# The latest MIDI score's parts and options, and its extraction.
_latest: list[tuple[list[Part], dict[str, Any], Extraction]] = []


def extract_again(score: Score, **options: Any) -> Extraction:
    """Like `extract` with all four options, but quick if these very parts were the last given."""
    for parts, given, found in _latest[:]:
        if parts is score.parts and given == options:
            return found
    return extract(score, **options)


def extract(
    score: Score,
    part: str | int | None = None,
    *,
    tempo: float | None = None,
    meter: str | Meter | None = None,
    downbeat: float | None = None,
) -> Extraction:
    """Choose the melody's part, find the beats and take the part's top line."""
    # These load NumPy, which printing help does not need.
    from motivic.analysis.melody_choice import choose
    from motivic.analysis.timing.grid import Given, align

    given = Given.checked(tempo, meter, downbeat)
    parts = score.parts
    options = {"part": part, "tempo": tempo, "meter": meter, "downbeat": downbeat}
    index = choose(score, part)
    _check_length(score)
    score, warning = align(score, index, given)
    chosen = score.parts[index]
    notated = score.tick is None or chosen.is_exact
    line = top_line(chosen.track.notes, played=not notated)
    if not notated:
        line = _with_pedal(line, chosen.track, score)
    found = Extraction(score, warning, index, line)
    _latest[:] = [(parts, options, found)] if score.tick else []
    return found


def to_tune(
    score: Score,
    part: str | int | None = None,
    *,
    tempo: float | None = None,
    meter: str | Meter | None = None,
    downbeat: float | None = None,
) -> Tune:
    """The melody of a score. The options are those of `read`."""
    from motivic.analysis.keys import find_keys
    from motivic.analysis.melody_choice import label
    from motivic.analysis.timing.quantize import quantize

    found = extract(score, part, tempo=tempo, meter=meter, downbeat=downbeat)
    score, index = found.score, found.part
    track, meters = score.parts[index].track, on_barlines(score.meters)
    remarks = []
    if (count := len(score.parts)) > 1:
        other = "" if part is not None else ": --part picks another"
        remarks.append(f"the melody is part {label(score.parts, index)} of {count}{other}")
    if found.warning:
        warn(found.warning)
    if beneath := len(track.notes) - len(found.line):
        remarks.append(f"the melody is the top line: {beneath} other notes are accompaniment")
    accompaniment = tuple(
        replace(track, notes=tuple(track.notes[at] for at in notes), channel=None)
        if number == index
        else score.parts[number].track
        for number, notes in found.others()
    )
    notes = list(found.line.values())
    if found.tick:
        notes, remark = quantize(notes, meters, found.tick, alone=not accompaniment)
        remarks += [remark] if remark else []
    notes = _without_overlaps(notes)
    check_length(meters, notes[-1].end)

    written = score.tick is None or any(p.is_exact for p in score.parts)
    barred = Tune(tuple(notes), meters=meters, keys=tidy((), Key()))
    keys, estimated = find_keys(score, barred, pitched(accompaniment), written=written)
    return Tune(
        notes=tuple(notes),
        chords=tuple(score.chords),
        meters=meters,
        keys=keys,
        tempos=tidy(score.tempos, DEFAULT_TEMPO),
        title=score.title,
        program=track.program,
        part=track.name or (f"part {index + 1}" if count > 1 else ""),
        accompaniment=accompaniment,
        channel=track.channel,
        events=_events(score, track, notes[0].start),
        lyrics=_lyrics(found, notes),
        written_pickup=score.pickup if meter is None and downbeat is None else None,
        closing_rest=score.closing_rest,
        key_estimated=estimated,
        credits=score.credits,
        measures=score.measures,
        remarks=(*remarks, *score.remarks, *([found.warning] if found.warning else [])),
    )


def _check_length(score: Score) -> None:
    """Refuse a huge piece before any work is done on it."""
    notes = (note for part in score.parts for note in part.track.notes)
    last = max(notes, key=lambda note: float(note.start) + float(note.duration))
    check_length(on_barlines(score.meters), max([last.end, *(c.start for c in score.chords[-1:])]))


def _with_pedal(line: dict[int, Note], track: Track, score: Score) -> dict[int, Note]:
    """A pianist lets the pedal hold a note until the next. A program's rests are written ones."""
    from motivic.analysis.timing.exact import exact_onsets

    notes = list(line.values())
    held = sustained(notes, track.events)
    if held == notes or exact_onsets([float(n.start) for n in notes], score.tick or Fraction(0)):
        return line
    cut = _without_overlaps(held)
    return {at: max(pair) for at, pair in zip(line, zip(notes, cut, strict=True), strict=True)}


def _without_overlaps(notes: Sequence[Note]) -> list[Note]:
    cut = [
        note._replace(duration=after.start - note.start) if note.end > after.start else note
        for note, after in pairwise(notes)
    ]
    return [*cut, notes[-1]]


def _events(score: Score, track: Track, entry: Fraction) -> tuple[Event, ...]:
    """The piece's and the part's messages, without those that belong to the notes as played."""
    events = [
        # What sets the instrument up stays ahead of the first note, if that has moved earlier.
        event._replace(start=entry) if entry < event.start <= track.notes[0].start else event
        for event in track.events
        if not event.shapes_notes
    ]
    return tuple(sorted((*score.events, *events), key=itemgetter(0)))


def _lyrics(found: Extraction, notes: list[Note]) -> tuple[Syllable, ...]:
    """The part's syllables, on the melody's notes. Those of a MIDI file may share a note."""
    lyrics = found.score.parts[found.part].lyrics
    if found.score.tick is None:
        onsets = {note.start for note in notes} if lyrics else set()
        return tuple(each for each in lyrics if each.start in onsets)
    placed = []
    for at, pairs in groupby(zip(found.sung_notes(), lyrics, strict=True), itemgetter(0)):
        sung = [syllable for _, syllable in pairs]
        text = "".join(each.text + ("" if each.hyphen else " ") for each in sung).strip()
        placed.append(Syllable(notes[at].start, text, sung[-1].hyphen))
    return tuple(placed)
