"""Telling a model's reasoning from its answer, when a server sends both as one text."""

import re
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
MOST_QUOTED = 200
"""Bounds the work. After this many tags that the answer only talks about, the rest is answer."""


class Split(NamedTuple):
    answer: str
    closed: bool  # some reasoning has ended with its closing tag
    unopened: bool  # that reasoning had no opening tag, because the chat template wrote it


def split(text: str) -> Split:
    """Remove the reasoning, finished or not. A tag that the answer only talks about stays."""
    answer, rest = "", text
    closed = unopened = False
    quoted = 0
    while quoted < MOST_QUOTED and (tag := ANY_TAG.search(rest)):
        before, after = answer + rest[: tag.start()], rest[tag.end() :]
        closing = TAGS.get(tag[0].lower())
        if _is_quoted(before, after):
            quoted += 1
            answer, rest = before + tag[0], after
            if closing and (pair := _find(closing, after)):
                answer, rest = answer + after[: pair.end()], after[pair.end() :]
        elif closing:
            end = _find(closing, after)
            closed = closed or bool(end)
            answer = before if before.strip() else ""
            rest = after[end.end() :].lstrip() if end else ""
        elif closed:  # a closing tag too many
            answer, rest = before, after.lstrip()
        else:
            closed = unopened = True
            answer, rest = "", after.lstrip()
    return Split(answer + rest, closed, unopened)


def _find(tag: str, text: str) -> re.Match[str] | None:
    return re.search(re.escape(tag), text, CASELESS)


def _is_quoted(before: str, after: str) -> bool:
    """Whether a tag stands in a code block, in inline code or in the middle of a sentence."""
    if before.count(FENCE) % 2 and after.count(FENCE) % 2:
        return True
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
