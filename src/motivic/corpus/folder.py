"""The melodies of a folder, as the arrays that training keeps of them."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from motivic import formats
from motivic.corpus.piece import Piece
from motivic.errors import ReadError
from motivic.io.cache import Digest
from motivic.io.files import PathLike, load
from motivic.library.files import pieces_in
from motivic.library.reading import Reader, parse_surely, read_all, top_of
from motivic.music import Tune

#: The public-domain books in music21's corpus.
TUNE_BOOKS = ("airdsAirs", "ryansMammoth")
FEWEST_NOTES = 8
FEWEST_BEATS = 4


@dataclass(frozen=True)
class Library:
    """A folder's tunes, each named by its path in the folder, and `#2` for a book's second."""

    root: Path
    pieces: list[Piece]
    #: The files and tunes that were left out, each with the reason.
    skipped: dict[str, str]

    def tune(self, piece: Piece) -> Tune:
        """Read one of the pieces again, in full."""
        file, _, number = piece.name.rpartition("#")
        return formats.parse(pieces_in(load(self.root / file))[int(number) - 1])


def read_folder(folder: PathLike | None, *, quiet: bool = False) -> Library:
    """Read every file under a folder, or one file. Without either, read music21's tune books."""
    root, tops = _tune_books() if folder is None else top_of(folder)
    found, skipped = read_all(root, tops, Reader("tunes", _to_arrays), quiet=quiet)
    pieces = [Piece(f"{file}#{n or 1}", title, **arrays) for file, n, (title, arrays) in found]
    return Library(root, pieces, skipped)


def _tune_books() -> tuple[Path, list[Path]]:
    spec = find_spec("music21")
    if not spec or not spec.origin:
        raise ReadError("give a folder of tunes, or install music21 for its tune books")
    root = Path(spec.origin).parent / "corpus"
    return root, [root / book for book in TUNE_BOOKS]


def _to_arrays(data: bytes) -> Digest:
    """A tune whose beat grid is in doubt is refused, since it would teach wrong rhythms."""
    tune = parse_surely(data)
    piece = Piece.of(tune)
    if len(tune.notes) < FEWEST_NOTES or len(piece.bar) < FEWEST_BEATS:
        raise ReadError(f"too short: it needs {FEWEST_NOTES} notes and {FEWEST_BEATS} beats")
    return piece.title, {
        "symbols": piece.symbols,
        "conditioning": piece.conditioning,
        "bar": piece.bar,
    }
