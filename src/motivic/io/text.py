"""Text on its way in from a file, and out to one."""

import re
from math import inf
from typing import Any

#: The encodings in which people save the files that they type.
_TYPED = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")


def decode(data: bytes) -> str:
    """A typed file's text, in the first of the usual encodings that it is valid in."""
    # No sample is judged as prose: signs such as Δ and ° would count against UTF-8.
    return _decoded(data, cp_isolation=_TYPED, steps=1, chunk_size=0)


def decode_likeliest(data: bytes, encodings: list[str] | None = None) -> str:
    """Text in the encoding that it declares, or else in the one that it reads best in."""
    return _decoded(data, cp_isolation=encodings, threshold=inf)


def _decoded(data: bytes, **options: Any) -> str:
    from charset_normalizer import from_bytes

    return str(from_bytes(data, **options).best() or "").lstrip("\ufeff").replace("\0", "")


def one_line(text: str) -> str:
    """A title or name without line breaks or control characters."""
    return " ".join(_UNPRINTABLE.sub(" ", text).split())


def quoted(text: str) -> str:
    """A short, one-line excerpt for a message."""
    return repr(text if len(text) <= 30 else text[:30] + "...")
