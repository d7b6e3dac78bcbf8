"""The routes by which tunes and work come in and go out. None takes a path."""

import json
import re
from importlib.resources import files
from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import APIRouter, Depends, Request, Response
from pydantic import Field

from motivic import arguments, formats
from motivic.formats.abc.book import find_tunes
from motivic.harmony.accompaniment import accompanied
from motivic.remarks import collect
from motivic.render import svg
from motivic.studio.fields import Data, Midi, Text
from motivic.studio.project import Keeper, Project, parse_project
from motivic.studio.tunes import TuneData

router = APIRouter(prefix="/api")

_TYPES = {
    "mid": "audio/midi",
    "musicxml": "application/vnd.recordare.musicxml+xml",
    "abc": "text/vnd.abc; charset=utf-8",
    "wav": "audio/wav",
    "svg": "image/svg+xml",
}
_BYTES = {"requestBody": {"required": True, "content": {"application/octet-stream": {}}}}


async def _body(request: Request) -> bytes:
    return await request.body()


async def _keeper(request: Request) -> Keeper:
    return request.app.state.keeper


_Body = Annotated[bytes, Depends(_body)]
_Keeper = Annotated[Keeper, Depends(_keeper)]


class Reading(Data):
    tune: TuneData
    #: What `part` can choose, by its number from 1: the file's parts, or an ABC book's tunes.
    parts: list[str] = []
    remarks: list[str] = []
    #: Whether the beats are a guess, which `tempo`, `meter` and `downbeat` would settle.
    guessed: bool = False


@router.post("/read", openapi_extra=_BYTES)
def read(
    data: _Body,
    part: int | None = None,
    tempo: float | None = None,
    meter: str | None = None,
    downbeat: float | None = None,
) -> Reading:
    """The melody of a MIDI, MusicXML or ABC file, which is the request's body."""
    with collect() as doubts:
        tune = formats.parse(data, part=part, tempo=tempo, meter=meter, downbeat=downbeat)
    names = [entry.title for entry in find_tunes(data)] if formats.detect(data) == "abc" else []
    if len(names) < 2:
        names = [each.track.name for each in formats.parse_score(data, None)[0].parts]
    parts = [f"{number} {name}".strip() for number, name in enumerate(names, 1)]
    return Reading(
        tune=TuneData.of(tune), parts=parts, remarks=[*tune.remarks], guessed=bool(doubts)
    )


_Seconds = Annotated[float, Field(ge=-60, le=36_000)]


class Recording(Data):
    #: Pitch, the seconds on and off from the first barline, and velocity.
    notes: Annotated[list[tuple[Midi, _Seconds, _Seconds, Midi]], Field(max_length=100_000)]
    tempo: Annotated[float, Field(ge=10, le=1000)]
    meter: Text = "4/4"


@router.post("/record")
def record(asked: Recording) -> Reading:
    """The melody of notes that were played to a click."""
    with collect() as said:
        tune = formats.played(asked.notes, asked.tempo, asked.meter)
    return Reading(tune=TuneData.of(tune), remarks=said)


@router.post("/tune")
def tidy(tune: TuneData) -> TuneData:
    """The same tune, checked, with its chords named plainly and voiced."""
    return tune.tidied()


@router.post("/export/{format}", response_class=Response)
def export(
    format: Literal["mid", "musicxml", "abc", "wav", "svg"], tune: TuneData, accompany: bool = False
) -> Response:
    """The tune as a file to download. With `accompany`, its chords are added as tracks.

    The header `motivic-remarks` has a JSON list of what the format couldn't carry.
    """
    whole = arguments.melody(tune.tune())
    with collect() as said:
        data = formats.render(accompanied(whole) if accompany else whole, format)
    stem = " ".join(re.sub(r"[^\w' ()-]", " ", tune.title).split())[:80] or "melody"
    disposition = f"attachment; filename*=UTF-8''{quote(f'{stem}.{format}', safe='')}"
    headers = {"content-disposition": disposition, "motivic-remarks": json.dumps(said)}
    return Response(data, media_type=_TYPES[format], headers=headers)


@router.post("/notation", response_class=Response)
def notation(tune: TuneData) -> Response:
    """The music alone, engraved in wide lines."""
    with collect():
        picture = svg.render(arguments.melody(tune.melody()), width=2300)
    return Response(picture, media_type=_TYPES["svg"])


@router.get("/examples")
def examples() -> list[TuneData]:
    held = sorted((files("motivic.studio") / "examples").iterdir(), key=lambda file: file.name)
    return [TuneData.of(formats.parse(file.read_bytes())) for file in held]


def first_project() -> Project:
    source = next(tune for tune in examples() if tune.title == "Lanterns")
    return Project(source=source, tempo=source.tempos[0][1])


class Kept(Data):
    project: Project
    #: Names the file's content. Work is kept only over the revision that it started from.
    revision: str


class Revision(Data):
    revision: str


@router.get("/project")
def kept(keeper: _Keeper) -> Kept:
    project, revision = keeper.open()
    return Kept(project=project or first_project(), revision=revision)


@router.put("/project")
def keep(project: Project, revision: str, keeper: _Keeper) -> Revision:
    return Revision(revision=keeper.keep(project, revision))


@router.post("/project/read", openapi_extra=_BYTES)
def read_project(data: _Body) -> Project:
    """The work in a project file, which is the request's body. Nothing is kept."""
    return parse_project(data)
