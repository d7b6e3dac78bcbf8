"""The command that starts the studio."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from motivic.cli.output import say
from motivic.io.files import shown


def studio(
    files: Annotated[
        list[Path] | None,
        Argument(help="What to open: MIDI, MusicXML, ABC or a project.", readable=False),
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
    from motivic.remarks import collect
    from motivic.studio.project.opening import read_given
    from motivic.studio.serving import serve

    given = []
    for file in files or ():
        with collect() as doubts:  # Other commands warn as they end, which here is too late.
            given.append(read_given(file))
        for doubt in doubts:
            say(f"warning: {shown(file)}: {doubt}")
    serve(given, port=port, project=project, browser=not no_browser)
