"""From a score to a tune: one part's top line, in written time, with the rest kept beside it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from motivic.analysis.skyline import top_line
from motivic.analysis.timing.changes import check_length, on_barlines
from motivic.music import Key, Meter, Note, Tune
from motivic.music.clock import DEFAULT_TEMPO
from motivic.music.score import Score
from motivic.music.track import pitched
from motivic.music.tune import tidy
from motivic.remarks import warn


def to_tune(
    score: Score,
    part: str | int | None = None,
    *,
    tempo: float | None = None,
    meter: str | Meter | None = None,
    downbeat: float | None = None,
) -> Tune:
    """The melody of a score. The options are those of `read`."""
    # These load NumPy, which writing a file or printing help does not need.
    from motivic.analysis.keys import find_keys
    from motivic.analysis.melody_choice import choose, label
    from motivic.analysis.timing.barlines import lay_grid
    from motivic.analysis.timing.beats import Given
    from motivic.analysis.timing.quantize import quantize

    given = Given.checked(tempo, meter, downbeat)
    index = choose(score, part)
    _check_length(score)
    remarks = []
    if (count := len(score.parts)) > 1:
        other = "" if part is not None else ": --part picks another"
        remarks.append(f"the melody is part {label(score.parts, index)} of {count}{other}")

    score, warning = lay_grid(score, index, given)
    if warning:
        warn(warning)
    meters = on_barlines(score.meters)
    track = score.parts[index].track
    tick = None if score.parts[index].is_exact else score.tick
    notes, beneath = top_line(track.notes, played=tick is not None)
    accompaniment = [
        replace(track, notes=tuple(beneath), channel=None) if i == index else p.track
        for i, p in enumerate(score.parts)
        if (beneath if i == index else p.track.notes)
    ]
    if beneath:
        remarks.append(f"the melody is the top line: {len(beneath)} other notes are accompaniment")
    if tick:
        notes, remark = quantize(notes, meters, tick, alone=not accompaniment)
        remarks += [remark] if remark else []
    notes = _without_overlaps(notes)
    check_length(meters, notes[-1].end)

    others = pitched(accompaniment)
    written = score.tick is None or any(p.is_exact for p in score.parts)
    barred = Tune(tuple(notes), meters=meters, keys=tidy((), Key()))
    keys, estimated = find_keys(score, barred, others, written=written)
    events = [
        # What sets the instrument up stays ahead of the first note, if that has moved earlier.
        event._replace(start=notes[0].start)
        if notes[0].start < event.start <= track.notes[0].start
        else event
        for event in track.events
        if not event.shapes_notes
    ]
    onsets = {note.start for note in notes} if score.parts[index].lyrics else set()
    return Tune(
        notes=tuple(notes),
        chords=tuple(score.chords),
        meters=meters,
        keys=keys,
        tempos=tidy(score.tempos, DEFAULT_TEMPO),
        title=score.title,
        program=track.program,
        part=track.name or (f"part {index + 1}" if count > 1 else ""),
        accompaniment=tuple(accompaniment),
        channel=track.channel,
        events=tuple(sorted((*score.events, *events), key=lambda event: event.start)),
        lyrics=tuple(each for each in score.parts[index].lyrics if each.start in onsets),
        written_pickup=score.pickup if meter is None and downbeat is None else None,
        closing_rest=score.closing_rest,
        key_estimated=estimated,
        credits=score.credits,
        measures=score.measures,
        remarks=(*remarks, *score.remarks, *([warning] if warning else [])),
    )


def _check_length(score: Score) -> None:
    """Refuse a huge piece before any work is done on it."""
    notes = (note for part in score.parts for note in part.track.notes)
    last = max(notes, key=lambda note: float(note.start) + float(note.duration))
    check_length(on_barlines(score.meters), max([last.end, *(c.start for c in score.chords[-1:])]))


def _without_overlaps(notes: Sequence[Note]) -> list[Note]:
    cut = [
        note._replace(duration=after.start - note.start) if note.end > after.start else note
        for note, after in pairwise(notes)
    ]
    return [*cut, notes[-1]]
