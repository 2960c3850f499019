"""The owner's denials in a chain. The same call stays denied; a similar one's card says so."""

import hashlib
import json
import os
from difflib import SequenceMatcher

from bot.gate.gate import Planned
from bot.store.rows import Call

INCIDENTAL_ARGUMENTS = {"why", "background"}
COMPARED_CHARS = 1000
"""How much of two commands is compared. Comparing takes quadratic time, on the event loop."""


def fingerprint(planned: Planned) -> str:
    """Return a hash of what a call does, ignoring spacing and incidental arguments."""
    arguments = planned.args.model_dump(mode="json", exclude=INCIDENTAL_ARGUMENTS)
    if planned.action.command is not None:
        arguments["command"] = planned.action.command.split()
    elif (planned.action.reads or planned.action.writes) and "path" in arguments:
        arguments["path"] = os.path.normpath(arguments["path"])
    text = json.dumps([planned.tool.name, arguments], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()


def subject(planned: Planned) -> str:
    """Return the program or file that a call is about, or else its tool."""
    action = planned.action
    about = [*(action.command or "").split()[:1], *action.writes, *action.reads, planned.tool.name]
    return str(about[0])


def sticking(planned: Planned, denied: list[Call]) -> Call | None:
    """Return the owner's denial of this same call, if one is still in force."""
    same = fingerprint(planned)
    return next((call for call in denied if call.sticks and call.fingerprint == same), None)


def similar(planned: Planned, denied: list[Call]) -> list[Call]:
    """Return the denied calls that resemble this one, for its card to mention."""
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
