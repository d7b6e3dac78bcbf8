"""The web application: the routes, the page, and errors in words."""

import mimetypes
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.types import Receive, Scope, Send

from motivic.errors import MotivicError
from motivic.studio import (
    edit_routes,
    file_routes,
    music_routes,
    playback_routes,
    project_routes,
    result_routes,
)
from motivic.studio.access import Tokens
from motivic.studio.fields import first_fault
from motivic.studio.guard import Guard
from motivic.studio.project.keeper import Conflict, Damaged, Keeper, TooLarge
from motivic.studio.project.opening import Given, begin
from motivic.studio.source_files import store

_STATUSES: dict[type, int] = {Conflict: 409, TooLarge: 413, Damaged: 422}
_CAUSES = {404: "the studio has no such route or page", 405: "this route takes another method"}


def make_app(given: Sequence[Given] = (), project: Path | None = None) -> FastAPI:
    """The studio, with its work in the file `project`. The `given` tunes and projects join it."""
    # FastAPI's own pages of documentation load their scripts from the network.
    app = FastAPI(title="Motivic", version=version("motivic"), docs_url=None, redoc_url=None)
    app.state.tokens = Tokens()
    app.state.keeper = Keeper(project)
    store.delete_expired()
    begin(app.state.keeper, given)
    app.add_middleware(Guard)
    for kind in (MotivicError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, _error)
    app.include_router(edit_routes.router)
    app.include_router(file_routes.router)
    app.include_router(music_routes.router)
    app.include_router(playback_routes.router)
    app.include_router(project_routes.router)
    app.include_router(result_routes.router)
    mimetypes.add_type("text/javascript", ".js")  # Windows may have another in its registry.
    app.router.default = _Page(directory=Path(__file__).parent / "page", html=True)
    return app


class _Page(StaticFiles):
    """Answers what no route does."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        tokens = request.app.state.tokens
        if scope["path"].startswith("/api/"):
            raise HTTPException(404)
        if scope["path"] == "/" and tokens.redeem(request.query_params.get("token", "")):
            return await RedirectResponse(f"/{tokens.query()}", 303)(scope, receive, send)
        # The files are small, and Starlette would refuse a bad range in plain text.
        headers = [header for header in scope["headers"] if header[0] != b"range"]
        await super().__call__({**scope, "headers": headers}, receive, send)


def _error(request: Request, error: Exception) -> JSONResponse:
    headers = None
    if isinstance(error, MotivicError):
        status, cause = _STATUSES.get(type(error), 400), str(error)
    elif isinstance(error, RequestValidationError):
        status, cause = 422, first_fault(error.errors(), skipped=1)
    elif isinstance(error, HTTPException):
        status, headers = error.status_code, error.headers
        cause = _CAUSES.get(status, error.detail)
    else:
        status, cause = 500, "the studio failed at that: the terminal that runs it says why"
    return JSONResponse({"error": cause}, status, headers)
