"""The tunes that the studio offers as examples."""

from functools import cache
from importlib.resources import files

from motivic import formats
from motivic.music import Tune


@cache
def example_tunes() -> tuple[Tune, ...]:
    held = sorted((files("motivic.studio") / "examples").iterdir(), key=lambda file: file.name)
    return tuple(formats.parse(file.read_bytes()) for file in held)
