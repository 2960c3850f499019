"""Reading a text: the sentences that are its author's own, and patterns under a time limit."""

import time
from collections.abc import Iterable, Iterator
from functools import lru_cache

import regex

from bot.home.chinese import simplified
from bot.home.i18n import Phrase
from bot.home.text import clip

SECONDS = 0.5
"""The processor time for one check, which runs on the event loop, often inside a transaction."""
HAN = r"\p{Han}"
HAS_HAN = regex.compile(HAN)
OUTSIDE_RANGES = regex.compile(rf"(?<!-){HAN}(?!-)")
BLOCK = regex.compile(r"^[ \t]*+(```|~~~).*?(?:^[ \t]*+\1|\Z)", regex.M | regex.S)
QUOTED = regex.compile(
    r"""^[ \t]*+>.* | "[^"\n]{0,400}" | “[^”\n]{0,400}” | 「[^」\n]{0,400}」 | 『[^』\n]{0,400}』
        | (?<!\w)['‘][^\n]{0,400}?['’](?!\w)""",
    regex.M | regex.X,
)
CODE = regex.compile(r"`([^`\n]*+)`")
ITEM = regex.compile(r"\s*(?:[-*+•]\s|\d+[.)]\s|\d+、)\s*")
STOP = regex.compile(r"(?<=[.!?])\s+|(?<=[。！？])")


class TooSlow(Exception):
    def __init__(self, pattern: str) -> None:
        slow = Phrase("check.slow", pattern=clip(pattern, 80))
        self.phrase = slow if pattern else Phrase("check.sources")


class Finder:
    """Searches text for patterns, within one time limit.

    Unless `as_typed`, a pattern in either Chinese script finds both.
    """

    def __init__(self, *, as_typed: bool = False) -> None:
        self._as_typed = as_typed
        self._deadline = time.thread_time() + SECONDS

    def spans(self, patterns: Iterable[str], text: str) -> Iterator[tuple[int, int]]:
        if not patterns:
            return
        chinese = not self._as_typed and not text.isascii() and bool(HAS_HAN.search(text))
        folded = text if self._as_typed or text.isascii() else text.translate(FOLDED)
        for pattern in patterns:
            compiled = _compiled(pattern, chinese, self._as_typed)
            try:
                found = [m.span() for m in compiled.finditer(folded, timeout=self.left(pattern))]
            except (TimeoutError, MemoryError):
                raise TooSlow(pattern) from None
            yield from found

    def left(self, pattern: str = "") -> float:
        """Return the seconds that remain. Raise TooSlow if there are none."""
        if (seconds := self._deadline - time.thread_time()) <= 0:
            raise TooSlow(pattern)
        return seconds

    def present(self, patterns: Iterable[str], lines: Iterable[str]) -> list[str]:
        """Return the patterns that occur anywhere in the lines, and so are worth trying on each."""
        text = "\n".join(lines)
        return [pattern for pattern in patterns if self.first([pattern], text) is not None]

    def first(self, patterns: Iterable[str], text: str) -> str | None:
        return next((text[start:end] for start, end in self.spans(patterns, text)), None)


@lru_cache(maxsize=2000)
def _compiled(pattern: str, chinese: bool, as_typed: bool) -> "regex.Pattern[str]":
    if not as_typed:
        pattern = pattern.replace("’", "'")  # as the text is folded
    if chinese:
        pattern = OUTSIDE_RANGES.sub(lambda found: found[0].translate(FOLDED), pattern)
    # With ASCII, \b also falls between an English word and the Chinese that touches it.
    return regex.compile(pattern, regex.I | regex.M | (0 if as_typed else regex.ASCII))


class Folding(dict[int, str]):
    """A table for `str.translate` that turns Traditional Chinese into Simplified.

    It maps one character to one, so that a span of the folded text is a span of the original.
    """

    def __missing__(self, code: int) -> str:
        self[code] = simplified(chr(code))[:1] if HAS_HAN.match(chr(code)) else chr(code)
        return self[code]


FOLDED = Folding({ord("’"): "'"})


def sentences(text: str) -> Iterator[tuple[str, str]]:
    """Yield (lead, sentence) for each sentence outside code blocks and quotations.

    The lead is the line that introduces a sentence's list, or empty outside a list.
    """
    # Words in backticks are joined by no-break spaces: they can be a subject, but not a phrase.
    own = CODE.sub(lambda code: code[1].replace(" ", "\xa0"), BLOCK.sub("", text))
    lead = ""
    for line in filter(str.strip, QUOTED.sub("…", own).splitlines()):
        item = ITEM.match(line)
        line = " ".join(filter(None, line[item.end() if item else 0 :].replace("*", "").split(" ")))
        parts = [part for part in map(str.strip, STOP.split(line)) if part]
        yield from ((lead if item else "", part) for part in parts)
        if not item:
            leads = line.startswith("#") or line.endswith((":", "："))
            lead = parts[-1].strip("#:： ") + ": " if leads else ""
