"""Writing a tune to a file."""

from importlib import import_module
from pathlib import Path

from motivic.analysis.doubling import with_doublings_updated
from motivic.errors import WriteError
from motivic.io.files import PathLike, expanded, save, stamp
from motivic.music import Tune

#: The module whose `render` writes each format. Each is imported when it is first needed.
_WRITERS = {
    "mid": "motivic.formats.midi",
    "musicxml": "motivic.formats.musicxml",
    "mxl": "motivic.formats.musicxml.mxl",
    "abc": "motivic.formats.abc",
    "svg": "motivic.render.svg",
    "wav": "motivic.render.wav",
}
_ALIASES = {"midi": "mid", "xml": "musicxml"}
#: The formats that can be written, each named by its usual ending.
FORMATS = tuple(_WRITERS)
_written: dict[Path, object] = {}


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
    writer = _WRITERS[format_named(format)]
    if tune.source and tune.accompaniment and writer != _WRITERS[tune.source.format]:
        tune = with_doublings_updated(tune)
    data: bytes = import_module(writer).render(tune)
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
