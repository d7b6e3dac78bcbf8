"""Reading one part's measures, element by element."""

import re
from bisect import bisect_right
from collections.abc import Container, Mapping
from fractions import Fraction
from operator import itemgetter
from xml.etree.ElementTree import Element

from motivic.errors import ReadError
from motivic.formats.musicxml.harmony import read_harmony
from motivic.formats.musicxml.shorthand import BarRepeats, placeholders
from motivic.formats.musicxml.values import (
    SOUND_SIGNS,
    TYPES,
    decimal,
    dotted,
    number,
    read_lyric,
    read_meter,
    read_pitch,
    read_signs,
    read_tempo,
    read_velocity,
)
from motivic.formats.musicxml.voices import Stem
from motivic.formats.notation.dynamics import VELOCITIES
from motivic.formats.notation.measures import (
    Measure,
    PlacedSign,
    Signature,
    WrittenNote,
    check_division,
    check_limit,
    check_pitch,
    ending_numbers,
    sounding_signature,
)
from motivic.music import Meter
from motivic.music.key import MODES
from motivic.music.note import DEFAULT_VELOCITY
from motivic.music.score import MAX_QUARTERS
from motivic.music.tune import ZERO

_MODES = {name: name for name in MODES} | {"ionian": "major", "aeolian": "minor"}
_SNARE_DRUM = 38


class PartReader:
    """One part. `measures` hold all but its notes, which wait in `stems` to be given a voice."""

    def __init__(self, drum_pitches: Mapping[str, int]) -> None:
        self.measures: list[Measure] = []
        self.stems: list[Stem] = []
        self.drum_stems: list[Stem] = []
        self.transposes = False
        #: For each measure, the time before each of its children, and after the last.
        self.cursors: list[list[Fraction]] = []
        #: For each measure, the velocity at its start and at each of its dynamic marks.
        self.levels: list[list[tuple[Fraction, int]]] = []
        self.bar_repeats = BarRepeats()
        self._placeholders: Container[Element] = ()
        self._has_chords = False
        self._drum_pitches = drum_pitches
        self._divisions = Fraction(1)
        self._durations: dict[str | None, Fraction] = {}  # By their text, in those divisions.
        self._meter: Meter | None = None
        self._key: Signature | None = None
        self._shifts: dict[int, int] = {}  # By staff; 0 stands for all.
        self._drum_staves: set[int] = set()
        self._velocity = DEFAULT_VELOCITY
        self._measure = Measure()
        self._next = Measure()
        self._time = ZERO
        self._stem = Stem(0, ZERO, ZERO, 1, 1, [])
        self._dynamics: list[tuple[Fraction, int]] = []
        self._rounded = False

    def read(self, element: Element) -> None:
        """Read the next `<measure>`."""
        measure, self._next = self._next, Measure()
        self._measure, self._time, self._dynamics, self._rounded = measure, ZERO, [], False
        self._stem = Stem(len(self.measures), ZERO, ZERO, 1, 1, [])
        measure.meter = self._meter
        label = element.get("number", "").strip()
        if re.fullmatch("[0-9]{1,6}", label) and (element.get("implicit") != "yes" or label == "0"):
            measure.number = int(label)
        first_stem, cursors = len(self.stems), [ZERO]
        self._has_chords = self._has_chords or element.find("harmony") is not None
        self._placeholders = placeholders(element, has_chords=self._has_chords)
        for child in element:
            match child.tag:
                case "note":
                    self._note(child)
                case "backup":
                    self._move(-self._duration(child))
                case "forward":
                    self._move(self._duration(child))
                case "attributes":
                    self._attributes(child)
                case "direction" | "sound":
                    self._direction(child)
                case "barline":
                    self._barline(child)
                case "harmony":
                    start = self._time + self._offset(child)
                    if chord := read_harmony(child, start, self._key):
                        measure.chords.append(chord.transposed(self._shift(1)))
            cursors.append(self._time)
        self.cursors.append(cursors)
        if not measure.notes and self._meter and self._is_bar_rest(element, self._meter.length):
            measure.length = ZERO
        self._apply_dynamics()
        self.measures.append(measure)
        self.bar_repeats.play(self.measures, self.stems, first_stem)

    def _is_bar_rest(self, element: Element, full: Fraction) -> bool:
        """Whether a silent measure has a whole bar's rest or a whole note's, whatever it holds."""
        length = self._measure.length
        if element.get("implicit") == "yes" and length >= full:
            return True
        return length == 4 != full and all(
            self._duration(note) == 4 for note in element.findall("note[duration]")
        )

    def _duration(self, element: Element) -> Fraction:
        text = element.findtext("duration")
        if text not in self._durations:
            if (duration := number(element, "duration")) < 0:
                raise ReadError(f"a <{element.tag}> has a negative duration")
            self._durations[text] = duration / self._divisions
        return self._durations[text]

    def _offset(self, element: Element) -> Fraction:
        if element.find("offset") is None:
            return ZERO
        offset = number(element, "offset", 0) / self._divisions
        check_limit(abs(offset), MAX_QUARTERS, "quarter notes in an <offset>")
        return offset

    def _shift(self, staff: int) -> int:
        return self._shifts.get(staff, self._shifts.get(0, 0))

    def _move(self, length: Fraction) -> None:
        time = max(self._time + length, ZERO)
        # Tuplets were made exact, but <backup> and <forward> still count their rounded lengths.
        if self._rounded and abs(round(4 * time) - 4 * time) * self._divisions <= 12:
            time = Fraction(round(4 * time), 4)
        self._reach(time)

    def _reach(self, time: Fraction) -> None:
        check_division(time.denominator)
        self._time = time
        if time > self._measure.length:
            self._measure.length = time

    def _note_length(self, note: Element) -> Fraction:
        """The duration, or the written value where the duration is missing or only rounds it."""
        ratio, stated = note.find("time-modification"), note.find("duration") is not None
        if stated and ratio is None:
            return self._duration(note)
        value = TYPES.get((note.findtext("type") or "").strip())
        if value is None:
            return self._duration(note)
        value = dotted(value, len(note.findall("dot")))
        if ratio is not None and (actual := number(ratio, "actual-notes", 0)) > 0:
            value *= abs(number(ratio, "normal-notes", 1)) / actual
        duration = self._duration(note) if stated else value
        if 0 < abs(value - duration) * self._divisions <= 1 and abs(value - duration) < value / 8:
            self._rounded = True
            return value
        return duration

    def _note(self, note: Element) -> None:
        if note.find("grace") is not None:
            return
        length = self._note_length(note)
        stem = self._stem
        if note.find("chord") is None:
            staff, voice = int(number(note, "staff", 1)), int(number(note, "voice", 1))
            stem = Stem(len(self.measures), self._time, self._time + length, staff, voice, [])
            self._stem = stem
            self._reach(stem.end)
        if note.find("cue") is not None or not length or note in self._placeholders:
            return
        written = note.find("pitch")
        if written is None and note.find("unpitched") is None:
            if note.get("print-object") != "no" and note.find("chord") is None:
                self.stems.append(stem)
            return

        if written is None or stem.staff in self._drum_staves:
            instrument = next((each.get("id", "") for each in note.iter("instrument")), "")
            pitch, stems = self._drum_pitches.get(instrument, _SNARE_DRUM), self.drum_stems
        else:
            pitch, stems = check_pitch(read_pitch(written) + self._shift(stem.staff)), self.stems
        ties = {tie.get("type") for tie in (*note.iter("tie"), *note.iter("tied"))}
        velocity = read_velocity(note) or 0
        sounded = WrittenNote(0, stem.start, length, pitch, velocity)
        sounded.starts_tie, sounded.ends_tie = bool(ties & {"start", "continue"}), "stop" in ties
        if not stem.notes and not (stems and stems[-1] is stem):
            stems.append(stem)
        stem.notes.append(sounded)
        stem.elements.append(note)
        self._measure.notes.append(sounded)
        if lyrics := note.findall("lyric"):
            sung = map(read_lyric, lyrics, range(1, len(lyrics) + 1))
            stem.has_lyrics, sounded.lyrics = True, tuple(filter(None, sung))

    def _apply_dynamics(self) -> None:
        """Give the measure's notes the dynamics in force, which may be written in another voice."""
        levels = [(ZERO, self._velocity), *sorted(self._dynamics, key=itemgetter(0))]
        for note in self._measure.notes:
            index = bisect_right(levels, note.offset, lo=1, key=itemgetter(0))
            note.velocity = note.velocity or levels[index - 1][1]
        self.levels.append(levels)
        self._velocity = levels[-1][1]
        self._measure.notes = []

    def _attributes(self, attributes: Element) -> None:
        if attributes.find("divisions") is not None:
            self._divisions, self._durations = number(attributes, "divisions"), {}
            if self._divisions <= 0:
                raise ReadError("<divisions> must be above zero")
        if (time := attributes.find("time")) is not None:
            self._meter = read_meter(time)
            if not self._time:
                self._measure.meter = self._meter
        for style in attributes.findall("measure-style"):
            self.bar_repeats.read(style)
        for clef in attributes.findall("clef"):
            staff = int(decimal(clef.get("number")) or 1)
            self._drum_staves.discard(staff)
            if (clef.findtext("sign") or "").strip() == "percussion":
                self._drum_staves.add(staff)
        transposes = attributes.findall("transpose")
        for transpose in transposes:
            shift = number(transpose, "chromatic", 0) + 12 * number(transpose, "octave-change", 0)
            self._shifts[int(decimal(transpose.get("number")) or 0)] = round(shift)
            self.transposes |= bool(shift % 12)
        key = next(
            (key for key in attributes.findall("key") if key.get("number", "1") == "1"), None
        )
        if key is not None and key.find("fifths") is not None:
            mode = _MODES.get((key.findtext("mode") or "").strip().lower())
            self._key = (int(number(key, "fifths", 0)), mode)
        if self._key and (key is not None or transposes):
            signature = sounding_signature(*self._key, self._shift(1))
            self._measure.signatures.append((self._time, signature))

    def _direction(self, direction: Element) -> None:
        """Read what is printed. A `<sound>` says the same more exactly, so it comes first."""
        sound = next(direction.iter("sound"), Element("sound"))
        tempo = read_tempo(direction)
        heard = any(each.get("sound") == "yes" for each in direction.findall("offset"))
        time = max(self._time + self._offset(direction), ZERO) if heard else self._time
        if tempo and tempo > 0:
            self._measure.tempos.append((time, float(tempo)))

        marks = [mark.tag for dynamics in direction.iter("dynamics") for mark in dynamics]
        level = next((VELOCITIES[mark] for mark in marks if mark in VELOCITIES), None)
        if level or not marks:  # An accent such as sfz does not last.
            level = read_velocity(sound) or level
        if level:
            self._dynamics.append((time, level))

        self._measure.signs += [PlacedSign(self._time, sign) for sign in read_signs(direction)]
        self._measure.starts_repeat |= sound.get("forward-repeat") == "yes"

    def _barline(self, barline: Element) -> None:
        measure = self._measure
        at_start = barline.get("location") == "left" or not measure.length
        for mark in barline:
            if mark.tag == "repeat" and mark.get("direction") == "forward":
                (measure if at_start else self._next).starts_repeat = True
            elif mark.tag == "repeat":
                closed = (
                    self.measures[-1]
                    if barline.get("location") == "left" and self.measures
                    else measure
                )
                closed.times = max(int(decimal(mark.get("times")) or 2), 1)
                closed.repeats_after_jump = mark.get("after-jump") == "yes"
                check_limit(closed.times, 1000, "turns of one repeat")
            elif mark.tag == "ending" and mark.get("type") == "start":
                measure.ending = ending_numbers(mark.get("number", "").strip() or mark.text or "")
            elif mark.tag == "ending":
                measure.ends_section = True
            elif mark.tag in ("segno", "coda"):
                measure.signs.append(PlacedSign(self._time, SOUND_SIGNS[mark.tag]))
