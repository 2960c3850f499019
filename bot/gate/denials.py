"""What the owner has refused in a chain: the same call stays refused, and a like one says so."""

import hashlib
import json
import os
from difflib import SequenceMatcher

from bot.gate.gate import Planned
from bot.store.rows import Call

INCIDENTAL = {"why", "background"}
COMPARED_CHARS = 1000
"""Comparing takes quadratic time, on the event loop."""


def fingerprint(planned: Planned) -> str:
    essence = planned.args.model_dump(mode="json", exclude=INCIDENTAL)
    if planned.action.command is not None:
        essence["command"] = planned.action.command.split()
    elif (planned.action.reads or planned.action.writes) and "path" in essence:
        essence["path"] = os.path.normpath(essence["path"])
    text = json.dumps([planned.tool.name, essence], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()


def subject(planned: Planned) -> str:
    """The program or file that a call is about, or else its tool."""
    action = planned.action
    about = [*(action.command or "").split()[:1], *action.writes, *action.reads, planned.tool.name]
    return str(about[0])


def sticking(planned: Planned, denied: list[Call]) -> Call | None:
    same = fingerprint(planned)
    return next((call for call in denied if call.sticks and call.fingerprint == same), None)


def similar(planned: Planned, denied: list[Call]) -> list[Call]:
    summary = planned.action.summary
    return [
        call
        for call in denied
        if call.subject == subject(planned)
        or call.subject in summary.split()
        or (planned.action.command and _alike(call.summary, summary))
    ]


def _alike(one: str, other: str) -> bool:
    return SequenceMatcher(None, one[:COMPARED_CHARS], other[:COMPARED_CHARS]).ratio() > 0.6
