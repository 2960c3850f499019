"""The calls of one reply are steps: after one has failed, only those that just read still run."""

from bot.gate.gate import Planned
from bot.store.journal import Tx
from bot.store.rows import Call
from bot.tools.base import JournalTool


async def held_back(read: Tx, call: Call, planned: Planned | str) -> str | None:
    """Return why a call must not run after the earlier calls of its reply, or None."""
    if isinstance(planned, Planned) and _only_reads(planned):
        return None
    for earlier in await read.calls.of_reply(await read.messages.get(call.message)):
        if earlier.id >= call.id or _is_fan_out(earlier, planned):
            continue
        step = earlier.summary or earlier.tool
        if earlier.failed:
            return (
                f"Not run, because an earlier call of the same reply did not succeed: {step}. "
                "Read that result, and make this call again if it is still right."
            )
        if earlier.marker and not _in_background(planned):
            return (
                f"Not run, because an earlier call of the same reply has not finished: {step}. "
                "Make this call again when its result has come, or now if it does not need that."
            )
    return None


def _only_reads(planned: Planned) -> bool:
    if planned.action.command is not None:
        return planned.verdict.permit.confinement == "read-only"
    return planned.tool.repeatable


def _is_fan_out(earlier: Call, planned: Planned | str) -> bool:
    """Return whether both calls are hand-offs or notices of one kind.

    Several of those in one reply do not depend on each other.
    """
    if not isinstance(planned, Planned):
        return False
    return isinstance(planned.tool, JournalTool) and earlier.tool == planned.tool.name


def _in_background(planned: Planned | str) -> bool:
    return isinstance(planned, Planned) and getattr(planned.args, "background", False)
