"""Tells the chords of a text chart from its lyrics, headings, directives and tablature."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from motivic.formats.chart.symbols import (
    REPEAT_BAR,
    REPEAT_TWO_BARS,
    Notation,
    System,
    chord,
    is_hold,
    without_marks,
    words,
)


class Kind(Enum):
    CHORDS = auto()
    #: A field or a ChordPro directive, with its name in lower case.
    FIELD = auto()
    HEADING = auto()
    #: Lyrics, tablature and the like.
    TEXT = auto()
    #: The words of a D.C., a D.S. or a jump to the coda, which isn't followed.
    JUMP = auto()
    #: A line that isn't read, though it may be meant as chords or as an instruction to the player.
    UNCLEAR = auto()


class Line(NamedTuple):
    number: int
    kind: Kind
    text: str
    name: str = ""


_BAR = r"(:?\[?[|│‖]{1,4}\]?:?|𝄆|𝄇)"
#: A barline, and the number of the ending that starts there.
_BARLINE = re.compile(_BAR + r"(?:\[?([1-9])[.>]?(?![0-9/xX]))?")
#: Among Nashville numbers, an ending needs a dot.
_NASHVILLE_BARLINE = re.compile(_BAR + r"(?:\[?([1-9])\.(?=\s))?")
TIMES = re.compile(r"(?<![\w#])[(\[]?(?:[xX×] ?([0-9]{1,4})|([0-9]{1,4})[xX×])[)\]]?$")
METER = re.compile(r"(\(?)([0-9]{1,2}/(?:1|2|4|8|16|32|64))\)?")
SECTION = re.compile(
    r"(?i)(intro|verse|(?:pre-? ?)?chorus|refrain|bridge|solo|interlude|instrumental|riff|tag"
    r"|coda|ending|outro)\b(?: ?([0-9]{1,2})\b(?![ |]+[|1-7]))?(?: ?\([^()]{0,20}\))? ?:?"
)

_DIRECTIVE = re.compile(r"\{\s*(?:meta[: ]+)?([A-Za-z_]{1,30})[\w-]{0,20}[: ]?([^{}]{0,300})\}?\s*")
#: ChordPro's sections that hold something other than a song's lines.
_FOREIGN = re.compile(r"start_of_(abc|ly|svg|textblock)")
_FIELD = re.compile(
    r"(?i)[# \t]{0,9}(t|title|k|[a-z ]{0,25}key(?: ?sig)?|tonic|m|time(?: ?sig(?:nature)?)?"
    r"|meter|metre|tempo|bpm)(?: *[:=]|(?<=key) (?:of )?(?=(?-i:[A-H])))(.*)"
)
_REPEAT_SECTION = re.compile(rf"(?i)[(\[]?repeat (?:the )?({SECTION.pattern[4:]})[)\]]?")
#: Unless `al` follows, D.C needs its last dot, since it may be two chords with a beat between.
_JUMP = re.compile(
    r"[(\[]?\b(?:(?i:(?:d\.? ?[cs]\.?|da capo|dal segno) ?al (?:fine|coda)|da capo|dal segno)\b"
    r"|To Coda\b|(?<!\.)D\.[CS](?:\.(?![.A-H])|(?=[)\]]|$)))[)\]]?"
)
_COMMENTS = ("c", "ci", "cb", "comment", "comment_italic", "comment_box", "highlight")
#: The tags around chords and lines in the source of a tablature site's page.
_MARKUP = re.compile(r"\[/?(?:ch|tab)\]")
_HEADING = re.compile(r"\[[^\[\]|]{0,40}\](?=[\s:|]|$):?|[^\W\d][\w '()-]{0,30}:(?=\s|$)")
_LETTER = re.compile(r"[(\[]?(?:[A-H]|[IV]{1,3}|[1-9])[)\]]?")
_INLINE = re.compile(r"\[(?!\*)([^\[\]]{1,80})\]")
_INLINE_ROUND = re.compile(r"\(([A-H][^()\s]{0,20})\)")
_COMMENT = re.compile(r"(?<!\S)\((?![A-H]|N\.?C|[IV]+\b)[^\W\d][^()|]{2,60}\)")
#: A verse's number, or a rehearsal mark such as *A.
_LABEL = re.compile(r"^(?:[0-9]{1,2}[.)](?= +[A-H])|\*[A-H](?= ))")
#: What stands before the first barline and is no bar: a time, a bar's number, or a label.
_MARGIN = re.compile(r"^(?:[0-9][0-9.e-]{0,24}\)?(?=[\s|]))?(?:[^|]{0,60},\s*(?=\|))?")
#: Comments that follow the last barline, after a comma.
_TRAILER = re.compile(r"(\|(?: ?x[0-9]{1,4})?),[^|]{0,200}$")
_GAP = re.compile(r"\t|\s{2}")
#: A comment, a field, a header that lists letters, a fingering, or a string of tablature.
_OTHER = re.compile(
    r"#(?![1-7IViv])|//|[\w ]{1,30}=|(?i:[\w ]{0,12}\btuning\b)"
    rf"|(?i:(?!{SECTION.pattern[4:]} ?chords)[\w ]{{0,12}}"
    r"\b(?:chords|form|structure|order|strum\w*|scale|notes)\b[\w ]{0,12}:[^|]*$)"
    r"|\S{1,12}:?\s+(?:[-=]\s+)?[(\[]?"
    r"(?=[^xX0]{0,11}[xX0]|[1-9-]{6})[xX0-9](?:[- ]?[xX0-9]){5}[)\]]?(?:\s|$)"
    r"|(?![A-G][#b]?-+\s+[A-G])[A-Ha-h]?[#b]? ?[|:]{0,2}"
    r"(?=(?:[^-\s]*+-){3})[-0-9hpbrstvx/\\~^()|.*:]+(?:\s|$)"
)
#: What was surely meant as a chord, whether or not it is one.
_CHORD_LIKE = re.compile(r"[A-H]\S{0,20}[0-9#♯♭/]\S{0,20}")
#: These read as chords, but are far more often sung.
_SUNG = frozenset(["ah", "eh", "do", "go", "ho", "as", "es", "dis", "des", "bis"])
_SUNG_LINE = re.compile(
    r"[Aa](?:[ -]+a)+|[Hh]m(?:[ ,-]+hm)+" r"|(?:(?:Am|As|Do) I|I (?:am|do|go))[ a-z.?!]*"
)
#: The article in a comment, as in "ring for a while".
_ARTICLE = re.compile(r"(?<=[a-z]{2}) a(?= [a-z]{3})")
#: These are chords in a line of chords, and words in a line of lyrics.
_AMBIGUOUS = frozenset(["A", "Am", "E", "I", "La", "Mi", "Si"])


def barline_of(system: System) -> re.Pattern[str]:
    return _NASHVILLE_BARLINE if system is System.NASHVILLE else _BARLINE


@lru_cache(maxsize=4096)
def chord_words(text: str, system: System) -> tuple[str, ...]:
    """The words of a line, without its barlines and its count of repeats."""
    if times := TIMES.search(text, max(len(text) - 9, 0)):
        text = text[: times.start()]
    return words(barline_of(system).sub(" ", text).replace("~", " "))


def is_chord_like(word: str) -> bool:
    return bool(_CHORD_LIKE.fullmatch(word) and not SECTION.match(word))


def classify(texts: Sequence[str], system: System) -> Iterator[Line]:
    """What each line that isn't blank holds. A heading and its chords come one after the other."""
    filled = [
        (n, line) for n, text in enumerate(texts, 1) if (line := _MARKUP.sub("", text).strip())
    ]
    notation, until, in_grid = Notation(system), "", False
    for (number, line), (_, following) in pairwise([*filled, (0, "")]):
        position = 0
        while found := _DIRECTIVE.match(line, position):
            name, position = found[1].lower(), found.end()
            if foreign := _FOREIGN.fullmatch(name):
                until = f"end_of_{foreign[1]}"
            elif name == until:
                until = ""
            elif name in ("sog", "start_of_grid", "eog", "end_of_grid"):
                in_grid = name.startswith("s")
            elif name in _COMMENTS and (jump := _JUMP.search(found[2].strip())):
                yield Line(number, Kind.JUMP, jump[0])
            yield Line(number, Kind.FIELD, found[2].strip(" :"), name)
        line = line[position:]
        if (jump := _JUMP.search(line)) and not (until or _FIELD.fullmatch(line)):
            yield Line(number, Kind.JUMP, jump[0])
            line = _JUMP.sub("", line).strip()
        if in_grid and "|" in line:  # A grid's margins hold labels and comments.
            first, last = line.index("|"), line.rindex("|") + 1
            times = TIMES.search(line[last:])
            line = line[first:last].replace("|.", "|") + (f" {times[0]}" if times else "")
        if line and not until:
            for kind, text, name in _classify(line, following, notation):
                yield Line(number, kind, text, name)


def _classify(line: str, following: str, notation: Notation) -> Iterator[tuple[Kind, str, str]]:
    if (
        line.endswith(" |")
        and "," not in line
        and all(map(chord, chord_words(line, notation.system)))
    ):
        yield Kind.CHORDS, line, ""  # the commonest case
        return
    if (field := _FIELD.fullmatch(line)) and not _inline_chords(line, notation):
        name = field[1].lower().replace(" ", "")
        # K: and M: may also be the initial of a singer, or a section's letter.
        if name not in "km" or len(field[2].split()) < 2 or not _is_chords(field[2], notation):
            yield Kind.FIELD, field[2].strip(), name
            return
    if repeat := _REPEAT_SECTION.match(line):
        yield Kind.FIELD, line[repeat.start(1) :], "repeat"
        return
    if _OTHER.match(line):
        yield Kind.TEXT, line, ""
        return
    if _LETTER.fullmatch(line):  # a section's name, or a chord over the next line's words
        above_chords = _is_chords(following, notation) and (line[0] == "[" or "|" in following)
        is_chord = not above_chords and bool(chord(line.strip("[]"), notation))
        yield Kind.CHORDS if is_chord else Kind.HEADING, line.strip("[]"), ""
        return
    if heading := _HEADING.match(line) or SECTION.match(line):
        name, rest = heading[0], line[heading.end() :].strip()
        is_chord = name.endswith("]") and bool(_inline_chords(name, notation))
        if not is_chord or (
            _LETTER.fullmatch(name) and "[" not in rest and _is_chords(rest, notation)
        ):
            times = TIMES.fullmatch(rest)
            yield Kind.HEADING, name.strip("[]:") + (f" {rest}" if times else ""), ""
            if not (line := "" if times else rest):
                return
    if text := _inline_chords(line, notation) or _chords_in(line, notation):
        yield Kind.CHORDS, text, ""
    else:
        yield Kind.UNCLEAR if _is_unclear(line, notation) else Kind.TEXT, line, ""


def _inline_chords(line: str, notation: Notation) -> str:
    """The chords that stand in brackets among a line's lyrics."""
    inline = [text for text in _INLINE.findall(line) if not SECTION.match(text)] * ("[" in line)
    if not any(
        is_chord_like(text) or _is_chords(text, notation, bracketed=True) for text in inline
    ):
        return ""
    if _is_chords(bare := _INLINE.sub(r" \1 ", line).strip(), notation) and "|" in bare:
        return bare
    # Brackets that hold no chords, such as [add 9], become one word.
    kept = (t if _is_chords(t, notation, bracketed=True) else t.replace(" ", "") for t in inline)
    times = TIMES.search(line)
    return " ".join(kept) + (f" {times[0]}" if times and times[0][0] != "[" else "")


def _chords_in(line: str, notation: Notation) -> str:
    """The chords of a line that has no square brackets, if it has any."""
    line = _LABEL.sub("", _COMMENT.sub("", line)).strip()
    if "|" in line and notation.system is not System.NASHVILLE:
        line = _TRAILER.sub(r"\1", _MARGIN.sub("", line, count=1)).strip()
    if _is_chords(line, notation):
        return _ARTICLE.sub("", line)
    if (bracketed := _INLINE_ROUND.findall(line)) and all(chord(w, notation) for w in bracketed):
        return " ".join(bracketed)
    for gap in [*_GAP.finditer(line)][:8]:  # Songbooks also put the chords after the lyrics.
        after = chord_words(line[gap.end() :], notation.system)
        if len(after) > 1 and all(chord(word, notation) for word in after):
            return line[gap.end() :] if _is_chords(line[gap.end() :], notation) else ""
    return ""


@lru_cache(maxsize=4096)
def _is_chords(line: str, notation: Notation, *, bracketed: bool = False) -> bool:
    """Whether a line is meant as chords. In brackets, even words such as Do and Ah are."""
    every = chord_words(line, notation.system)
    found = [w for w in every if not (is_hold(w) or w in REPEAT_BAR or w in REPEAT_TWO_BARS)]
    chords = [w for w in found if chord(w, notation) or chord(without_marks(w), notation)]
    if barline_of(notation.system).search(line):
        return bool(chords) or all(map(METER.fullmatch, found))
    if _SUNG_LINE.fullmatch(line):
        return False
    if not found:
        return "%" in every
    if len(chords) < len(found):
        return _is_mostly_chords(line, found, [word for word in chords if not _is_sung(word)])
    is_solfege = notation.system is System.SOLFEGE and "Do" in chords
    return bool(chords) and (bracketed or is_solfege or not all(map(_is_sung, chords)))


def _is_mostly_chords(line: str, found: Sequence[str], chords: Sequence[str]) -> bool:
    """Whether a line with these words, of which some are chords, is chords with comments."""
    meant = len(chords) + sum(is_chord_like(word) for word in found if word not in chords)
    capitals = [word for word in chords if word[0].isupper()]
    sure = [word for word in capitals if without_marks(word) not in _AMBIGUOUS]
    if meant == len(found) or meant >= 3 * (len(found) - meant):
        return bool(chords)
    if not sure:
        return len({*capitals} - {"I"}) > 1 and 2 * meant > len(found)
    if 2 * meant > len(found) or (2 * len(capitals) == len(found) and len(capitals) > 1):
        return True
    return found[0] in capitals and (len(found) == 2 or bool(_GAP.match(line, len(found[0]))))


def _is_sung(word: str) -> bool:
    return without_marks(word).lower() in _SUNG


def _is_unclear(line: str, notation: Notation) -> bool:
    if _SUNG_LINE.fullmatch(line):
        return False
    found = chord_words(line, notation.system)
    capitals = [word for word in found if word[0] in "ABCDEFGH" and not _is_sung(word)]
    chords = [word for word in capitals if chord(word, notation)]
    sure = [word for word in chords if word not in _AMBIGUOUS]
    odd = [word for word in capitals if is_chord_like(word)]
    numerals = [word for word in found if chord(word, Notation(System.ROMAN)) and not chord(word)]
    return bool(
        (sure and (len(chords) > 1 or found[0] in sure))
        or (odd and (found[0] in odd or len(odd) > 1))
        or (len({*numerals}) > 1 and 2 * len(numerals) > len(found))
        or (line.count("|") > 1 and any(map(str.isalnum, found)))
        or re.search(r"\w\[[^*\]]|\]\w", line)
    )
