"""The `motivic` command. It parses options and prints; the music is all done elsewhere."""

import atexit
import gc
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated

import typer

from motivic import remarks
from motivic.cli import chords, edits, inspect, melody, models, new_notes, songs, studio
from motivic.cli.output import say
from motivic.errors import MotivicError

app = typer.Typer(
    help="Vary, continue and blend your melodies, and find chords. Reads MIDI, MusicXML and ABC.",
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    melody.vary,
    melody.blend,
    new_notes.extend,
    new_notes.fill,
    new_notes.topline,
    melody.sample,
    edits.ornament,
    edits.simplify,
    edits.transpose,
    songs.compose,
    songs.harmonize,
    songs.motifs,
    songs.search,
    new_notes.surprise,
    studio.studio,
    inspect.inspect,
):
    app.command()(command)
app.add_typer(chords.app)
app.add_typer(models.train)
app.add_typer(models.evaluate)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("motivic", version("motivic"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status. An error is one line on standard error."""
    if arguments is None:
        arguments = sys.argv[1:]
        # Like Ctrl-C, this unwinds the stack, so that unfinished files are removed.
        signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
        # A tune is many small objects in no cycle. Looking for some took a tenth of a command.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    with remarks.collect() as warnings:
        try:
            status = _run(list(arguments) or ["--help"])
        except MotivicError as error:
            say(str(error))
            return 1
        except typer.TyperException as error:
            split = "extra argument" in (message := error.format_message())
            say(message + ": put quotes around anything with spaces" * split)
            return 2
        except MemoryError:
            say("there is not enough memory: ask for less, or give a shorter tune")
            return 1
        except BrokenPipeError:
            return 1
        except OSError as error:
            say(f"{error.filename or 'the output'}: {error.strerror or error}")
            return 1
    for warning in dict.fromkeys(warnings):  # Each file that is written may make the same one.
        say(f"warning: {warning}")
    return status


def _run(arguments: list[str]) -> int:
    try:
        return int(app(arguments, prog_name="motivic", standalone_mode=False) or 0)
    finally:
        _flush()


def _flush() -> None:
    try:
        print(end="", flush=True)
    except OSError:
        with suppress(OSError):  # Left open, it would fail again as Python ends.
            sys.stdout.close()
        raise
