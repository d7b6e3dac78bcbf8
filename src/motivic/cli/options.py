"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from motivic.errors import RequestError

File = Annotated[Path, Argument(help="A MIDI, MusicXML or ABC file.", readable=False)]
Part = Annotated[str | None, Option(help="The track, voice or ABC tune to read: a number or name.")]
Tempo = Annotated[
    float | None, Option(help="For a file played without a click: its real quarter notes a minute.")
]
Meter = Annotated[str | None, Option(help="The meter to read the file in, such as 3/4.")]
Downbeat = Annotated[float | None, Option(help="A time, in seconds, at which a bar starts.")]

Count = Annotated[int, Option("-n", help="How many to make.")]
Seed = Annotated[int | None, Option(help="One seed gives one result. [default: a new one]")]
Out = Annotated[
    Path | None, Option("-o", "--out", help="The folder to write to. [default: a new one here]")
]
Format = Annotated[
    str | None, Option(help="mid, musicxml, abc, svg or wav. [default: the input's, or mid]")
]
Force = Annotated[bool, Option("--force", help="Replace files that exist.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]


def numbers(name: str, text: str) -> float | tuple[float, float]:
    """One number, or two with a comma between them."""
    try:
        first, *rest = (float(piece) for piece in text.split(",", 1))
    except ValueError:
        raise RequestError(f"{name} takes a number, or two like 0.2,0.7, not {text!r}") from None
    return (first, rest[0]) if rest else first
