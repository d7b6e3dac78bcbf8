"""The page's own routes: cards for some bars of a song, and chords as they are typed."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from fastapi import APIRouter
from pydantic import Field

import motivic
from motivic.chords.inputs import typed_progression
from motivic.harmony.spelling import find_key
from motivic.melody.topline import over_chords
from motivic.music import Chord, Tune
from motivic.music.note import exact
from motivic.music.score import MAX_BARS
from motivic.remarks import collect
from motivic.studio.fields import Data, LongText, Text, Time
from motivic.studio.project.schema import Card, Controls
from motivic.studio.tracks import plain_notes
from motivic.studio.tunes import ChordData, TuneData, plain_chords, plain_lyrics

router = APIRouter(prefix="/api")

_Numbers = Annotated[list[int], Field(max_length=MAX_BARS)]


class Asking(Data):
    tune: TuneData
    verb: Literal["vary", "fill", "extend", "topline", "ornament", "simplify", "harmonize"]
    #: The bars to vary or fill, numbered as in the score.
    bars: _Numbers | None = None
    #: Where those bars end, which may be after the melody does.
    end: Time = 0
    #: How many bars `extend` adds, or a topline has.
    count: int | None = None
    lock_bars: _Numbers = []
    #: Indices into the tune's notes.
    lock_notes: list[int] = []
    controls: Controls = Controls()


class Cards(Data):
    cards: list[Card]
    remarks: list[str]


@router.post("/results")
def results(asked: Asking) -> Cards:
    """Only the notes and words of each result, or for `harmonize` only its chords."""
    with collect() as said:
        found = _called(asked, asked.tune.tune())
    if asked.verb == "harmonize":
        return Cards(cards=[Card(chords=plain_chords(each.chords)) for each in found], remarks=said)
    cards = [Card(notes=plain_notes(t.notes), lyrics=plain_lyrics(t.lyrics)) for t in found]
    return Cards(cards=cards, remarks=said)


def _called(asked: Asking, tune: Tune) -> list[Tune]:
    controls = asked.controls
    locks: dict[str, Any] = {
        "lock_bars": asked.lock_bars or None,
        "lock_notes": asked.lock_notes or None,
    }
    writing: dict[str, Any] = {
        "density": controls.density or None,
        "register": controls.register_ or None,
        "ending": controls.ending or None,
        "lyrics": controls.words if controls.words.strip() else None,
    }
    match asked.verb:
        case "vary":
            option, concept = controls.way.split()
            way: dict[str, Any] = {option: concept, "amount": controls.amount}
            if option == "concept":
                way["amount"] = controls.amount, controls.residual
            key = "free" if controls.any_note and concept != "pitches" else None
            return motivic.vary(tune, bars=asked.bars, key=key, **way, **locks)
        case "fill":
            return motivic.fill(_until(tune, asked.end), bars=asked.bars or [], **writing, **locks)
        case "extend":
            return motivic.extend(tune, bars=asked.count or controls.bars, **writing)
        case "topline":
            return motivic.topline(tune, bars=asked.count, **writing)
        case "ornament":
            return motivic.ornament(tune, amount=controls.amount)
        case "simplify":  # It gives one result for an amount, so the cards go on from this one.
            amounts = (controls.amount + (1 - controls.amount) * step / 3 for step in range(4))
            return [motivic.simplify(tune, amount=min(amount, 1)) for amount in amounts]
        case "harmonize":
            keeps_some = controls.replace < 1 and any(chord.root for chord in tune.chords)
            amount = controls.replace if keeps_some else None
            return motivic.harmonize(tune, amount=amount, style=controls.style or None)


def _until(tune: Tune, end: float) -> Tune:
    """`fill` takes empty bars as far as a tune has chords, so "no chord" marks their end."""
    if end <= max([tune.bars[-1].end, *(chord.start for chord in tune.chords[-1:])]):
        return tune
    return replace(tune, chords=(*tune.chords, Chord(exact(end))))


class Typing(Data):
    text: LongText
    #: With a meter, the text is a progression such as "C | Am | F G7". Without, it is one chord.
    meter: Text | None = None


class Typed(Data):
    chords: list[ChordData]
    #: The key that suits them best.
    key: str


@router.post("/chords/typed")
def typed(asked: Typing) -> Typed:
    """Typed chords, named plainly and voiced. A progression's last bar always has one."""
    if asked.meter is None:
        chords = [Chord.parse(asked.text)]
    else:
        with collect():
            draft = over_chords(typed_progression(asked.text), meter=asked.meter)
        chords, last_bar = [*draft.tune.chords], draft.bars[-1].start
        if chords[-1].start < last_bar:
            chords.append(replace(chords[-1], start=last_bar))
    return Typed(chords=plain_chords(tuple(chords)), key=str(find_key(chords)))
