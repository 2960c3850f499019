"""What the owner typed, as a filter for the index and as marks in a text. None of it is syntax."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from bot.home.i18n import Phrase
from bot.home.text import Span, visible
from bot.memory import terms
from bot.store.team_search import Filter, symbol_term

MAX_CHARS = 500
ENDING = re.compile(r"(?<=[a-z]{3})(?:ing|ie[sd]|e[sd]?|s|y)$", re.IGNORECASE)
"""A word is marked with any common ending, since the index finds those too."""
ANY_ENDING = "(?:[a-z]?(?:ing|ed)|i?es?|s|y)?"


class QueryError(Exception):
    """Why a query cannot be searched for."""

    def __init__(self, key: str, **values: object) -> None:
        self.phrase = Phrase(key, **values)
        super().__init__(str(self.phrase))


@dataclass(frozen=True)
class Query:
    filter: Filter
    pattern: re.Pattern[str]  # finds its words in a text

    def excerpt(self, text: str, size: int) -> list[Span]:
        """Return one line of about `size` characters, from just before the first match."""
        line = " ".join(text.split())
        first = self.pattern.search(line)
        start = max(0, min(first.start() - size // 4, len(line) - size)) if first else 0
        before, after = "…" if start else "", "…" if start + size < len(line) else ""
        return self.marked(before + line[start : start + size] + after)

    def marked(self, text: str) -> list[Span]:
        """Return a text with its matches in bold, and its invisible characters spelt out."""
        pieces = enumerate(self.pattern.split(text))
        return [Span("bold" if n % 2 else "plain", visible(piece)) for n, piece in pieces if piece]


def parse(typed: str) -> Query:
    """Read a query, all of whose words and emoji must be in a text. Raise `QueryError`."""
    if len(typed) > MAX_CHARS:
        raise QueryError("pages.long_query", limit=MAX_CHARS)
    symbols = list(dict.fromkeys(filter(_is_symbol, typed)))
    runs = re.findall(terms.RUNS, unicodedata.normalize("NFKC", _without_symbols(typed)))
    phrases = dict.fromkeys(phrase for run in runs for phrase in _phrases(*run))
    if not phrases and not symbols:
        raise QueryError("search.no_words")
    marks = [mark for run in runs for mark in _marks(*run)] + list(map(re.escape, symbols))
    match = " AND ".join(f'"{phrase}"' for phrase in phrases)
    return Query(Filter(match, symbols), re.compile(f"({'|'.join(marks)})", re.IGNORECASE))


def indexed(text: str) -> str:
    """Return the terms under which a message is indexed."""
    if text.isascii():
        return terms.indexed(text)
    symbols = map(symbol_term, filter(_is_symbol, set(text)))
    return " ".join([terms.indexed(_without_symbols(text)), *symbols])


def _is_symbol(character: str) -> bool:
    return unicodedata.category(character) == "So"


def _without_symbols(text: str) -> str:
    """Put spaces for emoji and their modifiers. FTS5 would take a recent one for a letter."""
    modifiers = "\ufe0f\U0001f3fb\U0001f3fc\U0001f3fd\U0001f3fe\U0001f3ff"
    spaces = {ord(each): " " for each in set(text) if _is_symbol(each) or each in modifiers}
    return text.translate(spaces)


def _phrases(unspaced: str, spaced: str) -> list[str]:
    """A CJK run is its characters and their pairs. Any other, such as 10.0.0.1, is one phrase."""
    if unspaced:
        return terms.indexed(unspaced).split()
    if not terms.WORD.search(spaced):
        return []
    return [re.sub(r'["\0]', " ", terms.indexed(spaced))]


def _marks(unspaced: str, spaced: str) -> Iterator[str]:
    if unspaced:
        yield unspaced
    for word in terms.WORD.findall(spaced):
        yield f"(?<![a-z0-9]){ENDING.sub('', word)}{ANY_ENDING}(?![a-z0-9])"
