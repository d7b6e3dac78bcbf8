"""The syllables and stresses of English words, from a pronouncing dictionary or else by rule."""

import json
import re
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from enum import IntEnum
from typing import NamedTuple

from gruut_lang_en import get_lang_dir  # type: ignore[import-untyped]

from motivic.melody.lyrics.text.hyphenation import divided, english_vowels, plain, vowel_groups


class Stress(IntEnum):
    WEAK = -1
    #: A secondary stress, a word that may go either way, or a stress that isn't known.
    EITHER = 0
    STRONG = 1


class Vowel(NamedTuple):
    stress: Stress
    #: Whether it is short and stressed, so that its syllable ends in a consonant.
    closed: bool


FUNCTION_WORDS = frozenset(
    """a an the and but or nor as if than that of to in on at by for from with am is are was were
    be been has have had do does did can could shall should will would may might must i me my you
    your he him his she her it its we us our they them their thy thee ye who whom tis twas em n
    till til""".split()
)
_EITHER_WAY = frozenset(
    """this these those there then when where what which while how why so not no all some up down
    out off through though since like just oh o ah yet thou let don't won't can't ain't o'er
    la na da""".split()
)
_CLITIC = re.compile(r"'(?:s|m|d|ll|re|ve)$")
_VOWEL = re.compile(r"([ˈˌ]?)([aeiouæɑɔəɚɛɪʊʌ]+)")  # noqa: RUF001
_STRESSES = {"ˈ": Stress.STRONG, "ˌ": Stress.EITHER, "": Stress.WEAK}  # noqa: RUF001
_WEAK_PREFIX = re.compile(r"a[^aeiou][aeiou]|be[^aeiou][aeiou]|un|re[^aeiou][aeiou]|dis|mis|en|ex")
_STRESS_BEFORE = re.compile(r"(?:[cst]ion|[cgt]ious|ic|[aio])s?$")
_NEUTRAL_SUFFIX = re.compile(r"(?:ing|in'|ly|ness|less|ful|est|er|ed)s?$")
#: After these, a word such as `record` or `present` is a verb.
_BEFORE_A_VERB = frozenset(
    "to i you we they will would can could shall should may must don't won't can't i'll we'll "
    "you'll please never".split()
)


class Dictionary:
    """The pronunciations of some words. The dictionary stays on disk, and is read through once."""

    def __init__(self, words: Iterable[str]) -> None:
        wanted = json.dumps([*{form for word in words for form in _forms(word)}])
        address = (get_lang_dir() / "lexicon.db").as_uri() + "?immutable=1"
        with closing(sqlite3.connect(address, uri=True)) as lexicon:
            rows = lexicon.execute(
                "SELECT word, role, phonemes FROM word_phonemes "
                "WHERE word IN (SELECT value FROM json_each(?)) ORDER BY pron_order",
                (wanted,),
            ).fetchall()
        self._entries: dict[str, list[tuple[str, str]]] = {}
        for word, role, phonemes in rows:
            self._entries.setdefault(word, []).append((role, phonemes))

    def __contains__(self, word: str) -> bool:
        return any(form in self._entries for form in _forms(word))

    def vowels(self, word: str, before: str = "", count: int | None = None) -> list[Vowel]:
        """Of the pronunciation that suits the word `before`, with `count` syllables. Or none."""
        form = next((form for form in _forms(word) if form in self._entries), "")
        entries = self._entries.get(form, [])
        known = [_vowels(phonemes) for _, phonemes in entries]
        if plain(before) in _BEFORE_A_VERB:
            verbs = [_vowels(phonemes) for role, phonemes in entries if role.endswith("VB")]
            known = [each for each in verbs if len(each) == len(known[0])] + known
        # Singers give `fire` and `hour` one syllable, unless a hyphen says otherwise.
        if entries and re.search(r"[iy]re[sd]?(?:$|[^aeiou])|ours?(?:$|[^aeiou])", form):
            known.insert(0, _vowels(re.sub("(a[ɪʊ]) ɚ", r"\1", entries[0][1])))
        return next((each for each in known if count in (None, len(each))), [])

    def syllables(self, word: str, before: str = "") -> list[tuple[str, Stress]]:
        """The word's letters by syllable, with their stresses.

        >>> [(text, each.name) for text, each in Dictionary(["forever"]).syllables("Forever")]
        [('For', 'WEAK'), ('ev', 'STRONG'), ('er', 'WEAK')]
        """
        vowels = [] if re.search("[èé]d$", word) else self.vowels(word, before)
        letters = word.isupper() and not (vowels or vowel_groups(word) or "M" in word)
        if len(word) > 1 and (letters or len(vowels) == len(word)):  # As in `TV` and `OK`.
            parts = [*word]
        else:
            spans = english_vowels(word, len(vowels) or None)
            parts = divided(word, spans, [vowel.closed for vowel in vowels])
        return [*zip(parts, self.stresses(parts, before) or _guess(parts), strict=True)]

    def stresses(self, parts: Sequence[str], before: str = "") -> list[Stress]:
        """Of a word in these syllables, or none if the dictionary doesn't know it so."""
        word = "".join(parts)
        if len(parts) == 1:
            stem = _CLITIC.sub("", plain(word))
            weak, either = stem in FUNCTION_WORDS, stem in _EITHER_WAY
            return [Stress.WEAK if weak else Stress.EITHER if either else Stress.STRONG]
        stresses = [vowel.stress for vowel in self.vowels(word, before, len(parts))]
        if stresses.count(Stress.STRONG) > 1:  # As in `thirteen`, only one need be on the beat.
            first = stresses.index(Stress.STRONG)
            stresses[first] = Stress.EITHER
        return stresses or (_guess(parts) if word in self else [])


def _forms(word: str) -> list[str]:
    """The spellings under which the dictionary may have a word, the nearest first."""
    letters = plain(word)
    forms = [letters, re.sub("in'?$", "ing", letters), letters.strip("'")]
    return [*forms, re.sub(r"(?<![sxzh])(?<![cgsz]e)'s$", "", letters)]


def _vowels(phonemes: str) -> list[Vowel]:
    return [
        Vowel(_STRESSES[mark], bool(mark) and sound in "æ ɛ ɪ ʊ ʌ ɑ ɚ".split())  # noqa: RUF001
        for mark, sound in _VOWEL.findall(phonemes)
    ]


def _guess(parts: Sequence[str]) -> list[Stress]:
    """The stress that is usual for a word with this beginning and ending."""
    letters, count = plain("".join(parts)), len(parts)
    stem = count - bool(_NEUTRAL_SUFFIX.search(letters))
    if _STRESS_BEFORE.search(letters):
        strong = count - 2
    elif stem > 1 and (letters.startswith("'") or _WEAK_PREFIX.match(letters)):
        strong = max(stem - 3, 1)
    else:
        strong = max(stem - 3, 0)
    stresses = [Stress.WEAK if (index - strong) % 2 else Stress.EITHER for index in range(count)]
    stresses[-1], stresses[strong] = Stress.WEAK, Stress.STRONG
    return stresses
