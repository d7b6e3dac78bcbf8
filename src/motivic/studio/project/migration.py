"""Opens projects of formats 1 and 2, in which every card and menu held a whole tune."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from motivic.arguments import FREE
from motivic.music import Tune
from motivic.studio.example_tunes import example_tunes
from motivic.studio.fields import ConceptName, Data, Share, Span, Tempo, Text, Time
from motivic.studio.project.schema import Blend, Card, Controls, Project, Results, Song, Tidy, Way
from motivic.studio.tunes import ChordData, TuneData

_LATEST = 1e6


class _Vary(Data):
    way: Way = "keep rhythm"
    amount: Share = 0.5
    rest: Share = 0.5
    key: Text = ""


class _Blend(Data):
    a: Tidy | None = None
    b: Tidy | None = None
    concept: ConceptName = "contour"
    at: tuple[Share, Share] = (0.5, 0.5)
    seed: Annotated[int, Field(ge=0, le=2**53)] = 1


class _Song(Data):
    form: Text = "A A' B A"
    phrases: dict[Text, Tidy] = {}
    piece: Tidy | None = None


class OldProject(Data):
    #: Format 1 differs only in that its tunes have no `file` and no `credits`.
    format: Literal[1, 2] = 1
    source: Tidy
    tempo: Tempo = 100
    backing: Literal["tracks", "chords", "none"] = "tracks"
    locked_notes: list[Time] = []
    #: Indices into the source's bars.
    locked_bars: list[int] = []
    vary: _Vary = _Vary()
    #: The tune that `variations` were made from. It holds their file and other tracks.
    varied: Tidy | None = None
    variations: list[Annotated[TuneData, AfterValidator(TuneData.tidied)]] = []
    harmonies: list[list[ChordData]] = []
    kept: list[Tidy] = []
    blend: _Blend = _Blend()
    song: _Song = _Song()

    def migrated(self) -> Project:
        melody = self.source.melody()
        spans = (_bar(melody, index) for index in self.locked_bars if 0 <= index < _LATEST)
        project = Project(
            source=self.source,
            tempo=self.tempo,
            backing=self.backing,
            locked_notes=self.locked_notes,
            locked_bars=[span for span in spans if span[1] <= _LATEST],
            controls=Controls(
                way=self.vary.way,
                amount=self.vary.amount,
                residual=self.vary.rest,
                any_note=self.vary.key == FREE,
            ),
            form=self.song.form,
        )
        for tune in self.kept:
            project.keep(Song.of(tune))
        whole = 0.0, float(melody.bars[-1].end)
        if cards := self._variations(project):
            base = _card(self.varied or self.source)
            project.results.append(Results(verb="vary", span=whole, base=base, cards=cards))
        if cards := [Card(chords=chords) for chords in self.harmonies]:
            base = _card(self.source)
            project.results.append(Results(verb="harmonize", span=whole, base=base, cards=cards))
        a, b = (_reference(t, project) if t else None for t in (self.blend.a, self.blend.b))
        project.blend = Blend(a=a or "song", b=b, **self.blend.model_dump(exclude={"a", "b"}))
        project.phrases = {
            letter: _reference(tune, project) for letter, tune in self.song.phrases.items()
        }
        if piece := self.song.piece:
            project.keep(Song.of(piece), f"{piece.title or 'Untitled'} ({self.song.form})")
        return project

    def _variations(self, project: Project) -> list[Card]:
        """A card can only change the song's notes, so a variation in another key is kept."""
        varied, cards = self.varied or self.source, []
        shared = {name: getattr(varied, name) for name in ("file", "band", "band_end", "measures")}
        for number, tune in enumerate(self.variations, 1):
            if (tune.keys, tune.meters) == (self.source.keys, self.source.meters):
                cards.append(_card(tune))
            else:
                name = f"{tune.title or 'Untitled'}, variation {number}"
                project.keep(Song.of(tune.model_copy(update=shared)), name)
        if not cards and varied.notes != self.source.notes:
            _reference(varied, project)
        return cards


def _card(tune: TuneData) -> Card:
    return Card(notes=tune.notes, lyrics=tune.lyrics, chords=tune.chords)


def _music(tune: TuneData) -> object:
    return _card(tune), tune.title, tune.keys, tune.meters


def _bar(tune: Tune, index: int) -> Span:
    """A bar's start and end. It may lie after the last note."""
    bar = tune.bars[min(index, len(tune.bars) - 1)]
    start = bar.start + max(index - len(tune.bars) + 1, 0) * bar.meter.length
    return float(start), float(start + bar.meter.length)


def _reference(tune: TuneData, project: Project) -> str:
    """The song, kept song or example that a menu held a copy of. Any other tune is kept."""
    known = {"song": project.source, **{each.id: each.source for each in project.kept}}
    known |= {f"example:{each.title}": TuneData.of(each, inline=False) for each in example_tunes()}
    for reference, other in known.items():
        # The menus held their copies without the file and the other tracks.
        has_more = tune.band not in (None, other.band) or tune.file not in (None, other.file)
        if not has_more and _music(tune) == _music(other):
            return reference
    return project.keep(Song.of(tune))
