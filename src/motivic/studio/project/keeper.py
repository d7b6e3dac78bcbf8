"""Reads and writes the project file."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path
from threading import Lock

from platformdirs import user_data_path
from pydantic import ValidationError

from motivic.errors import MotivicError, ReadError
from motivic.formats import naming
from motivic.io.files import load, make_private, save
from motivic.studio.fields import first_fault
from motivic.studio.guard import MOST_BYTES
from motivic.studio.project.migration import OldProject
from motivic.studio.project.schema import FORMAT, Project
from motivic.studio.source_files import StoredFile, store

#: Older formats held many copies of each band, and so grew past what is written now.
MOST_BYTES_READ = 512 * 2**20
_DAMAGED = "this is not a Motivic project, or it is damaged"


class Damaged(ReadError):
    """These bytes are no project that this release can open."""


class Conflict(MotivicError):
    """The file is no longer the one that a page started from."""


class TooLarge(MotivicError):
    """The work is more than a project holds."""


def parse_project(data: bytes) -> Project:
    """A project of any format, in the newest."""
    try:
        held = json.loads(data)
        if (format := held.get("format", 1)) > FORMAT:
            raise Damaged("this project needs a newer release of Motivic")
        if format < FORMAT:
            return OldProject.model_validate(held).migrated()
        return Project.model_validate(held)
    except ValidationError as error:
        raise Damaged(f"{_DAMAGED}: {first_fault(error.errors())}") from error
    except (ValueError, AttributeError, TypeError, RecursionError) as error:
        raise Damaged(_DAMAGED) from error


def named_files(project: Project) -> dict[str, StoredFile]:
    """The files that a project's tunes name. If one is lost, that stops only its own tune."""
    return {id: file for id in sorted({*project.file_ids()}) if (file := store.find(id))}


def with_files(project: Project) -> Project:
    files = {id: file.packed for id, file in named_files(project).items()}
    return project.model_copy(update={"files": files})


def project_bytes(project: Project) -> bytes:
    return with_files(project).model_dump_json(by_alias=True).encode()


def default_path() -> Path:
    home = Path(os.environ.get("MOTIVIC_HOME") or user_data_path("motivic"))
    with suppress(OSError):
        home.mkdir(0o700, parents=True, exist_ok=True)
    make_private(home)
    return home / "studio.motivic.json"


class Keeper:
    """Keeps the work in one file. A revision names its content, so no page undoes another."""

    def __init__(self, path: Path | None) -> None:
        self.path = path or default_path()
        self._lock = Lock()
        # As last read or written. Holding the files keeps them in the store.
        self._project: Project | None = None
        self._revision = _revision(b"")
        self._files: dict[str, StoredFile] = {}

    def open(self) -> tuple[Project | None, str]:
        """The work without its `files`, if there is any, and its revision."""
        with self._lock:
            data = self._read()
            if _revision(data) != self._revision:
                with naming(self.path):
                    self._hold(parse_project(data) if data else None, data)
                make_private(self.path)
            return self._project and self._project.model_copy(), self._revision

    def keep(self, project: Project, revision: str, opened: list[str] | None = None) -> str:
        """Write the work over the revision that it started from, and give the new one."""
        with self._lock:
            if opened is None:
                opened = self._project.opened if self._project else []
            project, before = project.model_copy(update={"opened": opened}), self._files
            try:
                self._write(project, revision)
            finally:
                both = before | named_files(project)
                store.set_aside(file for id, file in both.items() if id not in self._files)
            return self._revision

    def _write(self, project: Project, revision: str) -> None:
        data, held = project_bytes(project), self._read()
        if data != held:  # The same work again is a retry after a reply that was lost.
            # A file that has gone holds nobody's work.
            if held and revision != _revision(held):
                raise Conflict("another page has changed the work since this one loaded it")
            if len(data) > max(MOST_BYTES, len(held)):
                raise TooLarge(f"the work is too large: a project holds {MOST_BYTES >> 20} MB")
            save(data, self.path, force=True, private=True)
        self._hold(project, data)

    def _hold(self, project: Project | None, data: bytes) -> None:
        self._files = named_files(project) if project else {}
        self._project = project and project.model_copy(update={"files": {}})
        self._revision = _revision(data)

    def _read(self) -> bytes:
        with naming(self.path):
            return load(self.path, MOST_BYTES_READ) if os.path.lexists(self.path) else b""


def _revision(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
