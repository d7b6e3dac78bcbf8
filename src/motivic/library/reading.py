"""Reads many files on all cores, and keeps only a digest of each piece."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from motivic import formats, remarks
from motivic.errors import MotivicError, ReadError
from motivic.formats.detection import is_unmarked
from motivic.io import cache
from motivic.io.cache import Contents, Digest
from motivic.io.files import PathLike, expanded, load, shown
from motivic.library.files import files_under, pieces_in
from motivic.music import Tune

#: Fewer files than this are read sooner than other processes can start.
_FEW = 8


@dataclass(frozen=True)
class Reader:
    #: Names the cache.
    kind: str
    #: A piece's digest, or a `MotivicError` that says why it is unfit.
    digest: Callable[[bytes], Digest]
    #: Whether it also takes plain text. That is parsed sooner than it is found in a cache.
    takes_text: bool = False


class Found(NamedTuple):
    file: str
    #: The piece's place in an ABC book of several, from 1. Otherwise None.
    number: int | None
    digest: Digest


def top_of(folder: PathLike) -> tuple[Path, list[Path]]:
    """The first two arguments of `read_all`, for a folder or one file."""
    path = expanded(folder)
    if not os.path.exists(path):  # noqa: PTH110 (which is also false where Path's raises)
        raise ReadError(f"{shown(path)}: no such folder")
    return path if path.is_dir() else path.parent, [path]


def read_all(
    root: Path, tops: Sequence[Path], reader: Reader, *, quiet: bool
) -> tuple[list[Found], dict[str, str]]:
    """The pieces under `tops`, named from `root`, and why each of the others was left out."""
    paths = [path for top in tops for path in files_under(top)]
    contents = dict(read_each(paths, reader, quiet=quiet))
    found, skipped = [], {}
    for path in paths:
        held, file = contents[path], path.relative_to(root).as_posix()
        for number, piece in enumerate(held, 1):
            if isinstance(piece, str):
                skipped[f"{file}#{number}" if len(held) > 1 else file] = piece
            else:
                found.append(Found(file, number if len(held) > 1 else None, piece))
    if not found:
        why = next((f"; {shown(name)}: {why}" for name, why in skipped.items()), "")
        raise ReadError(f"{shown(tops[0])}: no tune could be read, of {len(paths)} files{why}")
    return found, skipped


def read_each(
    paths: Sequence[Path], reader: Reader, *, quiet: bool
) -> Iterator[tuple[Path, Contents]]:
    """What each file holds, as it is found: first those that are quick."""
    if not paths:
        return
    kept, waiting = cache.folder(reader.kind), []
    for path in paths:
        if (held := _read(path, reader, kept, parse=False)) is None:
            waiting.append(path)
        else:
            yield path, held
    parsed = _parse_all(waiting, reader, kept)
    progress = tqdm(
        parsed, "reading", len(waiting), unit="file", leave=False, disable=quiet or None
    )
    for held, path in zip(progress, waiting, strict=True):
        yield path, held or []


def parse_surely(data: bytes) -> Tune:
    """A file's melody, or an error if its beats are in doubt."""
    with remarks.collect() as doubts:
        tune = formats.parse(data)
    if doubts:
        raise ReadError(doubts[0])
    return tune


def warn_of(skipped: Mapping[str, str]) -> None:
    """Tell the caller of a public function how many files it left out."""
    for name, why in islice(skipped.items(), 1):
        message = f"files left out: {len(skipped)}, such as {shown(name)}: {why}"
        remarks.warn(message)


def _parse_all(paths: list[Path], reader: Reader, kept: Path) -> Iterable[Contents | None]:
    if len(paths) <= _FEW:
        return (_read(path, reader, kept) for path in paths)
    from joblib import Parallel, delayed

    jobs = Parallel(-1, return_as="generator")
    return jobs(delayed(_read)(path.absolute(), reader, kept) for path in paths)


def _read(path: Path, reader: Reader, kept: Path, *, parse: bool = True) -> Contents | None:
    """What a file holds. Without `parse`, None if that would take long to find."""
    if path.is_dir():
        return ["a link to a folder, or a folder that can't be opened"]
    try:
        data = load(path)
        if reader.takes_text and is_unmarked(data):
            return [reader.digest(data)]
        contents = cache.recall(kept, data)
        if contents is None and parse:
            contents = [_digest(reader, piece) for piece in pieces_in(data)]
            cache.remember(kept, data, contents)
    except MotivicError as error:
        return [str(error)]
    return contents


def _digest(reader: Reader, data: bytes) -> Digest | str:
    try:
        return reader.digest(data)
    except MotivicError as error:
        return str(error)
