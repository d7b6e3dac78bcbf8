"""The routes that make and analyse music. Each is one call of the Python API."""

from collections.abc import Callable
from typing import Annotated, Literal

from fastapi import APIRouter
from pydantic import Field

import motivic
from motivic.chords.inputs import typed_progression
from motivic.harmony.voicing import UNDER_A_MELODY, voiced
from motivic.music import Chord, Tune
from motivic.remarks import collect
from motivic.studio.fields import (
    ConceptName,
    Count,
    Data,
    Inline,
    LongText,
    Offset,
    Seed,
    Share,
    Span,
    Text,
)
from motivic.studio.tunes import ChordData, TuneData

router = APIRouter(prefix="/api")

Style = Literal["pop", "standards"] | None


class Tunes(Data):
    tunes: list[TuneData]
    #: What a user should know about them.
    remarks: list[str] = []


class Varying(Data):
    tune: TuneData
    keep: ConceptName | Literal["pitches"] | None = None
    change: ConceptName | None = None
    concept: ConceptName | None = None
    amount: Share | tuple[Share, Share] = 0.5
    n: Count = 8
    seed: Seed = None
    key: Text | None = None
    pitch_range: Text | None = None
    #: Numbered as in a score: a list, or a text such as "5-8".
    bars: list[int] | Text | None = None
    lock_bars: list[int] = []
    #: Indices into the tune's notes.
    lock_notes: list[int] = []


@router.post("/vary")
def vary(asked: Varying) -> Tunes:
    """Variations, least changed first."""
    return _melodies(motivic.vary, asked.tune.tune(), asked, asked.tune)


def _melodies(
    verb: Callable[..., list[Tune]], given: object, asked: Data, sent: TuneData | None = None
) -> Tunes:
    """A verb's results, with their file and other tracks only named."""
    options = asked.model_dump(exclude={"tune", "chords"}, exclude_defaults=True, by_alias=True)
    with collect() as said:
        found = verb(given, **options)
    tunes = [TuneData.of(tune, [sent] if sent else [], inline=False) for tune in found]
    return Tunes(tunes=tunes, remarks=said)


class Writing(Data):
    """The options of the verbs that write new notes."""

    n: Count = 8
    seed: Seed = None
    lyrics: LongText | None = None
    density: Offset | None = None
    # Pydantic's models have a `register` of their own.
    register_: Annotated[Offset | None, Field(alias="register")] = None
    ending: Literal["open", "closed"] | None = None
    style: Text | None = None
    key: Text | None = None
    pitch_range: Text | None = None


class Extending(Writing):
    tune: TuneData
    bars: int = 4


class Filling(Writing):
    tune: TuneData
    bars: list[int] | Text
    lock_bars: list[int] = []
    lock_notes: list[int] = []


class Toplining(Writing):
    #: A text such as "C | Am | F G7", a list of symbols, or a tune.
    chords: LongText | list[Text] | TuneData
    bars: int | None = None
    meter: Text | None = None
    lock_bars: list[int] = []
    lock_notes: list[int] = []


@router.post("/extend")
def extend(asked: Extending) -> Tunes:
    """The tune with more bars."""
    return _melodies(motivic.extend, asked.tune.tune(), asked, asked.tune)


@router.post("/fill")
def fill(asked: Filling) -> Tunes:
    """The tune with some bars written anew."""
    return _melodies(motivic.fill, asked.tune.tune(), asked, asked.tune)


@router.post("/topline")
def topline(asked: Toplining) -> Tunes:
    """Melodies over chords."""
    chords = asked.chords
    if isinstance(chords, str):  # To the Python call, a text may also be a path.
        return _melodies(motivic.topline, typed_progression(chords), asked)
    if isinstance(chords, list):
        return _melodies(motivic.topline, chords, asked)
    return _melodies(motivic.topline, chords.tune(), asked, chords)


class Ornamenting(Data):
    tune: TuneData
    amount: Share = 0.5
    n: Count = 8
    seed: Seed = None


@router.post("/ornament")
def ornament(asked: Ornamenting) -> Tunes:
    """The tune with notes added."""
    return _melodies(motivic.ornament, asked.tune.tune(), asked, asked.tune)


class Simplifying(Data):
    tune: TuneData
    amount: Share = 0.5


@router.post("/simplify")
def simplify(asked: Simplifying) -> Tunes:
    """One tune with fewer notes."""
    return _melodies(
        lambda tune, **more: [motivic.simplify(tune, **more)], asked.tune.tune(), asked, asked.tune
    )


class Surprise(Data):
    """In bits."""

    rhythm: float
    pitch: float


@router.post("/surprise")
def surprise(tune: TuneData) -> list[Surprise]:
    """The cost of each note, given all before it."""
    found = motivic.surprise(tune.melody())
    return [Surprise(rhythm=each.rhythm, pitch=each.pitch) for each in found]


class Blending(Data):
    a: TuneData
    b: TuneData
    concept: ConceptName = "contour"
    seed: Seed = None
    match_key: bool = False


class BlendingAt(Blending):
    #: From 0 to 1: the concept, and the rest.
    at: tuple[Share, Share]


@router.post("/blend")
def blend(asked: Blending, inline: Inline = True) -> list[list[TuneData]]:
    """The paper's grid, five by five."""
    grid = motivic.blend(asked.a.tune(), asked.b.tune(), **asked.model_dump(exclude={"a", "b"}))
    return [[TuneData.of(tune, (asked.a, asked.b), inline=inline) for tune in row] for row in grid]


@router.post("/blend/at")
def blend_at(asked: BlendingAt, inline: Inline = True) -> TuneData:
    options = asked.model_dump(exclude={"a", "b"})
    tune = motivic.blend_at(asked.a.tune(), asked.b.tune(), **options)
    return TuneData.of(tune, (asked.a, asked.b), inline=inline)


class Harmonizing(Data):
    tune: TuneData
    n: Count = 4
    amount: Share | None = None
    style: Style = None
    seed: Seed = None


@router.post("/harmonize")
def harmonize(asked: Harmonizing, inline: Inline = True) -> Tunes:
    with collect() as said:
        found = motivic.harmonize(asked.tune.tune(), **asked.model_dump(exclude={"tune"}))
    return Tunes(tunes=[TuneData.of(t, [asked.tune], inline=inline) for t in found], remarks=said)


class Suggesting(Data):
    chords: Annotated[list[Text], Field(max_length=10_000)]
    index: int
    key: Text | None = None
    style: Style = None
    n: Count = 6


class Suggestion(ChordData):
    score: float


class Suggestions(Data):
    substitutes: list[Suggestion]
    next: list[Suggestion]


@router.post("/chords/suggest")
def suggest(asked: Suggesting) -> Suggestions:
    """Other chords for the one at an index, and chords to follow it."""
    options, chords = asked.model_dump(exclude={"chords", "index"}), motivic.chords
    others = chords.substitute(asked.chords, asked.index, **options)
    so_far = asked.chords[: asked.index + 1 or None]
    after = chords.next(so_far, **options) if any(Chord.parse(c).root for c in so_far) else []
    first, second = (
        [Suggestion(name=str(c), pitches=_voicing(c), score=score) for c, score in answers]
        for answers in (others, after)
    )
    return Suggestions(substitutes=first, next=second)


class Point(ChordData):
    x: float
    y: float


@router.get("/chords/map")
def chord_map() -> list[Point]:
    """The major, minor and seventh chords by their embeddings, from -1 to 1, with y up."""
    drawn = motivic.chords.map()
    places = zip(drawn.chords, drawn.points, strict=True)
    return [Point(name=str(chord), pitches=_voicing(chord), x=x, y=y) for chord, (x, y) in places]


def _voicing(chord: Chord) -> list[int]:
    return [*voiced([chord], UNDER_A_MELODY)[0]]


class Composing(Data):
    #: By their letters in the form.
    motifs: Annotated[dict[str, TuneData], Field(min_length=1)]
    form: Text = "A A' B A"
    seed: Seed = None


@router.post("/compose")
def compose(asked: Composing, inline: Inline = True) -> TuneData:
    motifs = {letter: each.tune() for letter, each in asked.motifs.items()}
    return TuneData.of(motivic.compose(motifs, asked.form, seed=asked.seed), inline=inline)


class Occurrence(Data):
    motif: str
    bars: tuple[int, int]
    span: Span
    #: How it differs from the motif's first occurrence, in words.
    description: str


class Motifs(Data):
    occurrences: list[Occurrence]
    #: How alike every two bars are, from 0 to 1.
    similarity: list[list[float]]
    svg: str


@router.post("/motifs")
def motifs(tune: TuneData) -> Motifs:
    found = motivic.motifs(tune.tune())
    bars = found.tune.bars
    occurrences = [
        Occurrence(
            motif=motif.name,
            bars=each.bars,
            span=(float(bars[each.indices[0]].start), float(bars[each.indices[1]].end)),
            description=str(each) if index else "",
        )
        for motif in found
        for index, each in enumerate(motif.occurrences)
    ]
    similarity = found.similarity.astype(float).clip(0, 1).round(2).tolist()
    return Motifs(occurrences=occurrences, similarity=similarity, svg=found.svg())
