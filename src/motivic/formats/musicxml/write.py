"""Writing a tune as MusicXML: as an edit of the file that it came from, or as a new score."""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from math import lcm

from motivic.formats.musicxml import markup
from motivic.formats.musicxml.markup import block, element
from motivic.formats.musicxml.read import reread
from motivic.formats.notation.dynamics import VELOCITIES
from motivic.formats.notation.edits import CannotEditError
from motivic.formats.notation.layout import Item, WrittenBar, uses_bass_clef
from motivic.formats.notation.parts import Staff, WrittenPart, lay_out_score
from motivic.formats.notation.rhythm import Piece
from motivic.music import Syllable, Tune
from motivic.music.note import DEFAULT_VELOCITY
from motivic.remarks import warn

_PROLOGUE = (
    '<?xml version="1.0" encoding="UTF-8"?>\n'
    '<!DOCTYPE score-partwise PUBLIC "-//Recordare//DTD MusicXML 4.0 Partwise//EN"'
    ' "http://www.musicxml.org/dtds/partwise.dtd">\n'
)
#: A tempo gets a printed mark if it differs from the last mark by this share. All are played.
_NOTICEABLE_TEMPO = 0.05
_VOICES_A_STAFF = 4
#: Slurs, grace notes, decorations and the like, as each format writes them.
_MUSICXML_MARKS = {"slur", "grace", "articulations", "ornaments", "fermata", "wedge"}
_ABC_MARKS = re.compile(rb"\((?![0-9])|[{~HT.]|![a-z]{4}")
_ABC_TEXT = re.compile(rb'(?m)^[A-Za-z+]:.*|%.*|"[^"\n]*"|\[[A-Za-z]:[^]\n]*]')


def render(tune: Tune) -> bytes:
    """An uncompressed MusicXML file. If the tune came from one, it is that file, edited."""
    cause = ""
    if tune.source and tune.source.format == "musicxml":
        from motivic.formats.musicxml.edit.tune import edited

        try:
            return edited(tune, tune.source)
        except CannotEditError as error:
            cause = f", which is written afresh because {error}"
    score, left_out = new_score(tune)
    if left_out := [*left_out, *lost_marks(tune)]:
        warn(f"left out of the MusicXML file{cause}: {', '.join(left_out)}")
    elif cause:
        warn(f"the layout is new in the MusicXML file{cause}")
    return score


def lost_marks(tune: Tune) -> list[str]:
    """What a tune's source holds that a new score doesn't, as nouns for a remark."""
    if tune.source is None:
        return []
    lost = []
    if len({each.written for each in tune.measures}) < len(tune.measures):
        lost.append("the repeat signs (the repeats are written out)")
    if _has_marks(tune.source.data, tune.source.format):
        lost.append("slurs, grace notes and other marks")
    return lost


@lru_cache(maxsize=1)
def _has_marks(data: bytes, format: str) -> bool:
    if format == "musicxml":
        return any(each.tag in _MUSICXML_MARKS for each in reread(data).document.root.iter())
    lines = _ABC_TEXT.sub(b"", data).splitlines() if format == "abc" else []
    return any(b"|" in line and _ABC_MARKS.search(line) for line in lines)


def new_score(tune: Tune, *, tempo_marks: bool = True) -> tuple[bytes, list[str]]:
    """The melody with its chords and words, and the other parts. Also what had to be left out."""
    melody, others, left_out = lay_out_score(tune)
    staff = Staff(uses_bass_clef(tune), [melody])
    parts = [WrittenPart(tune.part or "Melody", tune.program, [staff]), *others]
    listed, music = [], []
    for number, part in enumerate(parts, 1):
        listed.append(_listing(part, number, is_alone=not others))
        writer = _PartWriter(part.staves, tempo_marks=tempo_marks)
        music.append(block("part", [*writer.measures()], id=f"P{number}"))
    title, credits = markup.text(tune.title), markup.credited(tune.credits)
    encoding = element("encoding", credits["encoder"], element("software", "Motivic"))
    people = credits["creator"], credits["rights"], encoding, credits["source"]
    header = [
        element("work", element("work-title", title)) if title else "",
        element("identification", *people),
        element("part-list", *listed),
    ]
    score = block("score-partwise", header + music, version="4.0")
    return f"{_PROLOGUE}{score}\n".encode(), left_out


def _listing(part: WrittenPart, number: int, *, is_alone: bool) -> str:
    name, instrument = markup.text(part.name or f"Part {number}"), f"P{number}-I1"
    return element(
        "score-part",
        element("part-name", name, **({"print_object": "no"} if is_alone else {})),
        element("score-instrument", element("instrument-name", name), id=instrument),
        element("midi-instrument", element("midi-program", part.program + 1), id=instrument),
        id=f"P{number}",
    )


class _PartWriter:
    """Writes a part's bars in order, remembering the marks in force."""

    def __init__(self, staves: Sequence[Staff], *, tempo_marks: bool) -> None:
        self._staves, self._bars = staves, staves[0].voices[0]
        self._opening = self._bars[0].items[0]
        items = [i for staff in staves for bars in staff.voices for bar in bars for i in bar.items]
        times = [self._opening.start, *(piece.duration for piece in {i.piece for i in items})]
        times += [chord.start for item in items for chord in item.chords]
        times += [start for item in items for start, _ in item.tempos]
        self._divisions = lcm(*{time.denominator for time in times})
        self._velocity = DEFAULT_VELOCITY
        self._tempo_marks = tempo_marks
        self._marked_tempo, self._marked_bar = 0.0, -1
        #: For each verse, whether a word has begun.
        self._in_word: dict[int, bool] = {}

    def measures(self) -> Iterator[str]:
        for position, bar in enumerate(self._bars):
            children: list[str] = []
            for place, staff in enumerate(self._staves):
                for voice, bars in enumerate(staff.voices):
                    if voice and not any(item.note for item in bars[position].items):
                        continue
                    if children:
                        length = bar.meter.length - bar.items[0].piece.start
                        children.append(markup.move(-self._ticks(length)))
                    children += self._voice(bars[position], place, voice)
            if bar is self._bars[-1]:
                children.append(markup.FINAL_BARLINE)
            implicit = {"implicit": "yes"} if bar.number == 0 else {}
            yield block("measure", children, number=bar.number, **implicit)

    def _voice(self, bar: WrittenBar, staff: int, voice: int) -> Iterator[str]:
        """One voice's notes in a bar. The part's first voice also has the marks."""
        place = _VOICES_A_STAFF * staff + voice + 1, (staff + 1) * (len(self._staves) > 1)
        for group in bar.beams:
            beams = markup.beams(*(item.piece.flags for item in group))
            for item, beam in zip(group, beams, strict=True):
                if (item.key or item is bar.items[0]) and not staff and not voice:
                    yield self._attributes(bar, item)
                if item.section:
                    yield markup.direction(element("rehearsal", markup.text(item.section)))
                for change in item.tempos:
                    yield self._tempo(bar, item, *change)
                for chord in item.chords:
                    yield markup.harmony(chord, self._offset(item, chord.start))
                if item.dynamic:
                    yield self._dynamic(item.dynamic)
                yield self._note(bar, item, beam, place, is_first_voice=not voice)

    def _offset(self, item: Item, time: Fraction, **attributes: str) -> str:
        late = self._ticks(time) - self._ticks(item.barline) - self._ticks(item.piece.start)
        return element("offset", late, **attributes) if late > 0 else ""

    def _ticks(self, time: Fraction) -> int:
        return time.numerator * self._divisions // time.denominator

    def _attributes(self, bar: WrittenBar, item: Item) -> str:
        children = []
        if item is self._opening:
            children.append(element("divisions", self._divisions))
        if item.key:
            children.append(markup.key(item.key))
        if bar.shows_meter and item is bar.items[0]:
            children.append(markup.time(bar.meter))
        if item is self._opening:
            if several := len(self._staves) > 1:
                children.append(element("staves", len(self._staves)))
            for number, staff in enumerate(self._staves, 1):
                sign, line = ("F", 4) if staff.is_bass else ("G", 2)
                clef = element("sign", sign), element("line", line)
                children.append(element("clef", *clef, **({"number": number} if several else {})))
        return element("attributes", *children) if children else ""

    def _tempo(self, bar: WrittenBar, item: Item, start: Fraction, tempo: float) -> str:
        offset = self._offset(item, start, sound="yes")
        sound = element("sound", tempo=markup.decimal_text(tempo))
        noticeable = abs(tempo - self._marked_tempo) >= _NOTICEABLE_TEMPO * self._marked_tempo
        if self._tempo_marks and noticeable and bar.number > self._marked_bar:
            self._marked_tempo, self._marked_bar = tempo, bar.number
            return markup.direction(markup.metronome(tempo, bar.meter), offset, sound)
        return markup.direction(element("words"), offset, sound) if offset else sound

    def _dynamic(self, mark: str) -> str:
        self._velocity = VELOCITIES[mark]
        sound = element("sound", dynamics=markup.percent(self._velocity))
        return markup.direction(element("dynamics", element(mark)), sound, placement="below")

    def _note(
        self,
        bar: WrittenBar,
        item: Item,
        beams: str,
        place: tuple[int, int],
        *,
        is_first_voice: bool,
    ) -> str:
        value = item.piece, self._divisions, item.ends_tie, item.starts_tie, place
        if not (note := item.note):
            rest = '<rest measure="yes"/>' if bar.is_empty else "<rest/>"
            hidden = "" if is_first_voice else ' print-object="no"'
            return f"<note{hidden}>{rest}{_value(*value, '', beams, is_bar=bar.is_empty)}</note>"
        accidental = markup.accidental(item.name) if item.shows_accidental else ""
        children = markup.pitch(item.name, note.pitch) + _value(*value, accidental, beams)
        for syllable in item.lyrics:
            children += self._lyric(syllable, is_held=syllable.verse in item.starts_melisma)
        is_plain = note.velocity == self._velocity
        loudness = "" if is_plain else f' dynamics="{markup.percent(note.velocity)}"'
        text = f"<note{loudness}>{children}</note>"
        for pitch, name, shows_accidental in item.beneath:
            lower = _value(*value, markup.accidental(name) * shows_accidental, "", is_lower=True)
            text += f"<note><chord/>{markup.pitch(name, pitch)}{lower}</note>"
        return text

    def _lyric(self, syllable: Syllable, *, is_held: bool) -> str:
        _, words, hyphen, verse = syllable
        kind = markup.syllabic(in_word=self._in_word.get(verse, False), hyphen=hyphen)
        self._in_word[verse] = hyphen
        line = "<extend/>" if is_held and not hyphen else ""
        return element("lyric", kind, element("text", markup.text(words)), line, number=int(verse))


@lru_cache(maxsize=4096)
def _value(
    piece: Piece,
    divisions: int,
    ends_tie: bool,
    starts_tie: bool,
    place: tuple[int, int],
    accidental: str,
    beams: str,
    *,
    is_bar: bool = False,
    is_lower: bool = False,
) -> str:
    """The children of a `<note>` between its pitch and its lyrics. `place` is voice and staff."""
    kind, ratio, bracket = markup.value(piece)
    notations = markup.ties("tied", ends_tie, starts_tie) + bracket * (not is_lower)
    children = (
        element("duration", int(piece.duration * divisions)),
        markup.ties("tie", ends_tie, starts_tie),
        element("voice", place[0]),
        "" if is_bar else kind,
        accidental,
        ratio,
        element("staff", place[1]) if place[1] else "",
        beams,
        element("notations", notations) if notations else "",
    )
    return "".join(children)
