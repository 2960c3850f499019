"""The changes that can be made to a memory, as functions from one document to the next."""

import re
from collections.abc import Callable, Iterable, Mapping

from bot.home.encoding import BOM
from bot.home.secrets import holds_secret
from bot.home.text import clip
from bot.memory.document import (
    BULLET,
    MARK,
    Entry,
    MemoryDocument,
    Section,
    gist,
    readable,
    split,
)
from bot.tools.base import ToolError

MAX_ENTRY = 2000


def one_line(text: str, redact: Callable[[str], str]) -> str:
    """Return a model's text on one line. Raise ToolError if it is too long or holds a secret.

    On one line it cannot open a section or pose as two entries.
    """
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
    """Join the names of an entry's sources for its mark.

    Sources come from outside, so they are kept short and cannot close the mark.
    """
    names = [clip(re.sub(r"[][]", "", readable(name)), 60) for name in dict.fromkeys(sources)]
    return ", ".join(names if len(names) <= 4 else [*names[:3], f"{len(names) - 3} more"])


def sources_of(entries: Iterable[Entry]) -> list[str]:
    marks = (found[1] for entry in entries if (found := MARK.search(entry.text)))
    return [name for mark in marks for name in mark.split(", ")]


def entry_line(text: str, day: str, source: str) -> str:
    mark = f" [source: {source}]" if source else ""
    return f"- {day}: {text.removeprefix(f'{day}: ')}{mark}"


def holds(entries: Iterable[Entry], line: str) -> bool:
    return bool(_saying(entries, line))


def _saying(entries: Iterable[Entry], line: str) -> list[Entry]:
    meaning = gist(line)
    word = max(meaning.split(), key=len, default="")
    return [e for e in entries if word in e.text.casefold() and gist(e.text) == meaning]


def repeats(document: MemoryDocument, line: str) -> list[Entry]:
    """The entries that say the same as a new one. One under the owner's heading says more."""
    return [entry for entry in _saying(document.entries, line) if not document.subject(entry)]


def add(
    document: MemoryDocument, section: Section | None, line: str, *, may_move: bool
) -> MemoryDocument:
    """Add an entry. A repeat is dropped only if nothing was written after its earlier copy.

    Any later entry may have outdated that copy, so otherwise the fact becomes the newest again.
    """
    same = repeats(document, line)
    if not same:
        return document.added(section or "Facts", line)
    copy = max(same, key=lambda entry: (entry.date, entry.start))
    day = copy.date
    if not any((e.date or day, e.start) > (day, copy.start) for e in document.entries):
        return document
    if may_move and not document.has_children(copy):
        document = replaced(document, {copy: ""})
    return document.added(section or copy.section or "Facts", line)


def rewritten(document: MemoryDocument, entry: Entry, line: str) -> str:
    """A new entry's line, with the indent and bullet of the entry whose place it takes."""
    first = document.lines[entry.start].removeprefix(BOM)
    bullet = BULLET.match(first)
    lead = bullet[0] if bullet else first[: len(first) - len(first.lstrip())] + "- "
    return lead + line.removeprefix("- ") + document.newline


def replaced(document: MemoryDocument, texts: Mapping[Entry, str]) -> MemoryDocument:
    """Return a copy with other text, or none, in the place of each of some entries."""
    removed = {entry.start: entry for entry, text in texts.items() if not text}
    for child in document.entries:
        parent = removed.get(child.parents[-1].start) if child.parents else None
        if parent and child.start not in removed:
            raise ToolError(
                f'Nothing changed: other entries stand under "{clip(parent.text, 80)}" and '
                f'would lose their meaning, such as "{clip(child.text, 80)}". '
                "Correct it instead, or retire those first."
            )
    lines: list[str] = []
    done = 0
    for entry in sorted(texts):
        lines += document.lines[done : entry.start] + split(texts[entry])
        done = entry.end
    return document.rebuilt(lines + document.lines[done:])


def summary(entry: Entry, text: str) -> str:
    """A change's line in the history and the digest, led by the parents of its entry."""
    return f"{entry.place}: {text}" if entry.topic else text
