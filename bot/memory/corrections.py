"""Correcting, retiring and merging entries, in their place and without losing other words."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from bot.home.encoding import BOM
from bot.home.text import clip
from bot.memory import edits
from bot.memory.document import MARK, Entry, MemoryDocument, Section, Shape, located
from bot.memory.quotes import (
    SMALL_WORDS,
    QuoteMatch,
    body_span,
    fold,
    keywords,
    word_pattern,
    words,
)
from bot.tools.base import ToolError

CLAUSE_BREAK = re.compile(r"[;,.!?:](?=\s)|[；，。！？：、\n|()]| [-–—] ")
SLACK = 2
"""By how many words a replacement for part of a clause may differ before its aim is unclear."""


class Replacement(NamedTuple):
    text: str  # empty to retire
    day: str
    sources: Sequence[str]
    section: Section | None = None


def correct(document: MemoryDocument, found: QuoteMatch, new: Replacement) -> MemoryDocument:
    """Replace what was quoted. The entry stays under its parents, and keeps its other words."""
    entry = found.entry
    new = new._replace(text=_without_place(new.text, entry))
    written = "".join(document.lines[entry.start : entry.end]).removeprefix(BOM)
    start, end = body_span(written)
    text, sources = new.text, list(new.sources)
    if found.part:
        text = _with_part_replaced(written[start:end], found.part, new.text, entry)
        if text != new.text:
            sources = [*edits.sources_of([entry]), *sources]
    if not text:
        return edits.replaced(document, {entry: ""})
    source = edits.source_mark(sources)
    keeps_form = entry.shape is Shape.FENCE and text != new.text
    if keeps_form or entry.shape is Shape.LABEL or entry.text.startswith("|"):
        line = written[:start] + _in_original_form(entry, text, source) + document.newline
        return edits.replaced(document, {entry: line})
    line = edits.entry_line(text, new.day, source)
    is_free = not document.subject(entry) and not document.has_children(entry)
    if new.section and new.section != entry.section and is_free and "\n" not in line:
        return edits.replaced(document, {entry: ""}).added(new.section, line)
    return edits.replaced(document, {entry: edits.rewritten(document, entry, line)})


def merge(
    document: MemoryDocument, merges: list[tuple[list[Entry], Replacement]]
) -> MemoryDocument:
    """Put each replacement, if any, in the place of the first of its entries, and drop the rest."""
    texts: dict[Entry, str] = {}
    for old, new in merges:
        if twice := next((entry for entry in old if entry in texts), None):
            raise ToolError(f'Nothing changed: "{clip(twice.text, 80)}" is in two merges.')
        texts |= dict.fromkeys(old, "")
        if not new.text:
            continue
        if len({document.subject(entry) for entry in old}) > 1:
            listed = "\n".join(located(clip(entry.text, 200), entry.place) for entry in old)
            raise ToolError(
                f"Nothing changed: entries under different headings are different facts:\n{listed}"
            )
        if old[0].shape is Shape.LABEL and document.has_children(old[0]):
            raise ToolError(f'Nothing changed: "{clip(old[0].text, 80)}" heads other entries.')
        # A merge makes nothing newer or more trusted than it was.
        day = max(entry.date for entry in old) or new.day
        source = edits.source_mark([*edits.sources_of(old), *new.sources])
        line = edits.entry_line(MARK.sub("", _without_place(new.text, old[0])), day, source)
        texts[old[0]] = edits.rewritten(document, old[0], line)
    return edits.replaced(document, texts)


def _in_original_form(entry: Entry, text: str, source: str) -> str:
    """Write new text as a code block, a table's row or a label, which a bullet would break."""
    mark = f" [source: {source}]" if source else ""
    if entry.shape is Shape.FENCE:
        opening = text.splitlines()[0]
        return MARK.sub("", opening) + mark + text[len(opening) :] if mark else text
    if entry.text.startswith("|"):
        return text + mark
    if not mark and text.endswith((":", "：", "**")):
        return text
    return f"{text.rstrip(':：')}{mark}:"


def _without_place(text: str, entry: Entry) -> str:
    """Remove the note on an entry's parents, which a model may copy from a recall result."""
    return text.removesuffix(located("", entry.place))


def _with_part_replaced(old: str, part: list[str], new: str, entry: Entry) -> str:
    """An entry's text with `new` for the quoted part. Refuses where the aim is unclear."""
    tokens = list(word_pattern().finditer(old))
    own, said = [fold(token[0]) for token in tokens], words(new)
    known = set(said) | SMALL_WORDS
    spelt, wanted = f" {' '.join(own)} ", f" {' '.join(part)} "
    first = spelt.count(" ", 0, max(spelt.find(wanted), 0))
    last = first + len(part)
    if known.issuperset(own[:first] + own[last:]):
        return new
    if spelt.find(wanted) != spelt.rfind(wanted):
        raise _unclear(entry)

    breaks = {0, len(own)}
    for n in range(1, len(own)):
        if own[n] in ("and", "but"):
            breaks.update((n, n + 1))
        elif CLAUSE_BREAK.search(old[tokens[n - 1].end() : tokens[n].start()]):
            breaks.add(n)
    opening = max(n for n in breaks if n <= first)
    closing = min(n for n in breaks if n >= last)
    if not new:
        if len(breaks) == 2:
            return ""
        if (first, last) != (opening, closing) or old[tokens[last - 1].end() :].startswith(":"):
            raise _unclear(entry)
        if last < len(own):
            return old[: tokens[first].start()] + old[tokens[last].start() :]
        return old[: tokens[first - 1].end()].removesuffix(" and")

    if known.issuperset(part):
        # The new text repeats the quote, so the quote only points at a clause to rewrite.
        first, last = opening, closing
        if len([word for word in own[first:last] if word not in known]) > SLACK:
            raise _unclear(entry)
    first, last = _widened(own, first, last, said)
    rest = keywords(own[:first] + own[last:])
    restates_the_rest = 2 * sum(word in known for word in rest) > len(rest)
    inside_a_clause = first not in breaks or last not in breaks
    if restates_the_rest or (inside_a_clause and len(said) > last - first + SLACK):
        raise _unclear(entry)
    return _joined(old[: tokens[first].start()], new, old[tokens[last - 1].end() :])


def _widened(own: list[str], first: int, last: int, said: list[str]) -> tuple[int, int]:
    """Take in the neighbouring words with which the new text begins and ends."""
    known = set(said) | SMALL_WORDS
    if said and own[first] != said[0]:
        for n in range(first - 1, -1, -1):
            if own[n] not in known:
                break
            if own[n] == said[0]:
                first = n
                break
    if said and own[last - 1] != said[-1]:
        for n in range(last, len(own)):
            if own[n] not in known:
                break
            if own[n] == said[-1]:
                last = n + 1
                break
    return first, last


def _joined(before: str, new: str, after: str) -> str:
    """Join three pieces without doubling the punctuation that the middle one brings."""
    if after:
        new = new.rstrip(".。")
    opening = next((n for n in range(min(len(new), 3), 0, -1) if before.endswith(new[:n])), 0)
    closing = next((n for n in range(min(len(new), 3), 0, -1) if after.startswith(new[-n:])), 0)
    if not words(new[:opening]):
        before = before[: len(before) - opening]
    if not words(after[:closing]):
        after = after[closing:]
    return before + new + after


def _unclear(entry: Entry) -> ToolError:
    return ToolError(
        "Nothing changed: `old` is only part of this entry, and the rest could be lost. "
        "Quote it whole, and give all that should remain as `text`:\n"
        + located(clip(entry.text, 2 * edits.MAX_ENTRY), entry.place)
    )
