"""Text on its way in from a file, and out to one."""

import re

#: With more single-byte encodings to choose from, short Western titles are often misread.
_ENCODINGS = "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1252 cp932 gb18030 cp949".split()
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")


def decode(data: bytes) -> str:
    """A file's text, in the encoding that `encoding_of` finds.

    >>> decode("Flûte".encode("latin-1")), decode("ピアノ".encode("shift_jis"))
    ('Flûte', 'ピアノ')
    """
    return data.decode(encoding_of(data), "replace").lstrip("\ufeff").replace("\0", "")


def encoding_of(data: bytes) -> str:
    """Unicode, or the usual Western, Japanese, Chinese or Korean codec. XML may declare any."""
    import chardet

    found = chardet.detect(
        data,
        max_bytes=len(data) + 1,
        include_encodings=None if data.startswith(b"<?xml") else _ENCODINGS,
        prefer_superset=True,
        compat_names=False,
    )
    return found["encoding"] or "utf-8"


def one_line(text: str) -> str:
    """A title or name without line breaks or control characters."""
    return " ".join(_UNPRINTABLE.sub(" ", text).split())


def quoted(text: str) -> str:
    """A short, one-line excerpt for a message."""
    return repr(text if len(text) <= 30 else text[:30] + "...")
