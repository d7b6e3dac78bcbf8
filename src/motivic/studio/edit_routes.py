"""The routes that change a whole song's key or barlines, or cut bars out of it."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from motivic.analysis.timing.meters import check_length
from motivic.form import barlines
from motivic.music.note import exact
from motivic.studio.fields import Data, Inline, Span, Text
from motivic.studio.tunes import TuneData, parse_meter

router = APIRouter(prefix="/api")


class Transposing(Data):
    tune: TuneData
    key: Text


@router.post("/transpose")
def transpose(asked: Transposing, inline: Inline = True) -> TuneData:
    """The tune, its chords and its other tracks in another key or mode."""
    return TuneData.of(asked.tune.tune().in_key(asked.key), [asked.tune], inline=inline)


class Correcting(Data):
    tune: TuneData
    meter: Text | None = None
    #: The quarter notes by which the music moves later against the barlines.
    shift: Annotated[float, Field(ge=-400, le=400)] = 0


@router.post("/correct")
def correct(asked: Correcting, inline: Inline = True) -> TuneData:
    """The tune in another meter, or with its downbeat elsewhere."""
    tune = asked.tune.tune()
    if asked.meter:
        tune = barlines.in_meter(tune, parse_meter(asked.meter))
    tune = barlines.shifted(tune, exact(asked.shift))
    corrected = TuneData.of(tune, [asked.tune], inline=inline)
    corrected.title = asked.tune.title
    return corrected.tidied()


class Excerpting(Data):
    tune: TuneData
    span: Span


@router.post("/excerpt")
def excerpt(asked: Excerpting, inline: Inline = True) -> TuneData:
    """The bars of a span as a tune of their own, with the other tracks."""
    tune, (start, end) = asked.tune.tune(), map(exact, asked.span)
    check_length(tune.meters, end)
    cut = TuneData.of(barlines.excerpt(tune, start, end), inline=inline)
    cut.title = asked.tune.title
    return cut
