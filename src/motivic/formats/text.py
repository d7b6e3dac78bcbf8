"""Bytes to text."""


def decode(data: bytes) -> str:
    """Text in whatever encoding it was saved."""
    from charset_normalizer import from_bytes

    return str(from_bytes(data).best() or "")
