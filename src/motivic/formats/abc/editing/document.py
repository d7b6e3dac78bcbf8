"""One tune of an ABC file, as text that can be changed and read again."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, cast

from motivic.analysis import melody_choice
from motivic.analysis.extract import to_tune
from motivic.formats.abc.book import LINE_END, Entry, Line, find_tunes, read_lines
from motivic.formats.abc.editing.places import Event, Head, Patch, PlacedVoice, Symbol
from motivic.formats.abc.editing.spelling import Speller
from motivic.formats.abc.editing.style import style_of
from motivic.formats.abc.read import choose
from motivic.formats.abc.tune import Arrangement, TuneReader
from motivic.formats.abc.typeset import Style
from motivic.music import Tune
from motivic.music.meter import PlayedMeasure
from motivic.music.score import Score
from motivic.music.tune import SourceFile
from motivic.remarks import collect

#: What may stand before a line's text: its indent, and the `>` of a quoted e-mail.
_MARGIN = " \t>"
#: More than the error in a sum of times as floats, and less than any note.
_ROUNDING = 1e-9


@dataclass(eq=False)
class Document:
    """A file's text and what is known of the tune in it. It never changes: see `patched`."""

    #: The whole file, with the other tunes of a book.
    original: str
    entry: Entry
    #: The id of the melody's voice and the number of its overlay, and whether `part` named it.
    melody: tuple[str, int]
    is_named: bool
    #: The options of `read` that lay a beat grid.
    grid: Mapping[str, Any]

    @classmethod
    def of(cls, text: str, source: SourceFile) -> "Document":
        """The tune that a source file was read for, given the file's text."""
        reader, only = choose(find_tunes(text), source.options.get("part"), PlacedVoice)
        arrangement = reader.arrange(only)
        sources = arrangement.sounding
        melody = sources[0]
        if len(sources) > 1:
            tracks = [part.track for part in reader.play(arrangement).parts]
            wanted = source.reading
            pitches = {*enumerate(note.pitch for note in wanted.notes)}
            likeness = [
                (
                    track.name == wanted.part,
                    len(pitches & {*enumerate(n.pitch for n in track.notes)}),
                )
                for track in tracks
            ]
            melody = sources[likeness.index(max(likeness))]
        grid = {name: source.options.get(name) for name in ("tempo", "meter", "downbeat")}
        document = cls(text, reader.entry, melody, only is not None, grid)
        vars(document).update(reader=reader, arrangement=arrangement, reading=source.reading)
        return document

    @cached_property
    def reader(self) -> TuneReader:
        return TuneReader(self.entry, PlacedVoice)

    @property
    def voices(self) -> dict[str, PlacedVoice]:
        return cast(dict[str, PlacedVoice], self.reader.voices)

    @property
    def voice(self) -> PlacedVoice:
        """The melody's voice."""
        return self.voices[self.melody[0]]

    @cached_property
    def arrangement(self) -> Arrangement:
        return self.reader.arrange(self.melody[0] if self.is_named else None)

    @cached_property
    def _score(self) -> tuple[Score, int | None]:
        """The score, and the index of the melody's part if that still has notes."""
        # Unless they are known already, places are not worth finding for this.
        reader = vars(self).get("reader") or TuneReader(self.entry)
        arrangement = reader.arrange(self.melody[0] if self.is_named else None)
        sources = arrangement.sounding
        return reader.play(arrangement), sources.index(
            self.melody
        ) if self.melody in sources else None

    @cached_property
    def reading(self) -> Tune:
        """The melody that the text holds."""
        score, index = self._score
        with collect():
            return to_tune(score, None if index is None else index + 1, **self.grid)

    def would_hide(self, melody: Tune) -> bool:
        """Whether reading would take another voice for the melody, if that had these notes."""
        if len(self.arrangement.sources) == 1:
            return False
        score, index = self._score
        if index is None:
            return False
        parts = list(score.parts)
        parts[index] = replace(parts[index], track=replace(parts[index].track, notes=melody.notes))
        return melody_choice.choose(replace(score, parts=parts), None) != index

    @cached_property
    def breaks(self) -> list[Fraction]:
        """The times within measures at which a line end or a field parts the melody's notes."""
        return [
            played.start + event.offset
            for index, text in enumerate(self.voice.texts)
            for event in text.events
            if event.gap is None and event.offset
            for played in self.passes.get(index, ())
        ]

    @cached_property
    def passes(self) -> dict[int, list[PlayedMeasure]]:
        """Each time that a written measure is played."""
        found: dict[int, list[PlayedMeasure]] = {}
        for played in self.reading.measures:
            found.setdefault(played.written, []).append(played)
        return found

    def first_time(self, measure: int, offset: Fraction) -> Fraction | None:
        """When a place in a written measure is first played, if ever."""
        return self.passes[measure][0].start + offset if measure in self.passes else None

    @cached_property
    def onsets(self) -> list[float]:
        return [float(note.start) for note in self.reading.notes]

    @cached_property
    def noteheads(self) -> list[list[tuple[int, Event, Head]]]:
        """The measure, event and letter of each note of the reading: several if it is tied."""
        notes, texts = self.reading.notes, self.voice.texts
        found: list[list[tuple[int, Event, Head]]] = [[] for _ in notes]
        ends = [on + float(note.duration) for on, note in zip(self.onsets, notes, strict=True)]
        for played in self.reading.measures:
            start = float(played.start) + _ROUNDING
            for event in texts[played.written].events if played.written < len(texts) else ():
                time = start + event.time
                index = bisect_right(self.onsets, time) - 1
                if index >= 0 and time < ends[index] and event.layer == self.melody[1]:
                    pitch = notes[index].pitch - event.context.shift
                    own = [head for head in event.heads if head.pitch == pitch]
                    found[index] += [(played.written, event, head) for head in own[:1]]
        return found

    @cached_property
    def style(self) -> Style:
        return style_of(self.voice, self.text)

    @cached_property
    def speller(self) -> Speller:
        return Speller(self.voice)

    @cached_property
    def _repaired(self) -> list[Line]:
        """The lines that the reader has mended, as after a trip by e-mail."""
        return [line for line in self.entry.lines if line.start + len(line.text) < line.stop]

    @cached_property
    def text(self) -> str:
        """The text that places refer to: the original, with each mended line as it was read."""
        overlays = (Patch(x.start, x.start + len(x.text), x.text) for x in self._repaired)
        return _applied(self.original, overlays)

    def __getitem__(self, symbol: Symbol) -> str:
        return self.text[symbol.start : symbol.stop]

    def line_break(self, line: Line) -> str:
        """What to put between a line and a new one like it: the file's line end, and its margin."""
        begin = self._begin(line)
        ending = LINE_END.search(self.text, line.stop) or LINE_END.search(self.text)
        return (ending[0] if ending else "\n") + self.text[begin : line.start]

    def lines_after(self, line: Line, texts: Iterable[str]) -> Patch:
        gap = self.line_break(line)
        return Patch(line.stop, line.stop, "".join(gap + text for text in texts))

    def lines_before(self, line: Line, texts: Iterable[str]) -> Patch:
        gap = self.line_break(line)
        return Patch(line.start, line.start, "".join(text + gap for text in texts))

    def without(self, line: Line) -> Patch:
        """A patch that removes a line, with its line end."""
        stop = line.stop
        while self.text[stop : stop + 1] in (" ", "\t"):
            stop += 1
        ending = LINE_END.match(self.text, stop)
        begin = self._begin(line)
        if ending and (not begin or LINE_END.match(self.text, begin - 1)):
            return Patch(begin, ending.end())
        return Patch(line.start, line.stop)

    def _begin(self, line: Line) -> int:
        begin = line.start
        while begin and self.text[begin - 1] in _MARGIN:
            begin -= 1
        return begin

    def patched(self, patches: Sequence[Patch]) -> "Document":
        """The same tune with changes to its text."""
        if not (patches := [p for p in patches if p.text != self.text[p.start : p.stop]]):
            return self
        starts = sorted(patch.start for patch in patches)
        for line in self._repaired:
            typed = self.original[line.start : line.stop]
            if bisect_left(starts, line.start) == bisect_left(starts, line.stop):
                patches.append(Patch(line.start, line.stop, typed))
            else:  # An edited line is written as it was read.
                ending = self.line_break(line) if LINE_END.search(typed) else ""
                patches.append(Patch(line.start + len(line.text), line.stop, ending))
        text = _applied(self.text, patches)
        first, last = self.entry.lines[0], self.entry.lines[-1]
        start = min(self._begin(first), starts[0])
        stop = max(last.stop, *(patch.stop for patch in patches)) + len(text) - len(self.text)
        entry = Entry(self.entry.header, read_lines(text, start, stop))
        return Document(text, entry, self.melody, self.is_named, self.grid)


def _applied(text: str, patches: Iterable[Patch]) -> str:
    """Insertions at one place keep their order, and come before a replacement that starts there."""
    pieces: list[str] = []
    done = 0
    for start, stop, new in sorted(patches, key=lambda p: (p.start, p.stop > p.start, -p.stop)):
        if start >= done:
            pieces += text[done:start], new
            done = stop
    return "".join([*pieces, text[done:]])
