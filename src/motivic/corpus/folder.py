"""Reads a folder of ordinary files on all cores, and keeps only each tune's arrays."""

import os
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path

from joblib import Parallel, delayed
from tqdm import tqdm

from motivic import formats
from motivic.corpus import cache
from motivic.corpus.cache import Contents
from motivic.corpus.piece import Piece
from motivic.errors import MotivicError, MotivicWarning, ReadError
from motivic.formats import abc
from motivic.formats.files import PathLike, load, shown
from motivic.melody.model import MANIFEST, SEEN, UNFINISHED
from motivic.music import Tune

#: The public-domain books in music21's corpus.
TUNE_BOOKS = ("airdsAirs", "ryansMammoth")
FEWEST_NOTES = 8
FEWEST_BEATS = 4
#: Fewer files than this are read sooner than other processes can start.
_FEW = 8


@dataclass(frozen=True)
class Library:
    """A folder's tunes, each named by its path in the folder, and `#2` for a book's second."""

    root: Path
    pieces: list[Piece]
    #: Why each file or tune that was left out was.
    skipped: dict[str, str]

    def tune(self, piece: Piece) -> Tune:
        """Read one of the pieces again, in full."""
        file, _, number = piece.name.rpartition("#")
        return formats.parse(_tunes_in(load(self.root / file))[int(number) - 1])


def read_folder(folder: PathLike | None, *, quiet: bool = False) -> Library:
    """Read every file under a folder, or one file. Without either, read music21's tune books."""
    root, tops = _tune_books() if folder is None else _top(Path(folder).expanduser())
    paths = [path for top in tops for path in _files(top)]
    jobs = Parallel(-1 if len(paths) > _FEW else 1, return_as="generator")
    kept = cache.folder()
    read = jobs(delayed(_read)(path.absolute(), kept) for path in paths)
    library = Library(root, [], {})
    progress = tqdm(read, "reading", len(paths), unit="file", leave=False, disable=quiet or None)
    for contents, path in zip(progress, paths, strict=True):
        file = path.relative_to(root).as_posix()
        for number, found in enumerate(contents, 1):
            if isinstance(found, Piece):
                library.pieces.append(replace(found, name=f"{file}#{number}"))
            else:
                library.skipped[f"{file}#{number}" if len(contents) > 1 else file] = found
    if not library.pieces:
        why = next((f"; {shown(name)}: {why}" for name, why in library.skipped.items()), "")
        raise ReadError(f"{shown(tops[0])}: no tune could be read, of {len(paths)} files{why}")
    return library


def _tune_books() -> tuple[Path, list[Path]]:
    spec = find_spec("music21")
    if not spec or not spec.origin:
        raise ReadError("give a folder of tunes, or install music21 for its tune books")
    root = Path(spec.origin).parent / "corpus"
    return root, [root / book for book in TUNE_BOOKS]


def _top(path: Path) -> tuple[Path, list[Path]]:
    if not os.path.exists(path):  # noqa: PTH110 (which is also false where Path's raises)
        raise ReadError(f"{shown(path)}: no such folder")
    return path if path.is_dir() else path.parent, [path]


def _files(top: Path) -> Iterator[Path]:
    """All but hidden files and a model's. A folder that can't be listed comes as a file."""
    if not top.is_dir():
        yield top
    unlisted: list[OSError] = []
    for parent, folders, files in os.walk(top, onerror=unlisted.append if top.is_dir() else None):
        if UNFINISHED in folders or (MANIFEST in files and SEEN in files):
            files = [name for name in files if not name.endswith((".onnx", ".json", ".png"))]
        folders[:] = sorted(name for name in folders if name[0] != "." and name != UNFINISHED)
        links = [name for name in folders if Path(parent, name).is_symlink()]
        yield from (
            Path(parent, name) for name in sorted(files + links) if not name.startswith(".")
        )
    yield from (Path(error.filename) for error in unlisted)


def _read(path: Path, kept: Path) -> Contents:
    if path.is_dir():
        return ["a link to a folder, or a folder that can't be opened"]
    try:
        data = load(path)
        return cache.remembered(kept, data, lambda: [_piece(tune) for tune in _tunes_in(data)])
    except MotivicError as error:
        return [str(error)]


def _tunes_in(data: bytes) -> list[bytes]:
    return abc.split(data) if formats.detect(data) == "abc" else [data]


def _piece(data: bytes) -> Piece | str:
    """A tune, or why it is unfit. One whose beats are in doubt would teach wrong rhythms."""
    try:
        with warnings.catch_warnings(action="error", category=MotivicWarning):
            tune = formats.parse(data)
        piece = Piece.of(tune)
    except (MotivicError, MotivicWarning) as error:
        return str(error)
    if len(tune.notes) < FEWEST_NOTES or len(piece.bar) < FEWEST_BEATS:
        return f"too short: it needs {FEWEST_NOTES} notes and {FEWEST_BEATS} beats"
    return piece
