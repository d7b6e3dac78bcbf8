"""The key of a few chords, and a chord's name in a key."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from motivic.music import Chord, Key
from motivic.music.chord import Tone
from motivic.music.note import Spelling

#: How well a major, minor or diminished chord suits a mode, by its root's fifths above the tonic.
_FIT = {
    "major": {
        "major": {0: 3, 1: 2.4, -1: 2.4, 2: 0.9, 3: 0.7, 4: 0.7, 5: 0.3, -2: 0.7, -3: 0, -4: 0.1},
        "minor": {0: -0.5, 1: 0, 2: 2.3, 3: 2.3, 4: 1.9, -1: 0.6},
        "diminished": {5: 2.4, 6: 1, 7: 0.8, 8: 0.8, 9: 0.6, 2: 0.6},
    },
    "minor": {
        "major": {1: 2.2, -2: 2, -3: 2, -4: 2.1, -1: 0.8, 2: 0.4, -5: 0.4, 0: -0.5},
        "minor": {0: 3, -1: 2.3, 1: 1.6, 2: 0.4},
        "diminished": {2: 2.3, 5: 2, 3: 0.8, 6: 0.8},
    },
}
_OUT_OF_KEY = -1.5
#: The cost of a chord that was typed as Gb where the key has F#, or the other way round.
_MISSPELLED = 0.8
#: In a blues, I7 and IV7 are at home, and gain this much each.
_BLUES_TONIC, _BLUES_FOURTH = 1.6, 1.2
_KEYS = [Key(fifths, mode) for fifths in sorted(range(-7, 8), key=abs) for mode in _FIT]


def find_key(chords: Sequence[Chord]) -> Key:
    """The key that suits some chords best. Their names decide between F# and Gb."""
    sounding = [chord for chord in chords if chord.root is not None]
    fits = [_fits(chord.root, _kind(chord)) for chord in (*sounding, *sounding[:1], *sounding[-1:])]
    weights = [1.0] * len(sounding) + [0.3, 0.1]
    totals = [
        sum(w * fit for w, fit in zip(weights, each, strict=True))
        for each in zip(*fits, strict=True)
    ]
    if not sounding:
        return Key()
    tonic, fit = _blues_fit(sounding)
    for index, key in enumerate(_KEYS):
        totals[index] += fit * (key.mode == "major" and key.tonic.pitch_class == tonic)
    return _KEYS[totals.index(max(totals))]


def _blues_fit(chords: Sequence[Chord]) -> tuple[int, float]:
    """The commonest root, and what its key gains if that is nearly always I7, and IV7 comes too."""
    roots = [(chord.root.pitch_class, _kind(chord)) for chord in chords if chord.root]
    ((tonic, count),) = Counter(root for root, _ in roots).most_common(1)
    first, fourth = (roots.count((root, "dominant")) for root in (tonic, (tonic + 5) % 12))
    is_blues = fourth > 0 and first > 0.8 * count
    return tonic, is_blues * (_BLUES_TONIC * first + _BLUES_FOURTH * fourth)


def _kind(chord: Chord) -> str:
    if Tone(3, -1) in chord.tones:
        return "diminished" if Tone(5, -1) in chord.tones else "minor"
    return "dominant" if Tone(7, -1) in chord.tones else "major"


@lru_cache(maxsize=256)
def _fits(root: Spelling, kind: str) -> list[float]:
    found = []
    for key in _KEYS:
        table = _FIT[key.mode]["major" if kind == "dominant" else kind]
        above = root.fifths - key.tonic.fifths
        nearest = min((above, above - 12, above + 12), key=lambda n: (n not in table, abs(n)))
        fit = table.get(nearest, _OUT_OF_KEY) - _MISSPELLED * (nearest != above)
        if kind == "dominant":
            fit += 0.8 if nearest == 1 else -1.2 if nearest in (0, -1) else 0
        found.append(fit - 0.001 * abs(key.fifths))
    return found


def tonic_chord(key: Key) -> Chord:
    return Chord.parse(f"{key.tonic}{'m' * ((key.tonic.pitch_class + 3) % 12 in key.scale)}")


def spelled(chord: Chord, key: Key) -> Chord:
    """A chord as a lead sheet in this key writes it, with Cb or E# only where the scale has one."""
    chord = chord.in_key(key)
    if chord.root is None:
        return chord
    if not _usual(chord.root, key):
        chord = replace(chord, root=_plain(chord.root))
    if chord.bass is None:
        return chord
    own = replace(chord, bass=None).spellings
    wanted = chord.bass.pitch_class
    bass = next((name for name in own if name.pitch_class == wanted), key.spell(wanted))
    third = bass in own[1:2] and abs(bass.alter) < 2
    return replace(chord, bass=bass if third or _usual(bass, key) else _plain(bass))


def _usual(name: Spelling, key: Key) -> bool:
    leading = key.mode == "minor" and name.fifths == key.fifths + 8
    in_scale = -1 <= name.fifths - key.fifths <= 5 or leading
    return -6 <= name.fifths <= 10 or (in_scale and abs(name.alter) < 2)


def _plain(name: Spelling) -> Spelling:
    return Spelling(name.fifths + (12 if name.fifths < 0 else -12))
