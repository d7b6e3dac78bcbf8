"""The chords of a file or a tune: its symbols if it has any, or else those that its notes make."""

from collections.abc import Sequence
from dataclasses import replace

from motivic import formats, remarks
from motivic.analysis.extract import to_tune
from motivic.analysis.timing.grid import Given
from motivic.analysis.timing.meters import on_barlines
from motivic.chords.progression import DEFAULT_TEMPO, Progression
from motivic.errors import ReadError
from motivic.formats.chart import read as chart
from motivic.formats.detection import detect, is_unmarked
from motivic.harmony import recognition
from motivic.harmony.spelling import spelled
from motivic.io.files import PathLike, expanded, load, shown
from motivic.music import Chord, Key, Meter, Track, Tune, value_at
from motivic.music.score import Score
from motivic.music.track import pitched
from motivic.music.tune import tidy


def read(
    path: PathLike,
    *,
    part: str | int | None = None,
    tempo: float | None = None,
    meter: str | Meter | None = None,
    downbeat: float | None = None,
) -> Progression:
    """Read the chords of a lead sheet, a polyphonic MIDI or MusicXML file, or a text chart.

    `part` picks a tune of an ABC book. The other options are those of `motivic.read`.
    """
    with formats.naming(path):
        found = parse(load(expanded(path)), part, Given.checked(tempo, meter, downbeat))
    for remark in found.remarks:
        remarks.warn(f"{shown(path)}: {remark}")
    return found


def parse(data: bytes, part: str | int | None = None, grid: Given | None = None) -> Progression:
    """Like `read`, from a file's bytes."""
    if is_unmarked(data):
        return of_chart(chart.parse(data), "this is not MIDI, MusicXML, ABC or a chord chart")
    if detect(data) == "abc" and (score := chart.parse_unless_abc(data)):
        return of_chart(score, "it has no chords")
    return of_score(formats.parse_score(data, part)[0], grid)


def of_chart(score: Score, otherwise: str) -> Progression:
    """The chords of a score whose last chord only marks its end. `otherwise` is the error."""
    *chords, last = score.chords
    if not any(chord.root for chord in chords):
        raise ReadError("; ".join([otherwise, *score.remarks[:1]]))
    keys = tuple(
        (start, Key(fifths, mode or "major")) for start, (fifths, mode) in score.signatures
    )
    tempos = tidy(score.tempos, DEFAULT_TEMPO)
    return Progression(
        tuple(chords),
        last.start,
        tuple(score.meters),
        keys,
        tempos,
        score.title,
        tuple(score.remarks),
    )


def of_score(score: Score, grid: Given | None = None) -> Progression:
    tracks = [part.track for part in score.parts]
    struck = pitched(tracks)
    if any(chord.root for chord in score.chords) and not struck:  # slashes or rests
        meters = on_barlines(score.meters)
        end = score.chords[-1].start + value_at(meters, score.chords[-1].start).length
        chords = [*score.chords, Chord(end)]
        return of_chart(replace(score, chords=chords, meters=[*meters], remarks=[]), "")
    tune = to_tune(score, **(grid or Given())._asdict())
    # Block chords are taken before their top line is split from them as a melody, unless that
    # was moved to another grid.
    first = min(note.start for note in (*tune.notes, *pitched(tune.accompaniment)))
    moved = (
        tune.tempos != tidy(score.tempos, tune.tempo)
        or abs(first - min(n.start for n in struck)) > 0.25
    )
    return of_tune(tune, () if moved else tracks)


def of_tune(tune: Tune, unsplit: Sequence[Track] = ()) -> Progression:
    chords, end = tune.chords, tune.bars[-1].end
    if not any(chord.root for chord in chords):
        recognized, end = recognition.recognize(tune, unsplit)
        chords = tuple(spelled(chord, value_at(tune.keys, chord.start)) for chord in recognized)
    if not chords:
        raise ReadError("it has no chords: it is a single line with no chord symbols")
    while end <= chords[-1].start:
        end += value_at(tune.meters, end).length
    keys = () if tune.key_estimated and tune.chords else tune.keys
    return Progression(chords, end, tune.meters, keys, tune.tempos, tune.title)
