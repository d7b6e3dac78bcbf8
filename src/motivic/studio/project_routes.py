"""The routes of the saved work. Each needs the token."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response

from motivic.studio.access import require_token
from motivic.studio.fields import Data, Inline
from motivic.studio.file_routes import BYTES, Body
from motivic.studio.project.keeper import Keeper, parse_project, project_bytes, with_files
from motivic.studio.project.opening import first_project
from motivic.studio.project.schema import Project

router = APIRouter(prefix="/api/project", dependencies=[Depends(require_token)])

# The routes parse a project themselves, in a thread, since it may be of an older format.
_SCHEMA = {"schema": {"$ref": "#/components/schemas/Project"}}
_PROJECT = {"requestBody": {"required": True, "content": {"application/json": _SCHEMA}}}


async def _keeper(request: Request) -> Keeper:
    return request.app.state.keeper


_Keeper = Annotated[Keeper, Depends(_keeper)]


class Saved(Data):
    project: Project
    #: Names the file's content. Work is saved only over the revision that it started from.
    revision: str


class Revision(Data):
    revision: str


@router.get("")
def saved(keeper: _Keeper, inline: Inline = True) -> Saved:
    project, revision = keeper.open()
    return Saved(project=_as_asked(project or first_project(), inline), revision=revision)


@router.put("", openapi_extra=_PROJECT)
def save(data: Body, revision: str, keeper: _Keeper) -> Revision:
    return Revision(revision=keeper.keep(parse_project(data), revision))


@router.post("/read", openapi_extra=BYTES)
def read_project(data: Body, inline: Inline = True) -> Project:
    """The work in a project file, which is the request's body. Nothing is saved."""
    return _as_asked(parse_project(data), inline)


@router.post("/write", openapi_extra=_PROJECT, response_class=Response)
def write_project(data: Body) -> Response:
    """The project file of some work, with the files that its tunes name. Nothing is saved."""
    return Response(project_bytes(parse_project(data)), media_type="application/json")


def _as_asked(project: Project, inline: bool) -> Project:
    return with_files(project) if inline else project.model_copy(update={"files": {}})
