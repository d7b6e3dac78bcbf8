"""Chord symbols: reading them as people type them, and naming them as a lead sheet does."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from motivic.errors import RequestError
from motivic.music.key import Key
from motivic.music.note import NAME_PATTERN, Spelling, exact


class Tone(NamedTuple):
    """A chord tone as a degree of the root's major scale: a minor seventh is `Tone(7, -1)`."""

    degree: int
    alter: int = 0

    @classmethod
    def parse(cls, text: str) -> "Tone":
        """Read a degree such as `5`, `b7` or `#11`."""
        sharps, flats = text.count("#") + text.count("+"), text.count("b") + text.count("-")
        return cls(int(text.lstrip("#+b-")), sharps - flats)

    def above(self, root: Spelling) -> Spelling:
        """This tone's name in a chord on `root`."""
        return Spelling(root.fifths + (2 * self.degree - 1) % 7 - 1 + 7 * self.alter)

    def __str__(self) -> str:
        return "#" * self.alter + "b" * -self.alter + str(self.degree)


Tones = frozenset[Tone]


def _tones(degrees: str) -> Tones:
    return frozenset(map(Tone.parse, degrees.split()))


@dataclass(frozen=True, slots=True, repr=False)
class Chord:
    """A chord symbol, in force until the next one. Without a root it is N.C., no chord.

    >>> chord = Chord.parse("B♭Δ7")
    >>> str(chord), chord.pitch_classes
    ('Bbmaj7', (10, 2, 5, 9))
    """

    start: Fraction
    root: Spelling | None = None
    tones: Tones = frozenset()
    #: The lowest note, where it is not the root.
    bass: Spelling | None = None

    @classmethod
    def parse(cls, symbol: str, start: Fraction | float = 0) -> "Chord":
        """Read a symbol such as `Bb7`, `F#ø`, `C-7`, `C6/9`, `C/E`, `N.C.` or Harte's `A:min7`."""
        chord = _read_symbol(symbol.strip()) if len(symbol) <= _LONGEST_SYMBOL else None
        if chord is None:
            shown = symbol[:_LONGEST_SYMBOL]
            raise RequestError(f"{shown!r} is not a chord: give one like Bb7, F#m7b5 or C/E")
        return replace(chord, start=exact(start))

    @property
    def spellings(self) -> tuple[Spelling, ...]:
        """The notes' names, in order of degree from the root. A bass outside the chord is last."""
        if self.root is None:
            return ()
        names = [self.root, *(tone.above(self.root) for tone in sorted(self.tones))]
        by_class: dict[int, Spelling] = {}
        for name in names if self.bass is None else [*names, self.bass]:
            by_class.setdefault(name.pitch_class, name)
        return tuple(by_class.values())

    @property
    def pitch_classes(self) -> tuple[int, ...]:
        """The notes from 0 (C) to 11, root first. N.C. has none."""
        return tuple(name.pitch_class for name in self.spellings)

    @property
    def quality(self) -> str:
        """The part of the symbol between root and bass, such as `m7b5`."""
        return _name(self.tones)

    def transposed(self, semitones: int) -> "Chord":
        """The same chord higher or lower, under its plainest name. See also `in_key`."""
        if self.root is None or semitones % 12 == 0:
            return self
        lowest = -3 if Tone(3, -1) in self.tones else -5
        return self._on(self.root.fifths + 7 * semitones, lowest)

    def in_key(self, key: Key) -> "Chord":
        """The same chord, named as it is in a key: `Ebm` becomes `D#m` in B major."""
        if self.root is None:
            return self
        return self._on(self.root.fifths, key.fifths - (2 if Tone(3, -1) in self.tones else 5))

    def _on(self, fifths: int, lowest: int) -> "Chord":
        """Move the root to `fifths`, renamed to be one of the twelve names from `lowest` up."""
        assert self.root is not None
        root = Spelling(lowest + (fifths - lowest) % 12)
        bass = self.bass and Spelling(self.bass.fifths + root.fifths - self.root.fifths)
        if bass and abs(bass.alter) > 1:
            bass = Key().spell(bass.pitch_class)
        return replace(self, root=root, bass=bass)

    def __str__(self) -> str:
        if self.root is None:
            return "N.C."
        return f"{self.root}{self.quality}" + (f"/{self.bass}" if self.bass else "")

    def __repr__(self) -> str:
        return f"Chord({str(self)!r}, start={self.start})"


_LONGEST_SYMBOL = 80
_SIGNS = str.maketrans("♭♯△∆^°º˚Ø−–—", "b#ΔΔΔoooø---")
_DEGREE = r"(?:1[0-3]|[1-9])"
_SYMBOL = re.compile(
    rf"(?P<root>{NAME_PATTERN})(?P<harte> ?:)? *(?P<quality>.*?)"
    rf"(?: */ *(?:(?P<bass>{NAME_PATTERN})"
    rf"|(?P<inversion>(?(harte)[#b]{{0,2}}{_DEGREE}|(?:b?3|5|b7)))))?"
)
_MAJOR = r"(?:[Mm]ajor|[Mm]aj|MAJ|[Mm]a(?!dd|ug|lt)|MA|M|Δ|j)"
_HEAD = re.compile(
    r"(?:(?P<half>ø|hdim|h)|(?P<dim>[Dd]im(?:inished)?|o(?!mit)|0)"
    r"|(?P<aug>[Aa]ug(?:mented)?|\+)|dom"
    r"|(?P<minor>[Mm]inor|[Mm]in?|MIN?|m(?!a(?!dd|ug|lt))|-))? *"
    rf"(?P<major>{_MAJOR})? *(?P<number>6/?[79]|13|11|[245679])?"
)
_MODIFIER = re.compile(
    rf"[ ,()/]+|(?P<sus>[Ss]us(?P<suspended>24|[24])?(?P<over>13|[79])?)|(?P<alt>alt\.?)"
    rf"|(?:no|omit|\*) *[#b]{{0,2}}(?P<omit>{_DEGREE})(?:rd|th)?"
    rf"|[Aa]dd *(?P<add>[#b]{{0,2}}{_DEGREE})|{_MAJOR}(?P<major>13|11|[79])?"
    rf"|(?P<tone>(?:[+-]|[#b]{{1,2}}|(?<![0-9])|(?=9|11|13)){_DEGREE})|(?P<aug>\+|aug)"
)
#: A sign after its degree, as in C5+ or C7(9-). In C9+ the sign belongs to the fifth.
_SIGN_AFTER = re.compile(r"(?<![#b+-])(5|(?<=[(/,7])(?:9|11|13))([#b+-])(?![0-9])")
#: A seventh in brackets, after a quality that has no number.
_BRACKETED_SEVENTH = re.compile(r"^([^0-9(]*)\(7(?![0-9Mm+])")
_ALTERABLE = (5, 9, 11, 13)


@lru_cache(maxsize=4096)
def _read_symbol(symbol: str) -> Chord | None:
    if re.fullmatch(r"(?i)n\.? ?c\.?|n|n/c|no chord", symbol):
        return Chord(Fraction(0))
    match = _SYMBOL.fullmatch(symbol.translate(_SIGNS))
    if not match:
        return None
    quality = match["quality"]
    if match["harte"] and (listed := re.fullmatch(r"1|1?\(([#b0-9, ]+)\)", quality)):
        quality = "no3no5" + "".join(f"add{tone}" for tone in (listed[1] or "1").split(","))
    elif not match["harte"]:
        quality = _BRACKETED_SEVENTH.sub(r"\g<1>7(", _SIGN_AFTER.sub(r"(\2\1)", quality))
        # Only Harte's syntax means the major seventh by a plain 7.
        quality = re.sub(r"(?<=[(,])7(?=[),])|(?<=sus[24])/?7", "b7", quality)
        quality = re.sub(r"(?<=\()7[M+]|(?<=m)#7", "maj7", quality)
    tones = parse_quality(quality)
    if tones is None:
        return None
    root = Spelling.parse(match["root"])
    bass = Spelling.parse(match["bass"]) if match["bass"] else root
    if match["inversion"]:
        bass = Tone.parse(match["inversion"]).above(root)
    return Chord(Fraction(0), root, tones, None if bass == root else bass)


def parse_quality(text: str) -> Tones | None:
    """The tones above the root that a quality such as `m7b5` names, or None if it is no quality."""
    head = _HEAD.match(text)
    assert head  # Every part of the pattern is optional.
    tones = _head_tones(head)
    position = head.end()
    while position < len(text):
        modifier = _MODIFIER.match(text, position)
        if not modifier:
            return None
        tones = _modified(tones, modifier)
        position = modifier.end()
    return tones - {Tone(1)}


def _stack(number: str, seventh: int) -> Tones:
    """A seventh and the thirds above it, up to the degree `number`."""
    return frozenset({Tone(7, seventh), *map(Tone, range(9, int(number) + 1, 2))})


def without(tones: Tones, degree: int) -> Tones:
    """The tones but for one degree, however it is altered."""
    return frozenset(tone for tone in tones if tone.degree != degree)


def _head_tones(head: re.Match[str]) -> Tones:
    third = -1 if head["minor"] or head["dim"] or head["half"] else 0
    fifth = -1 if head["dim"] or head["half"] else 1 if head["aug"] else 0
    triad = frozenset({Tone(3, third), Tone(5, fifth)})
    number = head["number"] or ("7" if head["half"] or head["major"] == "Δ" else "")
    number = number.replace("/", "")
    if number in ("7", "9", "11", "13"):
        return triad | _stack(number, 0 if head["major"] else -2 if head["dim"] else -1)
    if head[0] in ("4", "5"):
        return _tones(f"{number} 5")
    return triad | _tones({"69": "6 9", "67": "6 b7", "5": ""}.get(number, number))


def _modified(tones: Tones, modifier: re.Match[str]) -> Tones:
    if modifier["sus"]:
        over = _stack(modifier["over"], -1) if modifier["over"] else frozenset()
        return without(tones, 3) | _tones(" ".join(modifier["suspended"] or "4")) | over
    if modifier["alt"]:
        return without(without(tones, 5), 9) | _tones("b5 #5 b7 b9 #9")
    if modifier["omit"]:
        return without(tones, int(modifier["omit"]))
    if modifier["add"]:
        return tones | {Tone.parse(modifier["add"])}
    if modifier["tone"] or modifier["aug"]:
        tone = Tone.parse(modifier["tone"] or "#5")
        replaced = {Tone(tone.degree)} if tone.degree in _ALTERABLE else set()
        return tones - replaced | {tone}
    if modifier[0].strip(" ,()/"):
        return without(tones, 7) | _stack(modifier["major"] or "7", 0)
    return tones


def qualities(*names: str) -> dict[str, Tones]:
    """A table from the names of qualities to their tones."""
    return {name: parse_quality(name) or frozenset() for name in names}


def nearest_quality(tones: Tones, table: Mapping[str, Tones]) -> str:
    """The first of the table's entries that takes the fewest changes to become `tones`."""

    def changes(name: str) -> int:
        added, dropped = tones - table[name], table[name] - tones
        altered = {tone.degree for tone in added if tone.alter and tone.degree in _ALTERABLE}
        lost = [tone for tone in dropped if tone.alter or tone.degree not in altered]
        return 2 * len(added) + 3 * len(lost) + any(tone.degree in (3, 7) for tone in added)

    return min(table, key=changes)


_QUALITIES = qualities(
    *("", "m", "7", "m7", "maj7", "6", "m6", "dim", "dim7", "m7b5", "aug", "m(maj7)", "6/9"),
    *("m6/9", "9", "m9", "maj9", "m(maj9)", "11", "m11", "maj11", "13", "m13", "maj13", "sus4"),
    *("sus2", "7sus4", "7sus2", "9sus4", "13sus4", "maj7sus4", "5"),
)


@lru_cache(maxsize=1024)
def _name(tones: Tones) -> str:
    if tones == parse_quality("7alt"):
        return "7alt"
    base = nearest_quality(tones, _QUALITIES)
    added = sorted(tones - _QUALITIES[base])
    altered = [
        t for t in added if t.alter and t.degree in _ALTERABLE and Tone(t.degree) not in tones
    ]
    dropped = _QUALITIES[base] - tones - {Tone(tone.degree) for tone in altered}
    omissions = "".join(f"no{tone.degree}" for tone in sorted(dropped))
    changes = omissions + "".join(str(t) if t in altered else f"add{t}" for t in added)
    # Straight after the root, a sharp or flat would be taken for the root's own.
    return f"{base}({changes})" if omissions or (not base and altered) else base + changes
