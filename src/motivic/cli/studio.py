"""The command that starts the studio."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from motivic import formats


def studio(
    files: Annotated[
        list[Path] | None,
        Argument(help="Tunes to start with: MIDI, MusicXML or ABC.", readable=False),
    ] = None,
    port: Annotated[
        int | None, Option(min=0, max=65535, help="[default: 7433, or a free one]")
    ] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
    project: Annotated[
        Path | None, Option(help="The file that work is kept in. [default: in your data folder]")
    ] = None,
) -> None:
    """Open the studio in a browser. Ctrl-C stops it."""
    from motivic.studio.serving import serve

    tunes = [formats.read(file) for file in files or ()]
    named = [replace(t, title=t.title or f.stem) for t, f in zip(tunes, files or (), strict=True)]
    serve(named, port=port, project=project, browser=not no_browser)
