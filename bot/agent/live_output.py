"""The latest output of sealed commands that are still running.

It passes through the journal, because the dashboard may be served by another process.
"""

import re

from bot.agent.runtime import Runtime
from bot.home import credentials
from bot.store.journal import Tx

KEY = "live_output"
LINES, CHARS = 20, 4000
TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


async def publish(rt: Runtime) -> None:
    """Store the end of what each command has printed, and forget the commands that are over."""
    read, printed = rt.journal.read, rt.sandboxes.printed()
    latest: dict[str, str] = {}
    for call in await read.calls.running() if printed else []:
        if text := printed.get(call.marker or ""):
            text = rt.journal.redact(TERMINAL_CODE.sub("", text))
            command = call.input.get("command", "")  # a branch's check has none
            lines = credentials.mask_output(command, text).splitlines()
            latest[str(call.id)] = "\n".join(lines[-LINES:])[-CHARS:]
    if latest != await read.key_values.get(KEY, {}):
        async with rt.journal.write() as tx:
            await tx.key_values.set(KEY, latest)


async def by_call(tx: Tx) -> dict[int, str]:
    """Return what was last published."""
    return {int(call): text for call, text in (await tx.key_values.get(KEY, {})).items()}
