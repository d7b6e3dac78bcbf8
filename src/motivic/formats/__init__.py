"""Reading and writing tunes. Each format's module is imported when it is first needed.

Reading has two steps. A format's reader gives a `Score` of all the parts, and `to_tune` takes
the melody from it.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from importlib import import_module
from pathlib import Path

from motivic.errors import ReadError, WriteError
from motivic.formats.extract import to_tune
from motivic.formats.files import MAX_BYTES, TOO_LARGE, PathLike, expanded, load, save, shown, stamp
from motivic.formats.score import Part, Score
from motivic.formats.sniff import detect
from motivic.music import Meter, Note, Track, Tune

__all__ = [
    "FORMATS",
    "Part",
    "Score",
    "detect",
    "format_named",
    "parse",
    "played",
    "read",
    "read_score",
    "render",
    "save",
    "to_tune",
    "write",
]

_WRITERS = {"mid": "midi_writer", "musicxml": "musicxml", "abc": "abc", "svg": "svg", "wav": "wav"}
_ALIASES = {"midi": "mid", "xml": "musicxml"}
#: The formats that can be written, each named by its usual ending.
FORMATS = tuple(_WRITERS)
_TICKS = 960
_written: dict[Path, object] = {}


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
    score, part = parse_score(data, part)
    return to_tune(score, part, tempo=tempo, meter=meter, downbeat=downbeat)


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
            from motivic.formats import midi

            return midi.parse(data), part
        case "musicxml":
            from motivic.formats import musicxml

            return musicxml.parse(data), part
        case _:
            from motivic.formats import abc

            return abc.parse(data, part), None


@contextmanager
def naming(path: PathLike) -> Iterator[None]:
    """Put the path before the cause of any `ReadError`."""
    try:
        yield
    except ReadError as error:
        raise ReadError(f"{shown(path)}: {error}") from None


def format_named(name: str) -> str:
    """The member of `FORMATS` that a name or an ending stands for.

    >>> format_named(".MIDI")
    'mid'
    """
    plain = name.lower().removeprefix(".")
    plain = _ALIASES.get(plain, plain)
    if plain not in FORMATS:
        what = f"{name!r} files" if name else "a file with no ending"
        raise WriteError(f"can't write {what}: use one of {', '.join(FORMATS)}")
    return plain


def render(tune: Tune, format: str) -> bytes:
    """A tune as the bytes of a file in one of `FORMATS`."""
    writer = import_module(f"{__name__}.{_WRITERS[format_named(format)]}")
    data: bytes = writer.render(tune)
    return data


def write(tune: Tune, path: PathLike, *, force: bool = False) -> None:
    """Write a tune in the format of the path's ending.

    Without `force`, the only file that it replaces is one that this program wrote and that
    nothing has changed since, so that a loop or a notebook cell can write again.
    """
    path = expanded(path)
    data, target = render(tune, path.suffix), path.absolute()
    save(data, path, force=force or _written.get(target, ()) == stamp(target))
    _written[target] = stamp(target)
