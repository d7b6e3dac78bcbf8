"""The commands that edit a melody by rule: ornament, simplify and transpose."""

from pathlib import Path
from typing import Annotated

from typer import Option

import motivic
from motivic import formats
from motivic.cli import options as shared
from motivic.cli.output import new_seed, report, report_tunes, save_one
from motivic.errors import RequestError
from motivic.music import Tune

_OneFile = Annotated[Path | None, shared.out("A file, or a folder. [default: a new file here]")]


def ornament(
    file: shared.File,
    amount: Annotated[float, Option(help="From 0 to 1, which gives running divisions.")] = 0.5,
    n: shared.Count = 8,
    seed: shared.Seed = None,
    out: shared.Out = None,
    format: shared.Format = None,
    force: shared.Force = False,
    part: shared.Part = None,
    tempo: shared.Tempo = None,
    meter: shared.Meter = None,
    downbeat: shared.Downbeat = None,
    json: shared.Json = False,
) -> None:
    """Add passing notes, neighbours, turns or arpeggios, and keep every note."""
    tune = formats.read(file, part=part, tempo=tempo, meter=meter, downbeat=downbeat)
    seed = new_seed(seed)
    if not (found := motivic.ornament(tune, amount=amount, n=n, seed=seed)):
        raise RequestError("found no ornament: the tune's notes are too short to divide")
    report_tunes(found, seed, file.stem, "ornamented", out, format, force=force, as_json=json)


def simplify(
    file: shared.File,
    amount: Annotated[float, Option(help="From 0 to 1, which leaves only the downbeats.")] = 0.5,
    out: _OneFile = None,
    format: shared.Format = None,
    force: shared.Force = False,
    part: shared.Part = None,
    tempo: shared.Tempo = None,
    meter: shared.Meter = None,
    downbeat: shared.Downbeat = None,
    json: shared.Json = False,
) -> None:
    """Leave only the notes that carry the tune."""
    tune = formats.read(file, part=part, tempo=tempo, meter=meter, downbeat=downbeat)
    _write(motivic.simplify(tune, amount=amount), f"{file.stem}-simple", out, format, force, json)


def transpose(
    file: shared.File,
    key: Annotated[str, Option(help="The new key or mode, such as Eb, Cm or 'D dorian'.")],
    out: _OneFile = None,
    format: shared.Format = None,
    force: shared.Force = False,
    part: shared.Part = None,
    tempo: shared.Tempo = None,
    meter: shared.Meter = None,
    downbeat: shared.Downbeat = None,
    json: shared.Json = False,
) -> None:
    """Move a tune, its chords and its other tracks to another key or mode."""
    tune = formats.read(file, part=part, tempo=tempo, meter=meter, downbeat=downbeat)
    moved = tune.in_key(key)
    stem = f"{file.stem}-in-{moved.key}".replace(" ", "-").replace("#", "-sharp")
    _write(moved, stem, out, format, force, json)


def _write(
    tune: Tune, stem: str, out: Path | None, format: str | None, force: bool, json: bool
) -> None:
    path = save_one(tune, stem, out, format, tune, force=force)
    report({"file": str(path), "remarks": tune.remarks}, [*tune.remarks, str(path)], as_json=json)
