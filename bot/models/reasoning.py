"""Telling a model's reasoning from its answer, when a server sends both as one text."""

import re
from bisect import bisect
from typing import NamedTuple

TAGS = {
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "<thought>": "</thought>",
    "<reasoning>": "</reasoning>",
    "<seed:think>": "</seed:think>",
    "<mm:think>": "</mm:think>",
    "[think]": "[/think]",
    "◁think▷": "◁/think▷",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|channel>thought": "<channel|>",
    "<|channel|>analysis<|message|>": "<|channel|>final<|message|>",
}
"""Each opening tag and its closing tag, in lower case."""
CASELESS = re.IGNORECASE | re.ASCII
ANY_TAG = re.compile("|".join(map(re.escape, [*TAGS, *TAGS.values()])), CASELESS)
LONGEST_TAG = max(map(len, [*TAGS, *TAGS.values()]))
FENCE = "```"
VISIBLE = re.compile(r"\S")
NEARBY = 2000
"""How many characters of a tag's line, on each side, are read to tell whether it is quoted."""


class Split(NamedTuple):
    answer: str
    closed: bool  # some reasoning has ended with its closing tag
    unopened: bool  # that reasoning had no opening tag, because the chat template wrote it


def split(text: str) -> Split:
    """Remove the reasoning, finished or not. A tag that the answer only talks about stays."""
    last_seen = {tag[0].lower(): tag.start() for tag in ANY_TAG.finditer(text)}
    if not last_seen:
        return Split(text, closed=False, unopened=False)
    fences = [fence.start() for fence in re.finditer(FENCE, text)]
    answer, at, removed_fences = "", 0, 0
    closed = unopened = False
    while tag := ANY_TAG.search(text, at):
        answer += text[at : tag.start()]
        at, closing = tag.end(), TAGS.get(tag[0].lower())
        end = _find(closing, text, at) if closing and last_seen.get(closing, -1) >= at else None
        passed = bisect(fences, tag.start())
        in_block = (passed - removed_fences) % 2 and (len(fences) - passed) % 2
        if in_block or _is_quoted(answer[-NEARBY:], text[at : at + NEARBY]):
            at = end.end() if end else at
            answer += text[tag.start() : at]
        elif closing:
            closed = closed or bool(end)
            answer = "" if answer.isspace() else answer
            at = _after_spaces(text, end.end()) if end else len(text)
            removed_fences += bisect(fences, at - 1) - passed
        elif closed:  # a closing tag too many
            at = _after_spaces(text, at)
        else:
            closed = unopened = True
            answer, at, removed_fences = "", _after_spaces(text, at), passed
    return Split(answer + text[at:], closed, unopened)


def _find(tag: str, text: str, start: int) -> re.Match[str] | None:
    return re.compile(re.escape(tag), CASELESS).search(text, start)


def _after_spaces(text: str, start: int) -> int:
    visible = VISIBLE.search(text, start)
    return visible.start() if visible else len(text)


def _is_quoted(before: str, after: str) -> bool:
    """Whether a tag stands in inline code or in the middle of a sentence."""
    line = before.rpartition("\n")[2]
    if not line.strip() or after.startswith("\n"):
        return False
    if line.count("`") % 2 and "`" in after.partition("\n")[0]:
        return True
    set_apart = not after[:1].isalnum()
    return set_apart and line.endswith((" ", "`", '"', "'", "“", "("))


def without_partial_tag(text: str) -> str:
    """Hold back the end of a streamed text while it could be the start of an opening tag."""
    for start in range(max(0, len(text) - LONGEST_TAG), len(text)):
        tail = text[start:].lower()
        if any(tag.startswith(tail) for tag in TAGS):
            return text[:start]
    return text
