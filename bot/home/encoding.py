"""Turning what comes from outside into text that the rest of the program can encode."""

import io
from typing import Any, BinaryIO, TextIO

BOM = "\ufeff"


def open_text(file: BinaryIO, errors: str = "strict") -> TextIO:
    """Read an owner's text: UTF-8, with or without a byte order mark, and with any line ends."""
    return io.TextIOWrapper(file, encoding="utf-8-sig", errors=errors)


def decode_text(data: bytes, errors: str = "strict") -> str:
    """Like `open_text`, for bytes that are already read."""
    return open_text(io.BytesIO(data), errors).read()


def clean(text: str) -> str:
    """Replace each lone surrogate with U+FFFD, and join the halves of a pair.

    UTF-8 cannot hold them. They come from JSON escapes, and from file names that are not UTF-8.
    """
    if text.isascii():
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def clean_json(value: Any) -> Any:
    """Apply `clean` to every string in parsed JSON. Call it where outside JSON enters."""
    if isinstance(value, str):
        return clean(value)
    if isinstance(value, list):
        return [clean_json(item) for item in value]
    if isinstance(value, dict):
        return {clean_json(key): clean_json(item) for key, item in value.items()}
    return value
