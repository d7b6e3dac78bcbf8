"""A melody's keys: from the file's signatures where they can be trusted, else from the notes."""

from bisect import bisect_left
from collections.abc import Sequence
from fractions import Fraction
from itertools import repeat
from operator import attrgetter
from typing import TypeVar

import numpy as np

from motivic.analysis.viterbi import switch, viterbi
from motivic.music import Chord, Key, Note, Tune, estimate_key, value_at
from motivic.music.score import Score
from motivic.music.track import pitched
from motivic.music.tune import ZERO, tidy

#: How many notes of the accompaniment are heard when a key is judged.
_KEY_SAMPLE = 1500
#: How many notes outside the scale a change of key must explain.
_CHANGE_COST = 5
#: The most notes that one bar counts for.
_NOTES_IN_BAR = 6

Timed = TypeVar("Timed", Note, Chord)


def find_keys(
    score: Score, tune: Tune, others: Sequence[Note], *, written: bool
) -> tuple[tuple[tuple[Fraction, Key], ...], bool]:
    """The keys, and whether any was found from the notes and not from a signature.

    Sequencers write C major, or a template's key, when nobody has set one. So unless the score
    is `written` and names the mode, a signature has to agree with the notes, and the key may
    change with no signature to say so. Where no mode is named, the notes and any chord symbols
    decide it.
    """
    signatures = tidy(score.signatures, (0, None))
    others = sorted(others[:: len(others) // _KEY_SAMPLE + 1], key=attrgetter("start"))
    unset = not score.signatures or (not written and signatures == ((ZERO, (0, None)),))
    starts = sorted({*dict(signatures), *([] if written else _modulations(tune, others))})
    keys, estimated = [], []
    for start, stop in zip(starts, [*starts[1:], None], strict=True):
        fifths, mode = value_at(signatures, start)
        line, around = _between(tune.notes, start, stop), _between(others, start, stop)
        key = Key(fifths, mode) if mode else estimate_key(line, around, fifths=fifths)
        doubted = False
        if not (written and mode) and (line or around):
            heard = estimate_key(line, around)
            doubted = unset or _contradict([*line, *around], key, heard)
            key = heard if doubted else key
        if doubted or not mode:
            key = _mode_of_chords(key, _between(score.chords, start, stop))
        keys.append((start, key))
        estimated.append(doubted)
    return tidy(keys, Key()), any(estimated)


def keys_from_notes(tune: Tune) -> tuple[tuple[Fraction, Key], ...]:
    """The keys that a tune's notes show, changing on barlines, whatever its own keys say."""
    return find_keys(Score([]), tune, pitched(tune.accompaniment), written=False)[0]


def _mode_of_chords(melodic: Key, chords: Sequence[Chord]) -> Key:
    """The mode, within a key's signature, whose tonic the chord symbols dwell and end on.

    `melodic` is the key of the notes, which stands unless the chords clearly favour another.
    """
    chords = [chord for chord in chords if chord.root]
    if len(chords) < 3:
        return melodic
    roots = np.array([chord.pitch_classes[0] for chord in chords])
    lengths = np.diff([float(chord.start) for chord in chords]).clip(0.25, 8)
    lengths = np.append(lengths, np.median(lengths))

    def fit(key: Key) -> float:
        tonic = key.tonic.pitch_class
        wrong_third = (tonic + (4 if key.mode in ("minor", "dorian") else 3)) % 12
        is_tonic = (roots == tonic) & [wrong_third not in chord.pitch_classes for chord in chords]
        is_dominant = (roots - tonic) % 12 == 7
        is_dominant &= [(tonic - 1) % 12 in chord.pitch_classes for chord in chords]
        share = lengths[is_tonic].sum() / lengths.sum() + np.mean(is_dominant[:-1] & is_tonic[1:])
        prior = 0.15 * (key == melodic) - 0.15 * (key.mode not in ("major", "minor"))
        return float(share + 0.1 * is_tonic[0] + 0.2 * is_tonic[-1] + prior)

    modes = ("major", "minor", "dorian", "mixolydian")
    return max((Key(melodic.fifths, mode) for mode in modes), key=fit)


def _between(items: Sequence[Timed], start: Fraction, stop: Fraction | None) -> Sequence[Timed]:
    first = bisect_left(items, start, key=attrgetter("start"))
    return items[
        first : None if stop is None else bisect_left(items, stop, key=attrgetter("start"))
    ]


def _contradict(notes: Sequence[Note], stated: Key, heard: Key) -> bool:
    """Whether many notes lie outside the stated key, and few outside the one that is heard."""

    def strays(key: Key) -> int:
        leading = {(key.tonic.pitch_class - 1) % 12} if key.mode == "minor" else set()
        allowed = key.scale | leading
        return sum(note.pitch % 12 not in allowed for note in notes)

    return strays(stated) >= max(3, 0.12 * len(notes), 4 * strays(heard))


def _modulations(tune: Tune, others: Sequence[Note]) -> list[Fraction]:
    """The barlines at which the notes move to another scale (Viterbi over the twelve)."""
    starts = [bar.start for bar in tune.bars]
    notes = np.array([(float(note.start), note.pitch % 12) for note in (*tune.notes, *others)])
    bars = np.searchsorted([float(start) for start in starts], notes[:, 0], "right") - 1
    counts = np.zeros((len(starts), 12))
    np.add.at(counts, (bars, notes[:, 1].astype(int)), 1)
    counts *= _NOTES_IN_BAR / np.maximum(counts.sum(1, keepdims=True), _NOTES_IN_BAR)
    # How far each semitone above the major tonic strays. The minor's leading note hardly does.
    strays = np.array([0, 1, 0, 1, 0, 0, 1, 0, 0.4, 0, 1, 0])
    costs = counts @ np.stack([np.roll(strays, tonic) for tonic in range(12)], 1)

    scales = viterbi(-costs, repeat(switch(_CHANGE_COST, early=False)))
    return [starts[bar + 1] for bar in np.flatnonzero(np.diff(scales))]
