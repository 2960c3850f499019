"""Noticing that a model is about to replace a file of which it has read only a part."""

import re
from pathlib import Path

from bot.store.rows import Call
from bot.tools import display
from bot.tools.base import Context

LINE_NUMBER = re.compile(r"^\d+[:\t-]")
"""What `cat -n` and `grep -n` put before a line."""


async def dropped(context: Context, path: Path, before: str, after: str) -> int:
    """How many lines the new text loses that the model was not shown.

    It is 0 for a model that has seen none of the file, since that one means to replace it.
    """
    if context.call.scripted:
        return 0
    read = context.journal.read
    window = (await read.messages.get(context.call.message)).window
    shown: set[str] = set()
    for call in await read.calls.succeeded_in(window):
        if call.tool == "shell" and path.name in call.input["command"]:
            shown |= _lines(call.result)
        elif call.tool in ("read_file", "write_file", "edit_file"):
            if context.path(call.input["path"]).resolve() != path:
                continue
            if _shows_all(call):
                return 0
            shown |= _lines(call.input.get("new", call.result))
    shown |= {LINE_NUMBER.sub("", line).strip() for line in shown}
    old = _lines(before)
    return len(old - shown - _lines(after)) if old & shown else 0


def _shows_all(call: Call) -> bool:
    if call.tool == "read_file":
        return int(call.input.get("line", 1)) == 1 and not display.CUT_NOTE.search(call.result)
    return call.tool == "write_file"


def _lines(text: str) -> set[str]:
    return {line.strip() for line in text.removeprefix("\ufeff").splitlines()} - {""}
