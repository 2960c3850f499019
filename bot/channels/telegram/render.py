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


class MessagePart(NamedTuple):
    """One message. Entities are the Bot API's, with offsets in UTF-16 units."""

    text: str
    entities: list[dict[str, Any]]


@dataclass
class StyledRange:
    """A style over a stretch of the whole text, in code points."""

    style: TextStyle
    start: int
    end: int


def render(spans: list[Span]) -> list[MessagePart]:
    """Return the messages to send, in order. There are none if the spans show nothing."""
    runs = list(_runs(spans))
    text = "".join(run.text for run in runs)
    if not VISIBLE.search(text):  # a reply of bare markup, such as ">", still deserves to arrive
        runs, text = [], "".join(clean(span.text) for span in spans)
    return list(_split(text, _styled_ranges(runs)))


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
            if text.endswith("\n"):
                yield NEWLINE
        else:
            yield TextRun(text, (STYLES[style],) if style in STYLES else ())
        mid_line, after_block = not text.endswith("\n"), block


def _styled_ranges(runs: list[TextRun]) -> deque[StyledRange]:
    """Return the styled ranges, ordered by start.

    Neighbouring runs with one style share a range.
    """
    ranges: deque[StyledRange] = deque()
    latest: dict[TextStyle, StyledRange] = {}
    at = 0
    for text, styles in runs:
        for style in styles if text else ():
            if style not in latest or latest[style].end != at:
                latest[style] = StyledRange(style, at, at)
                ranges.append(latest[style])
            latest[style].end += len(text)
        at += len(text)
    return ranges


def _split(text: str, ranges: deque[StyledRange]) -> Iterator[MessagePart]:
    start = 0
    while start < len(text):
        fitting = text[start : start + MAX_UNITS].encode("utf-16-le")[: MAX_UNITS * 2]
        end = start + len(fitting.decode("utf-16-le", "ignore"))
        if len(ranges) > MAX_ENTITIES:
            end = min(end, ranges[MAX_ENTITIES].start)
        if end < len(text):
            end = _clean_cut(text, start, end)
        inside = []
        while ranges and ranges[0].start < end:
            inside.append(ranges.popleft())
        ranges.extendleft(styled for styled in reversed(inside) if styled.end > end)
        if VISIBLE.search(text, start, end):
            yield _part(text, start, end, inside)
        start = end


def _clean_cut(text: str, start: int, end: int) -> int:
    """Return the best break in the second half, so that no part is needlessly short."""
    for breaks in BREAKS:
        found = [(text.rfind(b, (start + end) // 2, end), len(b)) for b in breaks]
        if cuts := [at + length for at, length in found if at >= 0]:
            return max(cuts)
    nearby = range(end, max(start, end - 32), -1)
    return next((at for at in nearby if not _joined(text[at - 1], text[at])), end)


def _joined(before: str, after: str) -> bool:
    """Return whether two code points are drawn as one: an accent, or a composed emoji."""
    skin_tone = "\U0001f3fb" <= after <= "\U0001f3ff"
    return skin_tone or JOINER in (before, after) or unicodedata.category(after)[0] == "M"


def _part(text: str, start: int, end: int, ranges: list[StyledRange]) -> MessagePart:
    shown = text[start:end].lstrip("\n")
    start = end - len(shown)
    shown = shown.rstrip()
    entities = []
    for styled in ranges:
        first, last = max(styled.start - start, 0), max(styled.end - start, 0)
        if shown[first:last].strip():
            entities.append(_entity(styled.style, units(shown[:first]), units(shown[first:last])))
    return MessagePart(shown, sorted(entities, key=lambda e: (e["offset"], -e["length"])))


def _entity(style: TextStyle, offset: int, length: int) -> dict[str, Any]:
    detail = (
        {"url" if style.kind == "text_link" else "language": style.detail} if style.detail else {}
    )
    return {"type": style.kind, "offset": offset, "length": length, **detail}
