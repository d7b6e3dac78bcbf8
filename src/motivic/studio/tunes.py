"""A tune as JSON. Times are in quarter notes, and come back as exact fractions."""

import re
from dataclasses import fields, replace
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from operator import attrgetter, itemgetter
from typing import Annotated, Self

from pydantic import Field

from motivic.analysis.timing.meters import check_length, on_barlines
from motivic.errors import RequestError
from motivic.formats.notation.measures import MAX_NOTES, MAX_PARTS
from motivic.harmony.voicing import UNDER_A_MELODY, voiced
from motivic.music import Chord, Event, Key, Meter, Note, Syllable, Track, Tune
from motivic.music.note import exact
from motivic.music.score import MAX_BARS
from motivic.music.tune import tidy
from motivic.studio.fields import Channel, Data, Length, Midi, Tempo, Text, Time
from motivic.studio.source_files import FileData

#: Pitch, start, length and velocity.
Notes = Annotated[list[tuple[Midi, Time, Length, Midi]], Field(max_length=MAX_NOTES)]
#: Start, and a MIDI message in hexadecimal.
Events = list[tuple[Time, Annotated[str, Field(pattern="^[89a-f][0-9a-f]([0-9a-f]{2})+$")]]]
Changes = Annotated[list[tuple[Time, Text]], Field(max_length=4 * MAX_BARS)]


class TrackData(Data):
    notes: Notes
    name: Text = ""
    program: Midi = 0
    is_drum: bool = False
    channel: Channel | None = None
    events: Events = []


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
    #: Start, text, whether a hyphen follows, and verse.
    lyrics: list[tuple[Time, Text, bool, Annotated[int, Field(ge=1, le=32)]]] = []
    sections: Changes = []
    #: Role and text.
    credits: list[tuple[Text, Text]] = []
    part: Text = ""
    program: Midi = 0
    channel: Channel | None = None
    events: Events = []
    accompaniment: Annotated[list[TrackData], Field(max_length=MAX_PARTS)] = []
    #: For a variation, the share of its notes that are new.
    changed: float | None = None
    #: With a file, an empty `accompaniment` or `events` stands for the file's own.
    file: FileData | None = None

    @classmethod
    def of(cls, tune: Tune) -> Self:
        voicings = voiced(tune.chords, UNDER_A_MELODY)
        return cls(
            notes=plain_notes(tune.notes),
            title=tune.title[:2000],
            chords=[
                ChordData(start=float(chord.start), name=str(chord), pitches=[*pitches])
                for chord, pitches in zip(tune.chords, voicings, strict=True)
            ],
            meters=[(float(start), str(meter)) for start, meter in tune.meters],
            keys=[(float(start), str(key)) for start, key in tune.keys],
            tempos=[(float(start), min(max(tempo, 1), 10_000)) for start, tempo in tune.tempos],
            pickup=tune.has_pickup,
            key_estimated=tune.key_estimated,
            closing_rest=tune.closing_rest,
            lyrics=[(float(s.start), s.text[:2000], s.hyphen, s.verse) for s in tune.lyrics],
            sections=[(float(start), name) for start, name in tune.sections],
            credits=[(role[:2000], text[:2000]) for role, text in tune.credits],
            part=tune.part[:2000],
            program=tune.program,
            channel=tune.channel,
            events=_plain_events(tune.events),
            accompaniment=[
                TrackData(
                    notes=plain_notes(track.notes),
                    name=track.name[:2000],
                    program=track.program,
                    is_drum=track.is_drum,
                    channel=track.channel,
                    events=_plain_events(track.events),
                )
                for track in tune.accompaniment
            ],
            changed=tune.change and tune.change.share,
            file=FileData.of(tune.source) if tune.source else None,
        )

    def melody(self) -> Tune:
        """Without the other tracks and the MIDI messages, which can be most of a file."""
        return self.model_copy(update={"accompaniment": [], "events": []})._from_fields()

    def tidied(self) -> Self:
        """The same tune, checked and in order, with its chords named plainly and voiced."""
        own = {name: getattr(self, name) for name in ("accompaniment", "events", "changed", "file")}
        return self.of(self.melody()).model_copy(update=own)

    def tune(self) -> Tune:
        """JSON rounds times and leaves things out, so what is unchanged is taken from the file."""
        tune = self._from_fields()
        if self.file is None:
            return tune
        read, as_sent = _read(self.file)
        changes = {
            field.name: value
            for field in fields(Tune)
            if (value := getattr(tune, field.name)) != getattr(as_sent, field.name)
        }
        if not tune.events:
            changes.pop("events", None)
        if tune.title == self.file.name and not read.title:
            changes.pop("title", None)
        if tracks := changes.pop("accompaniment", None):
            exact_tracks = dict(zip(as_sent.accompaniment, read.accompaniment, strict=True))
            changes["accompaniment"] = tuple(exact_tracks.get(track, track) for track in tracks)
        return replace(read, remarks=(), **changes)

    def _from_fields(self) -> Tune:
        notes = _notes(self.notes)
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
            tuple(
                Track(_notes(t.notes), t.name, t.program, t.is_drum, t.channel, _events(t.events))
                for t in self.accompaniment
            ),
            self.channel,
            _events(self.events),
            lyrics=tuple(Syllable(exact(start), *rest) for start, *rest in sorted(self.lyrics)),  # type: ignore[arg-type]
            sections=tuple((exact(start), name) for start, name in self.sections),
            written_pickup=self.pickup,
            closing_rest=self.closing_rest,
            key_estimated=self.key_estimated,
            credits=tuple(self.credits),
        )


@lru_cache(maxsize=4)
def _read(file: FileData) -> tuple[Tune, Tune]:
    """A file's tune, and the same after a trip through JSON."""
    tune = file.read()
    return tune, TuneData.of(tune)._from_fields()


def parse_meter(text: str) -> Meter:
    """An irregular bar can have a meter that nobody would type."""
    odd = re.fullmatch(r"([1-9][0-9]{0,2})/(1|2|4|8|16|32|64)", text)
    meter = Meter(int(odd[1]), int(odd[2])) if odd else Meter.parse(text)
    if meter.length > 400:
        raise RequestError(f"a bar of {text} is too long")
    return meter


def _notes(notes: list[tuple[int, float, float, int]]) -> tuple[Note, ...]:
    ordered = sorted(notes, key=itemgetter(1))
    return tuple(Note(p, exact(start), exact(length), v) for p, start, length, v in ordered)


def plain_notes(notes: tuple[Note, ...]) -> list[tuple[int, float, float, int]]:
    return [(p, float(start), max(float(length), 1e-4), v) for p, start, length, v in notes]


def _events(events: list[tuple[float, str]]) -> tuple[Event, ...]:
    return tuple(Event(exact(start), bytes.fromhex(message)) for start, message in events)


def _plain_events(events: tuple[Event, ...]) -> list[tuple[float, str]]:
    return [(float(start), message.hex()) for start, message in events if len(message) > 1]
