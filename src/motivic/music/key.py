"""Keys: their scales, their spelling of pitches, and finding one from notes."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from motivic.errors import RequestError
from motivic.music.note import NAME_PATTERN, Note, Spelling

#: How many fifths each mode's tonic lies above the major tonic of the same signature.
MODES = {
    "lydian": -1,
    "major": 0,
    "mixolydian": 1,
    "dorian": 2,
    "minor": 3,
    "phrygian": 4,
    "locrian": 5,
}
#: The mode that a word names, by its first three letters in lower case.
MODE_WORDS = {
    **{name[:3]: name for name in MODES},
    **dict.fromkeys(("", "ion"), "major"),
    **dict.fromkeys(("m", "mi", "aeo"), "minor"),
}


@dataclass(frozen=True, slots=True)
class Key:
    """A key signature (sharps, or flats if negative) and a mode."""

    fifths: int = 0
    mode: str = "major"

    @classmethod
    def parse(cls, key: "str | Key") -> "Key":
        """Read a key as people type it: `Bb`, `F#m`, `D minor`, `Edor`."""
        text = str(key).strip()
        match = re.fullmatch(f"({NAME_PATTERN})[ :-]*([A-Za-z]*)", text)
        word = match[2] if match and match[2] != "M" else ""
        mode = MODE_WORDS.get(word[:3].lower())
        if not match or not mode:
            raise RequestError(f"{text!r} is not a key: give one like Bb, F#m or 'D dorian'")
        fifths = Spelling.parse(match[1]).fifths - MODES[mode]
        return cls(fifths if abs(fifths) <= 7 else _simplest(fifths), mode)

    @property
    def tonic(self) -> Spelling:
        return Spelling(self.fifths + MODES[self.mode])

    @property
    def scale(self) -> frozenset[int]:
        """The seven pitch classes of the signature."""
        return frozenset((self.fifths + step) * 7 % 12 for step in range(-1, 6))

    def spell(self, pitch: int) -> Spelling:
        """The name that a pitch takes in this key: C major has Eb and Bb, C#, F# and G#."""
        lowest = self.fifths - (2 if self.mode == "minor" else 3)
        return Spelling(lowest + (pitch * 7 - lowest) % 12)

    def pitch_name(self, pitch: int) -> str:
        """A pitch's name with its octave, such as `Bb3`."""
        name = self.spell(pitch)
        return f"{name}{name.octave(pitch)}"

    def transposed(self, semitones: int) -> "Key":
        return Key(_simplest(self.fifths + 7 * semitones), self.mode) if semitones % 12 else self

    def __str__(self) -> str:
        return f"{self.tonic} {self.mode}"


def _simplest(fifths: int) -> int:
    return (fifths + 5) % 12 - 5


# How well each semitone above the tonic suits a mode, as a rough log-probability.
_FIT = {
    "major": (1.6, -2.6, 1.2, -2.2, 1.4, 0.7, -1.6, 1.5, -2.2, 0.9, -1.7, 0.4),
    "minor": (1.6, -2.2, 1.0, 1.3, -2.0, 1.0, -2.0, 1.5, 0.3, -1.2, 0.6, -0.6),
    "dorian": (1.6, -2.6, 1.0, 1.0, -2.2, 1.0, -2.6, 1.5, -2.2, 0.2, 1.0, -1.8),
    "mixolydian": (1.6, -2.6, 1.0, -2.2, 1.1, 0.9, -2.6, 1.5, -2.6, 0.7, 0.7, -1.8),
}


def estimate_key(
    melody: Sequence[Note], others: Iterable[Note] = (), *, fifths: int | None = None
) -> Key:
    """The key that best explains a melody and the notes around it.

    Given `fifths`, the signature is known and only the mode is chosen.
    """
    weights = [0.0] * 12
    for note in (*melody, *others):
        weights[note.pitch % 12] += min(float(note.duration), 2.0) ** 0.5
    total = sum(weights) or 1.0

    def fit(key: Key) -> float:
        tonic, profile = key.tonic.pitch_class, _FIT[key.mode]
        score = sum(w * profile[(pc - tonic) % 12] for pc, w in enumerate(weights)) / total
        score += 0.15 * bool(melody and melody[-1].pitch % 12 == tonic)
        return score - 0.06 * (key.mode not in ("major", "minor")) - 0.003 * abs(key.fifths)

    signatures = range(-5, 7) if fifths is None else [fifths]
    return max((Key(signature, mode) for signature in signatures for mode in _FIT), key=fit)
