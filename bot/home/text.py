"""A message as styled spans, so that text from users, models and tools is never read as markup."""

from typing import Literal, NamedTuple

Style = Literal["plain", "bold", "code", "pre", "diff", "markdown"]


class Span(NamedTuple):
    """`pre` and `diff` are blocks on lines of their own. Only `markdown` is ever parsed."""

    style: Style
    text: str


def flatten(spans: list[Span]) -> str:
    return "".join(span.text for span in spans)


def units(text: str) -> int:
    """Length in UTF-16 units, the measure that is safe for Telegram's limits."""
    return len(text.encode("utf-16-le", "replace")) // 2


def clip(text: str, limit: int) -> str:
    """One line of at most `limit` characters."""
    line = " ".join(text[: limit * 4].split())
    return line if len(line) <= limit and len(text) <= limit * 4 else line[: limit - 1] + "…"
