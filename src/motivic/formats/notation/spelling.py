"""Naming a melody's pitches, and deciding which of them show an accidental."""

from collections.abc import Sequence

from motivic.music import Chord, Key
from motivic.music.note import Spelling

#: A semitone up to the next letter is this many steps down the line of fifths.
_DIATONIC_SEMITONE = 5


def spell_notes(notes: Sequence[tuple[int, Key, Chord | None]]) -> list[Spelling]:
    """Each pitch's name: from its key, else from its chord, else from where the melody goes."""
    names: list[Spelling] = []
    latest = following = -2
    known, in_key = None, {}
    for pitch, key, chord in reversed(notes):
        if pitch != latest:
            latest, following = pitch, latest
        if key is not known:
            known, in_key = key, {each: key.spell(each) for each in key.scale}
        name = in_key.get(pitch % 12)
        names.append(_spell(pitch, following, key, chord) if name is None else name)
    return names[::-1]


def _spell(pitch: int, following: int, key: Key, chord: Chord | None) -> Spelling:
    usual = key.spell(pitch)
    if key.mode == "minor" and usual.fifths - key.tonic.fifths in (3, 5):
        return usual  # the raised sixth or seventh
    for name in chord.spellings if chord else ():
        if name.pitch_class == pitch % 12 and abs(name.alter) < 2 and -6 <= name.fifths <= 12:
            return name
    if usual.alter and abs(following - pitch) == 1 and following % 12 in key.scale:
        name = Spelling(key.spell(following).fifths + _DIATONIC_SEMITONE * (following - pitch))
        # The raised fourth keeps its name on the way down.
        if abs(name.alter) < 2 and usual.fifths != key.tonic.fifths + 6:
            return name
    return usual if abs(usual.alter) < 2 else Key().spell(pitch)


class Accidentals:
    """What a reader remembers within one bar.

    Players and programs differ on whether an accidental reaches other octaves, or outlasts a tie
    or a change of key, so in those cases the next note gets one of its own.
    """

    def __init__(self) -> None:
        self._by_letter: dict[str, int | None] = {}
        self._by_line: dict[tuple[str, int], int] = {}

    def needed(self, name: Spelling, octave: int, key: Key, *, tied: bool) -> bool:
        """Whether the next note shows its accidental."""
        signed = (key.fifths - name.fifths + 7 * name.alter + 5) // 7
        if name.alter == signed and not self._by_letter:
            return False
        line = (name.letter, octave)
        expected = {self._by_letter.get(name.letter, signed), self._by_line.get(line, signed)}
        if expected == {name.alter}:
            return False
        if tied:
            self._by_letter[name.letter] = None
            return False
        self._by_letter[name.letter] = self._by_line[line] = name.alter
        return True

    def change_key(self) -> None:
        self._by_letter = dict.fromkeys(self._by_letter)
