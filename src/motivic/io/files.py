"""Bytes from and to the disk, with every fault as a one-line error."""

import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from motivic.errors import ReadError, WriteError

MAX_BYTES = 64 * 2**20
TOO_LARGE = f"the file is too large: the limit is {MAX_BYTES >> 20} MB"
#: Begins the name of whatever is still being written.
DRAFT = ".motivic-"

PathLike = str | os.PathLike[str]


def shown(path: PathLike) -> str:
    """A path as it is named in a message, on one line."""
    text = os.fspath(path)
    return text if text and text.isprintable() else repr(text)


def expanded(path: PathLike) -> Path:
    """The path with `~` for a home folder, if there is such a user."""
    with suppress(RuntimeError, ValueError):
        return Path(path).expanduser()
    return Path(path)


def load(path: PathLike, most_bytes: int = MAX_BYTES) -> bytes:
    """A file's bytes. The error gives the cause only, for the caller to name the file."""
    try:
        status = Path(path).stat()
        if stat.S_ISDIR(status.st_mode):
            raise ReadError("this is a folder, not a file")
        if not stat.S_ISREG(status.st_mode):
            raise ReadError("this is a device or a pipe, not a file")
        if status.st_size > most_bytes:
            raise ReadError(f"the file is too large: the limit is {most_bytes >> 20} MB")
        return Path(path).read_bytes()
    except FileNotFoundError:
        raise ReadError("no such file") from None
    except (OSError, ValueError) as error:
        raise ReadError(_cause(error)) from None


def stamp(path: Path) -> tuple[int, int, int] | None:
    """Something that changes whenever the file does, or None if there is no file."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def save(data: bytes, path: PathLike, *, force: bool = False, private: bool = False) -> None:
    """Write a whole file or none of it. An existing file is replaced only with `force`.

    No other account can read a `private` file, even while it is being written.
    """
    save_all([(path, data)], force=force, private=private)


def save_all(
    files: Iterable[tuple[PathLike, bytes]], *, force: bool, private: bool = False
) -> None:
    """Write whole files. No old one is replaced until all are on the disk.

    If one can't be written, or on Ctrl-C, the new ones go again.
    """
    unwanted: list[Path] = []
    made, replacing = [], []
    try:
        for path, data in files:
            with _writing(path):
                target = Path(os.path.realpath(path) if force else path)
                if (taken := target.exists()) and not target.is_file():
                    raise WriteError(f"{shown(path)}: this is a folder or a device, not a file")
                unwanted.append(draft := target.with_name(f"{DRAFT}{os.urandom(6).hex()}.part"))
                opener = partial(os.open, mode=0o600 if private else 0o666)
                with open(draft, "xb", opener=opener) as file:
                    file.write(data)
                if taken and force:
                    if not private:
                        draft.chmod(stat.S_IMODE(target.stat().st_mode))
                    replacing.append((path, draft, target))
                else:
                    _publish(draft, target, force)
                    made.append(target)
                    draft.unlink(missing_ok=True)
        for path, draft, target in replacing:
            with _writing(path):
                _publish(draft, target, force)
        made.clear()
    finally:
        for path in (*unwanted, *made):
            with suppress(OSError, ValueError):
                path.unlink()


def save_svg(picture: str, path: PathLike, *, force: bool) -> None:
    if Path(path).suffix.lower() != ".svg":
        raise WriteError(f"{shown(path)}: a picture is written as .svg")
    save(picture.encode(), expanded(path), force=force)


def check_empty(folder: Path, *, force: bool) -> None:
    """Refuse, before any work is done for it, a folder that holds files or can't be written."""
    try:
        held = folder.iterdir() if folder.exists() else ()
        if any(not path.name.startswith(DRAFT) for path in held) and not force:
            raise WriteError(f"{shown(folder)} is not empty: choose a new folder, or use --force")
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        TemporaryDirectory(prefix=DRAFT, dir=nearest).cleanup()
    except (OSError, ValueError) as error:
        raise WriteError(f"can't write to {shown(folder)}: {_cause(error)}") from None


def make_private(path: Path) -> None:
    """Take away other accounts' access to a file or folder of this user's, if the disk allows."""
    with suppress(OSError, ValueError):
        mode = stat.S_IMODE(path.stat().st_mode)
        if mode & 0o077 and not mode & stat.S_ISVTX:  # A sticky folder, like /tmp, is everyone's.
            path.chmod(mode & ~0o077)


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except (OSError, ValueError) as error:
        raise WriteError(f"can't make the folder {shown(folder)}: {_cause(error)}") from None


@contextmanager
def filling(folder: Path) -> Iterator[None]:
    """Make a folder to write into. If that fails and leaves it empty, it goes again."""
    new = [path for path in (folder, *folder.parents) if not os.path.lexists(path)]
    try:
        make_folder(folder)
        yield
    except BaseException:
        for path in new:
            with suppress(OSError, ValueError):
                path.rmdir()
        raise


def save_together(files: Mapping[str, bytes], folder: Path) -> None:
    """`save_all` into one folder, replacing any files of the same names."""
    with filling(folder):
        save_all(((folder / name, data) for name, data in files.items()), force=True)


@contextmanager
def _writing(path: PathLike) -> Iterator[None]:
    try:
        yield
    except FileExistsError:
        raise WriteError(f"{shown(path)} already exists: use --force to replace it") from None
    except FileNotFoundError:
        raise WriteError(f"{shown(path)}: its folder does not exist") from None
    except (OSError, ValueError) as error:
        raise WriteError(f"{shown(path)}: {_cause(error)}") from None


def _publish(draft: Path, target: Path, force: bool) -> None:
    if force:
        draft.replace(target)
        return
    try:
        target.hardlink_to(draft)  # Unlike a rename, a link never replaces a file.
    except (OSError, NotImplementedError):
        if os.path.lexists(target):
            raise FileExistsError from None
        draft.rename(target)  # Memory cards and some network drives have no links.


def _cause(error: OSError | ValueError) -> str:
    return str(getattr(error, "strerror", None) or error).lower()
