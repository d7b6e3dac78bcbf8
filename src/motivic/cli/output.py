"""Where a command's files go, and how it reports."""

import json
import os
import sys
from collections.abc import Iterable, Mapping
from itertools import chain, count
from pathlib import Path

from motivic import formats
from motivic.errors import RequestError, WriteError
from motivic.io import files
from motivic.io.files import shown
from motivic.music import Tune


def new_seed(seed: int | None) -> int:
    """The user's seed, or a short new one that they can type again."""
    return int.from_bytes(os.urandom(4)) % 1_000_000 if seed is None else seed


def ending(format: str | None, tune: Tune | None = None) -> str:
    """The format asked for, or else that of the tune's own file."""
    return formats.format_named(format or (tune.source.format if tune and tune.source else "mid"))


def numbered(stem: str, total: int, format: str) -> list[str]:
    """File names that sort in order."""
    return [f"{stem}-{number:0{len(str(total))}}.{format}" for number in range(1, total + 1)]


def new_path(name: str, ending: str = "") -> Path:
    """The first of `name`, `name-2` and so on that doesn't exist."""
    stems = chain([name], (f"{name}-{number}" for number in count(2)))
    return next(Path(stem + ending) for stem in stems if not os.path.lexists(stem + ending))


def save_all(
    names: list[str], contents: Iterable[bytes], out: Path | None, default: str, *, force: bool
) -> list[Path]:
    """Write all the files or none, into `out` or into a new folder."""
    if out is None:
        out = new_path(default)
    elif out.suffix[1:].lower() in formats.FORMATS and not out.is_dir():
        raise WriteError(f"-o takes a folder, not {shown(out)}: --format sets the format")
    paths = [out / name for name in names]
    for path in paths:
        if not force and os.path.lexists(path):
            raise WriteError(f"{shown(path)} already exists: use --force to replace it")
    with files.filling(out):
        files.save_all(zip(paths, contents, strict=True), force=force)
    return paths


def save_tunes(
    tunes: list[Tune], stem: str, format: str, out: Path | None, default: str, *, force: bool
) -> list[Path]:
    """`save_all` for one numbered file a tune."""
    contents = (formats.render(tune, format) for tune in tunes)
    return save_all(numbered(stem, len(tunes), format), contents, out, default, force=force)


def report_tunes(
    tunes: list[Tune],
    seed: int,
    stem: str,
    what: str,
    out: Path | None,
    format: str | None,
    *,
    force: bool,
    as_json: bool,
) -> None:
    """Write some results, by default into `STEM-WHAT`, and list their files."""
    paths = save_tunes(tunes, stem, ending(format, tunes[0]), out, f"{stem}-{what}", force=force)
    remarks = tunes[0].remarks
    facts = {"seed": seed, "remarks": remarks, "results": [{"file": str(path)} for path in paths]}
    report(facts, [*remarks, *map(str, paths), f"seed {seed}"], as_json=as_json)


def save_one(
    tune: Tune, stem: str, out: Path | None, format: str | None, like: Tune, *, force: bool
) -> Path:
    """Write one tune, given `-o` as a file, as a folder, or not at all.

    Unless the options say, it gets the format of the file that `like` came from.
    """
    if out and out.suffix and not out.is_dir():
        if (own := formats.format_named(out.suffix)) != formats.format_named(format or own):
            raise RequestError(
                f"--format {format} doesn't go with a file that ends in {out.suffix}"
            )
        path = out
    else:
        suffix = f".{ending(format, like)}"
        path = out / (stem + suffix) if out else new_path(stem, suffix)
    save_all([path.name], [formats.render(tune, path.suffix)], path.parent, "", force=force)
    return path


def picture_path(out: Path | None, stem: str) -> Path:
    """Where an SVG goes, given `-o` as a file, as a folder, or not at all."""
    if out is None:
        return new_path(stem, ".svg")
    return out / f"{stem}.svg" if out.is_dir() or not out.suffix else out


def say(message: str) -> None:
    """An error or a warning, as one line on standard error."""
    print("motivic:", *message.split(), file=sys.stderr)


def tell_skipped(skipped: Mapping[str, str]) -> None:
    for name, why in skipped.items():
        print(f"skipped {shown(name)}: {shown(why)}", file=sys.stderr)


def report(facts: Mapping[str, object], lines: Iterable[str], *, as_json: bool) -> None:
    """Print the facts as JSON, or else the lines, with no control characters from a file."""
    if as_json:
        print(json.dumps(facts, indent=2))
        return
    for line in lines:
        print("".join(letter if letter.isprintable() else "?" for letter in line))
