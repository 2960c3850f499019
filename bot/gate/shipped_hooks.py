"""Running an unmodified starter hook inside the service, which saves starting Python per call.

Only the exact bytes that Retinue ships run this way. They read the call, print and exit, and do
nothing else. A copy that the owner has edited is a process of its own, like any other hook.
"""

import builtins
import hashlib
import io
import sys
from functools import cache, partial
from pathlib import Path
from types import CodeType, SimpleNamespace
from typing import Any

from bot.tools.process import Finished

DIGESTS = {
    "f1b4a687aa41e17bc69aaddc96a3203df2b1e3c0f43fa9450571795d3bc42421",  # force_push.py
    "a1cd5b1f47e73c53af426af7ba445fa1c6aa8bd2bc040cbdfe7092f8f83d0603",  # no_secrets.py
}
"""The SHA-256 of each version ever shipped, since a home keeps the one that it was made with."""
MAX_SOURCE_BYTES = 10_000
MAX_EVENT_CHARS = 4000
"""A longer call goes to a process, where a slow pattern has a time limit and blocks nothing."""


def run(hook: Path, event: str) -> Finished | None:
    """Return what the hook's process would, or None if it needs a process."""
    if hook.suffix != ".py" or len(event) > MAX_EVENT_CHARS:
        return None
    try:
        with hook.open("rb") as file:
            source = file.read(MAX_SOURCE_BYTES)
    except OSError:
        return None
    if hashlib.sha256(source).hexdigest() not in DIGESTS:
        return None
    output, errors = io.StringIO(), io.StringIO()
    own_sys = SimpleNamespace(stdin=io.StringIO(event), stderr=errors, exit=sys.exit)

    def own_import(name: str, *rest: Any) -> Any:
        return own_sys if name == "sys" else __import__(name, *rest)

    replaced = {"__import__": own_import, "print": partial(print, file=output)}
    status = 0
    try:
        exec(_compiled(source), {"__builtins__": vars(builtins) | replaced})
    except SystemExit as stop:
        status = int(stop.code or 0)
    return Finished(status, output.getvalue(), errors.getvalue())


@cache
def _compiled(source: bytes) -> CodeType:
    return compile(source, "<starter hook>", "exec")
