"""A tune as JSON. Times are in quarter notes, and come back as exact fractions."""

import re
from collections.abc import Sequence
from dataclasses import fields, replace
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from operator import attrgetter
from typing import Annotated, Any, Self

from pydantic import Field

from motivic.analysis.timing.meters import check_length, on_barlines
from motivic.errors import ReadError, RequestError
from motivic.harmony.backing import band_end
from motivic.harmony.voicing import UNDER_A_MELODY, voiced
from motivic.music import Chord, Key, Meter, Syllable, Tune
from motivic.music.note import exact
from motivic.music.score import MAX_BARS
from motivic.music.tune import tidy
from motivic.studio.fields import Channel, Data, Midi, Tempo, Text, Time
from motivic.studio.source_files import FileData, FileId
from motivic.studio.tracks import (
    Band,
    BandData,
    Events,
    ExactTimes,
    Notes,
    Tracks,
    band_id,
    exact_notes,
    plain_notes,
    stored_band,
)

Changes = Annotated[list[tuple[Time, Text]], Field(max_length=4 * MAX_BARS)]
#: Start, text, whether a hyphen follows, and verse.
Lyrics = list[tuple[Time, Text, bool, Annotated[int, Field(ge=1, le=32)]]]


class ChordData(Data):
    start: Time = 0
    name: Text
    #: A voicing to play. The server fills it in, and ignores what it is sent.
    pitches: list[Midi] = []


class TuneData(Data):
    notes: Notes
    title: Text = ""
    chords: Annotated[list[ChordData], Field(max_length=4 * MAX_BARS)] = []
    meters: Changes = [(0, "4/4")]
    #: With none, the key is found from the notes.
    keys: Changes = []
    tempos: list[tuple[Time, Tempo]] = [(0, 120.0)]
    pickup: bool = False
    key_estimated: bool = False
    closing_rest: bool = False
    lyrics: Lyrics = []
    sections: Changes = []
    #: Role and text.
    credits: list[tuple[Text, Text]] = []
    part: Text = ""
    program: Midi = 0
    channel: Channel | None = None
    events: Events = []
    accompaniment: Tracks = []
    #: For a variation, the share of its notes that are new.
    changed: float | None = None
    file: FileData | None = None
    #: An empty `accompaniment` or `events` stands for that of this stored band, or else the file's.
    band: FileId | None = None
    #: Where the pitched other tracks end, or 0. The server fills it in, and doesn't read it.
    band_end: float = 0
    #: The start, end and number of a score's measures, as played. The same holds for these.
    measures: list[tuple[float, float, int]] = []

    @classmethod
    def of(cls, tune: Tune, given: Sequence["TuneData"] = (), *, inline: bool = True) -> Self:
        """With `inline` the file and the other tracks are written out, and otherwise only named.

        If the tune was made from others, give those, so that a stand-in title is carried over.
        """
        file = tune.source and FileData.of(tune.source, with_data=inline)
        band, own = Band.of(tune), Band.of(tune.source.reading) if tune.source else Band()
        # What is written out as empty would be taken from the file.
        has_lost = any(theirs and not ours for ours, theirs in zip(band, own, strict=True))
        data = cls._of_melody(
            tune,
            file=file,
            band=band_id(band) if (has_lost if inline else band != own) else None,
            band_end=float(band_end(tune)),
            measures=[(float(m.start), float(m.end), m.number) for m in tune.measures]
            if len(tune.measures) > 1
            else [],
            **dict(BandData.of(band if inline else Band())),
        )
        for each in given:
            if data.file and each.file and data.file.id == each.file.id:
                data.file = data.file.model_copy(update={"name": each.file.name})
                data.title = data.title or each.title
        return data

    @classmethod
    def _of_melody(cls, tune: Tune, **more: Any) -> Self:
        return cls(
            notes=plain_notes(tune.notes),
            title=tune.title[:2000],
            chords=plain_chords(tune.chords),
            meters=[(float(start), str(meter)) for start, meter in tune.meters],
            keys=[(float(start), str(key)) for start, key in tune.keys],
            tempos=[(float(start), min(max(tempo, 1), 10_000)) for start, tempo in tune.tempos],
            pickup=tune.has_pickup,
            key_estimated=tune.key_estimated,
            closing_rest=tune.closing_rest,
            lyrics=plain_lyrics(tune.lyrics),
            sections=[(float(start), name[:2000]) for start, name in tune.sections],
            credits=[(role[:2000], text[:2000]) for role, text in tune.credits],
            part=tune.part[:2000],
            program=tune.program,
            channel=tune.channel,
            changed=tune.change and tune.change.share,
            **more,
        )

    def tidied(self) -> Self:
        """The same tune, checked and in order, with its chords named plainly and voiced."""
        own = ("accompaniment", "events", "changed", "file", "band", "band_end", "measures")
        tidied = self._of_melody(self.melody())
        return tidied.model_copy(update={name: getattr(self, name) for name in own})

    def by_reference(self) -> Self:
        """The same tune, with ids in place of a file or tracks that are written out."""
        if not (self.accompaniment or self.events or (self.file and self.file.data)):
            return self
        try:
            named = self.of(self.tune(), inline=False)
            found = {name: getattr(named, name) for name in ("band", "band_end", "measures")}
        except ReadError:  # A file that can't be read must not cost the tune its tracks.
            return self.model_copy(update={"file": None, "band": None}).by_reference()
        file = self.file and self.file.model_copy(update={"data": None})
        return self.model_copy(update={**dict(BandData()), **found, "file": file})

    def tune(self) -> Tune:
        """JSON rounds times and leaves things out, so what is unchanged is taken from the file."""
        tune, band = self.melody(), self._band()
        if self.file is None:
            return replace(tune, accompaniment=band.accompaniment, events=band.events)
        read, as_sent = _read(self.file.model_copy(update={"data": None}))
        changes = {
            field.name: value
            for field in fields(Tune)
            if (value := getattr(tune, field.name)) != getattr(as_sent, field.name)
        }
        if tune.title == self.file.name and not read.title:
            changes.pop("title", None)
        if "meters" in changes:
            changes["measures"] = ()
        return replace(read, remarks=(), **changes, **band._asdict())

    def _band(self) -> Band:
        own = Band.of(self.file.read()) if self.file else Band()
        band = stored_band(self.band, self.file) if self.band else own
        if not (self.accompaniment or self.events):
            return band
        given = BandData(accompaniment=self.accompaniment, events=self.events).band(self.file)
        return Band(given.accompaniment or band.accompaniment, given.events or band.events)

    def melody(self) -> Tune:
        """Without the file, the other tracks and the MIDI messages."""
        notes = exact_notes(self.notes, ExactTimes())
        if any(after.start < before.end for before, after in pairwise(notes)):
            raise RequestError("two of the melody's notes overlap")
        meters = on_barlines(
            (exact(start), parse_meter(text)) for start, text in sorted(self.meters)
        )
        chords = sorted(
            (Chord.parse(c.name, exact(c.start)) for c in self.chords), key=attrgetter("start")
        )
        check_length(
            meters, max([Fraction(0), *(n.end for n in notes[-1:]), *(c.start for c in chords)])
        )
        keys = [(exact(start), Key.parse(key)) for start, key in sorted(self.keys)]
        return Tune(
            notes,
            tuple(chords),
            meters,
            tidy(keys, Key()) if keys else (),
            tidy(((exact(start), tempo) for start, tempo in sorted(self.tempos)), 120.0),
            self.title,
            self.program,
            self.part,
            channel=self.channel,
            lyrics=tuple(Syllable(exact(start), *rest) for start, *rest in sorted(self.lyrics)),  # type: ignore[arg-type]
            sections=tuple((exact(start), name) for start, name in self.sections),
            written_pickup=self.pickup,
            closing_rest=self.closing_rest,
            key_estimated=self.key_estimated,
            credits=tuple(self.credits),
        )


@lru_cache(maxsize=4)
def _read(file: FileData) -> tuple[Tune, Tune]:
    """A file's tune, and the same melody after a trip through JSON."""
    tune = file.read()
    return tune, TuneData._of_melody(tune).melody()


def parse_meter(text: str) -> Meter:
    """An irregular bar can have a meter that nobody would type."""
    odd = re.fullmatch(r"([1-9][0-9]{0,2})/(1|2|4|8|16|32|64)", text)
    meter = Meter(int(odd[1]), int(odd[2])) if odd else Meter.parse(text)
    if meter.length > 400:
        raise RequestError(f"a bar of {text} is too long")
    return meter


def plain_chords(chords: tuple[Chord, ...]) -> list[ChordData]:
    return [
        ChordData(start=float(chord.start), name=str(chord), pitches=[*pitches])
        for chord, pitches in zip(chords, voiced(chords, UNDER_A_MELODY), strict=True)
    ]


def plain_lyrics(lyrics: tuple[Syllable, ...]) -> Lyrics:
    return [(float(each.start), each.text[:2000], each.hyphen, each.verse) for each in lyrics]
