"""Brings the files that the command is given into the saved work."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

from motivic import formats
from motivic.io.files import expanded, load
from motivic.studio.example_tunes import example_tunes
from motivic.studio.project.keeper import MOST_BYTES_READ, Keeper, parse_project
from motivic.studio.project.schema import Project, Song
from motivic.studio.tunes import TuneData

Given = TuneData | Project


def read_given(path: Path) -> Given:
    """A project, or a tune, whose file's name stands in for a title that it lacks."""
    with formats.naming(path):
        data = load(expanded(path), MOST_BYTES_READ)
        if re.match(rb'[\xef\xbb\xbf\xff\xfe\s\0]*\{[\s\0]*"', data):
            return parse_project(data)
        tune = TuneData.of(formats.parse(data), inline=False)
    name = path.stem.encode(errors="replace").decode()
    tune.title = tune.title or name
    tune.file = tune.file and tune.file.model_copy(update={"name": name})
    return tune


def first_project() -> Project:
    tune = next(tune for tune in example_tunes() if tune.title == "Lanterns")
    return Project(**dict(Song.of(TuneData.of(tune, inline=False))))


def begin(keeper: Keeper, given: Sequence[Given]) -> None:
    """The first file gives the song, and the others are kept, as is the song before it.

    A file that the work has already stands for the work on it, and the same files as last time
    change nothing.
    """
    project, revision = keeper.open()
    ids = [*map(_id, given)]
    if project and (not given or ids == project.opened):
        return
    for each in given[:1]:
        project = _made_current(each, project)
    project = project or first_project()
    for each in given[1:]:
        if isinstance(each, Project):
            _keep_all(each, project)
        elif not any(_is_from(song, each) for song in (project, *project.kept)):
            project.keep(Song.of(each))
    keeper.keep(project, revision, ids)


def _id(given: Given) -> str:
    if isinstance(given, TuneData) and given.file:
        return given.file.id
    return hashlib.sha256(given.model_dump_json().encode()).hexdigest()[:32]


def _is_from(song: Song, tune: TuneData) -> bool:
    file = song.source.file
    return file.id == tune.file.id if file and tune.file else song.source == tune


def _made_current(given: Given, before: Project | None) -> Project:
    if isinstance(given, Project):
        project = given.model_copy()
        if before:
            _keep_all(before, project)
        return project
    if before is None:
        return Project(**dict(Song.of(given)))
    if _is_from(before, given):
        return before
    song = next((each for each in reversed(before.kept) if _is_from(each, given)), Song.of(given))
    project = before.with_song(song)
    project.selection, project.typed_chords = None, []
    _keep_song(before, project)
    return project


def _keep_all(other: Project, project: Project) -> None:
    for song in other.kept:
        project.keep(song, song.name)
    _keep_song(other, project)


def _keep_song(song: Song, project: Project) -> None:
    holds_work = song.source.notes or song.source.chords or song.results
    if holds_work and song.song() != project.song():
        project.keep(song)
