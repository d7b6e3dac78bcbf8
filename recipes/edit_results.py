"""Measures `ornament`, `simplify`, `in_key` and `find_key`: docs/results/variations.md.

    python recipes/edit_results.py DATA runs/corpus --split test

DATA holds `billboard`, whose songs name their tonics. Settings are chosen on validation alone.
"""

import argparse
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from statistics import fmean, median

import numpy as np
from chord_corpora import billboard_song
from corpora import load_split

import motivic
from motivic import remarks
from motivic.evaluation.melody.naturalness import IntervalTrigrams, nudged
from motivic.evaluation.melody.phrases import choose_phrases
from motivic.evaluation.results import Table, as_text
from motivic.harmony.scales import chord_scale
from motivic.harmony.spelling import find_key
from motivic.music import Chord, Key, Note, Tune

Pairs = Sequence[tuple[Tune, Tune]]


def share(marks: Iterable[bool]) -> float:
    return fmean([*marks] or [np.nan])


def onsets(tune: Tune) -> set[tuple[int, Fraction]]:
    return {(note.pitch, note.start) for note in tune.notes}


def chord_at(tune: Tune, time: Fraction) -> Chord | None:
    held = [chord for chord in tune.chords if chord.start <= time]
    return held[-1] if held and held[-1].root else None


def figures(tune: Tune, fancy: Tune) -> Iterator[str]:
    """For each added note, the kind of figure that it is in, judged by the notes alone."""
    old = onsets(tune)
    kept = [index for index, note in enumerate(fancy.notes) if (note.pitch, note.start) in old]
    for first, stop in pairwise(kept):
        line = np.array([note.pitch for note in fancy.notes[first : stop + 1]])
        steps, offsets = np.diff(line), line[1:-1] - line[0]
        if (steps > 0).all() or (steps < 0).all():
            kind = "passing" if abs(steps).max() <= 2 else "arpeggio"
        elif abs(offsets).max(initial=0) > 2:
            kind = "arpeggio"
        else:
            kind = "turn" if offsets.max(initial=0) > 0 > offsets.min(initial=0) else "neighbour"
        yield from [kind] * len(offsets)


def ornamented(pairs: Pairs, trigrams: IntervalTrigrams) -> dict[str, float]:
    fits, in_scale = [], []
    for tune, fancy in pairs:
        old, notes = onsets(tune), fancy.notes
        for before, note, after in zip(notes, notes[1:], notes[2:], strict=False):
            if (note.pitch, note.start) not in old and (chord := chord_at(tune, note.start)):
                by_step = {abs(note.pitch - before.pitch), abs(note.pitch - after.pitch)} & {1, 2}
                fits.append(bool(by_step) or note.pitch % 12 in chord.pitch_classes)
                own = {pitch % 12 for pitch, _ in old}
                in_scale.append(note.pitch % 12 in chord_scale(tune.key, chord, added=own))
    ratios = [len(fancy.notes) / len(tune.notes) for tune, fancy in pairs]
    kinds = [counts for pair in pairs if (counts := Counter(figures(*pair)))]
    return {
        "keep every note": share(onsets(tune) <= onsets(fancy) for tune, fancy in pairs),
        "notes": median(ratios),
        "a quarter more": share(ratio >= 1.25 for ratio in ratios),
        "chord tone or by step": share(fits),
        "in the chord's scale": share(in_scale),
        "commonest figure": fmean(max(each.values()) / each.total() for each in kinds),
        "cost": cost(pairs, trigrams),
    }


def cost(pairs: Pairs, trigrams: IntervalTrigrams) -> float:
    old, new = zip(*pairs, strict=True)
    return trigrams.measure(new).cost / trigrams.measure(old).cost


def with_random_pitches(tune: Tune, fancy: Tune, random: np.random.Generator) -> Tune:
    """An ornamentation's rhythm, each added note within a third of the one that it divides."""
    old, notes = onsets(tune), list[Note]()
    for note in fancy.notes:
        if (note.pitch, note.start) in old:
            pitch = note.pitch
        notes.append(note._replace(pitch=pitch))
    others = nudged(replace(fancy, notes=tuple(notes)), 1, random).notes
    chosen = (
        a if (a.pitch, a.start) in old else b for a, b in zip(fancy.notes, others, strict=True)
    )
    return replace(fancy, notes=tuple(chosen))


def ornaments(
    phrases: list[Tune], trigrams: IntervalTrigrams, random: np.random.Generator
) -> Table:
    def made(amount: float, n: int) -> Pairs:
        """Every tune counts `n` times, and one with no ornament as if it had gained no notes."""
        return [
            (tune, each)
            for seed, tune in enumerate(phrases)
            for each in ((motivic.ornament(tune, amount=amount, n=n, seed=seed) or [tune]) * n)[:n]
        ]

    default = made(0.5, 8)
    rows = {
        "ornament": default,
        "ornament, amount 1": made(1, 2),
        "random pitches": [(a, with_random_pitches(a, b, random)) for a, b in default[::4]],
    }
    return {name: ornamented(pairs, trigrams) for name, pairs in rows.items()}


def syncopations(tune: Tune) -> set[Fraction]:
    """The starts of the notes that begin off the beat and are held over the next one."""
    beat = tune.meter.beats[0]
    return {note.start for note in tune.notes if 0 < -note.start % beat < note.duration}


def sounding(tune: Tune) -> list[int | None]:
    """The pitch on each beat."""
    beat = tune.meter.beats[0]
    pitches: list[int | None] = [None] * int(tune.bars[-1].end / beat + 1)
    for note in tune.notes:
        for index in range(-(-note.start // beat), -(-note.end // beat)):
            pitches[index] = note.pitch
    return pitches


def without(order: Callable[[Tune], Iterable[float]], tune: Tune, count: int) -> Tune:
    """The tune less the `count` notes that come first in an order. Its first note stays."""
    gone, notes = {*np.argsort([*order(tune)][1:], kind="stable")[:count] + 1}, list[Note]()
    for index, note in enumerate(tune.notes):
        if index not in gone:
            notes.append(note)
        elif notes[-1].end == note.start:
            notes[-1] = notes[-1]._replace(duration=note.end - notes[-1].start)
    return replace(tune, notes=tuple(notes))


def simplified(pairs: Pairs, trigrams: IntervalTrigrams) -> dict[str, float]:
    ratios = [len(plain.notes) / len(tune.notes) for tune, plain in pairs]
    downbeats = (
        (pitch, start) in onsets(plain)
        for tune, plain in pairs
        for pitch, start in onsets(tune)
        if not start % tune.meter.length
    )
    beats = (
        new == old
        for tune, plain in pairs
        for old, new in zip(sounding(tune), sounding(plain), strict=False)
        if old is not None
    )
    return {
        "notes": median(ratios),
        "a quarter fewer": share(ratio <= 0.75 for ratio in ratios),
        "downbeats kept": share(downbeats),
        "same pitch on a beat": share(beats),
        "with a new syncopation": share(not syncopations(b) <= syncopations(a) for a, b in pairs),
        "cost": cost(pairs, trigrams),
    }


def simplifications(
    phrases: list[Tune], trigrams: IntervalTrigrams, random: np.random.Generator
) -> Table:
    ours = [(tune, motivic.simplify(tune)) for tune in phrases]
    rivals = {
        "the shortest notes go": partial(without, lambda t: (float(n.duration) for n in t.notes)),
        "random notes go": partial(without, lambda tune: random.random(len(tune.notes))),
    }
    rows = {"simplify": ours} | {
        name: [(tune, rival(tune, len(tune.notes) - len(plain.notes))) for tune, plain in ours]
        for name, rival in rivals.items()
    }
    return {name: simplified(pairs, trigrams) for name, pairs in rows.items()}


def by_degree(tune: Tune, key: Key) -> Tune:
    """Each note of the scale moved to the same degree of another mode, and the chords as before."""
    tonic = key.tonic.pitch_class
    old, new = (sorted((pc - tonic) % 12 for pc in each.scale) for each in (tune.key, key))
    shifts = {(tonic + a) % 12: b - a for a, b in zip(old, new, strict=True)}
    notes = (
        note._replace(pitch=note.pitch + shifts.get(note.pitch % 12, 0)) for note in tune.notes
    )
    return replace(tune.in_key(key), notes=tuple(notes))


def mode_changes(phrases: list[Tune]) -> Table:
    """From major to minor. The rival gets the same new chords."""
    major = [tune for tune in phrases if tune.key.mode == "major"]
    table: Table = {}
    for name, change in {"in_key": Tune.in_key, "each note by its degree": by_degree}.items():
        tones, leading, steps, returns = [], [], [], list[bool]()
        for tune in major:
            minor, tonic = change(tune, Key.parse(f"{tune.key.tonic}m")), tune.key.tonic.pitch_class
            for old, new in zip(tune.notes, minor.notes, strict=True):
                was, now = (chord_at(each, old.start) for each in (tune, minor))
                if was and now and old.pitch % 12 in was.pitch_classes:
                    tones.append(new.pitch % 12 in now.pitch_classes)
                    if (was.pitch_classes[0] - tonic) % 12 == 7 and (tonic - old.pitch) % 12 == 1:
                        leading.append(new.pitch == old.pitch)
            moves = (np.sign(np.diff([n.pitch for n in each.notes])) for each in (tune, minor))
            steps += np.equal(*moves).tolist()
            returns += map(Note.__eq__, tune.notes, change(minor, tune.key).notes)
        table[name] = {
            "passages": len(major),
            "chord tones stay so": share(tones),
            "dominants keep the leading note": share(leading),
            "same contour": share(steps),
            "same notes back in major": share(returns),
        }
    return table


def transpositions(phrases: list[Tune], random: np.random.Generator) -> Table:
    def is_exact(tune: Tune) -> bool:
        key = tune.key.transposed(shift := int(random.integers(-5, 7)))
        moved = tune.in_key(key)
        notes = tuple(note._replace(pitch=note.pitch + shift) for note in tune.notes)
        chords = [(c.start, {(pc + shift) % 12 for pc in c.pitch_classes}) for c in tune.chords]
        found = [(chord.start, {*chord.pitch_classes}) for chord in moved.chords]
        return (moved.key, moved.notes, found) == (key, notes, chords)

    return {"in_key": {"passages": len(phrases), "exact": share(map(is_exact, phrases))}}


def keys_of_chords(data: Path, split: str) -> Table:
    """Billboard's songs in one key: every other one is for validation."""
    songs = []
    for path in sorted((data / "billboard").glob("**/salami_chords.txt"))[split == "test" :: 2]:
        if len(tonics := {*re.findall(r"# tonic: *(\S+)", path.read_text())}) == 1:
            chords = [chord for chord in billboard_song(path).chords if chord.root]
            songs.append((Key.parse(tonics.pop()).tonic.pitch_class, chords))
    methods: dict[str, Callable[[list[Chord]], int]] = {
        "find_key": lambda chords: find_key(chords).tonic.pitch_class,
        "the commonest root": lambda chords: Counter(
            chord.pitch_classes[0] for chord in chords
        ).most_common(1)[0][0],
        "the first root": lambda chords: chords[0].pitch_classes[0],
    }
    return {
        name: {"songs": len(songs), "right tonic": share(find(c) == tonic for tonic, c in songs)}
        for name, find in methods.items()
    }


@remarks.collect()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--split", choices=["validation", "test"], default="validation")
    parser.add_argument("--size", type=int, default=40, help="The most passages from each corpus.")
    options = parser.parse_args()
    random, corpora = np.random.default_rng(0), load_split(options.corpus, options.split)
    training = chain(*load_split(options.corpus, "train").values())
    trigrams = IntervalTrigrams([note.pitch for note in tune.notes] for tune in training)
    phrases = [
        p for each in corpora.values() for p in choose_phrases(each, 8, options.size, random)
    ]
    tables = {
        f"ornament, {len(phrases)} passages": ornaments(phrases, trigrams, random),
        "simplify": simplifications(phrases, trigrams, random),
        "another key": transpositions(phrases, random),
        "major to minor": mode_changes(phrases),
        "the key of chords": keys_of_chords(options.data, options.split),
    }
    print(*as_text(tables), sep="\n")


if __name__ == "__main__":
    main()
