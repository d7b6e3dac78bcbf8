"""The symbols on a line of ABC music, and telling such a line from prose."""

import re
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise

from motivic.errors import ReadError
from motivic.io.text import quoted

Token = re.Match[str]

_ACCIDENTAL = r"(?:\^\^|__|[\^_](?:[0-9]{0,3}/[0-9]{0,3})?|=)"
_LENGTH = r"[0-9]*+(?:/[0-9]*+)*+"
_TURNS = r"[0-9]++(?:[,-][0-9]++)*+"
_TOKEN = re.compile(
    rf"""
    (?P<note>(?P<accidental>{_ACCIDENTAL})?(?P<letter>[A-Ga-g])(?P<octave>[,']*+)
        (?P<length>{_LENGTH})(?P<late_octave>[,']*+))
    |(?P<space>[\s`\\$]++|y[0-9./]*+|=(?:20)?$)  # E-mail leaves "=" at line ends.
    |(?P<field>\[(?P<name>[A-Za-z]):(?!\|)(?P<value>[^\[\]]*+)\])
    |(?P<ending>(?:\[[ ]?|^(?=[1-4]\D))(?P<turns>{_TURNS})\.?)
    |(?P<named_ending>\[(?P<label>"[^"]*+")(?![^\s|\[\]]{{1,40}}\]))
    |(?P<bar>(?P<line>:*+(?:\[?\|\]?(?:[ ]?:++(?!\|))?)++|::++|:\]|\[\])
        (?:(?P<bar_turns>{_TURNS})\.?)?)
    |(?P<rest>[zx](?P<rest_length>{_LENGTH}))
    |(?P<bars_rest>[ZX](?P<count>[0-9]*+))
    |(?P<text>"(?:[^"\\]|\\.)*+")
    |(?P<old_chord>\+(?!f+\+)(?P<members>(?:[\^_=]*+[A-Ga-g][,'0-9/]*+[ ]?){{2,12}})\+)
    |(?P<decoration>![^!|\[\]]{{1,40}}!|\+[^+|\s]{{1,40}}\+|tr(?=[\^_=A-Ga-g]))
    |(?P<grace>\{{[^{{}}]*+\}})
    |(?P<tuplet>\((?P<p>[0-9]++)(?::(?P<q>[0-9]*+)(?::(?P<r>[0-9]*+))?)?)
    |(?P<chord_start>\[)
    |(?P<chord_end>\](?P<chord_length>{_LENGTH}))
    |(?P<broken>>{{1,3}}|<{{1,3}})
    |(?P<tie>\.?-)
    |(?P<bar_repeat>(?<![^|\s:\]"])//?(?=\s*+:*+\|))
    |(?P<overlay>&)
    |(?P<shorthand>[H-Wh-w~])
    |(?P<ignored>\.\((?![0-9])|[().!*;?@:])
    |(?P<stray>.)
    """,
    re.VERBOSE,
)
#: What word processors and other keyboards put in place of ABC's own characters.
_TYPED = str.maketrans("’\u2018\u2032–—\u2010¦", "'''---|")
_CURLY_QUOTES = str.maketrans("“”„", '"""')
_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*+"?|\\%|(%)')
_KNOWN_SHORTHANDS = "~HJLMOPRSTuv"


def without_comment(line: str) -> str:
    """A line of music up to the first `%` outside quotes."""
    return next((line[: m.start()] for m in _QUOTED.finditer(line) if m[1]), line)


def tokenize(line: str) -> list[Token]:
    """The symbols of a line. Each one's `lastgroup` is its kind."""
    tokens = []
    if '"' not in line:
        line = line.translate(_CURLY_QUOTES)
    for token in _TOKEN.finditer(without_comment(line.translate(_TYPED))):
        if token.lastgroup != "space":
            tokens.append(token)
        if token[0] == '"':  # Never closed, so the rest of the line is its text.
            break
    return tokens


def notes_in(token: Token) -> list[Token]:
    """The notes between the brackets of a group of grace notes or an old `+CEG+` chord."""
    inner = _TOKEN.finditer(token.string, token.start() + 1, token.end() - 1)
    return [each for each in inner if each.lastgroup == "note"]


def has_barline(tokens: list[Token]) -> bool:
    """Whether a line has a barline, or runs on with a backslash into one that will."""
    runs_on = bool(tokens) and tokens[0].string.rstrip().endswith("\\")
    return runs_on or any(token.lastgroup == "bar" for token in tokens)


def is_prose(tokens: list[Token], defined: str = "") -> bool:
    """Whether a line has too many letters that music does not use, but for those `defined`."""
    letters = [t for t in tokens if t.lastgroup in ("shorthand", "stray") and t[0].isalpha()]
    foreign = [token for token in letters if token[0] not in _KNOWN_SHORTHANDS + defined]
    notes = sum(token.lastgroup in ("note", "rest", "bars_rest") for token in tokens)
    if has_barline(tokens):  # Decorations stand one to a note, where words run on.
        in_words = sum(a.end() == b.start() for a, b in pairwise(foreign))
        return len(foreign) > max(notes, 1) or 8 * in_words > max(notes, 8)
    return 8 * len(foreign) > notes or not (notes or any(t.lastgroup != "stray" for t in tokens))


def number(digits: str) -> int:
    """A count or length, which is never zero and never huge."""
    if len(digits) > 24 or not int(digits):
        raise ReadError(f"{quoted(digits)} is not a usable length or count")
    return int(digits)


@lru_cache(maxsize=256)
def multiplier(length: str) -> Fraction:
    """The value of a length such as `3`, `3/2`, `/` or `//`."""
    numerator, *divisors = length.split("/")
    if len(divisors) > 8:
        raise ReadError(f"{quoted(length)} is not a usable length")
    value = Fraction(number(numerator or "1"))
    for divisor in divisors:
        value /= number(divisor or "2")
    return value


def is_leftover(token: Token) -> bool:
    """Whether a stray sign ends its line, after a barline, where no note can depend on it."""
    before, after = token.string[: token.start()][-9:], token.string[token.end() :][:9]
    return before.rstrip().endswith(("|", "|]")) and not after.strip()


def refuse_stray(token: Token) -> None:
    """Stop at a character that could mean the notes around it are misread."""
    symbol, excerpt = token[0], quoted(token.string[max(token.start() - 4, 0) :].strip())
    if symbol in '"{':
        raise ReadError(f"the {symbol} in {excerpt} is never closed")
    if symbol in "#♯♭":
        raise ReadError(f"{symbol} in {excerpt} is not ABC: write ^F for F sharp, _B for B flat")
    if symbol not in "+,'}/":
        raise ReadError(f"{symbol!r} in {excerpt} is not part of any note")
