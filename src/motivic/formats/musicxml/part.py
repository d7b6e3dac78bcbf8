"""Reading one part's measures, element by element."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from fractions import Fraction
from operator import itemgetter
from xml.etree.ElementTree import Element

from motivic.errors import ReadError
from motivic.formats.musicxml.harmony import read_harmony
from motivic.formats.musicxml.values import FORTE, TYPES, decimal, dotted, number
from motivic.formats.musicxml.voices import Stem
from motivic.formats.notation.dynamics import VELOCITIES
from motivic.formats.notation.measures import (
    MAX_VERSES,
    Measure,
    PlacedSign,
    Sign,
    Signature,
    Sung,
    WrittenNote,
    check_division,
    check_limit,
    check_pitch,
    ending_numbers,
    sign_named,
    sounding_signature,
    written_meter,
)
from motivic.io.text import one_line, quoted
from motivic.music import Meter
from motivic.music.key import MODES
from motivic.music.note import DEFAULT_VELOCITY, STEPS
from motivic.music.score import MAX_QUARTERS
from motivic.music.tune import ZERO

_MODES = {name: name for name in MODES} | {"ionian": "major", "aeolian": "minor"}
_SOUND_SIGNS = {
    "segno": Sign.SEGNO,
    "coda": Sign.CODA,
    "tocoda": Sign.TO_CODA,
    "fine": Sign.FINE,
    "dacapo": Sign.DA_CAPO,
    "dalsegno": Sign.DAL_SEGNO,
}
_SNARE_DRUM = 38


class PartReader:
    """One part. `measures` hold all but its notes, which wait in `stems` to be given a voice."""

    def __init__(self, drum_pitches: Mapping[str, int]) -> None:
        self.measures: list[Measure] = []
        self.stems: list[Stem] = []
        self.drum_stems: list[Stem] = []
        self.transposes = False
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
                    if chord := read_harmony(child, self._time + self._offset(child)):
                        measure.chords.append(chord.transposed(self._shift(1)))
        if not measure.notes and self._meter and measure.length >= self._meter.length:
            # A bar's rest is often given a whole bar, or a whole note, whatever the bar holds.
            is_pickup = element.get("implicit") == "yes"
            if is_pickup or (len(element.findall("note")) == 1 and measure.length == 4):
                measure.length = ZERO if is_pickup else self._meter.length
        self._apply_dynamics()
        self.measures.append(measure)

    def _duration(self, element: Element) -> Fraction:
        text = element.findtext("duration")
        if text not in self._durations:
            if (duration := number(element, "duration")) < 0:
                raise ReadError(f"a <{element.tag}> has a negative duration")
            self._durations[text] = duration / self._divisions
        return self._durations[text]

    def _offset(self, element: Element) -> Fraction:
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
        if note.find("cue") is not None or not length:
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
            pitch, stems = check_pitch(_pitch(written) + self._shift(stem.staff)), self.stems
        ties = {tie.get("type") for tie in (*note.iter("tie"), *note.iter("tied"))}
        velocity = _velocity(note) or 0
        sounded = WrittenNote(0, stem.start, length, pitch, velocity)
        sounded.starts_tie, sounded.ends_tie = bool(ties & {"start", "continue"}), "stop" in ties
        if not stem.notes and not (stems and stems[-1] is stem):
            stems.append(stem)
        stem.notes.append(sounded)
        self._measure.notes.append(sounded)
        if lyrics := note.findall("lyric"):
            stem.has_lyrics, sounded.lyrics = True, tuple(_sung(lyrics))

    def _apply_dynamics(self) -> None:
        """Give the measure's notes the dynamics in force, which may be written in another voice."""
        levels = [(ZERO, self._velocity), *sorted(self._dynamics, key=itemgetter(0))]
        for note in self._measure.notes:
            index = bisect_right(levels, note.offset, lo=1, key=itemgetter(0))
            note.velocity = note.velocity or levels[index - 1][1]
        self._velocity = levels[-1][1]
        self._measure.notes = []

    def _attributes(self, attributes: Element) -> None:
        if attributes.find("divisions") is not None:
            self._divisions, self._durations = number(attributes, "divisions"), {}
            if self._divisions <= 0:
                raise ReadError("<divisions> must be above zero")
        if (time := attributes.find("time")) is not None:
            self._meter = _meter(time)
            if not self._time:
                self._measure.meter = self._meter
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
        tempo = decimal(sound.get("tempo")) or _metronome(direction)
        if tempo and tempo > 0:
            heard = direction.find("offset[@sound='yes']") is not None
            time = max(self._time + self._offset(direction), ZERO) if heard else self._time
            self._measure.tempos.append((time, float(tempo)))

        marks = [mark.tag for dynamics in direction.iter("dynamics") for mark in dynamics]
        level = next((VELOCITIES[mark] for mark in marks if mark in VELOCITIES), None)
        if level or not marks:  # An accent such as sfz does not last.
            level = _velocity(sound) or level
        if level:
            self._dynamics.append((self._time, level))

        signs = [sign for name, sign in _SOUND_SIGNS.items() if sound.get(name, "no") != "no"]
        if not signs:
            words = " ".join(words.text or "" for words in direction.iter("words"))
            symbols = [each.tag for each in direction.iter() if each.tag in ("segno", "coda")]
            signs = [sign for text in (words, *symbols) if (sign := sign_named(text))][:1]
        self._measure.signs += [PlacedSign(self._time, sign) for sign in signs]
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
                check_limit(closed.times, 1000, "turns of one repeat")
            elif mark.tag == "ending" and mark.get("type") == "start":
                measure.ending = ending_numbers(mark.get("number", "").strip() or mark.text or "")
            elif mark.tag == "ending":
                measure.ends_section = True
            elif mark.tag in ("segno", "coda"):
                measure.signs.append(PlacedSign(self._time, _SOUND_SIGNS[mark.tag]))


def _pitch(pitch: Element) -> int:
    """The MIDI number of a `<pitch>`. A quarter tone goes to the natural's side."""
    step = (pitch.findtext("step") or "").strip().upper()
    if step not in STEPS:
        raise ReadError(f"a <pitch> has {quoted(step)} for its <step>")
    alter = float(number(pitch, "alter", 0))
    return 12 * (int(number(pitch, "octave")) + 1) + STEPS[step] + round(alter * 0.999)


def _sung(lyrics: list[Element]) -> Iterator[Sung]:
    """A note's syllables. Two that are elided are one, with a space between."""
    for position, lyric in enumerate(lyrics, 1):
        numbered = re.search(r"[0-9]{1,4}$", lyric.get("number", ""))
        verse = max(int(numbered[0]), 1) if numbered else position
        text = one_line(" ".join(each.text or "" for each in lyric.findall("text")))
        kinds = [(each.text or "").strip() for each in lyric.findall("syllabic")]
        if text and verse <= MAX_VERSES:
            yield Sung(text, kinds[-1:] in (["begin"], ["middle"]), verse)


def _velocity(element: Element) -> int | None:
    percent = decimal(element.get("dynamics"))
    return None if percent is None else max(1, min(round(percent * FORTE / 100), 127))


def _meter(time: Element) -> Meter | None:
    return written_meter(
        [
            (
                sum(map(int, re.findall("[0-9]{1,4}", beats.text or ""))),
                int(decimal(unit.text) or 0),
            )
            for beats, unit in zip(time.findall("beats"), time.findall("beat-type"), strict=False)
        ]
    )


def _metronome(direction: Element) -> Fraction | None:
    """The quarter notes a minute of a metronome mark."""
    for mark in direction.iter("metronome"):
        unit = TYPES.get((mark.findtext("beat-unit") or "").strip())
        speed = re.search(r"[0-9]{1,4}(\.[0-9]{1,6})?", mark.findtext("per-minute") or "")
        if unit and speed:
            return dotted(unit, len(mark.findall("beat-unit-dot"))) * Fraction(speed[0])
    return None
