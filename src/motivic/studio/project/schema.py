"""The shape of a project: a song with the work on it, kept songs, and the page's controls."""

import hashlib
from collections.abc import Iterator
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, field_validator

from motivic.harmony.backing import Backing
from motivic.studio.fields import (
    ConceptName,
    Data,
    LongText,
    Offset,
    Share,
    Span,
    Tempo,
    Text,
    Time,
)
from motivic.studio.source_files import FileId, Packed, store
from motivic.studio.tracks import Notes
from motivic.studio.tunes import ChordData, Lyrics, TuneData

FORMAT = 3

#: Hashes of tunes that are tidy already. A project is saved at each key press, mostly unchanged.
_known_tidy: set[bytes] = set()


def _tidy(tune: TuneData) -> TuneData:
    if _hash(tune) not in _known_tidy:
        tune = tune.tidied().by_reference()
        if len(_known_tidy) > 10_000:
            _known_tidy.clear()
        _known_tidy.add(_hash(tune))
    return tune


def _hash(tune: TuneData) -> bytes:
    return hashlib.sha256(tune.model_dump_json().encode()).digest()


#: The page relies on what it is given, so a project's tunes are checked going in and out.
Tidy = Annotated[TuneData, AfterValidator(_tidy)]
#: "song" for the current one, the id of a kept song, or "example:" and a title.
Reference = Text
#: What `vary` is told, as `keep`, `change` or `concept`, and then a name.
Way = Annotated[str, Field(pattern="^(keep|change|concept) [a-z]+$")]


class Card(Data):
    """One result. Its lists are those of the whole melody."""

    notes: Notes = []
    lyrics: Lyrics = []
    chords: list[ChordData] = []


class Results(Data):
    """The cards that one request gave."""

    verb: Literal["vary", "fill", "continue", "topline", "ornament", "simplify", "harmonize"]
    #: The bars that the cards show.
    span: Span
    #: The song when it was asked, or when a card was last used.
    base: Card
    #: Where using a card leaves the song alone.
    held: list[Span] = []
    cards: list[Card]
    remarks: list[Text] = []


class Song(Data):
    """A tune with all the work on it."""

    source: Tidy
    tempo: Tempo = 100
    #: What plays under the melody. A tune without other tracks has its chords in their place.
    backing: Backing = "tracks"
    #: The starts of the locked notes.
    locked_notes: list[Time] = []
    locked_bars: list[Span] = []
    #: Newest first.
    results: list[Results] = []

    @classmethod
    def of(cls, tune: TuneData) -> "Song":
        return Song(source=tune, tempo=tune.tempos[0][1] if tune.tempos else 120)

    def song(self) -> "Song":
        """Only the song, of a project or a kept song."""
        return Song.model_construct(**{name: getattr(self, name) for name in Song.model_fields})


class KeptSong(Song):
    id: Text
    name: Text


class Controls(Data):
    way: Way = "keep rhythm"
    amount: Share = 0.5
    residual: Share = 0.5
    any_note: bool = False
    bars: Annotated[int, Field(ge=1, le=128)] = 4
    density: Offset = 0
    # Pydantic's models have a `register` of their own.
    register_: Annotated[Offset, Field(alias="register")] = 0
    ending: Literal["", "open", "closed"] = ""
    words: LongText = ""
    replace: Share = 1
    style: Literal["", "pop", "standards"] = ""


class Blend(Data):
    a: Reference = "song"
    b: Reference | None = None
    concept: ConceptName = "contour"
    at: tuple[Share, Share] = (0.5, 0.5)
    seed: Annotated[int, Field(ge=0, le=2**53)] = 1


class Project(Song):
    format: Literal[3] = 3
    #: Newest last.
    kept: list[KeptSong] = []
    selection: Span | None = None
    #: Chords that are still being typed, each with its start.
    typed_chords: list[tuple[Time | None, Text]] = []
    controls: Controls = Controls()
    blend: Blend = Blend()
    form: Text = "A A' B A"
    #: The song of each section of the form that has one.
    phrases: dict[Text, Reference] = {}
    #: The ids of the files that the command was last given. The server keeps this and `files`.
    opened: list[FileId] = []
    #: Each source file and band that a tune names, once.
    files: dict[FileId, Packed] = {}

    @field_validator("files")
    @classmethod
    def _stored(cls, files: dict[str, str]) -> dict[str, str]:
        if any(store.add_packed(packed).id != id for id, packed in files.items()):
            raise ValueError("a file is not the one that its id names")
        return files

    def file_ids(self) -> Iterator[str]:
        """The files that its tunes name."""
        for tune in (song.source for song in (self, *self.kept)):
            yield from filter(None, (tune.file and tune.file.id, tune.band))

    def with_song(self, song: Song) -> Self:
        return self.model_copy(update=dict(song.song()))

    def keep(self, song: Song, name: str = "") -> str:
        """Add a song to `kept`, unless it is there already, and give its id."""
        song = song.song()
        if same := next((each for each in self.kept if each.song() == song), None):
            return same.id
        stem = name = (name or song.source.title or "Untitled")[:1990]
        names, number = {each.name for each in self.kept}, 1
        while name in names:
            name = f"{stem} {(number := number + 1)}"
        # The id depends only on the content, so that an older project always opens the same.
        id = hashlib.sha256((name + song.model_dump_json()).encode()).hexdigest()[:12]
        while any(each.id == id for each in self.kept):
            id = hashlib.sha256(id.encode()).hexdigest()[:12]
        self.kept = [*self.kept, KeptSong(id=id, name=name, **dict(song))]
        return id
