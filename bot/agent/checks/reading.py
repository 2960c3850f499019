"""Reading a text: the sentences that are its author's own, and patterns under a time limit."""

import time
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache

import regex

from bot.home.text import clip
from bot.home.words import Phrase

SECONDS = 1.0
"""Of processor time, for all the searches of one check."""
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
        self.phrase = Phrase("check.slow", pattern=clip(pattern, 80))


class Finder:
    """Unless `as_typed`, a pattern in either Chinese script finds both."""

    def __init__(self, *, as_typed: bool = False) -> None:
        self._as_typed = as_typed
        self._left = SECONDS

    def spans(self, patterns: Iterable[str], text: str) -> Iterator[tuple[int, int]]:
        if not patterns:
            return
        chinese = not self._as_typed and bool(HAS_HAN.search(text))
        folded = text if self._as_typed else _fold(text)
        for pattern in patterns:
            compiled, began = _compiled(pattern, chinese, self._as_typed), time.thread_time()
            try:
                found = [m.span() for m in compiled.finditer(folded, timeout=max(self._left, 1e-6))]
            except (TimeoutError, MemoryError):
                raise TooSlow(pattern) from None
            self._left -= time.thread_time() - began
            yield from found

    def present(self, patterns: Iterable[str], lines: Iterable[str]) -> list[str]:
        """Those worth trying line by line."""
        text = "\n".join(lines)
        return [pattern for pattern in patterns if self.first([pattern], text) is not None]

    def first(self, patterns: Iterable[str], text: str) -> str | None:
        return next((text[start:end] for start, end in self.spans(patterns, text)), None)


@lru_cache(maxsize=2000)
def _compiled(pattern: str, chinese: bool, as_typed: bool) -> "regex.Pattern[str]":
    if chinese:
        pattern = OUTSIDE_RANGES.sub(lambda found: _simplified(found[0]), pattern)
    # With ASCII, \b also falls between an English word and the Chinese that touches it.
    return regex.compile(pattern, regex.I | regex.M | (0 if as_typed else regex.ASCII))


def _fold(text: str) -> str:
    """Of the same length, so that a span of it is a span of the original."""
    return HAS_HAN.sub(lambda found: _simplified(found[0]), text).replace("’", "'")


@cache
def _simplified(character: str) -> str:
    return _converter()(character)[:1]


@cache
def _converter() -> Callable[[str], str]:
    from opencc import OpenCC

    convert: Callable[[str], str] = OpenCC("tw2s").convert
    return convert


def sentences(text: str) -> Iterator[tuple[str, str]]:
    """Each with the line that leads into its list, and without code blocks or quotations."""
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
