"""The studio's work, and the file that keeps it. docs/studio.md describes the format."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import Annotated, Literal

from platformdirs import user_data_path
from pydantic import AfterValidator, Field

from motivic.errors import MotivicError, ReadError
from motivic.formats import naming
from motivic.io.files import load, save
from motivic.studio.fields import Data, Share, Tempo, Text, Time
from motivic.studio.tunes import ChordData, TuneData

FORMAT = 2

ConceptName = Literal["rhythm", "contour", "skeleton"]
#: The page relies on what it is given, so a project's tunes are checked going in and out.
Tidy = Annotated[TuneData, AfterValidator(TuneData.tidied)]


class VaryChoices(Data):
    #: What `vary` is told, as `keep`, `change` or `concept`, and then a name.
    way: Annotated[str, Field(pattern="^(keep|change|concept) [a-z]+$")] = "keep rhythm"
    amount: Share = 0.5
    rest: Share = 0.5
    key: Text = ""


class BlendChoices(Data):
    a: Tidy | None = None
    b: Tidy | None = None
    concept: ConceptName = "contour"
    at: tuple[Share, Share] = (0.5, 0.5)
    seed: Annotated[int, Field(ge=0, le=2**53)] = 1


class SongChoices(Data):
    form: Text = "A A' B A"
    #: The phrase of each letter that has one.
    phrases: dict[Annotated[str, Field(pattern="^[A-Za-z]$")], Tidy] = {}
    piece: Tidy | None = None


class Project(Data):
    #: Format 1 differs only in that its tunes have no `file` and no `credits`.
    format: Annotated[Literal[1, 2], AfterValidator(lambda _: FORMAT)] = 2
    source: Tidy
    tempo: Tempo = 100
    #: What plays under a melody. A tune without other tracks has its chords in their place.
    backing: Literal["tracks", "chords", "none"] = "tracks"
    #: The starts of the source's locked notes, and the indices of its locked bars.
    locked_notes: list[Time] = []
    locked_bars: list[int] = []
    vary: VaryChoices = VaryChoices()
    #: The tune that `variations` were made from. It holds their other tracks, once for all.
    varied: Tidy | None = None
    variations: list[Tidy] = []
    #: Progressions that were proposed for the source.
    harmonies: list[list[ChordData]] = []
    kept: list[Tidy] = []
    blend: BlendChoices = BlendChoices()
    song: SongChoices = SongChoices()


def parse_project(data: bytes) -> Project:
    try:
        held = json.loads(data)
        if held["format"] > FORMAT:
            raise ReadError("this project needs a newer release of Motivic")
        return Project.model_validate(held)
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise ReadError("this is not a Motivic project, or it is damaged") from error


class Conflict(MotivicError):
    """The file is no longer the one that a page started from."""


class Keeper:
    """Keeps the work in one file. A revision names its content, so no page undoes another."""

    def __init__(self, path: Path | None) -> None:
        self._lock = Lock()
        if path is None:
            home = Path(os.environ.get("MOTIVIC_HOME") or user_data_path("motivic"))
            with suppress(OSError):
                home.mkdir(0o700, parents=True, exist_ok=True)
            path = home / "studio.motivic.json"
        self.path = path

    def open(self) -> tuple[Project | None, str]:
        """The work, if there is any, and its revision."""
        with self._lock, naming(self.path):
            data = self._read()
            return parse_project(data) if data else None, _revision(data)

    def keep(self, project: Project, revision: str) -> str:
        data = project.model_dump_json().encode()
        with self._lock:
            # A file that has gone holds nobody's work.
            if (held := self._read()) and revision != _revision(held):
                raise Conflict("another page has changed the work since this one loaded it")
            save(data, self.path, force=True)
        return _revision(data)

    def _read(self) -> bytes:
        return load(self.path) if os.path.lexists(self.path) else b""


def _revision(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
