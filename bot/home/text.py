"""A message as styled spans, so that text from users, models and tools is never read as markup."""

import re
import unicodedata
from typing import Literal, NamedTuple

UNUSUAL = re.compile(r"[^\t\n -~]")
BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0e\uffa0"
    "\U000e0100-\U000e01ef]"
)
"""Letters and marks that draw nothing."""

Style = Literal["plain", "bold", "code", "pre", "diff", "markdown"]


class Span(NamedTuple):
    """A piece of a message, in one style.

    `pre` and `diff` are blocks on lines of their own. Only `markdown` is ever parsed.
    """

    style: Style
    text: str


def flatten(spans: list[Span]) -> str:
    return "".join(span.text for span in spans)


def visible(text: str) -> str:
    """Spell out invisible and direction-changing characters, so that nothing hides."""
    return UNUSUAL.sub(lambda found: _spelt(found[0]), text)


def _spelt(character: str) -> str:
    category = unicodedata.category(character)
    hidden = category[0] in "CZ" or BLANK.fullmatch(character)
    return f"⟨U+{ord(character):04X}⟩" if hidden else character


def as_data(origin: str, text: str) -> str:
    """Fence words that are not the owner's, so that they cannot close the fence themselves."""
    fenced = re.sub(r"<(?=\s*+/?\s*+data\b)", "&lt;", text, flags=re.IGNORECASE)
    source = re.sub(r'[<>"]', "", clip(origin, 200))
    return f'<data from="{source}">\n{fenced}\n</data>'


def fenced(text: str) -> str:
    """Text as a Markdown code block that nothing in it can close."""
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest + 1)
    return f"{fence}\n{text}\n{fence}"


def units(text: str) -> int:
    """Length in UTF-16 units, the measure that is safe for Telegram's limits."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def clip(text: str, limit: int) -> str:
    """One line of at most `limit` characters."""
    line = " ".join(text[: limit * 4].split())
    return line if len(line) <= limit and len(text) <= limit * 4 else line[: limit - 1] + "…"


def age(seconds: float) -> str:
    for unit, size in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= size:
            return f"{seconds / size:.0f} {unit}"
    return f"{max(seconds, 0):.0f} s"
