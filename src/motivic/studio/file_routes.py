"""The routes by which tunes come in and go out. None takes a path."""

import json
import re
from typing import Annotated, Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, Depends, Request, Response
from pydantic import Field

from motivic import arguments, formats
from motivic.formats.abc.book import find_tunes
from motivic.harmony.accompaniment import accompanied
from motivic.harmony.backing import Backing, with_backing
from motivic.remarks import collect
from motivic.render import svg
from motivic.studio.example_tunes import example_tunes
from motivic.studio.fields import Data, Inline, Midi, Text
from motivic.studio.source_files import FileData, store
from motivic.studio.tunes import TuneData

router = APIRouter(prefix="/api")

_TYPES = {
    "mid": "audio/midi",
    "musicxml": "application/vnd.recordare.musicxml+xml",
    "abc": "text/vnd.abc; charset=utf-8",
    "wav": "audio/wav",
    "svg": "image/svg+xml",
}
BYTES = {"requestBody": {"required": True, "content": {"application/octet-stream": {}}}}


async def _body(request: Request) -> bytes:
    return await request.body()


Body = Annotated[bytes, Depends(_body)]


class Reading(Data):
    tune: TuneData
    #: What `part` can choose, by its number from 1: the file's parts, or an ABC book's tunes.
    parts: list[str] = []
    remarks: list[str] = []
    #: Whether the beats are a guess, which `tempo`, `meter` and `downbeat` would settle.
    guessed: bool = False
    format: str = ""


@router.post("/read", openapi_extra=BYTES)
def read(
    data: Body,
    part: int | None = None,
    tempo: float | None = None,
    meter: str | None = None,
    downbeat: float | None = None,
    inline: Inline = True,
) -> Reading:
    """The melody of a MIDI, MusicXML or ABC file, which is the request's body."""
    return _reading(data, inline, part=part, tempo=tempo, meter=meter, downbeat=downbeat)


def _reading(data: bytes, inline: bool, **options: Any) -> Reading:
    with collect() as doubts:
        tune = formats.parse(data, **options)
    format = formats.detect(data)
    names = [entry.title for entry in find_tunes(data)] if format == "abc" else []
    if len(names) < 2:
        names = [each.track.name for each in formats.parse_score(data, None)[0].parts]
    parts = [f"{number} {name}".strip() for number, name in enumerate(names, 1)]
    return Reading(
        tune=TuneData.of(tune, inline=inline),
        parts=parts,
        remarks=[*tune.remarks],
        guessed=bool(doubts),
        format=format,
    )


@router.post("/reread")
def reread(file: FileData, inline: Inline = True) -> Reading:
    """A tune's `file` read again, with its `part`, `tempo`, `meter` or `downbeat` changed."""
    found = _reading(store.data(file.id), inline, **file.model_dump(exclude={"id", "data", "name"}))
    found.tune.title = found.tune.title or file.name
    found.tune.file = found.tune.file and found.tune.file.model_copy(update={"name": file.name})
    return found


_Seconds = Annotated[float, Field(ge=-60, le=36_000)]


class Recording(Data):
    #: Pitch, the seconds on and off from the first barline, and velocity.
    notes: Annotated[list[tuple[Midi, _Seconds, _Seconds, Midi]], Field(max_length=100_000)]
    tempo: Annotated[float, Field(ge=10, le=1000)]
    meter: Text = "4/4"


@router.post("/record")
def record(asked: Recording, inline: Inline = True) -> Reading:
    """The melody of notes that were played to a click."""
    with collect() as said:
        tune = formats.played(asked.notes, asked.tempo, asked.meter)
    return Reading(tune=TuneData.of(tune, inline=inline), remarks=said)


@router.post("/tune")
def tidy(tune: TuneData) -> TuneData:
    """The same tune, checked, with its chords named plainly and voiced."""
    return tune.tidied()


@router.post("/export/{format}", response_class=Response)
def export(
    format: Literal["mid", "musicxml", "abc", "wav", "svg"],
    tune: TuneData,
    backing: Backing | None = None,
    accompany: bool = False,
) -> Response:
    """The tune as a file to download, with some `backing`. `accompany` adds its chords as tracks.

    The header `motivic-remarks` has a JSON list of what the format couldn't carry.
    """
    whole = arguments.melody(tune.tune())
    if backing:
        whole = with_backing(whole, backing, plays_chords=format in ("mid", "wav"))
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
def examples(inline: Inline = True) -> list[TuneData]:
    return [TuneData.of(tune, inline=inline) for tune in example_tunes()]
