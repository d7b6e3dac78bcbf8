"""Divides a word's letters into syllables, by its spelling."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

#: Where a syllable's vowel letters start and stop in its word.
Span = tuple[int, int]

# Latin, Cyrillic and Greek. A `y` before a vowel is mostly a consonant, and so is the `u` of `qu`.
_VOWELS = re.compile(
    r"(?:(?!(?<=q)u[aeiouy])[aeiouæøœı]|y(?![aeiou])|(?<=[^aeiou])y)+(?:w(?![aeiouh]))?"  # noqa: RUF001
    r"|[аеиоуыэюяіє]|[αεηιουω]+"
)
# Vowels that English leaves silent, and then those that it may, the likeliest first.
_SILENT = (
    re.compile(r"(?<![^aeiouylrw]l)(?<![bcdgt]r)e(?='?$|'s$)"),
    re.compile(r"(?<![^aeiouylrw]l)(?<![bcdgt]r)(?<![td])e(?=d$)"),
    re.compile(r"(?<![^aeiouylrw]l)(?<![sxzcg])(?<![cs]h)e(?=s$)"),
    re.compile(
        r"(?<=[aeiouy][^aeiouy])e(?=ly$|less|ful|ness|ment)|(?<=som|hom|tim|lif)e(?=[^aeiouyr].)"
    ),
)
_MAYBE_SILENT = (
    re.compile(r"(?<=[aeiouy][^aeiouy])e(?=[^aeiouyr].|'|$)"),
    re.compile(r"(?<=[^aeiouy])[aeiou](?=[rln][aeiouy])"),
    re.compile(r"[aeiouy]+"),
)
# A vowel that is sung apart from the one before it, or a consonant that is sung as a syllable.
_SUNG_APART = re.compile(
    r"(?<=[aeiouy])in(?=g|')|(?<=[^cghlnst]i)[aou]|(?<=[^gq]u)[ao]"
    r"|(?<=[^aeiouyr])n(?='t)|(?<=[hs])m(?=s?$)|(?<=[sxz])'(?=s)|(?<=[dt])'(?=ll|ve|d)"
)
_MAYBE_APART = re.compile(r"(?<=[iy])[aeou]|(?<=e)[aiou]|(?<=[aou])e|(?<=[ou])[ai]")
# The consonants that may open a syllable, the endings that take none, and those that bring theirs.
_ONSET = re.compile(r"(?:s?[cpt]r|[bdfg]r|[bcfgp]l|thr|chr|[cpstw]h|qu|[^x'])?$")
_ENDING = re.compile(r"(?:ing|ings|in'?|ed|est|ish|out|one|ever)$")
_SHORT_ENDING = re.compile(r"(?:ers?|e[ns]|y)$")
_SUFFIX = re.compile(r"ly|less|ness|ful|ment|ward|where|thing|self|selves|[^aeiouylk]le[sd]?$")


def plain(word: str) -> str:
    """In lower case and without accents, letter for letter."""
    letters = (unicodedata.normalize("NFD", letter.lower())[0] for letter in word)
    return "".join("'" if letter in "’‘ʼ`" else letter for letter in letters)  # noqa: RUF001


def vowel_groups(word: str) -> list[Span]:
    """The runs of vowels in a word. In most languages, each is a syllable."""
    letters = (
        "j" if typed in "йЙ" else letter for typed, letter in zip(word, plain(word), strict=True)
    )
    return [match.span() for match in _VOWELS.finditer("".join(letters))]


def english_vowels(word: str, count: int | None = None) -> list[Span]:
    """The sung vowels of an English word: `count` if its letters allow, or the likeliest number."""
    spans, letters = vowel_groups(word), plain(word)
    # An accent shows that a vowel is sung, as in `café` and `blessèd`.
    marked = "".join(a if a.lower() != b else b for a, b in zip(word, letters, strict=True))
    silent = []
    for pattern in (*_SILENT, *(_MAYBE_SILENT if count else ())):
        for match in pattern.finditer(marked):
            if match.span() in spans[1:] and (pattern in _SILENT or len(spans) > (count or 1)):
                spans.remove(match.span())
                silent.append(match.start())
    more = [match.start() for match in _SUNG_APART.finditer(letters)]
    if count:
        more += [match.start() for match in _MAYBE_APART.finditer(letters)]
        more += [*reversed(silent), *range(len(word))]
    for at in more:
        if count is None or len(spans) < count:
            spans = _with_vowel_at(spans, at)
    return spans[:count]


def divided(word: str, vowels: Sequence[Span], closed: Sequence[bool] = ()) -> list[str]:
    """The word, cut between its vowels. A `closed` syllable keeps a consonant, as in `riv-er`.

    >>> divided("Wandering", english_vowels("Wandering"))
    ['Wan', 'der', 'ing']
    """
    letters, cuts = plain(word), []
    for index, ((_, start), (stop, _)) in enumerate(pairwise(vowels)):
        cuts.append(_cut(letters, start, stop, index < len(closed) and closed[index]))
    return [word[start:stop] for start, stop in pairwise([0, *cuts, len(word)])]


def _with_vowel_at(spans: list[Span], at: int) -> list[Span]:
    if any(start == at for start, _ in spans):
        return spans
    end = next((stop for start, stop in spans if start < at < stop), at + 1)
    return sorted([*((a, at if a < at < b else b) for a, b in spans), (at, end)])


def _cut(letters: str, start: int, stop: int, closed: bool) -> int:
    """Where to cut among the letters between two vowels."""
    between = letters[start:stop]
    if silent := re.search(r"e(?!r$)|(?=[e']r)", between[1:]):
        return start + 1 + silent.end()
    for at in range(start, stop):
        if _SUFFIX.match(letters, at):
            return at
    if _closes(letters[:start], between, letters[stop:]):
        return stop
    if letters[:start] in ("a", "be") and re.match("s[^s]", between) and not closed:
        return start
    onset = _ONSET.search(between)
    cut = start + (onset.start() if onset else 0)
    if closed and cut == start and between:
        return start + (2 if re.match("[cpst]h", between) else 1)
    return cut


def _closes(before: str, between: str, after: str) -> bool:
    """Whether all the consonants between two vowels belong to the first."""
    if between.endswith("ck") or between == "gh" or after[0] in "n'":
        return True
    if between in ("w", "y"):
        return before not in ("a", "be", "re")
    if re.search(r"([^lsf])\1$|[^lr][lr]$", between) or before == "a":
        return False
    long_vowel = len(between) == 1 and re.search("[aeiou]{2}$", before)
    return bool(_ENDING.match(after) or (long_vowel and _SHORT_ENDING.match(after)))
