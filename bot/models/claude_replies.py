"""Reading Claude's words and Anthropic's refusals, for the API and for Claude Code alike."""

import re
from itertools import pairwise

from bot.home.i18n import Phrase
from bot.models.base import Failure, ModelError
from bot.store.rows import Json

UPDATES_BETA = "thinking-display-updates-2026-08-18"
UPDATES = {"type": "adaptive", "display": "updates"}
"""Asks for the words written between tool calls, and leaves the reasoning blocks empty."""
VERSION = re.compile(r"claude-(opus|sonnet|fable|mythos)-(\d{1,2})(?:[-.](\d{1,2}))?(?!\d)")
UPDATES_SINCE = {"opus": (5, 5), "sonnet": (5, 5), "fable": (5, 0), "mythos": (5, 1)}
CALLS = ("tool_use", "server_tool_use")
STALE = re.compile(r"too long|exceed context limit|thinking|signature")


def writes_updates(model_id: str) -> bool:
    """Whether the model returns its words before a tool call as a thinking block."""
    if not (found := VERSION.search(model_id)):
        return False
    return (int(found[2]), int(found[3] or 0)) >= UPDATES_SINCE[found[1]]


def words(blocks: list[Json], updates: bool) -> str:
    """Return what a reply says to its reader. `updates` is whether `UPDATES` was asked for.

    An update comes directly before its call. Any other thinking stays hidden, in case a gateway
    has ignored the display setting.
    """
    paragraphs = [""]
    for block, following in pairwise([*blocks, {"type": "end"}]):
        if block["type"] == "text":
            paragraphs[-1] += block["text"]  # a citation splits a sentence into several blocks
        elif updates and block["type"] == "thinking" and following["type"] in CALLS:
            paragraphs += [block["thinking"], ""]
        else:
            paragraphs.append("")
    return "\n\n".join(paragraph for paragraph in paragraphs if paragraph.strip())


def refusal(status: int, message: str, code: str = "", wait: float = 0) -> ModelError:
    """Classify an error by its code where it has one, and otherwise by its words."""
    kind, remedy = _cause(status, message.lower(), code)
    return ModelError(kind, message, wait, remedy=Phrase(f"remedy.{remedy}") if remedy else None)


def _cause(status: int, said: str, code: str) -> tuple[Failure, str | None]:
    """Return the kind of failure and, if the kind's usual one does not fit, its remedy."""
    if code in ("enforced_spend_limit_reached", "contract_spend_limit_reached"):
        return "quota", "anthropic_plan"
    if "spend_limit" in code or "api usage limit" in said:
        return "quota", "anthropic_spend_limit"
    if status == 402 or "credit balance" in said:
        return "quota", "anthropic_credit"
    if status in (408, 409, 429) or status >= 500:
        return "busy", None
    if "anthropic-workspace-id" in said or (status == 404 and said.startswith("workspace")):
        return "auth", "anthropic_workspace"
    if status == 404:
        return "auth", "model_name"
    if status in (401, 403):
        return "auth", None
    if status == 413 or (status == 400 and STALE.search(said)):
        return "stale", None
    return "rejected", None
