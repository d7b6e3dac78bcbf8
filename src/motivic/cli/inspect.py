"""The command that shows what was read."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING

from motivic import formats
from motivic.cli import options as shared
from motivic.cli.output import report

if TYPE_CHECKING:
    from motivic.concepts.concept import Concept


def inspect(
    file: shared.File,
    part: shared.Part = None,
    tempo: shared.Tempo = None,
    meter: shared.Meter = None,
    downbeat: shared.Downbeat = None,
    model: shared.Model = None,
    json: shared.Json = False,
) -> None:
    """Show what was read: part, key, meter, bars, chords and concept sequences."""
    from motivic.concepts.describe import describe

    tune = formats.read(file, part=part, tempo=tempo, meter=meter, downbeat=downbeat)
    parts = [found.track for found in formats.read_score(file).parts]
    sequences = describe(tune, _own_concepts(model))
    pitches = [note.pitch for note in tune.notes]
    span = [tune.key.pitch_name(min(pitches)), tune.key.pitch_name(max(pitches))]
    numbers = [tune.bar_number(bar.start) for bar in tune.bars]
    facts = {
        "title": tune.title,
        "part": tune.part,
        "parts": [{"name": track.name, "notes": len(track.notes)} for track in parts],
        "key": str(tune.key),
        "key_estimated": tune.key_estimated,
        "meter": str(tune.meter),
        "tempo": tune.tempo,
        "keys": [{"start": float(start), "key": str(key)} for start, key in tune.keys],
        "meters": [{"start": float(start), "meter": str(value)} for start, value in tune.meters],
        "bars": len(tune.bars),
        "bar_numbers": numbers,
        "pickup": tune.has_pickup,
        "range": span,
        "notes": [
            {"pitch": note.pitch, "start": float(note.start), "duration": float(note.duration)}
            for note in tune.notes
        ],
        "chords": [{"start": float(chord.start), "name": str(chord)} for chord in tune.chords],
        "concepts": {
            name: bars for name, bars in sequences.items() if name not in ("notes", "chords")
        },
        "remarks": tune.remarks,
    }

    played = len(tune.bars) - tune.has_pickup
    listed = (f"{i} {t.name}".strip() + f" ({len(t.notes)} notes)" for i, t in enumerate(parts, 1))
    summary = {
        "title": tune.title,
        "part": tune.part,
        "parts": ", ".join(listed) if len(parts) > 1 else "",
        "key": _in_turn(tune.keys) + " (estimated)" * tune.key_estimated,
        "meter": _in_turn(tune.meters),
        "tempo": f"{round(tune.tempo, 2):g}" + " at first" * (len(tune.tempos) > 1),
        "bars": f"{max(numbers)}"
        + ", after a pickup" * tune.has_pickup
        + f" ({played} with the repeats)" * (len({*numbers}) < len(numbers)),
        "notes": f"{len(tune.notes)}, from {span[0]} to {span[1]}",
    }
    lines = [f"{name:<10}{text}" for name, text in summary.items() if text]
    lines += tune.remarks
    for index, number in enumerate(numbers):
        lines += ["", f"bar {number}"]
        lines += [f"  {name:<9} {bars[index]}" for name, bars in sequences.items() if bars[index]]
    report(facts, lines, as_json=json)


def _own_concepts(folder: Path | None) -> "list[Concept]":
    """The concepts that a model holds as tables, besides the three that are always shown."""
    if folder is None:
        return []
    from motivic.melody.vae.model import Model

    model = Model.open(folder)
    return [model.pair(name).concept for name in model.concepts if not model.needs_code(name)]


def _in_turn(changes: Iterable[tuple[Fraction, object]]) -> str:
    return ", then ".join(str(value) for _, value in changes)
