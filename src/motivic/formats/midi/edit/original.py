"""What ties the notes of a tune, as it was read, to the messages of its file."""

from collections import defaultdict
from collections.abc import Mapping
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

from motivic.analysis.doubling import doubles
from motivic.analysis.extract import extract_again
from motivic.analysis.skyline import ghost_notes
from motivic.formats.midi.edit.feel import Feel
from motivic.formats.midi.edit.patch import NotAnEdit
from motivic.formats.midi.edit.time_map import TimeMap
from motivic.formats.midi.messages import FileNote
from motivic.formats.midi.read import read_again
from motivic.music import Tune
from motivic.music.track import UNPITCHED_PROGRAMS

#: The semitones from a note to its first overtones.
_OVERTONES = (12, 19, 24, 28)


class Follower(NamedTuple):
    """A note that changes with a note of the melody, and the index of its part."""

    note: FileNote
    part: int
    #: An overtone follows a new pitch. A doubling also follows a new rhythm.
    is_overtone: bool = False


class Original:
    """A MIDI file, analysed as it was for `reading`."""

    def __init__(self, data: bytes, options: Mapping[str, Any], reading: Tune) -> None:
        self.document = document = read_again(data)
        self.options, self.reading = options, reading
        self.extraction = found = extract_again(document.score, **options)
        #: The index of the melody's part, and that part.
        self.part, self.instrument = found.part, document.instruments[found.part]
        #: The file's note for each of `reading.notes`.
        self.melody = [self.instrument.notes[index] for index in found.line]
        #: The part and the file's notes for each track of `reading.accompaniment`.
        self.accompaniment = [
            (part, [document.instruments[part].notes[index] for index in indexes])
            for part, indexes in found.others()
        ]
        sizes = [len(self.melody), *(len(notes) for _, notes in self.accompaniment)]
        if sizes != [len(reading.notes), *(len(t.notes) for t in reading.accompaniment)]:
            raise NotAnEdit("the file no longer reads as it did")
        #: Whether Motivic wrote the melody, so that its ticks are the written times.
        self.is_exact = document.score.parts[found.part].is_exact

    @cached_property
    def time_map(self) -> TimeMap:
        return TimeMap(self.document.score, self.extraction.score)

    def tick(self, time: Fraction) -> float:
        """The tick of a written time. It is negative where a pickup bar starts before the file."""
        return self.document.tick(self.time_map.played(time))

    def marking_tick(self, time: Fraction) -> int:
        """The tick for a tempo, a chord symbol or the like. Time 0 is the start of the file."""
        return max(round(self.tick(time)), 0) if time else 0

    @cached_property
    def feel(self) -> Feel:
        parts = self.extraction.score.parts
        ends = [self.tick(note.end) for note in self.extraction.line.values()]
        band = [] if self.is_exact else [float(n.start) for p in parts for n in p.track.notes]
        starts = [note.on for note in self.melody]
        return Feel(self.reading, starts, ends, sorted(band), self.tick)

    @cached_property
    def followers(self) -> dict[int, list[Follower]]:
        """For each index of the melody, the notes that double it and its ghost overtones."""
        found, document = self.extraction, self.document
        followers = defaultdict(list)
        places = {index: place for place, index in enumerate(found.line)}
        own = found.score.parts[self.part].track.notes
        ghosts = {
            ghost: index
            for ghost, index in ghost_notes(own).items()
            if own[ghost].pitch - own[index].pitch in _OVERTONES
        }
        for ghost, index in ghosts.items():
            if index in places and ghost not in places:
                follower = Follower(self.instrument.notes[ghost], self.part, is_overtone=True)
                followers[places[index]].append(follower)
        melody = list(found.line.values())
        for part, indexes in found.others():
            track = found.score.parts[part].track
            if track.is_drum or track.program in UNPITCHED_PROGRAMS:
                continue
            if part == self.part:
                indexes = [index for index in indexes if index not in ghosts]
            others = [track.notes[index] for index in indexes]
            for place, other in doubles(melody, others, same_part=part == self.part):
                note = document.instruments[part].notes[indexes[other]]
                followers[place].append(Follower(note, part))
        # A key that was struck twice at once would otherwise keep the old pitch.
        taken = {*self.melody, *(each.note for some in followers.values() for each in some)}
        struck = {(note.on, note.pitch): place for place, note in enumerate(self.melody)}
        for note in self.instrument.notes:
            if note not in taken and (twin := struck.get((note.on, note.pitch))) is not None:
                followers[twin].append(Follower(note, self.part, is_overtone=True))
        return dict(followers)
