"""The commands that work on whole songs: making, harmonizing, analysing and searching them."""

from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import motivic
from motivic import formats
from motivic.cli import options as shared
from motivic.cli.output import (
    ending,
    new_seed,
    numbered,
    picture_path,
    report,
    save_all,
    save_one,
    tell_skipped,
)
from motivic.errors import RequestError
from motivic.io.files import filling


def compose(
    files: Annotated[list[Path], Argument(help="One motif, or two.", readable=False)],
    form: Annotated[
        str, Option(help='Such as "A A\' B A" or "Verse Chorus(bars=8) Verse Bridge Chorus".')
    ] = "A A' B A",
    key: Annotated[str | None, Option(help="The motif's key, if the file has it wrong.")] = None,
    chords: Annotated[
        bool | None, Option("--chords/--no-chords", help="[default: if a motif has chords]")
    ] = None,
    seed: shared.Seed = None,
    model: shared.Model = None,
    out: Annotated[
        Path | None, shared.out("A file, or a folder. [default: MOTIF-piece, here]")
    ] = None,
    format: shared.Format = None,
    force: shared.Force = False,
    part: shared.Part = None,
    tempo: shared.Tempo = None,
    meter: shared.Meter = None,
    downbeat: shared.Downbeat = None,
    json: shared.Json = False,
) -> None:
    """Make a whole piece from a motif: a name repeats, a prime varies, a new name contrasts."""
    tunes = [formats.read(f, part=part, tempo=tempo, meter=meter, downbeat=downbeat) for f in files]
    seed = new_seed(seed)
    piece = motivic.compose(tunes, form, key=key, chords=chords, seed=seed, model=model)
    path = save_one(piece, f"{files[0].stem}-piece", out, format, tunes[0], force=force)

    numbers = {bar.start: number for number, bar in enumerate(piece.bars, piece.first_bar)}
    sections = [{"name": name, "bar": numbers[at]} for at, name in piece.sections]
    remarks = [*chain(*(tune.remarks for tune in tunes))]
    lines = [*remarks, *("{name} from bar {bar}".format(**each) for each in sections)]
    facts = {"seed": seed, "file": str(path), "remarks": remarks, "sections": sections}
    report(facts, [*lines, str(path), f"seed {seed}"], as_json=json)


def harmonize(
    file: shared.File,
    n: shared.Count = 4,
    amount: Annotated[
        float | None, Option(help="Reharmonize: replace this share of the file's chords, 0 to 1.")
    ] = None,
    style: Annotated[
        str | None, Option(help="pop or standards. [default: from the melody]")
    ] = None,
    seed: shared.Seed = None,
    model: Annotated[Path | None, Option(help="A chord model. [default: the shipped one]")] = None,
    out: shared.Out = None,
    format: Annotated[
        str | None, Option(help="Write only this format. [default: a lead sheet, and MIDI]")
    ] = None,
    force: shared.Force = False,
    part: shared.Part = None,
    tempo: shared.Tempo = None,
    meter: shared.Meter = None,
    downbeat: shared.Downbeat = None,
    json: shared.Json = False,
) -> None:
    """Propose chords for a melody, as lead sheets and as MIDI with a plain accompaniment."""
    tune = formats.read(file, part=part, tempo=tempo, meter=meter, downbeat=downbeat)
    own, seed = ending(format, tune), new_seed(seed)
    wanted = [own] if format else ["musicxml" if own == "mid" else own, "mid"]
    found = motivic.harmonize(tune, n=n, amount=amount, style=style, seed=seed, model=model)
    names = [*chain(*zip(*(numbered(file.stem, len(found), each) for each in wanted), strict=True))]
    contents = (formats.render(result, each) for result in found for each in wanted)
    paths = iter(save_all(names, contents, out, f"{file.stem}-harmonized", force=force))

    results = [
        {"files": [str(next(paths)) for _ in wanted], "chords": [*map(str, result.chords)]}
        for result in found
    ]
    lines = [
        f"{each['files'][0]}  {' '.join(each['chords'][:24])}{' ...' * (len(each['chords']) > 24)}"
        for each in results
    ]
    facts = {"seed": seed, "remarks": tune.remarks, "progressions": results}
    report(facts, [*tune.remarks, *lines, f"seed {seed}"], as_json=json)


def motifs(
    file: shared.File,
    bars: Annotated[int | None, Option(help="A phrase's length. [default: 8, 4 or 2]")] = None,
    out: Annotated[
        Path | None, shared.out("An SVG file, or a folder. [default: FILE-motifs.svg]")
    ] = None,
    model: shared.Model = None,
    force: shared.Force = False,
    part: shared.Part = None,
    tempo: shared.Tempo = None,
    meter: shared.Meter = None,
    downbeat: shared.Downbeat = None,
    json: shared.Json = False,
) -> None:
    """Find a piece's repeated and varied phrases, and draw them."""
    tune = formats.read(file, part=part, tempo=tempo, meter=meter, downbeat=downbeat)
    found = motivic.motifs(tune, bars=bars, model=model)
    out = picture_path(out, f"{file.stem}-motifs")
    with filling(out.parent):
        found.write(out, force=force)
    listed = [
        {
            "name": motif.name,
            "occurrences": [
                asdict(o) | {"keeps": o.keeps, "changes": o.changes} for o in motif.occurrences
            ],
        }
        for motif in found
    ]
    facts = {"remarks": tune.remarks, "motifs": listed, "picture": str(out)}
    report(facts, [*tune.remarks, *str(found).split("\n"), str(out)], as_json=json)


def search(
    query: shared.File,
    folder: Annotated[Path, Argument(help="MIDI, MusicXML and ABC files.", readable=False)],
    concept: Annotated[
        str | None,
        Option(help="Compare only the rhythm, contour, skeleton or a concept of the model's own."),
    ] = None,
    bars: Annotated[str | None, Option(help="Search for only these, such as 5-8.")] = None,
    n: Annotated[int, Option("-n", help="How many to list.")] = 10,
    index: Annotated[
        Path | None, Option(help="The file to keep the index in. [default: in the cache]")
    ] = None,
    model: shared.Model = None,
    part: shared.Part = None,
    tempo: shared.Tempo = None,
    meter: shared.Meter = None,
    downbeat: shared.Downbeat = None,
    json: shared.Json = False,
) -> None:
    """Find passages like the query, wherever they start and in any key, meter or note values."""
    from motivic.arguments import bar_indices

    tune = formats.read(query, part=part, tempo=tempo, meter=meter, downbeat=downbeat)
    if bars is not None:
        chosen = bar_indices(bars, tune)
        first, stop = chosen[0], chosen[-1] + 1
        if len(chosen) != stop - first:
            raise RequestError(f"the bars to search for must be in one piece, not {bars}")
        tune = tune.excerpt(first, stop)
    made = motivic.Index(
        folder, concept=shared.concept(concept), path=index, model=model, quiet=False
    )
    # A part of a file may well come again in that file.
    found = made.search(tune, n, leave_out=query if bars is None else None)
    lines = [
        f"{p.distance:5.2f}  {p.path}{f'#{p.part}' * bool(p.part)}  "
        + f"bars {p.bars[0]}-{p.bars[1]}"
        + f", from beat {p.beat:g}" * (p.beat != 1)
        + f", {p.speed:g} times as fast" * (p.speed != 1)
        + f"  {p.title}".rstrip()
        for p in found
    ]
    listed = [passage._asdict() | {"path": str(passage.path)} for passage in found]
    facts = {
        "passages": listed,
        "skipped": made.skipped,
        "updated": made.updated,
        "index": str(made.path),
    }
    report(facts, lines or ["no passage has anything in common with the query"], as_json=json)
    tell_skipped({} if json else made.skipped)
