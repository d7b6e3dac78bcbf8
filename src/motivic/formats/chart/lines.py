"""Tells the chords of a text chart from its lyrics, headings, remarks and tablature."""

import re
from functools import lru_cache

from motivic.errors import RequestError
from motivic.music import Chord

BARLINE = re.compile(r"(:?\[?[|│‖]{1,4}\]?:?)(?:\[?([1-9])\.?(?![0-9/xX]))?")
TIMES = re.compile(r"(?<![\w#])[(\[]?(?:[xX×] ?([0-9]{1,4})|([0-9]{1,4})[xX×])[)\]]?$")
AGAIN = ("%", "𝄎")

#: A word. It holds spaces or commas only between brackets, as in C7(b9, #11).
_WORD = re.compile(r"(?:\([#b♭♯+*0-9a-z ,-]{1,30}\)|[^\s,;\u200b-\u200f\u2060\ufeff])+")
#: Dashes or an arrow between chords, as in C-G-Am. That of C-7 or C-/G is neither.
_LINK = re.compile(r"(?:->|[-–—→>]{1,40})(?=[A-G])|->|→")
_HOLDS = frozenset("./-–—_>")
#: What was surely meant as a chord, whether or not it is one.
_MEANT = re.compile(r"[A-H]\S{0,20}[0-9#♯♭/]\S{0,20}|H(m|dim|sus)?")
#: These read as chords, but are far more often sung.
_SUNG = ("Ah", "Eh", "Do", "Go")

_SECTION = re.compile(
    r"(?i)(?:intro|verse|(?:pre-? ?)?chorus|refrain|bridge|solo|interlude|instrumental|riff|tag"
    r"|coda|ending|outro)\b(?: ?[0-9]{1,2}\b)?(?: ?\([^()]{0,20}\))? ?:?"
)
_HEADING = re.compile(r"\[[^\[\]|]{0,40}\](?=[\s:|]|$):?|[^\W\d][\w '()-]{0,30}:(?=\s|$)")
_LETTER = re.compile(r"[(\[]?[A-G][)\]]?")
_INLINE = re.compile(r"\[(?!\*)([^\[\]|]{1,40})\]")
_REMARK = re.compile(r"(?<!\S)\((?![A-G]|N\.?C)[^\W\d][^()|]{2,60}\)")
#: A comment, a field, a header that lists letters, a fingering, or a string of tablature.
_OTHER = re.compile(
    r"[#{]|//|[\w ]{1,30}="
    r"|(?i:[\w ]{0,12}\b(?:tuning|chords|form|structure|order|strum\w*|scale|notes)\b"
    r"[\w ]{0,12}:[^|]*$)"
    r"|\S{1,12}:?\s+[(\[]?[xX0-9](?:[- ]?[xX0-9]){5}[)\]]?(?:\s|$)"
    r"|[A-Ga-g]?[#b]? ?[|:]{0,2}(?=(?:[^-\s]*+-){3})[-0-9hpbrstvx/\\~^()|.*:]+(?:\s|$)"
)


def music_in(line: str, following: str) -> str:
    """The chords and barlines of a line, given the next that isn't blank. It may hold none."""
    if _OTHER.match(line):
        return ""
    if _LETTER.fullmatch(line):  # a section's name, or a chord over the next line's words
        names_section = _is_music(following) and (line[0] == "[" or BARLINE.search(following))
        return "" if names_section else line.strip("[]")
    if heading := _HEADING.match(line) or _SECTION.match(line):
        name, rest = heading[0], line[heading.end() :]
        is_chord = name.endswith("]") and _is_meant(name[1:-1])
        if not is_chord or (_LETTER.fullmatch(name) and _is_music(rest)):
            line = rest
    if any(map(_is_meant, inline := _INLINE.findall(line))):
        return " ".join(inline)
    line = _REMARK.sub("", line).strip()
    if BARLINE.search(line):  # A bar's number may stand before the first.
        line = re.sub(r"^[0-9]{1,5}[.)]?(?=[\s|])", "", line)
    else:  # So may times, as in a .lab file.
        line = re.sub(r"^(?:[0-9.]{1,24}\s+){1,2}", "", line)
    return line if _is_music(line) else ""


@lru_cache(maxsize=8192)
def words(text: str) -> tuple[str, ...]:
    return tuple(word for joined in _WORD.findall(text) for word in _LINK.split(joined) if word)


def is_hold(word: str) -> bool:
    return _HOLDS.issuperset(word)


@lru_cache(maxsize=4096)
def chord(word: str) -> Chord:
    """A chord, which may be in brackets, as an optional one is, or have a footnote's star."""
    word = word.rstrip("*") or word
    return Chord.parse(word[1:-1] if word.startswith("(") and word.endswith(")") else word)


def _is_music(line: str) -> bool:
    """Whether most of a line's words are meant as chords. Between barlines, one is enough."""
    if (first := line.partition(" ")[0])[:1].isupper() and " |" in line and _is_chord(first):
        return True
    found = [w for w in words(BARLINE.sub(" ", TIMES.sub("", line))) if not is_hold(w)]
    if BARLINE.search(line):
        return not found or any(_is_chord(word) or word in AGAIN for word in found)
    found = [word for word in found if word not in AGAIN]
    meant = [w for w in found if _is_meant(w) and not w[0].islower() and w not in _SUNG]
    return 2 * len(meant) > len(found) and any(map(_is_chord, meant))


def _is_meant(word: str) -> bool:
    return _is_chord(word) or bool(_MEANT.fullmatch(word) and not _SECTION.match(word))


@lru_cache(maxsize=4096)
def _is_chord(word: str) -> bool:
    try:
        chord(word)
    except RequestError:
        return False
    return True
