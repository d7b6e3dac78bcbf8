"""Numbers as they are sung in English."""

import re

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
).split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_POWERS = ((10**9, "billion"), (10**6, "million"), (1000, "thousand"), (100, "hundred"))
_ORDINALS = {
    "one": "first", "two": "second", "three": "third", "five": "fifth", "eight": "eighth",
    "nine": "ninth", "twelve": "twelfth",
}  # fmt: skip
_NUMBER = re.compile(r"(\$?)([0-9]{1,3}(?:,[0-9]{3})+|[0-9]+)((?:st|nd|rd|th|['’]?s)\b|%)?")


def spelled_out(text: str) -> str:
    """The text with words for its numbers.

    >>> spelled_out("the 21st of May, 1969, for $5")
    'the twenty first of May, nineteen sixty nine, for five dollars'
    """
    apart = re.sub(r"(?<=[0-9])[-:/](?=\w)|(?<=[^\W\d])-?(?=[0-9])", " ", text)
    return _NUMBER.sub(_spelled, re.sub(r"(?<=[0-9])\.(?=[0-9])", " point ", apart))


def _spelled(match: re.Match[str]) -> str:
    dollars, digits, suffix = match[1], match[2].replace(",", ""), match[3] or ""
    if len(digits) > 12 or digits.startswith("0"):
        words = [_SMALL[int(digit)] if digit != "0" or digits == "0" else "oh" for digit in digits]
    elif re.fullmatch(r"1[1-9]..|20[1-9].", match[2]):  # A year.
        century, year = divmod(int(digits), 100)
        words = _words(century) + ["oh"] * (0 < year < 10) + (_words(year) or ["hundred"])
    else:
        words = _words(int(digits))
    if suffix == "%" or dollars:
        words.append("percent" if suffix == "%" else "dollar" + "s" * (digits != "1"))
    elif suffix:
        stem = re.sub("y$", "ie", words[-1])
        plural = suffix.endswith("s")
        words[-1] = stem + "e" * (stem == "six") + "s" if plural else _ordinal(stem)
    return " ".join(words) + " " * match.string[match.end() : match.end() + 1].isalpha()


def _ordinal(stem: str) -> str:
    return _ORDINALS.get(stem, stem + "th")


def _words(number: int) -> list[str]:
    """None for 0."""
    for power, name in _POWERS:
        if number >= power:
            return [*_words(number // power), name, *_words(number % power)]
    if number >= 20:
        return [_TENS[number // 10 - 2], *_words(number % 10)]
    return [_SMALL[number]] if number else []
