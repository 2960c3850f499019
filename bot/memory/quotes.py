"""Finding the entry that a model quotes, as a person would."""

import heapq
import re
import unicodedata
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from functools import cache, cached_property
from itertools import islice
from typing import NamedTuple

from bot.home.text import clip
from bot.memory.document import BULLET, DATE, MARK, Entry, MemoryDocument, gist, located
from bot.memory.terms import CJK
from bot.tools.base import ToolError

SMALL_WORDS = frozenset({"a", "an", "the", "is", "are", "was", "of", "to", "in", "at", "and", "s"})
"""Words that a quote may add or omit. None of them turns a fact into its opposite."""
RETIRED_NOTE = re.compile(r" \(retired [\d-]+\)$")
PLACE_NOTE = re.compile(r"\(under ")
PREFIX_END = re.compile(r"[>›»→:：\n\])|/—–]| - ")
QUOTATION_MARKS = "\"'“”‘’「」『』"
MAX_QUOTE = 20_000
MAX_READINGS = 12
LISTED = 5


class QuoteMatch(NamedTuple):
    entry: Entry
    part: list[str] | None  # the words quoted, if they are not the whole entry


class ParsedQuote(NamedTuple):
    """One way to divide a quote into an entry's own text and the parents around it."""

    text: str
    words: list[str]
    place: list[str]
    date: str


@cache
def word_pattern() -> re.Pattern[str]:
    """A word, or one CJK character. Compiled on first use, since the ranges are wide."""
    return re.compile(rf"[{CJK}]|(?:[^\W_{CJK}][\u0300-\u036f]*)+")


def words(text: str) -> list[str]:
    return [fold(word) for word in word_pattern().findall(text)]


def fold(word: str) -> str:
    return word.lower() if word.isascii() else unicodedata.normalize("NFKC", word).casefold()


def keywords(found: list[str]) -> list[str]:
    return [word for word in found if word not in SMALL_WORDS]


def body_span(text: str) -> tuple[int, int]:
    """Where an entry's own words are: after its bullet and date, and before its source mark."""
    start = 0
    for prefix in (BULLET, DATE):
        if found := prefix.match(text, start):
            start = found.end()
    mark = MARK.search(text.rstrip())
    return start, max(start, mark.start() if mark else len(text.rstrip()))


def body(text: str) -> str:
    return text[slice(*body_span(text))]


class QuoteFinder:
    def __init__(self, document: MemoryDocument) -> None:
        self._document = document

    def find(self, quote: str) -> QuoteMatch:
        """The one entry that a quote means. A refusal quotes those that fit, or the nearest."""
        entries, part = self._matches(quote)
        return QuoteMatch(entries[-1], part)

    def find_all(self, quotes: list[str]) -> list[Entry]:
        """An entry for each quote. Quoting a repeated entry again gives its next copy."""
        found: dict[Entry, None] = {}
        for quote in quotes:
            copies, _ = self._matches(quote)
            found[next((copy for copy in copies if copy not in found), copies[0])] = None
        return list(found)

    def similar_entries(self, text: str) -> str:
        """A list of the other entries that share at least half of a fact's words."""
        own = set(keywords(words(text)))
        near = [
            entry
            for entry in self._nearest(text)
            if gist(entry.text) != gist(text) and 2 * len(own & set(words(entry.text))) >= len(own)
        ]
        return _listed(near)

    @cached_property
    def _entry_words(self) -> list[tuple[Entry, list[str]]]:
        return [(entry, words(body(entry.text))) for entry in self._document.entries]

    def _matches(self, quote: str) -> tuple[list[Entry], list[str] | None]:
        """The copies of the fact that is quoted, oldest first, and the part if it is not whole."""
        if len(quote) > MAX_QUOTE:
            raise ToolError(f"Nothing changed: quote at most {MAX_QUOTE:,} characters.")
        readings = list(islice(_readings(quote), MAX_READINGS))
        for fits in (_is_whole, _is_part, _is_nearly_whole):
            for reading in readings:
                if entries := self._fitting(reading, fits):
                    _require_one_fact(entries)
                    entries.sort(key=lambda entry: entry.date)
                    return entries, reading.words if fits is _is_part else None
        nearest = _listed(self._nearest(quote))
        advice = f"The nearest:\n{nearest}" if nearest else "Recall finds entries."
        raise ToolError(f'Nothing changed: no entry holds "{clip(quote, 80)}". {advice}')

    def _fitting(
        self, reading: ParsedQuote, fits: Callable[[list[str], list[str]], bool]
    ) -> list[Entry]:
        if reading.words:
            entries = [entry for entry, own in self._entry_words if fits(reading.words, own)]
        else:
            entries = [entry for entry, _ in self._entry_words if body(entry.text) == reading.text]
        if reading.place:
            entries = [e for e in entries if set(reading.place) <= set(words(e.place))]
            entries = [e for e in entries if words(e.place) == reading.place] or entries
        if reading.date:
            entries = [entry for entry in entries if entry.date == reading.date] or entries
        # Only symbols tell "C++" from "C#". A full stop or bold type tells nothing apart.
        symbols = _symbols(reading.text)
        if fits is _is_whole:
            entries = [e for e in entries if _symbols(body(e.text)) == symbols] or entries
        return entries

    def _nearest(self, quote: str) -> list[Entry]:
        wanted = set(keywords(words(body(quote))))
        stems = {word[:4] for word in wanted}
        scored = []
        for entry, own in self._entry_words:
            if shared := len(wanted.intersection(own)) + len(stems & {word[:4] for word in own}):
                scored.append((shared, -len(own), entry))
        return [entry for *_, entry in heapq.nlargest(3, scored)]


def _readings(quote: str) -> Iterator[ParsedQuote]:
    """The quote as it stands; then with "(under …)", or a prefix, read as naming parents."""
    text = RETIRED_NOTE.sub("", quote.strip().strip(QUOTATION_MARKS))
    yield _reading(text, "")
    if note := PLACE_NOTE.search(text):
        yield _reading(text[: note.start()], text[note.end() :].removeprefix("team.md"))
    start, _ = body_span(text)
    for end in PREFIX_END.finditer(text, start):
        if words(text[end.end() :]):
            yield _reading(text[end.end() :], text[start : end.start()].removeprefix("team.md"))


def _reading(text: str, place: str) -> ParsedQuote:
    text = text.strip().strip(QUOTATION_MARKS)
    dated = DATE.match(text)
    return ParsedQuote(body(text), words(body(text)), words(place), dated[1] if dated else "")


def _symbols(text: str) -> list[str]:
    return re.findall(r"[+#<>=$€£%]", text)


def _is_whole(quoted: list[str], own: list[str]) -> bool:
    """Whether a quote is the whole entry. Spacing and apostrophes may differ, but numbers not.

    So 1.10 is not 11.0.
    """
    if "".join(quoted) != "".join(own):
        return False
    return re.findall(r"\d+", " ".join(quoted)) == re.findall(r"\d+", " ".join(own))


def _is_part(quoted: list[str], own: list[str]) -> bool:
    return quoted[0] in own and f" {' '.join(quoted)} " in f" {' '.join(own)} "


def _is_nearly_whole(quoted: list[str], own: list[str]) -> bool:
    """Whether a quote is the whole entry but for small words, endings and typing mistakes.

    Numbers must be equal.
    """
    if len(quoted) > 3 * len(own):
        return False
    quoted, own = keywords(quoted), keywords(own)
    return 0 < len(quoted) == len(own) and all(map(_alike, quoted, own))


def _alike(one: str, other: str) -> bool:
    if one == other:
        return True
    if one[0] != other[0] or not (one + other).isalpha() or len(one + other) > 60:
        return False
    swapped = len(one) > 3 and sorted(one) == sorted(other)
    return swapped or SequenceMatcher(None, one, other).ratio() >= 0.85


def _require_one_fact(entries: list[Entry]) -> None:
    if len({(entry.place, gist(entry.text)) for entry in entries}) > 1:
        raise ToolError(
            f"Nothing changed: {len(entries)} entries match. "
            f'Quote one whole, with its "(under …)":\n{_listed(entries)}'
        )


def _listed(entries: list[Entry]) -> str:
    return "\n".join(located(clip(entry.text, 500), entry.place) for entry in entries[:LISTED])
