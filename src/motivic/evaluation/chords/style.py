"""Measures of a harmonization's form and colour, to set beside those of the written chords.

Each takes tunes with chords, and pools them. A share of nothing is NaN.
"""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import accumulate, pairwise

from motivic.chords.harmonization.features import triad
from motivic.evaluation.chords.harmony import chords_at
from motivic.harmony.functions import Function, function
from motivic.harmony.scales import chord_scale
from motivic.harmony.spelling import tonic_chord
from motivic.music import Bar, Chord, Note, Tune, value_at

#: A note of so many quarter notes is held.
_HELD = Fraction(3, 2)


def returning_phrases(tunes: Iterable[Tune], bars: int) -> float:
    """Of the phrases that return note for note, the share with their first chords on every beat.

    A phrase is any run of `bars` bars with at least as many notes, and may not overlap its first
    statement. The chords must have the same symbols.
    """
    same: list[bool] = []
    for tune in tunes:
        notes = _notes_by_bar(tune)
        chords = [[*map(str, chords_at(tune, _beats(bar)))] for bar in tune.bars]
        firsts: dict[Hashable, int] = {}
        for start in range(len(notes) - bars + 1):
            phrase = tuple(notes[start : start + bars])
            first = firsts.setdefault(phrase, start)
            if start - first >= bars and sum(len(own) for _, own in phrase) >= bars:
                same.append(chords[start : start + bars] == chords[first : first + bars])
    return _share(same)


def tonic_endings(tunes: Iterable[Tune]) -> float:
    """Of the tunes that end on their tonic, the share that have its triad as that note ends."""
    found = []
    for tune in tunes:
        last = tune.notes[-1]
        tonic = tonic_chord(value_at(tune.keys, last.start))
        if last.pitch % 12 == tonic.pitch_classes[0]:
            (chord,) = chords_at(tune, [last.end - last.duration / 16])
            found.append(triad(chord) == triad(tonic))
    return _share(found)


def contradictions(tunes: Iterable[Tune]) -> dict[str, float]:
    """How often chords are at odds with the notes that stand out, as shares of those notes.

    A *false relation* is a held or accented note under another form of itself, as G sharp is
    under G major. A *held clash* is a held note a semitone above a chord tone, and not one itself.
    A note is accented if it starts a bar or its second half. It is judged against the chord at
    each beat that it spans, so a note that is pushed ahead of a chord belongs to that chord.
    """
    false, clashes = [], []
    for tune in tunes:
        beats = [beat for bar in tune.bars for beat in _beats(bar)]
        accents = {time for bar in tune.bars for time in _accents(bar)}
        sounding = chords_at(tune, beats)
        for note in tune.notes:
            held, pitch = note.duration >= _HELD, note.pitch % 12
            own = sounding[bisect_left(beats, note.start) : bisect_left(beats, note.end)]
            if (held or note.start in accents) and (chords := [c for c in own if c.root]):
                key = value_at(tune.keys, note.start)
                false.append(any(pitch not in chord_scale(key, c, added={pitch}) for c in chords))
                tones = [chord.pitch_classes for chord in chords]
                clashes += [any(pitch not in t and (pitch - 1) % 12 in t for t in tones)] * held
    return {"false relations": _share(false), "held clashes": _share(clashes)}


def colour(tunes: Sequence[Tune]) -> dict[str, float]:
    """The shares of chord changes by function, that of slash chords, and the changes in a bar."""
    found = [(chord, value_at(t.keys, chord.start)) for t in tunes for chord in _changes(t)]
    counts = Counter(function(*each) for each in found)
    kinds = (Function.DIMINISHED, Function.SECONDARY, Function.BORROWED, Function.TRITONE)
    return {
        **{kind.value: counts[kind] / len(found) for kind in kinds},
        "chromatic": 1 - counts[Function.DIATONIC] / len(found),
        "slash": _share([chord.bass is not None for chord, _ in found]),
        "changes a bar": len(found) / sum(len(tune.bars) for tune in tunes),
    }


def resolutions(tunes: Iterable[Tune]) -> float:
    """Of secondary dominants that go to another root, the share whose root falls a fifth."""
    return _share(
        [
            motion == 5
            for tune in tunes
            for chord, after in pairwise(_changes(tune))
            if function(chord, value_at(tune.keys, chord.start)) is Function.SECONDARY
            and (motion := (after.pitch_classes[0] - chord.pitch_classes[0]) % 12)
        ]
    )


def replacements(proposed: Iterable[Tune], written: Iterable[Tune]) -> dict[str, float]:
    """The share of beats with another chord than the written one, and of those that are *moved*.

    A beat is moved if its new triad is the one that is written a beat earlier or later.
    """
    replaced, moved = [], []
    for ours, theirs in zip(proposed, written, strict=True):
        beats = [beat for bar in theirs.bars for beat in _beats(bar)]
        new, old = (chords_at(tune, beats) for tune in (ours, theirs))
        for beat, (one, other) in enumerate(zip(new, old, strict=True)):
            if other.root:
                replaced.append(str(one) != str(other))
                nearby = {*map(triad, old[max(beat - 1, 0) : beat + 2])} - {triad(other)}
                moved += [triad(one) in nearby] * replaced[-1]
    return {"replaced": _share(replaced), "moved": _share(moved)}


def band_fit(tunes: Iterable[Tune], bands: Iterable[Sequence[Note]]) -> float:
    """The share of a band's notes that are in their chords, by length up to a half note."""
    fitting = total = Fraction(0)
    for tune, notes in zip(tunes, bands, strict=True):
        for note, chord in zip(notes, chords_at(tune, [n.start for n in notes]), strict=True):
            weight = min(note.duration, Fraction(2)) * bool(chord.root)
            total += weight
            fitting += weight * (note.pitch % 12 in chord.pitch_classes)
    return float(fitting / total)


def _share(flags: Sequence[bool]) -> float:
    return sum(flags) / len(flags) if flags else float("nan")


def _changes(tune: Tune) -> Iterator[Chord]:
    """The chords, without N.C. and without one that is only written again."""
    for before, chord in pairwise([None, *tune.chords]):
        if chord and chord.root and str(chord) != str(before):
            yield chord


def _beats(bar: Bar) -> list[Fraction]:
    return [*accumulate(bar.meter.beats[:-1], initial=bar.start)]


def _accents(bar: Bar) -> list[Fraction]:
    beats = _beats(bar)
    return beats[:1] if len(beats) % 2 else beats[:: len(beats) // 2]


def _notes_by_bar(tune: Tune) -> list[tuple[Hashable, tuple[Hashable, ...]]]:
    """Each bar's key and meter, and its notes with their times from the barline."""
    starts, notes = [bar.start for bar in tune.bars], defaultdict(list)
    for note in tune.notes:
        bar = bisect_right(starts, note.start) - 1
        notes[bar].append((note.pitch, note.start - starts[bar], note.duration))
    return [
        ((value_at(tune.keys, bar.start), bar.meter), tuple(notes[index]))
        for index, bar in enumerate(tune.bars)
    ]
