"""Finding the tunes in an ABC file, among its comments and free text."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from motivic.errors import ReadError
from motivic.formats.abc.fields import read_text
from motivic.formats.abc.tokens import has_barline, is_prose, tokenize
from motivic.io.text import decode

MAX_LINES = 1_000_000
UTF8_DIRECTIVE = "%%abc-charset utf-8"
_FIELD = re.compile(r"(?![A-Ga-gxzZ]:[|:])([A-Za-z+]|[KLMQTVX](?= +:)) *:((?:[^%\\]|\\.?)*+)")
#: The two halves of a note or chord that e-mail has broken at the end of a line of music.
_NOTE_HEAD = re.compile(r"(?:[A-Ga-gz][,'0-9/]*\]?|\[)$")
_NOTE_TAIL = re.compile(r"(?:[\^_=A-Ga-g,'0-9/]*+\]|[0-9/])[0-9/]*+(?=.*\|)")


class Line(NamedTuple):
    """A line of the file. A directive, `%%...`, counts as an `I:` field."""

    number: int
    text: str
    #: The field's letter. Empty for music and free text.
    name: str = ""
    value: str = ""


@dataclass(slots=True)
class Entry:
    """One tune's lines, and those of the file header that they inherit."""

    header: list[Line]
    lines: list[Line] = field(default_factory=list)

    def first(self, name: str) -> str:
        """The first value that the tune, or else the file header, gives a field."""
        lines = self.lines + self.header
        return next((line.value for line in lines if line.name == name and line.value), "")

    @property
    def title(self) -> str:
        return read_text(self.first("T"))


def find_tunes(data: bytes) -> list[Entry]:
    """Every tune in a file. One starts at `X:`, or where that is left out, at a new header."""
    blocks: list[list[Line]] = [[]]
    has_key = after_gap = False
    lines = _lines(decode(data))
    for index, line in enumerate(lines):
        if line.name == "X" or (has_key and after_gap and _starts_header(lines, index)):
            blocks.append([])
            has_key = False
        blocks[-1].append(line)
        has_key |= line.name == "K"
        after_gap = not line.text and not lines[index - 1].name

    header: list[Line] = []
    if not _is_tune(blocks[0], alone=len(blocks) == 1):
        header = list({_setting(line): line for line in blocks.pop(0) if line.name}.values())[-99:]
    if not blocks:
        raise ReadError("not an ABC tune: it has no K: line followed by notes")
    return [Entry(header, block) for block in blocks]


def _setting(line: Line) -> tuple[str, ...]:
    """What a line of the file header sets, so that only the last of each kind is kept."""
    return (line.name, *line.value.split()[: 2 * (line.name in "IUV")])


def _lines(text: str) -> list[Line]:
    lines = []
    in_text_block = False
    raw_lines = re.split(r"\r{0,2}\n|[\r\v\u2028\u2029]", text, maxsplit=MAX_LINES)
    if len(raw_lines) > MAX_LINES:
        raise ReadError(f"the file has more than the limit of {MAX_LINES:,} lines: split it")
    for number, raw in enumerate(raw_lines, 1):
        line = raw.strip().lstrip("\ufeff")
        if line.startswith(("%%begin", "%%end")):
            in_text_block = line.startswith("%%begin")
        elif in_text_block:
            continue
        elif line.startswith("%%"):
            lines.append(Line(number, line, "I", line[2:].partition("%")[0].strip()))
        elif match := _FIELD.match(line):
            name = match[1].upper() if match[1] in "klqtx" else match[1]
            if name == "m" and "=" not in match[2]:  # A meter in lower case, and no macro.
                name = "M"
            lines.append(Line(number, line, name, match[2].strip()))
        elif not line.startswith("%"):
            if (tail := _NOTE_TAIL.match(line)) and lines and _ends_in_note(lines[-1]):
                lines[-1] = lines[-1]._replace(text=lines[-1].text + tail[0])
                line = line[tail.end() :].lstrip()
            lines.append(Line(number, line))
    return lines


def _ends_in_note(line: Line) -> bool:
    return not line.name and "%" not in line.text and bool(_NOTE_HEAD.search(line.text[-20:]))


def _starts_header(lines: list[Line], index: int) -> bool:
    """Whether the run of fields from here has both a title and a key."""
    names = set()
    for line in lines[index : index + 30]:
        if not line.name:
            break
        names.add(line.name)
    return {"T", "K"} <= names


def _is_tune(lines: list[Line], *, alone: bool) -> bool:
    """Whether lines without an `X:` are music, and neither a file header nor some other text."""
    names = {line.name for line in lines}
    if "K" in names and alone:
        return True
    others = [tokenize(line.text) for line in lines if line.text and not line.name]
    music = [
        has_barline(tokens)
        and not is_prose(tokens)
        and any(token.lastgroup == "note" for token in tokens)
        and not any(token.lastgroup == "stray" for token in tokens)
        for tokens in others
    ]
    if "K" in names or (alone and names & {"L", "M"}):
        return any(music)
    return alone and bool(music) and all(music)
