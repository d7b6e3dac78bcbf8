"""Detectability: how well a random forest tells generated passages from real ones.

It is the area under the ROC curve, cross-validated by source tune. Chance is 0.5. The forest sees
statistics of intervals, range, rhythm, repetition and the ending, of the whole passage and of each
half, and of how the halves differ.
"""

from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict

from motivic.arrays import Bools
from motivic.music import Note, Tune


def detectability(real: Sequence[Tune], made: Sequence[Tune], groups: Sequence[int]) -> float:
    """`real` and `made` are pairs, and `groups` numbers the tune that each pair came from."""
    inputs = np.array([[*statistics(tune).values()] for tune in (*real, *made)])
    labels = np.arange(len(inputs)) >= len(real)
    forest = RandomForestClassifier(100, min_samples_leaf=3, random_state=0)
    chances = cross_val_predict(
        forest, inputs, labels, groups=[*groups] * 2, cv=GroupKFold(5), method="predict_proba"
    )
    return float(roc_auc_score(labels, chances[:, 1]))


def statistics(tune: Tune) -> dict[str, float]:
    """Of a passage in one meter and key."""
    middle = tune.bars[(len(tune.bars) + tune.has_pickup) // 2].start
    count = min(max(sum(note.start < middle for note in tune.notes), 3), len(tune.notes) - 3)
    parts = tune.notes, tune.notes[:count], tune.notes[count:]
    whole, first, second = (_melodic(notes, tune) | _rhythmic(notes, tune) for notes in parts)
    return (
        whole
        | _repetition(tune)
        | {f"second half: {name}": value for name, value in second.items()}
        | {f"change: {name}": second[name] - first[name] for name in first}
        | {"leap between the halves": abs(parts[2][0].pitch - parts[1][-1].pitch)}
    )


def _melodic(notes: Sequence[Note], tune: Tune) -> dict[str, float]:
    pitches = np.array([note.pitch for note in notes])
    steps, degrees = np.diff(pitches), (pitches - tune.key.tonic.pitch_class) % 12
    sizes, moves = abs(steps), steps[steps != 0]
    return {
        "range": np.ptp(pitches),
        "spread": pitches.std(),
        "height": pitches.mean() - np.mean([note.pitch for note in tune.notes]),
        "distinct pitches": len({*pitches}),
        "pitch entropy": _entropy(pitches.tolist()),
        "interval entropy": _entropy(steps.tolist()),
        "mean interval": sizes.mean(),
        "widest interval": sizes.max(),
        "repeated notes": _share(sizes == 0),
        "steps": _share((sizes > 0) & (sizes < 3)),
        "thirds": _share((sizes > 2) & (sizes < 5)),
        "wide leaps": _share(sizes > 7),
        "tritones and sevenths": _share(np.isin(sizes, (6, 10, 11))),
        "rises": _share(moves > 0),
        "turns": _share(moves[1:] * moves[:-1] < 0),
        "leaps that turn back": _share((moves[1:] * moves[:-1] < 0)[abs(moves[:-1]) > 4]),
        "returns to the note before": _share((pitches[2:] == pitches[:-2]) & (sizes[1:] > 0)),
        "place of the peak": pitches.argmax() / len(pitches),
        "notes at the peak": _share(pitches == pitches.max()),
        "outside the key": _share(~np.isin(pitches % 12, [*tune.key.scale])),
        "tonic and fifth": _share(np.isin(degrees, (0, 7))),
        "ends on the tonic": float(degrees[-1] == 0),
        "last interval": steps[-1],
        "last pitch over the mean": pitches[-1] - pitches.mean(),
    }


def _rhythmic(notes: Sequence[Note], tune: Tune) -> dict[str, float]:
    starts, lengths = np.array([(float(n.start), float(n.duration)) for n in notes]).T
    gaps, bar = np.diff(starts).round(3), float(tune.meter.length)
    on_beat = starts % float(tune.meter.beats[0]) == 0
    return {
        "notes": len(notes),
        "gap entropy": _entropy(gaps.tolist()),
        "distinct gaps": len({*gaps}),
        "shortest gap": gaps.min(),
        "longest gap": gaps.max(),
        "equal gaps": _share(gaps[1:] == gaps[:-1]),
        "on the beat": _share(on_beat),
        "on the barline": _share(starts % bar == 0),
        "syncopations": _share(~on_beat[:-1] & (gaps >= 1)),
        "triplets": _share(starts * 8 % 1 > 0.01),
        "rests": _share(gaps > lengths[:-1] + 0.01),
        "silence": (gaps - lengths[:-1]).sum() / gaps.sum(),
        "last length": lengths[-1],
        "place of the last note": starts[-1] % bar / bar,
    }


def _repetition(tune: Tune) -> dict[str, float]:
    pitches = [note.pitch for note in tune.notes]
    steps = np.diff(pitches).tolist()
    bars = [[n for n in tune.notes if bar.start <= n.start < bar.end] for bar in tune.bars]
    rhythms = [tuple(note.start % tune.meter.length for note in bar) for bar in bars]
    melodies = [tuple(note.pitch for note in bar) for bar in bars]
    shapes = [tuple(np.sign(np.diff(melody))) for melody in melodies]
    found = {
        "repeated bars": _repeated([*zip(rhythms, melodies, strict=True)]),
        "repeated rhythms": _repeated(rhythms),
        "repeated shapes": _repeated([*zip(rhythms, shapes, strict=True)]),
        "empty bars": _share([not bar for bar in bars]),
        "spread of notes a bar": float(np.std([*map(len, bars)])),
    }
    for name, values in (("pitches", pitches), ("intervals", steps)):
        for size in (2, 3, 5):
            runs = [tuple(values[i : i + size]) for i in range(len(values) - size + 1)]
            found[f"repeated runs of {size} {name}"] = _repeated(runs)
    for lag in (1, 2, 4):
        for name, each in (("rhythm", rhythms), ("melody", melodies)):
            found[f"{name} of {lag} bars ago"] = _share(
                [a == b for a, b in zip(each, each[lag:], strict=False)]
            )
    return found


def _share(marks: Sequence[bool] | Bools) -> float:
    return float(np.mean(marks)) if len(marks) else 0.0


def _repeated(items: Sequence[Hashable]) -> float:
    return 1 - len({*items}) / max(len(items), 1)


def _entropy(items: Sequence[Hashable]) -> float:
    shares = np.array([*Counter(items).values()]) / len(items)
    return float(-(shares * np.log2(shares)).sum())
