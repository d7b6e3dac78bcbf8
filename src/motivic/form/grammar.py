"""Reads a form such as `A A' B(keep=rhythm, from=A, amount=0.8) A`."""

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
_NAME = rf"[A-Za-z][{''.join(_PRIMES)}]*"
_SECTION = re.compile(rf"({_NAME})(?: *\(([^()]*)\))?")
_GAP = re.compile(r"[\s,|–—-]*")
#: A word such as "Verse" or "chorus", which would otherwise be read as a section for each letter.
_WORD = re.compile(r"(?<![A-Za-z])[A-Z][a-z]{2,}|[a-z]*[i-z][a-z]{2,}")
#: `keep=rhythm`, `keep rhythm` or only `rhythm`; or a stray sign, which has no value.
_OPTION = re.compile(r"(?:(\w+) *[=:] *|(keep|from|amount) +)?([^\s,=:]+)|[=:]")


@dataclass(frozen=True)
class Section:
    #: A letter and its primes.
    name: str
    keep: str | None = None
    #: The name of the section that it is made from.
    source: str | None = None
    amount: float | None = None

    @property
    def letter(self) -> str:
        return self.name[0]

    @property
    def is_plain(self) -> bool:
        return self == Section(self.name)


def parse(form: str, motifs: int | Collection[str], concepts: Collection[str]) -> list[Section]:
    """The sections in order. `motifs` are the letters that are given, or how many of the first.

    >>> [section.name for section in parse("AA’ B-A", 1, [])]
    ['A', "A'", 'B', 'A']
    """
    if not isinstance(form, str) or len(form) > _LONGEST:
        raise RequestError(f'a form is a text such as "A A\' B A", of {_LONGEST:,} signs at most')
    return _Reader(form, motifs, concepts).sections()


class _Reader:
    def __init__(self, form: str, motifs: int | Collection[str], concepts: Collection[str]) -> None:
        self.form, self.concepts = form, concepts
        self.given = [] if isinstance(motifs, int) else [*motifs]
        self.motifs = motifs if isinstance(motifs, int) else len(motifs)
        self.known = {letter: Section(letter) for letter in self.given}

    def sections(self) -> list[Section]:
        found, place = [], 0
        while (place := self._past_gap(place)) < len(self.form):
            if not (match := _SECTION.match(self.form, place)):
                why = "a section is a letter, with primes for a variation, as in A'"
                if self.form[place] == "(":
                    why = "this bracket is never closed, or follows no letter"
                self._fail((place, place + 1), why)
            found.append(self._section(match))
            place = match.end()
            if len(found) > MOST_SECTIONS:
                raise RequestError(f"the form has more than {MOST_SECTIONS} sections, the limit")
        if len(self.given) < self.motifs or not found:
            raise RequestError(
                "the form needs a second letter, for the second motif"
                if found
                else 'the form is empty: give one like "A A\' B A"'
            )
        return found

    def _past_gap(self, place: int) -> int:
        gap = _GAP.match(self.form, place)
        assert gap
        if word := _WORD.match(self.form, gap.end()):
            self._fail(word.span(), "a section is named by one letter, not by a word")
        return gap.end()

    def _section(self, match: re.Match[str]) -> Section:
        section = self._options(Section(_plain(match[1])), *match.span(2))
        name, letter = section.name, section.letter
        if letter not in self.given and len(self.given) < self.motifs:
            self.given.append(letter)
            self.known[letter] = Section(letter)
        if name in self.known:
            if not section.is_plain and section != self.known[name]:
                what = "is your motif" if name in self.given else "repeats as it first was"
                self._fail(match.span(), f"{name} {what}: give a variation another prime")
        elif letter != name and letter not in self.known and not section.source:
            self._fail(match.span(1), f"there is no {letter} before it to vary")
        return self.known.setdefault(name, section)

    def _options(self, section: Section, start: int, stop: int) -> Section:
        for option in _OPTION.finditer(self.form, start, stop) if start >= 0 else ():
            if not (value := option[3]):
                self._fail(option.span(), "an option is written like keep=contour")
            where = option.span(3)
            guess = (
                "from" if re.fullmatch(_NAME, value) else "keep" if value[0].isalpha() else "amount"
            )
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
                case _:
                    self._fail(option.span(1), "the options are keep, from and amount")
        return section

    def _fail(self, span: tuple[int, int], why: str) -> NoReturn:
        start, stop = span
        before, after = self.form[max(start - 30, 0) : start], self.form[stop : stop + 30]
        marked = " ".join(f"{before}>>{self.form[start:stop][:60]}<<{after}".split())
        raise RequestError(f"in the form, at character {start + 1}, {shown(marked)}: {why}")


def _plain(name: str) -> str:
    return name[0] + "'" * sum(_PRIMES[prime] for prime in name[1:])
