"""Notes and tracks as JSON, and the band as a stored file."""

from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache
from itertools import chain
from operator import itemgetter
from typing import Annotated, NamedTuple, Self

from pydantic import Field, ValidationError

from motivic.errors import ReadError
from motivic.formats.notation.measures import MAX_NOTES, MAX_PARTS
from motivic.music import Event, Note, Track, Tune
from motivic.music.note import exact
from motivic.studio.fields import Channel, Data, Length, Midi, Text, Time
from motivic.studio.source_files import FileData, store

#: Pitch, start, length and velocity.
Notes = Annotated[list[tuple[Midi, Time, Length, Midi]], Field(max_length=MAX_NOTES)]
#: Start, and a MIDI message in hexadecimal.
Events = list[tuple[Time, Annotated[str, Field(pattern="^[89a-f][0-9a-f]([0-9a-f]{2})+$")]]]
_SHORTEST = 1e-4


class ExactTimes(dict[float, Fraction]):
    """The fraction that each of JSON's floats stands for: a known one, or else the nearest."""

    def __missing__(self, time: float) -> Fraction:
        self[time] = fraction = exact(time)
        return fraction


def plain_notes(notes: tuple[Note, ...]) -> list[tuple[int, float, float, int]]:
    return [(p, float(start), max(float(length), _SHORTEST), v) for p, start, length, v in notes]


def exact_notes(notes: Notes, times: Mapping[float, Fraction]) -> tuple[Note, ...]:
    ordered = sorted(notes, key=itemgetter(1))
    return tuple(Note(p, times[start], times[length], v) for p, start, length, v in ordered)


def _plain_events(events: tuple[Event, ...]) -> Events:
    return [(float(start), message.hex()) for start, message in events if len(message) > 1]


def _exact_events(events: Events, times: Mapping[float, Fraction]) -> tuple[Event, ...]:
    return tuple(Event(times[start], bytes.fromhex(message)) for start, message in events)


class TrackData(Data):
    notes: Notes
    name: Text = ""
    program: Midi = 0
    is_drum: bool = False
    channel: Channel | None = None
    events: Events = []

    @classmethod
    def of(cls, track: Track) -> Self:
        return cls(
            notes=plain_notes(track.notes),
            name=track.name[:2000],
            program=track.program,
            is_drum=track.is_drum,
            channel=track.channel,
            events=_plain_events(track.events),
        )

    def track(self, times: Mapping[float, Fraction]) -> Track:
        notes, events = exact_notes(self.notes, times), _exact_events(self.events, times)
        return Track(notes, self.name, self.program, self.is_drum, self.channel, events)


Tracks = Annotated[list[TrackData], Field(max_length=MAX_PARTS)]


class Band(NamedTuple):
    """A tune's other tracks and its melody's MIDI messages, which can be most of a file."""

    accompaniment: tuple[Track, ...] = ()
    events: tuple[Event, ...] = ()

    @classmethod
    def of(cls, tune: Tune) -> Self:
        return cls(tune.accompaniment, tune.events)


class BandData(Data):
    accompaniment: Tracks = []
    events: Events = []

    @classmethod
    def of(cls, band: Band) -> Self:
        tracks = [*map(TrackData.of, band.accompaniment)]
        return cls(accompaniment=tracks, events=_plain_events(band.events))

    def band(self, file: FileData | None) -> Band:
        """JSON rounds times and leaves things out, so what is unchanged is taken from the file."""
        own = Band.of(file.read()) if file else Band()
        as_sent, times = BandData.of(own), ExactTimes(_times(own))
        tracks = (
            own.accompaniment[as_sent.accompaniment.index(each)]
            if each in as_sent.accompaniment
            else each.track(times)
            for each in self.accompaniment
        )
        is_same = self.events == as_sent.events
        return Band(tuple(tracks), own.events if is_same else _exact_events(self.events, times))


def _times(band: Band) -> dict[float, Fraction]:
    notes = (note for track in band.accompaniment for note in track.notes)
    events = chain(band.events, *(track.events for track in band.accompaniment))
    starts = {float(event.start): event.start for event in events}
    return starts | {float(time): time for note in notes for time in note[1:3]}


@lru_cache(maxsize=4)
def stored_band(id: str, file: FileData | None) -> Band:
    try:
        return BandData.model_validate_json(store.data(id)).band(file)
    except ValidationError:
        raise ReadError("the tune's other tracks are damaged") from None


_last_stored: tuple[Band, str] = Band(), ""


def band_id(band: Band) -> str:
    """Store a band. The results of one request share theirs, so the last one is remembered."""
    global _last_stored
    last, id = _last_stored
    if band != last or not (id and store.find(id)):
        id = store.add(BandData.of(band).model_dump_json().encode()).id
        _last_stored = band, id
    return id
