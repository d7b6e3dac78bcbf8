"""Reads lyrics as people type them, into lines of syllables."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from motivic.errors import RequestError
from motivic.melody.lyrics.text.english import FUNCTION_WORDS, Dictionary, Stress
from motivic.melody.lyrics.text.hyphenation import divided, english_vowels, plain, vowel_groups
from motivic.melody.lyrics.text.numbers import spelled_out

MOST_CHARACTERS = 20_000
MOST_LINES = 500
#: The most syllables in one breath. A longer line is sung as several.
LONGEST_LINE = 20
_LONGEST_WORD = 60

# Kana, Han and Hangul. A small kana belongs to the one before it.
_CJK = "\u3005\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003134f"
_CHARACTER = f"[{_CJK}][ぁぃぅぇぉゃゅょァィゥェォャュョ]?"
# A letter or digit, or a mark that combines with one in scripts such as Devanagari and Thai.
_LETTER = f"(?:[^\\W_{_CJK}]|[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0eff])"
_WORD = re.compile(f"({_CHARACTER}|{_LETTER}+(?:(?:['’‘`]|-['’]?|['’]-){_LETTER}+)*|&)")  # noqa: RUF001
_NOT_SUNG = re.compile(
    r"\[[^\[\]]*\]|^\s*[0-9]{1,2}[.)](?=\s)"
    r"|^\W*(?:verse|chorus|bridge|refrain|pre-chorus|intro|outro) ?[0-9]*\s*[:)]\s*$",
    re.IGNORECASE,
)
_OPENING = re.compile(r"(?<= )\S++$|(?<![「『（(“])[「『（(“]++$")  # noqa: RUF001
_PAUSE = re.compile(r"(?<!\W)(?=\W*+$)\W*[,.;:!?…–—、。，！？；：]")  # noqa: RUF001


class Sung(NamedTuple):
    """A syllable as it was typed, with the punctuation around it."""

    text: str
    #: Whether its word goes on.
    hyphen: bool
    stress: Stress

    @property
    def pause(self) -> bool:
        """Whether punctuation follows it."""
        return bool(_PAUSE.search(self.text))


Line = Sequence[Sung]


def read_lines(lyrics: str) -> list[Line]:
    """The syllables of each line that is sung.

    >>> [[each.text for each in line] for line in read_lines("[Verse]\\nHello, my sun-shine!")]
    [['Hel', 'lo,', 'my', 'sun', 'shine!']]
    """
    if not isinstance(lyrics, str):
        raise RequestError(f"lyrics must be text, a line for each sung line, not {lyrics!r:.40}")
    if len(lyrics) > MOST_CHARACTERS:
        raise RequestError(f"the lyrics have over {MOST_CHARACTERS:,} characters, the limit")
    typed = [*map(_cleaned, unicodedata.normalize("NFC", lyrics).splitlines())]
    spoken = [*map(spelled_out, typed)]
    words = [word for line in spoken for word in _WORD.findall(line) if not _is_character(word)]
    if long := [part for word in words for part in word.split("-") if len(part) > _LONGEST_WORD]:
        raise RequestError(f"{long[0][:20]!r}... is too long for a word: divide it with hyphens")
    dictionary = Dictionary(
        form for word in words for form in (word.replace("-", ""), *word.split("-"))
    )
    english = _is_english(words, dictionary)
    if not english and (number := re.search("[0-9]+", "\n".join(typed))):
        raise RequestError(f"write {number[0]:.20} in words, since the lyrics aren't in English")
    sung = ([*_syllables(line, dictionary if english else None)] for line in spoken)
    lines = [_alternating(part) for line in sung if line for part in _breaths(line)]
    if not lines:
        raise RequestError("the lyrics have no words")
    if len(lines) > MOST_LINES:
        raise RequestError(f"the lyrics have over {MOST_LINES} lines, the limit")
    return lines


def _cleaned(line: str) -> str:
    """Without labels, chords and invisible characters, and with one kind of hyphen."""
    line = re.sub("[\u00ad\u2010\u2011]", "-", " ".join(line.split()))
    line = _NOT_SUNG.sub("", "".join(filter(str.isprintable, line)))
    return re.sub(r"(?<=\w)(?:- | -- )(?=\w)", "-", line)


def _is_character(word: str) -> bool:
    return bool(re.match(_CHARACTER, word))


def _is_english(words: Sequence[str], dictionary: Dictionary) -> bool:
    """Unaccented words without hyphens are taken for English, however few the dictionary has."""
    if not re.search(r"-|(?![a-zA-Z])\w", " ".join(words)):
        return True
    known = fmean(
        bool(dictionary.vowels("".join(parts), count=len(parts)))
        or all(len(part) > 2 * (len(parts) > 1) and part in dictionary for part in parts)
        for parts in (word.split("-") for word in words)
    )
    # The dictionary has many foreign names and words, so the small words must be English too.
    return known >= 0.85 or (
        known >= 0.6 and fmean(plain(w) in FUNCTION_WORDS for w in words) > 0.1
    )


def _syllables(line: str, dictionary: Dictionary | None) -> Iterator[Sung]:
    """Punctuation stays with the word that it touches, or else with the word before it."""
    opening, *pieces = _WORD.split(line + " ")
    before = ""
    for word, gap in zip(pieces[::2], pieces[1::2], strict=True):
        closing = _OPENING.sub("", gap)
        texts, stresses = map(list, zip(*_word(word, before, dictionary), strict=True))
        texts[0] = opening.lstrip() + texts[0]
        texts[-1] += closing.rstrip()
        for index, (text, stress) in enumerate(zip(texts, stresses, strict=True), 1):
            yield Sung(text, index < len(texts), stress)
        opening, before = gap[len(closing) :], word


def _word(word: str, before: str, dictionary: Dictionary | None) -> list[tuple[str, Stress]]:
    parts = word.split("-")
    if word == "&" or _is_character(word):
        return [(word, Stress.WEAK if word == "&" else Stress.EITHER)]
    if len(parts) == 1:
        if dictionary:
            return dictionary.syllables(word, before)
        parts = divided(word, vowel_groups(word))
    stresses = _marked(parts, accents=dictionary is None)
    if dictionary and not stresses:
        # The hyphens of a compound such as `merry-go-round` don't mark all its syllables.
        is_compound = all(part in dictionary for part in parts)
        exact = dictionary.vowels("".join(parts), count=len(parts))
        if is_compound and not exact and any(len(english_vowels(part)) > 1 for part in parts):
            return [each for part in parts for each in dictionary.syllables(part)]
        stresses = dictionary.stresses(parts, before)
    return [*zip(parts, stresses or [Stress.EITHER] * len(parts), strict=True)]


def _marked(parts: Sequence[str], *, accents: bool) -> list[Stress]:
    """The stresses that a syllable in capitals shows or, with `accents`, one with `á í ó ú`."""
    marks = [len(part) > 1 and part.isupper() for part in parts]
    if accents and not any(marks):
        marks = [bool(re.search("[áíóúάέήίόύώ]", part.lower())) for part in parts]
    if sum(marks) != 1 or len(parts) == 1 or "".join(parts).isupper():
        return []
    return [Stress.STRONG if mark else Stress.WEAK for mark in marks]


def _alternating(line: Line) -> Line:
    """A weak syllable between weak ones may take the beat, like `in` in `rain was in my shoes`."""
    sung = [*line]
    for index in reversed(range(len(sung))):
        around = sung[max(index - 1, 0) : index + 2]
        weak = all(each.stress == Stress.WEAK for each in around) and (index or len(sung) == 1)
        if weak and plain(sung[index].text) not in ("a", "an", "the"):
            sung[index] = sung[index]._replace(stress=Stress.EITHER)
    return sung


def _breaths(line: Line) -> list[Line]:
    """A long line in parts, cut near its middle: at punctuation, or before a weak word."""
    if len(line) <= LONGEST_LINE:
        return [line]

    def cost(cut: int) -> float:
        last, weak = line[cut - 1], line[cut - 1].stress < line[cut].stress
        return abs(cut - len(line) / 2) + 20 * last.hyphen - 6 * last.pause + 2 * weak

    cut = min(range(len(line) // 4, len(line) - len(line) // 4), key=cost)
    return _breaths(line[:cut]) + _breaths(line[cut:])
