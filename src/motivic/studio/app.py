"""The web application: the routes, the page, and errors in words."""

import mimetypes
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from motivic.errors import MotivicError
from motivic.music import Tune
from motivic.studio import file_routes, music_routes, playback_routes
from motivic.studio.guard import Guard
from motivic.studio.project import Conflict, Keeper, Project
from motivic.studio.tunes import TuneData


def make_app(tunes: Sequence[Tune] = (), project: Path | None = None) -> FastAPI:
    """The studio, with its work in the file `project`. `tunes` join that work."""
    # FastAPI's own pages of documentation load their scripts from the network.
    app = FastAPI(title="Motivic", version=version("motivic"), docs_url=None, redoc_url=None)
    app.state.keeper = keeper = Keeper(project)
    _begin(keeper, [*map(TuneData.of, tunes)])
    app.add_middleware(Guard)
    app.add_exception_handler(MotivicError, _refused)
    app.add_exception_handler(RequestValidationError, _malformed)
    app.include_router(file_routes.router)
    app.include_router(music_routes.router)
    app.include_router(playback_routes.router)
    mimetypes.add_type("text/javascript", ".js")  # Windows may have another in its registry.
    app.mount("/", StaticFiles(directory=Path(__file__).parent / "page", html=True))
    return app


def _begin(keeper: Keeper, tunes: list[TuneData]) -> None:
    """The first tune becomes the source. The others, and the source before it, are kept."""
    project, revision = keeper.open()
    if project and not tunes:
        return
    project = project or (Project(source=tunes[0]) if tunes else file_routes.first_project())
    source, *others = tunes or [project.source]
    if project.source != source:
        project.locked_notes, project.locked_bars, project.harmonies = [], [], []
        project.variations, project.varied, project.vary.key = [], None, ""
    for tune in (project.source, *others):
        if tune.notes and tune not in (source, *project.kept):
            project.kept.append(tune)
    project.source, project.tempo, project.backing = source, source.tempos[0][1], "tracks"
    keeper.keep(project, revision)


def _refused(request: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"error": str(error)}, 409 if isinstance(error, Conflict) else 400)


def _malformed(request: Request, error: Exception) -> JSONResponse:
    assert isinstance(error, RequestValidationError)
    first = error.errors()[0]
    where = ".".join(map(str, first["loc"][1:] or first["loc"]))[:200]
    return JSONResponse({"error": f"{where!a}: {first['msg']}"}, 422)
