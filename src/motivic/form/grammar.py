"""Reads a form such as `A A' B(keep=rhythm, from=A, amount=0.8) A` or `Verse Chorus(bars=8)`."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import NoReturn

from motivic.errors import RequestError
from motivic.io.files import shown

MOST_SECTIONS = 200
_LONGEST = 10_000
_PRIMES = {
    "'": 1,
    "’": 1,
    "\u2018": 1,
    "\u2032": 1,
    "`": 1,
    "\u00b4": 1,
    '"': 2,
    "”": 2,
    "\u2033": 2,
}
#: The words that name a section, each with its role.
WORDS = {
    "Intro": "verse",
    "Verse": "verse",
    "Prechorus": "bridge",
    "Chorus": "chorus",
    "Refrain": "chorus",
    "Bridge": "bridge",
    "Outro": "verse",
}
_ROLES = ("verse", "chorus", "bridge")
_MOST_BARS = 1000
_STEM = rf"(?ai:pre-chorus|{'|'.join(WORDS)})|[A-Za-z]"
_NAME = rf"(?:{_STEM})[{''.join(_PRIMES)}]*"
_SECTION = re.compile(rf"({_NAME})(?: *\(([^()]*)\))?")
_GAP = re.compile(r"[\s,|–—-]*")
#: Another word, such as "Solo", which would otherwise be read as a section for each letter.
_WORD = re.compile(r"(?<![A-Za-z])[A-Z][a-z]{2,}|[a-z]*[i-z][a-z]{2,}")
#: `keep=rhythm`, `keep rhythm` or only `rhythm`; or a stray sign, which has no value.
_OPTION = re.compile(r"(?:(\w+) *[=:] *|(keep|from|amount|bars|role) +)?([^\s,=:]+)|[=:]")


@dataclass(frozen=True)
class Section:
    #: A letter or a word, and its primes.
    name: str
    keep: str | None = None
    #: The name of the section that it is made from.
    source: str | None = None
    amount: float | None = None
    bars: int | None = None
    role: str | None = None

    @classmethod
    def plain(cls, name: str) -> "Section":
        """A section with no options."""
        return cls(name, role=WORDS.get(name.rstrip("'")))

    @property
    def stem(self) -> str:
        return self.name.rstrip("'")

    @property
    def primes(self) -> int:
        return self.name.count("'")

    @property
    def is_new_material(self) -> bool:
        """Whether nothing asks for it to be a variation of another section."""
        return not self.primes and (self.keep, self.source, self.amount) == (None, None, None)


def parse(
    form: str, motifs: int | Collection[str], concepts: Collection[str]
) -> tuple[list[Section], list[str]]:
    """The sections in order, and the motifs' names. `motifs` are those, or how many there are.

    >>> [section.name for section in parse("AA’ B-A", 1, [])[0]]
    ['A', "A'", 'B', 'A']
    """
    if not isinstance(form, str) or len(form) > _LONGEST:
        raise RequestError(f'a form is a text such as "A A\' B A", of {_LONGEST:,} signs at most')
    reader = _Reader(form, motifs, concepts)
    return reader.sections(), reader.given


class _Reader:
    def __init__(self, form: str, motifs: int | Collection[str], concepts: Collection[str]) -> None:
        self.form, self.concepts = form, concepts
        self.given = [] if isinstance(motifs, int) else [*motifs]
        self.motifs = motifs if isinstance(motifs, int) else len(motifs)
        #: Each name so far. A motif has None until the form mentions it plainly.
        self.known: dict[str, Section | None] = dict.fromkeys(self.given)
        #: The words that a motif without a name of its own doesn't take.
        self.supporting = {"Intro", "Prechorus", "Outro"}
        if re.search("(?i)(?<!pre)(?<!pre-)chorus|refrain", form):
            self.supporting.add("Bridge")

    def sections(self) -> list[Section]:
        found, place = [], 0
        while (place := self._past_gap(place)) < len(self.form):
            if not (match := _SECTION.match(self.form, place)):
                why = "a section is a letter or a word such as Verse, with primes for a variation"
                if self.form[place] == "(":
                    why = "this bracket is never closed, or follows no letter"
                self._fail((place, place + 1), why)
            found.append(self._section(match))
            place = match.end()
            if len(found) > MOST_SECTIONS:
                raise RequestError(f"the form has more than {MOST_SECTIONS} sections, the limit")
        if len(self.given) < self.motifs or not found:
            raise RequestError(
                "the form needs a letter, a Verse or a Chorus for each motif"
                if found
                else 'the form is empty: give one like "A A\' B A"'
            )
        return found

    def _past_gap(self, place: int) -> int:
        gap = _GAP.match(self.form, place)
        assert gap
        name, word = (pattern.match(self.form, gap.end()) for pattern in (_SECTION, _WORD))
        if word and not (name and _plain(name[1]).rstrip("'") in WORDS):
            self._fail(word.span(), f"a section is named by one letter, or by {', '.join(WORDS)}")
        return gap.end()

    def _section(self, match: re.Match[str]) -> Section:
        plain = Section.plain(_plain(match[1]))
        section = self._options(plain, *match.span(2))
        name, stem = section.name, section.stem
        if len(self.given) < self.motifs and stem not in (*self.given, *self.supporting):
            self.given.append(stem)
            self.known[stem] = None
        if name in self.given and not section.is_new_material:
            self._fail(match.span(), f"{name} is your motif: give a variation another prime")
        if first := self.known.get(name):
            if section not in (plain, first):
                self._fail(
                    match.span(), f"{name} repeats as it first was: give a variation another prime"
                )
            return first
        if stem != name and stem not in self.known and not section.source:
            self._fail(match.span(1), f"there is no {stem} before it to vary")
        self.known[name] = section
        return section

    def _options(self, section: Section, start: int, stop: int) -> Section:
        for option in _OPTION.finditer(self.form, start, stop) if start >= 0 else ():
            if not (value := option[3]):
                self._fail(option.span(), "an option is written like keep=contour")
            where = option.span(3)
            guess = "keep" if value[0].isalpha() else "amount"
            guess = "role" if value in _ROLES else "from" if re.fullmatch(_NAME, value) else guess
            match option[1] or option[2] or guess:
                case "keep" if value in self.concepts:
                    section = replace(section, keep=value)
                case "keep":
                    self._fail(where, f"what can be kept is {', '.join(self.concepts)}")
                case "from" if re.fullmatch(_NAME, value) and _plain(value) in self.known:
                    section = replace(section, source=_plain(value))
                case "from":
                    self._fail(where, "no section of that name comes before it")
                case "amount" if re.fullmatch(r"[0-9]*\.?[0-9]+", value) and float(value) <= 1:
                    section = replace(section, amount=float(value))
                case "amount":
                    self._fail(where, "an amount is a number from 0 to 1")
                case "bars" if re.fullmatch("[0-9]{1,4}", value) and 0 < int(value) <= _MOST_BARS:
                    section = replace(section, bars=int(value))
                case "bars":
                    self._fail(where, f"bars is a whole number from 1 to {_MOST_BARS:,}")
                case "role" if value.lower() in _ROLES:
                    section = replace(section, role=value.lower())
                case "role":
                    self._fail(where, f"the roles are {', '.join(_ROLES)}")
                case _:
                    self._fail(option.span(1), "the options are bars, role, keep, from and amount")
        return section

    def _fail(self, span: tuple[int, int], why: str) -> NoReturn:
        start, stop = span
        before, after = self.form[max(start - 30, 0) : start], self.form[stop : stop + 30]
        marked = " ".join(f"{before}>>{self.form[start:stop][:60]}<<{after}".split())
        raise RequestError(f"in the form, at character {start + 1}, {shown(marked)}: {why}")


def _plain(name: str) -> str:
    """A name with plain primes and, if it is a word, as `WORDS` has it."""
    stem = name.rstrip("".join(_PRIMES))
    primes = "'" * sum(_PRIMES[prime] for prime in name[len(stem) :])
    return (stem.replace("-", "").capitalize() if len(stem) > 1 else stem) + primes


def motif_name(name: object) -> str:
    """The name that a form has for a motif."""
    if not isinstance(name, str) or not re.fullmatch(_STEM, name):
        raise RequestError(f"a motif is named by one letter, or by {', '.join(WORDS)}")
    return _plain(name)
