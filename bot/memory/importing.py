"""Appending another file to a memory, without its secrets or what the memory says already."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from bot.home.secrets import holds_secret
from bot.memory.document import HEADING, Entry, MemoryDocument, Shape, gist, split
from bot.memory.quotes import body, keywords, words

LEFT_OUT = "(left out for holding a secret)"
TEXT_BLOCK = re.compile(r"`{3,}(markdown|md|text)? *\n")
Fact = tuple[tuple[str, ...], str]
"""An entry's topic, and what it says."""


class Imported(NamedTuple):
    added: int
    repeated: int
    secret_lines: list[int]  # where the entries that were left out for holding a secret begin


class Mentions:
    """The words of some entries, by topic, to tell whether they bear on another entry."""

    def __init__(self) -> None:
        self._words: dict[tuple[str, ...], set[str]] = defaultdict(set)

    def add(self, entry: Entry) -> None:
        self._words[entry.topic].update(keywords(words(body(entry.text))))

    def overlap(self, entry: Entry) -> bool:
        """Whether at least half of an entry's words are among them."""
        if not (mentioned := self._words.get(entry.topic)):
            return False
        own = set(keywords(words(body(entry.text))))
        return 2 * len(own & mentioned) >= len(own)


def imported(
    now: MemoryDocument, other: MemoryDocument, title: str, redact: Callable[[str], str]
) -> tuple[MemoryDocument, Imported]:
    other, secret_lines, stand_ins = _without_secrets(_unfenced(other), redact)
    entries = [entry for entry in other.entries if entry.start not in stand_ins]
    repeated = _repeated(now, entries)
    added = [entry for entry in entries if entry.start not in repeated]
    result = Imported(len(added), len(repeated), secret_lines)
    if not added:
        return now, result
    needed = {entry.start for entry in added}
    needed.update(parent.start for entry in added for parent in entry.parents)
    dropped = {n for e in other.entries if e.start not in needed for n in range(e.start, e.end)}
    kept = "".join(line for n, line in enumerate(other.lines) if n not in dropped)
    lines = [line.rstrip("\r\n") for line in split(kept.strip("\r\n"))]
    return now.appended([f"# {title}", "", *lines]), result


def _unfenced(other: MemoryDocument) -> MemoryDocument:
    """Open a file that is all one block of text, as a chatbot hands over its memory."""
    if not TEXT_BLOCK.match(other.text) or len(other.entries) != 1:
        return other
    # The fences become blank lines, so that the others keep their numbers.
    fences = other.entries[0].start, other.entries[0].end - 1
    return MemoryDocument(["\n" if n in fences else line for n, line in enumerate(other.lines)])


def _without_secrets(
    other: MemoryDocument, redact: Callable[[str], str]
) -> tuple[MemoryDocument, list[int], set[int]]:
    """Put stand-ins for secrets, so that what stood under one does not move to another parent.

    Also gives the secrets' line numbers in the file, and the stand-ins' places in the result.
    """
    secrets: dict[int, tuple[int, str]] = {}
    in_entries = {n for entry in other.entries for n in range(entry.start, entry.end)}
    for n, line in enumerate(other.lines):
        if n not in in_entries and holds_secret(line, redact):
            heading = HEADING.match(line)  # or else it is one that the next line underlines
            secrets[n] = n + 1, f"{heading[1]} {LEFT_OUT}\n" if heading else f"{LEFT_OUT}\n"
    for entry in other.entries:
        if holds_secret(entry.text, redact):
            form = f"{LEFT_OUT}:" if entry.shape is Shape.LABEL else f"- {LEFT_OUT}"
            secrets[entry.start] = entry.end, f"{' ' * entry.indent}{form}\n"
    lines: list[str] = []
    numbers, stand_ins, done = [], set(), 0
    for start, (end, stand_in) in sorted(secrets.items()):
        if start >= done:
            lines += [*other.lines[done:start], stand_in]
            numbers.append(start + 1)
            stand_ins.add(len(lines) - 1)
            done = end
    return MemoryDocument(lines + other.lines[done:]), numbers, stand_ins


def _repeated(now: MemoryDocument, entries: list[Entry]) -> set[int]:
    """The first lines of the entries that the memory holds, and has not outdated since."""
    offered = set(map(_fact, entries))
    copies: dict[Fact, list[tuple[Entry, bool]]] = defaultdict(list)
    later = Mentions()
    for entry in sorted(now.entries, key=lambda entry: (entry.date, entry.start), reverse=True):
        if (fact := _fact(entry)) in offered:
            copies[fact].append((entry, later.overlap(entry)))
        else:
            later.add(entry)
    repeated, revived = set(), Mentions()
    held = set(copies)
    for entry in entries:
        if (fact := _fact(entry)) not in held:
            continue
        if copies[fact] and not revived.overlap(entry):
            newest, outdated = copies[fact][0]
            copies[fact].pop()
            if entry.date <= newest.date and (entry.date or not outdated):
                repeated.add(entry.start)
                continue
        revived.add(entry)
    return repeated


def _fact(entry: Entry) -> Fact:
    return entry.topic, gist(entry.text)
