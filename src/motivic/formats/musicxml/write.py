"""Writing a tune as MusicXML 4.0."""

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from html import escape
from math import lcm

from motivic.formats.musicxml.harmony import KINDS, plain_alter
from motivic.formats.musicxml.values import FORTE, TYPES
from motivic.formats.notation.dynamics import VELOCITIES
from motivic.formats.notation.layout import Item, WrittenBar, lay_out, uses_bass_clef
from motivic.formats.notation.rhythm import Piece, note_value
from motivic.io.text import one_line
from motivic.music import Chord, Meter, Syllable, Tune
from motivic.music.chord import Tone, Tones, nearest_quality
from motivic.music.note import DEFAULT_VELOCITY, Spelling
from motivic.music.tune import ZERO

_PROLOGUE = (
    '<?xml version="1.0" encoding="UTF-8"?>\n'
    '<!DOCTYPE score-partwise PUBLIC "-//Recordare//DTD MusicXML 4.0 Partwise//EN"'
    ' "http://www.musicxml.org/dtds/partwise.dtd">\n'
)
_TYPE_NAMES = {length: name for name, length in TYPES.items()}
_ACCIDENTALS = {-2: "flat-flat", -1: "flat", 0: "natural", 1: "sharp", 2: "double-sharp"}
#: A tempo gets a printed mark if it differs from the last mark by this share. All are played.
_NOTICEABLE_TEMPO = 0.05


def render(tune: Tune, *, tempo_marks: bool = True) -> bytes:
    """The melody, with its chords, as an uncompressed MusicXML file."""
    bars = lay_out(tune)
    writer = _PartWriter(tune, bars, tempo_marks=tempo_marks)
    name, title = (escape(one_line(text)) for text in (tune.part or "Melody", tune.title))
    listing = _element(
        "score-part",
        _element("part-name", name, print_object="no"),
        _element("score-instrument", _element("instrument-name", name), id="P1-I1"),
        _element("midi-instrument", _element("midi-program", tune.program + 1), id="P1-I1"),
        id="P1",
    )
    score = _block(
        "score-partwise",
        [
            _element("work", _element("work-title", title)) if title else "",
            _element("identification", _element("encoding", _element("software", "Motivic"))),
            _element("part-list", listing),
            _block("part", [writer.measure(bar) for bar in bars], id="P1"),
        ],
        version="4.0",
    )
    return f"{_PROLOGUE}{score}\n".encode()


def _element(tag: str, *children: object, **attributes: object) -> str:
    """An element's text. Children and values must already be escaped."""
    opening = tag + "".join(f' {k.replace("_", "-")}="{v}"' for k, v in attributes.items())
    content = "".join(map(str, children))
    return f"<{opening}>{content}</{tag}>" if content else f"<{opening}/>"


def _block(tag: str, children: Sequence[str], **attributes: object) -> str:
    """An element with each child on a line of its own."""
    return _element(tag, "\n".join(["", *filter(None, children), ""]), **attributes)


class _PartWriter:
    """Writes bars in order, remembering the marks in force."""

    def __init__(self, tune: Tune, bars: Sequence[WrittenBar], *, tempo_marks: bool) -> None:
        self._opening, self._closing = bars[0].items[0], bars[-1]
        self._clef = ("F", 4) if uses_bass_clef(tune) else ("G", 2)
        times = [self._opening.start, *(item.piece.duration for bar in bars for item in bar.items)]
        times += [chord.start for chord in tune.chords] + [start for start, _ in tune.tempos]
        self._divisions = lcm(*{time.denominator for time in times})
        self._velocity = DEFAULT_VELOCITY
        self._tempo_marks = tempo_marks
        self._marked_tempo, self._marked_bar = 0.0, -1
        #: For each verse, whether a word has begun.
        self._in_word: dict[int, bool] = {}

    def measure(self, bar: WrittenBar) -> str:
        children = []
        for beam in bar.beams:
            for item, beams in zip(beam, _beams(*(item.piece.flags for item in beam)), strict=True):
                if item.key or item is bar.items[0]:
                    children.append(self._attributes(bar, item))
                if item.section:
                    children.append(_rehearsal(item.section))
                for change in item.tempos:
                    children.append(self._tempo(bar, item, *change))
                for chord in item.chords:
                    offset = self._offset(item, chord.start)
                    children.append(_harmony(chord.root, chord.tones, chord.bass, offset))
                if item.dynamic:
                    children.append(self._dynamic(item.dynamic))
                children.append(self._note(bar, item, beams))
        if bar is self._closing:
            children.append(
                _element("barline", _element("bar-style", "light-heavy"), location="right")
            )
        implicit = {"implicit": "yes"} if bar.number == 0 else {}
        return _block("measure", children, number=bar.number, **implicit)

    def _offset(self, item: Item, time: Fraction, **attributes: str) -> str:
        late = self._ticks(time) - self._ticks(item.barline) - self._ticks(item.piece.start)
        return _element("offset", late, **attributes) if late > 0 else ""

    def _ticks(self, time: Fraction) -> int:
        return time.numerator * self._divisions // time.denominator

    def _attributes(self, bar: WrittenBar, item: Item) -> str:
        children = []
        if item is self._opening:
            children.append(_element("divisions", self._divisions))
        if key := item.key:
            children.append(
                _element("key", _element("fifths", key.fifths), _element("mode", key.mode))
            )
        if bar.shows_meter and item is bar.items[0]:
            beats = _element("beats", bar.meter.numerator)
            children.append(_element("time", beats, _element("beat-type", bar.meter.denominator)))
        if item is self._opening:
            sign, line = self._clef
            children.append(_element("clef", _element("sign", sign), _element("line", line)))
        return _element("attributes", *children) if children else ""

    def _tempo(self, bar: WrittenBar, item: Item, start: Fraction, tempo: float) -> str:
        mark = _element("words")
        noticeable = abs(tempo - self._marked_tempo) >= _NOTICEABLE_TEMPO * self._marked_tempo
        if self._tempo_marks and noticeable and bar.number > self._marked_bar:
            mark, self._marked_tempo, self._marked_bar = (
                _metronome(tempo, bar.meter),
                tempo,
                bar.number,
            )
        offset = self._offset(item, start, sound="yes")
        sound = _element("sound", tempo=f"{tempo:.15f}".rstrip("0").rstrip("."))
        if not offset and mark == _element("words"):
            return sound
        return _element(
            "direction", _element("direction-type", mark), offset, sound, placement="above"
        )

    def _dynamic(self, mark: str) -> str:
        self._velocity = VELOCITIES[mark]
        printed = _element("direction-type", _element("dynamics", _element(mark)))
        sound = _element("sound", dynamics=_percent(self._velocity))
        return _element("direction", printed, sound, placement="below")

    def _note(self, bar: WrittenBar, item: Item, beams: str) -> str:
        if note := item.note:
            sound = _pitch(item.name, note.pitch)
        else:
            sound = '<rest measure="yes"/>' if bar.is_empty else "<rest/>"
        accidental = _ACCIDENTALS[item.name.alter] if item.shows_accidental else ""
        ties = ("stop",) * item.ends_tie + ("start",) * item.starts_tie
        value = _value(item.piece, self._divisions, ties, accidental, beams, is_bar=bar.is_empty)
        children = sound + value
        for syllable in item.lyrics:
            children += self._lyric(syllable)
        if note and note.velocity != self._velocity:
            return f'<note dynamics="{_percent(note.velocity)}">{children}</note>'
        return f"<note>{children}</note>"

    def _lyric(self, syllable: Syllable) -> str:
        kinds = [["single", "begin"], ["end", "middle"]][self._in_word.get(syllable.verse, False)]
        self._in_word[syllable.verse] = syllable.hyphen
        text = _element("text", escape(one_line(syllable.text)))
        syllabic = _element("syllabic", kinds[syllable.hyphen])
        return _element("lyric", syllabic, text, number=int(syllable.verse))


@lru_cache(maxsize=1024)
def _pitch(name: Spelling, pitch: int) -> str:
    return _element("pitch", _step(name), _element("octave", name.octave(pitch)))


@lru_cache(maxsize=4096)
def _value(
    piece: Piece, divisions: int, ties: Sequence[str], accidental: str, beams: str, *, is_bar: bool
) -> str:
    """The children of a `<note>` between its pitch and its lyrics."""
    children = [_element("duration", int(piece.duration * divisions))]
    children += [_element("tie", type=tie) for tie in ties]
    children.append(_element("voice", 1))
    if not is_bar and (value := note_value(piece.written)):
        children += [_element("type", _TYPE_NAMES[value[0]]), _element("dot") * value[1]]
    if accidental:
        children.append(_element("accidental", accidental))
    notations = [_element("tied", type=tie) for tie in ties]
    if tuplet := piece.tuplet:
        actual = _element("actual-notes", tuplet.actual)
        children.append(
            _element("time-modification", actual, _element("normal-notes", tuplet.normal))
        )
        if piece.start == tuplet.start:
            notations.append(_element("tuplet", type="start"))
        if piece.start + piece.duration == tuplet.end:
            notations.append(_element("tuplet", type="stop"))
    return "".join([*children, beams, _element("notations", *notations) if notations else ""])


def _rehearsal(name: str) -> str:
    mark = _element("direction-type", _element("rehearsal", escape(one_line(name))))
    return _element("direction", mark, placement="above")


def _percent(velocity: int) -> str:
    return f"{100 * velocity / FORTE:.2f}"


def _step(name: Spelling, prefix: str = "") -> str:
    alter = _element(f"{prefix}alter", name.alter) if name.alter else ""
    return _element(f"{prefix}step", name.letter) + alter


def _metronome(tempo: float, meter: Meter) -> str:
    beat = Fraction(2) if meter.denominator == 2 else meter.beats[0]
    value, dots = note_value(beat) or (beat, 0)
    unit = _element("beat-unit", _TYPE_NAMES[value]) + _element("beat-unit-dot") * dots
    return _element("metronome", unit, _element("per-minute", round(tempo / beat)))


@lru_cache(maxsize=1024)
def _beams(*flags: int) -> list[str]:
    """The beams of each note in a run, from the number of flags that each would have alone."""
    beams = []
    for index, (before, own, after) in enumerate(
        zip((0, *flags), flags, (*flags[1:], 0), strict=False)
    ):
        kinds = [["backward hook" if index else "forward hook", "begin"], ["end", "continue"]]
        levels = range(1, own + 1) if len(flags) > 1 else ()
        beams.append(
            "".join(_element("beam", kinds[before >= n][after >= n], number=n) for n in levels)
        )
    return beams


@lru_cache(maxsize=1024)
def _harmony(root: Spelling | None, tones: Tones, bass: Spelling | None, offset: str) -> str:
    chord = Chord(ZERO, root, tones, bass)
    if chord.root is None:
        unseen = _element("root", _element("root-step", "C", text=""))
        return _element("harmony", unseen, _element("kind", "none", text="N.C."), offset)
    kind = nearest_quality(chord.tones, KINDS)
    added, dropped = sorted(chord.tones - KINDS[kind]), KINDS[kind] - chord.tones
    degrees = []
    for tone in sorted(dropped):
        changed = next((each for each in added if each.degree == tone.degree), None)
        if changed:
            added.remove(changed)
            degrees.append(_degree(Tone(tone.degree, changed.alter - tone.alter), "alter"))
        else:
            degrees.append(_degree(Tone(tone.degree), "subtract"))
    degrees += [_degree(Tone(t.degree, t.alter - plain_alter(t.degree)), "add") for t in added]
    return _element(
        "harmony",
        _element("root", _step(chord.root, "root-")),
        _element("kind", kind, text=chord.quality),
        _element("bass", _step(chord.bass, "bass-")) if chord.bass else "",
        *degrees,
        offset,
    )


def _degree(tone: Tone, action: str) -> str:
    """A change to the chord's kind. It is not printed, since the kind's text has it already."""
    values = {"value": tone.degree, "alter": tone.alter, "type": action}
    children = (_element(f"degree-{name}", value) for name, value in values.items())
    return _element("degree", *children, print_object="no")
