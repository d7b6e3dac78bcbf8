"""A reader that keeps the place in the file's text of every note, mark, field and barline."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from motivic.formats.abc.book import Line
from motivic.formats.abc.fields import WrittenKey
from motivic.formats.abc.tokens import Token
from motivic.formats.abc.voice import Settings, VoiceReader
from motivic.formats.notation.measures import Measure, WrittenNote
from motivic.music import Meter
from motivic.music.note import STEPS
from motivic.music.tune import ZERO

#: A line or space of the staff: a capital letter and an octave.
Position = tuple[str, int]
#: The kinds of event that stand for whole measures.
SEVERAL_BARS = ("bars_rest", "bar_repeat")
_IN_A_NOTE = ("note", "rest", "bars_rest", "bar_repeat", "chord_start", "chord_end", "old_chord")


def pitch_at(position: Position, alter: int) -> int:
    return 12 * (position[1] + 1) + STEPS[position[0]] + alter


class Symbol(NamedTuple):
    """A stretch of the file's text.

    Its kind is its token's, or one of "chord", "dynamic" and "sign" for a mark that is played.
    """

    kind: str
    start: int
    stop: int


class Patch(NamedTuple):
    """New text for a stretch of the file. One that lies within another is void."""

    start: int
    stop: int
    text: str = ""


def deleted(symbols: Iterable[Symbol]) -> list[Patch]:
    return [Patch(symbol.start, symbol.stop) for symbol in symbols]


class Context(NamedTuple):
    """The settings in force at a note."""

    meter: Meter | None
    unit: Fraction
    key: WrittenKey | None
    shift: int
    propagation: str


@dataclass(slots=True, eq=False)
class Head:
    """One letter in the music: a note, a note of a chord, or a grace note."""

    start: int
    stop: int
    position: Position
    alter: int
    #: Its accidental and its length, as they are typed.
    accidental: str
    length: str
    #: The MIDI pitch as it is written.
    pitch: int
    #: None for a grace note.
    note: WrittenNote | None = None


@dataclass(slots=True, eq=False)
class Event:
    """A note, chord or rest, with what is written around it."""

    start: int
    stop: int = 0
    #: The kind of its last token. One `Z4` or `//` is an event in each of its measures.
    kind: str = "rest"
    #: The number of its overlay, or 0, and its times in the measure.
    layer: int = 0
    offset: Fraction = ZERO
    end: Fraction = ZERO
    #: The offset again, since floats are far quicker to compare.
    time: float = 0.0
    heads: list[Head] = field(default_factory=list)
    graces: list[Head] = field(default_factory=list)
    #: The length after a chord's `]`.
    chord_length: str = ""
    #: The decorations, quoted text, grace notes and slurs that open just before it.
    marks: list[Symbol] = field(default_factory=list)
    #: What an `s:` line puts on it.
    aligned: list[Symbol] = field(default_factory=list)
    #: Its chord symbols and dynamics, which may also stand further back.
    directions: list[Symbol] = field(default_factory=list)
    #: The sign of a tuplet that it starts and of a broken rhythm after it; its ties; slurs' ends.
    rhythm: list[Symbol] = field(default_factory=list)
    ties: list[Symbol] = field(default_factory=list)
    slur_ends: list[Symbol] = field(default_factory=list)
    #: Whether a tuplet or a broken rhythm joins it to the event before, and whether it is in one.
    is_joined: bool = False
    in_tuplet: bool = False
    #: The alterations that a tie from the event before would carry into it.
    tied: dict[Position, int] = field(default_factory=dict)
    #: Where the space before its marks starts. None if more than space parts it from the last one.
    gap: int | None = None
    #: The barlines and the lines of music that its voice has before it, as lyrics count them.
    bar: int = 0
    line: int = 0
    context: Context = field(default=Context(None, ZERO, None, 0, ""))


class Field(NamedTuple):
    """A field in a voice's music, inline or on a line of its own."""

    name: str
    symbol: Symbol
    #: The stretch that holds its value.
    value: tuple[int, int]
    is_inline: bool
    measure: int
    offset: Fraction
    context: Context


@dataclass(slots=True)
class MeasureText:
    events: list[Event] = field(default_factory=list)
    #: All its symbols and fields in order, but for those within a note or chord.
    symbols: list[Symbol] = field(default_factory=list)
    #: The barlines after it.
    barlines: list[Symbol] = field(default_factory=list)


class PlacedVoice(VoiceReader):
    """A voice whose `texts` go with its `measures`, one for one."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.texts: list[MeasureText] = []
        self.fields: list[Field] = []
        #: The lines of the file that hold its music, and the last of them for each `Event.line`.
        self.lines: list[Line] = []
        self.line_ends: dict[int, Line] = {}
        #: Whether it has a stray sign, a tuplet or broken rhythm that is cut short or nested, or
        #: more in a measure after a `Z` or `/`.
        self.has_slips = False
        self._text = MeasureText()
        self._next = Event(-1)
        self._previous: Event | None = None
        self._by_note: dict[int, Event] = {}
        self._symbol = Symbol("", 0, 0)
        self._in_aligned_line = False

    @property
    def context(self) -> Context:
        now = self.settings
        return Context(now.meter, now.note_length, now.key, now.shift, now.propagation)

    def take(self, token: Token, line: Line) -> None:
        kind, last_stop, event = token.lastgroup or "", self._symbol.stop, self._next
        symbol = self._symbol = Symbol(kind, line.start + token.start(), line.start + token.end())
        if not self.lines or line is not self.lines[-1]:
            self.lines.append(line)
            self._interrupt()
        elif token.string[last_stop - line.start : token.start()].strip(" \t`"):
            self._interrupt()
        elif event.start < 0 and event.gap is not None and not (event.marks or event.rhythm):
            event.gap = last_stop
        in_chord = self._chord is not None
        if kind in _IN_A_NOTE and not in_chord:
            event.start = symbol.start
            event.in_tuplet = bool(self._tuplets)
            self.has_slips |= len(self._tuplets) > 1 or len(event.rhythm) > 1
            event.is_joined |= len(self._tuplets) > len(event.rhythm)
            event.tied = {place: alter for note, place, alter in self._last if note.starts_tie}
        elif not in_chord and kind not in ("bar", "ending"):
            self._text.symbols.append(symbol)
        super().take(token, line)
        if kind == "bar" or self._next is not event:
            self.line_ends[self.underlay.line] = line
        if kind in _IN_A_NOTE:
            event.chord_length = token["chord_length"] or ""
            if self._chord is None and self._next is event:  # A stray bracket or slash.
                event.start = -1
                self._interrupt()
        else:
            self._attach(self._symbol, token[0], last_stop, in_chord=in_chord)

    def _attach(self, symbol: Symbol, text: str, last_stop: int, *, in_chord: bool) -> None:
        """Give a symbol that is no note to the event before it or after it."""
        event, previous = self._next, self._previous
        self.has_slips |= in_chord and symbol.kind not in ("tie", "decoration", "shorthand")
        if symbol.kind in ("text", "decoration", "shorthand", "grace") or text in ("(", ".(", "."):
            event.marks.append(symbol)
        elif symbol.kind in ("chord", "dynamic", "sign"):
            event.marks.append(symbol)
            event.directions.append(symbol)
        elif symbol.kind == "tuplet":
            event.rhythm.append(symbol)
        elif symbol.kind == "tie" and (owner := event if in_chord else previous):
            owner.ties.append(symbol)
        elif symbol.kind == "broken" and previous and self._text.events:
            previous.rhythm.append(
                symbol._replace(start=symbol.start if event.gap is None else last_stop)
            )
            previous.end, event.is_joined = self._time, True
        elif text == ")" and previous and event.gap is not None:
            (event if in_chord else previous).slur_ends.append(symbol)
        elif text in ",'/" and previous and previous.stop == symbol.start:
            previous.rhythm.append(symbol)  # It would become part of a new note.
            self.has_slips = True
            self._interrupt()
        elif not in_chord:
            self.has_slips |= symbol.kind in ("stray", "broken")
            if symbol.kind == "bar" and self.texts:
                self.texts[-1].barlines.append(symbol)
            self._interrupt()

    def _interrupt(self) -> None:
        """What has come since the last event stays in place, whatever becomes of the next."""
        self._next.marks, self._next.gap = [], None
        self.has_slips |= bool(self._tuplets) or self._next.is_joined

    def take_symbols(self, line: Line, *, continued: bool) -> None:
        self._in_aligned_line = True
        super().take_symbols(line, continued=continued)
        self._in_aligned_line = False

    def note_field(self, name: str, line: Line, token: Token | None) -> None:
        if token:
            start = line.start + token.start()
            symbol = Symbol("field", start, line.start + token.end())
            value = line.start + token.start("value"), line.start + token.end("value")
        else:
            symbol, value = Symbol("field", line.start, line.stop), line.value_span
        name = "+" if line.name == "+" and name not in ("w", "s") else name
        place = len(self.measures), self._time, self.context
        self.fields.append(Field(name, symbol, value, bool(token), *place))
        if name in ("K", "L", "M", "Q"):
            self._text.symbols.append(symbol)
        self._interrupt()

    def close_measure(self) -> None:
        super().close_measure()
        self.has_slips |= bool(self._tuplets)
        if len(self.texts) < len(self.measures):
            self.texts.append(self._text)
            self._text = MeasureText()

    def event_of(self, note: WrittenNote) -> Event:
        return self._by_note[id(note)]

    def _mark(self, token: Token, measure: Measure, offset: Fraction) -> int | None:
        chords, signs = len(measure.chords), len(measure.signs)
        velocity = super()._mark(token, measure, offset)
        kind = token.lastgroup or ""
        if not token["label"]:
            kind = "dynamic" if velocity else "sign" if len(measure.signs) > signs else kind
            kind = "chord" if len(measure.chords) > chords else kind
        symbol = Symbol(kind, self._line.start + token.start(), self._line.start + token.end())
        if self._in_aligned_line:
            note = next(note for note in measure.notes if note.offset == offset)
            self.event_of(note).aligned.append(symbol)
            self.event_of(note).directions += [symbol] * (kind in ("chord", "dynamic"))
        elif self._text.symbols[-1:] == [self._symbol]:
            self._text.symbols[-1] = self._symbol = symbol
        return velocity

    def _spell(self, token: Token) -> tuple[Position, int]:
        position, alter = super()._spell(token)
        span = self._line.start + token.start(), self._line.start + token.end()
        pitch = pitch_at(position, alter)
        head = Head(*span, position, alter, token["accidental"] or "", token["length"], pitch)
        (self._next.graces if self._symbol.kind == "grace" else self._next.heads).append(head)
        return position, alter

    def _play(self, members: list[tuple[Token, bool]], length: Fraction | None = None) -> None:
        event, offset = self._next, self._time
        super()._play(members, length)
        for head, (note, _, alter) in zip(event.heads, self._last, strict=True):
            head.note, head.alter, head.pitch = note, alter, pitch_at(head.position, alter)
            self._by_note[id(note)] = event
        self._finish(offset)

    def _rest(self, length: Fraction) -> None:
        offset = self._time
        super()._rest(length)
        self._finish(offset)

    def _finish(self, offset: Fraction) -> None:
        event = self._previous = self._next
        event.start = self._symbol.start if event.start < 0 else event.start
        event.stop, event.kind = self._symbol.stop, self._symbol.kind
        event.layer, event.offset, event.end = self._layer, offset, self._time
        event.time = float(offset)
        event.bar, event.line, event.context = self.underlay.bar, self.underlay.line, self.context
        self.has_slips |= any(each.kind in SEVERAL_BARS for each in self._text.events[-1:])
        self._text.events.append(event)
        self._text.symbols.append(Symbol(event.kind, event.start, event.stop))
        self._next = Event(-1, gap=event.stop if event.kind not in SEVERAL_BARS else None)
