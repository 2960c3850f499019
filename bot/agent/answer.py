"""A turn's answer, when the model did not keep it for its last message.

Models often answer, call `remember`, and close with "Saved." A chat shows each message as it is
written. Other work hands over one text, so the earlier answer has to be part of it.
"""

import re

from bot.home.home import Home
from bot.home.tool_traits import Trait
from bot.store.rows import Message, ToolUse

NOTHING = "NOTHING_TO_REPORT"
NOTHING_MARKER = re.compile(r"[*_`\[\"']*NOTHING[_\\]+TO[_\\]+REPORT[*_`\]\"'.。!]*", re.IGNORECASE)

REPORTS = ("task", "oneshot", "schedule", "board")
"""Kinds of conversation whose result is read as prose, where a spare sentence does no harm."""
LONGEST_REMARK = 160
"""Up to this many characters before a lookup only announce it: "Let me read the log."."""


def only_remembers(uses: list[ToolUse]) -> bool:
    """Whether a reply's calls only update memory, so that its words are the answer."""
    return bool(uses) and all(use["name"] == "remember" for use in uses)


def whole(home: Home, kind: str, earlier: list[Message], closing: str) -> str:
    """Return the closing message, preceded by any answer among the turn's earlier replies."""
    if NOTHING_MARKER.fullmatch(closing.strip()):
        return closing
    answers = [
        reply.said.strip()
        for index, reply in enumerate(earlier)
        if reply.said.strip() not in closing and _is_answer(home, kind, earlier[index:], closing)
    ]
    if not answers:
        return closing
    return "\n\n".join(dict.fromkeys([*answers, closing])).strip()


def before_failure(kind: str, replies: list[Message]) -> str:
    """Return what a turn had already answered when it failed, if its result is read as prose."""
    if kind not in REPORTS:
        return ""
    answers = [
        reply.said.strip()
        for reply in replies
        if only_remembers(reply.uses) or len(reply.said.strip()) > LONGEST_REMARK
    ]
    return "\n\n".join(dict.fromkeys(filter(None, answers)))


def _is_answer(home: Home, kind: str, replies: list[Message], closing: str) -> bool:
    """Judge the first of `replies`. The rest came between it and the closing message."""
    reply, length = replies[0], len(replies[0].said.strip())
    recording, lookups = home.tools_with(Trait.RECORDS), home.tools_with(Trait.LOOKS_UP)
    still_stands = all(use["name"] in recording for later in replies for use in later.uses)
    outweighs = length > len(closing.strip())
    if kind not in REPORTS:
        return still_stands and outweighs
    announces = length <= LONGEST_REMARK and any(use["name"] in lookups for use in reply.uses)
    return still_stands or (outweighs and not announces)
