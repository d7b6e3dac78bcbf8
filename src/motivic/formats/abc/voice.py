"""Reading one voice's music, symbol by symbol, into measures."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import lru_cache
from math import prod

from motivic.errors import ReadError, RequestError
from motivic.formats.abc.book import Line
from motivic.formats.abc.fields import ACCIDENTALS, WrittenKey
from motivic.formats.abc.lyrics import Underlay
from motivic.formats.abc.tokens import (
    Token,
    is_leftover,
    multiplier,
    notes_in,
    number,
    refuse_stray,
    tokenize,
)
from motivic.formats.notation.dynamics import VELOCITIES
from motivic.formats.notation.measures import (
    MAX_NOTES,
    Measure,
    PlacedSign,
    Sign,
    WrittenNote,
    check_division,
    check_limit,
    check_pitch,
    ending_numbers,
    sign_named,
    sounding_signature,
)
from motivic.music import Chord, Meter
from motivic.music.note import DEFAULT_VELOCITY, STEPS
from motivic.music.score import MAX_BARS
from motivic.music.tune import ZERO

#: The time that a bare `(p` puts its notes in, where that does not depend on the meter.
_TUPLET_TIMES = {2: 3, 3: 2, 4: 3, 6: 2, 8: 3}
_ONE = Fraction(1)


@dataclass(slots=True)
class Settings:
    """What fields have set. Each voice starts with a copy of the header's."""

    meter: Meter | None = None
    unit: Fraction | None = None
    key: WrittenKey | None = None
    #: Semitones from written to sounding pitch, by the setting that asks for them.
    shifts: dict[str, int] = field(default_factory=dict)
    #: Which notes an accidental holds for in its bar: "octave", "pitch" (any octave) or "not".
    propagation: str = "octave"
    name: str = ""
    program: int | None = None
    channel: int | None = None
    is_drum: bool = False
    #: The decoration that each one-letter shorthand stands for. All voices share it.
    shorthands: dict[str, str] = field(default_factory=lambda: {"S": "segno", "O": "coda"})

    @property
    def shift(self) -> int:
        return sum(self.shifts.values())

    @property
    def note_length(self) -> Fraction:
        """The unit, or the standard's default for the meter."""
        return self.unit or Fraction(1, 4 if self.meter and self.meter.length < 3 else 2)


class VoiceReader:
    """One voice. Its notes' `voice` is 0, or counts the overlays (`&`) in their measure."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.measures: list[Measure] = []
        self.has_lyrics = False
        self.underlay = Underlay()
        #: What was odd in the voice, by the number of the first line on which it was.
        self.oddities: dict[str, int] = {}
        self._line = Line(0, "", 0, 0)
        self._measure = Measure()
        self._time = ZERO
        self._layer = 0
        self._velocity = DEFAULT_VELOCITY
        self._accidentals: dict[tuple[str, int | None], int] = {}
        #: The notes of the last note or chord, each with its letter, octave and alteration.
        self._last: list[tuple[WrittenNote, tuple[str, int], int]] = []
        self._chord: list[tuple[Token, bool]] | None = None
        self._tuplets: list[tuple[Fraction, int]] = []
        self._broken = _ONE
        self._last_length = ZERO
        self._signature_due = True
        self._repeated_notes = 0

    def take(self, token: Token, line: Line) -> None:
        """Read one symbol of a line."""
        self._line = line
        match token.lastgroup:
            case "note" if self._chord is not None:
                self._chord.append((token, False))
            case "note":
                self._play([(token, False)])
            case "rest" if self._chord is None:
                self._rest(multiplier(token["rest_length"]) * self._scale())
            case "bars_rest":
                self._rest_bars(number(token["count"] or "1"))
            case "bar_repeat" if not self._measure.length:
                self._repeat_bars(len(token[0]))
            case "chord_start":
                self._chord = self._chord or []
            case "chord_end":
                members, self._chord = self._chord, None
                if members:
                    self._play(members, multiplier(token["chord_length"]))
            case "old_chord":
                self._play([(t, False) for t in notes_in(token)])
            case "bar":
                self._barline(token["line"])
                self._start_ending(token["bar_turns"])
            case "ending":
                self._start_ending(token["turns"])
            case "named_ending":
                self._start_ending(token["label"])
                self._velocity = self._mark(token, self._measure, self._time) or self._velocity
            case "tie" if self._chord:
                self._chord[-1] = (self._chord[-1][0], True)
            case "tie":
                for note, _, _ in self._last:
                    note.starts_tie = True
            case "broken":
                self._break_rhythm(token[0])
            case "tuplet":
                self._start_tuplet(token)
            case "grace":  # Not played, but their accidentals hold.
                for grace in notes_in(token):
                    self._spell(grace)
            case "text" | "decoration" | "shorthand":
                self._velocity = self._mark(token, self._measure, self._time) or self._velocity
            case "overlay":
                self._time, self._layer, self._last = ZERO, self._layer + 1, []
                self._last_length = ZERO
            case "stray" if is_leftover(token):
                self.oddities.setdefault("a stray sign after the last barline", line.number)
            case "stray":
                refuse_stray(token)

    def end_line(self) -> None:
        if self._chord is not None:
            raise ReadError("a chord's [ is never closed")

    def take_symbols(self, line: Line, *, continued: bool) -> None:
        """Read an `s:` line, which puts chord symbols and decorations on the notes above it."""
        velocities = {}
        for piece in self.underlay.align("s", line, continued=continued):
            if piece.slot and piece.text:
                self._line = line._replace(start=piece.start)
                for token in tokenize(piece.text):
                    if velocity := self._mark(token, piece.slot.measure, piece.slot.note.offset):
                        velocities[id(piece.slot.note)] = velocity
        # A dynamic holds until the next one, on this line or among the notes.
        before = velocity = 0
        for slot in self.underlay.slots if velocities else ():
            velocity = velocities.get(id(slot.note), velocity * (slot.note.velocity == before))
            before = slot.note.velocity
            slot.note.velocity = velocity or before
        if velocity and self._velocity == before:
            self._velocity = velocity

    def note_field(self, name: str, line: Line, token: Token | None) -> None:
        """Called for each field in the voice's music, for a reader that keeps their places."""

    def set_tempo(self, tempo: float) -> None:
        self._measure.tempos.append((self._time, tempo))

    def key_changed(self) -> None:
        self._accidentals.clear()
        self._signature_due = True

    def close_measure(self) -> None:
        """End the measure, if it has begun. Otherwise what was set for it waits for the next."""
        measure = self._measure
        if measure.length:
            self.measures.append(measure)
            check_limit(len(self.measures), MAX_BARS, "bars")
            # A chord just before a barline belongs to the note after it.
            late = [chord for chord in measure.chords if chord.start >= measure.length]
            measure.chords = [chord for chord in measure.chords if chord.start < measure.length]
            self._measure = Measure(chords=[replace(chord, start=ZERO) for chord in late])
        elif self.measures:
            onward = (Sign.SEGNO, Sign.CODA)
            self.measures[-1].signs += [s for s in measure.signs if s.sign not in onward]
            measure.signs = list({s for s in measure.signs if s.sign in onward})
        self._time, self._layer, self._last_length = ZERO, 0, ZERO
        self._accidentals.clear()

    def _barline(self, line: str) -> None:
        self.end_line()
        self.close_measure()
        self.underlay.barline()
        line = line.replace(" ", "")
        before, after = len(line) - len(line.lstrip(":")), len(line) - len(line.rstrip(":"))
        if self.measures:
            last = self.measures[-1]
            if before:
                check_limit(before, 99, "turns of one repeat")
                last.times = 2 if before == len(line) else before + 1
            is_pickup = len(self.measures) == 1 and last.length < (last.meter or Meter()).length
            last.ends_section |= line in ("||", "|]", "[|", "||]") and not is_pickup
        self._measure.starts_repeat |= after > 0 or "|:" in line

    def _start_ending(self, turns: str | None) -> None:
        if turns:
            if self._measure.length:
                self.close_measure()
            self._measure.ending = ending_numbers(turns)

    def _mark(self, token: Token, measure: Measure, offset: Fraction) -> int | None:
        """Add a chord symbol or a sign such as `segno` to a measure, or return a velocity."""
        text = _mark_text(token, self.settings)
        if not (token["text"] or token["label"]):
            if sign := sign_named(text):
                measure.signs.append(PlacedSign(offset, sign))
            return VELOCITIES.get(text)
        if sign := sign_named(text.lstrip("^_<>@")):
            measure.signs.append(PlacedSign(offset, sign))
        elif chord := _chord_named(text):
            measure.chords.append(replace(chord, start=offset).transposed(self.settings.shift))
        return VELOCITIES.get(text[1:]) if text[:1] == "_" else None

    def _start_tuplet(self, token: Token) -> None:
        count, meter = number(token["p"]), self.settings.meter or Meter()
        compound = meter.numerator > 3 and meter.numerator % 3 == 0
        time = number(token["q"]) if token["q"] else _TUPLET_TIMES.get(count, 3 if compound else 2)
        if not token["r"]:  # Only a tuplet that counts its notes can lie inside another.
            self._tuplets = [tuplet for tuplet in self._tuplets if tuplet[1] >= count]
        self._tuplets.append((Fraction(time, count), number(token["r"] or token["p"])))
        check_limit(len(self._tuplets), 8, "tuplets inside one another")

    def _break_rhythm(self, arrows: str) -> None:
        if not self._last_length:
            return
        short = Fraction(1, 2 ** len(arrows))
        first, self._broken = (2 - short, short) if arrows[0] == ">" else (short, 2 - short)
        for note, _, _ in self._last:
            note.duration *= first
        chords, written = self._measure.chords, self._time
        self._advance(self._last_length * (first - 1))
        self._last_length = ZERO
        if chords and chords[-1].start == written and not self._layer:
            chords[-1] = replace(chords[-1], start=self._time)

    def _scale(self) -> Fraction:
        """The length of the next plain note, which uses up its share of tuplet or broken rhythm."""
        scale = self.settings.note_length
        if self._tuplets or self._broken is not _ONE:
            scale *= self._broken * prod(ratio for ratio, _ in self._tuplets)
            self._tuplets = [(ratio, left - 1) for ratio, left in self._tuplets if left > 1]
            self._broken = _ONE
        return scale

    def _advance(self, length: Fraction) -> None:
        measure, settings = self._measure, self.settings
        if not measure.length:
            measure.meter = settings.meter
        if self._signature_due and settings.key:
            signature = sounding_signature(settings.key.fifths, settings.key.mode, settings.shift)
            measure.signatures.append((self._time, signature))
        self._signature_due = False
        self._time += length
        self._last_length = length
        check_division(self._time.denominator)
        measure.length = max(measure.length, self._time) if self._layer else self._time

    def _rest_bars(self, count: int) -> None:
        check_limit(count, MAX_BARS, "bars")
        for index in range(count):
            if index:
                self.close_measure()
            self._rest((self.settings.meter or Meter()).length)

    def _rest(self, length: Fraction) -> None:
        self._last = []
        self.underlay.resume()
        self._advance(length)

    def _repeat_bars(self, count: int) -> None:
        """Play the bar before again for `|/|`, or the two before for `|//|`."""
        for index, original in enumerate(self.measures[-count:]):
            if index:
                self.close_measure()
            self._measure.notes = [replace(note, lyrics=()) for note in original.notes]
            self._measure.chords = self._measure.chords or list(original.chords)
            self._repeated_notes += len(original.notes) + len(original.chords)
            check_limit(self._repeated_notes, MAX_NOTES, "notes with its repeats played out")
            self._rest(original.length)
            self._last_length = ZERO

    def _play(self, members: list[tuple[Token, bool]], length: Fraction | None = None) -> None:
        """Sound a note, or a chord, which lasts as long as its first note."""
        scale, sounded = self._scale(), []
        if length is not None:
            scale *= length
        tied = {place: alter for note, place, alter in self._last if note.starts_tie}
        for token, starts_tie in members:
            place, alter = self._spell(token)
            if not token["accidental"]:
                alter = tied.get(place, alter)
            pitch = check_pitch(12 * (place[1] + 1) + STEPS[place[0]] + alter + self.settings.shift)
            duration = multiplier(token["length"]) * scale if token["length"] else scale
            note = WrittenNote(self._layer, self._time, duration, pitch, self._velocity, starts_tie)
            self._measure.notes.append(note)
            sounded.append((note, place, alter))
        self._last = sounded
        if not self._layer:
            self.underlay.add(sounded[0][0], self._measure)
        self._advance(sounded[0][0].duration)

    def _spell(self, token: Token) -> tuple[tuple[str, int], int]:
        """A note's letter and octave, and its sharps or flats at this point in the bar."""
        letter, marks = token["letter"].upper(), token["octave"] + token["late_octave"]
        octave = 4 + token["letter"].islower() + marks.count("'") - marks.count(",")
        settings = self.settings
        scope = (letter, None if settings.propagation == "pitch" else octave)
        if token["accidental"]:
            alter = ACCIDENTALS.get(token["accidental"], 0)
            if "/" in token["accidental"]:
                self.oddities.setdefault("a microtonal accidental", self._line.number)
            if settings.propagation != "not":
                self._accidentals[scope] = alter
        else:
            alter = self._accidentals.get(
                scope, settings.key.alters.get(letter, 0) if settings.key else 0
            )
        return (letter, octave), alter


def _mark_text(token: Token, settings: Settings) -> str:
    """The text between quotes, or the name of a decoration."""
    if token["shorthand"]:
        return settings.shorthands.get(token[0], "")
    return (token["label"] or token[0])[1:-1].strip()


@lru_cache(maxsize=1024)
def _chord_named(text: str) -> Chord | None:
    symbol = text.partition(";")[0].replace("\\b", "b").replace("\\#", "#")
    if symbol.startswith("("):
        symbol = symbol.strip("()")
    # An alternative may follow in brackets, as in "G(Em)".
    for candidate in (symbol, symbol.partition("(")[0]) if symbol[:1].isupper() else ():
        with suppress(RequestError):
            return Chord.parse(candidate)
    return None
