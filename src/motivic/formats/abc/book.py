"""Finding the tunes in an ABC file, among its comments and free text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import NamedTuple

from motivic.errors import ReadError
from motivic.formats.abc.fields import read_credit, read_text
from motivic.formats.abc.tokens import has_barline, is_prose, tokenize
from motivic.io.text import encoding_of

MAX_LINES = 1_000_000
UTF8_DIRECTIVE = "%%abc-charset utf-8"
#: Marks the voice that Motivic wrote as the melody, so that the file reads back with that one.
MELODY_DIRECTIVE = "motivic:melody"
LINE_END = re.compile(r"(\r{0,2}\n|[\r\v\u2028\u2029])")
_FIELD = re.compile(r"(?![A-Ga-gxzZ]:[|:])([A-Za-z+]|[KLMQTVX](?= +:)) *:((?:[^%\\]|\\.?)*+)")
#: The two halves of a note or chord that e-mail has broken at the end of a line of music.
_NOTE_HEAD = re.compile(r"(?:[A-Ga-gz][,'0-9/]*\]?|\[)$")
_NOTE_TAIL = re.compile(r"(?:[\^_=A-Ga-g,'0-9/]*+\]|[0-9/])[0-9/]*+(?=.*\|)")
_CHARSET = re.compile(rb"(?i)abc-charset +(iso-8859-(?:10|[2-9])|windows-125[0-8]|koi8-r)\b")
_QUOTED_KEY = re.compile(r"(?:^|[\r\n])[ \t]{0,8}>[> \t]{0,40}K:")
#: Music up to a barline, where words or the next tune follow on the same line.
_MUSIC_BEFORE_FIELD = re.compile(
    r'(?:[^"%|]++|"[^"]*+"|\|)+?(?<=\|)[^"%|:]{0,60}?:?\]? +(?=[wW]:|X: *[0-9]+$)'
)
#: Invisible characters, and the rest of `=3D`, which is how e-mail writes a natural sign.
_DAMAGE = re.compile("[\0\u200b\ufeff\x1a]|(?<==)3D")


class Line(NamedTuple):
    """A line of the file. A directive, `%%...`, counts as an `I:` field."""

    number: int
    text: str
    #: Where it stands in the file's text. That stretch is longer than `text` if it was repaired.
    start: int
    stop: int
    #: The field's letter. Empty for music and free text.
    name: str = ""
    #: The field's value, with that of any `+:` lines after it.
    value: str = ""

    @property
    def value_span(self) -> tuple[int, int]:
        """Where a field's value stands in the file's text, as far as it is on this line."""
        if not (match := _FIELD.match(self.text)):
            return self.start + len("%%"), self.stop
        start = self.start + match.end(2) - len(match[2].lstrip())
        return start, start + len(match[2].strip())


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

    @property
    def credits(self) -> tuple[tuple[str, str], ...]:
        """The tune's own credits, and the file header's in any other role."""
        own, shared = (
            [credit for line in lines if line.name and (credit := read_credit(*line[-2:]))]
            for lines in (self.lines, self.header)
        )
        roles = {role for role, _ in own}
        return tuple(dict.fromkeys(own + [each for each in shared if each[0] not in roles]))


def codec_of(data: bytes) -> str:
    """A file's encoding. One that it declares counts unless the file was saved again as Unicode."""
    found, declared = encoding_of(data), _CHARSET.search(data)
    return declared[1].decode() if declared and not found.startswith("utf") else found


def find_tunes(data: bytes | str) -> list[Entry]:
    """Every tune in a file. One starts at `X:`, or where that is left out, at a new header."""
    blocks: list[list[Line]] = [[]]
    has_key = after_gap = False
    lines = read_lines(data if isinstance(data, str) else data.decode(codec_of(data), "replace"))
    for index, line in enumerate(lines):
        if line.name == "X" or (has_key and after_gap and _starts_header(lines, index)):
            blocks.append([])
            has_key = False
        blocks[-1].append(line)
        has_key |= line.name == "K"
        after_gap = not line.text and lines[index - 1].name in ("", "w", "W")

    header: list[Line] = []
    if not _is_tune(blocks[0], alone=len(blocks) == 1):
        header = list({_setting(line): line for line in blocks.pop(0) if line.name}.values())[-99:]
    if not blocks:
        raise ReadError("not an ABC tune: it has no K: line followed by notes")
    return [Entry(header, block) for block in blocks]


def _setting(line: Line) -> tuple[str, ...]:
    """What a line of the file header sets, so that only the last of each kind is kept."""
    return (line.name, *line.value.split()[: 2 * (line.name in "IUV")])


def read_lines(text: str, start: int = 0, stop: int | None = None) -> list[Line]:
    """The fields, music and free text of a file, or of a stretch of it."""
    lines: list[Line] = []
    continuations: dict[int, list[str]] = {}
    latest_field, in_text_block = -1, False
    for number, content, begin in _physical_lines(text[start:stop], start):
        place = number, content, begin, begin + len(content)
        if content.startswith(("%%begin", "%%end")):
            in_text_block = content.startswith("%%begin")
        elif in_text_block:
            continue
        elif content.startswith("%%"):
            lines.append(Line(*place, "I", content[2:].partition("%")[0].strip()))
        elif match := _FIELD.match(content):
            lines.append(line := Line(*place, *_name_and_value(match)))
            if line.name != "+":
                latest_field = -1 if line.name in "ws" else len(lines) - 1
            elif latest_field >= 0:
                continuations.setdefault(latest_field, []).append(line.value)
        elif not content:
            lines.append(Line(*place))
        elif not content.startswith("%"):
            _add_music(lines, Line(*place))
            latest_field = -1
    for index, values in continuations.items():
        lines[index] = lines[index]._replace(value=" ".join([lines[index].value, *values]).strip())
    return lines


def _physical_lines(text: str, position: int) -> Iterator[tuple[int, str, int]]:
    """Each line's number, text and start, without space around it or an e-mail's `>` before it."""
    pieces = LINE_END.split(text, maxsplit=MAX_LINES)
    if len(pieces) > 2 * MAX_LINES:
        raise ReadError(f"the file has more than the limit of {MAX_LINES:,} lines: split it")
    margin = "\ufeff" + "> \t" * bool(">" in text and _QUOTED_KEY.search(text))
    for number, (raw, ending) in enumerate(zip_longest(pieces[::2], pieces[1::2]), 1):
        line = raw.lstrip().lstrip(margin)
        yield number, line.rstrip(), position + len(raw) - len(line)
        position += len(raw) + len(ending or "")


def _name_and_value(match: re.Match[str]) -> tuple[str, str]:
    name = match[1].upper() if match[1] in "klqtx" else match[1]
    if name == "m" and "=" not in match[2]:  # A meter in lower case, and no macro.
        name = "M"
    return name, match[2].strip()


def _add_music(lines: list[Line], line: Line) -> None:
    """Add a line of music or free text, repairing line breaks that were added or lost."""
    text = line.text
    if (tail := _NOTE_TAIL.match(text)) and lines and _ends_in_note(lines[-1]):
        lines[-1] = lines[-1]._replace(text=lines[-1].text + tail[0], stop=line.start + tail.end())
        text = text[tail.end() :].lstrip()
    start, run_on = line.stop - len(text), None
    music = _MUSIC_BEFORE_FIELD.match(text) if ":" in text else None
    if music and (match := _FIELD.match(rest := text[music.end() :])):
        run_on = Line(line.number, rest, start + music.end(), line.stop, *_name_and_value(match))
        text = music[0].rstrip()
    lines.append(Line(line.number, _DAMAGE.sub("", text), start, start + len(text)))
    if run_on:
        lines.append(run_on)


def _ends_in_note(line: Line) -> bool:
    return not line.name and "%" not in line.text and bool(_NOTE_HEAD.search(line.text[-20:]))


def _starts_header(lines: list[Line], index: int) -> bool:
    """Whether the run of fields from here has both a title and a key."""
    names = set()
    for line in lines[index : index + 30]:
        if line.name in ("", "X"):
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
