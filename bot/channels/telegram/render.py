"""Spans as Telegram messages: text and entities, split to fit."""

import re
import unicodedata
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from bot.channels.markdown import BOLD, CODE, NEWLINE, TextRun, TextStyle, parse
from bot.home.encoding import clean
from bot.home.text import Span, units

MAX_UNITS = 4096
MAX_ENTITIES = 100
STYLES = {"bold": BOLD, "code": CODE, "pre": TextStyle("pre"), "diff": TextStyle("pre", "diff")}
BREAKS = (("\n\n",), ("\n",), (". ", "! ", "? ", "。", "！", "？"), (" ", "\t", "，", "、", "；"))
# Telegram refuses as empty a message that has only spaces, controls and zero-width characters.
VISIBLE = re.compile(r"[^\s\0-\x1f\u180e\u200b-\u200f\u202a-\u202e\u2800\ufeff\ufffc]")
JOINER = "\u200d"


class Part(NamedTuple):
    """One message. Entities are the Bot API's, with offsets in UTF-16 units."""

    text: str
    entities: list[dict[str, Any]]


@dataclass
class Mark:
    """A look over a stretch of the whole text, in code points."""

    look: TextStyle
    start: int
    end: int


def render(spans: list[Span]) -> list[Part]:
    """The messages to send, in order. There are none if the spans show nothing."""
    runs = list(_runs(spans))
    text = "".join(run.text for run in runs)
    if not VISIBLE.search(text):  # a reply of bare markup, such as ">", still deserves to arrive
        runs, text = [], "".join(clean(span.text) for span in spans)
    return list(_split(text, _marks(runs)))


def _runs(spans: list[Span]) -> Iterator[TextRun]:
    mid_line = after_block = False
    for style, typed in spans:
        if not (text := clean(typed)):
            continue
        block = style in ("pre", "diff")
        if mid_line and (block or (after_block and text[0] != "\n")):
            yield NEWLINE
        if style == "markdown":
            yield from parse(text)
        elif block:
            yield TextRun(text.removesuffix("\n"), (STYLES[style],))
            yield TextRun("\n" * text.endswith("\n"))
        else:
            yield TextRun(text, (STYLES[style],) if style in STYLES else ())
        mid_line, after_block = not text.endswith("\n"), block


def _marks(runs: list[TextRun]) -> deque[Mark]:
    """Ordered by start. Neighbouring runs that share a look share its mark."""
    marks: deque[Mark] = deque()
    latest: dict[TextStyle, Mark] = {}
    at = 0
    for text, looks in runs:
        for look in looks if text else ():
            if look not in latest or latest[look].end != at:
                latest[look] = Mark(look, at, at)
                marks.append(latest[look])
            latest[look].end += len(text)
        at += len(text)
    return marks


def _split(text: str, marks: deque[Mark]) -> Iterator[Part]:
    start = 0
    while start < len(text):
        fitting = text[start : start + MAX_UNITS].encode("utf-16-le")[: MAX_UNITS * 2]
        end = start + len(fitting.decode("utf-16-le", "ignore"))
        if len(marks) > MAX_ENTITIES:
            end = min(end, marks[MAX_ENTITIES].start)
        if end < len(text):
            end = _clean_cut(text, start, end)
        inside = []
        while marks and marks[0].start < end:
            inside.append(marks.popleft())
        marks.extendleft(mark for mark in reversed(inside) if mark.end > end)
        if VISIBLE.search(text, start, end):
            yield _part(text, start, end, inside)
        start = end


def _clean_cut(text: str, start: int, end: int) -> int:
    """The best break in the second half, so that no part is needlessly short."""
    for breaks in BREAKS:
        found = [(text.rfind(b, (start + end) // 2, end), len(b)) for b in breaks]
        if cuts := [at + length for at, length in found if at >= 0]:
            return max(cuts)
    nearby = range(end, max(start, end - 32), -1)
    return next((at for at in nearby if not _joined(text[at - 1], text[at])), end)


def _joined(before: str, after: str) -> bool:
    """Whether two code points are drawn as one character: an accent, or a composed emoji."""
    skin_tone = "\U0001f3fb" <= after <= "\U0001f3ff"
    return skin_tone or JOINER in (before, after) or unicodedata.category(after)[0] == "M"


def _part(text: str, start: int, end: int, marks: list[Mark]) -> Part:
    shown = text[start:end].lstrip("\n")
    start = end - len(shown)
    shown = shown.rstrip()
    entities = []
    for mark in marks:
        first, last = max(mark.start - start, 0), max(mark.end - start, 0)
        if shown[first:last].strip():
            entities.append(_entity(mark.look, units(shown[:first]), units(shown[first:last])))
    return Part(shown, sorted(entities, key=lambda e: (e["offset"], -e["length"])))


def _entity(look: TextStyle, offset: int, length: int) -> dict[str, Any]:
    detail = {"url" if look.kind == "text_link" else "language": look.detail} if look.detail else {}
    return {"type": look.kind, "offset": offset, "length": length, **detail}
