"""The words of a chart as chords: letters, German names, solfège, Roman and Nashville numbers."""

import re
from collections.abc import Set
from dataclasses import replace
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

from motivic.errors import RequestError
from motivic.music import Chord, Key
from motivic.music.chord import Tone
from motivic.music.note import Spelling


class System(Enum):
    """How a chart names its roots. Letters are understood in every system."""

    LETTERS = "letters"
    ROMAN = "Roman numerals"
    NASHVILLE = "Nashville numbers"
    SOLFEGE = "solfège"

    __hash__ = object.__hash__  # Enum's own is slow, and this is part of every cache key.


class Notation(NamedTuple):
    """The conventions of one chart."""

    system: System = System.LETTERS
    lower_case_is_minor: bool = False
    #: Whether B means B flat, as it does where B natural is written H.
    b_is_flat: bool = False
    #: The key in which numerals are read.
    key: Key | None = None


#: The signs for "the bar before, again".
REPEAT_BAR = ("%", "𝄎", "./.", "•/•", "x")
REPEAT_TWO_BARS = ("%%", "𝄏")
_HOLDS = frozenset("./-–—_>\\·•")

#: A word. It holds spaces or commas only between brackets, as in C7(b9, #11).
_WORD = re.compile(r"(?:\([#b♭♯+*0-9a-z ,-]{1,30}\)|[^\s,;\u200b-\u200f\u2060\ufeff])+")
#: Dashes or an arrow between chords, as in C-G-Am. That of C-7 or C-/G is neither.
_LINK = re.compile(r"(?:->|[-–—→>]{1,40})(?=[A-HIV]|[iv]{1,3}(?![a-z]))|->|→|-{2,40}$")
#: Dots and slashes that count beats, as in C... or G////, but not those of N.C., D.S. or C/E.
_BEAT_MARKS = re.compile(r"((?:\./\.$|[Nn]\.[Cc]\.?|D\.[CS]\.(?!\.)))|([.·]+|/{2,}|/$|\\+)")
#: A text without any of these has no links or beat marks, which is quicker to find out.
_JOINERS = re.compile(r"[-–—→>.·…\\]|/(?![A-G][#b]?(?:\s|$))")
_STRAY_MARKS = "!?*'\"`’~^<>↓↑:†()[]{}"

_GERMAN_ROOT = re.compile(r"(?<![^/])(?:([A-Ga-g])is|([CDGcdg])es|([AEae])s(?!us)|([Hh])(?!dim))")
_PLAIN_B = re.compile(r"(?<![^/])([Bb])(?![b♭#♯]|[0-9]+$(?<=/b[0-9]))")
_LOWER_CASE_MINOR = re.compile(r"[a-h][#♯b♭]?(?:m(?!a)|-)")
_SYLLABLES = dict(zip(["do", "re", "mi", "fa", "sol", "la", "si"], "CDEFGAB", strict=True))
_SYLLABLE = re.compile(
    r"(?<![^/])(D[oOó]|R[eEé]|M[iI]|F[aAá]|Sol|SOL|L[aAá]|S[iI])"
    r"(?=[#♯b♭]?(?:[-+mM0-9°ø(/]|sus|add|dim|aug|$))"
)
_UNACCENTED = str.maketrans("óéá", "oea")
_NUMERALS = ["i", "ii", "iii", "iv", "v", "vi", "vii"]
_DEGREE = r"[#♯b♭]?(?:VII|VI|V|IV|III|II|I|vii|vi|v|iv|iii|ii|i|[1-7])"
#: A digit may follow the degree only as a chord's 6, 7, 9, 11 or 13, so that 12 is no chord.
_NUMBERED = re.compile(
    rf"(?P<root>{_DEGREE})(?=[679]|1[13]|[^0-9:]|$)(?P<quality>.*?)(?:/(?P<under>{_DEGREE}))?"
)
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹ᵒ", "°123456789°")


@lru_cache(maxsize=8192)
def words(text: str) -> tuple[str, ...]:
    """A text's chords, beat marks and other words. Each dot or slash is a word of its own.

    >>> words("C..G/ N.C. D/F#")
    ('C', '.', '.', 'G', '/', 'N.C.', 'D/F#')
    """
    if not _JOINERS.search(text):
        return tuple(_WORD.findall(text))
    text = " ".join(part for word in _WORD.findall(text) for part in _LINK.split(word))
    found: list[str] = []
    for word in _WORD.findall(text.replace("…", "...")):
        spaced = _BEAT_MARKS.sub(lambda m: f"\0{m[1]}\0" if m[1] else "\0".join(f" {m[2]} "), word)
        for part in filter(None, map(str.strip, spaced.split("\0"))):
            listed = part.count("/") > 1 and not chord(part) and all(map(chord, part.split("/")))
            found += part.split("/") if listed else [part]  # C/G/Am/F is four chords.
    return tuple(found)


@lru_cache(maxsize=4096)
def is_hold(word: str) -> bool:
    """Whether a word only holds the chord before it."""
    return _HOLDS.issuperset(word) and word not in REPEAT_BAR


def without_marks(word: str) -> str:
    """A word without stray signs around it, such as the ! of G7!."""
    bare = word.strip(_STRAY_MARKS)
    return bare + ")" * (bare.count("(") > bare.count(")"))


@lru_cache(maxsize=8192)
def chord(word: str, notation: Notation = Notation()) -> Chord | None:  # noqa: B008 (it is a tuple)
    """A word's chord, if it is one. It may be in brackets, or have a footnote's star."""
    word = word.rstrip("*").translate(_SUPERSCRIPTS)
    if word in ("go", "do", "ho", "ah", "eh"):  # Nobody means a diminished chord by these.
        return None
    if word.startswith("(") and word.endswith(")"):
        word = word[1:-1]
    if notation.system is System.SOLFEGE:
        word = _SYLLABLE.sub(lambda m: _SYLLABLES[m[0].lower().translate(_UNACCENTED)], word)
    elif notation.system is not System.LETTERS and (numbered := _NUMBERED.fullmatch(word)):
        system = System.NASHVILLE if numbered["root"][-1].isdigit() else System.ROMAN
        return _numbered(numbered, notation.key or Key()) if system is notation.system else None
    if notation.b_is_flat:
        word = _PLAIN_B.sub(r"\1b", word)
    word = _GERMAN_ROOT.sub(_in_english, word)
    found = _parsed(word)
    if found and notation.lower_case_is_minor and word[0].islower():
        return _as_minor(found, word[1:].lstrip("#♯b♭"))
    return found


def conventions(used: Set[str], system: System) -> tuple[Notation, list[str]]:
    """The notation of a chart that has these words, and remarks on what is ambiguous in it."""
    plain = Notation(system)
    bare = {word.lstrip("(") for word in used if (found := chord(word, plain)) and found.root}
    lower = {word for word in bare if word[0] in "abcdefgh" and chord(word)}
    if system is System.NASHVILLE:
        lower -= {word for word in lower if _NUMBERED.fullmatch(word)}
    # Someone who types am for A minor means F major by f.
    marked = {word for word in lower if _LOWER_CASE_MINOR.match(word)}
    has_capitals = any(word[0] in "ABCDEFGH" for word in bare)
    has_h = any(re.search("(?<![^/])[Hh]", word) for word in bare)
    b_is_flat = has_h and not any(word.startswith(("Bb", "B♭")) for word in bare)
    remarks = []
    if has_capitals and marked and lower - marked:
        remarks.append(f"{min(lower - marked)!r} is read as major, since minor is written with m")
    if b_is_flat and any(map(_PLAIN_B.search, bare)):
        remarks.append("B is read as B flat, since the chart has H for B natural")
    return Notation(system, has_capitals and not marked, b_is_flat), remarks


def _parsed(symbol: str) -> Chord | None:
    try:
        return Chord.parse(symbol)
    except RequestError:
        return None


def _in_english(root: re.Match[str]) -> str:
    if root[4]:
        return "B" if root[4] == "H" else "b"
    return f"{root[1]}#" if root[1] else f"{root[2] or root[3]}b"


def _as_minor(major: Chord, quality: str) -> Chord:
    """The chord with a minor third, unless its quality says that it is major or augmented."""
    if Tone(3) not in major.tones or quality.startswith(("ma", "M", "aug", "+")):
        return major
    return replace(major, tones=major.tones - {Tone(3)} | {Tone(3, -1)})


def _numbered(symbol: re.Match[str], key: Key) -> Chord | None:
    """A chord such as vi, V7/ii or 5/7. After the slash is a key's numeral, or a bass's degree."""
    degree, quality, under = symbol.group("root", "quality", "under")
    if not (on_c := _parsed(f"C {quality}")) or on_c.bass:
        return None
    if degree[-1].islower():
        on_c = _as_minor(on_c, quality)
    bass = None
    if under and under[-1].isdigit():
        bass = _degree(under, key)
    elif under:
        key = Key.parse(f"{_degree(under, key)}{'m' * under[-1].islower()}")
    root = _degree(degree, key)
    if Tone(5, -1) in on_c.tones and degree.lower() in ("vii", "7"):  # on the leading note
        root = Tone(7).above(key.tonic)
    return replace(on_c, root=root, bass=None if bass == root else bass)


def _degree(text: str, key: Key) -> Spelling:
    """A degree of the key's scale. With a sharp or flat, it is counted in the major scale."""
    name = text.lstrip("#♯b♭")
    number = int(name) if name.isdigit() else 1 + _NUMERALS.index(name.lower())
    if name != text:
        return Tone(number, 1 if text[0] in "#♯" else -1).above(key.tonic)
    lowest = key.fifths - 1
    return Spelling(lowest + (Tone(number).above(key.tonic).fifths - lowest) % 7)
