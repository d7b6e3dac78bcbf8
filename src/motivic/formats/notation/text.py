"""Text on its way in from a file, and out to one."""

import re
from math import inf

from motivic.errors import ReadError

#: The encodings in which people save the files that they type.
TYPED = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")


def decode(data: bytes, encodings: list[str] | None = None) -> str:
    """A file's text, in whichever encoding fits best, however little notation looks like prose."""
    from charset_normalizer import from_bytes

    match = from_bytes(data, threshold=inf, cp_isolation=encodings).best()
    if match is None:
        raise ReadError("the file is not text in any known encoding")
    text = str(match).lstrip("\ufeff").replace("\0", "")
    if not text.strip():
        raise ReadError("the file is empty")
    return text


def one_line(text: str) -> str:
    """A title or name without line breaks or control characters."""
    return " ".join(_UNPRINTABLE.sub(" ", text).split())


def quoted(text: str) -> str:
    """A short, one-line excerpt for a message."""
    return repr(text if len(text) <= 30 else text[:30] + "...")
