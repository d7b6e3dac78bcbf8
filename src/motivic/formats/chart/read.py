"""Chord charts in plain text: bars between `|`, chords over lyrics, ChordPro, or a .lab file.

`lines` finds the lines that hold chords, `symbols` reads their words, and `bars` times them. This
file follows the fields and sections between them. docs/files.md says what is read.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction

from motivic.errors import ReadError, RequestError
from motivic.formats.chart import lab
from motivic.formats.chart.bars import Bars, WrittenBar
from motivic.formats.chart.lines import SECTION, TIMES, Kind, Line, chord_words, classify
from motivic.formats.chart.symbols import Notation, System, chord, conventions
from motivic.io.text import decode, one_line, quoted
from motivic.music import Chord, Key, Meter
from motivic.music.score import Score

MAX_BYTES = 4 * 2**20
#: The odd words or lines that a remark names. It counts any others.
_MOST_NAMED = 5
_ABC_MARKS = re.compile(rb'(?m)^\s{0,40}(?:%abc|X: *[0-9])|"[A-G][^"\s]{0,12}"')
#: What a chart in each system is sure to have. Without it, that system isn't tried.
_SIGNS = {
    System.ROMAN: re.compile(r"(?<![ac-zA-Z])(?:[IV]{2,3}|V|[iv]{2,3}|v)(?![b-ce-ik-ln-rt-z])"),
    System.NASHVILLE: re.compile(r"(?m)(?:^[ \t]{0,80}|[\[|:] {0,20})[b#♭♯]?[1-7]"),
    System.SOLFEGE: re.compile(r"\b(?:D[oOó]|R[eEé]|M[iI]|F[aAá]|Sol|SOL|L[aAá]|S[iI])"),
}
#: A word such as C2 or g4 is far more often a note of ABC than a chord.
_ABC_NOTE = re.compile(r"[A-Ga-g][2348]")
_SHORT_DIRECTIVES = {"soc": "chorus", "sov": "verse", "sob": "bridge"}


def parse(data: bytes) -> Score:
    """A file's chords, as a score with no parts. The last is an N.C. that ends the last bar."""
    if len(data) > MAX_BYTES:
        raise ReadError(
            f"this is not MIDI, MusicXML or ABC, and a chord chart has {MAX_BYTES >> 20} MB at most"
        )
    if data.lstrip().startswith((b"irealb://", b"irealbook://")):
        raise ReadError("this is an iReal Pro link: export the song as MusicXML")
    texts = decode(data).splitlines()
    if timed := lab.parse(texts):
        score, odd = timed
        score.remarks += _listed("not chords, so left out", odd)
        return score
    chart = _Chart(*_in_best_system(texts))
    for line in chart.lines:
        try:
            if not chart.read(line):
                break
        except RequestError as error:
            raise ReadError(f"line {line.number}: {error}") from None
    return chart.score()


def parse_unless_abc(data: bytes) -> Score | None:
    """A chart with a line that starts `K:`, `L:` or `M:`, as ABC's do. None if it really is ABC.

    Single notes of ABC read as chords, but a melody has more of them to a bar than a chart has.
    """
    if len(data) > MAX_BYTES or _ABC_MARKS.search(data):
        return None
    lines, system = _in_best_system(decode(data).splitlines())
    texts = (line.text for line in lines if line.kind is Kind.CHORDS)
    found = [word for text in texts for word in chord_words(text, system) if word[0].isalnum()]
    chords = _count_chords(lines, system) - sum(bool(_ABC_NOTE.fullmatch(w)) for w in found)
    if not chords or chords < 0.8 * len(found):
        return None
    score = parse(data)
    bars = score.chords[-1].start / score.meters[0][1].length
    return score if len(score.chords) - 1 <= 2 * bars else None


def parse_chords(text: str) -> Score:
    """The same for a typed text that holds nothing but chords and barlines.

    >>> [str(chord) for chord in parse_chords("C-Am7 | F, G7(b9, #11)").chords]
    ['C', 'Am7', 'F', 'G7b9#11', 'N.C.']
    """
    lines = [line.strip() for line in text.splitlines()]
    used = {word for line in lines for word in chord_words(line, System.LETTERS)}
    notation, remarks = conventions(used, System.LETTERS)
    bars = Bars(notation)
    for line in lines:
        bars.add_line(line)
        for word, _ in bars.odd_words:
            Chord.parse(word)  # which raises the error that names it
    score = bars.score()
    score.remarks += remarks
    return score


def _in_best_system(texts: Sequence[str]) -> tuple[list[Line], System]:
    """The lines as letters, unless numerals or solfège make at least half as many chords again."""
    lines, best = [*classify(texts, System.LETTERS)], System.LETTERS
    if _is_plain(lines):
        return lines, best
    # Do reads as D diminished, but that is no sign of a chart in letters.
    texts_with_do = (line.text for line in lines if line.kind is Kind.CHORDS and "Do" in line.text)
    doubtful = sum(word[:2] == "Do" for text in texts_with_do for word in chord_words(text, best))
    letters = _count_chords(lines, best)
    most = max(1.5 * (letters - doubtful), letters)
    text = "\n".join(texts)
    for system in (system for system, sign in _SIGNS.items() if sign.search(text)):
        other = [*classify(texts, system)]
        if (count := _count_chords(other, system)) > max(most, 1):
            lines, best, most = other, system, count
    return lines, best


def _is_plain(lines: Sequence[Line]) -> bool:
    """Whether a chart has only fields and letter chords, so that no other system need be tried."""
    used = _words_of(lines, System.LETTERS)
    return (
        all(line.kind in (Kind.CHORDS, Kind.FIELD) or "=" in line.text for line in lines)
        and all(chord(word) for word in used if word[-1].isalnum())
        and "Do" not in used
    )


def _words_of(lines: Sequence[Line], system: System) -> set[str]:
    texts = {line.text for line in lines if line.kind is Kind.CHORDS}
    return {word for text in texts for word in chord_words(text, system)}


def _count_chords(lines: Sequence[Line], system: System) -> int:
    notation, texts = Notation(system), (line.text for line in lines if line.kind is Kind.CHORDS)
    return sum(bool(chord(word, notation)) for text in texts for word in chord_words(text, system))


def _listed(what: str, items: Sequence[tuple[int, str]]) -> list[str]:
    """One remark that names some words or lines, each with its line's number."""
    first_lines = {text: number for number, text in reversed(items)}
    ordered = sorted((number, text) for text, number in first_lines.items())
    named = [f"{quoted(text)} in line {number}" for number, text in ordered[:_MOST_NAMED]]
    named += [f"and {len(ordered) - _MOST_NAMED} more"] * (len(ordered) > _MOST_NAMED)
    return [f"{what}: {', '.join(named)}"] * bool(items)


class _Chart:
    def __init__(self, lines: list[Line], system: System) -> None:
        notation, self.remarks = conventions(_words_of(lines, system), system)
        self.lines, self.bars = lines, Bars(notation)
        self.title, self.tempo = "", 0.0
        #: The words that were left out, those that lost a stray mark, and the lines left out.
        self.left_out: list[tuple[int, str]] = []
        self.mended: list[tuple[int, str]] = []
        self.unclear: list[tuple[int, str]] = []
        self.jumps = [(line.number, line.text) for line in lines if line.kind is Kind.JUMP]
        #: The bars of each section so far, by its label and by its kind, such as "chorus".
        self.sections: dict[str, list[WrittenBar]] = {}
        #: The open section: its names, its first bar, and its heading while nothing is under it.
        self.names: list[str] = []
        self.first, self.empty_heading = 0, ""
        # A key may be stated below the first chords.
        for line in lines:
            if line.kind is Kind.FIELD and not self.bars.notation.key:
                self._take_key(line)
        if system in (System.ROMAN, System.NASHVILLE) and not self.bars.notation.key:
            is_minor = bool({"i", "i7", "1m", "1-", "1m7"} & _words_of(lines, system))
            key = Key.parse("Cm" if is_minor else "C")
            self.bars.notation = notation._replace(key=key)
            self.remarks.append(f"{system.value} are read in {key}: add a line such as 'Key: G'")

    def read(self, line: Line) -> bool:
        """Take in a line. False if another song starts there."""
        if line.kind is Kind.HEADING:
            self._open_section(line.text)
        elif line.kind is Kind.FIELD:
            if line.name in ("new_song", "ns") and self.bars.written:
                self.remarks.append(
                    f"only the first song is read: line {line.number} starts another"
                )
                return False
            self._take_field(line)
        elif line.kind is not Kind.JUMP:
            self.empty_heading = ""
            if line.kind is Kind.UNCLEAR:
                self.unclear.append((line.number, line.text))
            elif line.kind is Kind.CHORDS:
                self.bars.add_line(line.text)
                for word, taken in self.bars.odd_words:
                    (self.mended if taken else self.left_out).append((line.number, word))
                self.bars.odd_words.clear()
        return True

    def score(self) -> Score:
        self._open_section("")
        score = self.bars.score()
        score.title, score.tempos = self.title, [(Fraction(0), self.tempo)] * bool(self.tempo)
        score.remarks += [
            *self.remarks,
            *_listed("not chords, so left out", self.left_out),
            *_listed("read without the marks around them", self.mended),
            *_listed("lines that were not understood, so left out", self.unclear),
            *_listed("jumps are not followed, so write their bars out", self.jumps),
        ]
        return score

    def _take_field(self, line: Line) -> None:
        name, value = line.name, line.text
        if name in ("title", "t"):
            self.title = self.title or one_line(value)
        elif name in ("time", "timesig", "timesignature", "meter", "metre", "m"):
            with suppress(RequestError):  # "Time: 3:45" is a song's length.
                self.bars.meter = Meter.parse(re.sub(r"(?<=[0-9]) +(?=[0-9])", "/", value))
        elif name in ("tempo", "bpm") and (number := re.search(r"\b[1-9][0-9]{1,2}\b", value)):
            self.tempo = self.tempo or float(number[0])
        elif name == "transpose":
            step = re.match(r"[+-]?[0-9]{1,2}", value)
            self.bars.transposition = int(step[0]) if step else 0
        elif name in _SHORT_DIRECTIVES or name.startswith("start_of_"):
            kind = _SHORT_DIRECTIVES.get(name, name.removeprefix("start_of_"))
            if kind in _SHORT_DIRECTIVES.values():
                self._open_section(kind)
                self.names.append(_label(value))
        elif name in ("eoc", "eov", "eob", "end_of_chorus", "end_of_verse", "end_of_bridge"):
            self.empty_heading = ""
            self._open_section("")
        elif name in ("chorus", "repeat") or (
            name in ("c", "ci", "comment") and _asks_again(value)
        ):
            self.empty_heading = ""
            self._open_section("")
            names = [_label(value), *(["chorus"] if name == "chorus" else _names(value))]
            if not self._play_again(names, value):
                self.unclear.append((line.number, f"{name} {value}".strip()))
        else:
            self._take_key(line)

    def _take_key(self, line: Line) -> None:
        if line.name.endswith(("key", "keysig")) or line.name in ("k", "tonic"):
            stated = re.sub("^H", "B", re.split(r"[(,;|]|\s{2}", line.text)[0].strip())
            for text in (stated.partition(" ")[0] * (line.name != "k"), stated):
                with suppress(RequestError):
                    self.bars.notation = self.bars.notation._replace(key=Key.parse(text))

    def _open_section(self, heading: str) -> None:
        """Close the open section. If it is only a heading, an earlier one of its name is played."""
        names = _names(heading)
        if self.empty_heading and self.names[-1:] != names[-1:]:
            self._play_again(self.names, self.empty_heading)
        elif bars := self.bars.written[self.first :]:
            self.sections |= dict.fromkeys(filter(None, self.names), bars)
        self.names, self.first, self.empty_heading = names, len(self.bars.written), heading

    def _play_again(self, names: Sequence[str], instruction: str) -> bool:
        bars = next((self.sections[name] for name in names if name in self.sections), [])
        times = TIMES.search(instruction)
        self.bars.add_again(bars, int(times[1] or times[2]) if times else 1)
        return bool(bars)


def _names(heading: str) -> list[str]:
    """What a section can be called: "verse 2" and "verse". Other headings have no names."""
    found = SECTION.search(heading.lower())
    return [f"{found[1]} {found[2] or ''}".strip(), found[1]] if found else []


def _label(value: str) -> str:
    return value.lower().removeprefix("label=").strip("\"' ")


def _asks_again(comment: str) -> bool:
    return bool(re.match(r"(?i)\(?repeat", comment) and _names(comment))
