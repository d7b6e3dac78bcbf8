"""The values of ABC's fields: keys, meters, tempos, part orders and text."""

import html
import re
import unicodedata
from dataclasses import dataclass, field
from fractions import Fraction

from motivic.errors import ReadError
from motivic.formats.notation.measures import written_meter
from motivic.formats.notation.repeats import check_played
from motivic.io.text import one_line, quoted
from motivic.music import Key, Meter
from motivic.music.key import MODE_WORDS, MODES
from motivic.music.note import Spelling

ACCIDENTALS = {"__": -2, "_": -1, "=": 0, "^": 1, "^^": 2}

_PROPERTY = re.compile(r'\b([A-Za-z]{1,12})=("[^"]*+"|[^\s"]++)')
_KEY_PROPERTY = re.compile(r"\b[a-z]{4,12}=\S++|\b[mt]=\S++")
_CLEF = re.compile(
    r"(?<!\S)(?:clef=)?(treble|bass|alto|tenor|baritone|soprano|mezzo|perc|(?<==)\w{1,12})"
    r"[1-5]?([+-](?:8|15))?(?!\S)",
    re.IGNORECASE,
)
TONIC = re.compile(r"([A-Ga-g][#b♯♭]?)[ -]*+([A-Za-z]*+)(?![A-Za-z]*=[^A-Ga-g])")
_METER_SIGNS = {"C": Meter(), "C|": Meter(2, 2), "¢": Meter(2, 2), "2": Meter(2, 2), "3": Meter(3)}
_FRACTION = r"([0-9]{1,9}) *+/ *+([0-9]{1,9})"


@dataclass(frozen=True, slots=True)
class WrittenKey:
    """A key field: the signature, and the sharps or flats that it gives each letter."""

    fifths: int = 0
    mode: str | None = None
    alters: dict[str, int] = field(default_factory=dict)


def read_key(value: str, current: WrittenKey | None) -> WrittenKey | None:
    """The key after a `K:` field, which may give only a clef, or only extra accidentals."""
    text = without_properties(value).strip()
    if text.lower().startswith("none"):
        key, text = None, text[4:]
    elif text[:2] in ("HP", "Hp"):  # Highland pipes.
        key, text = key_signature(2, "mixolydian"), text[2:]
    elif match := TONIC.match(text):
        word = match[2][:3].lower()
        mode = MODE_WORDS.get(word, "major")
        if word not in ("exp", *MODE_WORDS) and match.start(2) == match.end(1):
            raise ReadError(f"{quoted(value)} is not a key")
        key, text = (
            key_signature(Spelling.parse(match[1]).fifths - MODES[mode], mode),
            text[match.end(1) :],
        )
    elif text and text[0] not in "^_=":
        raise ReadError(f"{quoted(value)} is not a key")
    else:
        key = current
    extra = re.findall(r"(\^\^|__|[\^_=])([A-Ga-g])", text)
    if not extra and "exp" not in text:
        return key
    key = key or WrittenKey()
    alters = {} if "exp" in text else dict(key.alters)
    alters |= {letter.upper(): ACCIDENTALS[sign] for sign, letter in extra}
    fifths = sum(alters.values())
    if key_signature(fifths, None).alters == {k: v for k, v in alters.items() if v}:
        tonic = key.fifths + MODES[key.mode or "major"]
        named = [name for name in MODES if key.mode and Key(fifths, name).tonic.fifths == tonic]
        return WrittenKey(fifths, named[0] if named else None, alters)
    return WrittenKey(key.fifths, key.mode, alters)


def without_properties(value: str) -> str:
    """A `K:` field with spaces in place of its clef and its `name=value` settings."""
    for pattern in (_CLEF, _KEY_PROPERTY):
        value = pattern.sub(lambda match: " " * len(match[0]), value)
    return value


def key_signature(fifths: int, mode: str | None) -> WrittenKey:
    """The key with so many sharps, or flats if negative, and no other accidentals."""
    names = map(Spelling, range(fifths - 1, fifths + 6))
    return WrittenKey(fifths, mode, {name.letter: name.alter for name in names if name.alter})


def read_properties(value: str) -> dict[str, str]:
    """The `name=value` settings of a `K:` or `V:` field, and its clef however that is given."""
    properties = {name.lower(): text.strip('"') for name, text in _PROPERTY.findall(value)}
    if clef := _CLEF.search(re.sub(r'"[^"]*+"', " ", value)):
        properties["clef"] = clef[0].lower().removeprefix("clef=")
    return properties


def read_meter(value: str) -> Meter | None:
    """The meter of an `M:` field. None is free meter."""
    text = "".join(value.split())
    # Old signs such as C3 don't say how long a bar is, so there too the barlines decide.
    if text.lower() in ("", "none", "free") or re.fullmatch(r"C\|?[23]", text):
        return None
    if text.upper() in _METER_SIGNS:
        return _METER_SIGNS[text.upper()]
    terms = re.findall(r"((?:[0-9]{1,4}\+){0,20}[0-9]{1,4})\)?/([0-9]{1,4})", text[:200])
    if "+" not in text:  # Of alternatives, such as 6/8 (3/4), take the first.
        terms = re.findall(_FRACTION, value[:200])[:1]
    meter = written_meter([(sum(map(int, top.split("+"))), int(unit)) for top, unit in terms])
    if meter is None:
        raise ReadError(f"{quoted(value)} is not a meter")
    return meter


def read_unit(value: str) -> Fraction:
    """The length in quarter notes that an `L:` field gives a plain note."""
    match = re.match(_FRACTION, value if "/" in value else f"{value}/1")
    if not match or not int(match[1]) or not int(match[2]):
        raise ReadError(f"{quoted(value)} is not a note length")
    return Fraction(4 * int(match[1]), int(match[2]))


def read_tempo(value: str, meter: Meter | None, unit: Fraction) -> float | None:
    """The quarter notes a minute of a `Q:` field. A bare number counts the meter's beats."""
    beat_text, _, speed = re.sub(r'"[^"]*+"', " ", value[:200]).rpartition("=")
    match = re.match(r"[ a-z.~]*+([0-9]{1,5}(?:\.[0-9]+)?)(?![0-9/])", speed)
    if not match:
        return None
    beat = sum(Fraction(4 * int(a), int(b)) for a, b in re.findall(_FRACTION, beat_text) if int(b))
    if old_form := re.fullmatch(r" *[CL]([1-9]?) *", beat_text):
        beat = unit * int(old_form[1] or 1)
    return float((beat or (meter or Meter()).beats[0]) * Fraction(match[1])) or None


def read_part_order(value: str) -> str:
    """The letters of a `P:` field in playing order: `A(BC)2` is `ABCBC`. Empty if it is prose."""
    if not re.fullmatch(r"[A-Z0-9(). ]{1,500}", value):
        return ""
    groups: list[list[str]] = [[]]
    for symbol in re.findall(r"[0-9]+|[A-Z()]", value):
        if symbol == "(":
            groups.append([])
        elif symbol == ")" and len(groups) > 1:
            closed = "".join(groups.pop())
            groups[-1].append(closed)
        elif symbol.isdigit() and groups[-1]:
            check_played(max(len(groups[-1][-1]), 1) * int(symbol))
            groups[-1][-1] *= int(symbol)
        elif symbol.isalpha():
            groups[-1].append(symbol)
    return "".join(map("".join, groups))


#: The field that gives each credit. A `C:` field may name another role, as in `C:Words: Anon.`
CREDIT_FIELDS = {"C": "composer", "Z": "encoder", "S": "source", "B": "source"}
_ROLES = {
    "lyricist": r"(?:words|lyrics|text|lyricist)(?: by\b:?|:)",
    "composer": r"(?:music|composer)(?: by\b:?|:)",
    "arranger": r"arr\.(?: by\b)?|arranged by\b|(?:arranger|arrangement|setting):",
    "translator": r"translated by\b|translator:",
    "rights": r"(?:abc-)?copyright:|abc-copyright\b|(?=©|\(c\)|copyright\b)",
    "encoder": r"abc-transcription\b",
}
_ROLE = re.compile("|".join(f"(?P<{role}>{words})" for role, words in _ROLES.items()), re.I)


def read_credit(name: str, value: str) -> tuple[str, str] | None:
    """The role and text of a field that credits someone."""
    if name not in CREDIT_FIELDS and not (name == "I" and value.startswith("abc-copyright")):
        return None
    role, text = CREDIT_FIELDS.get(name, ""), read_text(value)
    if role != "source" and (match := _ROLE.match(text)) and match.lastgroup:
        role, text = match.lastgroup, text[match.end() :].strip()
    return (role, text) if text else None


_ACCENTS = dict(
    zip("`'^~\"cuvH", "\u0300\u0301\u0302\u0303\u0308\u0327\u0306\u030c\u030b", strict=True)
)
_LIGATURES = dict(
    zip(["ss", "ae", "AE", "oe", "OE", "aa", "AA", "/o", "/O"], "ßæÆœŒåÅøØ", strict=True)
)
_ESCAPE = re.compile(
    r"\\(?:u(?P<code>[0-9a-fA-F]{4})|(?P<ligature>ss|ae|AE|oe|OE|aa|AA|/[oO])"
    r"|(?P<accent>[`'^~\"cuvH])(?P<letter>[A-Za-z])|(?P<itself>[\\%&\"]))|&#?\w{1,10};"
)


def read_text(value: str) -> str:
    """A title or name, with escapes such as `\\'e` and `&eacute;` resolved."""

    def resolve(escape: re.Match[str]) -> str:
        if escape["code"]:
            return chr(int(escape["code"], 16))
        if escape["accent"]:
            return unicodedata.normalize("NFC", escape["letter"] + _ACCENTS[escape["accent"]])
        return escape["itself"] or _LIGATURES.get(escape["ligature"]) or html.unescape(escape[0])

    return one_line(_ESCAPE.sub(resolve, value))
