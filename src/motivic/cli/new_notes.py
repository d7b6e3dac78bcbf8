"""The commands of the melody language model: they write new notes, or measure surprise."""

from pathlib import Path
from statistics import fmean
from typing import Annotated, Any, Literal

from typer import Argument, Option

import motivic
from motivic import formats
from motivic.cli import options as shared
from motivic.cli.output import new_seed, picture_path, report, report_tunes
from motivic.io.files import expanded, filling, load, save_svg
from motivic.io.text import decode
from motivic.music import value_at

_Density = Annotated[float | None, Option(help="From -1 for fewer notes to 1 for more.")]
_Register = Annotated[float | None, Option(help="From -1 for lower notes to 1 for higher.")]
_Ending = Annotated[
    Literal["open", "closed"] | None,
    Option(help="Whether the new notes end on the tonic (closed)."),
]
_Style = Annotated[
    str | None, Option(help="pop, jazz, folk, dance, hymn, lied or classical. [default: any]")
]
_Lyrics = Annotated[
    Path | None, Option(help="A text file of words, one sung line a line.", readable=False)
]


def extend(
    file: shared.File,
    bars: Annotated[int, Option(help="How many bars to add.")] = 4,
    lyrics: _Lyrics = None,
    density: _Density = None,
    register: _Register = None,
    ending: _Ending = None,
    style: _Style = None,
    key: shared.Key = None,
    pitch_range: shared.Range = None,
    n: shared.Count = 8,
    seed: shared.Seed = None,
    model: shared.Model = None,
    out: shared.Out = None,
    format: shared.Format = None,
    force: shared.Force = False,
    part: shared.Part = None,
    tempo: shared.Tempo = None,
    meter: shared.Meter = None,
    downbeat: shared.Downbeat = None,
    json: shared.Json = False,
) -> None:
    """Continue a melody, over any chords that run on past it."""
    tune = formats.read(file, part=part, tempo=tempo, meter=meter, downbeat=downbeat)
    options = _options(lyrics, density, register, ending, style, key, pitch_range, n, seed, model)
    found = motivic.extend(tune, bars=bars, **options)
    report_tunes(
        found, options["seed"], file.stem, "extended", out, format, force=force, as_json=json
    )


def fill(
    file: shared.File,
    bars: Annotated[str, Option(help="The bars to write, such as 3-4. They may be empty.")],
    lyrics: _Lyrics = None,
    density: _Density = None,
    register: _Register = None,
    ending: _Ending = None,
    style: _Style = None,
    key: shared.Key = None,
    pitch_range: shared.Range = None,
    lock_bars: shared.LockBars = None,
    lock_notes: shared.LockNotes = None,
    n: shared.Count = 8,
    seed: shared.Seed = None,
    model: shared.Model = None,
    out: shared.Out = None,
    format: shared.Format = None,
    force: shared.Force = False,
    part: shared.Part = None,
    tempo: shared.Tempo = None,
    meter: shared.Meter = None,
    downbeat: shared.Downbeat = None,
    json: shared.Json = False,
) -> None:
    """Write some bars anew, leading into what follows them."""
    tune = formats.read(file, part=part, tempo=tempo, meter=meter, downbeat=downbeat)
    options = _options(lyrics, density, register, ending, style, key, pitch_range, n, seed, model)
    found = motivic.fill(tune, bars=bars, lock_bars=lock_bars, lock_notes=lock_notes, **options)
    report_tunes(
        found, options["seed"], file.stem, "filled", out, format, force=force, as_json=json
    )


def topline(
    chords: Annotated[
        list[str], Argument(help='Symbols such as "C | Am | F G7", or a file that has chords.')
    ],
    lyrics: _Lyrics = None,
    bars: Annotated[int | None, Option(help="Repeat or cut the chords to this length.")] = None,
    meter: Annotated[str | None, Option(help="Put the chords into this meter.")] = None,
    density: _Density = None,
    register: _Register = None,
    ending: _Ending = None,
    style: _Style = None,
    key: shared.Key = None,
    pitch_range: shared.Range = None,
    lock_bars: shared.LockBars = None,
    lock_notes: shared.LockNotes = None,
    n: shared.Count = 8,
    seed: shared.Seed = None,
    model: shared.Model = None,
    out: shared.Out = None,
    format: shared.Format = None,
    force: shared.Force = False,
    json: shared.Json = False,
) -> None:
    """Write a melody over chords, and to words if you give some."""
    from motivic.chords.inputs import file_of

    options = _options(lyrics, density, register, ending, style, key, pitch_range, n, seed, model)
    given = shared.chords(chords)
    path = file_of(given)
    found = motivic.topline(
        given, bars=bars, meter=meter, lock_bars=lock_bars, lock_notes=lock_notes, **options
    )
    stem = path[0].stem if path else "chords"
    report_tunes(found, options["seed"], stem, "toplines", out, format, force=force, as_json=json)


def surprise(
    file: shared.File,
    out: Annotated[
        Path | None, shared.out("An SVG file, or a folder. [default: FILE-surprise.svg]")
    ] = None,
    model: shared.Model = None,
    force: shared.Force = False,
    part: shared.Part = None,
    tempo: shared.Tempo = None,
    meter: shared.Meter = None,
    downbeat: shared.Downbeat = None,
    json: shared.Json = False,
) -> None:
    """List how unexpected each note is, in bits, and draw that under the piano roll."""
    from motivic.render.surprise import picture

    tune = formats.read(file, part=part, tempo=tempo, meter=meter, downbeat=downbeat)
    found = motivic.surprise(tune, model=model)
    path = picture_path(out, f"{file.stem}-surprise")
    with filling(path.parent):
        save_svg(picture(tune, [(each.rhythm, each.pitch) for each in found]), path, force=force)
    notes: list[dict[str, Any]] = [
        {
            "bar": tune.bar_number(note.start),
            "start": float(note.start),
            "name": value_at(tune.keys, note.start).pitch_name(note.pitch),
            "rhythm": rhythm,
            "pitch": pitch,
        }
        for note, rhythm, pitch in found
    ]
    rhythm, pitch = fmean(each.rhythm for each in found), fmean(each.pitch for each in found)
    lines = [
        " bar  note  rhythm   pitch",
        *("{bar:4}  {name:<4}  {rhythm:6.2f}  {pitch:6.2f}".format(**each) for each in notes),
        f"mean        {rhythm:6.2f}  {pitch:6.2f}",
    ]
    mean = {"rhythm": rhythm, "pitch": pitch}
    facts = {"remarks": tune.remarks, "notes": notes, "mean": mean, "picture": str(path)}
    report(facts, [*tune.remarks, *lines, str(path)], as_json=json)


def _options(
    lyrics: Path | None,
    density: float | None,
    register: float | None,
    ending: str | None,
    style: str | None,
    key: str | None,
    pitch_range: str | None,
    n: int,
    seed: int | None,
    model: Path | None,
) -> dict[str, Any]:
    """What the three verbs have in common, by their names in Python."""
    words = None
    if lyrics is not None:
        with formats.naming(lyrics):
            words = decode(load(expanded(lyrics)))
    return {
        "lyrics": words,
        "density": density,
        "register": register,
        "ending": ending,
        "style": style,
        "key": key,
        "pitch_range": pitch_range,
        "n": n,
        "seed": new_seed(seed),
        "model": model,
    }
