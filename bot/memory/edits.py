"""The changes that can be made to a memory, as functions from one document to the next."""

import re
from collections.abc import Callable, Iterable, Sequence

from bot.home.secrets import holds_secret
from bot.home.text import clip
from bot.memory.document import (
    BULLET,
    MARK,
    Document,
    Entry,
    Section,
    gist,
    readable,
    split,
)
from bot.tools.base import ToolError

MAX_ENTRY = 2000


def one_line(text: str, redact: Callable[[str], str]) -> str:
    """A model's text, checked. On one line it cannot open a section or pose as two entries."""
    line = " ".join(filter(None, map(str.strip, readable(text).splitlines())))
    if len(line) > MAX_ENTRY:
        raise ToolError(f"Not saved: an entry has at most {MAX_ENTRY:,} characters. Split it up.")
    if holds_secret(text, redact):
        raise ToolError(
            "Not saved: the text holds a secret, and memory goes into every prompt. "
            "Save where the secret is kept, such as its variable's name, without its value."
        )
    return line.removeprefix("- ")


def source_mark(sources: Iterable[str]) -> str:
    """Sources come from outside, so they are kept short and cannot close the mark."""
    names = [clip(re.sub(r"[][]", "", readable(name)), 60) for name in dict.fromkeys(sources)]
    return ", ".join(names if len(names) <= 4 else [*names[:3], f"{len(names) - 3} more"])


def sources_of(entries: Iterable[Entry]) -> list[str]:
    marks = (found[1] for entry in entries if (found := MARK.search(entry.text)))
    return [name for mark in marks for name in mark.split(", ")]


def entry_line(text: str, day: str, source: str) -> str:
    mark = f" [source: {source}]" if source else ""
    return f"- {day}: {text.removeprefix(f'{day}: ')}{mark}"


def find(document: Document, quote: str) -> Entry:
    """The one entry that is, or else holds, the quoted words."""
    words, meaning = " ".join(quote.casefold().split()), gist(quote)
    spelt = [(" ".join(entry.text.casefold().split()), entry) for entry in document.entries]
    near = [(text, entry) for text, entry in spelt if meaning and meaning in text]
    found = (
        [entry for text, entry in near if text == words]
        or [entry for _, entry in near if gist(entry.text) == meaning]
        or [entry for _, entry in near]
    )
    if not found:
        raise ToolError(
            f'Nothing changed: no entry holds "{clip(quote, 80)}". '
            "Quote the entry as it stands; recall finds it."
        )
    if len({entry.text for entry in found}) > 1:
        some = "\n".join(clip(entry.text, 200) for entry in found[:5])
        raise ToolError(f"Nothing changed: {len(found)} entries match. Quote one whole:\n{some}")
    return found[-1]


def holds(entries: Iterable[Entry], line: str) -> bool:
    meaning = gist(line)
    word = max(meaning.split(), key=len, default="")
    return any(word in e.text.casefold() and gist(e.text) == meaning for e in entries)


def add(document: Document, section: Section, line: str) -> Document:
    return document if holds(document.entries, line) else document.added(section, line)


def merge(document: Document, old: Sequence[Entry], line: str, section: Section | None) -> Document:
    """Put `line`, if any, in the place of the first of some entries, and take out the others."""
    first, gone = old[0], set(old)
    if line and holds((entry for entry in document.entries if entry not in gone), line):
        line = ""
    moves = section not in (None, first.section)
    lines = document.lines.copy()
    for entry in sorted(gone, reverse=True):
        bullet = BULLET.match(lines[entry.start])
        new = (bullet[0] if bullet else "- ") + line.removeprefix("- ") + document.newline
        lines[entry.start : entry.end] = [new] if line and entry == first and not moves else []
    document = document.rebuilt(lines)
    return document.added(section, line) if line and section and moves else document


def take_in(document: Document, other: Document, title: str, skip: set[Entry]) -> Document:
    """Append another file as it is written, under a title, without the entries in `skip`."""
    dropped = {n for entry in skip for n in range(entry.start, entry.end)}
    kept = "".join(line for n, line in enumerate(other.lines) if n not in dropped)
    lines = [line.rstrip("\r\n") for line in split(kept.strip("\r\n"))]
    return document.appended([f"# {title}", "", *lines])
