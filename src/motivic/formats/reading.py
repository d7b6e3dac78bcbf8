"""Reading a tune from a file.

A format's reader gives a `Score` of all the parts, and `to_tune` takes the melody from it.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction

from motivic.analysis.extract import to_tune
from motivic.errors import ReadError
from motivic.formats import abc, midi, musicxml
from motivic.formats.detection import detect
from motivic.io.files import MAX_BYTES, TOO_LARGE, PathLike, expanded, load, shown
from motivic.music import Meter, Note, Track, Tune
from motivic.music.score import Part, Score
from motivic.music.tune import SourceFile

_TICKS = 960


def read(
    path: PathLike,
    *,
    part: str | int | None = None,
    tempo: float | None = None,
    meter: str | Meter | None = None,
    downbeat: float | None = None,
) -> Tune:
    """Read the melody of a MIDI, MusicXML or ABC file, whatever the file's ending.

    `part` picks a track, voice or ABC tune, by its name or its number from 1. The other options
    give a beat grid to a file that was played without a click: its real `tempo` in quarter notes
    a minute, its `meter`, and the `downbeat`, a time in seconds at which a bar starts.
    """
    with naming(path):
        return parse(load(expanded(path)), part=part, tempo=tempo, meter=meter, downbeat=downbeat)


def parse(
    data: bytes,
    *,
    part: str | int | None = None,
    tempo: float | None = None,
    meter: str | Meter | None = None,
    downbeat: float | None = None,
) -> Tune:
    """Like `read`, from a file's bytes.

    >>> [note.pitch for note in parse(b"X:1\\nK:G\\nGABc|").notes]
    [67, 69, 71, 72]
    """
    score, in_score = parse_score(data, part)
    tune = to_tune(score, in_score, tempo=tempo, meter=meter, downbeat=downbeat)
    options = {"part": part, "tempo": tempo, "meter": meter, "downbeat": downbeat}
    return replace(tune, source=SourceFile(data, detect(data), options, tune))


def played(
    notes: Iterable[tuple[int, float, float, int]], tempo: float, meter: str | Meter
) -> Tune:
    """The melody of notes played to a click: pitch, seconds on and off from a barline, velocity."""

    def time(seconds: float) -> Fraction:
        return Fraction(round(max(seconds, 0) * tempo / 60 * _TICKS), _TICKS)

    least, zero = Fraction(1, _TICKS), Fraction(0)
    timed = (Note(p, time(on), max(time(off) - time(on), least), v) for p, on, off, v in notes)
    track = Track(tuple(sorted(timed, key=lambda note: note.start)))
    score = Score(
        [Part(track)], meters=[(zero, Meter.parse(meter))], tempos=[(zero, tempo)], tick=least
    )
    return to_tune(score, tempo=tempo, meter=meter, downbeat=0)


def read_score(path: PathLike) -> Score:
    """All of a file's parts, in the order in which `part` numbers them."""
    with naming(path):
        return parse_score(load(expanded(path)), None)[0]


def parse_score(data: bytes, part: str | int | None) -> tuple[Score, str | int | None]:
    """The score, and `part` unless the format's reader has applied it."""
    if len(data) > MAX_BYTES:
        raise ReadError(TOO_LARGE)
    match detect(data):
        case "mid":
            return midi.parse(data), part
        case "musicxml":
            return musicxml.parse(data, part), part
        case _:
            return abc.parse(data, part), None


@contextmanager
def naming(path: PathLike) -> Iterator[None]:
    """Put the path before the cause of any `ReadError`."""
    try:
        yield
    except ReadError as error:
        raise ReadError(f"{shown(path)}: {error}") from None
