"""Reading MIDI: a score of the file's parts, with their times as played."""

from fractions import Fraction
from functools import cache

from motivic.formats.midi import lyrics, metas, smf
from motivic.formats.midi.instruments import Instrument, find_instruments
from motivic.formats.midi.messages import FileNote, Meta, parse_track
from motivic.formats.notation.measures import MAX_NOTES, MAX_PARTS, check_limit
from motivic.io.text import one_line
from motivic.music import Event, Note, Track
from motivic.music.clock import Clock
from motivic.music.score import MAX_BARS, Part, Score

#: The ticks in a quarter note where no number that MIDI allows holds all of a melody's times.
FINEST_TICKS = 32749
_SMPTE_TICKS = 960
_KARAOKE_TITLE = smf.TEXT + b"@T"


# A file is most often edited right after it is read, so the latest is kept.
_latest: list[tuple[bytes, "Document"]] = []


def parse(data: bytes) -> Score:
    """Read a MIDI file of any type."""
    document = Document(data)
    _latest[:] = [(data, document)]
    return document.score


def read_again(data: bytes) -> "Document":
    """The document of a file, without a second reading if `parse` has just had these bytes."""
    return next((known for read, known in _latest[:] if read is data), None) or Document(data)


class Document:
    """A file and its score, with the messages that each note and syllable came from.

    `instruments[i].notes[j]` is `score.parts[i].track.notes[j]`. Ticks are the file's own, except
    that those of a type 2 file count on from track to track.
    """

    def __init__(self, data: bytes) -> None:
        self.file = file = smf.decode(data)
        #: The tick at which each track starts.
        self.offsets = [0] * len(file.tracks)
        self.messages = file.tracks
        if file.kind == 2:
            self._lay_end_to_end()
        #: The ticks in a quarter note. With SMPTE time, that holds at a tempo of 120.
        self.beat = round(file.ticks / 2) if file.smpte else int(file.ticks)
        self.tracks = [parse_track(each, n, self.beat) for n, each in enumerate(self.messages)]
        sizes = [len(notes) for track in self.tracks for notes in track.notes.values()]
        check_limit(sum(sizes), MAX_NOTES, "notes")
        check_limit(len(sizes), MAX_PARTS, "parts")
        self.metas = sorted(meta for track in self.tracks for meta in track.metas)
        self.texts, self.encoding = metas.decode_texts(meta.message for meta in self.metas)
        self._clock = Clock.from_seconds(
            (meta.tick / file.ticks, tempo)
            for meta in (self.metas if file.smpte else ())
            if (tempo := metas.tempo_of(meta.message))
        )
        self.time = cache(self._time)
        names = [self._text(track.first(smf.NAME)) for track in self.tracks]
        self.instruments = find_instruments(
            self.tracks, names, self.beat, sequential=file.kind == 2
        )
        #: The lyric messages of each part, one for each of its syllables.
        self.lyrics = lyrics.find_lyrics(self.tracks, self.instruments, self.texts, self.beat)
        self.title_message = self._title_message()
        self.score = self._score()

    def _time(self, tick: int) -> Fraction:
        """A tick's time in quarter notes."""
        if self.file.smpte:
            quarters = self._clock.quarters(tick / self.file.ticks)
            return Fraction(round(quarters * _SMPTE_TICKS), _SMPTE_TICKS)
        exact = Fraction(tick, self.beat)
        return exact.limit_denominator(128) if self.beat == FINEST_TICKS else exact

    def tick(self, time: Fraction | float) -> float:
        """The inverse of `time`, unrounded."""
        if self.file.smpte:
            return self._clock.seconds(time) * self.file.ticks
        return float(time) * self.beat

    def note(self, note: FileNote) -> Note:
        """A note in quarter notes."""
        start = self.time(note.on)
        if self.file.smpte:
            length = max(self.time(note.off) - start, Fraction(1, _SMPTE_TICKS))
        else:
            length = self.time(note.off - note.on)
        return Note(note.pitch, start, length, note.velocity)

    def recoded(self, message: bytes) -> bytes:
        """A new text message in the encoding of the file's others, if that can hold it."""
        if message[2:].isascii() or message.startswith(metas.UTF8_TAGS):
            return message
        try:
            return message[:2] + message[2:].decode().encode(self.encoding)
        except UnicodeEncodeError:
            return message

    def _lay_end_to_end(self) -> None:
        self.messages, offset = [], 0
        for number, track in enumerate(self.file.tracks):
            self.offsets[number] = offset
            self.messages.append([(tick + offset, message) for tick, message in track])
            offset += track[-1][0] if track else 0

    def _score(self) -> Score:
        parts = list(map(self._part, self.instruments, self.lyrics))
        tick = Fraction(1, _SMPTE_TICKS if self.file.smpte else self.beat)
        score = Score(parts, self._title(), tick=tick)
        events = (Event(self.time(meta.tick), meta.message) for meta in self.metas)
        metas.read_metas(score, events, self.texts)
        check_limit(len(score.signatures), 2 * MAX_BARS, "key signatures")
        if self.file.kind == 2 and len(self.tracks) > 1:
            score.remarks.append(f"the file's {len(self.tracks)} sequences were laid end to end")
        if self.file.faults:
            score.remarks.append(f"the MIDI file has {' and '.join(self.file.faults)}")
        return score

    def _part(self, part: Instrument, words: list[Meta]) -> Part:
        time = self.time
        notes = map(self.note, part.notes)
        events = tuple(Event(time(tick), message) for tick, message in part.controls)
        track = Track(tuple(notes), part.name, part.program, part.is_drum, part.channel, events)
        tag = self.tracks[part.track].first(metas.MELODY_TAG)
        _, _, channel = tag.message.partition(b" channel ") if tag else (b"", b"", b"")
        is_melody = tag is not None and channel in (b"", b"%d" % (part.channel + 1))
        messages = self.messages[words[0].track] if words else []
        return Part(
            track,
            has_lyrics=len(words) > len({note.on for note in part.notes}) / 6,
            is_melody=is_melody,
            is_exact=part.is_exact,
            lyrics=lyrics.syllables(words, messages, self.texts, time),
        )

    def _title_message(self) -> Meta | None:
        """The first track's name is the piece's, unless that track is one instrument of several."""
        for prefix in (metas.TITLE_TAG, _KARAOKE_TITLE):
            for meta in self.metas:
                if meta.message.startswith(prefix):
                    return meta
        if not self.tracks:
            return None
        in_first = sum(part.track == 0 for part in self.instruments)
        if in_first == 1 and (len(self.instruments) > 1 or self.tracks[0].first(metas.MELODY_TAG)):
            return None
        return self.tracks[0].first(smf.NAME)

    def title_prefix(self) -> bytes:
        """What stands before the title in `title_message`."""
        message = self.title_message.message if self.title_message else metas.TITLE_TAG
        return next(p for p in (metas.TITLE_TAG, _KARAOKE_TITLE, smf.NAME) if message.startswith(p))

    def _title(self) -> str:
        return self._text(self.title_message)[len(self.title_prefix()) - 2 :].strip()

    def _text(self, meta: Meta | None) -> str:
        return one_line(self.texts[meta.message]) if meta else ""
