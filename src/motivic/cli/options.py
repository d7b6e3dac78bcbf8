"""The options that several commands share."""

import re
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, overload

from typer import Argument, Context, Option

from motivic.errors import RequestError
from motivic.io.files import expanded

if TYPE_CHECKING:
    from motivic.concepts.concept import Concept


def out(help: str) -> Any:
    """The `-o` option. A shell leaves the `~` in `--out=~/tunes`, which is no folder's name."""
    return Option("-o", "--out", help=help, callback=lambda path: path and expanded(path))


File = Annotated[Path, Argument(help="A MIDI, MusicXML or ABC file.", readable=False)]
Part = Annotated[str | None, Option(help="The track, voice or ABC tune to read: a number or name.")]
Tempo = Annotated[
    float | None, Option(help="For a file played without a click: its real quarter notes a minute.")
]
Meter = Annotated[str | None, Option(help="The meter to read the file in, such as 3/4.")]
Downbeat = Annotated[float | None, Option(help="A time, in seconds, at which a bar starts.")]

Model = Annotated[
    Path | None, Option(help="A model folder. [default: the shipped one]", readable=False)
]
Count = Annotated[int, Option("-n", help="How many to make.")]
Seed = Annotated[int | None, Option(help="One seed gives one result. [default: a new one]")]
Out = Annotated[Path | None, out("The folder to write to. [default: a new one here]")]
Format = Annotated[
    str | None, Option(help="mid, musicxml, mxl, abc, svg or wav. [default: the input's, or mid]")
]
Key = Annotated[str | None, Option(help="A key such as Gm, or 'free'.")]
Range = Annotated[str | None, Option("--range", help="A range such as C4-G5, or 'free'.")]
LockBars = Annotated[str | None, Option(help="Bars that stay, such as 1-2,8.")]
LockNotes = Annotated[
    str | None, Option(help="Notes that stay: BAR:NOTE such as 4:1,8:2-3, or indices from 0.")
]
Force = Annotated[bool, Option("--force", help="Replace files that exist.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]


def help_if_alone(context: Context) -> None:
    if context.invoked_subcommand is None:
        print(context.get_help())


@overload
def concept(name: str) -> "str | Concept": ...
@overload
def concept(name: None) -> None: ...
def concept(name: str | None) -> "str | Concept | None":
    """A concept's name or, for `FILE.py:NAME`, the concept of that name that the file defines."""
    file, _, wanted = (name or "").rpartition(":")
    if wanted.endswith(".py"):
        raise RequestError(f"name the concept too, as in {name}:NAME")
    if not file.endswith(".py"):
        return name
    from runpy import run_path

    from motivic.concepts.concept import Concept

    sys.path.append(str(Path(file).parent.absolute()))  # as for a script, so that it can import
    try:
        with redirect_stdout(sys.stderr):
            defined = run_path(file)
    except Exception as error:  # whatever a user's file raises
        raise RequestError(f"running {file} failed: {type(error).__name__}: {error}") from None
    concepts = {key: value for key, value in defined.items() if isinstance(value, Concept)}
    named = {value.name: value for value in concepts.values()}
    if not (found := (concepts | named).get(wanted)):
        raise RequestError(
            f"{file} defines no concept {wanted!r}, but: {', '.join(named) or 'none'}"
        )
    return found


def once(name: str, values: list[str] | None) -> str | None:
    """An option that people repeat in the hope of getting both."""
    if values and len({*values}) > 1:
        raise RequestError(f"{name} takes one concept, not {' and '.join(values)}")
    return values[0] if values else None


def numbers(name: str, text: str) -> float | tuple[float, float]:
    """One number, or two with a comma between them."""
    try:
        first, *rest = (float(piece) for piece in text.split(",", 1))
    except ValueError:
        raise RequestError(f"{name} takes a number, or two like 0.2,0.7, not {text!r}") from None
    return (first, rest[0]) if rest else first


def chords(words: Sequence[str]) -> str:
    """A command's words as one text of chords. A quoted "60 64 67" is one chord's pitches."""
    return " ".join(f"[{w}]" if re.fullmatch(r"[0-9]+( [0-9]+)+", w) else w for w in words)
