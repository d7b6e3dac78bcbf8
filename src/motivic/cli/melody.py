"""The commands that make melodies."""

from itertools import chain
from typing import Annotated, Any, Literal

from typer import Option

import motivic
from motivic import formats
from motivic.cli import options as shared
from motivic.cli.output import ending, new_seed, numbered, report, save_all, save_tunes
from motivic.errors import RequestError

_CONCEPTS = "rhythm, contour, skeleton or the model's own"


def vary(
    file: shared.File,
    keep: Annotated[
        list[str] | None, Option(help=f"What to keep: pitches, {_CONCEPTS}. [default: rhythm]")
    ] = None,
    change: Annotated[
        list[str] | None, Option(help="Change this concept, and keep the rest.")
    ] = None,
    concept: Annotated[str | None, Option(help="Move both this concept and the rest.")] = None,
    amount: Annotated[
        str, Option(help="How far to go, from 0 to 1; with --concept, CONCEPT,REST.")
    ] = "0.5",
    scale: Annotated[
        str | None, Option(help="Instead, sample from the posterior with this covariance scale.")
    ] = None,
    n: shared.Count = 8,
    seed: shared.Seed = None,
    bars: Annotated[str | None, Option(help="Vary only these, such as 5-8. A pickup is 0.")] = None,
    lock_bars: shared.LockBars = None,
    lock_notes: shared.LockNotes = None,
    key: shared.Key = None,
    pitch_range: shared.Range = None,
    end: Annotated[str | None, Option(help="The last pitch, such as D5, or 'free'.")] = None,
    order: Annotated[
        Literal["change", "distance"], Option(help="Sort by notes changed, or by latent distance.")
    ] = "change",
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
    """Write variations of a melody, least changed first."""
    tune = formats.read(file, part=part, tempo=tempo, meter=meter, downbeat=downbeat)
    format, seed = ending(format, tune), new_seed(seed)
    variations = motivic.vary(
        tune,
        keep=shared.concept(shared.once("--keep", keep)),
        change=shared.concept(shared.once("--change", change)),
        concept=shared.concept(concept),
        n=n,
        amount=shared.numbers("--amount", amount),
        scale=None if scale is None else shared.numbers("--scale", scale),
        seed=seed,
        bars=bars,
        lock_bars=lock_bars,
        lock_notes=lock_notes,
        key=key,
        pitch_range=pitch_range,
        end=end,
        order=order,
        model=model,
    )
    if not variations:
        why = "a larger scale gives more" if scale else "the tune leaves no room with these options"
        raise RequestError(f"found no variation: {why}")
    paths = save_tunes(variations, file.stem, format, out, f"{file.stem}-variations", force=force)

    changes = [variation.change for variation in variations if variation.change]
    results = [
        {"file": str(path), **change._asdict()} for path, change in zip(paths, changes, strict=True)
    ]
    lines = [
        f"{path}  {_percent(change.share):>4} of the notes changed  "
        f"(distance: concept {change.concept_distance:.1f}, rest {change.residual_distance:.1f})"
        for path, change in zip(paths, changes, strict=True)
    ]
    facts = {"seed": seed, "part": tune.part, "remarks": tune.remarks, "variations": results}
    report(facts, [*tune.remarks, *lines, f"seed {seed}"], as_json=json)


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "<1%"


def blend(
    a: shared.File,
    b: shared.File,
    concept: Annotated[str, Option(help=f"What the columns blend: {_CONCEPTS}.")] = "contour",
    steps: Annotated[int, Option(help="The rows and columns of the grid.")] = 5,
    at: Annotated[
        str | None, Option(help="Make only the blend at CONCEPT,REST, each from 0 (A) to 1 (B).")
    ] = None,
    match_key: Annotated[bool, Option("--match-key", help="Move B to A's key first.")] = False,
    seed: shared.Seed = None,
    model: shared.Model = None,
    out: shared.Out = None,
    format: shared.Format = None,
    force: shared.Force = False,
    part: shared.Part = None,
    part_b: Annotated[str | None, Option(help="The part of B. [default: as --part]")] = None,
    tempo: shared.Tempo = None,
    meter: shared.Meter = None,
    downbeat: shared.Downbeat = None,
    json: shared.Json = False,
) -> None:
    """Write a grid of melodies between two, and draw it."""
    first, second = (
        formats.read(file, part=wanted, tempo=tempo, meter=meter, downbeat=downbeat)
        for file, wanted in ((a, part), (b, part_b or part))
    )
    format, seed = ending(format, first), new_seed(seed)
    cells: list[dict[str, object]]
    pictures = {}
    chosen = shared.concept(concept)
    how: dict[str, Any] = {"concept": chosen, "seed": seed, "match_key": match_key, "model": model}
    if at is not None:
        place = shared.numbers("--at", at)
        place = place if isinstance(place, tuple) else (place, place)
        tunes = [motivic.blend_at(first, second, place, **how)]
        names = [f"blend-at-{place[0]:g}-{place[1]:g}.{format}"]
        cells = [{"concept": place[0], "rest": place[1]}]
    else:
        from motivic.render.svg import render_grid

        grid = motivic.blend(first, second, steps=steps, **how)
        tunes = list(chain(*grid))
        rows = [name.removesuffix(".") for name in numbered("blend", steps, "")]
        names = [name for row in rows for name in numbered(row, steps, format)]
        cells = [{"row": row, "column": column} for row in range(steps) for column in range(steps)]
        way = f"{a.stem} to {b.stem}"
        pictures["grid.svg"] = render_grid(
            grid, columns=f"{getattr(chosen, 'name', chosen)}: {way}", rows=f"rest: {way}"
        )

    contents = chain((formats.render(tune, format) for tune in tunes), pictures.values())
    paths = save_all([*names, *pictures], contents, out, f"{a.stem}-{b.stem}-blend", force=force)
    remarks = [f"{file}: {text}" for file, t in ((a, first), (b, second)) for text in t.remarks]
    facts = {
        "seed": seed,
        "remarks": remarks,
        "cells": [{"file": str(path), **cell} for path, cell in zip(paths, cells, strict=False)],
        "picture": str(paths[-1]) if pictures else None,
    }
    report(facts, [*remarks, *map(str, paths), f"seed {seed}"], as_json=json)


def sample(
    n: shared.Count = 8,
    bars: Annotated[int, Option(help="The length of each.")] = 4,
    key: Annotated[str, Option(help="A key such as Bb, F#m or 'D dorian'.")] = "C",
    meter: Annotated[str, Option(help="A meter such as 3/4.")] = "4/4",
    pitch_range: Annotated[str, Option("--range", help="The pitches to stay within.")] = "A3-A5",
    concept: Annotated[
        str | None, Option(help=f"Use ExtRes, and draw this first: {_CONCEPTS}.")
    ] = None,
    seed: shared.Seed = None,
    model: shared.Model = None,
    out: shared.Out = None,
    format: shared.Format = None,
    force: shared.Force = False,
    json: shared.Json = False,
) -> None:
    """Write new melodies from nothing."""
    format, seed = ending(format), new_seed(seed)
    tunes = motivic.sample(
        n=n,
        bars=bars,
        key=key,
        meter=meter,
        pitch_range=pitch_range,
        concept=shared.concept(concept),
        seed=seed,
        model=model,
    )
    paths = save_tunes(tunes, "sample", format, out, "samples", force=force)
    facts = {"seed": seed, "samples": [{"file": str(path)} for path in paths]}
    report(facts, [*map(str, paths), f"seed {seed}"], as_json=json)
