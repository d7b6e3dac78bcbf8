"""Reading one ABC tune: its fields, and which voice each line of music belongs to."""

import re
from dataclasses import replace
from typing import NamedTuple

from motivic.errors import ReadError
from motivic.formats.abc import fields
from motivic.formats.abc.book import MELODY_DIRECTIVE, Entry, Line
from motivic.formats.abc.merge import Merger
from motivic.formats.abc.tokens import Token, has_barline, is_prose, tokenize
from motivic.formats.abc.voice import Settings, VoiceReader
from motivic.formats.notation.assemble import assemble
from motivic.formats.notation.measures import (
    MAX_NOTES,
    MAX_PARTS,
    Measure,
    Voice,
    check_limit,
)
from motivic.formats.notation.repeats import check_played, playing_order
from motivic.io.text import quoted
from motivic.music.score import Score

_CLEF_SHIFTS = {"+8": 12, "-8": -12, "+15": 24, "-15": -24}
_DRUM_CHANNEL = 10
_MAX_BARS_IN_ALL = 100_000


class Arrangement(NamedTuple):
    """A tune's voices in shared measures."""

    measures: list[Measure]
    #: The indexes of the measures in playing order.
    order: list[int]
    voices: list[Voice]
    #: For each of `voices`, the id of its ABC voice and the number of its overlay, or 0.
    sources: list[tuple[str, int]]

    @property
    def sounding(self) -> list[tuple[str, int]]:
        """The sources that have notes, and so become the parts of the score."""
        played = {note.voice for index in set(self.order) for note in self.measures[index].notes}
        return [self.sources[voice] for voice in sorted(played)]


class TuneReader:
    """Reads a tune's lines when it is made; `score` then plays its voices."""

    def __init__(self, entry: Entry, voice_class: type[VoiceReader] = VoiceReader) -> None:
        self.entry = entry
        self.voices: dict[str, VoiceReader] = {}
        #: The lines that were read as music.
        self.music: list[Line] = []
        self._voice_class = voice_class
        #: What the tune's header sets, which each voice starts with.
        self.header = Settings()
        #: The fields that the header gives each voice, applied once the defaults are known.
        self._declared: dict[str, list[tuple[str, str]]] = {}
        self._voice: VoiceReader | None = None
        self._past_key = False
        self._tempo = self._melody = ""
        self._part_order = ""
        self._part_starts: dict[str, int] = {}
        self._programs: dict[int, int] = {}
        self._oddities: dict[str, int] = {}
        self._skipped: list[int] = []
        self._symbols = 0
        #: The name of the latest field and, for lyrics and symbols, their last character.
        self._last_field = ""

        for line in entry.header:
            if line.name in "ILMQU":
                self._read_line(line, after_gap=False)
        after_gap = False
        for index, line in enumerate(entry.lines):
            if index and line.number == entry.lines[index - 1].number:
                self._oddities.setdefault("a field after the music was read as one", line.number)
            if line.text:
                after_gap &= not self._read_line(line, after_gap=after_gap)
            else:
                after_gap = self._voice is not None
        for voice in self.voices.values():
            voice.close_measure()
            self._oddities |= {f"{what} was ignored": n for what, n in voice.oddities.items()}
        self.voices = {name: voice for name, voice in self.voices.items() if voice.measures}

    def name_of(self, voice_id: str) -> str:
        """A voice's name for the user."""
        unnamed = f"voice {voice_id}" if len(self.voices) > 1 else ""
        return self.voices[voice_id].settings.name or unnamed

    def score(self, only: str | None = None) -> Score:
        """The tune with its repeats played out: every voice, or `only` the one with that id."""
        return self.play(self.arrange(only))

    def play(self, arrangement: Arrangement) -> Score:
        """The score of an arrangement, with the tune's title, credits and remarks."""
        score = assemble(arrangement.measures, arrangement.order, arrangement.voices)
        score.title, score.credits = self.entry.title, self.entry.credits
        if self._melody:
            score.parts = [
                replace(part, is_melody=source == (self._melody, 0))
                for part, source in zip(score.parts, arrangement.sounding, strict=False)
            ]
        if self._skipped:
            more = f", as were {len(self._skipped) - 1} more" if self._skipped[1:] else ""
            score.remarks.append(f"line {self._skipped[0]} was taken for text and skipped{more}")
        score.remarks += [f"line {number}: {what}" for what, number in self._oddities.items()]
        return score

    def arrange(self, only: str | None = None) -> Arrangement:
        """Line the voices up. The barlines are those of the voice most likely to be the melody."""
        if not self.voices:
            if self._past_key:
                raise ReadError("no notes follow the tune's header")
            raise ReadError("the tune has no K: line: put one, such as K:C, before its notes")
        likeliest = max(self.voices.values(), key=lambda v: (v.has_lyrics, not v.settings.is_drum))
        merger = Merger((self.voices[only] if only else likeliest).measures)
        voices: list[Voice] = []
        sources = []
        for position, (voice_id, reader) in enumerate(self.voices.items(), 1):
            layers = 1 + max((n.voice for m in reader.measures for n in m.notes), default=0)
            if only is not None:
                layers = int(voice_id == only)
            check_limit(len(voices) + layers, MAX_PARTS, "voices")
            merger.add(reader.measures, range(len(voices), len(voices) + layers))
            settings, name = reader.settings, self.name_of(voice_id)
            program = settings.program or self._programs.get(settings.channel or position, 0)
            is_drum = settings.is_drum or settings.channel == _DRUM_CHANNEL
            for layer in range(layers):
                label = f"{name} overlay {layer}".strip() if layer else name
                voices.append(Voice(label, program, reader.has_lyrics and not layer, is_drum))
                sources.append((voice_id, layer))
        return Arrangement(merger.measures, self._order(merger.measures), voices, sources)

    def _order(self, measures: list[Measure]) -> list[int]:
        starts = self._part_starts
        if not self._part_order or not set(self._part_order) <= set(starts):
            return playing_order(measures)
        bounds = [0, *starts.values(), len(measures)]
        parts = {
            label: [start + i for i in playing_order(measures[start:stop], follow_jumps=False)]
            for label, start, stop in zip(["", *starts], bounds, bounds[1:], strict=False)
        }
        check_played(sum(len(parts[label]) for label in self._part_order))
        return [index for label in ["", *self._part_order] for index in parts[label]]

    def _read_line(self, line: Line, *, after_gap: bool) -> bool:
        """Read a field or music, and say whether it was music."""
        try:
            if not line.name:
                return self._read_music(line, after_gap=after_gap)
            self._read_field(line)
        except ReadError as error:
            if not (line.name and after_gap):  # Free text may look like a field.
                raise ReadError(f"line {line.number}: {error}") from None
        return False

    def _read_field(self, line: Line, token: Token | None = None) -> None:
        """Read a line that is a field, or an inline field on it."""
        name, value = (token["name"], token["value"].strip()) if token else (line.name, line.value)
        continued = name == "+" or self._last_field == name + "\\"
        name = self._last_field[:1] if name == "+" else name
        if name not in ("w", "s"):
            if not continued:
                self._field(name, value)
            if name == "I" and value.startswith("abc-include"):
                self._oddities.setdefault("an included file was not read", line.number)
            elif name == "m" and not re.match(r"[^=]*[A-Ga-gn][^=]*=", value):
                self._oddities.setdefault("a macro that is no ornament was not played", line.number)
        elif self._voice and not token:
            if name == "s":
                self._voice.take_symbols(line, continued=continued)
            else:
                self._voice.has_lyrics = True
                self._voice.underlay.add_verse(line, continued=continued)
        if self._voice:
            self._voice.note_field(name, line, token)
        self._last_field = name + value[-1:] * (name in ("w", "s"))

    def _read_music(self, line: Line, *, after_gap: bool) -> bool:
        check_limit(len(line.text), 4 * MAX_NOTES, "symbols")
        tokens = tokenize(line.text)
        # Outside the tune's body, only a line with barlines is taken for music.
        started = self._past_key or self._voice is not None
        in_body = started and not after_gap
        if is_prose(tokens, "".join(self.header.shorthands)):
            if in_body and has_barline(tokens):
                raise ReadError(f"{quoted(line.text)} is not ABC music")
            if in_body:
                self._skipped.append(line.number)
            return False
        if not (in_body or has_barline(tokens) or tokens[0]["field"]):
            if started and any(token["note"] for token in tokens):
                self._skipped.append(line.number)
            return False
        self.music.append(line)
        self._symbols += len(tokens)
        check_limit(self._symbols, 2 * MAX_NOTES, "symbols")
        for token in tokens:
            if token.lastgroup == "field":
                self._past_key = True
                self._read_field(line, token)
            else:
                self._current().take(token, line)
        if self._voice:
            self._voice.end_line()
            if not line.text.endswith("\\"):
                self._voice.underlay.end_line()
        self._last_field = ""
        return True

    def _current(self) -> VoiceReader:
        return self._voice or self._select(next(iter(self._declared), "1"))

    def _select(self, voice_id: str) -> VoiceReader:
        """Make a voice the current one. The first call ends the header."""
        if self._voice is None:
            self.header.unit = self.header.note_length
            for declared in [*(self._declared or [voice_id])]:
                self._add_voice(declared)
            self._field("Q", self._tempo)
        bars = sum(len(voice.measures) for voice in self.voices.values())
        check_limit(bars, _MAX_BARS_IN_ALL, "bars in all its voices")
        if voice_id not in self.voices:
            self._add_voice(voice_id)
        self._voice = self.voices[voice_id]
        return self._voice

    def _add_voice(self, voice_id: str) -> None:
        check_limit(len(self.voices) + 1, MAX_PARTS, "voices")
        settings = replace(self.header, shifts=dict(self.header.shifts))
        self._voice = self.voices[voice_id] = self._voice_class(settings)
        for name, value in self._declared.get(voice_id, []):
            if name == "V":
                _set_properties(settings, value)
            else:
                self._directive(value, settings)

    def _field(self, name: str, value: str) -> None:
        voice = self._voice
        settings = voice.settings if voice else self.header
        match name:
            case "K":
                settings.key = fields.read_key(value, settings.key)
                _set_properties(settings, value)
                settings.unit = settings.note_length
                self._past_key = True
                if voice:
                    voice.key_changed()
            case "M":
                settings.meter = fields.read_meter(value)
            case "L":
                settings.unit = fields.read_unit(value)
            case "Q" if voice:
                if tempo := fields.read_tempo(value, settings.meter, settings.note_length):
                    voice.set_tempo(tempo)
            case "Q":
                self._tempo = value
            case "V" if value:
                voice_id, *rest = value.split(maxsplit=1)
                if self._past_key or voice:
                    _set_properties(self._select(voice_id).settings, "".join(rest))
                else:
                    self._declared.setdefault(voice_id, []).append(("V", "".join(rest)))
            case "P" if not (self._past_key or voice):
                self._part_order = fields.read_part_order(value)
            case "P" if re.match(r"[A-Z]\b", value):
                self._start_part(value[0])
            case "U" if match := re.fullmatch(r"([H-Wh-w~]) *= *[!+]?([^!+]*)[!+]?", value):
                settings.shorthands[match[1]] = match[2]
            case "I" if value.startswith(MELODY_DIRECTIVE):
                self._melody = value.removeprefix(MELODY_DIRECTIVE).strip()
            case "I" if self._declared and not self._past_key and value.startswith("MIDI"):
                next(reversed(self._declared.values())).append(("I", value))
            case "I":
                self._directive(value, settings)

    def _start_part(self, label: str) -> None:
        if self._voice and self._part_order:
            self._voice.close_measure()
        self._part_starts.setdefault(label, len(self._voice.measures) if self._voice else 0)

    def _directive(self, text: str, settings: Settings) -> None:
        words = text.replace("=", " ").split()
        numbers = [int(word) for word in words if re.fullmatch(r"[+-]?[0-9]{1,3}", word)]
        match words[:2], numbers:
            case ["propagate-accidentals", scope], _:
                settings.propagation = scope
            case ["MIDI", "program"], [channel, program]:
                self._programs.setdefault(channel, program % 128)
            case ["MIDI", "program"], [program] if settings.program is None or not self._voice:
                settings.program = program % 128
            case ["MIDI", "program"], [program] if self._voice and not self._voice.measures:
                settings.program = program % 128
            case ["MIDI", "channel"], [channel]:
                settings.channel = channel
            case ["MIDI", "transpose"], [semitones]:
                settings.shifts["transpose"] = semitones


def _set_properties(settings: Settings, value: str) -> None:
    """Apply the clef, transposition and name of a `K:` or `V:` field."""
    for name, text in fields.read_properties(value).items():
        if name == "clef":
            settings.is_drum = text.startswith("perc") or text == "p"
            settings.shifts[name] = next((v for k, v in _CLEF_SHIFTS.items() if k in text), 0)
        elif name in ("octave", "transpose", "t") and re.fullmatch(r"[+-]?[0-9]{1,3}", text):
            kind, semitones = ("octave", 12) if name == "octave" else ("transpose", 1)
            settings.shifts[kind] = semitones * int(text)
        elif name in ("name", "nm"):
            settings.name = fields.read_text(text.replace("\\n", " "))
