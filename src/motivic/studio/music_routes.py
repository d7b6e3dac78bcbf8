"""The routes that make and analyse music. Each is one call of the Python API."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Literal

from fastapi import APIRouter
from pydantic import Field

import motivic
from motivic.chords.inputs import typed_progression
from motivic.harmony.voicing import UNDER_A_MELODY, voiced
from motivic.music import Chord, Track, Tune
from motivic.remarks import collect
from motivic.studio.fields import Count, Data, Seed, Share, Text
from motivic.studio.project import ConceptName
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
    """Variations, least changed first, without the other tracks, which are the source's."""
    return _melodies(motivic.vary, asked.tune.tune(), asked)


def _melodies(verb: Callable[..., list[Tune]], given: object, asked: Data) -> Tunes:
    options = asked.model_dump(exclude={"tune", "chords"}, exclude_defaults=True, by_alias=True)
    with collect() as said:
        found = verb(given, **options)
    tracks = given.accompaniment if isinstance(given, Tune) else ()
    return Tunes(tunes=[TuneData.of(_without(tracks, tune)) for tune in found], remarks=said)


def _without(tracks: tuple[Track, ...], tune: Tune) -> Tune:
    """The client has the tracks that it sent, so they come back only if they have changed."""
    if tune.accompaniment == tracks:
        return replace(tune, accompaniment=(), events=())
    return tune if tune.accompaniment else replace(tune, source=None)


class Writing(Data):
    """The options of the verbs that write new notes."""

    n: Count = 8
    seed: Seed = None
    lyrics: Annotated[str, Field(max_length=100_000)] | None = None
    density: Annotated[float, Field(ge=-1, le=1)] | None = None
    # Pydantic's models have a `register` of their own.
    register_: Annotated[float | None, Field(ge=-1, le=1, alias="register")] = None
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
    chords: Annotated[str, Field(max_length=100_000)] | list[Text] | TuneData
    bars: int | None = None
    meter: Text | None = None
    lock_bars: list[int] = []
    lock_notes: list[int] = []


@router.post("/extend")
def extend(asked: Extending) -> Tunes:
    """The tune with more bars, without the other tracks."""
    return _melodies(motivic.extend, asked.tune.tune(), asked)


@router.post("/fill")
def fill(asked: Filling) -> Tunes:
    """The tune with some bars written anew, without the other tracks."""
    return _melodies(motivic.fill, asked.tune.tune(), asked)


@router.post("/topline")
def topline(asked: Toplining) -> Tunes:
    """Melodies over chords."""
    chords = asked.chords
    if isinstance(chords, str):  # To the Python call, a text may also be a path.
        return _melodies(motivic.topline, typed_progression(chords), asked)
    return _melodies(motivic.topline, chords if isinstance(chords, list) else chords.tune(), asked)


class Ornamenting(Data):
    tune: TuneData
    amount: Share = 0.5
    n: Count = 8
    seed: Seed = None


@router.post("/ornament")
def ornament(asked: Ornamenting) -> Tunes:
    """The tune with notes added, without the other tracks."""
    return _melodies(motivic.ornament, asked.tune.tune(), asked)


class Simplifying(Data):
    tune: TuneData
    amount: Share = 0.5


@router.post("/simplify")
def simplify(asked: Simplifying) -> Tunes:
    """One tune with fewer notes, without the other tracks."""
    return _melodies(
        lambda tune, **more: [motivic.simplify(tune, **more)], asked.tune.tune(), asked
    )


class Transposing(Data):
    tune: TuneData
    key: Text


@router.post("/transpose")
def transpose(asked: Transposing) -> TuneData:
    """The tune, its chords and its other tracks in another key or mode."""
    return TuneData.of(asked.tune.tune().in_key(asked.key))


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
def blend(asked: Blending) -> list[list[TuneData]]:
    """The paper's grid, five by five."""
    grid = motivic.blend(asked.a.tune(), asked.b.tune(), **asked.model_dump(exclude={"a", "b"}))
    return [[*map(TuneData.of, row)] for row in grid]


@router.post("/blend/at")
def blend_at(asked: BlendingAt) -> TuneData:
    options = asked.model_dump(exclude={"a", "b"})
    return TuneData.of(motivic.blend_at(asked.a.tune(), asked.b.tune(), **options))


class Harmonizing(Data):
    tune: TuneData
    n: Count = 4
    amount: Share | None = None
    style: Style = None
    seed: Seed = None


@router.post("/harmonize")
def harmonize(asked: Harmonizing) -> Tunes:
    with collect() as said:
        found = motivic.harmonize(asked.tune.tune(), **asked.model_dump(exclude={"tune"}))
    return Tunes(tunes=[*map(TuneData.of, found)], remarks=said)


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
def compose(asked: Composing) -> TuneData:
    motifs = {letter: each.tune() for letter, each in asked.motifs.items()}
    return TuneData.of(motivic.compose(motifs, asked.form, seed=asked.seed))


class Occurrence(Data):
    motif: str
    bars: tuple[int, int]
    #: How it differs from the motif's first occurrence, in words.
    description: str


class Motifs(Data):
    occurrences: list[Occurrence]
    svg: str


@router.post("/motifs")
def motifs(tune: TuneData) -> Motifs:
    found = motivic.motifs(tune.tune())
    occurrences = [
        Occurrence(motif=motif.name, bars=each.bars, description=str(each) if index else "")
        for motif in found
        for index, each in enumerate(motif.occurrences)
    ]
    return Motifs(occurrences=occurrences, svg=found.svg())
